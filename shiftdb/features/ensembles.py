"""The conformers that a molecule takes in solution: a seeded search of bounded cost."""

from functools import lru_cache

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdForceFieldHelpers as force_fields

from shiftdb.chem.quiet import quiet
from shiftdb.chem.stereo import is_strained
from shiftdb.chem.structure import Structure
from shiftdb.features.conformers import KJ_PER_KCAL, Conformer, apart, boltzmann_weights
from shiftdb.features.embedding import Positions, corners_of, embedded, force_field_of, volumes_at

MAX_ATOMS = 120
"""Without hydrogens. One conformer of this size takes seconds, and says little."""

# Effort is counted in steps, never in seconds, so that a busy machine gives the same answer.
# A step's cost grows with the square of the atoms: 30 atoms get 32 starts, in about a second.
_EFFORT, _FEWEST_STARTS, _MOST_STARTS = 32 * 30**2, 3, 32
_FIRST_STEPS, _LAST_STEPS, _FINISHED_SHARE = 45, 150, 1 / 3
# In kJ/mol, by judgement: warmer than 298 K, as a force field's energies err by about as much.
_RT, _WINDOW, _SAME_MINIMUM = 3.8, 15.0, 0.1


def ensemble(structure: Structure, starts: int | None = None) -> tuple[Conformer, ...]:
    """Find the conformers of low energy, with Boltzmann weights, the likeliest first.

    Mirror images get mirrored conformers. Centres that the structure leaves open take any
    configuration. The result is cached, and is empty if the molecule is too large or will not
    embed. `starts` is the number of random geometries to try; by default it follows from the size.
    """
    size = len(structure.graph)
    if size > MAX_ATOMS or is_strained(structure.graph):
        return ()
    starts = starts or usual_starts(structure)
    mirror = structure.mirror_image() if "@" in structure.smiles else structure
    if mirror.smiles >= structure.smiles:
        return _search(structure.smiles, size, starts)
    ends = size + np.cumsum([0, *mirror.graph.hydrogens])
    atoms = np.argsort(mirror.input_atoms)
    order = [*atoms, *(row for atom in atoms for row in range(ends[atom], ends[atom + 1]))]
    return tuple(
        Conformer(-found.coordinates[order], found.weight)
        for found in _search(mirror.smiles, size, starts)
    )


def usual_starts(structure: Structure, sharing: int = 1) -> int:
    """How many starts a search gets, if so many searches share the effort of one."""
    alone = min(_EFFORT // len(structure.graph) ** 2, _MOST_STARTS)
    return max(alone // sharing, _FEWEST_STARTS)


@lru_cache(maxsize=1024)
def _search(smiles: str, size: int, starts: int) -> tuple[Conformer, ...]:
    with quiet:
        bare = Structure(smiles, tuple(range(size))).mol
        try:
            mol = embedded(bare, starts)
            found = _minimised(mol) if mol.GetNumConformers() else []
        except (RuntimeError, ValueError):  # RDKit has no bounds for some odd elements
            return ()
    if not found:
        return ()
    energies = np.array([energy for energy, _ in found])
    kept = (np.diff(energies, prepend=-np.inf) > _SAME_MINIMUM) & (energies < energies[0] + _WINDOW)
    weights, fragments = boltzmann_weights(energies[kept], _RT), Chem.GetMolFrags(mol)
    return tuple(
        Conformer(apart(found[place][1], fragments), float(weight))
        for place, weight in zip(kept.nonzero()[0], weights, strict=True)
    )


def _minimised(mol: Chem.Mol) -> list[tuple[float, Positions]]:
    """Relax every start a little and the best ones fully. Energies are in kJ/mol, lowest first."""
    field, centres = force_field_of(mol), corners_of(mol)
    for steps in (_FIRST_STEPS, _LAST_STEPS):
        energies = [0.0] * mol.GetNumConformers()
        if field:
            results = force_fields.OptimizeMoleculeConfs(mol, field, maxIters=steps)
            energies = [energy * KJ_PER_KCAL for _, energy in results]
        ranked = sorted(
            (energy, conformer.GetId())
            for energy, conformer in zip(energies, mol.GetConformers(), strict=True)
            # A centre can turn inside out while a crowded start relaxes.
            if np.isfinite(energy) and (volumes_at(conformer.GetPositions(), centres) > 0).all()
        )
        if steps == _FIRST_STEPS:
            best = {number for _, number in ranked[: int(np.ceil(_FINISHED_SHARE * len(energies)))]}
            for number in {conformer.GetId() for conformer in mol.GetConformers()} - best:
                mol.RemoveConformer(number)
        if not ranked:
            break
    return [(energy, mol.GetConformer(number).GetPositions()) for energy, number in ranked]
