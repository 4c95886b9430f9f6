"""Constitutions that have been scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftdb._util.arrays import Floats, Table
from shiftdb.propose.constitutions import Constitutions, stacked

ENTRY = np.dtype(
    [
        ("identity", "u8"),
        ("cost", "f4"),  # what the search lowers: a weighted sum of the next six
        ("misfit", "f4"),
        ("rarity", "f4"),
        ("oddness", "f4"),
        ("distance", "f4"),  # from the chemist's structure
        (
            "retyped",
            "f4",
        ),  # that structure's atoms that it lacks, or has with other hydrogens
        ("handicap", "f4"),  # of its formula
        ("usual_oddness", "f4"),  # likewise, as the network compares only isomers
        ("visits", "f4"),  # how often its edits were tried
    ]
)


@dataclass(frozen=True, eq=False)
class Pool:
    batch: Constitutions
    outputs: Floats
    """The screening network's."""
    entries: Table

    def __len__(self) -> int:
        return len(self.entries)

    def __getitem__(self, rows: Any) -> "Pool":
        return Pool(self.batch[rows], self.outputs[rows], self.entries[rows])

    @classmethod
    def joined(cls, pools: Sequence["Pool"]) -> "Pool":
        batch = Constitutions.joined([pool.batch for pool in pools])
        outputs = stacked([pool.outputs for pool in pools], batch.kinds.shape[1])
        return cls(batch, outputs, np.concatenate([pool.entries for pool in pools]))

    def best(self, count: int) -> "Pool":
        """The cheapest distinct ones in order, no wider than they need be."""
        order = self.entries["cost"].argsort(kind="stable")
        firsts = np.unique(self.entries["identity"][order], return_index=True)[1]
        best = self[order[np.sort(firsts)[:count]]]
        batch = best.batch.trimmed()
        return Pool(batch, best.outputs[:, : batch.kinds.shape[1]], best.entries)
