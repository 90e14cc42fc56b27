"""Each category's share for each class, from group totals: an estimate, a range, and what the totals prove."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from probml_core.arrays import Array
from probml_core.errors import UnusableLabels
from probml_core.evaluation.rows import Rows
from probml_core.inspection.resampling import resample
from probml_core.labels.arrays import as_columns
from probml_core.labels.targets import TWO_CLASSES, Targets
from probml_core.learners.shares import scale_to_shares
from probml_core.progress import Callback, Reporter
from probml_core.studies.fitting import fit
from probml_core.studies.noise import Noise, blaming
from probml_core.studies.plan import Conditions, Plan
from probml_core.studies.run import Run
from probml_core.tables.column import Column
from probml_core.tables.dataset import Dataset
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Label
from probml_core.tables.totals import CATEGORY, NON_VOTERS, count_scaled
from probml_core.wording import counted, listed, quoted

N_RESAMPLES = 20
N_BANDS = 5
# The model may be wrong in every group alike, which no resampling shows. So a range lets the odds ratio between a
# category and a class be off by this factor, and the category's effect be this much too strong.
ODDS_FACTOR = 3.0
OVERSTATED = 0.25
TELLING_WIDTH = 0.35
# The least share of a category's variance that must lie between the groups: 3 points either side of a half.
LEAST_SEGREGATION = 0.004
ABOUT_RANGES = (
    "A range is no confidence interval. It allows for chance, and for the model being wrong by as much as it has been "
    "on tables whose truth is known. The bounds rest on the totals alone."
)


@dataclass(frozen=True, eq=False)
class Rates:
    """`table` has a row for each category and class. `cells` has the people by group, category and class.

    `column` names the categories, unless they were columns of counts. `share` says what a label of one share is.
    """

    table: pd.DataFrame
    cells: Array
    groups: Array
    column: str = ""
    notes: tuple[str, ...] = ()
    share: str = "the share"

    @classmethod
    def of(
        cls,
        targets: Targets,
        group_names: Array,
        categories: pd.Series,
        predictions: Iterable[Array],
        classes: Sequence[str],
    ) -> Self:
        """`predictions` are the rows' probabilities from the model, and then from each refit to resampled groups."""
        rows = np.flatnonzero(targets.labelled)
        named = (
            categories.iloc[rows].cat.add_categories("(Not known)").fillna("(Not known)").cat.remove_unused_categories()
        )
        groups = pd.factorize(targets.cases[rows])[0]
        first = np.unique(groups, return_index=True)[1]
        shape, counts = (
            (len(first), len(named.cat.categories)),
            targets.people[rows].astype(float),
        )
        into = sparse.csr_array(
            (counts, (groups * shape[1] + named.cat.codes.to_numpy(), range(len(rows)))), (np.prod(shape), len(rows))
        )
        people, shares = into.sum(axis=1).reshape(shape), targets.probabilities[rows][first]

        def cells_from(probabilities: Array) -> Array:
            sums = (into @ as_columns(probabilities[rows])).reshape(*shape, -1)
            return sums if targets.population else _meeting_the_totals(sums, people, shares)

        found, sizes = map(cells_from, predictions), people.sum(axis=0)[:, None]
        cells = next(found)
        again = [each.sum(axis=0) for each in found]
        chance = 2 * np.std(again, axis=0) if again else 0
        least, most = (each.sum(axis=0) for each in _bounds(people, cells.sum(axis=1)))
        low, high = (each.sum(axis=0) for each in _if_wrong(cells, people))
        if targets.is_counted:
            is_even = _segregation(people)[:, None] < LEAST_SEGREGATION
            low, high = np.where(is_even, least, low), np.where(is_even, most, high)
        columns = {"people": cells.sum(axis=0), "rate": cells.sum(axis=0) / sizes}
        if targets.population:  # The shares are then not those of these rows, and prove nothing about them.
            columns |= {"low": ((low - chance) / sizes).clip(0, 1), "high": ((high + chance) / sizes).clip(0, 1)}
        else:
            ends = {
                "low": np.maximum(low - chance, least),
                "high": np.minimum(high + chance, most),
                "least": least,
                "most": most,
            }
            columns |= {name: count / sizes for name, count in ends.items()}
        columns["goodman"] = _goodman(people, shares)
        if targets.has_truth:
            truth = pd.DataFrame(as_columns(targets.true_labels[rows])).groupby(named.array).mean()
            columns["true_rate"] = truth.to_numpy()
        index = pd.MultiIndex.from_product([list(named.cat.categories), classes], names=["category", "class"])
        table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
        return cls(table, cells, group_names[rows][first])

    def by_group(self) -> pd.DataFrame:
        """A row for each group and category, with the estimated people in each class."""
        categories, classes = (self.table.index.unique(level) for level in ("category", "class"))
        index = pd.MultiIndex.from_product([self.groups, categories], names=["group", "category"])
        table = pd.DataFrame(self.cells.reshape(len(index), -1), index, list(classes))
        return table[table.sum(axis=1) > 0].round(6).reset_index(allow_duplicates=True)

    @property
    def untold(self) -> list[str]:
        """The categories of which the totals say too little."""
        widths = (self.table["high"] - self.table["low"]).groupby("category", sort=False).max()
        return list(widths.index[widths > TELLING_WIDTH])

    @property
    def headline(self) -> str:
        """A sentence on the two largest categories that can be told, or else on two whose wide ranges lie apart."""
        table = self.table.drop(NON_VOTERS, level="class", errors="ignore")
        if len(self.table.index.unique("class")) == 2:
            table = table.xs(table.index[-1][1], level="class", drop_level=False)
        largest = self.table["people"].groupby("category").sum().drop(self.untold).nlargest(2).index
        cells, apart = [table.loc[[name], "rate"].idxmax() for name in largest], ""
        if len(cells) < 2 and (pair := _farthest_apart(table)):
            cells, apart = pair, " Their ranges do not overlap."
        if not cells:
            return "The totals cannot tell how these categories differ: every range is wide."
        where = f"where {quoted(self.column)} is" if self.column else "among"
        parts: list[str] = []
        for name, shown in cells:
            lead = f"{self.share} is" if shown == TWO_CLASSES[1] else f"{quoted(shown)} has"
            if parts and shown == TWO_CLASSES[1]:
                lead = "it is"
            parts.append(f"{lead} {table.loc[(name, shown), 'rate']:.0%} {where} {quoted(name)}")
        if len(cells) == 1 and self.untold:
            apart = f" The totals cannot tell it {where} {listed(self.untold, 3)}."
        return f"By estimate, {', and '.join(parts)}.{apart}"

    @property
    def warnings(self) -> list[str]:
        if not 0 < len(self.untold) < len(self.table.index.unique("category")):
            return list(self.notes)
        where = f"Where {quoted(self.column)} is" if self.column else "For"
        untold = "the totals cannot tell every rate: some ranges are too wide to be of use."
        return [f"{where} {listed(self.untold)}, {untold}", *self.notes]

    def in_words(self) -> pd.DataFrame:
        """The table as text."""
        shown = self.table.drop(columns="people").map("{:z.1%}".format)
        columns = {
            "Estimate": shown["rate"],
            "People": self.table["people"].map("{:,.0f}".format),
            "Range": shown["low"] + " to " + shown["high"],
        }
        columns |= {"Bounds": shown["least"] + " to " + shown["most"]} if "least" in shown else {}
        columns |= {"Goodman's regression": shown["goodman"].replace("nan%", "")}
        columns |= {"True": shown["true_rate"]} if "true_rate" in shown else {}
        return pd.DataFrame(columns).rename_axis(["Category", "Class"]).reset_index()


