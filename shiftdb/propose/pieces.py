"""The parts of other compounds whose shifts match some of a sample's peaks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from shiftdb._util.arrays import Floats, Ints
from shiftdb.propose import atom_kinds
from shiftdb.propose.constitutions import BITS, NO_RING, Constitutions
from shiftdb.propose.misfit import Misfit
from shiftdb.propose.molecules import atoms_in, pi_bonds

HYDROGEN = atom_kinds.PAD
"""In a count by kind, the place of the hydrogens."""
# By judgement: a carbon's misfit up to which it speaks for its piece, and how often a sound bond is
# cut, so that pieces come in every size.
_TELLING, _TOLERATED, _CUT = 3.5, (2.0, 5.0), 0.25


class Piece(NamedTuple):
    kinds: list[int]
    hydrogens: list[int]
    links: list[int]
    open_valences: list[int]
    gains: dict[int, float]
    """For each 13C peak that it explains, how well."""


@dataclass(frozen=True, eq=False)
class Pieces:
    pieces: Sequence[Piece]
    peaks: int

    @cached_property
    def counts(self) -> Ints:
        """Each piece's atoms by kind, and last its rings and π bonds."""
        counts = np.zeros((len(self.pieces), len(atom_kinds.KINDS) + 1), np.int64)
        for own, piece in zip(counts, self.pieces, strict=True):
            own[:-1] = np.bincount(piece.kinds, minlength=len(own) - 1)
            own[HYDROGEN] = sum(piece.hydrogens)
            own[-1] = unsaturation_of(own[:-1], sum(piece.open_valences))
        return counts

    @cached_property
    def gains(self) -> Floats:
        gains = np.zeros((len(self.pieces), self.peaks), np.float32)
        for own, piece in zip(gains, self.pieces, strict=True):
            own[list(piece.gains)] = list(piece.gains.values())
        return gains


def unsaturation_of(counts: Ints, open_valences: int = 0) -> float:
    """The double-bond equivalents, with every atom in its lowest valence."""
    spare = counts[1:] @ (atom_kinds.LOWEST_VALENCE[1:] - 2) - counts[HYDROGEN] - open_valences
    return float(1 + spare / 2)


def pieces_of(
    batch: Constitutions, outputs: Floats, misfit: Misfit, tries: int, random: np.random.Generator
) -> list[Piece]:
    """Take the ill-fitting atoms out of each constitution, and cut some bonds of its chains."""
    costs, places = misfit.by_atom(batch, outputs)
    partners = BITS[batch.neighbours % batch.kinds.shape[1]]
    in_rings = (partners * (batch.ring_sizes < NO_RING)).sum(axis=0)
    # A carbonyl's oxygen or a halogen goes with its carbon, whose shift is all that shows it.
    ends = batch.mask_of((batch.degrees == 1) & (batch.kinds != atom_kinds.C))
    firm = in_rings | np.where(ends & BITS[: batch.kinds.shape[1]], batch.links, batch.links & ends)
    found: dict[int, Piece] = {}
    for row, links in enumerate(batch.links.tolist()):
        if (multiple := pi_bonds(links, batch.unsaturations[row].tolist())) is None:
            continue
        whole = (batch.kinds[row].tolist(), batch.hydrogens[row].tolist(), links)
        misfits, peaks = costs[row].tolist(), places[row].tolist()
        names = batch.environments[1, row].tolist()
        rings, held = in_rings[row].tolist(), firm[row].tolist()
        for _ in range(tries):
            sound = int(BITS[: len(links)][costs[row] < random.uniform(*_TOLERATED)].sum())
            for atoms in _components(links, held, _without_stumps(sound, rings), random):
                if (name := sum(names[atom] for atom in atoms)) not in found and len(atoms) > 1:
                    gains = {
                        peaks[a]: max(_TELLING - misfits[a], 0) for a in atoms if peaks[a] >= 0
                    }
                    found[name] = _piece(*whole, multiple, atoms, gains)
    return list(found.values())


def _without_stumps(sound: int, rings: list[int]) -> int:
    """Drop the ring atoms whose ring has lost an atom."""
    while stumps := sum(
        1 << atom
        for atom in atoms_in(sound)
        if rings[atom] and (rings[atom] & sound).bit_count() < 2
    ):
        sound ^= stumps
    return sound


def _components(
    links: list[int], firm: list[int], left: int, random: np.random.Generator
) -> Iterator[list[int]]:
    cuts = (random.random(len(links)) < _CUT).tolist()
    while left:
        atoms = [(left & -left).bit_length() - 1]
        left &= left - 1
        for atom in atoms:
            for other in atoms_in(links[atom] & left):
                if firm[atom] >> other & 1 or not cuts[max(atom, other)]:
                    atoms.append(other)
                    left ^= 1 << other
        yield atoms


def _piece(
    kinds: list[int],
    hydrogens: list[int],
    links: list[int],
    multiple: list[tuple[int, int]],
    atoms: list[int],
    gains: dict[int, float],
) -> Piece:
    place, inside = {atom: n for n, atom in enumerate(atoms)}, sum(1 << atom for atom in atoms)
    opened = [(links[atom] & ~inside).bit_count() for atom in atoms]
    for one, other in multiple:
        if (one in place) != (other in place):
            opened[place[one if one in place else other]] += 1
    return Piece(
        [kinds[atom] for atom in atoms],
        [hydrogens[atom] for atom in atoms],
        [sum(1 << place[other] for other in atoms_in(links[atom] & inside)) for atom in atoms],
        opened,
        gains,
    )
