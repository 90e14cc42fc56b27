"""One new case beside its nearest past cases, as HTML for the app and for one printed page."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from plotly.colors import sample_colorscale

from probml_core.arrays import Array
from probml_core.figures.style import CLASS_COLOURS, GREY, PROBABILITY_SCALE
from probml_core.inspection.look_up import FIRM, N_REFITS, Firmness, LookUp
from probml_core.inspection.maps import rows_to_plot
from probml_core.labels.arrays import is_known
from probml_core.model.label_range import COVERAGE
from probml_core.report.templates import template
from probml_core.wording import as_closeness, counted, listed, quoted

N_LISTED = 5
MAX_COLUMNS = 18
# A number is marked when it differs by more than this many standard deviations of the past cases.
MARKED_GAP = 0.5
MAP_SIZE = np.array([560, 170])
MAX_DOTS = 700


class Cell(NamedTuple):
    text: str
    mark: str = ""


@dataclass(frozen=True, eq=False)
class CaseSheet:
    """`firmness` comes from refits, and so may not be known yet."""

    found: LookUp
    case: int
    firmness: Firmness | None = None

    @cached_property
    def nearest(self) -> pd.Series:
        return self.found.nearest(self.case, N_LISTED)

    @property
    def predicted(self) -> str:
        kind = self.found.spaces.run.split.dataset.targets
        names = list(kind.in_columns("predicted_probability", self.found.spaces.labels))
        values = self.found.cases[names].to_numpy(float)[[self.case]]
        return kind.in_words(values if kind.class_names else values[:, 0])[0]

    @property
    def prediction(self) -> str:
        result = self.found.cases.iloc[self.case]
        lead, suffix, whose = f"The predicted probability is {self.predicted}.", "", "its label"
        if classes := self.found.spaces.run.split.dataset.targets.class_names:
            first = max(classes, key=lambda name: result[f"predicted_probability {name}"])
            lead = f"The likeliest classes are {quoted(self.predicted, 200)}."
            suffix, whose = f" {first}", f"its share of {quoted(first)}"
        if "predicted_score" in result:
            lead += f" In the score's own units, that is {result['predicted_score']:.4g}."
        if result["unusual"]:
            return f"{lead} No range can be given for so unusual a case."
        if not np.isnan(low := result[f"range_low{suffix}"]):
            ends = f"{low:.2f} and {result[f'range_high{suffix}']:.2f}"
            return f"{lead} Going by held-out rows, {whose} would lie between {ends}, {COVERAGE:.0%} of the time."
        if classes or self.firmness is None or self.firmness.predictions is None:
            return f"{lead} The held-out labels cannot give a range for one row."
        low, high = np.percentile(self.firmness.predictions[:, self.case], [0, 100])
        return f"{lead} Refits give {low:.2f} to {high:.2f}, which leaves out any error that they all share."

    @property
    def warnings(self) -> list[str]:
        run, warnings = self.found.spaces.run, []
        result, check = self.found.cases.iloc[self.case], "Check its values, and do not rely on what follows."
        outside = result["out_of_range"]
        doubts = [f"This case is outside the training rows in {listed(outside.split('; '))}."] if outside else []
        if self.nearest.iloc[0] > self.found.spaces.after.past.lonely_distance:
            doubts.append("No past case is close to this one.")
        elif result["unusual"] and not outside:
            doubts.append("This case is unusual: unlike the training rows, or mostly blank.")
        warnings += [" ".join([*doubts, check])] if doubts else []
        if run.advice.warns_against_predicting:
            warnings.append("On held-out cases, these predictions were not clearly better than the overall mean.")
        return warnings

    @property
    def key(self) -> str:
        words = "▲ and ▼ mark numbers over half a standard deviation from the new case's, and ≠ another category."
        if self.firmness:
            often = f"{FIRM:.0%} or more of {N_REFITS} refits to resampled rows"
            words += f" ✓ marks a case that is still among the nearest {N_LISTED} in {often}."
        if (hidden := len(self.found.spaces.run.split.columns) - MAX_COLUMNS) > 0:
            words += f" The {counted(hidden, 'column')} that count least are left out."
        return words

    def about_matches(self) -> list[tuple[str, list[Cell]]]:
        """The table's upper rows, each with a cell for the new case and one for each match."""
        spaces, rows = self.found.spaces, self.nearest.index.to_numpy()
        dataset, noise = spaces.run.split.dataset, spaces.run.conditions.noise
        predicted, labels = f"{self.predicted}, predicted", dataset.targets.in_words(spaces.labels[rows])
        lines = [(dataset.targets.title + " (with noise)" * bool(noise), [predicted, *labels])]
        lines += [(name, ["", *dataset.table[name].text.iloc[rows]]) for name in dataset.setup.label.columns[:6]]
        if dataset.second and (panel := dataset.targets.panel):
            lines.append(("Answers", ["", *panel.in_words(rows)]))
        closeness = spaces.after.past.closeness(self.nearest.to_numpy())
        lines.append(("Closer than this share of past pairs", ["", *map(as_closeness, closeness)]))
        if self.firmness:
            stays = (f"{'✓ ' * int(share >= FIRM)}{share:.0%}" for share in self.firmness.stays[self.case])
            lines.append(("Stays when refitted", ["", *stays]))
        return [(title, list(map(Cell, cells))) for title, cells in lines]

    def about_columns(self) -> list[tuple[str, list[Cell]]]:
        """Its lower rows, the column that counts most first."""
        spaces, rows, new = self.found.spaces, self.nearest.index.to_numpy(), self.found.X[self.case]
        split, lines = spaces.run.split, []
        assert spaces.importances is not None
        for name in spaces.importances.index[:MAX_COLUMNS]:
            own = np.array(split.encoding.sources) == name
            past, gaps = split.dataset.table[name].text.iloc[rows], spaces.X[rows][:, own] - new[own]
            if name in split.encoding.medians:
                limit, gaps = MARKED_GAP * spaces.X[:, own].std(), gaps[:, 0]
                marks = np.select([gaps > limit, gaps < -limit], ["▲", "▼"], "")
                blank = f"{split.encoding.medians[name]:.4g} (filled in)"
            else:
                marks, blank = np.where(gaps.any(axis=1), "≠", ""), "(missing)"
            cells = [Cell(text or blank, mark) for text, mark in zip(past, marks, strict=True)]
            lines.append((name, [Cell(self.found.table[name].text.iloc[self.case] or blank), *cells]))
        return lines

    def place(self) -> Array:
        """On the run's map."""
        return self.found.spaces.after.flat.place(self.found.mapped[[self.case]])

    def drawing(self) -> dict[str, object]:
        """The map for the printed page, in pixels."""
        spaces = self.found.spaces
        points, rows = spaces.after.flat.points, rows_to_plot(len(spaces.X), MAX_DOTS)
        marked = np.vstack([self.place(), points[self.nearest.index]])
        framed = np.vstack([marked, np.percentile(points[rows], [0.5, 99.5], axis=0)])
        scale = 0.9 * (MAP_SIZE / np.maximum(np.ptp(framed, axis=0), 1e-12)).min()

        def pixels(places: Array) -> list[list[float]]:
            centred = places - (framed.min(axis=0) + framed.max(axis=0)) / 2
            return list((MAP_SIZE / 2 + centred * [scale, -scale]).round(1).tolist())

        shades = sample_colorscale([colour for _, colour in PROBABILITY_SCALE], 11)
        labels = spaces.labels[rows]
        places = np.nan_to_num(10 * labels).round().astype(int) if labels.ndim == 1 else labels.argmax(axis=1)
        palette = shades if labels.ndim == 1 else np.resize(CLASS_COLOURS, labels.shape[1])
        colours = np.where(is_known(labels), np.take(palette, places), GREY)
        new, *matches = pixels(marked)
        return {
            "size": MAP_SIZE,
            "dots": zip(pixels(points[rows]), colours, strict=True),
            "new": new,
            "matches": matches,
        }

    def side_by_side(self) -> str:
        """The table alone, which takes its colours from the page round it."""
        return template("case_table.html").render(sheet=self)

    def page(self, name: str) -> str:
        return template("case_page.html").render(sheet=self, name=name, run=self.found.spaces.run, map=self.drawing())
