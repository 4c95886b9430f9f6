"""The vector space of one element in one data set."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats
from shiftdb._util.hashing import digest
from shiftdb.features.geometric import WIDTH
from shiftdb.solids.periodic import DESCRIPTOR_VERSION, Describer

Vectors = NDArray[np.void]

_MAX_PROJECTED = 4000
_TINY = 1e-3


@dataclass(frozen=True, eq=False)
class SiteSpace:
    """`features` are the scaled descriptor, which the models read; `vector` is searched."""

    name: str
    describer: Describer
    centre: Floats
    scale: Floats
    axes: NDArray[np.float16]

    @classmethod
    def fitted(cls, name: str, describer: Describer, parts: Sequence[Floats]) -> Self:
        stride = sum(map(len, parts)) // _MAX_PROJECTED + 1
        sample = np.concatenate([descriptors[::stride] for descriptors in parts])
        centre, deviation = sample.mean(axis=0), sample.std(axis=0)
        scale = np.ones_like(centre)
        for block, weight in describer.blocks(len(centre)):
            # What does not vary in the data must not have its rounding errors blown up.
            floor = _TINY * (deviation[block].max() + _TINY * (1 + np.abs(centre[block]).max()))
            # Halfway to equal variances: small columns are heard, and noise is not.
            damping = 1 / np.sqrt(deviation[block] + floor)
            total = np.linalg.norm((deviation[block] + floor) * damping)
            scale[block] = weight * damping / total
        axes = _principal_axes((sample - centre) * scale, WIDTH - 1)
        return cls(name, describer, centre, scale, axes.astype(np.float16))

    @property
    def settings(self) -> dict[str, Any]:
        layout = {"channels": self.describer.leaders, "layout": str(self.dtype)}
        return {"version": DESCRIPTOR_VERSION, **layout, **asdict(self.describer.soap)}

    @cached_property
    def identity(self) -> str:
        arrays = b"".join(array.tobytes() for array in (self.centre, self.scale, self.axes))
        return digest(json.dumps([self.name, self.settings]).encode() + arrays)

    @property
    def dtype(self) -> np.dtype[np.void]:
        return self._layout("<f2")

    def vectors(self, descriptors: Floats) -> Vectors:
        """Returns the sites' rows in single precision; they are stored in half."""
        rows = np.zeros(len(descriptors), self._layout("<f4"))
        rows["features"] = features = (descriptors - self.centre) * self.scale
        axes = self.axes.astype(np.float32)
        rows["vector"][:, : len(axes)] = projected = features @ axes.T
        # The length of what the axes miss shows an environment that the data has none of.
        rows["vector"][:, -1] = np.linalg.norm(features - projected @ axes, axis=1)
        return rows

    def _layout(self, number: str) -> np.dtype[np.void]:
        return np.dtype([("vector", number, WIDTH), ("features", number, len(self.centre))])


def _principal_axes(rows: Floats, count: int) -> Floats:
    """Up to `count` directions of most variance, by subspace iteration from a seeded start."""
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count + 10), np.float32)
    for _ in range(3):
        basis = rows.T @ np.linalg.qr(rows @ basis).Q
    return np.asarray(np.linalg.svd(basis.T, full_matrices=False).Vh[:count])
