"""The sites that a model is fitted to."""

from dataclasses import dataclass

import numpy as np

from shiftdb.features.crystal import Doubles, Ints
from shiftdb.solids.space import Vectors


@dataclass(frozen=True, eq=False)
class Lessons:
    vectors: Vectors
    values: Doubles
    solids: Ints
    folds: Ints
    kinds: Ints
    """Of the columns of `features`."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, sites: Ints) -> "Lessons":
        columns = (self.values[sites], self.solids[sites], self.folds[sites])
        return Lessons(self.vectors[sites], *columns, self.kinds)

    def error(self, predicted: Doubles) -> float:
        return float(np.abs(self.values - predicted).mean())
