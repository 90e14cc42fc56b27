"""An earlier model as the start of a new one. Columns are matched by name."""

from dataclasses import dataclass

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.split import Split
from probml_core.fitted.borrowing import Borrowed
from probml_core.fitted.predictor import copies_of_landmarks
from probml_core.model import Model
from probml_core.tables.column import plain_name
from probml_core.tables.encoding import Encoding
from probml_core.wording import counted, listed, quoted

# Further apart than this many of the source's standard deviations, two medians suggest two units.
FAR = 5


@dataclass(frozen=True)
class Source:
    """A saved model to start from.

    Parameters
    ----------
    name : str
        Its file's name.
    model : Model
    """

    name: str
    model: Model

    def borrowed(self, encoding: Encoding) -> Borrowed:
        """Its predictor for rows of this encoding. What they lack takes its usual value there."""
        if self.model.row_model is None:
            raise InputError(f"{quoted(self.name)} is a metric only, and predicts nothing. Start from a whole model.")
        take = self._take(encoding)
        if not take.any():
            raise InputError(
                f"{quoted(self.name)} shares no column with this table. It needs some of "
                f"{listed(self.model.encoding.columns, 8)}. Rename the columns, or start from another model."
            )
        theirs = self.model.encoding
        usual = self.model.row_model.landmarks.mean(axis=0)
        usual[: len(theirs.medians)] = list(theirs.medians.values())
        return Borrowed(self.model.row_model, take, usual * np.isin(theirs.sources, self._lacking(take)))

    def warnings(self, split: Split) -> list[str]:
        """Raises where the model cannot be used."""
        borrowed, name, table = self.borrowed(split.encoding), quoted(self.name), split.dataset.table
        theirs, warnings = self.model.encoding, []
        for column, unit in self.model.units.items():
            if (ours := table.find(column)) and ours.unit not in ("", unit):
                raise InputError(
                    f"{name} has {quoted(column)} in {quoted(unit)}, and this table in {quoted(ours.unit)}. Convert it."
                )
        if lacking := self._lacking(borrowed.take):
            warnings.append(f"{name} also uses {listed(lacking)}, for which it is given its usual values.")
        assert self.model.row_model
        landmarks, given = self.model.row_model.landmarks, split.test.X @ borrowed.take + borrowed.fill
        gaps, spreads = np.abs(np.median(given, axis=0) - np.median(landmarks, axis=0)), landmarks.std(axis=0)
        if far := [
            column for column, gap, spread in zip(theirs.medians, gaps, spreads, strict=False) if gap > FAR * spread > 0
        ]:
            warnings.append(f"This table's {listed(far)} lies far from what {name} was trained on. Check the unit.")
        if shared := sum(copies_of_landmarks(self.model.row_model, given)):
            warnings.append(
                f"{name} was trained on {counted(shared, 'row')} with the same values as held-out ones. If those "
                "are the same cases, the scores here are flattered."
            )
        return warnings

    def _take(self, encoding: Encoding) -> Array:
        ours, theirs = _keys(encoding), _keys(self.model.encoding)
        take = np.zeros((len(ours), len(theirs)))
        places = {key: place for place, key in enumerate(ours)}
        for place, key in enumerate(theirs):
            if key in places:
                take[places[key], place] = 1
        return take

    def _lacking(self, take: Array) -> list[str]:
        theirs = self.model.encoding
        matched = set(np.array(theirs.sources)[take.any(axis=0)])
        return [name for name in theirs.columns if name not in matched]


def _keys(encoding: Encoding) -> list[tuple[str, str | None]]:
    coded = [(plain_name(name), level) for name, levels in encoding.levels.items() for level in levels]
    return [*((plain_name(name), None) for name in encoding.medians), *coded]
