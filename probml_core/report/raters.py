"""The annotation lead's questions as sections, which the terminal, the report and the Raters page each draw."""

import math
from functools import partial

import numpy as np
import pandas as pd

from probml_core.figures.raters import raters_plot, reliability_plot
from probml_core.raters.agreement import beats_chance
from probml_core.raters.camps import DISSENT, TWO_CAMPS, WIDE, shapes
from probml_core.raters.next_votes import FIRST_VOTES, MIN_REPLAYED
from probml_core.raters.reasons import MIN_CASES, Reason, has_middle
from probml_core.raters.reliability import USUAL_TARGET
from probml_core.raters.resampling import MIN_GROUPS
from probml_core.raters.review import Review
from probml_core.raters.tendencies import CARELESS, HIGH, LOW, MIN_SHARED_ANSWERS
from probml_core.report.sections import Section
from probml_core.wording import counted, joined, listed, quoted

MAX_RATERS, MAX_NAMED = 20, 3
MOST_RATERS = 100


def rater_sections(review: Review, target: float = USUAL_TARGET, *, private: bool = False) -> list[Section]:
    """A private one names no category, word or value."""
    why = why_section(review, private=private)
    return [agreement_section(review), who_section(review), why, how_many_section(review, target), next_section(review)]


def agreement_section(review: Review) -> Section:
    if review.agreement.empty:
        return Section("Agreement", review.headline)
    figures = review.agreement.map("{:z.3f}".format)
    columns = {"Coefficient": figures.index, "Value": figures["value"], "95% interval": _span(review.agreement, "z.3f")}
    note = "1 is full agreement and 0 is chance. The intervals come from resampling the cases, or whole patients."
    return Section("Agreement", review.headline, table=pd.DataFrame(columns), note=note)


def who_section(review: Review) -> Section:
    title, raters = "Who is off", review.raters
    if raters.empty:
        return Section(title, " ".join(review.caveats))
    # Those with a finding, and then the busiest.
    order = np.lexsort((-raters["answers"], raters["finding"] == ""))
    shown, notes = raters.iloc[order[:MAX_RATERS]], review.caveats
    if "bias" in raters:
        notes.insert(0, "A bias is the gap from the usual raters on the same cases, with a 95% interval.")
    if "scatter" in raters:
        notes.insert(1, "Scatter is how far single answers stray once the bias is taken off.")
    if len(raters) > len(shown):
        notes.append(f"These are {len(shown)} of {len(raters):,}: those who stand out, and the busiest.")
    told = shown.dropna(subset="bias" if "bias" in shown else "accuracy")
    unit = "in points" if has_middle(review.panel) else f"towards {quoted(review.panel.classes[-1], 24)}"
    return Section(
        title,
        _describe_raters(review),
        table=_raters_table(shown),
        figure=partial(raters_plot, told, f"Bias, {unit}") if len(told) else None,
        description="How each rater is off",
        note=" ".join(notes),
    )


def _describe_raters(review: Review) -> str:
    raters = review.raters
    told = raters.dropna(subset="bias" if "bias" in raters else "accuracy")
    if len(told) < 2:
        if "bias" not in raters and not review.agreement.empty and not beats_chance(review.agreement):
            return "There is no consensus from which a rater could be off."
        shared = f"{MIN_SHARED_ANSWERS} answers on cases that others rated too"
        return f"To tell who is off takes two raters with {shared}, from {MIN_GROUPS} independent cases or more."
    careless, biased = raters[raters["finding"] == CARELESS], raters[raters["finding"].isin([HIGH, LOW])]
    said = []
    if len(biased) + len(careless) > MAX_NAMED:
        said.append(f"Of {len(told):,} raters, {len(biased):,} show a bias and {len(careless):,} answer carelessly.")
        careless = careless.tail(1)
        biased = biased.loc[biased["bias"].abs().nlargest(1).index] if len(biased) else biased
    for name, own in biased.iterrows():
        said.append(_describe_gap(review, name, "the others", *own[["bias", "bias_low", "bias_high"]]))
    for name, own in careless.iterrows():
        how = "differ from the others' far more often than is usual"
        if "scatter" in raters:
            how = (
                f"stray by {own['scatter']:.2g} points, where the usual rater's stray by {told['scatter'].median():.2g}"
            )
        said.append(f"{quoted(name)} seems careless: their answers {how}.")
    if "bias" in raters and len(pair := told[told["finding"] != CARELESS]) == 2:
        lower, higher = (own for _, own in pair.sort_values("bias").iterrows())
        gaps = (
            higher["bias"] - lower["bias"],
            higher["bias_low"] - lower["bias_high"],
            higher["bias_high"] - lower["bias_low"],
        )
        if gaps[1] > 0 and biased.empty:
            gap = _describe_gap(review, higher.name, quoted(lower.name), *gaps)
            said.append(f"{gap} Of two raters, nothing tells which is off.")
    return " ".join(said) or f"No rater is clearly {'biased or ' if 'bias' in raters else ''}careless."


