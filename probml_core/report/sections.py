"""A result as one list of sections. The terminal, the report and the pages each draw it, so none omits a caveat."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.evaluation.calibration import calibration
from probml_core.evaluation.scoreboard import EUCLIDEAN, LEARNED, Outcome
from probml_core.evaluation.scores import OF_SINGLE_CASES, SCORES
from probml_core.evaluation.thresholds import Thresholds
from probml_core.figures.rates import rates_plot
from probml_core.figures.verdict import calibration_plot, gain_interval, outcome_against_resemblance
from probml_core.inspection.rates import ABOUT_RANGES, Rates
from probml_core.methods import METHODS
from probml_core.model.batch import ABOUT_SCORES, Evaluation
from probml_core.studies.run import Run
from probml_core.teaching.pairs import PairTeacher, describe_forecasts, describe_shift
from probml_core.wording import counted

THRESHOLDS = "Thresholds"
ABOUT_THRESHOLDS = (
    "Sensitivity is the share of positive rows that are flagged, precision the share of flagged rows that are "
    "positive, and specificity the share of the others that are not flagged."
)


@dataclass(frozen=True, eq=False)
class Section:
    """One question and its answer. Any part may be empty.

    Attributes
    ----------
    title : str
    answer : str
        One sentence, with an `outcome` if it is a verdict.
    lines : dict
        More sentences, each under its lead, or under an empty one.
    table : DataFrame
        Of text.
    figure : callable
        It makes the figure, which a terminal never asks for. `description` says what that shows.
    note : str
        Small print.
    warnings : sequence of str
    is_detail : bool
        Whether a page may keep it folded.
    """

    title: str
    answer: str = ""
    outcome: Outcome | None = None
    lines: Mapping[str, str] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    figure: Callable[[], go.Figure] | None = None
    description: str = ""
    note: str = ""
    warnings: Sequence[str] = ()
    is_detail: bool = False


def run_sections(run: Run, *, private: bool = False, predicts: bool = True) -> list[Section]:
    """All that held-out rows say of a run, the verdict first.

    A private result has no figure of few rows' labels. One whose model no longer `predicts` has no thresholds.
    """
    sections = [_verdict(run), _scores(run), _ordering(run), _classes(run), _teaching(run)]
    if not private:
        sections.append(_calibration(run))
    # A what-if on features has thresholds that hold for no model.
    if predicts and run.thresholds and run.conditions == run.conditions.on_real_columns:
        sections.append(thresholds_section(run.thresholds, "These rows were held out."))
    return [section for section in sections if section]


def thresholds_section(thresholds: Thresholds, whose: str) -> Section:
    note = f"{thresholds.basis} {whose} {ABOUT_THRESHOLDS}"
    return Section(THRESHOLDS, table=thresholds.in_words(), note=note, is_detail=True)


def rates_section(rates: Rates) -> Section:
    return Section(
        "Each category's shares",
        rates.headline,
        table=rates.in_words(),
        figure=partial(rates_plot, rates.table, rates.column or "Category"),
        description="Each category's estimated shares, with ranges and bounds",
        note=f"{ABOUT_RANGES} Goodman's regression can pass 0% and 100%.",
        warnings=rates.warnings,
    )


def batch_sections(found: Evaluation) -> list[Section]:
    """What a batch's labels say of a model, if it has any."""
    if found.advice is None:
        return []
    advice = found.advice
    sections = [
        Section("Verdict on this batch", advice.headline, advice.outcome, advice.lines),
        Section("Scores on this batch", table=found.score_table(), note=ABOUT_SCORES),
    ]
    if found.calibration is not None:
        figure = partial(calibration_plot, found.calibration, "Mean label", "This batch")
        lines = {"": found.describe_calibration()}
        sections.append(Section("Calibration", lines=lines, figure=figure, description="Calibration on this batch"))
    if found.thresholds:
        sections.append(thresholds_section(found.thresholds, "These are the batch's rows."))
    return sections


