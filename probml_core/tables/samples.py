"""The tables that come with the app."""

from dataclasses import dataclass

from probml_core.locations import APP_FOLDER
from probml_core.tables.dataset import Dataset, Setup, build_dataset
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Probability, Score, Votes
from probml_core.tables.reading import read_table

SAMPLE_FOLDER = APP_FOLDER / "sample_data"


@dataclass(frozen=True)
class Sample:
    title: str
    description: str
    setup: Setup


SAMPLES = {
    "lung_nodules": Sample(
        "Lung nodules",
        "Three or four radiologists rated each nodule. The label is the share who thought it likely malignant. "
        "From LIDC-IDRI (Armato et al., 2011).",
        Setup(Votes("malignant_votes", "votes"), id="nodule", keep_together="patient", ignore=("probability",)),
    ),
    "voters": Sample(
        "Voters by state",
        "The label is each state's share for Trump in 2016 among these voters. Their own votes serve only for "
        "scoring. From the Cooperative Congressional Election Study.",
        Setup(GroupShare("state", Probability("state_share")), id="voter", truth="voted_trump", truth_positive=("1",)),
    ),
    "concrete": Sample(
        "Concrete",
        "The label is each mixture's strength, scaled from 0 to 1. From Yeh (1998).",
        Setup(Score("strength_mpa")),
    ),
    "heart": Sample(
        "Heart disease",
        "Diagnoses are hidden in random groups, of which only the share is known. From the Cleveland Clinic.",
        Setup(RandomGroups("narrowed_arteries", positive=("1",))),
    ),
    "ionosphere": Sample(
        "Ionosphere",
        "Good and bad radar returns are hidden in random groups, as in the paper. From Sigillito et al. (1989).",
        Setup(RandomGroups("good_return", positive=("1",))),
    ),
}


def load_sample(name: str) -> Dataset:
    return build_dataset(read_table(SAMPLE_FOLDER / f"{name}.csv"), SAMPLES[name].setup)
