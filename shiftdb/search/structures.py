"""Substructure and similarity search over stored fingerprints."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem, DataStructs, rdBase
from rdkit.Chem import rdFingerprintGenerator

from shiftdb.chem.quiet import quiet
from shiftdb.errors import InputError
from shiftdb.store import searching
from shiftdb.store.connection import Transaction

RDKIT = rdBase.rdkitVersion
Bits = NDArray[np.uint64]

_SIZE = 2048
_WORDS = _SIZE // 64
_MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=_SIZE)


def fingerprints_of(smiles: str) -> tuple[bytes, bytes, bytes]:
    """The pattern bits, the Morgan bits, and the molecule in binary."""
    mol = Chem.MolFromSmiles(smiles)
    return (
        _pattern(mol),
        DataStructs.BitVectToBinaryText(_MORGAN.GetFingerprint(mol)),
        mol.ToBinary(),
    )


def _pattern(mol: Chem.Mol) -> bytes:
    return bytes(DataStructs.BitVectToBinaryText(Chem.PatternFingerprint(mol, _SIZE)))


def parse_query(text: str) -> Chem.Mol:
    """SMARTS. A plain Kekulé SMILES, as editors copy it, means the aromatic ring that it draws."""
    with quiet:
        drawn = Chem.MolFromSmiles(text) if "=" in text and "#6" not in text else None
        if drawn and drawn.GetAromaticAtoms() and not set(text) & set("cnos*"):
            text = Chem.MolToSmiles(drawn)
        query = Chem.MolFromSmarts(text, mergeHs=True) if text.isascii() else None
    if query is None or not query.GetNumAtoms():
        raise InputError(f"cannot read the substructure {text[:60]!r} as SMARTS")
    return query


@dataclass(frozen=True, eq=False)
class Library:
    """Structures never change, so it only has to catch up with new ones."""

    ids: NDArray[np.int64] = field(default_factory=lambda: np.zeros(0, np.int64))
    patterns: Bits = field(default_factory=lambda: np.zeros((0, _WORDS), np.uint64))
    morgans: Bits = field(default_factory=lambda: np.zeros((0, _WORDS), np.uint64))
    binaries: list[bytes] = field(default_factory=list)
    labels: dict[int, searching.Label] = field(default_factory=dict)
    """Held too, since reading them for thousands of hits would take longer than the search."""

    def caught_up(self, tx: Transaction) -> "Library":
        # Ingest numbers molecules under the writers' lock, so they commit in order.
        rows = searching.fingerprints(tx, RDKIT, int(self.ids.max(initial=0)))
        if not rows:
            return self
        patterns, morgans, binaries = zip(
            *(row[2:] if row[2] else fingerprints_of(row[1]) for row in rows), strict=True
        )
        return Library(
            np.concatenate([self.ids, [row[0] for row in rows]]),
            np.vstack([self.patterns, _words(b"".join(patterns))]),
            np.vstack([self.morgans, _words(b"".join(morgans))]),
            [*self.binaries, *binaries],
            self.labels | searching.labels(tx, [row[0] for row in rows], None),
        )

    def containing(self, query: Chem.Mol, among: set[int] | None) -> dict[int, list[int]]:
        """Each matching molecule, with the canonical atoms that the query's marked atom takes."""
        (wanted,) = _words(_pattern(query))
        screened = np.arange(len(self.ids))
        for word in np.argsort(np.bitwise_count(wanted))[::-1][: np.count_nonzero(wanted)]:
            screened = screened[self.patterns[screened, word] & wanted[word] == wanted[word]]
        marked = [atom.GetIdx() for atom in query.GetAtoms() if atom.GetAtomMapNum()]
        found = {}
        for place, molecule in zip(screened.tolist(), self.ids[screened].tolist(), strict=True):
            if among is None or molecule in among:
                mol = Chem.Mol(self.binaries[place])
                if mol.HasSubstructMatch(query):
                    matches = mol.GetSubstructMatches(query, uniquify=False) if marked else ()
                    found[molecule] = sorted({match[atom] for match in matches for atom in marked})
        return found

    def similarities(self, smiles: str) -> dict[int, float]:
        """Tanimoto, for the molecules that share any bit."""
        (bits,) = _words(fingerprints_of(smiles)[1])
        both, either = (
            np.bitwise_count(op(self.morgans, bits)).sum(axis=1)
            for op in (np.bitwise_and, np.bitwise_or)
        )
        return dict(
            zip(self.ids[both > 0].tolist(), (both / either)[both > 0].tolist(), strict=True)
        )


def _words(data: bytes) -> Bits:
    return np.frombuffer(data, np.uint64).reshape(-1, _WORDS)
