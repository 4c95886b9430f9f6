"""Arguments that can name what an instrument or a quantum chemistry program wrote."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from shiftdb.cli.structures import structures_from
from shiftdb.errors import InputError

TheoryLevel = Annotated[
    str | None, typer.Option("--level", help="A level of theory, such as B3LYP/6-31G(d).")
]
Peaks1H = Annotated[
    str | None, typer.Option("--peaks-1h", metavar="TEXT_OR_FILE", help="The same for 1H.")
]
Hsqc = Annotated[
    str | None, typer.Option(metavar="TEXT_OR_FILE", help="HSQC, HMBC or COSY cross peaks.")
]
Tms = Annotated[
    str | None,
    typer.Option(metavar="FILE_OR_C,H", help="An output for TMS, or its two shieldings."),
]


def peaks_from(text: str | None) -> str | Path | None:
    """Returns a Path if the text names a file or folder, which only a command line may do."""
    from shiftdb.loaders.instruments.reader import SUFFIXES

    if text and (os.path.isdir(text) or text.lower().endswith((*SUFFIXES, ".xlsx", ".xml", "/"))):  # noqa: PTH112
        return Path(text)
    return text_or_file(text)


def candidates_from(arguments: Sequence[str]) -> list[str | Path]:
    """Returns structures, and the Paths of outputs.

    A folder counts only if it holds outputs, so that one called CO does not hide methanol.
    """
    from shiftdb.loaders.calculations.reader import is_output

    given: list[str | Path] = []
    for text in arguments:
        given += [Path(text)] if text and is_output(Path(text)) else structures_from([text])
    return given


def tms_from(text: str | None) -> Path | list[float] | None:
    """Returns the shieldings of TMS, or the Path of its output."""
    if text is None:
        return None
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        return Path(text)


def text_or_file(text: str | None) -> str | Path | None:
    """Returns a Path if the text names a file, and otherwise the text."""
    if text and os.path.isfile(text):  # noqa: PTH113 - Path raises on a name that is too long
        return Path(text)
    if text and text.lower().endswith((".txt", ".csv", ".tsv")):
        raise InputError(f"there is no file {text}")
    return text
