"""The one line that any bad input ends in."""

import errno
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from probml_core.cli.commands import probml
from probml_core.cli.messages import echo
from probml_core.cli.startup import STOPPED
from probml_core.errors import InputError

NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def run(arguments: Sequence[str] | None) -> None:
    try:
        if code := probml.main(arguments, "probml", standalone_mode=False):
            sys.exit(code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except InputError as error:
        _fail(str(error), 1)
    except OSError as error:
        remedy = (
            "Make room, or choose another place." if error.errno in NO_ROOM else "Check the path and its permissions."
        )
        where = f": {error.filename}" if error.filename else ""
        _fail(" ".join([f"{error.strerror or error}{where}.", remedy, *getattr(error, "__notes__", ())]), 1)
    except click.Abort:
        _fail("Stopped.", STOPPED)


def _fail(message: str, code: int) -> NoReturn:
    echo(f"Error: {' '.join(message.split())}", err=True)
    sys.exit(code)
