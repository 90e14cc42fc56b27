"""What a study's tidy table says: means with intervals, and the answer in words."""

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.evaluation.scoreboard import EUCLIDEAN
from probml_core.evaluation.scores import SCORES
from probml_core.methods import METHODS
from probml_core.studies.noise import NOISE_KINDS
from probml_core.studies.study import Study
from probml_core.wording import counted, joined

REFERENCE = EUCLIDEAN


def varied_in(study: Study) -> str:
    """The title of a study's horizontal axis."""
    if study.purpose == "sweep":
        kind = NOISE_KINDS[study.noise]
        return f"{kind.level_name} ({kind.title.lower()})"
    return "Raters for each row" if study.purpose == "budget" else "Training rows"


def available_scores(study: Study, table: pd.DataFrame) -> list[str]:
    """The scores that have values, the most telling first. A study of predictions is led by theirs."""
    leading = "triplet_agreement", "pair_auc", "share_error" if study.predict else "metric_share_error"
    first = [name for name in leading if table[name].notna().any()]
    return first + [name for name in SCORES if name not in first and table[name].notna().any()]


def summarise(table: pd.DataFrame, score: str, along: str) -> pd.DataFrame:
    """Each method's mean score, its gain over Euclidean distance, and its cost against its own best.

    Parameters
    ----------
    table : DataFrame
        A row for each fit, as `run_study` gives.
    score : str
        One of its columns of scores.
    along : str
        The column that the study varies, such as "level".

    Returns
    -------
    DataFrame
        A row for each method and value of `along`. `mean`, `gain` and `cost` have 95% intervals (`low`, `high`,
        `gain_low` and so on). Gains and costs are paired by repeat. A positive gain is good, and a positive cost bad.
    """
    sign = 1 if SCORES[score].higher_is_better else -1
    scored = table.dropna(subset=score).astype({score: float})
    scored["merit"] = sign * scored[score]
    reference = scored.loc[scored["method"] == REFERENCE, [along, "repeat", "merit"]]
    means = scored.groupby(["method", along], dropna=False, as_index=False)["merit"].mean()
    best = means.loc[means.groupby("method")["merit"].idxmax(), ["method", along]]
    at_best = scored.merge(best)[["method", "repeat", "merit"]]
    paired = scored.merge(reference.rename(columns={"merit": "reference"}), how="left")
    paired = paired.merge(at_best.groupby(["method", "repeat"], as_index=False).agg(best=("merit", "mean")), how="left")
    paired["gain"], paired["cost"] = paired["merit"] - paired["reference"], paired["best"] - paired["merit"]

    cells = paired.groupby(["method", along], dropna=False)
    summary = cells.agg(
        repeats=(score, "count"), fit_seconds=("fit_seconds", "median"), rows=("labelled_rows", "median")
    )
    # Repeats reuse rows, so the variance is widened as Nadeau and Bengio propose: by n_test / n_train.
    overlap = cells["held_out"].first() / (1 - cells["held_out"].first())
    for column, name, prefix in ((score, "mean", ""), ("gain", "gain", "gain_"), ("cost", "cost", "cost_")):
        count, mean = cells[column].count(), cells[column].mean()
        standard_error = cells[column].std() * np.sqrt(1 / count + overlap)
        # The floor keeps rounding from deciding between two metrics that are the same.
        reach = stats.t.ppf(0.975, count - 1) * standard_error + 1e-9
        summary = summary.assign(**{name: mean, f"{prefix}low": mean - reach, f"{prefix}high": mean + reach})
    return summary.reset_index()


def ranking(table: pd.DataFrame, score: str, train_size: int | None) -> pd.DataFrame:
    """The methods at one training size, best first."""
    sizes = table["train_size"].astype(float).fillna(np.inf)
    summary = summarise(table[sizes == (train_size or np.inf)].assign(train_size=0), score, "train_size")
    return summary.sort_values("mean", ascending=not SCORES[score].higher_is_better, ignore_index=True)


def describe_ranking(ranked: pd.DataFrame, score: str) -> str:
    best = ranked.iloc[0]
    lead = f"{METHODS[best['method']].title} ranks first on {SCORES[score].name_in_a_sentence}"
    if best["method"] == REFERENCE:
        return f"{lead}: no learned metric helped."
    if np.isnan(best["gain_low"]):
        return f"{lead} so far."
    return f"{lead}, {'and is clearly' if best['gain_low'] > 0 else 'but is not clearly'} ahead of Euclidean distance."


