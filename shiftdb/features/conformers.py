"""Geometries: the file's own, or seeded RDKit conformers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdDistGeom, rdForceFieldHelpers

from shiftdb.chem.quiet import quiet
from shiftdb.chem.structure import Structure
from shiftdb.features.embedding import SEED, corners_of, embedded, force_field_of, volumes_at

Coordinates = NDArray[np.float32]
"""In Å: the atoms of the canonical SMILES, then the hydrogens of each in turn."""

MAX_EMBEDDED_ATOMS = 250  # without hydrogens; embedding time grows with the cube
_MAX_QUICK_ATOMS = 120  # the quick way has no limit of time
_ATTEMPTS = 4
_SECONDS = 20  # a last guard: the attempts run out long before
_MINIMISER_STEPS = 100
_QUICK_STEPS = 40  # enough for bond lengths and angles
_FRAGMENT_GAP = 100.0
_RT = 2.479  # kJ/mol at 298.15 K
ENERGY_WINDOW = 10.0
KJ_PER_KCAL = 4.184


class Conformer(NamedTuple):
    coordinates: Coordinates
    weight: float = 1.0


def boltzmann_weights(energies: NDArray[np.float64], rt: float = _RT) -> NDArray[np.float64]:
    """Weigh conformers by their energies in kJ/mol."""
    weights: NDArray[np.float64] = np.exp(-(energies - energies.min()) / rt)
    weights /= weights.sum()
    return weights


def is_3d(mol: Chem.Mol) -> bool:
    """Whether the molecule has depth: drawings are often marked as 3D without having any."""
    if not mol.GetNumConformers() or not mol.GetConformer().Is3D():
        return False
    return bool(np.ptp(mol.GetConformer().GetPositions()[:, 2]) > 0.1)


def from_file(mol: Chem.Mol, structure: Structure) -> list[Conformer]:
    """The coordinates of the molecule that `structure` was made from, if it has real ones."""
    if not is_3d(mol):
        return []
    full = Chem.AddHs(mol, addCoords=True)
    atoms = positions_of(full, structure)
    positions = full.GetConformer().GetPositions()[atoms]
    complete = len(atoms) == len(structure.graph) + sum(structure.graph.hydrogens)
    if not complete or not np.isfinite(positions).all():
        return []
    return [Conformer(apart(positions, Chem.GetMolFrags(Chem.AddHs(structure.mol))))]


def positions_of(mol: Chem.Mol, structure: Structure) -> list[int]:
    """List the atoms of a molecule with all its hydrogens in the order of `Coordinates`."""
    kept = structure.canonical_atoms
    hydrogens = [
        neighbour.GetIdx()
        for index in structure.input_atoms
        for neighbour in mol.GetAtomWithIdx(index).GetNeighbors()
        if neighbour.GetIdx() not in kept
    ]
    return [*structure.input_atoms, *hydrogens]


def generate(structure: Structure, count: int = 1) -> list[Conformer]:
    """Up to `count` conformers within the energy window; none if the molecule will not embed."""
    if count == 1 and (quick := _quick(structure)):
        return [quick]
    mol = Chem.AddHs(structure.mol)
    if (energies := relaxed(mol, count)) is None:
        return []
    # Starts that relax into one minimum count once.
    kept = np.unique(energies.round(1), return_index=True)[1]
    kept = kept[energies[kept] <= energies.min() + ENERGY_WINDOW]
    conformers, fragments = list(mol.GetConformers()), Chem.GetMolFrags(mol)
    return [
        Conformer(apart(conformers[index].GetPositions(), fragments), float(weight))
        for index, weight in zip(kept, boltzmann_weights(energies[kept]), strict=True)
    ]


def _quick(structure: Structure) -> Conformer | None:
    """One rough conformer in a third of the time; None if it fails, or inverts a centre."""
    if len(structure.graph) > _MAX_QUICK_ATOMS:
        return None
    with quiet:
        try:
            mol = embedded(Chem.Mol(structure.mol), 1)
            if not mol.GetNumConformers():
                return None
            if field := force_field_of(mol):
                rdForceFieldHelpers.OptimizeMoleculeConfs(mol, field, maxIters=_QUICK_STEPS)
        except (RuntimeError, ValueError):  # RDKit has no bounds for some odd elements
            return None
    positions = mol.GetConformer().GetPositions()
    if not np.isfinite(positions).all() or (volumes_at(positions, corners_of(mol)) <= 0).any():
        return None
    positions = apart(positions, Chem.GetMolFrags(mol))
    # Around a metal, RDKit can put two hydrogens in one place.
    return Conformer(positions) if len(np.unique(positions, axis=0)) == len(positions) else None


def relaxed(mol: Chem.Mol, count: int) -> NDArray[np.float64] | None:
    """Give a molecule with all its hydrogens up to `count` minimised conformers.

    Returns their MMFF energies in kJ/mol, which are all zero where MMFF lacks parameters, or None
    if the molecule will not embed.
    """
    with quiet:
        if mol.GetNumHeavyAtoms() > MAX_EMBEDDED_ATOMS or not _embed(mol, count):
            return None
        energies = np.zeros(mol.GetNumConformers())
        if rdForceFieldHelpers.MMFFHasAllMoleculeParams(mol):
            steps = _MINIMISER_STEPS if count == 1 else 10 * _MINIMISER_STEPS
            results = rdForceFieldHelpers.MMFFOptimizeMoleculeConfs(mol, maxIters=steps)
            energies = np.array([energy for _, energy in results]) * KJ_PER_KCAL
    return energies if np.isfinite(energies).all() else None


def _embed(mol: Chem.Mol, count: int) -> bool:
    options = rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations, options.timeout = SEED, _ATTEMPTS, _SECONDS
    for options.useRandomCoords in (False, True):
        try:
            rdDistGeom.EmbedMultipleConfs(mol, count, options)
        except (RuntimeError, ValueError):  # RDKit has no bounds for some odd elements
            return False
        if mol.GetNumConformers():
            return True
    return False


def apart(positions: NDArray[np.float64], fragments: tuple[tuple[int, ...], ...]) -> Coordinates:
    """Move the fragments far apart, so that it cannot matter where a counter-ion was placed."""
    for number, atoms in enumerate(fragments if len(fragments) > 1 else ()):
        positions[list(atoms)] += number * _FRAGMENT_GAP - positions[list(atoms)].mean(axis=0)
    return positions.astype(np.float32)
