"""What loaders hand to the store: one molecule with its assigned spectra."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rdkit import Chem

from shiftdb.errors import InputError

CARBON, PROTON = "13C", "1H"
MAX_KELVIN, MAX_MHZ = 10_000, 100_000

NMRSHIFTDB2 = "nmrshiftdb2"
NMRSHIFTDB2_NOTICE = (
    "Contains information from nmrshiftdb2 (www.nmrshiftdb.org), which is made available here "
    "under the nmrshiftdb2 Database License "
    "(https://nmrshiftdb.nmr.uni-koeln.de/nmrshiftdbhtml/nmrshiftdb2datalicense.txt)."
)

_TABLE = Chem.GetPeriodicTable()
_ATOMIC_NUMBERS = {_TABLE.GetElementSymbol(number): number for number in range(1, 119)}
_USUAL_ISOTOPES = {"H": 1, "B": 11, "C": 13, "N": 15, "O": 17, "F": 19, "Si": 29, "P": 31}
_NUCLEUS = re.compile(r"(\d{0,3})-?([A-Za-z]{1,2})-?(\d{0,3})")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def parse_nucleus(text: str) -> str:
    """`13C` from `13C`, `13c`, `C13`, `¹³C` or `C`."""
    match = _NUCLEUS.fullmatch(text.strip().translate(_SUPERSCRIPTS))
    if match and (symbol := match[2].capitalize()) in _ATOMIC_NUMBERS:
        mass = int(match[1] or match[3] or _USUAL_ISOTOPES.get(symbol, 0))
        if (mass and _TABLE.GetAbundanceForIsotope(symbol, mass) > 0) or (symbol, mass) == ("H", 3):
            return f"{mass}{symbol}"
    raise InputError(f"{text!r} is not a nucleus; write it like 13C, 1H, 19F or 31P")


def parse_nuclei(given: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(parse_nucleus(part) for name in names for part in name.split(",")))


def element_of(nucleus: str) -> str:
    return nucleus.lstrip("0123456789")


def atomic_number(symbol: str) -> int:
    return _ATOMIC_NUMBERS[symbol]


def shift_limits(nucleus: str) -> tuple[int, int]:
    """Wide enough for hydrides and carbides; the database enforces the same limits."""
    return {PROTON: (-60, 60), CARBON: (-500, 700)}.get(nucleus, (-30_000, 30_000))


class Peak(NamedTuple):
    atom: int
    """Index in the record's molecule. For a proton, the atom that carries it."""
    ppm: float
    multiplicity: str | None = None
    intensity: float | None = None


@dataclass(frozen=True)
class Spectrum:
    nucleus: str
    number: int
    peaks: tuple[Peak, ...]
    solvent: str | None = None
    """As the source spells it."""
    temperature: float | None = None
    frequency: float | None = None
    assignment_method: str | None = None
    calculated_with: str | None = None
    """None for a measurement."""


@dataclass(frozen=True)
class Record:
    mol: Chem.Mol
    molblock: str | None = None
    """The text that `mol` was read from, if it was a molfile."""
    source_id: str | None = None
    name: str | None = None
    source: str | None = None
    """Set when the record itself says where it is from."""
    spectra: list[Spectrum] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why spectra were left out."""


class MoleculeRow(NamedTuple):
    smiles: str
    smiles_hash: str
    inchikey: str | None
    skeleton: int
    formula: str
    molblock: str
    smiles_atoms: str


class SpectrumRow(NamedTuple):
    number: int
    nucleus: str
    solvent: str | None
    solvent_text: str | None
    temperature: float | None
    frequency: float | None
    assignment_method: str | None
    calculated_with: str | None
    digest: str


AtomRow = tuple[int | str, ...]


@dataclass(frozen=True)
class Prepared:
    """A record with everything derived from it in the quick stage, as plain values."""

    source: str
    source_id: str
    name: str | None
    molecule: MoleculeRow
    atoms: list[AtomRow]
    spectra: list[tuple[SpectrumRow, list[tuple[int, float, str | None, float | None]]]]
    """Peak atoms are in the record's own order."""
    problems: list[str]
