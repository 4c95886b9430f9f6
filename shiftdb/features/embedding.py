"""Quick first geometries by distance geometry, and the force field that relaxes them."""

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem import rdDistGeom
from rdkit.Chem import rdForceFieldHelpers as force_fields
from rdkit.ForceField.rdForceField import ForceField

from shiftdb._util.arrays import Ints

SEED = 1978
_ATTEMPTS, _RANDOM_STARTS = 6, 3
_DIELECTRIC = 4.8  # chloroform's; in a vacuum hydrogen bonds and charges decide everything
_CHAIR = 0.25 * np.array([1, -1, 1, -1, 1, -1])  # Å from cyclohexane's mean plane
_KEPT_VOLUME = 0.6  # a stereocentre that is pressed flatter than this may invert

Positions = NDArray[np.float64]


def embedded(bare: Chem.Mol, starts: int) -> Chem.Mol:
    """Embed without hydrogens, which is seven times as quick, and add them afterwards."""
    options = rdDistGeom.ETKDGv3()
    options.randomSeed, options.maxIterations, options.clearConfs = SEED, _ATTEMPTS, False
    options.optimizerForceTol = 0.0135  # about 20% quicker, and the force field follows anyway
    rdDistGeom.EmbedMultipleConfs(bare, starts, options)
    # In crowded ring systems the usual torsions invert centres, so the rest do without them.
    options.useExpTorsionAnglePrefs = options.useBasicKnowledge = False
    options.randomSeed, options.maxIterations = SEED + 1, 2 * _ATTEMPTS
    if missing := starts - bare.GetNumConformers():
        rdDistGeom.EmbedMultipleConfs(bare, missing, options)
    # Long molecules have too few distances to start from.
    if (missing := min(starts, _RANDOM_STARTS) - bare.GetNumConformers()) > 0:
        options.useRandomCoords = True
        rdDistGeom.EmbedMultipleConfs(bare, missing, options)
    chairs, centres = _possible_chairs(bare), corners_of(bare)
    # Every fourth start stays as it is, since some rings really are boats.
    for number, conformer in enumerate(bare.GetConformers()):
        if chairs and number % 4 != 3:
            conformer.SetPositions(_as_chairs(conformer.GetPositions(), chairs, centres))
    return Chem.AddHs(bare, addCoords=True)


def _possible_chairs(mol: Chem.Mol) -> list[list[int]]:
    """The rings of six that have no double bond and no bridge."""
    rings = mol.GetRingInfo()
    return [
        list(atoms)
        for atoms, bonds in zip(rings.AtomRings(), rings.BondRings(), strict=True)
        if len(atoms) == 6
        and all(mol.GetBondWithIdx(bond).GetBondType() == Chem.BondType.SINGLE for bond in bonds)
        and not any(len({*atoms} & {*other}) in (4, 5) for other in rings.AtomRings())
    ]


def _as_chairs(positions: Positions, rings: list[list[int]], centres: Ints) -> Positions:
    """Press each ring into the nearer chair: distance geometry mostly gives twist boats."""
    least = _KEPT_VOLUME * volumes_at(positions, centres)
    for ring in rings:
        centred = positions[ring] - positions[ring].mean(axis=0)
        normal = np.linalg.svd(centred)[2][2]
        heights = centred @ normal
        pressed = positions.copy()
        pressed[ring] += np.outer(np.copysign(1, heights @ _CHAIR) * _CHAIR - heights, normal)
        if (volumes_at(pressed, centres) > least).all():
            positions = pressed
    return positions


def force_field_of(mol: Chem.Mol) -> ForceField | None:
    if properties := force_fields.MMFFGetMoleculeProperties(mol, "MMFF94s"):
        properties.SetMMFFDielectricConstant(_DIELECTRIC)
        return force_fields.MMFFGetMoleculeForceField(mol, properties)
    if force_fields.UFFHasAllMoleculeParams(mol):
        return force_fields.UFFGetMoleculeForceField(mol)
    return None


def corners_of(mol: Chem.Mol) -> Ints:
    """Four atoms around each given stereocentre, in an order that gives a positive volume."""
    orders = {
        Chem.ChiralType.CHI_TETRAHEDRAL_CCW: [0, 1, 2, 3],
        Chem.ChiralType.CHI_TETRAHEDRAL_CW: [1, 0, 2, 3],
    }
    corners = [
        np.array([other.GetIdx() for other in (*atom.GetNeighbors(), atom)])[order]
        for atom in mol.GetAtoms()
        if (order := orders.get(atom.GetChiralTag()))
    ]
    return np.array(corners, np.int64).reshape(-1, 4)


def volumes_at(positions: Positions, centres: Ints) -> Positions:
    volumes: Positions = np.linalg.det(positions[centres[:, :3]] - positions[centres[:, 3:]])
    return volumes
