"""The tables that come with the app."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from probml_core.embedding.hub import Embedder
from probml_core.embedding.pictures import Pictures
from probml_core.locations import APP_FOLDER
from probml_core.tables.column import Embedded
from probml_core.tables.dataset import Dataset, build_dataset
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Answers, Probability, Raters, Score
from probml_core.tables.reading import read_table
from probml_core.tables.setup import Setup

SAMPLE_FOLDER = APP_FOLDER / "sample_data"
INGREDIENTS = "cement blast_furnace_slag fly_ash water superplasticizer coarse_aggregate fine_aggregate"


@dataclass(frozen=True)
class SampleTable:
    """A table that comes with the app, with its set-up and the file name of any `second` table.

    `pictures` is a zip with one for each id, and `vectors` a file with the sentence encoder's for each id.
    `meanings` say what the columns' scales mean.
    """

    title: str
    description: str
    setup: Setup
    second: str | None = None
    pictures: str | None = None
    vectors: str | None = None
    meanings: Mapping[str, str] = field(default_factory=dict)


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
            label_name="rated malignant",
            other_name="rated benign or unsure",
        ),
        "lung_ratings.csv",
        pictures="lung_outlines.zip",
        meanings={
            "diameter_mm": "Its greatest width, in millimetres",
            "subtlety": "1 is very hard to see, and 5 obvious",
            "sphericity": "1 is a line, 3 an oval, and 5 round",
            "margin_sharpness": "1 is poorly defined, and 5 sharp",
            "lobulation": "1 is no lobes, and 5 marked ones",
            "spiculation": "1 is no spikes, and 5 marked ones",
            "solidity": "1 is ground glass, and 5 solid",
            "calcified_share": "The share of readers who saw calcium",
        },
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
        Setup(
            GroupShare("state", Probability("state_share")),
            id="voter",
            truth="voted_trump",
            truth_positive=("1",),
            label_name="for Trump",
            other_name="for another",
        ),
        meanings={
            "family_income_band": "1 is the lowest, and 12 the highest",
            "conservative_ideology": "1 is very liberal, and 5 very conservative",
            "republican_identification": "1 is a strong Democrat, and 7 a strong Republican",
            "religion_importance": "1 is the least, and 4 the most",
            "church_attendance": "1 is the least often, and 6 the most",
            "prayer_frequency": "1 is the least often, and 7 the most",
        },
    ),
    "british_election": SampleTable(
        "British election",
        "Votes for three parties are hidden in random groups, of which only the shares are known. From the British "
        "Election Panel Study, 1997 to 2001.",
        Setup(RandomGroups("party", 8), all_classes=True),
        meanings={
            "economic_cond_national": "The country's economy, from 1 (bad) to 5",
            "economic_cond_household": "The household's economy, from 1 (bad) to 5",
            "blair": "Labour's leader, from 1 (bad) to 5",
            "hague": "The Conservatives' leader, from 1 (bad) to 5",
            "kennedy": "The Liberal Democrats' leader, from 1 (bad) to 5",
            "europe": "11 is the most against European integration",
            "political_knowledge": "Of the parties' stands on Europe, from 0 to 3",
        },
    ),
    "concrete": SampleTable(
        "Concrete",
        "The label is each mixture's strength. From Yeh (1998).",
        Setup(Score("strength_mpa"), label_name="strength (MPa)"),
        meanings=dict.fromkeys(INGREDIENTS.split(), "Kilograms in a cubic metre"),
    ),
    "heart": SampleTable(
        "Heart disease",
        "Diagnoses are hidden in random groups, of which only the share is known. From the Cleveland Clinic.",
        Setup(RandomGroups("narrowed_arteries", positive=("1",))),
        meanings={
            "resting_blood_pressure": "In mm Hg",
            "cholesterol": "In mg/dl",
            "st_depression": "The ECG's ST segment in exercise, against rest",
            "major_vessels": "How many show in fluoroscopy",
        },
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
