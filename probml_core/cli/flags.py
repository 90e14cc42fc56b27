"""The flags that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from probml_core.evaluation.scores import SCORES
from probml_core.methods import METHODS
from probml_core.studies.noise import NOISE_KINDS
from probml_core.tables.dates import FIRST

Decorator = Callable[[Any], Any]
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
# The exit codes of `probml evaluate`.
DRIFTED, SCORE_MISSED = 3, 4
SEED = click.IntRange(0, 2**31)


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def read_flags(prefix: str = "", whose: str = "") -> Decorator:
    return together(
        click.option(f"--{prefix}sheet", metavar="NAME", help=f"{whose}The workbook's sheet."),
        click.option(f"--{prefix}header-row", type=click.IntRange(1), help=f"{whose}The row with the column names."),
        click.option(f"--{prefix}separator", type=click.Choice([",", ";", "|", "tab"]), help=f"{whose}Between cells."),
        click.option(f"--{prefix}decimal", type=click.Choice([".", ","]), help=f"{whose}The decimal mark."),
        click.option(f"--{prefix}encoding", metavar="NAME", help=f"{whose}Such as cp1251."),
    )


def _column(*flags: str, help: str, multiple: bool = False) -> Decorator:
    return click.option(*flags, metavar="COLUMN", multiple=multiple, help=help)


encoder_flags = together(
    click.option("--text-model", metavar="NAME|FOLDER|words", help="The sentence encoder. words needs no download."),
    click.option("--picture-model", metavar="NAME|FOLDER|pixels", help="The picture encoder. pixels needs none."),
    click.option("--pictures", type=click.Path(exists=True), metavar="ZIP|FOLDER", help="Where the pictures are."),
)

dataset_flags = together(
    click.argument("table", type=EXISTING_FILE),
    _column("--probability", "--share", multiple=True, help="A probability, or with --group a share, from 0 to 1."),
    _column("--percent", help="The same from 0 to 100."),
    _column("--votes", "--count", multiple=True, help="A count of positives, out of --total."),
    _column("--total", help="The total for --votes or --count, or what --people are shares of."),
    _column("--choice", help="The party, in a --group-table with a row for each group and party."),
    _column("--party", help="One party's count, against the --against columns."),
    _column("--against", multiple=True, help="Another party. Repeat for each."),
    _column(
        "--rater", multiple=True, help="A rater's answers: repeat for each. Or one list of answers. With --item, who."
    ),
    click.option("--answers", type=EXISTING_FILE, help="A second table of --item, --rater and --answer."),
    _column("--item", help="What was rated, where TABLE or --answers has a row for each answer."),
    _column("--answer", help="The answers there."),
    click.option("--positive", metavar="VALUE", multiple=True, help="An answer, class or party that is positive."),
    click.option("--at-least", type=float, metavar="N", help="A rating of this or more is a positive vote."),
    click.option("--mean-rating", is_flag=True, help="The label is the raters' mean rating."),
    click.option("--without-rater", metavar="NAME", multiple=True, help="Leave this rater's answers out. Repeat."),
    click.option("--merge", nargs=2, multiple=True, metavar="ANSWER OTHER", help="Count an answer as another. Repeat."),
    click.option("--keep-answer", type=click.Choice(["first", "last"]), help="Where one rater answered twice."),
    click.option("--correct-bias", is_flag=True, help="Take each rater's bias off the label."),
    click.option("--rater-model", is_flag=True, help="Train on the raters' model, and not on vote shares."),
    click.option("--rater-positions", is_flag=True, help="The raters are only positions, and not people."),
    _column("--ordered", help="An ordered class."),
    click.option("--order", metavar="VALUE", multiple=True, help="Its classes from lowest to highest. Repeat."),
    click.option(
        "--all-classes",
        is_flag=True,
        help="Learn every party or answer, and not one against the rest. Or repeat --probability or --count for each.",
    ),
    click.option("--ordered-classes", is_flag=True, help="The same for classes in order, such as ratings."),
    click.option("--class-order", metavar="VALUE", multiple=True, help="Those from lowest to highest. Repeat."),
    _column("--score", help="Any number, to be scaled from 0 to 1."),
    click.option(
        "--unlabelled", metavar="ANSWER", multiple=True, help="No label yet: an answer that an expert may give. Repeat."
    ),
    _column("--group", multiple=True, help="Each row's group, whose share is the label. Repeat for a longer key."),
    click.option("--group-table", type=EXISTING_FILE, help="A second table that holds the groups' label."),
    _column("--group-key", multiple=True, help="The groups in that table, if not named as --group is."),
    click.option("--unmatched", type=NEW_FILE, help="Write every key without a partner or a result to this CSV."),
    click.option("--sample/--everyone", default=None, help="Whether the rows are a sample of each group."),
    _column("--people", multiple=True, help="With a row for each precinct, its count of one category. Repeat."),
    click.option("--non-voters", is_flag=True, help="People in no party's count are a class."),
    _column("--classes", help="True classes to hide in random groups."),
    click.option("--group-size", type=click.IntRange(2), help="The size of those groups. By default 4."),
    click.option("--label-name", metavar="WORDS", help="What to call the label, such as 'rated malignant'."),
    click.option("--other-name", metavar="WORDS", help="Of two classes, what to call the other."),
    click.option(
        "--where", metavar="COLUMN=VALUE", multiple=True, help="Keep only such rows. Or COLUMN!=VALUE. Repeat."
    ),
    _column("--id", help="Each row's id."),
    _column("--truth", help="A true class, for scoring only."),
    click.option("--truth-positive", metavar="VALUE", multiple=True, help="Its positive values."),
    _column("--keep-together", help="Rows that share a value stay on one side of every split."),
    click.option("--independent", is_flag=True, help="Do not look for patients, repeated rows or a trend in time."),
    _column("--text", multiple=True, help="Free text. It downloads a sentence encoder once (24 MB). Repeat."),
    _column("--date", multiple=True, help="Dates or times. Repeat."),
    click.option("--date-order", type=click.Choice(FIRST), help="For 03/04/2020, where no cell settles it."),
    _column("--vector", multiple=True, help="A list in each cell, or a run of columns such as e0..e383. Repeat."),
    _column("--picture", multiple=True, help="Pictures, or their names in --pictures. Repeat."),
    encoder_flags,
    _column("--show", multiple=True, help="Shown with each case, whether a feature or not. Repeat."),
    _column("--ignore", multiple=True, help="Not a feature. Repeat for each."),
    _column("--keep", multiple=True, help="A feature, although it would be left out by default."),
    click.option(
        "--treat",
        type=(str, click.Choice(["missing", "number", "category"])),
        multiple=True,
        metavar="COLUMN HOW",
        help="Cells such as <5 are 'missing', or the 'number' in them, or the column is a 'category'.",
    ),
    click.option(
        "--missing", metavar="VALUE", multiple=True, help="Means 'not known', or no vote. Or COLUMN=VALUE. Repeat."
    ),
    read_flags(),
    read_flags("second-", "Of the second table. "),
)

noise_on_flag = click.option(
    "--noise-on",
    metavar="NAME",
    multiple=True,
    help="The rater to leave out, or twice for the classes to confuse. By default the commonest.",
)

feedback_flag = click.option(
    "--feedback", type=EXISTING_FILE, help="Experts' answers: case, other_case for a pair, answer, and expert."
)

labels_flag = click.option(
    "--labels", type=EXISTING_FILE, help="For a page or a workbook: the past cases' answers or results, if kept apart."
)

noise_flag = click.option("--noise", type=(click.Choice(NOISE_KINDS), float), metavar="KIND LEVEL", help="A what-if.")

methods_flag = click.option("--method", "methods", type=click.Choice(METHODS), multiple=True, help="Repeat for each.")

study_flags = together(
    click.option("--tune/--no-tune", default=True, help="Tune every fit by cross-validation."),
    click.option("--held-out", type=click.FloatRange(0.05, 0.9), default=0.3, show_default=True),
    click.option("--seed", type=SEED, default=0),
    click.option("--jobs", type=click.IntRange(1), help="Local workers. By default one for each core."),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
    click.option("-o", "--output", type=NEW_FILE, required=True, help="The CSV to write, or to complete."),
)


def limit_flag(name: str, *, is_floor: bool) -> Decorator:
    scores = [each for each, score in SCORES.items() if score.higher_is_better == is_floor]
    words = f"Exit with {SCORE_MISSED} if it is. Repeat. SCORE is such as {scores[0]} or {scores[-1]}."
    return click.option(name, type=(click.Choice(scores), float), multiple=True, metavar="SCORE VALUE", help=words)
