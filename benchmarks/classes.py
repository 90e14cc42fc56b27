"""Several classes: neighbours from crowd answers, and accuracy from the shares of random groups."""

import numpy as np
import pandas as pd
from protocol import REPEATS, arguments, dataset_of, halves, parts_to_run, show, target
from sklearn.datasets import load_digits

from probml_core.evaluation.scores import nearest
from probml_core.evaluation.split import make_split
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Plan
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.labels import Answers
from probml_core.tables.table import Table


def music(folder):
    """With each clip's true genre."""
    answers = pd.read_csv(folder / "music_answers.csv")
    clips = pd.read_csv(folder / "music.csv").drop(columns=["probability", "votes", "truth"])
    genres = answers.groupby("item")["clip"].first().str.partition(".")[0]
    setup = Setup(Answers("item", "worker", "genre_answer"), "item", "genre", keep=tuple(clips), all_classes=True)
    return build_dataset(
        Table.from_frame(clips.assign(item=clips.index, genre=genres)), setup, Table.from_frame(answers)
    )


def same_class(learner, rows):
    distances = learner.pairwise_distances(rows.X) + np.diag(np.full(len(rows), np.inf))
    return np.mean(rows.targets.truth[nearest(distances, 10)] == rows.targets.truth[:, None])


def neighbours(folder):
    splits = [make_split(music(folder), 0.5, seed) for seed in range(REPEATS)]
    shares = {
        name: np.mean([same_class(fit(Plan.of(name), split.train).metric, split.test) for split in splits])
        for name in ("euclidean", "regression", "trees", "inml", "profile")
    }
    show("Music, ten genres: the share of ten neighbours in the same true genre", pd.Series(shares))
    target("ProfileML", shares["profile"], least=0.58)


def shares(folder):
    tables = {
        "british_election": pd.read_csv(folder / "british_election.csv"),
        "digits": load_digits(as_frame=True).frame,
    }
    for (name, frame), least in zip(tables.items(), (0.635, 0.945), strict=True):
        dataset = dataset_of(frame, RandomGroups("target", 8), all_classes=True)
        results = halves(dataset, ["proportion", "share_regression", "euclidean"], predict=True)
        means = results.groupby("method")[["accuracy", "knn_accuracy"]].mean()
        show(f"{name}, random groups of 8", means)
        target(f"ProportionML's accuracy on {name}", means.loc["proportion", "accuracy"], least=least)


if __name__ == "__main__":
    given = arguments(__doc__, only=None)
    for part in parts_to_run((neighbours, shares), given.only):
        part(given.data)
