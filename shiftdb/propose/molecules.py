"""Between RDKit's molecules and the rows of `Constitutions`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rdkit import Chem

from shiftdb.chem.graph import Graph
from shiftdb.chem.quiet import quiet
from shiftdb.propose.atom_kinds import KIND_OF, KINDS, MAX_NEIGHBOURS
from shiftdb.propose.constitutions import MAX_ATOMS, Constitutions

_BOND_TYPES = (Chem.BondType.SINGLE, Chem.BondType.DOUBLE, Chem.BondType.TRIPLE)


class Constitution(NamedTuple):
    """One row, as plain lists."""

    kinds: list[int]
    hydrogens: list[int]
    links: list[int]


def constitution_of(graph: Graph) -> Constitution | None:
    """None for a molecule that is too large, or has an atom that the search cannot place."""
    charges = graph.charges.copy()
    for atom, around in enumerate(graph.neighbours):
        if charges[atom] == -1 and len(around) == 1:
            (other,) = around
            is_azide = graph.elements[atom] == 7 and len(graph.neighbours[other]) == 2
            if charges[other] == 1 and (graph.elements[atom] == 8 or is_azide):
                charges[atom] = charges[other] = 0
    kinds = [KIND_OF.get(kind, 0) for kind in zip(graph.elements, charges, strict=True)]
    if len(kinds) > MAX_ATOMS or 0 in kinds or max(map(len, graph.neighbours)) > MAX_NEIGHBOURS:
        return None
    links = [sum(1 << other for other in around) for around in graph.neighbours]
    return Constitution(kinds, graph.hydrogens, links)


def batch_of(rows: Sequence[Constitution]) -> Constitutions:
    width = max((len(row.kinds) for row in rows), default=1)
    padded = [[own + [0] * (width - len(own)) for own in row] for row in rows]
    kinds, hydrogens, links = np.array(padded, np.uint64).reshape(-1, 3, width).transpose(1, 0, 2)
    return Constitutions(kinds.astype(np.int8), hydrogens.astype(np.int8), links.copy())


def atoms_in(mask: int) -> Iterator[int]:
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


def pi_bonds(links: list[int], needed: list[int]) -> list[tuple[int, int]] | None:
    """Pair up the atoms' unsaturations along bonds. None if that cannot be done."""
    needed, bonds = needed.copy(), []

    def paired(open_: int) -> bool:
        if not open_:
            return True
        atom, fewest = 0, MAX_NEIGHBOURS + 1
        for candidate in atoms_in(open_):
            if (count := (links[candidate] & open_).bit_count()) < fewest:
                atom, fewest = candidate, count
                if count < 2:
                    break
        for other in atoms_in(links[atom] & open_):
            needed[atom] -= 1
            needed[other] -= 1
            if paired(open_ ^ (not needed[atom]) << atom ^ (not needed[other]) << other):
                bonds.append((min(atom, other), max(atom, other)))
                return True
            needed[atom] += 1
            needed[other] += 1
        return False

    return bonds if paired(sum(1 << atom for atom, count in enumerate(needed) if count)) else None


def molecule_of(batch: Constitutions, row: int) -> Chem.Mol | None:
    """The sanitised molecule, with the row's atom order. None if it cannot exist."""
    links = batch.links[row].tolist()
    if (multiple := pi_bonds(links, batch.unsaturations[row].tolist())) is None:
        return None
    mol = Chem.RWMol()
    for kind, count in zip(batch.kinds[row].tolist(), batch.hydrogens[row].tolist(), strict=True):
        if kind:
            atom = Chem.Atom(KINDS[kind][0])
            atom.SetFormalCharge(KINDS[kind][1])
            atom.SetNumExplicitHs(count)
            mol.AddAtom(atom)
    for second, mask in enumerate(links):
        for first in atoms_in(mask & (1 << second) - 1):
            if (order := multiple.count((first, second))) >= len(_BOND_TYPES):
                return None
            mol.AddBond(first, second, _BOND_TYPES[order])
    with quiet:
        return None if Chem.SanitizeMol(mol, catchErrors=True) else mol.GetMol()
