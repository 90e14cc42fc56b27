"""The files that a command reads and writes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from probml_core.cli.messages import echo, with_flags
from probml_core.errors import InputError
from probml_core.tables.table import ReadOptions
from probml_core.tables.writing import check_writable, is_stream
from probml_core.wording import quoted

Flags = dict[str, Any]


def read_options(flags: Flags, prefix: str = "") -> ReadOptions:
    given = {field.name: flags[prefix + field.name] for field in fields(ReadOptions)}
    if given["separator"] == "tab":
        given["separator"] = "\t"
    return ReadOptions(**given)


@contextmanager
def about_second_table(path: Path) -> Iterator[None]:
    """Errors name that file, and its flags."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{quoted(path.name)}: {with_flags(str(error), 'second-')}") from error


def check_output(output: Path, *inputs: Path | None) -> None:
    """Fail before the work and not after it."""
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist. Create it, or choose another place.")
    if not is_stream(output) and output.resolve() in [path.resolve() for path in inputs if path]:
        raise InputError(f"Writing {output} would replace another file of this command. Choose another name.")
    check_writable(output)


def say(message: str, *outputs: Path | None) -> None:
    """Print on standard output, unless an output is a pipe or a device, and so may be going there too."""
    echo(message, err=any(map(is_stream, filter(None, outputs))))


def say_json(document: object) -> None:
    with tqdm.external_write_mode():
        click.echo(json.dumps(document, indent=1, allow_nan=False))
