"""Substructure and similarity search over stored fingerprints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray
from rdkit import Chem

from shiftdb._util.arrays import Ints
from shiftdb._util.workers import chunks
from shiftdb.features.fingerprints import BITS, RDKIT, fingerprints_of, pattern_of
from shiftdb.index.cache import IndexCache
from shiftdb.index.files import DerivedFile
from shiftdb.store import reading, searching
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import Stamp
from shiftdb.store.searching import Label

Bits = NDArray[np.uint64]

_AT_ONCE = 10_000
_WORDS = BITS // 64
_EVERY_MATCH = Chem.SubstructMatchParameters()
# RDKit stops at 1,000 without a word, and the marked atoms of the rest would be missed.
_EVERY_MATCH.uniquify, _EVERY_MATCH.maxMatches = False, 100_000


@dataclass(frozen=True, eq=False)
class Library:
    """Every stored structure's bits, binary form and label, mapped from a derived file."""

    arrays: dict[str, NDArray[Any]]

    @classmethod
    def of(cls, index_cache: IndexCache) -> "Library":
        return cls(index_cache.derived(f"structures-{RDKIT.replace('.', '-')}", _caught_up).arrays)

    def containing(self, query: Chem.Mol, among: set[int] | None) -> dict[int, list[int]]:
        """Returns each matching molecule, with the canonical atoms that the query marks."""
        wanted, patterns = _words(pattern_of(query))[:, 0], self.arrays["patterns"]
        screened = self._places(among)
        for word in np.argsort(np.bitwise_count(wanted))[::-1][: np.count_nonzero(wanted)]:
            screened = screened[patterns[word, screened] & wanted[word] == wanted[word]]
        marked = [atom.GetIdx() for atom in query.GetAtoms() if atom.GetAtomMapNum()]
        # Each piece is tried alone first: the ways to place them all grow with their product.
        pieces = Chem.GetMolFrags(query, asMols=True, sanitizeFrags=False)
        required = [*pieces, query] if len(pieces) > 1 else [query]
        found = {}
        molecules = self.arrays["ids"][screened].tolist()
        for molecule, binary in zip(molecules, self._entries("mols", screened), strict=True):
            if all(map((mol := Chem.Mol(binary)).HasSubstructMatch, required)):
                matches = mol.GetSubstructMatches(query, _EVERY_MATCH) if marked else ()
                found[molecule] = sorted({match[atom] for match in matches for atom in marked})
        return found

    def similar(self, smiles: str, among: set[int] | None, most: int | None) -> dict[int, float]:
        """Returns the Tanimoto similarity of the best molecules that share any bit."""
        bits, morgans = _words(fingerprints_of(smiles)[1])[:, 0], self.arrays["morgans"]
        both = np.zeros(morgans.shape[1], np.int16)
        for word in bits.nonzero()[0]:
            both += np.bitwise_count(morgans[word] & bits[word])
        scores = both / (self.arrays["bit_counts"] + int(np.bitwise_count(bits).sum()) - both)
        places = self._places(among)
        places = places[np.argsort(-scores[places], kind="stable")[:most]]
        places = places[both[places] > 0]
        return dict(zip(self.arrays["ids"][places].tolist(), scores[places].tolist(), strict=True))

    def labels(self, molecules: list[int]) -> dict[int, Label]:
        """Returns their labels, which for thousands of hits the database is too slow to give."""
        texts = self._entries("labels", self.arrays["ids"].searchsorted(molecules))
        return dict(zip(molecules, map(Label._make, map(orjson.loads, texts)), strict=True))

    def _places(self, among: set[int] | None) -> Ints:
        ids = self.arrays["ids"]
        return np.arange(len(ids)) if among is None else np.isin(ids, list(among)).nonzero()[0]

    def _entries(self, role: str, places: Ints) -> Iterator[bytes]:
        data, sizes = self.arrays[role].data, self.arrays[f"{role}_sizes"]
        for end, size in zip(sizes.cumsum()[places].tolist(), sizes[places].tolist(), strict=True):
            yield bytes(data[end - size : end])


def _caught_up(
    tx: Transaction, stamp: Stamp, old: DerivedFile | None, changed: list[int] | None
) -> DerivedFile:
    """Structures never change, so only new ones are read, and the labels of changed records."""
    ids = reading.molecule_ids(tx)
    # In the public view, an old structure appears when a public record first has it.
    if old and not np.array_equal(old.arrays["ids"], ids[: len(old.arrays["ids"])]):
        old = None
    known = len(old.arrays["ids"]) if old else 0
    if old and (edited := [id_ for id_ in changed or () if known and id_ <= ids[known - 1]]):
        library, labels = Library(old.arrays), searching.labels(tx, edited)
        if library.labels(edited) != labels:
            texts = [*library._entries("labels", np.arange(known))]
            for id_, place in zip(edited, old.arrays["ids"].searchsorted(edited), strict=True):
                texts[place] = orjson.dumps(tuple(labels[id_]))
            old = old.at(stamp, **_packed("labels", texts))
    new = [_read(tx, some) for some in chunks(ids[known:], _AT_ONCE)]
    if old and not new:
        return old.at(stamp)
    parts = [old.arrays if old else _read(tx, []), *new]
    return DerivedFile(
        stamp, {key: np.concatenate([p[key] for p in parts], -1) for key in parts[0]}
    )


def _read(tx: Transaction, ids: list[int]) -> dict[str, NDArray[Any]]:
    rows = searching.fingerprints(tx, RDKIT, ids)
    prints = [row[1:] if row[1] else fingerprints_of(row[0]) for row in rows]
    labels = searching.labels(tx, ids)
    morgans = _words(b"".join(morgan for _, morgan, _ in prints))
    return {
        "ids": np.array(ids, np.int64),
        "patterns": _words(b"".join(pattern for pattern, _, _ in prints)),
        "morgans": morgans,
        "bit_counts": np.bitwise_count(morgans).sum(axis=0, dtype=np.int16),
        **_packed("mols", [mol for _, _, mol in prints]),
        **_packed("labels", [orjson.dumps(tuple(labels[id_])) for id_ in ids]),
    }


def _packed(role: str, entries: list[bytes]) -> dict[str, NDArray[Any]]:
    sizes = np.array(list(map(len, entries)), np.int64)
    return {role: np.frombuffer(b"".join(entries), np.uint8), f"{role}_sizes": sizes}


def _words(data: bytes) -> Bits:
    """One row for each word, so that a search reads only the words that its query sets."""
    return np.ascontiguousarray(np.frombuffer(data, np.uint64).reshape(-1, _WORDS).T)
