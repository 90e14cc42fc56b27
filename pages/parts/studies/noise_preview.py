"""One kind of noise at one level: a preview, and the switch that turns it on for training."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.settings import Bound, kept
from pages.parts.common.widgets import answer, choose_class, next_step
from pages.parts.state.workspace import Workspace
from probml_core.evaluation.split import Split
from probml_core.figures.labels import MAX_POINTS, feature_scatter, noise_histogram, noise_scatter
from probml_core.inspection.summary import describe_changes
from probml_core.studies.noise import NOISE_KINDS, PAPER_LEVELS, label_changes


def choose_kind(space: Workspace, setting: Bound) -> str:
    names = [name for name, kind in NOISE_KINDS.items() if kind.suits(space.dataset.targets)]
    name = setting.show(st.selectbox, "Kind of noise", names, format_func=lambda name: NOISE_KINDS[name].title)
    st.caption(NOISE_KINDS[name].summary)
    return name


def show_preview(space: Workspace) -> None:
    settings, view = st.columns([1, 3], gap="large")
    noise = space.previewed_noise
    with settings:
        choose_kind(
            space, Bound("kind", noise.kind, lambda name: _change(space, kind=name, level=_usual_level(name), named=()))
        )
        _choose_level(space)
        choose_named(space, noise.kind)
        shown = 0 if noise.changes_features else choose_class(space, "Class to follow")
        is_for_sweeps = bool(NOISE_KINDS[noise.kind].makes_shares)
        switch = Bound(
            "noise on",
            space.conditions.noise is not None,
            lambda is_on: space.choose_noise(space.previewed_noise, is_on=is_on),
        )
        switch.show(st.toggle, "Train with this noise", disabled=is_for_sweeps)
        if is_for_sweeps:
            st.caption("This changes the kind of label, so it is for sweeps only.")
        with st.expander("Advanced"):
            Bound("noise seed", noise.seed, lambda seed: _change(space, seed=seed)).show(
                st.number_input, "Seed", 0, 2**31
            )
            help_text = "Between negative and positive."
            threshold = kept(space, "threshold", 0.5).show(
                st.slider, "Threshold", 0.05, 0.95, step=0.05, help=help_text
            )
    with view:
        clean = space.clean_split
        if noise.changes_features:
            _show_features(clean, noise.apply(clean))
        else:
            _show_labels(clean, noise.apply(clean), threshold, shown)
        st.caption(f"At most {MAX_POINTS} dots are drawn. Held-out labels stay clean, and your table is never changed.")
        if space.conditions.noise:
            next_step("train", "train with this noise")


def choose_named(space: Workspace, name: str) -> tuple[str, ...]:
    """The rater or the two classes that this kind of noise acts on, if it does."""
    now, raters = space.previewed_noise.named, space.dataset.targets.raters
    if NOISE_KINDS[name].names == "raters":
        setting = Bound(
            "leave out",
            next((each for each in now if each in raters), raters[0]),
            lambda one: _change(space, named=(one,)),
        )
        return (setting.show(st.selectbox, "Rater", raters),)
    if not NOISE_KINDS[name].names:
        return ()
    classes, (left, right) = space.dataset.targets.class_names, st.columns(2)
    commonest = [classes[place] for place in np.argsort(-np.nanmean(space.dataset.labels, axis=0))]
    first, second = now if len(now) == 2 else commonest[:2]

    def choose(one: str, other: str) -> None:
        _change(space, named=(one, next(each for each in (other, *commonest) if each != one)))

    Bound("confuse", first, lambda one: choose(one, second)).show(left.selectbox, "Confuse", classes)
    others = [each for each in classes if each != first]
    Bound("confuse with", second, lambda other: choose(first, other)).show(right.selectbox, "With", others)
    return first, second


def _change(space: Workspace, **changes: Any) -> None:
    space.choose_noise(replace(space.previewed_noise, **changes), is_on=space.conditions.noise is not None)


def _usual_level(name: str) -> float:
    return PAPER_LEVELS["Moderate"] if name == "gaussian" else NOISE_KINDS[name].levels[3]


def _choose_level(space: Workspace) -> None:
    noise = space.previewed_noise
    if noise.kind == "gaussian" and _choose_paper_level(space):
        return
    kind = NOISE_KINDS[noise.kind]
    value, step, form = (int(noise.level), 1, "%d") if kind.is_whole else (float(noise.level), 0.05, "%g")
    setting = Bound(f"level {noise.kind}", value, lambda level: _change(space, level=level))
    setting.show(st.number_input, kind.level_name, *kind.bounds, step=step, format=form)


def _choose_paper_level(space: Workspace) -> bool:
    """Offer the paper's levels of noise, and return whether one of them is chosen."""

    def choose(title: str) -> None:
        space.settings["other level"] = title not in PAPER_LEVELS
        _change(space, level=PAPER_LEVELS.get(title, space.previewed_noise.level))

    titles = {level: title for title, level in PAPER_LEVELS.items()}
    now = "Other" if space.settings.get("other level") else titles.get(space.previewed_noise.level, "Other")
    help_text = f"The paper's three standard deviations are {', '.join(f'{level:g}' for level in titles)}."
    Bound("preset", now, choose).show(
        st.segmented_control, "Level", [*PAPER_LEVELS, "Other"], required=True, help=help_text
    )
    return now in PAPER_LEVELS


def _show_labels(clean: Split, noisy: Split, threshold: float, shown: int) -> None:
    changes, naming = label_changes(clean.train, noisy.train, threshold, shown), clean.dataset.naming
    name = f"Share of {naming.classes[shown]}" if naming.classes else f"{naming.title} (0 to 1)"
    answer(describe_changes(changes, threshold))
    left, right = st.columns(2)
    with left:
        plot(noise_scatter(changes, name, threshold), "Each label before and after noise")
    with right:
        plot(noise_histogram(changes, name, "Labels"), "The labels' spread before and after noise")


def _show_features(clean: Split, noisy: Split) -> None:
    added = noisy.train.X.shape[1] - clean.train.X.shape[1]
    names = clean.encoder.names[0], noisy.encoder.names[0] + ("" if added else " with error")
    answer(
        f"The labels stay as they are, and {f'{added} random columns are added' if added else 'the features change'}."
    )
    plot(feature_scatter(clean.train.X[:, 0], noisy.train.X[:, 0], *names), "A feature against its noisy counterpart")
