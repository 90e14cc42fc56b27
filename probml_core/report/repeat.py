"""The command and the Python lines that repeat a run."""

import json
import shlex
from dataclasses import MISSING, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

from probml_core.model import Model
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import Run
from probml_core.tables.setup import Setup
from probml_core.tables.table import ReadOptions, Table

# The name under which the Teach page gives its answers.
ANSWERS = "answers.csv"
# Where the docs have these imported from.
PUBLIC_HOMES: dict[type, str] = {
    Setup: "probml_core.tables.dataset",
    Training: "probml_core.studies.fitting",
    Conditions: "probml_core.studies.run",
}


def setup_flags(setup: Setup) -> list[str]:
    """Shell-quoted flags, each with its value."""
    roles = {name: value for name, value in vars(setup).items() if name not in ("label", "treat", "merge", "verbatim")}
    return [
        *_flags(setup.label.flag_values()),
        *_flags(roles),
        *(f"--treat {shlex.join(pair)}" for pair in setup.treat.items()),
        *(f"--merge {shlex.join(pair)}" for pair in setup.merge.items()),
    ]


def command(run: Run) -> str:
    (table, second, setup, _), training, conditions = run.split.dataset.recipe, run.training, run.conditions
    flags = _read_flags(table.options, "")
    if second:
        flags += _flags({setup.label.second_table_flag: second.name}) + _read_flags(second.options, "second-")
    flags += setup_flags(_with_pictures(setup, table))
    settings = [f"{name}={json.dumps(value).strip(chr(34))}" for name, value in training.parameters.items()]
    flags += _flags({"method": training.method, "set": tuple(settings)}) + ([] if training.tune else ["--no-tune"])
    flags += _flags({"held-out": conditions.held_out, "seed": conditions.seed, "stable-split": conditions.stable})
    if noise := conditions.noise:
        flags.append(f"--noise {noise.kind} {noise.level:g} --noise-seed {noise.seed}")
        flags += _flags({"noise-on": noise.named})
    flags += _flags({"feedback": ANSWERS if _is_taught(run) else None})
    flags += _flags({"start-from": training.source and training.source.name})
    lines = [f"probml fit {shlex.quote(table.name)}"]
    for flag in (*flags, "-o model.probml"):
        if len(lines[-1]) + len(flag) > 90:
            lines.append(" ")
        lines[-1] += f" {flag}"
    return " \\\n".join(lines)


def python_lines(run: Run) -> str:
    table, second, setup, _ = run.split.dataset.recipe
    setup = _with_pictures(setup, table)
    imports = {
        "probml_core.model": {"fit_model"},
        "probml_core.model_file": {"save_model"},
        "probml_core.studies.run": {"train"},
        "probml_core.tables.dataset": {"build_dataset"},
        "probml_core.tables.reading": {"read_table"},
    }

    def code(value: Any) -> str:
        if isinstance(value, Model) and run.training.source:
            imports["probml_core.model_file"].add("load_model")
            return f"load_model({run.training.source.name!r})"
        if not is_dataclass(value):
            return repr(value)
        imports.setdefault(PUBLIC_HOMES.get(type(value), type(value).__module__), set()).add(type(value).__name__)
        given = ((field, getattr(value, field.name)) for field in fields(value))
        needed = ((field, item) for field, item in given if item != field.default and item != {})
        arguments = (
            code(item) if field.default is field.default_factory is MISSING else f"{field.name}={code(item)}"
            for field, item in needed
        )
        return f"{type(value).__name__}({', '.join(arguments)})"

    def reading(table: Table) -> str:
        return f"read_table({table.name!r}{'' if table.options == ReadOptions() else ', ' + code(table.options)})"

    lines = [f"table = {reading(table)}"]
    if second:
        lines.append(f"second = {reading(second)}")
    lines += [
        f"setup = {code(setup)}",
        f"dataset = build_dataset(table, setup{', second' if second else ''})",
    ]
    training = f"{code(run.training)}, {code(run.conditions)}"
    if _is_taught(run):
        imports["probml_core.teaching.answers"] = {"Feedback", "read_answers"}
        lines.append(f"feedback = Feedback.of(read_answers(read_table({ANSWERS!r})), dataset)")
        lines.append(f"run = train(dataset.with_votes(feedback.votes), {training}).taught(feedback.pairs)")
    else:
        lines.append(f"run = train(dataset, {training})")
    lines += [
        "print(run.advice)",
        *(["save_model(fit_model(run), 'model.probml')"] if run.method.can_be_saved else []),
    ]
    header = [f"from {module} import {', '.join(sorted(names))}" for module, names in sorted(imports.items())]
    return "\n".join([*header, "", *lines])


def _with_pictures(setup: Setup, table: Table) -> Setup:
    """The set-up, with the name of any zip that was uploaded beside the table. No path tells of its owner."""
    names = (column.pictures.name for column in map(table.find, setup.picture) if column and column.pictures)
    pictures = Path(setup.pictures).name if setup.pictures else next((own for own in names if own != table.name), None)
    models = {role: getattr(setup, role) for role in ("text_model", "picture_model")}
    folders: dict[str, Any] = {role: Path(own).name for role, own in models.items() if own and Path(own).is_absolute()}
    return replace(setup, pictures=pictures, **folders)


def _is_taught(run: Run) -> bool:
    return bool(run.pairs or run.split.dataset.votes)


def _read_flags(options: ReadOptions, prefix: str) -> list[str]:
    return _flags({prefix + name: "tab" if value == "\t" else value for name, value in vars(options).items()})


def _flags(values: dict[str, Any]) -> list[str]:
    """The flags for these values: none for None and False, a bare one for True, and one for each item of a tuple."""
    flags = []
    for name, value in values.items():
        flag = f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            flags += [flag] if value else []
        elif value is not None:
            flags += [f"{flag} {shlex.quote(str(item))}" for item in (value if isinstance(value, tuple) else [value])]
    return flags
