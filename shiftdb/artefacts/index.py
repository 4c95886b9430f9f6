"""The vectors of one reference in one space, and the FAISS index over them.

The index is a function of the database's content, not of the order of changes that led there.
So every process, and a restored backup, finds the same neighbours.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb.artefacts import ann
from shiftdb.artefacts.files import Artefact
from shiftdb.artefacts.reference import Reference
from shiftdb.features.hose import scramble
from shiftdb.features.space import Space
from shiftdb.observations import Table, classes_of
from shiftdb.store import vectors as stored
from shiftdb.store.connection import Transaction
from shiftdb.workers import chunks

Ints = NDArray[np.int64]

# In place of a cell number.
_NOT_COMPUTED, _NO_VECTOR, _UNASSIGNED = -3, -2, -1
_SAMPLE_PER_CELL = 24


@dataclass(frozen=True, eq=False)
class VectorIndex:
    artefact: Artefact

    @property
    def vectors(self) -> Table:
        """One for each row of the reference."""
        return self.artefact.arrays["vectors"]

    @cached_property
    def present(self) -> NDArray[np.bool_]:
        present: NDArray[np.bool_] = self.artefact.arrays["cells"] >= 0
        return present

    @cached_property
    def pending(self) -> int:
        """Rows whose vectors `shiftdb rebuild` has yet to compute."""
        return int((self.artefact.arrays["cells"] == _NOT_COMPUTED).sum())

    @cached_property
    def searcher(self) -> ann.Searcher:
        """Its labels are positions in the reference."""
        return ann.Searcher(self.artefact.arrays["faiss"])


def refreshed_index(
    tx: Transaction, reference: Reference, space: Space, old: Artefact | None
) -> Artefact:
    rows, stamp = reference.rows, reference.artefact.stamp
    ids = rows["id"].copy()
    cells = np.full(len(ids), _NOT_COMPUTED)
    vectors = np.zeros(len(ids), space.dtype)
    if old:
        _, now, before = np.intersect1d(ids, old.arrays["ids"], True, return_indices=True)
        cells[now], vectors[now] = old.arrays["cells"][before], old.arrays["vectors"][before]

    missing = (cells == _NOT_COMPUTED).nonzero()[0]
    missing = missing[rows["molecule"][missing].argsort(kind="stable")]
    molecules, starts = np.unique(rows["molecule"][missing], return_index=True)
    places = dict(zip(molecules.tolist(), np.split(missing, starts[1:]), strict=False))
    classes = classes_of(rows)
    for some in chunks(places, 4000):
        for molecule, data in stored.read(tx, space.identity, some):
            own = places[molecule]
            cells[own] = _UNASSIGNED if data else _NO_VECTOR
            if data:
                vectors[own] = np.frombuffer(data, space.dtype)[classes[own]]
    if old and all(np.array_equal(old.arrays[k], v) for k, v in (("ids", ids), ("cells", cells))):
        return Artefact(stamp, old.arrays)
    return Artefact(stamp, indexed(ids, vectors, cells, old))


def indexed(
    ids: Ints, vectors: Table, cells: Ints, old: Artefact | None = None
) -> dict[str, NDArray[Any]]:
    present = (cells >= _UNASSIGNED).nonzero()[0]
    sample, cell_count = _sample(ids, present)
    if old and np.array_equal(ids[sample], old.arrays["sample"]):
        centres = old.arrays["centres"]
    else:
        centres = ann.centroids(vectors["vector"][sample], cell_count)
        cells[present] = _UNASSIGNED
    unassigned = (cells == _UNASSIGNED).nonzero()[0]
    for part in np.array_split(unassigned, len(unassigned) // 50_000 + 1):
        cells[part] = ann.exact(vectors["vector"][part], centres, 1)[1][:, 0]
    return {
        "ids": ids,
        "vectors": vectors,
        "cells": cells,
        "sample": ids[sample],
        "centres": centres,
        "faiss": ann.build(centres, vectors["vector"][present], cells[present], present),
    }


def _sample(ids: Ints, present: Ints) -> tuple[Ints, int]:
    """The rows that the cells are fitted to, and how many cells.

    They are drawn by a hash, from those up to a round id: corrected values and most ingests
    then leave the sample, and with it the cells, as they are.
    """
    if len(present) <= ann.EXACT_UP_TO:
        return present[:0], 1
    first, span = int(ids[present[0]]), int(ids[present[-1]] - ids[present[0]])
    leading_bits = max(span.bit_length() - 2, 0)
    older = present[ids[present] - first <= span >> leading_bits << leading_bits]
    if len(older) < len(present) // 4:
        older = present
    cell_count = 2 << (len(older).bit_length() // 2)
    stride = 1 << max((len(older) // (cell_count * _SAMPLE_PER_CELL)).bit_length() - 1, 0)
    return older[scramble(ids[older].astype(np.uint64)) % np.uint64(stride) == 0], cell_count
