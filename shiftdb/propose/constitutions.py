"""Many constitutions as arrays: which atoms are bonded, and where the hydrogens are.

Bond orders follow from those, so they are not stored, and Kekulé forms need no telling apart.
Sets of atoms are bit masks. RDKit would take a hundred times as long over each candidate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Ints
from shiftdb.features.hose import scramble
from shiftdb.propose import atom_kinds
from shiftdb.propose.atom_kinds import MAX_NEIGHBOURS, VALENCE

MAX_ATOMS = 64
"""Without hydrogens: the bits of a mask."""
BITS = np.uint64(1) << np.arange(MAX_ATOMS, dtype=np.uint64)
NO_RING = 9
"""In place of a ring's size, for chains and for rings of over eight atoms."""
_RADIUS = 5

Masks = NDArray[np.uint64]
Small = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Constitutions:
    """Each array has a row for each constitution and a column for each atom."""

    kinds: Small
    hydrogens: Small
    links: Masks

    def __len__(self) -> int:
        return len(self.kinds)

    def __getitem__(self, rows: Any) -> "Constitutions":
        part = Constitutions(self.kinds[rows], self.hydrogens[rows], self.links[rows])
        for name in ("unsaturations", "shells", "ring_sizes", "environments"):
            if (known := vars(self).get(name)) is not None:
                vars(part)[name] = known[..., rows, :]
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return Constitutions, (self.kinds, self.hydrogens, self.links)

    @classmethod
    def joined(cls, parts: Sequence["Constitutions"]) -> "Constitutions":
        """All their rows, padded to the widest."""
        width = max(part.kinds.shape[1] for part in parts)
        names = ("kinds", "hydrogens", "links")
        return cls(*(stacked([getattr(p, name) for p in parts], width) for name in names))

    def trimmed(self) -> "Constitutions":
        """Without the columns that only pad."""
        width = int((self.kinds > 0).sum(axis=1).max(initial=1))
        return Constitutions(
            self.kinds[:, :width], self.hydrogens[:, :width], self.links[:, :width]
        )

    @cached_property
    def degrees(self) -> Small:
        return np.bitwise_count(self.links).view(np.int8)

    @cached_property
    def neighbours(self) -> Ints:
        """For each of four slots, a place in the flattened atoms; one past the end if empty."""
        count, width = self.kinds.shape
        places = np.empty((MAX_NEIGHBOURS, count, width), np.int64)
        starts, left = width * np.arange(count)[:, None], self.links
        for slot in range(MAX_NEIGHBOURS):
            below = left - BITS[0]
            places[slot] = np.where(left, np.bitwise_count(below & ~left) + starts, count * width)
            left = left & below
        return places

    def around(self, values: NDArray[Any], empty: int = 0) -> NDArray[Any]:
        """The values of each atom's neighbours, by slot."""
        return np.append(values, values.dtype.type(empty)).take(self.neighbours)

    @cached_property
    def unsaturations(self) -> Small:
        """The π bonds that each atom needs. Nitro and azide nitrogens count as pentavalent."""
        connections = self.degrees + self.hydrogens
        found: Small = VALENCE[self.kinds, connections] - connections
        is_nitrogen, bare = self.kinds == atom_kinds.N, connections == 1
        oxide = (self.links & self.mask_of(bare & (self.kinds == atom_kinds.O))) > 0
        azide = (self.links & self.mask_of(bare & is_nitrogen)) > 0
        pentavalent = is_nitrogen & np.where(connections == 2, azide, oxide & (connections > 2))
        return np.asarray(found + np.int8(2) * pentavalent)

    def mask_of(self, chosen: NDArray[np.bool_]) -> Masks:
        """The chosen atoms of each row, as a column of masks."""
        mask: Masks = (chosen * BITS[: chosen.shape[1]]).sum(axis=1, keepdims=True)
        return mask

    def may_exist(self) -> NDArray[np.bool_]:
        """Whether every valence can be met, as far as the neighbours show."""
        needed = self.unsaturations
        offered = sum(np.bitwise_count(self.links & self.mask_of(needed > n)) for n in range(2))
        sound = (needed >= 0) & (needed <= offered) & (self.degrees <= MAX_NEIGHBOURS)
        return np.asarray((sound & (self.hydrogens >= 0) & (self.hydrogens < 4)).all(axis=1))

    def is_connected(self) -> NDArray[np.bool_]:
        reached, links = np.ones(len(self), np.uint64), self.links.T.copy()
        order = [*range(len(links)), *reversed(range(len(links)))]
        while True:
            before = reached.copy()
            for atom in order:
                reached |= links[atom] * ((reached & BITS[atom]) > 0)
            if np.array_equal(before, reached):
                return np.asarray(reached == self.mask_of(self.kinds > 0)[:, 0])

    @cached_property
    def shells(self) -> Masks:
        """The atoms at exactly one, two, three and four bonds from each."""
        shells, seen = [self.links], self.links | BITS[: self.links.shape[1]]
        for _ in range(3):
            shells.append(np.bitwise_or.reduce(self.around(shells[-1])) & ~seen)
            seen |= shells[-1]
        return np.stack(shells)

    @cached_property
    def ring_sizes(self) -> Small:
        """By slot, the smallest ring that each bond is in."""
        sizes = np.full(self.neighbours.shape, NO_RING, np.int8)
        for steps in (3, 2, 1):
            theirs = self.around(self.shells[steps - 1])
            # Two bonds lead to an even ring's far atom; an odd ring's is as far from both ends.
            a, b, c, d = via = theirs & self.shells[steps]
            sizes[(via & (a & b | c & d | (a | b) & (c | d))) > 0] = 2 * steps + 2
            sizes[(theirs & self.shells[steps - 1]) > 0] = 2 * steps + 1
        return sizes

    @cached_property
    def ring_bonds(self) -> Small:
        return np.asarray((self.ring_sizes < NO_RING).sum(axis=0, dtype=np.int8))

    def macrocycles(self) -> Ints:
        """The number of rings of over eight atoms."""
        in_ring = self.ring_sizes < NO_RING
        own = np.broadcast_to(np.arange(self.kinds.shape[1], dtype=np.int8), self.kinds.shape)
        lowest, outside = own, ~in_ring * np.int8(MAX_ATOMS)
        while True:
            spread = np.minimum(lowest, (self.around(lowest) | outside).min(axis=0))
            if np.array_equal(spread, lowest):
                break
            lowest = spread
        # Ring systems and chain atoms would form a tree.
        units = ((lowest == own) & (self.kinds > 0)).sum(axis=1)
        return np.asarray((self.degrees - self.ring_bonds).sum(axis=1) // 2 - units + 1)

    @cached_property
    def environments(self) -> Masks:
        """A hash of each atom's surroundings at radius 0, 1 and 2."""
        label = self.kinds.astype(np.uint64)
        for part in (self.hydrogens, self.degrees, self.ring_sizes.min(axis=0), self.ring_bonds):
            label = label << np.uint64(4) | part.astype(np.uint64)
        first = self._widened(zeroth := scramble(label))
        return np.stack([zeroth, first, self._widened(first)])

    def _widened(self, hashes: Masks) -> Masks:
        return scramble(hashes * np.uint64(3) + self.around(hashes).sum(axis=0))

    def identities(self) -> Masks:
        """A hash of each constitution, whatever the order of its atoms."""
        hashes = self.environments[2]
        for _ in range(2, _RADIUS):
            hashes = self._widened(hashes)
        return np.asarray((hashes * (self.kinds > 0)).sum(axis=1))


def stacked(parts: Sequence[NDArray[Any]], width: int) -> NDArray[Any]:
    """Join arrays by their rows, with their second axis padded with zeros."""
    joined = np.zeros((sum(map(len, parts)), width, *parts[0].shape[2:]), parts[0].dtype)
    row = 0
    for part in parts:
        joined[row : row + len(part), : part.shape[1]] = part[:, :width]
        row += len(part)
    return joined
