"""A chosen row's neighbours, why a pair is as near as it is, and a lassoed region."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.cases import show_cases
from pages.parts.common.charts import plot
from pages.parts.common.markdown import code, sentence
from pages.parts.common.widgets import before_and_after, download_csv
from pages.parts.explore.colouring import noise_mark
from pages.parts.explore.waterfall import show_waterfall
from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.figures.explain import MAX_BARS, gap_bars
from probml_core.fitted.metric import FittedMap
from probml_core.inspection.explain import contributions, describe_region, differences, region_profile
from probml_core.inspection.exports import listing, with_faces
from probml_core.inspection.space import Spaces
from probml_core.studies.run import Run
from probml_core.tables.faces import Faces
from probml_core.tables.keys import find_id, ids_containing
from probml_core.wording import as_closeness, listed, quoted

MAX_LISTED_ROWS = 200
MAX_LISTED_COLUMNS = 60


def show_similar_rows(scene: Spaces, row: int) -> None:
    split, faces = scene.run.split, scene.run.split.dataset.faces
    spaces = {"Before learning": scene.before, "After learning": scene.after}
    euclidean, learned = lists = [each.neighbours(row) for each in spaces.values()]
    shared = len(learned.index.intersection(euclidean.index))
    chosen = code(split.dataset.ids[row])
    st.markdown(f"The cases nearest to {chosen}, which heads each list. The lists have {shared} in common.")
    for place, (title, own), nearest in zip(before_and_after("lists"), spaces.items(), lists, strict=True):
        closeness = own.search.closeness(nearest.to_numpy())
        rows = np.append(row, nearest.index)
        table = _listing(scene.run, rows, _beside(faces, split), Closeness=["", *map(as_closeness, closeness)])
        place.markdown(f"**{title}**")
        with place:
            show_cases(with_faces(table, faces.drawn(rows)), f"Nearest cases {title.lower()}", lead="row")
    st.caption("Closeness is the share of all pairs of cases that lie farther apart.")
    st.subheader("Why are they near?", anchor=False)
    words, figure = st.columns([2, 3], gap="large")
    with words:
        other = _choose_other(split.dataset.ids, row, list(dict.fromkeys([*learned.index, *euclidean.index])))
        if other is None:
            return
    if metric := scene.run.mahalanobis:
        _explain_pair(scene, metric, row, other, words, figure)
    else:
        figure.caption(f"{scene.run.method.title}'s distance cannot be split by column.")


def _beside(faces: Faces, split: Split) -> list[str]:
    """The features that are listed beside a case's id and face."""
    setup = split.dataset.setup
    return [name for name in split.columns if name not in (*faces.names, setup.id, *setup.vector)][:MAX_LISTED_COLUMNS]


def _listing(run: Run, rows: Array, names: Iterable[str], **figures: Any) -> pd.DataFrame:
    """The rows, under a heading that says so where their labels have noise and their other cells have none."""
    table = listing(run.split, rows, names, **figures)
    return table.rename(columns={table.columns[1]: table.columns[1] + noise_mark(run)})


def _choose_other(ids: Array, row: int, candidates: list[int]) -> int | None:
    names = [str(ids[other]) for other in candidates]
    name = st.selectbox(
        "Compare it with a neighbour, or type any id", names, accept_new_options=True, key=f"other {row}"
    )
    other = candidates[names.index(name)] if name in names else find_id(ids, name or "")
    if other is None:
        partly = ids_containing(ids, name or "")
        hint = sentence(f" It is part of {listed(partly)}.") if partly else ""
        st.warning(f"No id is {code(name)}.{hint}")
    return other


def _explain_pair(
    scene: Spaces, metric: FittedMap, row: int, other: int, words: DeltaGenerator, figure: DeltaGenerator
) -> None:
    split, ids = scene.run.split, scene.run.split.dataset.ids
    parts = contributions(metric, split, scene.X[row], scene.X[other])
    pair = differences(split, scene.X, parts.index[:MAX_BARS], row, other)
    with words:
        show_cases(pair, "The two rows' values", lead="column", picture_size=96)
    with figure:
        closeness = as_closeness(float(scene.after.search.closeness(parts.sum())))
        st.markdown(f"{code(ids[row])} and {code(ids[other])} are closer than **{closeness}** of all pairs.")
        show_waterfall(parts)
        st.caption(
            f"The parts add up to the squared distance, {parts.sum():.3g}. Pink ones push the rows apart, and green "
            "ones draw them together: a difference in one column can offset a difference in another."
        )


def show_region(scene: Spaces, rows: Array) -> None:
    split, faces = scene.run.split, scene.run.split.dataset.faces
    if not len(rows):
        st.write("Draw round some cases on the map, or use *Select these* in its menu, to see what sets them apart.")
        return
    naming, profile, labels = split.dataset.naming, region_profile(split, scene.X, rows), pd.DataFrame(scene.labels)
    means = np.array([part.mean() for part in (labels.loc[rows], labels.drop(rows))])
    inside, outside = map(quoted, naming.in_words(means.reshape(2, *scene.labels.shape[1:])))
    st.markdown(sentence(f"{describe_region(profile, len(rows))} On average: {inside}, against {outside} elsewhere."))
    rows = rows[np.argsort(-naming.numbers(scene.labels[rows]), kind="stable")]
    left, right = st.columns([2, 3], gap="large")
    if not profile.empty:
        with left:
            plot(gap_bars(profile), "What sets the lassoed cases apart")
    first = rows[:MAX_LISTED_ROWS]
    with right, st.container(height=300, border=False):
        table = _listing(scene.run, first, _beside(faces, split))
        show_cases(with_faces(table, faces.drawn(first)), "The lassoed cases")

    def whole() -> pd.DataFrame:
        others = [name for name in split.dataset.table.columns if name not in faces.written(first)]
        return with_faces(_listing(scene.run, rows, others), faces.written(rows))

    with right:
        download_csv("Download these cases", "lassoed.csv", whole)
