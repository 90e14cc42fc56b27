"""A study's results as users see them, in the app and the report. An unfinished study claims no answer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probml_core.evaluation.caveats import OUTDATED
from probml_core.evaluation.scores import SCORES
from probml_core.labels.targets import Targets
from probml_core.methods import METHODS, Method
from probml_core.studies import findings
from probml_core.studies.findings import REFERENCE
from probml_core.studies.study import Study
from probml_core.tables.dataset import Dataset
from probml_core.wording import counted, quoted


@dataclass(frozen=True, eq=False)
class StudyView:
    """A summary in which `x` is what the study varies, its answers in words, and its ranking or costs as text."""

    summary: pd.DataFrame
    sentences: list[str]
    table: pd.DataFrame

    @classmethod
    def of(cls, study: Study, results: pd.DataFrame, score: str, targets: Targets) -> Self:
        whole = whole_repeats(study, results)
        is_comparison = study.purpose == "comparison"
        along = "train_size" if is_comparison else "level"
        summary = findings.summarise(whole if len(whole) else results, score, along)
        summary["x"] = summary[along].astype(float).fillna(np.inf)
        if is_comparison:
            ranked = findings.ranking(whole, score, study.scenarios[-1].train_size)
            sentences = [findings.describe_ranking(ranked, score)] if len(ranked) else []
            table = _ranking_table(ranked, score, targets if study.tune else None)
            for beside in ("resemblance", "outcome"):
                if beside != score and len(means := findings.ranking(whole, beside, study.scenarios[-1].train_size)):
                    values = ranked["method"].map(means.set_index("method")["mean"])
                    table.insert(4, SCORES[beside].title, values.map("{:z.2f}".format).replace("nan", ""))
        else:
            sentences = _describe_levels(study, summary)
            table = _cost_table(study, summary) if len(whole) == len(study.cells()) else pd.DataFrame()
        sentences = describe_unfinished(study, results) or sentences
        if study.is_outdated:
            sentences.append(OUTDATED)
        return cls(summary, sentences, table)


def whole_repeats(study: Study, results: pd.DataFrame) -> pd.DataFrame:
    """The results of repeats that every method finished, since only there are the splits the same for all."""
    n_fits = results.groupby("repeat")["method"].transform("size")
    return results[n_fits == len(study.methods) * len(study.scenarios)]


def describe_unfinished(study: Study, results: pd.DataFrame) -> list[str]:
    """Sentences that say how far a study has come, or none if it is finished."""
    if len(results) == (total := len(study.cells())):
        return []
    done = whole_repeats(study, results)["repeat"].nunique()
    shown = f"What is shown is provisional, and rests on {done} of {study.repeats} repeats."
    if not done:
        shown = "No repeat was finished, so the methods cannot be compared yet."
    return [f"This ended after {len(results):,} of {total:,} fits, too early for an answer.", shown]


def describe_source(study: Study, dataset: Dataset) -> str:
    """The table, the noise and the splits behind a study."""
    noise = study.scenarios[-1].noise_with(study.seed)
    labels = f"with {noise or 'clean labels'}" if study.purpose == "comparison" else "starting from its clean labels"
    return (
        f"From {quoted(dataset.table.name)} {labels}: {counted(study.repeats, 'repeat')} from seed {study.seed}, "
        f"{study.held_out:.0%} held out, {'tuned' if study.tune else 'not tuned'}."
        + ("" if study.is_of_0_2 else f" {dataset.describe_split()}")
    )


def _describe_levels(study: Study, summary: pd.DataFrame) -> list[str]:
    learned = [name for name in study.methods if name != REFERENCE]
    if study.purpose == "budget":
        return [findings.describe_budget(summary, name) for name in learned]
    with_levels = [name for name in learned if (summary["method"] == name).sum() > 1]
    sentences = [findings.describe_reach(summary, name, study.noise) for name in learned]
    if with_levels:
        sentences.insert(0, findings.describe_best_level(summary, with_levels[0], study.noise))
    return sentences


def _cost_table(study: Study, summary: pd.DataFrame) -> pd.DataFrame:
    learned = summary[summary["method"] != REFERENCE]
    if learned["level"].nunique() < 2:
        return pd.DataFrame()
    levels = [level for level in study.levels if level in set(learned["level"])]
    columns = {findings.varied_in(study): [f"{level:g}" for level in levels]}
    for name, own in learned.set_index("level").groupby("method", sort=False):
        costs = own.apply(findings.cost_in_points, axis=1).mask(own.index == own["cost"].idxmin(), "Best")
        columns[f"Points that it costs {METHODS[name].title}"] = list(costs.reindex(levels, fill_value="No result"))
    return pd.DataFrame(columns)


def _ranking_table(ranked: pd.DataFrame, score: str, tuned_on: Targets | None) -> pd.DataFrame:
    methods = [METHODS[name] for name in ranked["method"]]
    against = np.select([ranked["gain_low"] > 0, ranked["gain_high"] < 0], ["Better", "Worse"], "No clear difference")
    intervals = [
        f"{low:z.3f} to {high:z.3f}" if np.isfinite(low) else "" for low, high in ranked[["low", "high"]].to_numpy()
    ]
    return pd.DataFrame(
        {
            "Method": [method.title for method in methods],
            SCORES[score].title: ranked["mean"].map("{:.3f}".format),
            "95% interval": intervals,
            "Against Euclidean": np.where((ranked["method"] == REFERENCE) | ranked["gain_low"].isna(), "", against),
            "Tuning": [_describe_tuning(method, tuned_on) for method in methods],
            "Fit time": ranked["fit_seconds"].map("{:.2f} s".format),
            "Repeats": ranked["repeats"],
        }
    )


def _describe_tuning(method: Method, tuned_on: Targets | None) -> str:
    count = method.settings_tried(tuned_on) if tuned_on else 1
    return "Built in" if method.tunes_itself else f"{count} settings" if count > 1 else "None"
