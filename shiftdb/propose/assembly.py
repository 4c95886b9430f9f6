"""Putting a constitution of a given formula together from pieces, and single atoms for the rest."""

import random
from collections.abc import Sequence

import numpy as np

from shiftdb._util.arrays import Ints
from shiftdb.propose import atom_kinds
from shiftdb.propose.molecules import Constitution, atoms_in
from shiftdb.propose.pieces import HYDROGEN, Piece, Pieces, unsaturation_of

# By judgement: what a piece pays for each carbon that it uses up, and the chance in its choice.
_PRICE, _CHANCE, _MAX_PIECES = 1.2, 1.5, 8
# How readily two atoms are joined once more, by the bonds between them: a π bond, or a ring.
_CLOSURES = (0, 1.0, 0.02, 0.02, 0.5, 0.7, 0.1)
_DIOXIDES = ((atom_kinds.S, 2, 0.6), (atom_kinds.N, 1, 0.2))  # with open valences, and how often
_PIECES_FIRST = 6.0  # an open valence of a piece had an atom on it, and not a hydrogen


def assembled(
    formula: Ints, pieces: Pieces, count: int, generator: np.random.Generator
) -> list[Constitution]:
    """Try to make `count` constitutions. `formula` has the atoms by kind."""
    left = np.tile(np.append(formula, unsaturation_of(formula)), (count, 1))
    usable = ((pieces.counts <= left[0]).all(axis=1)).nonzero()[0]
    counts, gains = pieces.counts[usable], pieces.gains[usable]
    price = _PRICE * counts[:, atom_kinds.C] * min(pieces.peaks / formula[atom_kinds.C], 1)
    unexplained = np.ones((count, pieces.peaks), np.float32)
    chosen: list[list[Piece]] = [[] for _ in range(count)]
    previous = np.zeros((count, len(usable)), bool)
    for _ in range(_MAX_PIECES if len(usable) else 0):
        worth = unexplained @ gains.T - price
        # Where there are more carbons than peaks, a piece may well be there twice.
        spare = left[:, atom_kinds.C] - unexplained.sum(axis=1)
        worth[previous & (counts[:, atom_kinds.C] <= spare[:, None])] = 2 * _CHANCE
        for kind in counts.any(axis=0).nonzero()[0]:
            worth[counts[:, kind] > left[:, kind, None]] = -np.inf
        keys = worth - _CHANCE * np.log(generator.standard_exponential(worth.shape, "f4") + 1e-9)
        picks = np.where(worth > 0, keys, -np.inf).argmax(axis=1)
        rows = (worth[np.arange(count), picks] > 0).nonzero()[0]
        left[rows] -= counts[picks[rows]]
        unexplained[rows] *= gains[picks[rows]] == 0
        previous[rows, picks[rows]] = True
        for row in rows.tolist():
            chosen[row].append(pieces.pieces[usable[picks[row]]])
    chance = random.Random(int(generator.integers(2**32)))
    tried = (
        _joined([*own, *_left_over(rest, chance)], rest[HYDROGEN], chance)
        for own, rest in zip(chosen, left[:, :-1].astype(int).tolist(), strict=True)
    )
    return [one for one in tried if one]


def _left_over(counts: list[int], chance: random.Random) -> list[Piece]:
    """Single atoms; by chance also sulfonyl and nitro groups, which no few edits would make."""
    parts = []
    for kind, open_valence, share in _DIOXIDES:
        while counts[kind] and counts[atom_kinds.O] > 1 and chance.random() < share:
            counts[kind] -= 1
            counts[atom_kinds.O] -= 2
            kinds = [kind, atom_kinds.O, atom_kinds.O]
            parts.append(Piece(kinds, [0, 0, 0], [0b110, 1, 1], [open_valence, 0, 0], {}))
    return parts + [
        Piece([kind], [0], [0], [int(atom_kinds.LOWEST_VALENCE[kind])], {})
        for kind, count in enumerate(counts)
        for _ in range(count * (kind != HYDROGEN))
    ]


def _joined(parts: Sequence[Piece], hydrogens: int, chance: random.Random) -> Constitution | None:
    """Join the parts into a tree, then add rings and π bonds until only the hydrogens are left."""
    whole = Constitution([], [], [])
    opened: list[int] = []
    keenness: list[float] = []

    def pick(atoms: Sequence[int], factors: Sequence[float] = ()) -> int | None:
        weights = [opened[atom] * keenness[atom] for atom in atoms]
        weights = [w * f for w, f in zip(weights, factors, strict=True)] if factors else weights
        return chance.choices(atoms, weights)[0] if any(weights) else None

    def bond(one: int, other: int) -> None:
        whole.links[one] |= 1 << other
        whole.links[other] |= 1 << one
        opened[one] -= 1
        opened[other] -= 1

    for part in sorted(parts, key=lambda part: (sum(part.open_valences) < 2, chance.random())):
        start = len(opened)
        whole.kinds.extend(part.kinds)
        whole.hydrogens.extend(part.hydrogens)
        whole.links.extend(mask << start for mask in part.links)
        opened += part.open_valences
        keenness += [_PIECES_FIRST if len(part.kinds) > 1 else 1] * len(part.kinds)
        if start:
            one, other = pick(range(start)), pick(range(start, len(opened)))
            if one is None or other is None:
                return None
            bond(one, other)
    for _ in range(sum(opened)):
        if sum(opened) <= hydrogens or (one := pick(range(len(opened)))) is None:
            break
        distances = _distances(whole.links, one)
        if (other := pick([*distances], [_CLOSURES[d] for d in distances.values()])) is not None:
            bond(one, other)
    if sum(opened) != hydrogens:
        return None
    return whole._replace(hydrogens=[*map(sum, zip(whole.hydrogens, opened, strict=True))])


def _distances(links: list[int], start: int) -> dict[int, int]:
    distances, seen, shell = {start: 0}, 1 << start, [start]
    for distance in range(1, len(_CLOSURES)):
        reached = 0
        for atom in shell:
            reached |= links[atom]
        shell = list(atoms_in(reached & ~seen))
        distances |= dict.fromkeys(shell, distance)
        seen |= reached
    return distances
