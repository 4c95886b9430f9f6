"""The network's view of a molecule: integer features on one node for each symmetry class.

Equivalent atoms would get equal vectors anyway, so computing each once is exact.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from shiftdb.chem.structure import Structure
from shiftdb.chem.symmetry import directed

# Raise when a feature changes meaning: weights trained on the old inputs are then refused.
INPUT_VERSION = 1

_TABLE = Chem.GetPeriodicTable()
_PERIODS = np.array([0, *(_TABLE.GetRow(number) for number in range(1, 119))])
_VALENCE_ELECTRONS = np.array([0, *(_TABLE.GetNOuterElecs(number) for number in range(1, 119))])

# How many values each column can take. Larger ones are clipped.
ATOM_COLUMNS = {
    "element": 84,
    "period": 7,
    "valence electrons": 9,
    "hydrogens": 5,
    "degree": 7,
    "charge + 2": 5,
    "hybridisation": 8,
    "highest bond order": 4,
    "smallest ring": 14,
    "largest ring": 14,
    "rings": 4,
}
EDGE_COLUMNS = {
    "bond order and conjugation, or frame and span of a cis pair": 32,
    "smallest ring": 14,
    "rings of a bond, or which ends of a cis pair are H": 8,
}
_FIRST_PAIR_KIND, _FIRST_PAIR_ENDS = 8, 4


class Inputs(NamedTuple):
    atoms: NDArray[np.int64]
    edges: NDArray[np.int64]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]


class Nodes(NamedTuple):
    """One molecule, before batching."""

    atoms: NDArray[np.int16]
    edges: NDArray[np.int16]
    """Target, source, then EDGE_COLUMNS."""


def nodes_of(structure: Structure) -> Nodes:
    graph, symmetry = structure.graph, structure.symmetry
    of_atom = symmetry.class_numbers
    node = {atom: of_atom[atom] for atom in symmetry.representatives}

    atom_rings: list[list[int]] = [[] for _ in of_atom]
    bond_rings: dict[tuple[int, int], list[int]] = {}
    for ring in sorted(graph.rings, key=len):
        for before, atom in zip(ring[-1:] + ring, ring, strict=False):
            atom_rings[atom].append(len(ring))
            bond_rings.setdefault((min(before, atom), max(before, atom)), []).append(len(ring))

    atoms = []
    for atom in node:
        sizes = atom_rings[atom] or [0]
        atoms.append(
            (
                graph.elements[atom],
                graph.hydrogens[atom],
                len(graph.neighbours[atom]),
                graph.charges[atom] + 2,
                graph.hybridisations[atom],
                graph.highest_orders[atom],
                sizes[0],
                sizes[-1],
                len(atom_rings[atom]),
            )
        )

    edges = []
    for a, b, order, conjugated in graph.bonds:
        sizes = bond_rings.get((a, b) if a < b else (b, a), [])
        bond = (2 * order + conjugated, sizes[0] if sizes else 0, min(len(sizes), 3))
        if a in node:
            edges.append((node[a], of_atom[b], *bond))
        if b in node:
            edges.append((node[b], of_atom[a], *bond))
    for pair in symmetry.pairs:
        kind = _FIRST_PAIR_KIND + 8 * pair.frame + pair.span
        for target, source, target_is_h, source_is_h in directed(pair):
            if target in node:
                ends = _FIRST_PAIR_ENDS + 2 * target_is_h + source_is_h
                edges.append((node[target], of_atom[source], kind, pair.ring_size, ends))

    return Nodes(np.array(atoms, np.int16), np.array(edges, np.int16).reshape(-1, 5))


def batched(molecules: Sequence[Nodes]) -> tuple[Inputs, NDArray[np.int64]]:
    """Many molecules as one graph, and the first node of each."""
    counts = [len(molecule.atoms) for molecule in molecules]
    starts = np.array([0, *accumulate(counts)][:-1])
    atoms = np.concatenate([molecule.atoms for molecule in molecules])
    edges = np.concatenate([molecule.edges for molecule in molecules])
    edge_starts = starts.repeat([len(molecule.edges) for molecule in molecules])
    elements = atoms[:, 0]
    atoms = np.column_stack(
        [elements, _PERIODS[elements], _VALENCE_ELECTRONS[elements], atoms[:, 1:]]
    )
    inputs = Inputs(
        _one_vocabulary(atoms, ATOM_COLUMNS),
        _one_vocabulary(edges[:, 2:], EDGE_COLUMNS),
        edges[:, 1] + edge_starts,
        edges[:, 0] + edge_starts,
    )
    return inputs, starts


def _one_vocabulary(values: NDArray[np.integer], columns: dict[str, int]) -> NDArray[np.int64]:
    sizes = np.array(list(columns.values()), np.int64)
    shifted: NDArray[np.int64] = values.clip(0, sizes - 1) + sizes.cumsum() - sizes
    return shifted