def counted_rates(dataset: Dataset, callback: Callback | None = None, *, noise: Noise | None = None) -> Rates:
    """The rates from precinct totals, by ProportionML on every precinct, with the category as the only feature.

    Parameters
    ----------
    dataset : Dataset
        Built with `Setup(people=...)`.
    callback : callable, optional
        Returning True stops the refits behind the ranges.
    noise : Noise, optional
        It is added just as for a model that is saved with it.

    Returns
    -------
    Rates
    """
    conditions = Conditions(noise=noise).on_real_columns
    rows, rng, reporter = conditions.whole(dataset, [CATEGORY]).train, np.random.default_rng(0), Reporter(callback)
    shown = rows.in_table_order()

    def predictions(seen: Rows) -> Array:
        return fit(Plan.of("proportion", tune=False), seen).probabilities(shown.X)

    with blaming(conditions.noise):
        found = [predictions(rows)]
    for done in range(N_RESAMPLES):
        if reporter("working", done / N_RESAMPLES):
            break
        with suppress(UnusableLabels):
            found.append(predictions(resample(rows, rng)))
    classes = [dataset.table[name].name for name in dataset.setup.label.columns[1:]]
    notes = [f"This is a what-if: the totals have {conditions.noise}."] if conditions.noise else []
    if dataset.unmatched is not None and (n_scaled := count_scaled(dataset.unmatched)):
        remedy = "" if dataset.setup.non_voters else " If not everyone voted, make non-voters a class (`non_voters`)."
        notes.append(
            f"In {counted(n_scaled, 'precinct')} the people and the votes do not add up alike. There the "
            "parties' shares are applied to all the people, so the cells are no counts of votes, and the bounds are "
            f"not certain.{remedy}"
        )
    categories = as_categories(dataset.table[CATEGORY])
    rates = Rates.of(shown.targets, shown.targets.case_names(dataset.ids), categories, found, classes)
    return replace(rates, notes=tuple(notes))


