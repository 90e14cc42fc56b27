"""The Dataset that a command's flags describe."""

from collections.abc import Callable
from typing import Any

from probml_core.cli.files import (
    Flags,
    about_second_table,
    check_output,
    read_options,
)
from probml_core.cli.messages import echo
from probml_core.errors import InputError
from probml_core.report.repeat import setup_flags
from probml_core.tables.dataset import Dataset, build_dataset
from probml_core.tables.export import to_csv
from probml_core.tables.group_labels import Choice, GroupShare, RandomGroups, as_key
from probml_core.tables.kinds import KINDS
from probml_core.tables.labels import (
    Answers,
    Label,
    NoLabel,
    OneColumn,
    OrderedClass,
    Parties,
    Percentage,
    Probability,
    Raters,
    Score,
    Votes,
)
from probml_core.tables.proposal import propose_setup
from probml_core.tables.reading import read_table
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.tables.writing import write_atomically
from probml_core.teaching.answers import Feedback, read_answers
from probml_core.wording import counted, listed, quoted

ROLES: tuple[str, ...] = ("id", "truth", "truth_positive", "keep_together", "ignore", "keep", "missing")
ROLES += ("rater_model", "rater_positions", "people", "non_voters", "independent")
ROLES += ("where", "without_rater", "keep_answer", "correct_bias")
FEATURES = (*KINDS, "text_model", "picture_model", "pictures", "date_order", "show", "label_name", "other_name")
CLASSES = ("all_classes", "ordered_classes", "class_order")
# A flag that means nothing without one of some others.
COMPANIONS = {
    "total": ["votes", "people"],
    "votes": ["total", "choice"],
    "choice": ["votes"],
    "party": ["against"],
    "against": ["party"],
    "order": ["ordered"],
    "item": ["rater"],
    "answer": ["rater"],
    "positive": ["rater", "classes", "choice"],
    "at_least": ["rater"],
    "mean_rating": ["rater"],
    "without_rater": ["rater"],
    "merge": ["rater"],
    "keep_answer": ["item"],
    "correct_bias": ["rater"],
    "unmatched": ["group", "item", "people"],
    "non_voters": ["people"],
    "group_table": ["group"],
    "group_key": ["group_table"],
    "group_size": ["classes"],
    "truth_positive": ["truth"],
}


def tables_from(flags: Flags) -> tuple[Table, Setup, Table | None]:
    total = flags["total"] if flags["people"] else None
    flags = _with_one_column_each(flags)
    for flag, companions in COMPANIONS.items():
        if flags[flag] and not any(flags[other] for other in companions):
            needed = " or --".join("count" if (flag, other) == ("choice", "votes") else other for other in companions)
            raise InputError(f"--{flag} needs --{needed}. Add it.".replace("_", "-"))
    if flags["unmatched"]:
        check_output(flags["unmatched"], flags["table"], flags["group_table"], flags["answers"])
    table, second = read_tables(flags)
    roles = {name: flags[name] for name in (*ROLES, *CLASSES, *FEATURES)}
    roles |= {"merge": dict(flags["merge"]), "total": total}
    return table, Setup(_label(flags, table, second), treat=dict(flags["treat"]), **roles), second


def read_tables(flags: Flags) -> tuple[Table, Table | None]:
    table = read_table(flags["table"], read_options(flags))
    if (path := flags["group_table"] or flags["answers"]) is None:
        return table, None
    with about_second_table(path):
        return table, read_table(path, read_options(flags, "second_"))


def names_a_label(flags: Flags) -> bool:
    return any(flags[name] for name in _forms(flags))


