"""Each command's flags and help. The work is in a module of its own, which is loaded only once the flags are sound."""

import pkgutil
import warnings
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click
from sklearn.exceptions import ConvergenceWarning

from probml_core.cli.flags import (
    DRIFTED,
    EXISTING_FILE,
    NEW_FILE,
    SEED,
    dataset_flags,
    encoder_flags,
    feedback_flag,
    labels_flag,
    limit_flag,
    methods_flag,
    noise_flag,
    noise_on_flag,
    read_flags,
    study_flags,
)
from probml_core.cli.messages import narrated, ticking
from probml_core.cli.startup import loading
from probml_core.evaluation.scores import SCORES
from probml_core.methods import METHODS
from probml_core.studies.noise import NOISE_KINDS


class InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=InOrder, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="probml")
@click.pass_context
def probml(context: click.Context) -> None:
    """Learn which cases are alike from probabilistic labels. With no command, open the app."""
    if context.invoked_subcommand is None:
        context.invoke(app)


@probml.command(short_help="Open the app in a browser.")
@click.option("--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--project",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Open this project, or begin it, and save every change to it.",
)
def app(**flags: Any) -> None:
    """Open the app. It listens on this machine only."""
    _carry_out("launcher:app", flags)


@probml.command(short_help="Learn a metric from a table, judge it, and save the model.")
@dataset_flags
@click.option(
    "--method",
    type=click.Choice([name for name, method in METHODS.items() if method.can_be_saved]),
    help="By default inml for rows and proportion for groups. With text, vectors or pictures, profile (ProfileML).",
)
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="Fix one of the method's parameters.")
@click.option(
    "--tune/--no-tune", default=True, help="Cross-validate the penalty and the dial. InML then uses its log loss."
)
@click.option("--held-out", type=click.FloatRange(0.05, 0.9), default=0.3, help="The share kept for the verdict.")
@click.option("--seed", type=SEED, default=0)
@click.option(
    "--stable-split", is_flag=True, help="Hold out by id or group, so that rows keep their side as more come."
)
@noise_flag
@noise_on_flag
@click.option("--noise-seed", type=SEED, default=0)
@feedback_flag
@click.option("--start-from", type=EXISTING_FILE, help="An earlier model, for ProfileML to build on.")
@click.option("--metric-only", is_flag=True, help="Save the metric without the predictor.")
@click.option("--report", type=NEW_FILE, help="Also write this HTML report.")
@click.option("--cells", type=NEW_FILE, help="With --people, write each precinct's estimated cells to this CSV.")
@click.option("--private", is_flag=True, help="Leave ids and row values out of the report.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The model file to write.")
def fit(**flags: Any) -> None:
    """Learn a metric from TABLE, judge it on held-out rows, refit it on all, and save it."""
    _carry_out("fit:fit", flags)


@probml.command(short_help="Score new rows with a model.")
@click.argument("model", type=EXISTING_FILE)
@click.argument("table", type=EXISTING_FILE)
@encoder_flags
@read_flags()
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The CSV file to write, or a workbook (.xlsx).")
def apply(**flags: Any) -> None:
    """Write TABLE's rows in order, plus predicted_probability, the coordinates z1, z2, ..., a range and marks."""
    _carry_out(_unless_workbook("apply:apply", flags), flags)


@probml.command(short_help="List the past cases nearest to each new one.")
@click.argument("model", type=EXISTING_FILE)
@click.argument("new", type=EXISTING_FILE)
@click.option("--among", type=EXISTING_FILE, required=True, metavar="PAST", help="The table of past cases.")
@click.option("--id", metavar="COLUMN", help="Names the past cases, and the new ones if they have it.")
@click.option("-k", type=click.IntRange(1), help="How many to list for each. By default 5, and in a workbook 3.")
@labels_flag
@encoder_flags
@read_flags()
@click.option("--second-pictures", type=click.Path(exists=True), help="Of the past cases, if not in --pictures.")
@read_flags("second-", "Of the past cases. ")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The CSV file to write, or a workbook (.xlsx).")
def similar(**flags: Any) -> None:
    """List the past cases nearest to each row of NEW, by new row and then rank."""
    if flags["labels"] and flags["output"].suffix.lower() != ".xlsx":
        raise click.UsageError("--labels is for a workbook. End the output's name in .xlsx, or leave --labels out.")
    _carry_out(_unless_workbook("similar:similar", flags), flags)


