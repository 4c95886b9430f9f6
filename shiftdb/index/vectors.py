"""The vectors of one shift table in one space, and the FAISS index over them.

The index is a function of the database's content, not of the order of changes that led there.
So every process, and a restored backup, finds the same neighbours.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints, Table
from shiftdb._util.workers import chunks
from shiftdb.features.hose import scramble
from shiftdb.features.space import Space
from shiftdb.index import ann, spill
from shiftdb.index.files import DerivedFile
from shiftdb.index.shift_table import ShiftTable
from shiftdb.nmr.observations import classes_of
from shiftdb.store import reading
from shiftdb.store import vectors as stored
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import Stamp

# In place of a cell number.
_NOT_COMPUTED, _NO_VECTOR, _UNASSIGNED = -3, -2, -1
# So there are about twice as many cells as the root of the number of carbons.
_SAMPLE_FACTOR, _SAMPLE_PER_CELL = 16, 24
_COLUMN = "column "


@dataclass(frozen=True, eq=False)
class VectorIndex:
    derived: DerivedFile

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """The space's fields, with an entry for each row of the shift table.

        Each is a file, so that a prediction never pages in the vectors, which FAISS holds too.
        """
        arrays = self.derived.arrays
        return {role.removeprefix(_COLUMN): arrays[role] for role in arrays if _COLUMN in role}

    def vectors(self, positions: Ints) -> Table:
        fields = [(name, own.dtype, own.shape[1:]) for name, own in self.columns.items()]
        rows = np.empty(len(positions), fields)
        for name, own in self.columns.items():
            rows[name] = own[positions]
        return rows

    def subset(self, kept: NDArray[np.bool_], stride: int) -> "VectorIndex":
        """An index of these rows, with one cell in `stride`."""
        ids, centres = self.derived.arrays["ids"][kept], self.derived.arrays["centres"]
        cells = np.full(len(ids), _UNASSIGNED)
        columns = {name: own[kept] for name, own in self.columns.items()}
        arrays = indexed(ids, columns, cells, centres[::stride].copy())
        return VectorIndex(DerivedFile(self.derived.stamp, arrays))

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        present: NDArray[np.bool_] = self.derived.arrays["cells"] >= 0
        return present

    @cached_property
    def pending(self) -> int:
        """Rows whose vectors `shiftdb rebuild` has yet to compute."""
        return int((self.derived.arrays["cells"] == _NOT_COMPUTED).sum())

    @cached_property
    def searcher(self) -> ann.Searcher:
        """Its labels are positions in the shift table."""
        return ann.Searcher(self.derived.arrays["faiss"])


def refreshed_index(
    table: ShiftTable,
    space: Space,
    tx: Transaction,
    stamp: Stamp,
    old: DerivedFile | None,
    _: object,
) -> DerivedFile:
    ids = spill.copied(table.rows["id"])
    extent = np.array(stored.extent(tx, space.identity))
    if old and _holds(old, ids=ids, extent=extent) and not VectorIndex(old).pending:
        return old.at(stamp)
    cells = np.full(len(ids), _NOT_COMPUTED)
    columns = {name: spill.zeros(len(ids), space.dtype[name]) for name in space.dtype.names or ()}
    if old and len(old.arrays["ids"]):
        _carry_over(VectorIndex(old), ids, cells, columns)
    _read_missing(tx, space, table, cells, columns)
    present = cells >= _UNASSIGNED
    many = present.sum() > ann.EXACT_UP_TO
    if many and old and _holds(old, extent=extent) and len(old.arrays["sample"]):
        sample = old.arrays["sample"]
    else:
        sample = _sample(stored.measured_with(tx, space.identity, table.nucleus) if many else [])
    if old and _holds(old, sample=sample):
        centres = old.arrays["centres"]
    else:
        centres = _centres(tx, space, table.nucleus, sample.tolist())
        cells[present] = _UNASSIGNED
    if old and _holds(old, ids=ids, cells=cells, sample=sample):
        return old.at(stamp, extent=extent)
    arrays = indexed(ids, columns, cells, centres)
    return DerivedFile(stamp, arrays | {"sample": sample, "extent": extent})


def _carry_over(old: VectorIndex, ids: Ints, cells: Ints, columns: dict[str, NDArray[Any]]) -> None:
    arrays = old.derived.arrays
    for block in spill.blocks(len(ids), *arrays.values(), *columns.values()):
        before = arrays["ids"].searchsorted(ids[block])
        known = arrays["ids"].take(before, mode="clip") == ids[block]
        cells[block][known] = arrays["cells"][before[known]]
        for name, column in old.columns.items():
            column.take(before, axis=0, mode="clip", out=columns[name][block])
            columns[name][block][~known] = 0


def _read_missing(
    tx: Transaction, space: Space, table: ShiftTable, cells: Ints, columns: dict[str, NDArray[Any]]
) -> None:
    """Fill in the rows that had no vector yet, and note which of them have one now."""
    for block in spill.blocks(len(cells), table.rows, *columns.values()):
        missing = (cells[block] == _NOT_COMPUTED).nonzero()[0] + block.start
        rows = table.rows.take(missing)
        molecules, owners = np.unique(rows["molecule"], return_inverse=True)
        found: dict[int, bytes] = {}
        for some in chunks(molecules.tolist(), 4000):
            found.update(stored.read(tx, space.identity, some))
        data = [found.get(molecule) for molecule in molecules.tolist()]
        lengths = [-1 if own is None else len(own) // space.dtype.itemsize for own in data]
        sizes = np.array(lengths, int)
        states = np.select([sizes > 0, sizes == 0], [_UNASSIGNED, _NO_VECTOR], _NOT_COMPUTED)
        cells[missing] = states[owners]
        firsts, there = sizes.clip(0).cumsum() - sizes.clip(0), cells[missing] == _UNASSIGNED
        read = np.frombuffer(b"".join(filter(None, data)), space.dtype)
        read = read.take((firsts[owners] + classes_of(rows))[there])
        for name, column in columns.items():
            column[missing[there]] = read[name]


def _holds(derived: DerivedFile, **arrays: Ints) -> bool:
    return all(np.array_equal(derived.arrays[role], array) for role, array in arrays.items())


def indexed(
    ids: Ints, columns: dict[str, NDArray[Any]], cells: Ints, centres: Floats
) -> dict[str, NDArray[Any]]:
    vectors = columns["vector"]
    for block in spill.blocks(len(cells), vectors):
        unassigned = (cells[block] == _UNASSIGNED).nonzero()[0] + block.start
        cells[unassigned] = ann.exact(vectors[unassigned], centres, 1)[1][:, 0]
    return {
        "ids": ids,
        **{_COLUMN + name: column for name, column in columns.items()},
        "cells": cells,
        "centres": centres,
        "faiss": ann.build(centres, vectors, cells),
    }


def _sample(molecules: list[int]) -> Ints:
    """The molecules that the cells are fitted to.

    They are drawn by a hash, from those up to a round number, whatever their spectra's status.
    So edits and most ingests leave the sample, and with it the cells, as they are.
    """
    dropped_bits = max(len(molecules).bit_length() - 2, 0)
    older = np.array(molecules[: len(molecules) >> dropped_bits << dropped_bits], np.int64)
    drawn = scramble(older.astype(np.uint64)).argsort()[: int(_SAMPLE_FACTOR * len(older) ** 0.5)]
    return older[np.sort(drawn)]


def _centres(tx: Transaction, space: Space, nucleus: str, molecules: list[int]) -> Floats:
    tables = {
        molecule: np.frombuffer(data, space.dtype)["vector"]
        for molecule, data in stored.read(tx, space.identity, molecules)
    }
    sites = reading.resonating_classes(tx, nucleus, molecules)
    sample = np.array([tables[molecule][number] for molecule, number in sites], np.float32)
    sample = sample.reshape(-1, *space.dtype["vector"].shape)
    return ann.centroids(sample, max(len(sample) // _SAMPLE_PER_CELL, 1))
