"""Options that several commands share."""

import os
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from shiftdb.errors import InputError


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


Method = StrEnum("Method", "auto hose tree mixed soap fchl learned")
Space = StrEnum("Space", "learned soap fchl hose")
VectorSpace = StrEnum("VectorSpace", "learned soap fchl")


def _known_solvent(text: str | None) -> str | None:
    from shiftdb.solvents import parse_solvent

    try:
        return parse_solvent(text)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def _svg_name(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise typer.BadParameter("the picture is SVG, so its name must end in .svg")
    return path


Db = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL_OR_PATH",
        help="PostgreSQL URL or SQLite file. Default: SHIFTDB_URL, else one in your data folder.",
    ),
]
Output = Annotated[Format, typer.Option("--format", help="json is JSON Lines.")]
Nuclei = Annotated[
    list[str] | None,
    typer.Option("--nucleus", "-n", help="Such as 13C; repeatable. Default: all with an answer."),
]
Solvent = Annotated[str | None, typer.Option(help="Such as CDCl3.", callback=_known_solvent)]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 if any record is bad.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Processes. Default: one for each core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Featurise on this Dask scheduler's workers.")
]
No3D = Annotated[bool, typer.Option("--no-3d", help="Leave out conformers, SOAP and FCHL.")]
Plot = Annotated[
    Path | None, typer.Option(metavar="FILE.svg", help="Also draw the result.", callback=_svg_name)
]
MOST_PLOTTED = 20
STRUCTURE_HELP = "A SMILES, an InChI, or a .mol, .sdf, .sd or .smi file, also gzipped."


def structures_from(arguments: Sequence[str]) -> list[str | Path]:
    """Only here, on the user's own command line, can text be a file's name."""
    from shiftdb.loaders.structures import SUFFIXES
    from shiftdb.loaders.text import suffix_of

    given: list[str | Path] = []
    for text in arguments:
        # A folder called CO must not hide methanol.
        if suffix_of(Path(text)) in SUFFIXES or ("." in text and os.path.exists(text)):  # noqa: PTH110
            if not Path(text).is_file():
                raise InputError(f"there is no file {text}")
            given.append(Path(text))
        else:
            given.append(text)
    return given


def text_or_file(text: str | None) -> str | Path | None:
    if text and os.path.isfile(text):  # noqa: PTH113 - Path raises on a name that is too long
        return Path(text)
    if text and text.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"there is no file {text}")
    return text
