"""All that a panel's answers say of its raters, for the Raters page, `probml raters` and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.arrays import Array
from probml_core.labels.arrays import as_columns, as_points, is_known
from probml_core.labels.panel import MAX_POINTS, N_BANDS, Panel
from probml_core.labels.targets import Targets
from probml_core.raters.agreement import (
    MIN_ITEMS,
    agreement,
    beats_chance,
    between_pairs,
    describe_interval,
    disagreement,
)
from probml_core.raters.camps import rater_camps, shapes
from probml_core.raters.model import RaterModel
from probml_core.raters.next_votes import Replay, replay, vote_gains
from probml_core.raters.reasons import Reason, find_reasons
from probml_core.raters.reliability import Reliability
from probml_core.raters.spread import Spread, class_points
from probml_core.raters.tendencies import MIN_SHARED_ANSWERS, tendencies
from probml_core.tables.dataset import Dataset
from probml_core.tables.votes import Vote, vote_values
from probml_core.wording import counted

MIN_OF_A_CLASS = 3
MAX_SIMULATED_ITEMS = 5000
SIMULATED_ACCURACIES = (0.95, 0.9, 0.85, 0.75, 0.65, 0.5)
CONSENSUS = (
    "Accuracy here means agreement with the estimated consensus, and not with the truth. Its range allows for the "
    "number of answers, and not for a consensus that is wrong."
)
NO_CONSENSUS = "Raters who agree no more than by chance have no consensus, so nothing tells who is accurate."
POSITIONS = "The answers come from positions, such as each case's first reader, and not from named people."


@dataclass(frozen=True, eq=False)
class Review:
    """What is known of a panel.

    Attributes
    ----------
    worth : ndarray of shape (n_classes, n_dimensions)
        The label that each answer stands for, as a point. Of ordered classes it is the rating, from 0 to 1.
    raters, confusions, pairs : DataFrame
        Empty unless the panel has two people or more.
    camps : tuple of lists
        Two groups of raters who each side together, or none.
    reasons : list of Reason or None
        None without features, or with too few cases.
    """

    panel: Panel
    worth: Array
    agreement: pd.DataFrame
    reliability: Reliability | None
    replay: Replay | None
    raters: pd.DataFrame = field(default_factory=pd.DataFrame)
    confusions: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)
    camps: tuple[list[str], ...] = ()
    reasons: list[Reason] | None = None
    has_features: bool = False

    @classmethod
    def of(
        cls, panel: Panel, cv_groups: Array | None = None, true_answers: Array | None = None, worth: Array | None = None
    ) -> Self:
        """`true_answers` has, for each item and answer, whether that is right, or NaN."""
        groups = np.arange(panel.n_items) if cv_groups is None else cv_groups
        worth = class_points(panel) if worth is None else worth
        review = cls(
            panel, worth, agreement(panel, groups), Reliability.of(panel, worth, groups), replay(panel, worth, groups)
        )
        if len(panel.raters) < 2 or len(panel.classes) < 2:
            return review
        banded = panel.in_bands()
        model, answers = RaterModel().fit(banded.answers), banded.answers
        raters = accuracies(model, review.agreement).join(tendencies(panel, groups))
        if true_answers is not None:
            is_right = pd.Series(true_answers[panel.items, panel.said], answers.index)
            raters["true_accuracy"] = is_right.groupby(answers["rater"]).mean()
        chosen = answers.groupby("rater")["answer"].value_counts(normalize=True, sort=False).unstack()
        return replace(
            review,
            raters=raters.join(chosen.rename(columns="chose {}".format)).sort_values("accuracy", ascending=False),
            confusions=_confusions(answers, model.probabilities_),
            pairs=between_pairs(banded),
            camps=rater_camps(panel, groups),
        )

    @classmethod
    def of_targets(cls, targets: Targets) -> Self:
        assert targets.panel is not None
        labels = targets.as_labels(np.array(list(targets.choices.values())))
        worth = as_points(labels).reshape(len(labels), -1)
        if targets.ordered and (scale := targets.panel.scale) is not None:
            worth = (scale[:, None] - scale[0]) / np.ptp(scale)
        return cls.of(targets.panel, targets.cv_groups, targets.true_answers, worth)

    @classmethod
    def of_dataset(cls, dataset: Dataset) -> Self | None:
        """Of the table's single answers with any that experts added, or else of the experts' alone."""
        if dataset.targets.panel:
            review = cls.of_targets(dataset.targets)
        elif dataset.votes:
            review = cls.of(experts_panel(dataset.targets, dataset.votes), dataset.targets.cv_groups)
        else:
            return None
        return replace(review, reasons=find_reasons(review.panel, dataset), has_features=True)

    @property
    def headline(self) -> str:
        return describe_agreement(self.panel, self.agreement)

    @property
    def caveats(self) -> list[str]:
        if not self.panel.are_people:
            return [POSITIONS]
        if self.raters.empty:
            return ["There are not two named raters to compare."]
        caveats = self._about_the_consensus() if beats_chance(self.agreement) else [NO_CONSENSUS]
        if n_nameless := int(self.panel.answers["rater"].isna().sum()):
            caveats.append(f"No rater's figures hold the {counted(n_nameless, 'answer')} without a name.")
        return caveats

    def _about_the_consensus(self) -> list[str]:
        caveats = [CONSENSUS]
        if few := int(self.raters["accuracy"].isna().sum()):
            caveats.append(
                f"Nothing can be told of {counted(few, 'rater')} with under {MIN_SHARED_ANSWERS} answers on cases "
                "that others rated too."
            )
        if len(self.raters) == 2:
            caveats.append("With only two raters, nothing tells which of them is wrong.")
        return caveats

    def disputed(self, ids: Array, most: int) -> pd.DataFrame:
        """The items on which the raters disagree most, indexed by their numbers."""
        gaps = pd.Series(disagreement(self.panel))
        order = np.lexsort((-self.panel.counts.sum(axis=1), -gaps.fillna(0)))[:most]
        items = order[gaps[order] > 0]
        columns = {"id": ids[items], "answers": self.panel.in_words(items), "disagreement": gaps[items].array}
        table = pd.DataFrame(columns | {"shape": shapes(self.panel)[items]}, items)
        return table.assign(raters=_who_said_what(self.panel, items)) if self.panel.raters else table

    def next_votes(self, ids: Array) -> pd.DataFrame:
        """Every item, by how much one more vote should lower the squared error of its label from 0 to 1."""
        panel = self.panel
        allows_for_luck = self.replay.allows_for_luck if self.replay else self.worth.shape[1] == 1
        gains = vote_gains(
            Spread.of(panel.items, self.worth[panel.said], panel.n_items), allows_for_luck=allows_for_luck
        )
        items = np.argsort(-gains, kind="stable")
        columns = {"id": ids[items], "votes": panel.counts.sum(axis=1)[items], "answers": panel.in_words(items)}
        return pd.DataFrame(
            columns | {"expected fall in squared error": np.where(np.isinf(gains), np.nan, gains)[items]}, items
        )


def accuracies(model: RaterModel, figures: pd.DataFrame) -> pd.DataFrame:
    """Each rater's `answers`, and their `accuracy` from `low` to `high` where the agreement's figures allow one."""
    shared = model.raters_["shared"]
    accuracy = model.raters_["accuracy"].where((shared >= MIN_SHARED_ANSWERS) & beats_chance(figures))
    low, high = stats.beta.interval(0.95, accuracy * shared + 0.5, (1 - accuracy) * shared + 0.5)
    return model.raters_[["answers"]].assign(accuracy=accuracy, low=low, high=high)


def experts_panel(targets: Targets, votes: Sequence[Vote]) -> Panel:
    """The labels that were given on the Teach page, for a table that has no single answers of its own."""
    names, ratings = targets.class_names, ()
    said = [vote.answer for vote in votes]
    if not names:
        values = pd.Series(vote_values(targets, votes)[:, 1])
        first = pd.Series(said).groupby(values).first()
        said, names = list(first[values]), tuple(first)
        ratings = tuple(np.interp(first.index, (0, 1), targets.scale or (0, 1)))
    raters = pd.Categorical([vote.expert or None for vote in votes])
    answers = {"item": [vote.row for vote in votes], "rater": raters, "answer": pd.Categorical(said, names)}
    return Panel(pd.DataFrame(answers), len(targets), targets.ordered or len(ratings) > 2, ratings=ratings)


def _who_said_what(panel: Panel, items: Array) -> list[str]:
    """For each item, every answer with the raters who gave it."""
    said: dict[int, dict[str, list[str]]] = {item: {} for item in items}
    answers = panel.answers[panel.answers["item"].isin(items)].sort_values(["answer", "rater"])
    for item, rater, answer in zip(answers["item"], answers["rater"], answers["answer"], strict=True):
        said[item].setdefault(answer, []).append("no name" if pd.isna(rater) else str(rater))
    return ["; ".join(f"{answer}: {', '.join(who)}" for answer, who in said[item].items()) for item in items]


def _confusions(answers: pd.DataFrame, probabilities: pd.DataFrame) -> pd.DataFrame:
    """Each rater's answers counted against the estimated classes. The model's own would show answers never given."""
    named = answers.dropna()
    by_class = probabilities.loc[named["item"]].set_axis(named.index).rename_axis(columns="class")
    counts = by_class.groupby([named["rater"], named["answer"]], observed=False).sum().stack().unstack("answer")
    totals = counts.sum(axis=1)
    shares = counts.div(totals.where(totals >= MIN_OF_A_CLASS), axis=0)
    return shares.reindex(probabilities.columns, level="class")


def describe_agreement(panel: Panel, figures: pd.DataFrame) -> str:
    if figures.empty:
        n_shared, n_disputed = (
            int(np.sum(own > 1)) for own in (panel.counts.sum(1), np.count_nonzero(panel.counts, 1))
        )
        if n_shared >= MIN_ITEMS:
            return "Every answer on the cases that have several is the same, so alpha is undefined."
        differ = f", and on {n_disputed:,} the raters differ" if n_disputed else ""
        return f"Only {counted(n_shared, 'case has', 'cases have')} two answers{differ}. That is too few for alpha."
    value = figures["value"].iloc[0]
    if value >= 0.8:
        how = "well"
    elif value >= 0.667:
        how = "fairly well"
    else:
        how = "only in part" if beats_chance(figures) else "no more than by chance"
    if panel.ordered and len(panel.classes) > MAX_POINTS:
        measure = f"scale, in {N_BANDS} bands, ordinal Krippendorff's alpha"
    elif panel.ordered:
        measure = f"{len(panel.classes)}-point scale, ordinal Krippendorff's alpha"
    else:
        measure = f"choice of {len(panel.classes)} classes, Krippendorff's alpha"
    return f"The raters agree {how}: on their {measure} is {value:z.2f} ({describe_interval(figures)})."


def simulated_panel(labels: Array, classes: tuple[str, ...]) -> tuple[Panel, Array]:
    """Made-up raters of known accuracy, on a class drawn from each row's label. Also the `true_answers`."""
    rng, probabilities = np.random.default_rng(0), as_columns(labels)
    items = np.sort(rng.permutation(np.flatnonzero(is_known(labels)))[:MAX_SIMULATED_ITEMS])
    n_classes, parts = probabilities.shape[1], []
    true_answers = np.full(probabilities.shape, np.nan)
    true_answers[items] = rng.multinomial(1, probabilities[items] / probabilities[items].sum(axis=1, keepdims=True))
    for accuracy in SIMULATED_ACCURACIES:
        seen = items[rng.random(len(items)) < 0.7]
        slips = rng.integers(1, n_classes, len(seen)) * (rng.random(len(seen)) > accuracy)
        said = pd.Categorical.from_codes(
            (true_answers[seen].argmax(axis=1) + slips) % n_classes, classes or ("no", "yes")
        )
        parts.append(pd.DataFrame({"item": seen, "rater": f"Simulated, {accuracy:.0%} right", "answer": said}))
    return Panel(pd.concat(parts, ignore_index=True).astype({"rater": "category"}), len(labels)), true_answers
