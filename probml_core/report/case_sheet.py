"""One new case beside its nearest past cases, as HTML for the app and for one printed page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from markupsafe import Markup
from plotly.colors import sample_colorscale

from probml_core.arrays import Array
from probml_core.figures.style import CLASS_COLOURS, GREY, PROBABILITY_SCALE
from probml_core.inspection.look_up import FIRM, N_REFITS, Firmness, LookUp
from probml_core.inspection.maps import rows_to_plot
from probml_core.inspection.space import N_SHOWN
from probml_core.inspection.words import WeighedText, weighed_texts
from probml_core.labels.arrays import is_known
from probml_core.labels.naming import Naming
from probml_core.model.label_range import COVERAGE
from probml_core.report.case_table import MarkedText, case_table
from probml_core.report.templates import template
from probml_core.tables.faces import Faces, drawn_cells
from probml_core.wording import as_closeness, counted, listed, quoted

MAX_COLUMNS = 18
MAP_SIZE = np.array([560, 170])
MAX_DOTS = 700

# A title, a cell for the new case, and one for each match.
Line = tuple[str, Sequence[object]]


@dataclass(frozen=True, eq=False)
class CaseSheet:
    """`firmness` comes from refits, and so may not be known yet."""

    found: LookUp
    case: int
    firmness: Firmness | None = None

    @property
    def faces(self) -> Faces:
        return self.found.spaces.run.split.dataset.faces

    @property
    def naming(self) -> Naming:
        return self.found.spaces.run.split.dataset.naming

    @cached_property
    def nearest(self) -> pd.Series:
        return self.found.nearest(self.case, N_SHOWN)

    @cached_property
    def predicted(self) -> Array:
        return self.found.past.model.probabilities(self.found.new.X[[self.case]])

    @property
    def prediction(self) -> str:
        return f"Predicted: {quoted(self.naming.in_words(self.predicted)[0], 200)}."

    @property
    def about_the_range(self) -> str:
        if self.found.cases["unusual"].iloc[self.case]:
            return "No range can be given for so unusual a case."
        if ends := self.found.past.model.forecaster.ranges_in_words(self.predicted, np.zeros(1, bool))[0]:
            return f"Going by held-out cases, its label would lie from {ends}, {COVERAGE:.0%} of the time."
        if self.naming.classes or self.firmness is None or self.firmness.predictions is None:
            return "The held-out labels cannot give a range for one case."
        low, high = self.naming.in_short(np.percentile(self.firmness.predictions[:, self.case], [0, 100]))
        return f"Refits give {low} to {high}, which leaves out any error that they all share."

    @property
    def warnings(self) -> list[str]:
        run, warnings = self.found.spaces.run, []
        result, check = self.found.cases.iloc[self.case], "Check its values, and do not rely on what follows."
        outside = result["out_of_range"]
        doubts = [f"This case is outside the training rows in {listed(outside.split('; '))}."] if outside else []
        if self.nearest.iloc[0] > self.found.past.search.lonely_distance:
            doubts.append("No past case is close to this one.")
        elif result["unusual"] and not outside:
            doubts.append("This case is unusual: unlike the training rows, or mostly blank.")
        warnings += [" ".join([*doubts, check])] if doubts else []
        if run.advice.warns_against_predicting:
            warnings.append("On held-out cases, these predictions were not clearly better than the overall mean.")
        return warnings

    @property
    def key(self) -> str:
        words = "".join(f"{text.describe()} " for text in self.weighed.values())
        if self.found.past.model.encoder.has_meaning.any():
            words += "▲ and ▼ mark numbers over half a standard deviation from the new case's, and ≠ another category."
        if self.firmness:
            often = f"{FIRM:.0%} or more of {N_REFITS} refits to resampled rows"
            words += f" ✓ marks a case that is still among the nearest {N_SHOWN} in {often}."
        if (hidden := len(self.found.spaces.run.split.columns) - MAX_COLUMNS) > 0:
            words += f" The {counted(hidden, 'column')} that count least are left out."
        return words.strip()

    def about_matches(self) -> list[Line]:
        """The labels, and how close and firm each match is."""
        spaces, rows = self.found.spaces, self.nearest.index.to_numpy()
        dataset, noise = spaces.run.split.dataset, spaces.run.conditions.noise
        labels = [f"{self.naming.in_short(self.predicted)[0]}, predicted", *self.naming.in_short(spaces.labels[rows])]
        lines = [(f"{self.naming.title} (with noise)" if noise else self.naming.title, labels)]
        lines += [(name, ["", *dataset.table[name].text.iloc[rows]]) for name in dataset.setup.label.columns[:6]]
        if dataset.second:
            lines += [(title, ["", *cells]) for title, cells in dataset.targets.answers_column("Answers", rows).items()]
        closeness = self.found.past.search.closeness(self.nearest.to_numpy())
        lines.append(("Closer than this share of past pairs", ["", *map(as_closeness, closeness)]))
        if self.firmness:
            stays = (f"{'✓ ' if share >= FIRM else ''}{share:.0%}" for share in self.firmness.stays[self.case])
            lines.append(("Stays when refitted", ["", *stays]))
        return list(lines)

    def about_column(self, name: str) -> Line:
        found, rows = self.found, self.nearest.index.to_numpy()
        encoder, new = found.past.model.encoder, found.new.table.find(name)
        cells: list[object] = [*(drawn_cells(new, [self.case]) if new else [""])]
        cells += drawn_cells(found.spaces.run.split.dataset.table[name], rows)
        if name not in encoder.columns:
            return name, cells
        block, own = encoder[name], encoder.places[name]
        usable = found.past.cases.X[~np.isnan(found.past.cases.X[:, 0]), own]
        marks = ["", *block.marks(found.new.X[self.case, own], found.past.cases.X[rows, own], usable)]
        cells = [self.weighed.get(name) or cells[0], *cells[1:]]
        cells = [cell or block.blank_in_words for cell in cells]
        return name, [MarkedText(str(cell), mark) if mark else cell for cell, mark in zip(cells, marks, strict=True)]

    @cached_property
    def weighed(self) -> dict[str, WeighedText]:
        """The new case's texts, with what each word does to its prediction."""
        model, new = self.found.past.model, self.found.new
        texts = {name: new.table[name].text.iloc[self.case] for name in model.encoder.holding("text", "words")}
        return weighed_texts(model, self.naming, texts, new.X[self.case])

    def drawing(self) -> dict[str, object]:
        """The map for the printed page, in pixels."""
        spaces = self.found.spaces
        points, rows = spaces.after.flat.points, rows_to_plot(len(spaces.X), MAX_DOTS)
        marked = np.vstack([self.found.on_the_map(self.case), points[self.nearest.index]])
        framed = np.vstack([marked, np.percentile(points[rows], [0.5, 99.5], axis=0)])
        scale = 0.9 * (MAP_SIZE / np.maximum(np.ptp(framed, axis=0), 1e-12)).min()

        def pixels(places: Array) -> list[list[float]]:
            centred = places - (framed.min(axis=0) + framed.max(axis=0)) / 2
            return list((MAP_SIZE / 2 + centred * [scale, -scale]).round(1).tolist())

        shades = sample_colorscale([colour for _, colour in PROBABILITY_SCALE], 11)
        labels = spaces.labels[rows]
        if not self.naming.is_unordered:
            colours = np.take(shades, np.nan_to_num(10 * self.naming.levels(labels)).round().astype(int))
        else:
            colours = np.take(CLASS_COLOURS, labels.argmax(axis=1), mode="wrap")
        colours = np.where(is_known(labels), colours, GREY)
        new, *matches = pixels(marked)
        return {
            "size": MAP_SIZE,
            "dots": zip(pixels(points[rows]), colours, strict=True),
            "new": new,
            "matches": matches,
        }

    def side_by_side(self) -> Markup:
        """The face first, and then the column that counts most. Sentences get a row each, and numbers a column."""
        spaces = self.found.spaces
        assert spaces.importances is not None
        vectors = self.found.past.model.encoder.holding("vector")
        others = [name for name in spaces.importances.index[:MAX_COLUMNS] if name not in (*self.faces.names, *vectors)]
        lines = [*map(self.about_column, self.faces.names), *self.about_matches(), *map(self.about_column, others)]
        ids = spaces.run.split.dataset.ids[self.nearest.index]
        lines.insert(0, ("", ["New case", *(f"{rank}. {name}" for rank, name in enumerate(ids, 1))]))
        grid = [[title, *cells] for title, cells in lines]
        has_sentences = any(column.kind == "text" and not column.pictures for column in self.faces.columns)
        titles, *rows = zip(*grid, strict=True) if has_sentences else grid
        return case_table(
            pd.DataFrame(rows, columns=titles, dtype=object),
            "The new case beside its nearest past cases",
            lead="row" if has_sentences else "column",
            picture_size=72,
            most_characters=300 if has_sentences else 72,
        )

    def page(self, name: str) -> str:
        return template("case_page.html").render(sheet=self, name=name, run=self.found.spaces.run, map=self.drawing())