def dataset_from(flags: Flags) -> Dataset:
    """Read the tables, and say on standard error all that was skipped or left out."""
    for flag, needed in (("text_model", "text"), ("picture_model", "picture")):
        if flags[flag] and not (flags[needed] or flags["keep"]):
            raise InputError(f"--{needed}-model needs --{needed}. Add it.")
    dataset = build_dataset(*tables_from(flags))
    for note in (*dataset.notes, *dataset.left_out()):
        echo(f"Note: {note}", err=True)
    if flags["unmatched"] and dataset.unmatched is not None:
        write_atomically(flags["unmatched"], to_csv(dataset.unmatched))
    elif dataset.unmatched is not None and len(dataset.unmatched):
        echo("Note: --unmatched FILE lists every key without a partner or a result.", err=True)
    if flags["group"] and flags["sample"] is None and not flags["people"]:
        guess = (
            "a sample of it (else give --everyone)"
            if dataset.targets.population
            else "everyone in it (else give --sample)"
        )
        echo(f"Note: A group's rows are taken to be {guess}.", err=True)
    features = counted(dataset.features.shape[1], "feature")
    echo(f"Using {counted(len(dataset.table), 'row')} and {features}: {listed(dataset.features, 12)}.", err=True)
    return dataset


def feedback_from(flags: Flags, dataset: Dataset) -> Feedback:
    if (path := flags["feedback"]) is None:
        return Feedback()
    feedback = Feedback.of(read_answers(read_table(path)), dataset)
    if not feedback.usable:
        raise InputError(f"No answer in {quoted(path.name)} can be used. {' '.join(feedback.notes)}")
    for note in feedback.notes:
        echo(f"Note: {note}", err=True)
    echo(
        f"Using {counted(len(feedback.votes), 'label')} and {counted(len(feedback.pairs), 'pair')} from {path}.",
        err=True,
    )
    return feedback


def _with_one_column_each(flags: Flags) -> Flags:
    """A column for each class is the same as a party against the others, with all classes."""
    flags = dict(flags)
    for name in ("probability", "votes"):
        columns = tuple(dict.fromkeys(flags[name]))
        flags[name] = columns[-1] if columns else None
        if len(columns) > 1 and not flags["party"]:
            flags |= {name: None, "total": None, "party": columns[0], "against": columns[1:], "all_classes": True}
    return flags


def _forms(flags: Flags) -> dict[str, Callable[[Any], Label]]:
    return {
        "probability": Probability,
        "percent": Percentage,
        "score": Score,
        "votes": lambda column: _counts(column, flags),
        "party": lambda column: Parties(column, flags["against"]),
        "ordered": lambda column: OrderedClass(column, flags["order"]),
        "classes": lambda column: RandomGroups(column, flags["group_size"] or 4, flags["positive"]),
        "rater": lambda columns: _raters(columns, flags),
        "unlabelled": NoLabel,
    }


def _label(flags: Flags, table: Table, second: Table | None) -> Label:
    forms = _forms(flags)
    given = [name for name in forms if flags[name]]
    if len(given) > 1:
        raise InputError(f"--{given[0]} and --{given[1]} both name a label. Give one.")
    if not given:
        table.check_saved(table.columns.values())
        proposed = propose_setup(table, second)
        roles = {name: getattr(proposed, name) for name in ("id", "all_classes", "people", "total")}
        guess = " ".join(setup_flags(Setup(proposed.label, **roles)))
        raise InputError(f"No label is named. Perhaps you want {guess}. See probml fit --help for every form.")
    label = forms[given[0]](flags[given[0]])
    if not flags["group"]:
        return label
    if not isinstance(label, OneColumn) or isinstance(label, RandomGroups):
        raise InputError(f"--group does not go with --{given[0]}. Use --share, --percent, --count or --party.")
    key = as_key(flags["group_key"] or flags["group"]) if flags["group_table"] else None
    return GroupShare(as_key(flags["group"]), label, key, flags["sample"])


def _counts(column: str, flags: Flags) -> Label:
    if flags["choice"]:
        return Choice(column, flags["choice"], flags["positive"], flags["total"])
    return Votes(column, flags["total"])


def _raters(columns: tuple[str, ...], flags: Flags) -> Label:
    tally = flags["positive"], flags["at_least"], flags["mean_rating"]
    if not (flags["answers"] or flags["item"] or flags["answer"]):
        return Raters(columns, *tally)
    if not (flags["item"] and flags["answer"] and len(columns) == 1):
        raise InputError("A table with a row for each answer needs one each of --item, --rater and --answer.")
    return Answers(flags["item"], columns[0], flags["answer"], *tally)
