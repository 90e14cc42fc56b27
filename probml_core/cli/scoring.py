"""What `probml apply` and `probml similar` share: a file is read, scored and written piece by piece."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import tqdm

from probml_core.cli.files import Flags
from probml_core.cli.messages import echo
from probml_core.columns.cases import NewCases
from probml_core.errors import InputError
from probml_core.model import Model
from probml_core.model_file import load_model
from probml_core.tables import limits
from probml_core.tables.export import csv_rows, to_csv
from probml_core.tables.long_files import read_in_pieces
from probml_core.tables.reading import read_table
from probml_core.tables.table import ReadOptions, Table
from probml_core.wording import counted, listed, quoted

# For the check on drift.
SAMPLED_ROWS = 20_000
ROWS_AND_VALUES = r"\(rows? .*?\)|(?:(?<!\)): | holds )“.*”(?: and [\d,]+ more)?|[\d,]+ rows?( ha(s|ve))?|[\d,]+"


def model_from(path: Path, flags: Flags) -> Model:
    """The model, with the encoders and the pictures that the flags name."""
    model = load_model(path, text_model=flags["text_model"], picture_model=flags["picture_model"])
    return model.with_pictures(flags["pictures"]) if flags["pictures"] else model


def pieces_for(model: Model, path: Path, options: ReadOptions, most_rows: int = limits.MAX_ROWS) -> Iterator[Table]:
    """Read a file piece by piece, with a progress bar. A model that joins records needs all rows at once."""
    most_rows = max(1, min(most_rows, limits.most_rows(len(model.encoder.names))) // 2)
    with tqdm(desc=path.name, unit=" rows", unit_scale=True, leave=False, disable=None) as bar:
        n_columns = len(model.encoder.columns)
        for table in (
            [read_table(path, options)] if model.encoder.record else read_in_pieces(path, options, most_rows, n_columns)
        ):
            yield table
            bar.update(len(table))


class Batch:
    """What the pieces of one file add up to."""

    def __init__(self, model: Model) -> None:
        self._model, self._sample = model, pd.DataFrame()

    def cases(
        self, path: Path, options: ReadOptions, most_rows: int = limits.MAX_ROWS
    ) -> Iterator[tuple[Table, NewCases]]:
        """A long file in which no row can be read is refused at its end, as a short one is at once."""
        rng, refusals = np.random.default_rng(0), []
        for piece in pieces_for(self._model, path, options, most_rows):
            cases = self._model.encoder.read(piece)
            refusals.append(cases.refusal)
            # Those with the lowest of some random keys are an even sample, however long each piece is.
            usable = cases.features[cases.usable].set_axis(rng.random(cases.usable.sum()))
            self._sample = pd.concat([self._sample, usable]).sort_index().head(SAMPLED_ROWS)
            yield piece, cases
        if all(refusals):
            raise InputError(f"No row of {quoted(path.name)} can be read. In its first part, {refusals[0]}")

    def describe_drift(self) -> str:
        return str(self._model.drift(self._sample.reset_index(drop=True)) or "")


def as_one_csv(frames: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    columns = None
    for frame in frames:
        if columns is None:
            columns = frame.columns
            yield to_csv(frame)
        elif frame.columns.equals(columns):
            yield csv_rows(frame)
        else:
            odd = listed(frame.columns.symmetric_difference(columns))
            raise InputError(f"A column without a name ({odd}) is blank in long stretches. Name it, or remove it.")


def say_notes(notes: Iterable[str]) -> None:
    """Print the notes. Of those that differ only in their rows and values, print the first."""
    alike = defaultdict(list)
    for note in filter(None, notes):
        alike[re.sub(ROWS_AND_VALUES, "", note)].append(note)
    for first, *others in alike.values():
        if any(other != first for other in others):
            first += f" The like was found in {counted(len(others), 'later part')} of the file."
        echo(f"Note: {first}", err=True)
