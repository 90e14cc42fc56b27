"""`probml similar`."""

from collections import Counter
from itertools import starmap
from pathlib import Path
from typing import Any

import pandas as pd

from probml_core.cli.files import (
    about_second_table,
    check_output,
    read_options,
    say,
)
from probml_core.cli.scoring import Batch, as_one_csv, model_from, pieces_for, say_notes
from probml_core.columns.cases import NewCases
from probml_core.tables import limits
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.wording import counted


def similar(model: Path, new: Path, among: Path, output: Path, **flags: Any) -> None:
    check_output(output, model, new, among, flags["pictures"] and Path(flags["pictures"]))
    loaded, k, notes = model_from(model, flags), flags["k"] or 5, []
    batch = Batch(loaded)
    counts: Counter[str] = Counter()
    with about_second_table(among):
        tables = pieces_for(loaded, among, read_options(flags, "second_"))
        of_past = loaded.with_pictures(flags["second_pictures"]) if flags["second_pictures"] else loaded
        past = of_past.past_cases(((table, table.to_frame()) for table in tables), flags["id"])

    def look_up(piece: Table, cases: NewCases) -> pd.DataFrame:
        matches, own = loaded.matches(cases, piece.to_frame(), past, k)
        notes.extend(own)
        counts.update(matches=int(matches["rank"].count()), cases=int((matches["rank"].fillna(1) == 1).sum()))
        return matches

    most_rows = limits.most_rows(past.cells.shape[1] + 4 * len(loaded.classes) + 20) // min(k, len(past.among))
    write_atomically(output, as_one_csv(starmap(look_up, batch.cases(new, read_options(flags), most_rows))))
    say_notes([*notes, batch.describe_drift(), *past.notes])
    found = counted(counts["matches"], "match", "matches")
    say(f"Wrote {found} for {counted(counts['cases'], 'new row')} to {output}.", output)
