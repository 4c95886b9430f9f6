"""The commands for periodic structures."""

import typer

app = typer.Typer(help="Site shieldings of periodic structures.", no_args_is_help=True)
