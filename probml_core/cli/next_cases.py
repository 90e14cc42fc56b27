"""`probml next`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from probml_core.cli.datasets import dataset_from, feedback_from
from probml_core.cli.files import Flags, check_output, read_options, say
from probml_core.cli.messages import echo
from probml_core.cli.scoring import model_from
from probml_core.errors import InputError
from probml_core.model import Model
from probml_core.tables.export import to_csv
from probml_core.tables.formats.cells import is_missing
from probml_core.tables.reading import read_table
from probml_core.tables.votes import describe_answers
from probml_core.tables.writing import write_atomically
from probml_core.teaching.answers import Answer, case_names, label_name, read_answers
from probml_core.teaching.cases import CaseChooser, most_informative_for, question_list
from probml_core.wording import counted


def next_cases(model: tuple[Path, ...], output: Path, n_cases: int, **flags: Any) -> None:
    check_output(output, *model, flags["table"], flags["answers"], flags["feedback"])
    if len(model) > 1:
        raise InputError("That is more than a model and a table. Give one of each, or the table alone.")
    _check_holds_no_answers(output)
    questions = _by_model(model_from(model[0], flags), n_cases, flags) if model else _by_labels(n_cases, flags)
    write_atomically(output, to_csv(questions))
    say(f"Wrote {counted(len(questions), 'case')} to {output}.", output)


def _check_holds_no_answers(output: Path) -> None:
    """An earlier list that has been filled in may be the only copy of those labels."""
    answers: tuple[Answer, ...] = ()
    with suppress(InputError):
        answers = read_answers(read_table(output)) if output.is_file() else ()
    if answers:
        raise InputError(f"{output} holds {counted(len(answers), 'answer')}, which would be lost. Choose another name.")


def _by_labels(count: int, flags: Flags) -> pd.DataFrame:
    dataset = dataset_from(flags)
    if not dataset.targets.labels_each_row:
        raise InputError("This table's labels are shares of groups, so no single case can be labelled. Judge pairs.")
    feedback = feedback_from(flags, dataset)
    chooser = CaseChooser(dataset, flags["held_out"], flags["seed"], stable=flags["stable_split"])
    pool = np.setdiff1d(chooser.pool(feedback.votes, labelled=flags["more_votes"]), feedback.seen_by(flags["expert"]))
    if not len(pool):
        other = "leave out" if flags["more_votes"] else "for cases that have a label, add"
        raise InputError(f"No case is left to ask about. Add rows, or {other} --more-votes.")
    echo(f"An answer is {describe_answers(dataset.targets)}.", err=True)
    rows = chooser.next_rows(feedback.votes, pool, count)
    return question_list(
        dataset.table,
        list(dataset.features),
        rows,
        case_names(dataset),
        label_name(dataset),
        flags["expert"],
        dataset.faces,
    )


def _by_model(model: Model, count: int, flags: Flags) -> pd.DataFrame:
    if flags["feedback"] or flags["more_votes"]:
        raise InputError("--feedback and --more-votes need the table's labels. Name the label in place of the model.")
    cases = model.encoder.read(read_table(flags["table"], read_options(flags)))
    table, X = cases.table, cases.X
    setup = model.claims.setup
    columns = filter(None, map(table.find, setup.label.answer_columns if setup else ()))
    is_labelled = np.any([np.zeros(len(table)), *(~is_missing(column.text) for column in columns)], axis=0)
    if not len(pool := np.flatnonzero(~is_labelled & cases.usable)):
        raise InputError("Every row has its label already. Add rows, or name the label and give --more-votes.")
    for note in model.notes_on(cases):
        echo(f"Note: {note}", err=True)
    names = table[flags["id"]].text if flags["id"] else table.row_names
    rows = pool[most_informative_for(model, X[pool], count)]
    return question_list(
        table,
        list(filter(table.find, model.encoder.columns)),
        rows,
        names.to_numpy(object),
        "",
        flags["expert"],
        model.faces(table),
    )
