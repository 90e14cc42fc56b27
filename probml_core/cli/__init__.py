"""The `probml` command."""

import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click
from sklearn.exceptions import ConvergenceWarning

from probml_core.cli.launcher import app
from probml_core.cli.models import apply, fit
from probml_core.cli.sweep import sweep
from probml_core.errors import InputError


@click.group(invoke_without_command=True, commands=[app, fit, apply, sweep])
@click.version_option(package_name="probml")
@click.pass_context
def probml(context: click.Context) -> None:
    """Learn which cases are alike from probabilistic labels. With no command, open the app."""
    # Both the app and the commands say in their own words how a fit ended.
    warnings.simplefilter("ignore", ConvergenceWarning)
    if context.invoked_subcommand is None:
        context.invoke(app)


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        probml.main(arguments, "probml", standalone_mode=False)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except InputError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.strerror or error}: {error.filename}. Check the path and its permissions.", 1)
    except click.Abort:
        _fail("Stopped.", 130)


def _fail(message: str, code: int) -> NoReturn:
    click.echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(code)
