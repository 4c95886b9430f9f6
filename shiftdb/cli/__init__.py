"""The command line: options in, library calls, text out."""

import os
import sys

import typer

from shiftdb.cli import curating, database, predicting, solids, verifying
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
for commands in (predicting, verifying, curating, database):
    app.add_typer(commands.app)
app.add_typer(solids.app, name="solids")


def main() -> None:
    show_logs()
    # Our matrices are small; BLAS threads would only compete with the worker processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="shiftdb")
    except (ShiftDBError, OSError) as error:
        report_error(str(error))
        sys.exit(1)
