"""Made-up files of the kinds that people bring."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from probml_core.columns.encoder import Encoder
from probml_core.evaluation.rows import EncodedTable, Rows
from probml_core.labels.shares import GroupShares
from probml_core.labels.targets import Targets
from probml_core.model import fit_model
from probml_core.studies.run import train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Parties
from probml_core.tables.reading import parse_table
from probml_core.tables.table import ReadOptions, Table

RATERS = ("Rater A", "Rater B", "Rater C")
HOSTILE = "![x](http://127.0.0.1:9/x.png) <b>**`bold`**</b> $1$"
# A table with up to 500 labelled rows is fitted ten times with its rivals, so this size is the quickest to train on.
ONE_SPLIT = 510


def table_of(text, **options):
    return parse_table(text if isinstance(text, bytes) else text.encode(), "test.csv", ReadOptions(**options))


def dataset_of(frame, label, second=None, **roles):
    return build_dataset(
        Table.from_frame(frame), Setup(label, **roles), None if second is None else Table.from_frame(second)
    )


def when_judging(progress):
    """A callback that stops a training once its metric is finished, for tests that need no verdict."""
    return progress["stage"] == "judging"


def quick_model(dataset, training, conditions=None):
    """The usual metric and predictor. Its scores and ranges are from one split, and it has no rivals."""
    return fit_model(train(dataset, training, conditions, when_judging))


def rows_of(X, labels, groups=None, **fields):
    features = pd.DataFrame(X).add_prefix("x")
    if groups is None:
        targets = Targets.of(labels, **fields)
    else:
        targets = GroupShares.of(labels, cases=groups, group_names=groups.astype(str).astype(object), **fields)
    return Rows(np.arange(len(X)), X, targets, EncodedTable(features, Encoder.fit(features)))


def changed(holder, labels=None, **fields):
    """A dataset or some rows, with other targets."""
    targets = holder.targets if labels is None else holder.targets.with_labels(labels)
    return replace(holder, targets=replace(targets, **fields))


def clinic(n_rows=300, seed=0):
    """Patients with ids, categories, gaps, a date, free text, bounded values and three raters' votes."""
    rng = np.random.default_rng(seed)
    size, smoker = rng.gamma(4, 3, n_rows).round(1), rng.choice(["never", "former", "current"], n_rows)
    risk = expit((size - 12) / 2.5 + 1.5 * (smoker == "current") - 0.5)
    crp = rng.gamma(2, 6, n_rows).round(1).astype(object)
    frame = pd.DataFrame(
        {
            "Patient ID": [f"{number:05}" for number in range(7, n_rows + 7)],
            "Visit": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(300, size=n_rows), "D"),
            "Age": np.where(rng.random(n_rows) < 0.05, np.nan, rng.integers(30, 90, n_rows)),
            "Size (mm)": size,
            "Smoker": np.where(rng.random(n_rows) < 0.05, None, smoker),
            "CRP": np.where(crp < 2, "<2", crp),
            "Notes": [f"Seen on ward {number}, to be called again in some weeks" for number in range(n_rows)],
        }
    )
    for rater in RATERS:
        votes = np.where(rng.random(n_rows) < risk, "Malignant", "Benign")
        frame[rater] = np.where(rng.random(n_rows) < 0.15, None, votes)
    return frame


def cases(n_rows=40, seed=0):
    rng = np.random.default_rng(seed)
    age, income = rng.integers(20, 90, n_rows), 1000 * rng.integers(5, 150, n_rows)
    p = expit((age - 55) / 15 + rng.normal(size=n_rows)).round(2)
    return pd.DataFrame({"id": [f"c{row}" for row in range(n_rows)], "age": age, "income": income, "p": p})


def answer_rows(clean, n_raters=3):
    """As a labelling tool exports them."""
    rng, rows = np.random.default_rng(0), clean.loc[clean.index.repeat(n_raters)].reset_index(drop=True)
    return rows.drop(columns="p").assign(
        annotator=[f"r{row % n_raters}" for row in rows.index],
        verdict=np.where(rng.random(len(rows)) < rows["p"], "yes", "no"),
        seconds=rng.integers(5, 60, len(rows)),
    )


def form_rows(clean):
    """As a clinical database exports them."""
    return pd.concat([clean.drop(columns="p"), clean[["id", "p"]].assign(repeat_instrument="review")])


def election(n_districts=40, size=30, seed=0):
    """A table of individuals, one of district results with a totals row, and each individual's vote."""
    rng = np.random.default_rng(seed)
    keys = ["NA", "007", "07", *(f"D{number}" for number in range(3, n_districts))]
    district = np.repeat(np.arange(n_districts), size)
    income = rng.normal(size=n_districts)[district] + rng.normal(size=len(district))
    red = rng.random(len(district)) < expit(-2 * income)
    people = pd.DataFrame(
        {
            "person_id": [f"P{number}" for number in range(len(district))],
            "district": np.array(keys)[district],
            "income": (40 + 8 * income).round(1),
            "age": rng.integers(18, 90, len(district)),
            "home": rng.choice(["owns", "rents"], len(district)),
        }
    )
    reds = np.bincount(district, red).astype(int) * 101 + rng.integers(0, 50, n_districts)
    rest = size * 101 + 50 - reds
    results = pd.DataFrame({"District": keys, "Red": reds, "Blue": rest - rest // 4, "Green": rest // 4})
    results.loc[n_districts] = ["Total", *results.iloc[:, 1:].sum()]
    return people, results, red


def precincts(n_rows=60, seed=0):
    """Totals by age and by party, and the true cells, of shape (precinct, age, party)."""
    rng = np.random.default_rng(seed)
    people = rng.multinomial(rng.integers(300, 900, n_rows), rng.dirichlet([0.8, 0.8], n_rows))
    cells = rng.multinomial(people, [[0.7, 0.2, 0.1], [0.2, 0.5, 0.3]])
    totals = pd.DataFrame(np.hstack([people, cells.sum(axis=1)]), columns=["young", "old", "Red", "Blue", "Green"])
    return totals.assign(precinct=[f"P{row}" for row in range(n_rows)]), cells


def districts(n_districts, noise_columns=0, **roles):
    people, results, _ = election(n_districts)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(people), noise_columns))).add_prefix("noise")
    label = GroupShare("district", Parties("Red", ("Blue", "Green")), "District")
    return dataset_of(people.join(noise), label, results, **roles)


def workbook(title_rows=0, **sheets):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False, startrow=title_rows)
            if title_rows:
                writer.sheets[name]["A1"] = "Export of 1 March"
    return buffer.getvalue()


def csv_bytes(frame, **options):
    return frame.to_csv(index=False, **options).encode()
