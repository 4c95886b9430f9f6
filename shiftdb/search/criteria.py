"""What a search asks for, and the part of it that SQL answers."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from rdkit import Chem

from shiftdb.chem.formula import hill_order, parse_formula
from shiftdb.errors import InputError
from shiftdb.nmr.spectrum import PeakList
from shiftdb.store import searching
from shiftdb.store.connection import Transaction
from shiftdb.store.searching import Filters

_HOSE = re.compile(r"([A-Z][a-z]?-\d+[^;]*;)([^()/]*[(/)].*)?")


@dataclass(frozen=True)
class Criteria:
    peaks: PeakList | None = None
    partial: bool = False
    mixture: bool = False
    substructure: str | None = None
    similar: str | Chem.Mol | None = None
    formula: str | None = None
    name: str | None = None
    identifier: str | None = None
    hose: str | None = None
    text: str | None = None


class Narrowed(NamedTuple):
    among: set[int] | None
    """The molecules that SQL allows; None for all."""
    atoms: dict[int, list[int]]
    """The atoms with the HOSE code."""
    records: dict[int, tuple[str, str]]
    """The source and identifier of the record whose words matched."""


def by_text(tx: Transaction, criteria: Criteria, filters: Filters) -> Narrowed:
    sets = [searching.passing(tx, filters)] if filters else []
    atoms = defaultdict(list)
    if criteria.formula is not None:
        counts, charge = parse_formula(criteria.formula)
        sets.append(searching.by_formula(tx, hill_order(counts) + charge))
    records: dict[int, tuple[str, str]] = {}
    for given, only_names in ((criteria.text, False), (criteria.name, True)):
        if given is not None:
            found = _saying(tx, given, only_names)
            sets.append([molecule for molecule, _, _ in found])
            records |= _first(found, filters)
    if criteria.identifier is not None:
        text = _storable(criteria.identifier)
        sets.append(searching.by_identifier(tx, text))
        found = [(m, source, text) for m, source in searching.with_identifier(tx, text)]
        records |= _first(found, filters)
    if criteria.hose is not None:
        for molecule, atom in searching.by_hose_prefix(tx, _hose_prefix(criteria.hose)):
            atoms[molecule].append(atom)
        sets.append(list(atoms))
    return Narrowed(set(sets[0]).intersection(*sets[1:]) if sets else None, atoms, records)


def _storable(text: str) -> str:
    return text.strip().replace("\0", "").encode(errors="replace").decode()


def _saying(tx: Transaction, given: str, only_names: bool) -> list[tuple[int, str, str]]:
    """The records with this text in any field; for `doi=10.1021`, also with it in that one."""
    whole = unicodedata.normalize("NFC", _storable(given)).casefold()
    field, is_named, part = (text.strip() for text in whole.partition("="))
    is_named = "" if only_names else is_named
    return [
        text[:3]
        for text in searching.texts(tx, part if is_named else whole, only_names=only_names)
        if whole in (value := text.value.casefold())
        or (is_named and text.field.casefold() == field and part in value)
    ]


def _first(found: list[tuple[int, str, str]], filters: Filters) -> dict[int, tuple[str, str]]:
    return {
        molecule: (source, source_id)
        for molecule, source, source_id in reversed(found)
        if source in (filters.sources or [source])
    }


def _hose_prefix(code: str) -> str:
    """Returns the code without the empty spheres that pad a code of radius 1 to 3."""
    if not _HOSE.fullmatch(code := code.strip()) or not code.isprintable():
        raise InputError(f"cannot read the HOSE code {code[:60]!r}; write it like C-4;O(C//)")
    return re.sub(r"(?<=[(/])/*\)$", "", code)
