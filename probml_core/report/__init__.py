"""One HTML file about a run, which opens offline."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from probml_core.evaluation.calibration import calibration as calibration
from probml_core.evaluation.caveats import BUDGET_IS_SIMULATED
from probml_core.evaluation.scores import SCORES
from probml_core.figures.explain import effect_curves, importance_bars
from probml_core.figures.labels import label_histogram
from probml_core.figures.maps import Dots, binned_map, row_map
from probml_core.figures.rates import rates_plot as rates_plot
from probml_core.figures.studies import convergence, study_curves
from probml_core.figures.verdict import calibration_plot as calibration_plot
from probml_core.figures.verdict import gain_interval as gain_interval
from probml_core.figures.verdict import outcome_against_resemblance as outcome_against_resemblance
from probml_core.inspection import explain, summary
from probml_core.inspection.effects import MAX_EFFECTS, describe_effect, effects
from probml_core.inspection.maps import rows_to_plot, unnamed_titles
from probml_core.inspection.rates import ABOUT_RANGES as ABOUT_RANGES
from probml_core.inspection.rates import counted_rates
from probml_core.inspection.space import Spaces
from probml_core.inspection.study_view import StudyView, describe_source
from probml_core.labels.arrays import one_class
from probml_core.learners.history import describe_samples
from probml_core.raters.review import Review
from probml_core.report.methods import methods_paragraph, references_for
from probml_core.report.private import with_numbered_raters
from probml_core.report.repeat import command, python_lines
from probml_core.report.sections import rates_section, run_sections
from probml_core.report.tables import MAX_COLUMNS, cases_table, example_cases, raters_table
from probml_core.report.templates import template
from probml_core.studies import findings
from probml_core.studies.run import Run
from probml_core.studies.study import Study
from probml_core.tables.dataset import Dataset
from probml_core.tables.faces import Faces
from probml_core.wording import counted as counted
from probml_core.wording import without_parameters


def render_report(
    run: Run, studies: Sequence[tuple[Study, pd.DataFrame]] = (), *, private: bool = False, faces: Faces | None = None
) -> str:
    """A run's verdict, data, maps and settings as one HTML document.

    Parameters
    ----------
    run : Run
    studies : sequence of (Study, DataFrame)
        Comparisons and sweeps of the same dataset, with their results.
    private : bool
        Leave out every id and every row's values, and number the raters.
    faces : Faces, optional
        What is shown of the example cases. By default the dataset's.

    Returns
    -------
    str
    """
    sections, noise = run_sections(run, private=private), run.conditions.noise
    rates = counted_rates(run.split.dataset, noise=noise) if run.split.dataset.targets.is_counted else None
    if private:
        run = with_numbered_raters(run)
    split, dataset = run.split, run.split.dataset
    curves = {"objective": "Objective", "kl_divergence": "KL divergence"}
    spaces = Spaces.of(run)
    weights, targets = spaces.importances, dataset.targets
    review = Review.of(targets.panel, targets.cv_groups, targets.true_answers) if targets.panel else None
    # A curve's points are rows' own values.
    shown = {} if weights is None or private else effects(run, weights.index[:MAX_EFFECTS])
    return template("report.html").render(
        run=run,
        methods=(methods := methods_paragraph(run, review)),
        references=references_for(methods),
        cases=cases_table(run, private=private),
        examples=[] if private else example_cases(spaces, faces or dataset.faces),
        n_described=MAX_COLUMNS,
        sections=[rates_section(rates), *sections] if rates else sections,
        review=review,
        raters=review and raters_table(review),
        dataset=dataset,
        private=private,
        version=version("probml"),
        plotly=Markup(get_plotlyjs()),
        data=[
            summary.describe_data(split),
            summary.describe_split(split),
            "" if review else summary.describe_raters(dataset),
        ],
        label=dataset.describe_label(),
        # Notes on reading quote cells and keys.
        notes=[*dataset.left_out(split.screened), *(without_parameters(note) for note in dataset.notes if not private)],
        histogram=label_histogram(
            summary.label_values(split),
            dataset.targets.title,
            f"{dataset.targets.case.title()}s",
            classes=dataset.targets.class_names,
        ),
        curves=[
            convergence(run.history, run.method, name, title) for name, title in curves.items() if name in run.history
        ],
        samples=describe_samples(run.history),
        maps=_maps(spaces, private=private),
        dominance=explain.describe_dominance(spaces.after.flat.shares),
        effects=[describe_effect(name, curve, *dataset.targets.class_names[:1]) for name, curve in shown.items()][:3],
        effect_curves=effect_curves(shown) if shown else None,
        reliance=None if weights is None else explain.describe_metric(weights),
        importances=None if weights is None else importance_bars(spaces.importance_table),
        studies=[_study(study, table, dataset) for study, table in studies if findings.available_scores(study, table)],
        command=command(run) if run.method.can_be_saved else None,
        python=python_lines(run),
    )


def _maps(spaces: Spaces, *, private: bool) -> dict[str, go.Figure]:
    """Both maps, by title."""
    run, split = spaces.run, spaces.run.split
    name, labels = split.dataset.targets.title, spaces.labels
    if not split.dataset.targets.labels_each_row:
        name, labels = "Predicted probability", run.predictor.predict(spaces.X)
    classes = split.dataset.targets.class_names
    dots = Dots(rows_to_plot(len(labels), 1500), split.dataset.ids, split.held_out).of_labels(name, labels, classes)
    name, labels = " of ".join([name, *classes[:1]]), one_class(labels, 0)
    return {
        title: binned_map(space.flat.points, labels, name, unnamed_titles(space.flat))
        if private
        else row_map(space.flat.points, dots, space.titles)
        for title, space in (("Euclidean distance", spaces.before), ("The learned metric", spaces.after))
    }


def _study(study: Study, table: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    score = findings.available_scores(study, table)[0]
    view = StudyView.of(study, table, score, dataset.targets)
    simulated = [BUDGET_IS_SIMULATED] if study.purpose == "budget" else []
    return {
        "title": study.purpose.capitalize(),
        "sentences": [*view.sentences, *findings.failures(table), *simulated],
        "settings": f"{describe_source(study, dataset)} {SCORES[score].meaning} Bands are 95% intervals.",
        "figure": study_curves(view.summary, "x", findings.varied_in(study), SCORES[score].title),
        "table": view.table,
    }