def _verdict(run: Run) -> Section:
    advice, figure = run.advice, None
    if not run.split.dataset.targets.is_counted and "outcome" in advice.scores.index:
        methods = {LEARNED: run.method} | {name: METHODS[name] for name in (EUCLIDEAN, *advice.rivals)}
        figure = partial(outcome_against_resemblance, advice.scores, methods)
    return Section(
        "Verdict",
        advice.headline,
        advice.outcome,
        advice.lines,
        figure=figure,
        description="Outcome against resemblance, for each rival",
        note=run.basis,
        warnings=run.warnings,
    )


def _scores(run: Run) -> Section | None:
    if run.all_scores.empty:
        return None
    titles = {name: METHODS[name].title if name in METHODS else name.capitalize() for name in run.all_scores}
    table = (
        run.all_scores.rename(columns=titles | {"uninformed": "No features"}).map("{:.3f}".format).replace("nan", "")
    )
    if run.split.dataset.targets.is_counted:
        table = table.drop(list(OF_SINGLE_CASES), errors="ignore")
    table.insert(0, "Score", [SCORES[name].title for name in table.index])
    table["Meaning"] = [SCORES[name].meaning for name in table.index]
    note = " ".join(["“No features” is chance, the mean label or the majority rule.", *run.split.train.targets.caveats])
    return Section("Held-out scores", table=table.reset_index(drop=True), note=note)


def _ordering(run: Run) -> Section | None:
    if run.all_scores.empty:
        return None
    words = str(run.verdict)
    if "pair_auc" in run.scores.index:
        # Shares judge a metric only weakly, so true classes get a say wherever they are known.
        learned, euclidean = run.scores.loc["pair_auc", [LEARNED, EUCLIDEAN]]
        words += (
            " This table also has true classes, which this comparison leaves aside. Two rows of one class are closer "
            f"than a mixed pair {learned:.0%} of the time, against {euclidean:.0%} with Euclidean distance."
        )
    return Section(
        "Ordering all cases, near and far",
        lines={"By this measure": words},
        figure=partial(gain_interval, run.verdict),
        description="The gain over Euclidean distance, with its interval",
    )


def _classes(run: Run) -> Section | None:
    judgement, lines = run.judgement(), []
    targets = judgement.targets
    for number, name in enumerate(targets.class_names):
        cases = targets.of_class(number).errors(judgement.predictions[:, number])
        label, predicted, square = np.average(
            [cases["label"], cases["predicted"], cases["residual"] ** 2], axis=1, weights=cases["size"]
        )
        spread = np.average((cases["label"] - label) ** 2, weights=cases["size"])
        lines.append([name, *(f"{each:.3f}" for each in (label, predicted, np.sqrt(square), np.sqrt(spread)))])
    table = pd.DataFrame(lines, columns=["Class", "Mean label", "Mean prediction", "Error", "Error of a constant"])
    return Section("Each class", table=table, is_detail=True) if lines else None


def _teaching(run: Run) -> Section | None:
    votes, pairs = run.split.dataset.votes, run.pairs
    if not (votes or pairs):
        return None
    experts = counted(len({each.expert for each in votes} | {each.expert for each in pairs}), "name")
    words = f"{counted(len(votes), 'label')} and {counted(len(pairs), 'judged pair')} were given, under {experts}."
    if pairs:
        teacher = PairTeacher(run.model.learner, run.split.train)
        words += f" {describe_shift(teacher.shares(pairs))} {describe_forecasts(teacher.forecasts(pairs))}"
    return Section("Teaching", lines={"": words}, is_detail=True)


def _calibration(run: Run) -> Section:
    judgement = run.judgement()
    targets = judgement.targets
    return Section(
        "Calibration",
        figure=lambda: calibration_plot(calibration(judgement.predictions, targets), "Mean label"),
        description="Calibration plot",
        note="Predictions can be taken at face value near the dashed line.",
    )