def rates_of_run(run: Run, predictions: Array, column: Column) -> Rates:
    """`predictions` are those of `resampled_predictions`."""
    split = run.split
    rows, classes = split.train.joined(split.test).in_table_order(), split.dataset.targets.class_names or TWO_CLASSES
    categories = as_categories(column).iloc[rows.index]
    rates = Rates.of(rows.targets, split.case_names()[rows.index], categories, predictions[:, rows.index], classes)
    return replace(rates, column=column.name, share=_name_of_share(split.dataset.setup.label))


def _name_of_share(label: Label) -> str:
    if isinstance(label, GroupShare):
        return f"the share ({label.share.words().removeprefix('the column ')})"
    return f"the positive share of {listed(label.columns[:1])}"


def as_categories(column: Column) -> pd.Series:
    """A number with many values is cut into about equally full bands."""
    if column.kind != "number" or column.n_distinct <= 2 * N_BANDS:
        return column.as_categorical()
    values = pd.Series(column.values)
    bands = pd.qcut(values, N_BANDS, duplicates="drop").cat.remove_unused_categories()
    ends = values.groupby(bands).agg(["min", "max"]).map("{:.6g}".format)
    return bands.cat.rename_categories(list(ends["min"] + " to " + ends["max"]))


def _farthest_apart(table: pd.DataFrame) -> list[tuple[str, str]]:
    """The two cells of one class with the widest gap between their ranges, if that is over a point."""
    gaps = table["low"].groupby("class").max() - table["high"].groupby("class").min()
    if not gaps.max() > 0.01:
        return []
    own = table.xs(gaps.idxmax(), level="class", drop_level=False)
    return [own["low"].idxmax(), own["high"].idxmin()]


def _meeting_the_totals(sums: Array, people: Array, shares: Array) -> Array:
    groups, categories = np.nonzero(people)
    counts, cells = people[groups, categories], np.zeros_like(sums)
    scaled = scale_to_shares(sums[groups, categories] / counts[:, None], groups, shares, counts)
    cells[groups, categories] = counts[:, None] * scaled
    return cells


def _segregation(people: Array) -> Array:
    sizes = people.sum(axis=1)
    usual = people.sum(axis=0) / sizes.sum()
    between = np.average((people / sizes[:, None] - usual) ** 2, axis=0, weights=sizes)
    return np.asarray(between / (usual * (1 - usual)).clip(min=1e-12))


def _bounds(people: Array, votes: Array) -> tuple[Array, Array]:
    """Duncan and Davis's bounds on each cell."""
    own, total = people[:, :, None], people.sum(axis=1)[:, None, None]
    return (own + votes[:, None] - total).clip(min=0), np.minimum(own, votes[:, None])


def _if_wrong(cells: Array, people: Array) -> tuple[Array, Array]:
    """The least and the most that each cell would hold, with the same totals, if the model were that wrong."""
    own, votes, total = people[:, :, None], cells.sum(axis=1, keepdims=True), people.sum(axis=1)[:, None, None]
    weaker = cells + OVERSTATED * (own * votes / total - cells)
    least, most = _bounds(people, votes[:, 0])

    def with_odds(cell: Array, factor: float) -> Array:
        # x(total − own − votes + x) / ((own − x)(votes − x)) rises from 0 to ∞ between the bounds.
        alike, unlike = factor * cell * (total - own - votes + cell), (own - cell) * (votes - cell)
        a, b, c = unlike - alike, unlike * (total - own - votes) + alike * (own + votes), alike * own * votes
        below = b + np.sqrt((b**2 + 4 * a * c).clip(min=0))
        return np.asarray(np.divide(2 * c, below, out=cell.copy(), where=below > 1e-9).clip(least, most))

    return with_odds(np.minimum(cells, weaker), 1 / ODDS_FACTOR), with_odds(np.maximum(cells, weaker), ODDS_FACTOR)


def _goodman(people: Array, shares: Array) -> Array:
    """Least squares of the shares on the categories' shares, by size. It may pass 0 and 1."""
    root = np.sqrt(people.sum(axis=1, keepdims=True))
    rates, _, rank, _ = np.linalg.lstsq(people / root, shares * root)
    return np.asarray(rates if rank == people.shape[1] else np.full_like(rates, np.nan))
