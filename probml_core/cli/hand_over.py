"""`probml explorer`, and the workbook that `apply` and `similar` can write."""

from pathlib import Path
from typing import Any

from probml_core.cli.files import check_output, read_options, say
from probml_core.cli.messages import echo
from probml_core.cli.scoring import model_from, say_notes
from probml_core.explorer.page import check_explorable, describe_contents, render_explorer, usual_columns
from probml_core.inspection.past import Past
from probml_core.model import Model
from probml_core.model.batch_labels import own_id
from probml_core.report.workbook import N_MATCHES, scored_workbook
from probml_core.tables.reading import read_table
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.wording import counted


def explorer(model: Path, past: Path, output: Path, **flags: Any) -> None:
    check_output(output, model, past, flags["labels"], flags["pictures"] and Path(flags["pictures"]))
    loaded, table = model_from(model, flags), read_table(past, read_options(flags))
    id = flags["id"] or own_id(loaded, table)
    # A table of single answers has several rows for each case.
    check_explorable(loaded, table[id].n_distinct if id else len(table))
    cases = _past(loaded, table, id, flags["labels"])
    columns = [cases.book.table[name].name for name in flags["columns"]] or usual_columns(cases)
    say_notes(cases.notes)
    echo(f"Note: {describe_contents(cases, columns)} --column picks others.", err=True)
    write_atomically(output, render_explorer(cases, columns).encode())
    say(f"Wrote {output}. It opens in a browser, with no connection.", output)


def workbook(model: Path, output: Path, **flags: Any) -> None:
    """With the flags of `apply`, or those of `similar`."""
    new, among = flags.get("new") or flags["table"], flags.get("among")
    check_output(output, model, new, among, flags.get("labels"))
    loaded, past = model_from(model, flags), None
    if among:
        of_past = loaded.with_pictures(flags["second_pictures"]) if flags["second_pictures"] else loaded
        table = read_table(among, read_options(flags, "second_"))
        past = _past(of_past, table, flags["id"] or own_id(loaded, table), flags["labels"])
    cases = loaded.encoder.read(read_table(new, read_options(flags)))
    write_atomically(output, scored_workbook(loaded, cases, past, flags.get("k") or N_MATCHES))
    say_notes([*loaded.notes_on(cases), *(past.notes if past else ())])
    say(f"Wrote {counted(len(cases.X), 'case')} to {output}.", output)


def _past(model: Model, table: Table, id: str | None, labels: Path | None) -> Past:
    """The past cases, with any pictures that their face names."""
    if pictures := model.encoder.pictures:
        named = [own.name for own in model.faces(table, id).columns if any(map(pictures.find, own.text.head(20)))]
        table = table.with_pictures(pictures, named)
    return Past.read(model, table, id, read_table(labels) if labels else None)
