"""The report's tables of cases."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from markupsafe import Markup

from probml_core.inspection.exports import listing, with_faces
from probml_core.inspection.space import Spaces
from probml_core.raters.review import Review
from probml_core.report.case_table import case_table
from probml_core.studies.run import Run
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.dataset import Dataset
from probml_core.tables.faces import Faces

MAX_COLUMNS, N_DISPUTED = 40, 8
N_NEAREST, N_COLUMNS = 3, 4


def cases_table(run: Run, *, private: bool) -> pd.DataFrame:
    """Each feature among all, training and held-out rows. A private one names no category."""
    split = run.split
    features = split.dataset.candidates[split.columns[:MAX_COLUMNS]]
    train, test = split.train.labelled().index, split.test.labelled().index
    sides = {"All": features, "Training": features.iloc[train], "Held out": features.iloc[test]}

    targets = split.dataset.targets
    people = pd.Series(targets.people, features.index)

    def share(marked: pd.Series) -> str:
        own = people[marked.index]
        return f"{own[marked].sum():,.0f} ({own[marked].sum() / own.sum():.0%})"

    def lines(rows: pd.DataFrame) -> Iterator[tuple[str, str]]:
        yield "People" if targets.is_counted else "Rows", f"{people[rows.index].sum():,.0f}"
        for name, values in rows.items():
            for title, said in split.encoder[name].summary(values, features[name], private=private).items():
                yield title, said if isinstance(said, str) else share(said)

    described = {title: list(lines(rows)) for title, rows in sides.items()}
    columns = {title: [value for _, value in own] for title, own in described.items()}
    return pd.DataFrame({"": [name for name, _ in described["All"]], **columns})


def example_cases(spaces: Spaces) -> list[Markup]:
    """Held-out cases with a high, a middling and a low label, each with its prediction and its nearest."""
    run, dataset = spaces.run, spaces.run.split.dataset
    held_out, naming, faces = run.split.test.labelled(), dataset.naming, dataset.faces
    if dataset.targets.is_counted or not len(held_out):
        return []
    ranked = run.split.columns if spaces.importances is None else spaces.importances.index
    shown = (*faces.names, dataset.setup.id, *dataset.setup.vector)
    columns = [name for name in ranked if name in run.split.columns and name not in shown][:N_COLUMNS]
    order, tables = held_out.index[np.argsort(naming.numbers(held_out.labels), kind="stable")], []
    for row in dict.fromkeys(order[int(share * len(order))] for share in (0.9, 0.5, 0.1)):
        rows = np.append(row, spaces.after.neighbours(row).index[:N_NEAREST])
        predicted = [*naming.in_short(run.predictor.predict(spaces.X[[row]])), *[""] * (len(rows) - 1)]
        table = with_faces(listing(run.split, rows, columns, Predicted=np.array(predicted)), faces.drawn(rows))
        tables.append(case_table(table, "A case and its nearest", lead="row"))
    return tables


def disputed_cases(review: Review, dataset: Dataset) -> Markup | None:
    table = disputed_table(review, dataset, N_DISPUTED)
    return case_table(table, "The most disputed cases") if len(table) else None


def disputed_table(review: Review, cases: Dataset | AnswerSheet, most: int) -> pd.DataFrame:
    """For a screen: each case with its face, or else a few of its values, and who said what."""
    table, faces = review.disputed(cases.ids, most).round(2), cases.faces
    if isinstance(cases, Dataset) and not faces.drawn([]):
        names = dict.fromkeys([*(reason.column for reason in review.reasons or ()), *cases.features])
        faces = Faces.of(cases.table, list(names)[:N_COLUMNS])
    if "raters" in table:
        table = table.assign(answers=table["raters"]).drop(columns="raters")
    return with_faces(table.rename(columns=str.capitalize), faces.drawn(table.index))