def _describe_gap(review: Review, name: str, others: str, gap: float, *ends: float) -> str:
    low, high = sorted(np.sign(gap) * np.array(ends))
    if has_middle(review.panel):
        way = "higher" if gap > 0 else "lower"
        return f"{quoted(name)} rates {abs(gap):.2f} points {way} than {others} (95% interval {low:.2f} to {high:.2f})."
    answer = quoted(review.panel.classes[int(gap > 0)])
    interval = f"95% interval {low:.0%} to {high:.0%}"
    return f"{quoted(name)} says {answer} on {abs(gap):.0%} more of the cases than {others} ({interval})."


def _raters_table(raters: pd.DataFrame) -> pd.DataFrame:
    columns = {"Rater": raters.index, "Answers": raters["answers"].map("{:,}".format), "Finding": raters["finding"]}
    if "bias" in raters:
        form = "+z.2f" if "scatter" in raters else "+z.0%"
        columns |= {"Bias": _in_words(raters["bias"], form), "95% interval": _span(raters, form, "bias_")}
    if "scatter" in raters:
        columns["Scatter"] = _in_words(raters["scatter"], ".2f")
    columns |= {"Accuracy": _in_words(raters["accuracy"], ".2f"), "95% range": _span(raters, ".2f")}
    if "true_accuracy" in raters:
        columns["Against the truth"] = _in_words(raters["true_accuracy"], ".2f")
    return pd.DataFrame(columns).reset_index(drop=True)


def why_section(review: Review, *, private: bool = False) -> Section:
    reasons, is_rated, lines, table = review.reasons, has_middle(review.panel), {}, None

    def where(reason: Reason) -> str:
        return f"{quoted(reason.column)} {'has certain values' if private else reason.words}"

    places = joined(f"where {own}" for own in dict.fromkeys(map(where, (reasons or [])[:MAX_NAMED])))
    if reasons is None:
        lacking = f"{MIN_CASES} cases with two answers" if review.has_features else "features, such as the cases' text"
        answer = f"To tell what goes with disagreement takes {lacking}."
    elif not reasons:
        beyond = " beyond what a middling rating implies" if is_rated else ""
        answer = f"On held-out cases, no column or word goes with disagreement{beyond}."
    elif is_rated:
        answer = f"Raters differ more {places}, even among cases with the same mean rating."
    else:
        answer = f"Votes are split more often {places}."
    if reasons:
        figures, form = pd.DataFrame(reasons), "+.2f" if is_rated else "+.0%"
        excess = "Two ratings lie further apart by" if is_rated else "Two answers differ more often by"
        columns = {excess: _in_words(figures["excess"], form), "95% interval": _span(figures, form)}
        table = pd.DataFrame({"Where": list(map(where, reasons)), **columns, "Held-out cases": figures["n_cases"]})
    if review.camps:
        first, second = (listed(camp) for camp in review.camps)
        lines["Two camps of raters"] = (
            f"{first} side together, against {second}. They may read the guidelines in two ways."
        )
    if spread := _describe_shapes(review):
        lines["The disputed cases"] = spread
    note = "" if reasons is None else "Each finding was picked on one half of the cases, and confirmed on the other."
    if reasons and not is_rated:
        note += " In a choice of classes, a split vote is a middling label, so the two cannot be told apart."
    return Section("Why they disagree", answer, lines=lines, table=table, note=note)


