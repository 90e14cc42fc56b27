"""The studies that people usually want."""

import math
import re
from collections.abc import Sequence
from typing import Any

from probml_core.arrays import distinct
from probml_core.errors import InputError
from probml_core.evaluation.rows import Rows
from probml_core.labels.targets import Case, Targets
from probml_core.methods import METHODS
from probml_core.methods.table import RIVALS
from probml_core.studies.findings import REFERENCE
from probml_core.studies.noise import NOISE_KINDS, PAPER_LEVELS, Noise
from probml_core.studies.plan import Conditions
from probml_core.studies.study import Scenario, Study
from probml_core.tables.dataset import Dataset
from probml_core.wording import quoted

PAPER_METHODS = ("inml", "euclidean", "cosine", "gmml", "itml", "lmnn", "lowrank", "r2ml")
GROUP_METHODS = ("proportion", "grml", "euclidean")
# The noise that makes the groups larger, and its levels.
GROUP_SIZES: dict[Case, tuple[str, Sequence[float]]] = {"row": ("aggregate", (4, 8, 16)), "group": ("merge", (1, 2, 4))}
MAX_LEVELS = 20
RATERS = (1, 2, 3, 5, 7, 10)
TRAINING_SIZES = (25, 50, 100, 200, 500, 1000, 2000)
COMPARED_BY_DEFAULT: dict[Case, tuple[str, ...]] = {
    "row": ("inml", "profile", *RIVALS["row"], "euclidean", "nca"),
    "group": (*GROUP_METHODS, "profile", *RIVALS["group"]),
}
# For rows, that includes a quick method that thresholds the labels.
SWEPT_BY_DEFAULT: dict[Case, tuple[str, ...]] = {
    "row": ("inml", "lda", "euclidean", *RIVALS["row"]),
    "group": (*GROUP_METHODS, *RIVALS["group"]),
}


def suiting(defaults: dict[Case, tuple[str, ...]], targets: Targets) -> tuple[str, ...]:
    return tuple(name for name in defaults[targets.case] if METHODS[name].suits(targets))


def with_reference(methods: Sequence[str], defaults: dict[Case, tuple[str, ...]], targets: Targets) -> tuple[str, ...]:
    chosen = tuple(dict.fromkeys([*(methods or suiting(defaults, targets)), REFERENCE]))
    for name in chosen:
        METHODS[name].check_suits(targets)
    return chosen


def training_sizes(labelled: Rows) -> tuple[list[int], list[int]]:
    """The sizes that a comparison can try, the last being all the rows, and those that it tries by default."""
    # A size has to hold several whole groups or patients.
    least = 8 * len(labelled) / len(distinct(labelled.targets.cv_groups))
    sizes = [*(size for size in TRAINING_SIZES if least <= size < 0.8 * len(labelled)), len(labelled)]
    if not labelled.targets.labels_each_row:
        return sizes, sizes[-3:]
    return sizes, [size for size in sizes[:-1] if 50 <= size <= 200] or sizes


def learning_curve(sizes: Sequence[int], n_rows: int, noise: Noise | None) -> tuple[Scenario, ...]:
    """A size of `n_rows` stands for all the training rows, whose number can differ from split to split."""
    kind, level = (noise.kind, noise.level) if noise else (None, None)
    return tuple(
        Scenario(kind, level, size if size < n_rows else None) for size in sorted({min(size, n_rows) for size in sizes})
    )


def comparison(
    methods: Sequence[str], sizes: Sequence[int], n_rows: int, repeats: int, conditions: Conditions
) -> Study:
    """The methods at these numbers of training rows, of which there are `n_rows`."""
    scenarios = learning_curve(sizes, n_rows, conditions.noise)
    named = conditions.noise.named if conditions.noise else ()
    return Study(tuple(methods), scenarios, repeats, conditions.held_out, conditions.seed, predict=True, named=named)


def sweep(
    dataset: Dataset,
    noise: str = "gaussian",
    levels: Sequence[float] = (),
    methods: Sequence[str] = (),
    **settings: Any,
) -> Study:
    """One kind of noise at several levels. Euclidean distance is always there, as the reference.

    Parameters
    ----------
    dataset : Dataset
    noise : str
        A name in `NOISE_KINDS`.
    levels : sequence of float
        By default six usual ones.
    methods : sequence of str
        Names in `METHODS`. By default ours for these labels, and the plain rivals.
    **settings
        `repeats`, `held_out`, `seed`, `tune` and `named`, as in `Study`.

    Returns
    -------
    Study
    """
    kind = NOISE_KINDS[noise]
    checked = [Noise(noise, float(level)) for level in dict.fromkeys(levels or kind.usual_levels(dataset.targets))]
    chosen = with_reference(methods, SWEPT_BY_DEFAULT, kind.labels_after(dataset.targets))
    return Study(chosen, tuple(Scenario(noise, each.level) for each in checked), purpose="sweep", **settings)


def budget(ratings: int, method: str, most_raters: float = math.inf, **settings: Any) -> Study:
    """A fixed number of ratings, spread over many rows with few raters or the reverse."""
    scenarios = tuple(
        Scenario("raters", float(raters), ratings // raters)
        for raters in RATERS
        if raters <= min(ratings / 10, most_raters)
    )
    return Study((method, REFERENCE), scenarios, purpose="budget", **settings)


def presets(dataset: Dataset) -> dict[str, Study]:
    """The paper's sweeps that this dataset allows: half of it held out, and nothing tuned."""
    paper: dict[str, Any] = {"held_out": 0.5, "tune": False}
    designs: dict[str, tuple[str, Sequence[float], Sequence[str]]] = {}
    if dataset.targets.labels_each_row:
        designs["The paper's Table 3"] = "gaussian", list(PAPER_LEVELS.values()), PAPER_METHODS
    noise, sizes = GROUP_SIZES[dataset.targets.case]
    if NOISE_KINDS[noise].suits(dataset.targets):
        designs["The paper's group-size study"] = noise, sizes, (*GROUP_METHODS, "cosine")
    presets = {}
    for title, (noise, levels, methods) in designs.items():
        labels = NOISE_KINDS[noise].labels_after(dataset.targets)
        presets[title] = sweep(
            dataset, noise, levels, [name for name in methods if METHODS[name].suits(labels)], **paper
        )
    return presets


def parse_levels(typed: str, noise: str) -> list[float]:
    """Numbers as someone types them, such as "0, 0.1", "0 0,1" or "7,3", from mild to severe."""
    kind, text = NOISE_KINDS[noise], typed.strip(" ,;")
    # A comma is a decimal mark only where a level can have decimals, and where nothing shows it to be a separator.
    commas_separate = kind.is_whole or "." in text or re.search(r",\d+,\d", text)
    words = re.split(r"[\s;,]+" if commas_separate else r",?[\s;]+", text)
    if not commas_separate and len(words) == 1 and re.fullmatch(r"[1-9]\d*,\d+", text):
        raise InputError(f"{quoted(typed)} could be one level or two. Type a space between levels, or a decimal point.")
    try:
        levels = [float(word.replace(",", ".")) for word in words if word]
    except ValueError:
        levels = []
    if not 1 <= len(levels) <= MAX_LEVELS:
        raise InputError(
            f"{quoted(typed)} is not a list of levels. Type up to {MAX_LEVELS} numbers with spaces between."
        )
    return sorted(levels, key=abs, reverse=kind.lower_is_worse)
