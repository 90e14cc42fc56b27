"""The tables that come with the app."""

from dataclasses import dataclass

import numpy as np

from probml_core.embedding.hub import Embedder
from probml_core.embedding.pictures import Pictures
from probml_core.locations import APP_FOLDER
from probml_core.tables.column import Embedded
from probml_core.tables.dataset import Dataset, build_dataset
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Answers, Probability, Raters, Score
from probml_core.tables.reading import read_table
from probml_core.tables.roles import Setup

SAMPLE_FOLDER = APP_FOLDER / "sample_data"


@dataclass(frozen=True)
class SampleTable:
    """A table that comes with the app, with its set-up and the file name of any `second` table.

    `pictures` is a zip with one for each id, and `vectors` a file with the sentence encoder's for each id.
    """

    title: str
    description: str
    setup: Setup
    second: str | None = None
    pictures: str | None = None
    vectors: str | None = None


SAMPLES = {
    "lung_nodules": SampleTable(
        "Lung nodules",
        "Three or four radiologists rated each nodule from 1 to 5, and 4 or more means likely malignant. "
        "From LIDC-IDRI (Armato et al., 2011).",
        Setup(
            Answers("nodule", "reader", "malignancy", at_least=4.0),
            id="nodule",
            keep_together="patient",
            ignore=("probability", "malignant_votes", "votes"),
            rater_positions=True,
            show=("nodule",),
        ),
        "lung_ratings.csv",
        pictures="lung_outlines.zip",
    ),
    "rated_words": SampleTable(
        "Rated words",
        "Ten people rated each word from −4, most negative, to 4. A sentence encoder takes opposites for neighbours, "
        "and the ratings teach it better. From the VADER lexicon (Hutto and Gilbert, 2014).",
        Setup(
            Raters(tuple(f"rating_{number}" for number in range(1, 11)), mean=True),
            id="word",
            text=("word",),
            rater_positions=True,
        ),
        vectors="rated_words.npz",
    ),
    "voters": SampleTable(
        "Voters by state",
        "The label is each state's share for Trump in 2016 among these voters. Their own votes serve only for "
        "scoring. From the Cooperative Congressional Election Study.",
        Setup(GroupShare("state", Probability("state_share")), id="voter", truth="voted_trump", truth_positive=("1",)),
    ),
    "british_election": SampleTable(
        "British election",
        "Votes for three parties are hidden in random groups, of which only the shares are known. From the British "
        "Election Panel Study, 1997 to 2001.",
        Setup(RandomGroups("party", 8), all_classes=True),
    ),
    "concrete": SampleTable(
        "Concrete",
        "The label is each mixture's strength, scaled from 0 to 1. From Yeh (1998).",
        Setup(Score("strength_mpa")),
    ),
    "heart": SampleTable(
        "Heart disease",
        "Diagnoses are hidden in random groups, of which only the share is known. From the Cleveland Clinic.",
        Setup(RandomGroups("narrowed_arteries", positive=("1",))),
    ),
    "ionosphere": SampleTable(
        "Ionosphere",
        "Good and bad radar returns are hidden in random groups, as in the paper. From Sigillito et al. (1989).",
        Setup(RandomGroups("good_return", positive=("1",))),
    ),
}


def load_sample(name: str) -> Dataset:
    sample = SAMPLES[name]
    second = read_table(SAMPLE_FOLDER / sample.second) if sample.second else None
    table, id = read_table(SAMPLE_FOLDER / f"{name}.csv"), sample.setup.id or ""
    if sample.pictures:
        table = table.with_pictures(Pictures.open(SAMPLE_FOLDER / sample.pictures), [id])
    if sample.vectors:
        with np.load(SAMPLE_FOLDER / sample.vectors) as stored:
            embedder = Embedder("text", *stored["embedder"].tolist())
            vectors = dict(zip(table[id].text, map(bytes, stored["vectors"].view(np.uint8)), strict=True))
        table[id].embedded[embedder.name] = Embedded(embedder, vectors)
    return build_dataset(table, sample.setup, second)
