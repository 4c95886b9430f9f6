"""The changes that turn a constitution into an isomer, drawn at random for many at once."""

from typing import NamedTuple

import numpy as np

from shiftdb._util.arrays import Floats, Ints
from shiftdb.propose.atom_kinds import LOWEST_VALENCE
from shiftdb.propose.constitutions import BITS, NO_RING, Constitutions


class Edit(NamedTuple):
    """In terms of the path a-b-e, the bond c-d and the atoms f and g. Each pair is two letters."""

    share: float
    broken: str = ""
    formed: str = ""
    hydrogens: str = ""
    """From the first atom to the second."""
    exchanged: str = ""
    in_ring: bool = False
    """The bond a-b is drawn from the rings."""


# The shares were set by judgement.
EDITS = (
    Edit(16, broken="ab cd", formed="ad cb"),  # exchange the ends of two bonds
    Edit(22, broken="ab", formed="af", hydrogens="fb"),  # move a group
    Edit(6, broken="ab", formed="af"),  # the same with a double bond
    Edit(10, exchanged="af"),
    Edit(10, broken="ab be cd", formed="ae cb bd"),  # move an atom into another bond
    Edit(5, broken="ab be", formed="ae bf", hydrogens="fb"),  # or make it a substituent
    Edit(5, broken="ab cd", formed="ca ad", hydrogens="ab"),  # the reverse
    Edit(5, broken="ab", formed="fg", hydrogens="fa gb"),  # move a group, and hang it otherwise
    Edit(3, broken="ab", formed="fg", hydrogens="fa gb", in_ring=True),  # move a ring
    Edit(4, hydrogens="fg"),  # tautomers, and allylic shifts
    Edit(3, hydrogens="ac bd"),  # move a double bond
    Edit(3, formed="fg", hydrogens="fa gb"),  # a double bond for a ring
    Edit(3, broken="ab", hydrogens="ca db", in_ring=True),  # the reverse
    Edit(2, formed="fg"),
    Edit(2, formed="fg", hydrogens="fa"),
    Edit(1, broken="ab", in_ring=True),
    Edit(2, broken="ab", hydrogens="fa", in_ring=True),
)
_LETTERS = "abecdfg"
_RING_BOND = 0.3  # how readily a ring is cut, beside a chain


def _pairs(field: str) -> Ints:
    """By step and edit, the places of a pair's letters; -1 where the edit has no such step."""
    texts = [getattr(edit, field).split() for edit in EDITS]
    table = np.full((max(map(len, texts)), len(EDITS), 2), -1)
    for number, pairs in enumerate(texts):
        for step, pair in enumerate(pairs):
            table[step, number] = [_LETTERS.index(letter) for letter in pair]
    return table


_STEPS = {field: _pairs(field) for field in ("broken", "formed", "hydrogens", "exchanged")}
_SHARES = np.array([edit.share for edit in EDITS]) / sum(edit.share for edit in EDITS)
_IN_RING = np.array([edit.in_ring for edit in EDITS])


def edited(
    parents: Constitutions, blame: Floats, count: int, random: np.random.Generator
) -> tuple[Constitutions, Ints]:
    """Try `count` edits of each, most where `blame` is. Returns sound ones and their parents."""
    owners = np.arange(len(parents)).repeat(count)
    edits = random.choice(len(EDITS), len(owners), p=_SHARES)
    atoms = _atoms(parents, blame * (parents.kinds > 0), owners, _IN_RING[edits], random)
    kinds, hydrogens, links = (
        parents.kinds[owners],
        parents.hydrogens[owners],
        parents.links[owners],
    )
    sound = np.ones(len(owners), bool)
    for field, steps in _STEPS.items():
        for pairs in steps[:, edits]:
            rows = (pairs[:, 0] >= 0).nonzero()[0]
            one, other = atoms[pairs[rows].T, rows]
            sound[rows] &= one != other
            if field in ("broken", "formed"):
                sound[rows] &= (links[rows, one] & BITS[other] > 0) == (field == "broken")
                links[rows, one] ^= BITS[other]
                links[rows, other] ^= BITS[one]
                continue
            moved = np.int8(1)
            if field == "exchanged":
                kinds[rows, one], kinds[rows, other] = kinds[rows, other], kinds[rows, one]
                moved = LOWEST_VALENCE[kinds[rows, other]] - LOWEST_VALENCE[kinds[rows, one]]
                sound[rows] &= kinds[rows, one] != kinds[rows, other]
            hydrogens[rows, one] -= moved
            hydrogens[rows, other] += moved
    kept = (sound & (hydrogens >= 0).all(axis=1)).nonzero()[0]
    children = Constitutions(kinds[kept], hydrogens[kept], links[kept])
    for test in (Constitutions.may_exist, Constitutions.is_connected):
        passed = test(children)
        children, kept = children[passed], kept[passed]
    return children, owners[kept]


def _atoms(
    parents: Constitutions, blame: Floats, owners: Ints, in_ring: Ints, random: np.random.Generator
) -> Ints:
    """Draw an atom for each of the letters."""
    count, width = parents.kinds.shape
    ends = (parents.neighbours % width).transpose(1, 2, 0)
    is_ring = parents.ring_sizes < NO_RING
    bonds = (blame + parents.around(blame)) * (parents.neighbours < count * width)

    def drawn(weights: Floats) -> Ints:
        """A column of each owner's row."""
        sums = (weights + 1e-9).cumsum(axis=1)
        sums = sums / sums[:, -1:] + np.arange(count)[:, None]
        places = sums.ravel().searchsorted(owners + random.random(len(owners)))
        return np.asarray(places % weights.shape[1])

    def bond(weights: Floats) -> Ints:
        atom, slot = np.divmod(drawn(weights.transpose(1, 2, 0).reshape(count, -1)), len(weights))
        return np.stack([atom, ends[owners, atom, slot]])

    usual = bonds * np.where(is_ring, _RING_BOND, 1)
    a, b = np.where(in_ring, bond(bonds * is_ring), bond(usual))
    slots = (random.random(len(owners)) * parents.degrees[owners, b]).astype(int)
    return np.stack([a, b, ends[owners, b, slots], *bond(usual), drawn(blame), drawn(blame)])
