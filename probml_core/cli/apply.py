"""`probml apply`."""

from collections import Counter
from itertools import starmap
from pathlib import Path
from typing import Any

import pandas as pd

from probml_core.cli.files import check_output, read_options, say
from probml_core.cli.scoring import Batch, as_one_csv, model_from, say_notes
from probml_core.columns.cases import NewCases
from probml_core.model.marks import describe_unusual
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.wording import counted


def apply(model: Path, table: Path, output: Path, **flags: Any) -> None:
    check_output(output, model, table, flags["pictures"] and Path(flags["pictures"]))
    loaded, notes = model_from(model, flags), []
    batch = Batch(loaded)
    counts: Counter[str] = Counter()

    def score(piece: Table, cases: NewCases) -> pd.DataFrame:
        scored, own = loaded.scored(piece, cases)
        notes.extend(own)
        counts.update(rows=len(scored), blank=int(scored["z1"].isna().sum()), unusual=int(scored["unusual"].sum()))
        return scored

    write_atomically(output, as_one_csv(starmap(score, batch.cases(table, read_options(flags)))))
    say_notes([*notes, batch.describe_drift(), loaded.describe_limits()])
    blank = f", {counts['blank']:,} without a result" if counts["blank"] else ""
    wrote = f"Wrote {counted(counts['rows'], 'row')} to {output}{blank}."
    say(" ".join(filter(None, [wrote, describe_unusual(counts["unusual"]), loaded.describe_meaning()])), output)
