"""What the web app's pages ask. The fields are those of a page's address, after its `#`."""

from typing import Annotated, Literal

from pydantic import Field
from rdkit import Chem

from shiftdb.api.inputs import pasted_structures
from shiftdb.api.uploads import Upload
from shiftdb.couplings.field import DEFAULT_MHZ
from shiftdb.errors import InputError
from shiftdb.web.requests import (
    MAX_BODY_BYTES,
    MAX_OFFSET,
    Body,
    File,
    Id,
    Mhz,
    Structure,
    WithPeaks,
    Word,
)

HITS_ON_PAGE = 12
Text = Annotated[str, Field(max_length=MAX_BODY_BYTES)]
Page = Annotated[int, Field(ge=1, le=MAX_OFFSET // HITS_ON_PAGE)]


def structures_in(text: str, most: int) -> list[str | Chem.Mol]:
    given = pasted_structures(text)
    if not 0 < len(given) <= most:
        raise InputError(f"give from 1 to {most} structures: molfiles, or one on each line")
    return given


class _WithPicked(WithPeaks):
    picked: Text | None = None
    """The peaks of raw spectra, which stand in for them in a browser that lacks the files."""

    def _files(self) -> list[Upload | str]:
        return super()._files() or [*(self.picked or "").splitlines()]


class Start(Body):
    text: Text = ""


class Predict(Body):
    structure: Structure = ""
    solvent: Word | None = None
    mhz: Mhz = DEFAULT_MHZ
    show: Id = 0
    download: Literal["csv", "svg", "jdx"] | None = None


class Verify(_WithPicked):
    structure: Structure = ""
    stereoisomers: bool = False
    show: Id | None = None
    download: Literal["html", "csv"] | None = None


class Propose(_WithPicked):
    structure: Structure = ""
    formula: Word | None = None
    require: Word = ""
    forbid: Word = ""


class Review(Body):
    files: list[File] = Field([], max_length=1)
    download: Literal["html", "csv"] | None = None


class Search(_WithPicked):
    match: Literal["whole", "partial", "mixture"] = "whole"
    substructure: Word | None = None
    similar: Structure | None = None
    formula: Word | None = None
    name: Word | None = None
    identifier: Word | None = None
    text: Word | None = None
    nucleus: Word | None = None
    source: Word | None = None
    page: Page = 1
    download: Literal["csv"] | None = None


class Compound(_WithPicked):
    id: Id | None = None
    spectrum: Id | None = None
    atom: Id | None = None
    download: Literal["csv", "mol"] | None = None


class Submit(_WithPicked):
    structure: Structure = ""
    source: Word = ""
    source_id: Word = ""
    name: Word | None = None
    doi: Word | None = None
    notes: Word | None = None


class Findings(Body):
    source: Word | None = None
    kind: Word | None = None
    page: Annotated[Id, Field(ge=1)] = 1


class Drawings(Body):
    """Stored atoms to draw: each a SMILES and a place in it."""

    atoms: Annotated[list[tuple[Annotated[str, Field(max_length=5000)], Id]], Field(max_length=30)]


class MoreEvidence(Body):
    structure: Structure
    atom: Id
    nucleus: Word
    k: Annotated[int, Field(ge=1, le=100)]
