"""The core's messages on a terminal, where they name flags in place of Python's parameters."""

from dataclasses import fields

import click

from probml_core.tables.table import ReadOptions
from probml_core.wording import replace_parameters

FLAGS = {
    "at_least": "--at-least N",
    "class_order": "--class-order",
    "group": "--group",
    "id": "--id",
    "independent": "--independent",
    "label": "with the flags of probml fit",
    "mean": "--mean-rating",
    "method": "--method profile",
    "missing": "--missing VALUE or COLUMN=VALUE",
    "NoLabel": "--unlabelled",
    "non_voters": "--non-voters",
    "order": "--order",
    "Percentage": "--percent",
    "positive": "--positive",
    "ReadOptions.decimal": "--decimal or --second-decimal",
    "second": "--group-table, or for raters --answers",
    "treat": "--treat COLUMN missing, number or category",
    "with_votes": "--feedback",
}


def with_flags(message: str, table: str = "") -> str:
    """`table` is what the flags for reading a file begin with, such as "second-"."""
    reading = {field.name: f"--{table}{field.name.replace('_', '-')}" for field in fields(ReadOptions)}
    return replace_parameters(message, FLAGS | reading)


def echo(message: str, *, err: bool = False) -> None:
    click.echo(with_flags(message), err=err)