@probml.command(short_help="Write one HTML file in which a colleague can explore the cases.")
@click.argument("model", type=EXISTING_FILE)
@click.argument("past", type=EXISTING_FILE)
@click.option("--id", metavar="COLUMN", help="Names the past cases.")
@click.option("--column", "columns", multiple=True, help="A column that it holds. Repeat. By default the model's.")
@labels_flag
@encoder_flags
@read_flags()
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The HTML file to write.")
def explorer(**flags: Any) -> None:
    """Write a page with MODEL's map of the PAST cases, a search box, and a form for a new case.

    It opens from disk and makes no request. It holds the past cases, with their labels.
    """
    _carry_out("hand_over:explorer", flags)


@probml.command(short_help="Check a batch for drift, and score a model on its labels.")
@click.argument("model", type=EXISTING_FILE)
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("--fail-on-drift", is_flag=True, help=f"Exit with {DRIFTED} if a column has drifted.")
@limit_flag("--fail-below", is_floor=True)
@limit_flag("--fail-above", is_floor=False)
@dataset_flags
def evaluate(**flags: Any) -> None:
    """Check whether TABLE has drifted from MODEL's training rows, and score the model on any labels in it.

    The labels are read as they were for training, unless flags name them as for `probml fit`.
    """
    _carry_out("evaluate:evaluate", flags)


@probml.command("next", short_help="List the cases that are most worth labelling.")
@click.argument("model", type=EXISTING_FILE, nargs=-1, metavar="[MODEL]")
@dataset_flags
@feedback_flag
@click.option("--more-votes", is_flag=True, help="List the labelled cases on which one more vote would help most.")
@click.option("--expert", default="", metavar="NAME", help="Leave out what this expert has answered or skipped.")
@click.option("--held-out", type=click.FloatRange(0.05, 0.9), default=0.3, help="The share that is never asked about.")
@click.option("--seed", type=SEED, default=0)
@click.option("--stable-split", is_flag=True, help="As for probml fit.")
@click.option("-n", "n_cases", type=click.IntRange(1), default=20, help="How many cases to list.")
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The CSV file to write.")
def next_cases(**flags: Any) -> None:
    """List TABLE's cases that are most worth labelling, best first. Fill in the answers for --feedback.

    Name the label as for `probml fit`, and the list is the Teach page's. Or give a saved MODEL, and it is of the
    rows that lack that model's label.
    """
    _carry_out("next_cases:next_cases", flags)


@probml.command(short_help="See who is off, why raters disagree, and how many it takes.")
@dataset_flags
@click.option("--cases", type=NEW_FILE, help="Also write each case's vote shares and the model's probabilities.")
@click.option("--next", type=NEW_FILE, help="Also write the cases in the order in which one more vote helps them.")
@click.option(
    "--reliability",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.8,
    show_default=True,
    help="Say how many raters this takes.",
)
@feedback_flag
@click.option("-o", "--output", type=NEW_FILE, required=True, help="The CSV to write, with a row for each rater.")
def raters(**flags: Any) -> None:
    """Say how far the raters in TABLE agree, who is off, why they disagree, and how many it takes.

    Only the why needs features.
    """
    _carry_out("raters:raters", flags)


@probml.command(short_help="Rank methods on a table.")
@dataset_flags
@methods_flag
@click.option("--size", "sizes", type=click.IntRange(10), multiple=True, help="A number of training rows. Repeat.")
@click.option("--repeats", type=click.IntRange(1, 10_000), default=5, show_default=True)
@click.option("--rank-by", type=click.Choice(SCORES), metavar="SCORE", help="Such as outcome.")
@noise_flag
@noise_on_flag
@study_flags
def compare(**flags: Any) -> None:
    """Rank methods on TABLE, on the same splits, with a row for each fit. Run it again to resume.

    The methods and sizes are by default the Compare page's. A size past the training rows stands for all of them.
    """
    _carry_out("compare:compare", flags)


@probml.command(short_help="Score methods under rising noise.")
@dataset_flags
@click.option("--noise", type=click.Choice(NOISE_KINDS), default="gaussian", show_default=True)
@click.option("--level", "levels", type=float, multiple=True, help="Repeat for each. By default six usual ones.")
@noise_on_flag
@methods_flag
@click.option("--repeats", type=click.IntRange(1, 10_000), default=10, show_default=True)
@study_flags
def sweep(**flags: Any) -> None:
    """Score methods on TABLE under rising noise, with a row for each fit. Run it again to resume."""
    _carry_out("sweep:sweep", flags)


def _unless_workbook(function: str, flags: dict[str, Any]) -> str:
    return "hand_over:workbook" if flags["output"].suffix.lower() == ".xlsx" else function


def _carry_out(function: str, flags: dict[str, Any]) -> None:
    with loading():
        work = pkgutil.resolve_name(f"probml_core.cli.{function}")
    # Both the app and the commands say in their own words how a fit ended.
    warnings.simplefilter("ignore", ConvergenceWarning)
    with nullcontext() if function == "launcher:app" else ticking(), narrated():
        work(**flags)
