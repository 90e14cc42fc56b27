"""The core's messages on a terminal, where they name flags in place of Python's parameters."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from threading import Event, Thread

import click
from tqdm import tqdm

from probml_core.progress import narrated_to
from probml_core.tables.table import ReadOptions
from probml_core.wording import replace_parameters

BAR = "{l_bar}{bar}| {elapsed}"
FLAGS = {
    "at_least": "--at-least N",
    "class_order": "--class-order",
    "correct_bias": "--correct-bias",
    "keep_answer": "--keep-answer first or last",
    "merge": "--merge ANSWER OTHER",
    "ordered_classes": "--ordered-classes",
    "total": "--total",
    "where": "--where",
    "verbatim": "as every command does",
    "without_rater": "--without-rater",
    "date": "--date",
    "date_order": "--date-order dmy, mdy or ymd",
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
    "picture": "--picture, with --pictures",
    "picture_model": "--picture-model",
    "pictures": "--pictures",
    "positive": "--positive",
    "ReadOptions.decimal": "--decimal or --second-decimal",
    "second": "--group-table, for raters --answers, or for past cases --labels",
    "text": "--text",
    "text_model": "--text-model",
    "vector": "--vector",
    "treat": "--treat COLUMN missing, number or category",
    "with_votes": "--feedback",
}


def with_flags(message: str, table: str = "") -> str:
    """`table` is what the flags for reading a file begin with, such as "second-"."""
    reading = {field.name: f"--{table}{field.name.replace('_', '-')}" for field in fields(ReadOptions)}
    return replace_parameters(message, FLAGS | reading)


@contextmanager
def narrated() -> Iterator[None]:
    """Show a bar for each download and embedding. A download is announced even where no bar is drawn."""
    bars: dict[str, tqdm] = {}

    def listen(title: str, done: float) -> None:
        if title not in bars:
            if title.startswith("Downloading"):
                echo(f"{title}. None of your data is sent.", err=True)
            bars[title] = tqdm(total=1, desc=title, leave=False, disable=None, delay=0.5, bar_format=BAR)
        bars[title].update(done - bars[title].n)
        if done == 1:
            bars.pop(title).close()

    with narrated_to(listen):
        yield


@contextmanager
def ticking() -> Iterator[None]:
    """Show a running clock on a terminal, for the stretches of work that have no bar of their own."""
    with tqdm(bar_format="Working… {elapsed}", leave=False, disable=None) as clock:
        is_over = Event()

        def tick() -> None:
            while not is_over.wait(0.5):
                clock.refresh()

        Thread(target=tick, daemon=True).start()
        try:
            yield
        finally:
            is_over.set()


def echo(message: str, *, err: bool = False) -> None:
    with tqdm.external_write_mode():
        click.echo(with_flags(message), err=err)
