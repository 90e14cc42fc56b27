"""A study is a grid of method × scenario × repeat. Each cell is one fit, and one row of a tidy table."""

import json
import time
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from probml_core.errors import InputError
from probml_core.evaluation.scores import OF_SINGLE_CASES, SCORES
from probml_core.evaluation.scoring import score
from probml_core.evaluation.split import Split, make_split
from probml_core.methods import METHODS
from probml_core.parallel import one_blas_thread
from probml_core.studies.fitting import fit_to_score
from probml_core.studies.noise import Noise, blaming
from probml_core.studies.plan import Plan
from probml_core.tables.dataset import Dataset

# A quarter of a single run's, since a study has hundreds of fits.
SCORED_TRIPLETS = 2_000_000
Purpose = Literal["comparison", "sweep", "budget"]
PURPOSES = get_args(Purpose)
KEY_COLUMNS = ["method", "noise", "level", "train_size", "repeat"]
SETTING_COLUMNS = ["split_seed", "noise_seed", "held_out", "tuned"]
COLUMNS = [*KEY_COLUMNS, *SETTING_COLUMNS, "labelled_rows", *SCORES, "fit_seconds", "parameters", "error"]


@dataclass(frozen=True)
class Scenario:
    """What the methods are given: perhaps noise of a kind and level, and perhaps fewer labelled rows."""

    noise: str | None = None
    level: float | None = None
    train_size: int | None = None

    def noise_with(self, seed: int, named: tuple[str, ...] = ()) -> Noise | None:
        return Noise(self.noise, self.level or 0, seed, named) if self.noise else None


class Cell(NamedTuple):
    method: str
    scenario: Scenario
    repeat: int


@dataclass(frozen=True)
class Study:
    """Within a repeat, all methods and scenarios share one split and one stream of noise.

    `predict` adds the scores of predicted probabilities, which take longer. A study of shares always has those.
    `threshold` goes to the methods that need classes, and `named` to the noise. `purpose` decides only how the results
    are put into words. `is_of_0_2` marks a project's study whose rows that release dealt in another way, and
    `is_outdated` one that it also scored in a way since corrected.
    """

    methods: tuple[str, ...]
    scenarios: tuple[Scenario, ...] = (Scenario(),)
    repeats: int = 10
    held_out: float = 0.3
    seed: int = 0
    tune: bool = True
    predict: bool = False
    threshold: float | None = None
    purpose: Purpose = "comparison"
    named: tuple[str, ...] = ()
    is_of_0_2: bool = field(default=False, compare=False)
    is_outdated: bool = field(default=False, compare=False)

    @property
    def noise(self) -> str:
        """The kind of noise in the last scenario, which a sweep has in all, or nothing."""
        return self.scenarios[-1].noise or ""

    @property
    def levels(self) -> list[float]:
        return [scenario.level or 0 for scenario in self.scenarios]

    @property
    def renamed_scores(self) -> dict[str, str]:
        """The present name of each score that release 0.2 or earlier stored under another."""
        return {} if self.predict else {"share_error": "metric_share_error"}

    def cells(self) -> list[Cell]:
        """Repeat by repeat, so that whole curves appear early and then firm up."""
        grid = ((repeat, scenario) for repeat in range(self.repeats) for scenario in self.scenarios)
        return [Cell(method, scenario, repeat) for repeat, scenario in grid for method in self.methods]

    def split(self, dataset: Dataset, scenario: Scenario, repeat: int) -> Split:
        split = make_split(dataset, self.held_out, self.seed + repeat, scenario.train_size)
        noise = scenario.noise_with(self.seed + repeat, self.named)
        return noise.apply(split) if noise else split

    def plan(self, method: str, repeat: int) -> Plan:
        needs_threshold = self.threshold is not None and METHODS[method].labels == "classes"
        given = {"threshold": self.threshold} if needs_threshold else {}
        return Plan.of(method, parameters=given, tune=self.tune, seed=self.seed + repeat)

    def settings_of(self, cell: Cell) -> dict[str, Any]:
        seed = self.seed + cell.repeat
        key = {"method": cell.method, **vars(cell.scenario), "repeat": cell.repeat}
        return key | {"split_seed": seed, "noise_seed": seed, "held_out": self.held_out, "tuned": self.tune}


@one_blas_thread()
def run_cell(dataset: Dataset, study: Study, cell: Cell) -> dict[str, Any]:
    """One row of the table. A method that cannot take these rows says why there, so that the others can finish."""
    row = study.settings_of(cell)
    try:
        split = study.split(dataset, cell.scenario, cell.repeat)
        started = time.perf_counter()
        with blaming(cell.scenario.noise_with(0)):
            model = fit_to_score(study.plan(cell.method, cell.repeat), split.train, split.test)
        row["fit_seconds"] = time.perf_counter() - started
        row["labelled_rows"] = len(split.train.labelled())
        row["parameters"] = json.dumps(model.parameters)
        predicts = study.predict or not split.train.targets.labels_each_row
        scores = score(
            model.metric, split.train, split.test, model.predictor if predicts else None, SCORED_TRIPLETS
        ).scores
    except (InputError, np.linalg.LinAlgError) as error:
        return row | {"error": " ".join(str(error).split())}
    meaningless = OF_SINGLE_CASES if dataset.targets.is_counted else ()
    return row | {name: value for name, value in scores.items() if name not in meaningless}
