"""An earlier model as the start of a new one. Columns are matched by name."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.linear_model import LinearRegression

from probml_core.arrays import Array
from probml_core.columns.block import Block
from probml_core.columns.encoder import Encoder
from probml_core.columns.wide import WideBlock
from probml_core.errors import InputError
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.split import Split
from probml_core.fitted.borrowing import Borrowed
from probml_core.fitted.predictor import SavedPredictor
from probml_core.model import Model
from probml_core.tables.column import plain_name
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

    def borrowed(self, rows: Rows) -> Borrowed:
        """The source's predictor for rows that are encoded as these are. What they lack takes its usual value there."""
        predictor, theirs, take = self._predictor, self.model.encoder, self._take(rows.encoder)
        shift = np.zeros(len(theirs.names))
        for own, block in self._with_other_axes(rows.encoder, take):
            here, there = rows.encoder.places[own.name], theirs.places[block.name]
            bridge = LinearRegression().fit(
                rows.X[:, here], block.encode(rows.table.features[own.name].iloc[rows.index])
            )
            take[here, there], shift[there] = bridge.coef_.T, bridge.intercept_
        if not take.any():
            raise InputError(
                f"{quoted(self.name)} shares no column with this table. It needs some of "
                f"{listed(theirs.columns, 8)}. Rename the columns, or start from another model."
            )
        usual = theirs.by_column(lambda block, own: block.stand_in(own), predictor.landmarks)
        return Borrowed(predictor, take, shift + usual * np.isin(theirs.sources, self._lacking(take)))

    def warnings(self, split: Split) -> list[str]:
        """What to know before trusting it on this split. It raises where the model cannot be used."""
        borrowed, name, table = self.borrowed(split.train), quoted(self.name), split.dataset.table
        theirs, warnings = self.model.encoder, []
        for block in theirs.numbers:
            column, unit, ours = block.name, block.rules.unit, table.find(block.name)
            if unit and ours and ours.unit not in ("", unit):
                raise InputError(
                    f"{name} has {quoted(column)} in {quoted(unit)}, and this table in {quoted(ours.unit)}. Convert it."
                )
        if lacking := self._lacking(borrowed.take):
            warnings.append(f"{name} also uses {listed(lacking)}, for which it is given its usual values.")
        if read_otherwise := [column for column in lacking if column in split.columns and theirs[column].rules.is_wide]:
            warnings.append(f"{name} read {listed(read_otherwise)} by another encoder. Choose that one, to gain more.")
        landmarks, given = self._predictor.landmarks, split.test.X @ borrowed.take + borrowed.fill
        gaps, spreads = np.abs(np.median(given, axis=0) - np.median(landmarks, axis=0)), landmarks.std(axis=0)
        is_far = (gaps > FAR * spreads) & (spreads > 0)
        if far := [block.name for block in theirs.numbers if is_far[theirs.places[block.name]].any()]:
            warnings.append(f"This table's {listed(far)} lies far from what {name} was trained on. Check the unit.")
        if shared := self.model.count_seen(given):
            warnings.append(
                f"{name} was trained on about {counted(shared, 'row')} with the same values as held-out ones. If those "
                "are the same cases, the scores here are flattered."
            )
        return warnings

    @property
    def _predictor(self) -> SavedPredictor:
        if self.model.saved_predictor is None:
            raise InputError(f"{quoted(self.name)} is a metric only, and predicts nothing. Start from a whole model.")
        return self.model.saved_predictor

    def _take(self, encoder: Encoder) -> Array:
        ours, theirs = ([key for block in each.blocks for key in block.keys] for each in (encoder, self.model.encoder))
        take = np.zeros((len(ours), len(theirs)))
        places = {key: place for place, key in enumerate(ours)}
        for place, key in enumerate(theirs):
            if key in places:
                take[places[key], place] = 1
        return take

    def _with_other_axes(self, encoder: Encoder, take: Array) -> Iterator[tuple[Block, Block]]:
        """Our blocks and theirs that read one column alike, but have each fitted their own axes to it."""
        for own, block in product(encoder.blocks, map(self.model.encoder.__getitem__, self._lacking(take))):
            are_wide = isinstance(own, WideBlock) and isinstance(block, WideBlock) and own.origin == block.origin
            if are_wide and plain_name(own.name) == plain_name(block.name):
                yield own, block

    def _lacking(self, take: Array) -> list[str]:
        theirs = self.model.encoder
        matched = set(np.array(theirs.sources)[take.any(axis=0)])
        return [name for name in theirs.columns if name not in matched]
