"""Labels from a panel: its vote shares, or the model's probabilities where those predict better."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import UnusableLabels
from probml_core.labels.arrays import as_points
from probml_core.labels.bias import corrected_shares
from probml_core.labels.panel import Panel
from probml_core.labels.targets import Targets
from probml_core.raters.agreement import agreement, beats_chance
from probml_core.raters.model import RaterModel

N_ROUNDS = 5
MIN_ITEMS = 30


class Recommendation(NamedTuple):
    """Both labels' Brier scores for held-out answers, and whether the model's is clearly lower."""

    votes: float
    model: float
    prefers_model: bool

    def __str__(self) -> str:
        if np.isnan(self.votes):
            return "Keep the vote shares: too few cases have several answers, or they agree too little, for a model."
        figures = f"Brier score {self.model:.3f} against {self.votes:.3f}"
        if self.prefers_model:
            return f"The model is recommended: it predicts held-out answers better than vote shares ({figures})."
        return f"Keep the vote shares: the model does not predict held-out answers clearly better ({figures})."


def modelled(panel: Panel, X: Array | None) -> Array:
    """The raters' model's probabilities for each item and class, or NaN. Nameless answers alone stay shares."""
    found = RaterModel().fit(panel.answers, X).probabilities_.reindex(range(panel.n_items)).to_numpy()
    return np.where(np.isnan(panel.shares + found), panel.shares, found)


def recommend(panel: Panel, X: Array | None = None) -> Recommendation:
    """Compare vote shares with the raters' model, holding out an answer for half of the items that have several."""
    panel = panel.in_bands()
    rng, sums, answers = np.random.default_rng(0), np.zeros((3, panel.n_items)), panel.answers
    items, has_several = answers["item"].to_numpy(), panel.counts.sum(axis=1) > 1
    if has_several.sum() < MIN_ITEMS or len(panel.raters) < 2 or not beats_chance(agreement(panel)):
        return Recommendation(np.nan, np.nan, False)
    for _ in range(N_ROUNDS):
        shuffled = rng.permutation(len(items))
        hidden = shuffled[np.unique(items[shuffled], return_index=True)[1]]
        hidden = hidden[has_several[items[hidden]] & (rng.random(len(hidden)) < 0.5)]
        rest = panel.where(~np.isin(np.arange(len(items)), hidden))
        said = np.eye(len(panel.classes))[answers["answer"].cat.codes.to_numpy()[hidden]]
        for total, labels in zip(sums, (rest.shares, modelled(rest, X)), strict=False):
            total[items[hidden]] += np.sum(as_points(labels[items[hidden]] - said, panel.ordered) ** 2, axis=1)
        sums[2, items[hidden]] += 1
    votes, model = sums[:2, sums[2] > 0] / sums[2, sums[2] > 0]
    gain = votes - model
    return Recommendation(votes.mean(), model.mean(), bool(gain.mean() > 2 * gain.std() / np.sqrt(len(gain))))


def own_panel(targets: Targets) -> Panel:
    """The answers about the labelled rows alone, with the rows as items."""
    assert targets.panel is not None
    panel = targets.panel.of_items(targets.cases)
    return panel.where(targets.labelled[panel.answers["item"]])


def relabelled(targets: Targets, panel: Panel, X: Array) -> Targets:
    """The targets with labels from this part of their own panel, in the form that they have."""
    if panel.answers.empty:
        raise UnusableLabels("No answer is left.", "Keep more raters.")
    shares = corrected_shares(panel) if panel.is_corrected else panel.shares
    shares = modelled(panel, X) if panel.by_model else shares
    probabilities = shares @ np.array(list(targets.choices.values()))
    votes = None if targets.votes is None else panel.counts.sum(axis=1).astype(float)
    return replace(targets, probabilities=probabilities.clip(0, 1), votes=votes)
