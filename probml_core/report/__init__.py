"""One HTML file about a run, which opens offline."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from probml_core.evaluation.caveats import BUDGET_IS_REPLAYED, BUDGET_IS_SIMULATED
from probml_core.evaluation.scores import SCORES
from probml_core.figures.explain import effect_curves, importance_bars
from probml_core.figures.labels import label_histogram
from probml_core.figures.maps import Dots, binned_map, row_map
from probml_core.figures.studies import convergence, study_curves
from probml_core.inspection import explain, summary
from probml_core.inspection.effects import MAX_EFFECTS, describe_effect, effects
from probml_core.inspection.maps import UNNAMED_AXES, rows_to_plot
from probml_core.inspection.rates import counted_rates
from probml_core.inspection.space import Spaces
from probml_core.inspection.study_view import StudyView, describe_source
from probml_core.learners.history import describe_samples
from probml_core.raters.review import Review
from probml_core.report.methods import methods_paragraph, references_for
from probml_core.report.private import with_numbered_raters
from probml_core.report.raters import rater_sections
from probml_core.report.repeat import command, python_lines
from probml_core.report.sections import THRESHOLDS, rates_section, run_sections
from probml_core.report.tables import MAX_COLUMNS, cases_table, disputed_cases, example_cases
from probml_core.report.templates import template
from probml_core.studies import findings
from probml_core.studies.run import Run
from probml_core.studies.study import Study
from probml_core.tables.dataset import Dataset
from probml_core.wording import without_parameters


def render_report(run: Run, studies: Sequence[tuple[Study, pd.DataFrame]] = (), *, private: bool = False) -> str:
    """A run's verdict, data, maps and settings as one HTML document.

    Parameters
    ----------
    run : Run
    studies : sequence of (Study, DataFrame)
        Comparisons and sweeps of the same dataset, with their results.
    private : bool
        Leave out every id and every row's values, and number the raters.

    Returns
    -------
    str
    """
    (verdict, *sections), noise = run_sections(run, private=private), run.conditions.noise
    rates = counted_rates(run.split.dataset, noise=noise) if run.split.dataset.targets.is_counted else None
    if private:
        run = with_numbered_raters(run)
    split, dataset = run.split, run.split.dataset
    curves = {"objective": "Objective", "kl_divergence": "KL divergence"}
    spaces = Spaces.of(run)
    weights, targets, naming = spaces.importances, dataset.targets, dataset.naming
    review = Review.of_dataset(dataset)
    # A curve's points are rows' own values.
    shown = {} if weights is None or private else effects(run, weights.index[:MAX_EFFECTS])
    return template("report.html").render(
        run=run,
        methods=(methods := methods_paragraph(run, review if targets.panel else None)),
        references=references_for(methods),
        cases=cases_table(run, private=private),
        examples=[] if private else example_cases(spaces),
        n_described=MAX_COLUMNS,
        findings=[rates_section(rates), verdict] if rates else [verdict],
        sections=[section for section in sections if section.title != THRESHOLDS],
        last_sections=[section for section in sections if section.title == THRESHOLDS],
        raters=rater_sections(review, private=private) if review else [],
        disputed=disputed_cases(review, dataset) if review and not private else None,
        dataset=dataset,
        private=private,
        version=version("probml"),
        plotly=Markup(get_plotlyjs()),
        data=[
            summary.describe_data(split),
            summary.describe_split(split),
            "" if targets.panel else summary.describe_raters(dataset),
        ],
        label=dataset.describe_label(),
        # Notes on reading quote cells and keys.
        notes=[*dataset.left_out(split.screened), *(without_parameters(note) for note in dataset.notes if not private)],
        histogram=label_histogram(
            summary.label_values(split), naming, "Cases" if targets.labels_each_row else "Groups"
        ),
        curves=[
            convergence(run.history, run.method, name, title) for name, title in curves.items() if name in run.history
        ],
        samples=describe_samples(run.history),
        maps=_maps(spaces, private=private),
        dominance=explain.describe_dominance(spaces.after.flat.shares),
        effects=[describe_effect(name, curve, naming) for name, curve in shown.items()][:3],
        effect_curves=effect_curves(shown, naming) if shown else None,
        reliance=None if weights is None else explain.describe_metric(weights, naming),
        importances=None if weights is None else importance_bars(spaces.importance_table),
        studies=[_study(study, table, dataset) for study, table in studies if findings.available_scores(study, table)],
        command=command(run) if run.method.can_be_saved else None,
        python=python_lines(run),
    )


def _maps(spaces: Spaces, *, private: bool) -> dict[str, go.Figure]:
    """Both maps, by title."""
    run, split = spaces.run, spaces.run.split
    naming = split.dataset.naming
    name, labels = naming.title, spaces.labels
    if not split.dataset.targets.labels_each_row:
        name, labels = "Predicted", run.predictor.predict(spaces.X)
    dots = Dots(rows_to_plot(len(labels), 1500), split.dataset.ids, split.held_out).of_labels(name, labels, naming)
    levels = labels[:, 0] if naming.is_unordered else naming.levels(labels)
    name = f"{name}: {naming.classes[0]}" if naming.is_unordered else f"{name} (0 to 1)"
    return {
        f"{title}. {space.flat.describe_share()}": binned_map(space.flat.points, levels, name, UNNAMED_AXES)
        if private
        else row_map(space.flat.points, dots, space.titles)
        for title, space in (("Before learning", spaces.before), ("After learning", spaces.after))
    }


def _study(study: Study, table: pd.DataFrame, dataset: Dataset) -> dict[str, Any]:
    score = findings.available_scores(study, table)[0]
    view = StudyView.of(study, table, score, dataset.targets)
    is_replayed = dataset.targets.panel and not study.is_of_0_2
    simulated = [BUDGET_IS_REPLAYED if is_replayed else BUDGET_IS_SIMULATED] if study.purpose == "budget" else []
    return {
        "title": study.purpose.capitalize(),
        "sentences": [*view.sentences, *findings.failures(table), *simulated],
        "settings": f"{describe_source(study, dataset)} {SCORES[score].meaning} Bands are 95% intervals.",
        "figure": study_curves(view.summary, "x", findings.varied_in(study), SCORES[score].title),
        "table": view.table,
    }
