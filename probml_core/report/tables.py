"""The report's tables of cases, classes and raters, as text."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from probml_core.raters.review import Review
from probml_core.studies.run import Run

MAX_COLUMNS, MAX_LEVELS, MAX_RATERS = 40, 6, 30
LEAST_PRIVATE_ROWS = 5


def cases_table(run: Run, *, private: bool) -> pd.DataFrame:
    """Each feature among all, training and held-out rows. A private one names no category."""
    split = run.split
    features = split.dataset.candidates[split.columns[:MAX_COLUMNS]]
    sides = {"All": features, "Training": features.iloc[split.train.index], "Held out": features.iloc[split.test.index]}

    targets = split.dataset.targets
    people = pd.Series(targets.people, features.index)

    def share(marked: pd.Series) -> str:
        own = people[marked.index]
        return f"{own[marked].sum():,.0f} ({own[marked].sum() / own.sum():.0%})"

    def lines(rows: pd.DataFrame) -> Iterator[tuple[str, str]]:
        yield "People" if targets.is_counted else "Rows", f"{people[rows.index].sum():,.0f}"
        for name, cells in rows.items():
            every, is_number = features[name], name in split.encoding.medians
            if is_number and cells.count() < (LEAST_PRIVATE_ROWS if private else 2):
                yield f"{name}, mean (SD)", "too few"
            elif is_number and not private and every.dropna().isin((0, 1)).all():
                yield f"{name}: yes, or 1", share(cells == 1)
            elif is_number:
                yield f"{name}, mean (SD)", f"{cells.mean():z,.4g} ({cells.std():,.3g})"
            elif private:
                yield f"{name}, number of categories", f"{cells[cells != ''].nunique():,}"
            else:
                levels = every[every != ""].value_counts().index
                yield from ((f"{name}: {level}", share(cells == level)) for level in levels[:MAX_LEVELS])
                if len(others := levels[MAX_LEVELS:]):
                    yield f"{name}: {len(others):,} others", share(cells.isin(others))
            if (every.isna() | (every == "")).any():
                yield f"{name}, missing", share(cells.isna() | (cells == ""))

    described = {title: list(lines(rows)) for title, rows in sides.items()}
    columns = {title: [value for _, value in own] for title, own in described.items()}
    return pd.DataFrame({"": [name for name, _ in described["All"]], **columns})


def classes_table(run: Run) -> pd.DataFrame:
    """On the held-out rows or groups. Two classes give no row."""
    (predictions, targets), lines = run.predicted_once, []
    for number, name in enumerate(targets.class_names):
        cases = targets.of_class(number).errors(predictions[:, number])
        label, predicted, square = np.average(
            [cases["label"], cases["predicted"], cases["residual"] ** 2], axis=1, weights=cases["size"]
        )
        spread = np.average((cases["label"] - label) ** 2, weights=cases["size"])
        lines.append([name, *(f"{each:.3f}" for each in (label, predicted, np.sqrt(square), np.sqrt(spread)))])
    return pd.DataFrame(lines, columns=["Class", "Mean label", "Mean prediction", "Error", "Error of a constant"])


def raters_table(review: Review, *, private: bool) -> pd.DataFrame:
    """The busiest raters' accuracies."""
    if review.raters.empty:
        return review.raters
    raters = review.raters.nlargest(MAX_RATERS, "answers")
    shown = raters.filter(["accuracy", "low", "high", "true_accuracy"]).map("{:.2f}".format).replace("nan", "")
    columns = {
        "Rater": [f"Rater {place + 1}" for place in range(len(raters))] if private else raters.index,
        "Answers": raters["answers"].map("{:,}".format),
        "Accuracy": shown["accuracy"],
        "95% range": (shown["low"] + " to " + shown["high"]).replace(" to ", ""),
    }
    return pd.DataFrame(columns | ({"Against the truth": shown["true_accuracy"]} if "true_accuracy" in shown else {}))
