"""The command line: options in, library calls, text out."""

import gc
import os
import sys
from typing import Annotated

import typer

from shiftdb.cli import (
    computing,
    curating,
    database,
    peaks,
    predicting,
    proposing,
    searching,
    serving,
    solids,
    training,
    verifying,
)
from shiftdb.cli.console import report_error, show_logs
from shiftdb.errors import ShiftDBError

app = typer.Typer(
    help="NMR chemical shifts with intervals, and the measured atoms behind them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they print local variables, which can hold a password
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_GROUPS = (
    predicting,
    verifying,
    proposing,
    computing,
    peaks,
    searching,
    curating,
    database,
    training,
    serving,
)
for commands in _GROUPS:
    app.add_typer(commands.app)
app.add_typer(solids.app, name="solids")


@app.callback()
def for_every_command(
    public_only: Annotated[
        bool, typer.Option("--public-only", help="Read only, and without the private sources.")
    ] = False,
) -> None:
    if public_only:
        os.environ["SHIFTDB_PUBLIC_ONLY"] = "1"  # so that the service's processes have it too


def main() -> None:
    show_logs()
    # Our matrices are small; BLAS threads would only compete with the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and results make many objects and few cycles, so collecting often finds nothing.
    gc.set_threshold(200_000)
    try:
        app(prog_name="shiftdb")
    except (ShiftDBError, OSError) as error:
        report_error(str(error))
        sys.exit(1)
    finally:
        gc.freeze()  # spares Python a last search for cycles on its way out
