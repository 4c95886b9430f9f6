"""One nucleus's usable shifts with their HOSE codes, as arrays that follow the database."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Ints, Table
from shiftdb._util.hashing import number_for
from shiftdb.chem.graph import SYMBOLS
from shiftdb.features.codes import plain_prefixes, stereo_prefixes
from shiftdb.features.hose import RADIUS
from shiftdb.index import spill
from shiftdb.index.files import DerivedFile
from shiftdb.nmr.nuclei import atomic_number
from shiftdb.nmr.observations import OBSERVATION
from shiftdb.store import reading
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import Stamp

CODE_FIELDS = [("hose", "u4", RADIUS + 1), ("stereo", "u4", RADIUS + 1), ("carboxyl", "?")]
_OBSERVED_FIELDS = [(name, OBSERVATION[name]) for name in OBSERVATION.names or ()]
# `elements` has one bit for each element of the molecule, and `formula` is `number_for` its text.
ROW = np.dtype([*_OBSERVED_FIELDS, *CODE_FIELDS, ("elements", "u8", 2), ("formula", "i8")])

_ACID = re.compile(r"C-3;=OCO\(,[^,/]*,/")  # the carbon of COOH: nothing follows either oxygen
_SORT_KEY = np.dtype(f"S{4 * (RADIUS + 1)}")
_WITHIN_RADIUS = np.tri(RADIUS + 1, dtype=bool)


@dataclass(frozen=True, eq=False)
class ShiftTable:
    nucleus: str
    derived: DerivedFile

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Table:
        """Sorted by id."""
        return self.derived.arrays["rows"]

    @property
    def by_code(self) -> Ints:
        """The rows in an order that keeps together those that share a code at any radius."""
        return self.derived.arrays["by_code"]

    def code_ranges(self, hashes: NDArray[np.uint32]) -> tuple[Ints, Ints]:
        """For each code and radius, the start and the end of its hits in `by_code`."""
        keys = self.derived.arrays["keys"]
        start, end = (
            _sort_keys(np.where(_WITHIN_RADIUS, hashes[:, None], np.uint32(filler)))
            for filler in (0, 2**32 - 1)
        )
        return keys.searchsorted(start, "left"), keys.searchsorted(end, "right")

    def of_molecule(self, molecule: int) -> Ints:
        """The positions of its rows."""
        order, molecules = self.derived.arrays["by_molecule"]
        start, end = molecules.searchsorted([molecule, molecule + 1])
        return np.asarray(order[start:end])

    def skeletons_with(self, sites: Table) -> Ints:
        """Those that have the formula and the whole code of one of these sites, and so may be its
        molecule. It spares a query the InChI from which its own skeleton would come."""
        order, (starts, ends) = self.derived.arrays["by_compound"][0], self._compounds(sites)
        sizes = ends - starts
        hits = np.arange(sizes.sum()) + (ends - sizes.cumsum()).repeat(sizes)
        return np.unique(self.rows["skeleton"][order[hits]])

    def holds(self, sites: Table) -> NDArray[np.bool_]:
        """Which of the sites `skeletons_with` finds anything for."""
        return np.asarray(np.less(*self._compounds(sites)))

    def _compounds(self, sites: Table) -> tuple[Ints, Ints]:
        keys, wanted = self.derived.arrays["by_compound"][1], _compound_keys(sites)
        return keys.searchsorted(wanted, "left"), keys.searchsorted(wanted, "right")

    def subset(self, kept: NDArray[np.bool_]) -> "ShiftTable":
        return ShiftTable(self.nucleus, DerivedFile(self.derived.stamp, arranged(self.rows[kept])))

    @cached_property
    def elements(self) -> frozenset[str]:
        low, high = (int(np.bitwise_or.reduce(self.rows["elements"][:, word])) for word in (0, 1))
        bits = high << 64 | low
        return frozenset(symbol for number, symbol in enumerate(SYMBOLS) if bits >> number & 1)


def refreshed_table(
    nucleus: str, tx: Transaction, stamp: Stamp, old: DerivedFile | None, changed: list[int] | None
) -> DerivedFile:
    """`old` with the `changed` molecules read again; without `old`, everything is read."""
    rows = _by_id(map(_rows, reading.observations(tx, nucleus, changed)))
    if not old:
        return DerivedFile(stamp, arranged(rows))
    before = old.arrays["rows"]
    order, molecules = old.arrays["by_molecule"]
    outdated = np.sort(order[np.isin(molecules, changed or [])])
    former = spill.taken(before, outdated)
    if np.array_equal(former["id"], rows["id"]):
        if np.array_equal(former, rows):
            return old.at(stamp)
        # Only values changed, which leaves every order as it is.
        (corrected := spill.taken(before, np.arange(len(before))))[outdated] = rows
        return old.at(stamp, rows=corrected)
    kept = np.delete(np.arange(len(before)), outdated)
    parts = (before.take(kept[block]) for block in spill.blocks(len(kept), before))
    added = (rows[block] for block in spill.blocks(len(rows), rows))
    return DerivedFile(stamp, arranged(_by_id(chain(parts, added))))


def _by_id(parts: Iterable[Table]) -> Table:
    rows = spill.joined(parts, ROW)
    return spill.taken(rows, spill.copied(rows["id"]).argsort(kind="stable"))


def arranged(rows: Table) -> dict[str, NDArray[Any]]:
    keys, compounds = np.empty(len(rows), _SORT_KEY), np.empty(len(rows), np.int64)
    for block in spill.blocks(len(rows), rows):
        keys[block], compounds[block] = _sort_keys(rows["hose"][block]), _compound_keys(rows[block])
    by_code = keys.argsort(kind="stable")
    keys = spill.taken(keys, by_code)
    return {
        "rows": rows,
        "by_compound": _sorted(compounds),
        "by_code": by_code,
        "keys": keys,
        "by_molecule": _sorted(spill.copied(rows["molecule"])),
    }


def _sorted(keys: Ints) -> Ints:
    """Two rows: the order of the keys, and the keys in it."""
    return np.stack([order := keys.argsort(kind="stable"), keys[order]])


def _compound_keys(rows: Table) -> Ints:
    return np.asarray(rows["formula"] ^ rows["hose"][:, RADIUS])


def _sort_keys(hashes: NDArray[np.uint32]) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(hashes, ">u4").view(_SORT_KEY)[..., 0]


def set_codes(rows: Table, plain: list[str], stereo: list[str]) -> None:
    """Fill in the `CODE_FIELDS` from each row's HOSE codes."""
    rows["hose"], rows["stereo"] = plain_prefixes(plain).hashes, stereo_prefixes(stereo).hashes
    rows["carboxyl"] = [bool(_ACID.match(code)) for code in plain]


def _rows(observed: reading.Observed) -> Table:
    rows = np.zeros(len(observed.rows), ROW)
    for name, _ in _OBSERVED_FIELDS:
        rows[name] = observed.rows[name]
    set_codes(rows, observed.hose, observed.stereo)
    rows["elements"] = np.array([_element_bits(text) for text in observed.formulas], np.uint64)
    rows["formula"] = [number_for(text) for text in observed.formulas]
    return rows


@lru_cache(maxsize=1024)
def _element_bits(formula: str) -> tuple[int, int]:
    bits = sum({1 << atomic_number(symbol) for symbol in re.findall(r"[A-Z][a-z]?", formula)})
    return bits % 2**64, bits >> 64