def describe_sweep(summary: pd.DataFrame, method: str, noise: str) -> str:
    """Where the method beats Euclidean distance, and what each level costs against the best one.

    Parameters
    ----------
    summary : DataFrame
        From `summarise(table, score, "level")`.
    method, noise : str
        The names of a method in the sweep, and of its kind of noise.

    Returns
    -------
    str
    """
    own = by_severity(summary, method, noise)
    sentences = [describe_reach(summary, method, noise)]
    if len(own) > 1:
        best = own.loc[own["cost"].idxmin()]
        costs = [
            f"{row['level']:g} costs {cost_in_points(row, ' points')}" for _, row in own.drop(best.name).iterrows()
        ]
        sentences += [describe_best_level(summary, method, noise), f"Against the best, {'; '.join(costs)}."]
    if own["repeats"].nunique() > 1:
        sentences.append("Some levels have fewer fits than others, so this is provisional.")
    return " ".join(sentences)


def by_severity(summary: pd.DataFrame, method: str, noise: str) -> pd.DataFrame:
    own = summary[summary["method"] == method]
    return own.sort_values("level", key=abs, ascending=not NOISE_KINDS[noise].lower_is_worse)


def cost_in_points(row: pd.Series, unit: str = "") -> str:
    cost, low, high = 100 * row[["cost", "cost_low", "cost_high"]].astype(float)
    interval = "too few repeats for an interval" if np.isnan(low) else f"95% interval {low:z.1f} to {high:z.1f}"
    return f"{cost:z.1f}{unit} ({interval})"


def describe_best_level(summary: pd.DataFrame, method: str, noise: str) -> str:
    """The levels that are as good as the best within noise, and those that are clearly worse."""
    own, title, unit = by_severity(summary, method, noise), METHODS[method].title, NOISE_KINDS[noise].unit
    is_worse = own["cost_low"] > 0
    good, worse = ([f"{level:g}" for level in own.loc[rows, "level"]] for rows in (~is_worse, is_worse))
    if len(good) == 1:
        lead = f"{title} does best at {good[0]} ({unit})."
    else:
        lead = f"{title} shows no clear difference between {joined(good)} ({unit})."
    return f"{lead} It is clearly worse at {joined(worse)}." if worse else lead


def describe_reach(summary: pd.DataFrame, method: str, noise: str) -> str:
    """Up to which level, going from mild to severe, the method clearly beats Euclidean distance."""
    kind, title, own = NOISE_KINDS[noise], METHODS[method].title, by_severity(summary, method, noise)
    if own["gain_low"].isna().all():
        return f"{title} has too few results to compare with Euclidean distance."
    wins, levels = (own["gain_low"] > 0).to_numpy(), own["level"].to_numpy()
    if not wins.any():
        return f"{title} never clearly beats Euclidean distance in this range."
    streak, unit, lead = int(wins.argmin()), kind.unit, f"{title} clearly beats Euclidean distance"
    if len(levels) == 1:
        return f"{lead} at {levels[0]:g} ({unit})."
    if wins.all():
        return f"{lead} at every level from {levels[0]:g} to {levels[-1]:g}."
    if wins[streak:].any():
        return f"{lead} only at {', '.join(f'{level:g}' for level in levels[wins])} ({unit})."
    if levels[streak - 1] == 0:
        return f"{lead} only without noise, and not at {levels[streak]:g} ({unit})."
    reach = "down to" if kind.lower_is_worse else "up to"
    return f"{lead} {reach} {levels[streak - 1]:g} ({unit}), but not at {levels[streak]:g}."


def describe_budget(summary: pd.DataFrame, method: str) -> str:
    """The best way to spend the ratings, and whether any other is clearly worse."""
    own = summary[summary["method"] == method]
    if own.empty:
        return f"{METHODS[method].title} has no result."
    best, beaten = own.loc[own["cost"].idxmin()], own.loc[own["cost_low"] > 0, "level"]
    others = (
        f"Using {' or '.join(f'{level:g}' for level in beaten)} is clearly worse."
        if len(beaten)
        else "No other choice is clearly worse."
    )
    plan = f"{counted(int(best['level']), 'rater')} for each of about {best['rows']:,.0f} rows"
    return f"The best use of the ratings is {plan}. {others}"


def failures(table: pd.DataFrame) -> list[str]:
    failed = table.dropna(subset="error").groupby("method")["error"].agg(["first", "size"])
    return [
        f"{METHODS[method].title} failed in {count} of {(table['method'] == method).sum()} fits. {reason}"
        for method, reason, count in failed.itertuples()
    ]
