"""What the search knows of a constitution in a tenth of a millisecond: rough shifts, and rarity."""

import io
import zipfile
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints
from shiftdb.encoder.sessions import session_for
from shiftdb.propose import atom_kinds
from shiftdb.propose.constitutions import NO_RING, Constitutions

FILE, NETWORK, COUNTS = "screen.zip", "network.onnx", "counts.npy"
CARBON_PPM, PROTON_PPM, HALF_GAP, CARBON_ERROR, PROTON_ERROR, ODDNESS = range(6)
"""The network's outputs for each atom. Oddness adds up to log odds against a real compound."""
COLUMNS = (len(atom_kinds.KINDS), 2 * 5 * 5 * 4, 10 * 10 * 5)
"""The values that each of its inputs can take."""
SLOTS = 1 << 22
COUNT_STEPS = 8
"""A count is stored as this many times log2(1 + count), in a byte."""

# By radius: the weight of an environment's rarity, and the count from which it is ordinary.
_WEIGHTS, _ORDINARY = np.array([0.4, 0.25, 0.15]), np.array([300, 100, 20])
_UNSEEN, _MACROCYCLE = 0.3, 6.0
_ATOMS_AT_ONCE = 1000  # their activations stay in the processor's cache


def slots_of(batch: Constitutions) -> Ints:
    """By radius, where each atom's environment is counted."""
    return (batch.environments & np.uint64(SLOTS - 1)).view(np.int64)


def inputs_of(batch: Constitutions) -> dict[str, Ints]:
    """The network's inputs, with a row for each atom. The last row stands for an empty slot."""
    rings = batch.ring_sizes.astype(np.int64)
    bonding = ((batch.kinds == atom_kinds.C) * 5 + batch.hydrogens.clip(max=4)) * 5 + batch.degrees
    columns = (
        batch.kinds,
        bonding * 4 + batch.unsaturations.clip(0, 3),
        (rings.min(axis=0) * 10 + (rings % NO_RING).max(axis=0)) * 5 + batch.ring_bonds,
    )
    atoms = np.stack(columns, axis=2) + np.cumsum([0, *COLUMNS[:-1]])
    return {"atoms": atoms.reshape(-1, 3), "neighbours": batch.neighbours.reshape(4, -1).T.copy()}


class Screen:
    def __init__(self, weights: bytes) -> None:
        self.weights = weights

    def part(self, name: str) -> bytes:
        return zipfile.ZipFile(io.BytesIO(self.weights)).read(name)

    @cached_property
    def _counts(self) -> NDArray[np.uint8]:
        return np.asarray(np.load(io.BytesIO(self.part(COUNTS))))

    @cached_property
    def _costs(self) -> Floats:
        counts = 2 ** (np.arange(256) / COUNT_STEPS) - 1 + _UNSEEN
        return np.asarray(_WEIGHTS[:, None] * np.log1p(_ORDINARY[:, None] / counts), np.float32)

    @cached_property
    def _session(self) -> Any:
        return session_for(self.part(NETWORK))

    def atom_rarities(self, batch: Constitutions) -> Floats:
        """How seldom each atom's surroundings occur in known compounds."""
        counts = self._counts.take(slots_of(batch))
        costs = sum(own.take(at) for own, at in zip(self._costs, counts, strict=True))
        return np.asarray(costs * (batch.kinds > 0))

    def rarities(self, batch: Constitutions) -> Floats:
        """The same for whole constitutions, whose macrocycles no atom shows."""
        return np.asarray(self.atom_rarities(batch).sum(axis=1) + _MACROCYCLE * batch.macrocycles())

    def outputs(self, batch: Constitutions) -> Floats:
        """Run the network. The axes are constitution, atom and output."""
        inputs, width = inputs_of(batch), batch.kinds.shape[1]
        step, parts = _ATOMS_AT_ONCE // width * width, [np.zeros((0, ODDNESS + 1), np.float32)]
        for start in range(0, batch.kinds.size, step):
            atoms = inputs["atoms"][start : start + step]
            around = np.minimum(inputs["neighbours"][start : start + step] - start, len(atoms))
            parts += self._session.run(None, {"atoms": atoms, "neighbours": around})
        return np.concatenate(parts).reshape(len(batch), width, ODDNESS + 1)


@cache
def shipped_screen() -> Screen:
    return Screen((files("shiftdb") / "data" / FILE).read_bytes())
