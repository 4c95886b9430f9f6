"""The SOAP and FCHL19 spaces: descriptors of a geometry, projected to a storable width."""

import io
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from shiftdb._util.arrays import Ints, Table
from shiftdb._util.hashing import digest
from shiftdb.chem.structure import Structure
from shiftdb.errors import MissingDependencyError
from shiftdb.features.conformers import Conformer, Coordinates, from_file, generate
from shiftdb.features.soap import Soap

WIDTH = 128

Elements = NDArray[np.int64]
Descriptor = Callable[[Elements, Coordinates, int], NDArray[np.float64]]
"""Gives a row for each of the first so many atoms."""

# Width grows with the square of the channels, so rare elements share that of their group.
_CHANNELS = {
    1: [1],
    6: [6],
    7: [7],
    8: [8],
    9: [9],
    15: [15, 33, 51],
    16: [16, 34, 52],
    17: [17, 35, 53],
}
_OTHER = 14
_ELEMENTS = sorted([*_CHANNELS, _OTHER])
_CHANNEL_OF = np.full(119, _OTHER)
for _channel, _members in _CHANNELS.items():
    _CHANNEL_OF[_members] = _channel

_SOAP = Soap(
    tuple(_ELEMENTS), cutoff=5.0, width=0.3, half_weight=1.8, own_weight=1.0, radial=4, angular=3
)
_FCHL = {"nRs2": 24, "nRs3": 12, "rcut": 5.0, "acut": 5.0}


def _soap(elements: Elements, coordinates: Coordinates, heavy: int) -> NDArray[np.float64]:
    return _SOAP.power_spectra(elements, coordinates.astype(np.float64), np.arange(heavy))


def _fchl(elements: Elements, coordinates: Coordinates, heavy: int) -> NDArray[np.float64]:
    from qmllib.representations import generate_fchl19

    values: NDArray[np.float64] = generate_fchl19(
        elements, coordinates.astype(np.float64), elements=_ELEMENTS, **_FCHL
    )
    return values[:heavy]


@dataclass(frozen=True)
class GeometricSpace:
    name: str
    package: str
    descriptor: Descriptor
    options: dict[str, Any]

    dtype = np.dtype([("vector", "<f2", WIDTH)])

    def __reduce__(self) -> tuple[Any, ...]:
        return geometric_space, (self.name,)

    @property
    def available(self) -> bool:
        return find_spec(self.package) is not None

    @property
    def settings(self) -> dict[str, Any]:
        return {"channels": _CHANNEL_OF.tolist(), "layout": str(self.dtype), **self.options}

    @cached_property
    def _projection_file(self) -> bytes:
        return (files("shiftdb") / "data" / f"{self.name}-projection.npy").read_bytes()

    @cached_property
    def _projection(self) -> NDArray[np.float32]:
        """The first row is the mean of the projected descriptors."""
        matrix: NDArray[np.float32] = np.load(io.BytesIO(self._projection_file)).astype(np.float32)
        return matrix

    @cached_property
    def identity(self) -> str:
        return digest(json.dumps(self.settings).encode() + self._projection_file)

    def knows(self, nucleus: str) -> bool:
        return True

    def elements(self, nucleus: str) -> Sequence[str]:
        return ()

    def has_seen(self, skeletons: Ints) -> NDArray[np.bool_]:
        return np.zeros(len(skeletons), bool)

    def query_vectors(
        self, structures: Sequence[Structure], inputs: Sequence[Chem.Mol], conformers: int
    ) -> list[Table | None]:
        return [
            self.vectors_from(own, from_file(mol, own) or generate(own, conformers))
            for own, mol in zip(structures, inputs, strict=True)
        ]

    def describe(self, structure: Structure, ensemble: Sequence[Conformer]) -> NDArray[np.float32]:
        """Each symmetry class's descriptor, averaged over its atoms and the conformers."""
        if not self.available:
            raise MissingDependencyError(
                f"{self.name} needs the package {self.package}. On Apple silicon with macOS 15 or "
                'later, run pip install ".[fchl]"; elsewhere use soap or learned'
            )
        graph = structure.graph
        elements = _CHANNEL_OF[graph.elements + [1] * sum(graph.hydrogens)]
        values = sum(
            weight * self.descriptor(elements, coordinates, len(graph))
            for coordinates, weight in ensemble
        )
        members = np.equal.outer(
            range(len(structure.symmetry.representatives)), structure.symmetry.class_numbers
        )
        means = members / members.sum(axis=1, keepdims=True) @ values
        # The root keeps the nearest neighbours from drowning out the farther ones.
        damped: NDArray[np.float32] = (np.sign(means) * np.sqrt(np.abs(means))).astype(np.float32)
        return damped

    def vectors_from(self, structure: Structure, ensemble: Sequence[Conformer]) -> Table | None:
        if not ensemble:
            return None
        projected = self.describe(structure, ensemble) @ self._projection[1:] - self._projection[0]
        if not (np.abs(projected) < 1000).all():  # atoms on top of each other
            return None
        rows = np.zeros(len(projected), self.dtype)
        rows["vector"] = projected
        return rows


SPACES = {
    "soap": GeometricSpace("soap", "featomic", _soap, asdict(_SOAP)),
    "fchl": GeometricSpace("fchl", "qmllib", _fchl, _FCHL),
}


def geometric_space(name: str) -> GeometricSpace:
    return SPACES[name]