def _describe_shapes(review: Review) -> str:
    counts = pd.Series(shapes(review.panel)).value_counts()
    words = {TWO_CAMPS: "two camps", WIDE: "a wide spread", DISSENT: "one dissenter"}
    said = [f"{own} on {counted(int(counts[shape]), 'case')}" for shape, own in words.items() if shape in counts]
    return f"The answers show {joined(said)}." if said else ""


def how_many_section(review: Review, target: float = USUAL_TARGET) -> Section:
    title = "How many raters"
    if (found := review.reliability) is None:
        return Section(title, "Too few cases have two answers to tell how many raters are needed.")
    present = found.with_raters(found.n_raters)
    label = "mean rating" if review.worth.shape[1] == 1 and len(np.unique(review.worth)) > 2 else "share of votes"
    now = f"With {counted(found.n_raters, 'rater')} a case, as now, the {label} has a reliability of {present:.2f}."
    needed, fewest, most = (
        f"{own}" if own <= MOST_RATERS else f"over {MOST_RATERS}" for own in found.raters_for(target)
    )
    interval = "" if fewest == most or math.isnan(found.low) else f" (95% interval {fewest} to {most})"
    answer = f"{now} To reach {target:g} takes {needed}{interval}."
    figures = found.table(target)
    columns = {
        "Raters": [f"{count}{' (projected)' if is_more else ''}" for count, is_more in figures["extended"].items()],
        "Reliability": _in_words(figures["reliability"], ".2f"),
        "95% interval": _span(figures, ".2f"),
        "Correlation with the mean of ten other raters": _in_words(figures["correlation"], ".2f"),
    }
    note = (
        "Reliability is the share of the label's variance that is the cases' own, and not the raters' (the intraclass "
        "correlation). It takes further raters to be like these, and cannot see a mistake that all would make."
    )
    figure = partial(reliability_plot, figures, target)
    return Section(
        title,
        answer,
        table=pd.DataFrame(columns),
        figure=figure,
        description="Reliability by the number of raters",
        note=note,
    )


def next_section(review: Review) -> Section:
    title = "Where one more vote helps most"
    rule = "The cases whose label is least sure come first."
    if review.replay and review.replay.allows_for_luck:
        rule += " Here that includes extreme ones, since so few raters can agree by chance."
    if (found := review.replay) is None:
        needs = f"{MIN_REPLAYED} cases with {FIRST_VOTES + 2} answers"
        return Section(title, f"{rule} To try that on this table's own votes takes {needs}.")
    outcome = "did no better, within noise, than spreading them evenly"
    if found.low > 1:
        outcome = "did better than spreading them evenly"
    elif found.high < 1:
        outcome = "did worse than spreading them evenly, so do that"
    interval = f" (95% interval {found.low:z.2f} to {found.high:z.2f})" if math.isfinite(found.low) else ""
    note = (
        f"The replay shows {FIRST_VOTES} real votes on each of {counted(found.n_cases, 'case')}, and gives a third of "
        f"them one more. The chosen votes gained {found.ratio:z.2f} times as much as evenly spread ones{interval}, in "
        "squared error against the votes that stayed hidden."
    )
    return Section(title, f"{rule} In a replay of this table's votes, that {outcome}.", note=note)


def _in_words(values: pd.Series, form: str) -> pd.Series:
    return values.map(lambda value: "" if np.isnan(value) else format(value, form))


def _span(figures: pd.DataFrame, form: str, prefix: str = "") -> pd.Series:
    low, high = (_in_words(figures[prefix + end], form) for end in ("low", "high"))
    return (low + " to " + high).replace(" to ", "")
