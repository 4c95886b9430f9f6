"""Stereocentres that a structure leaves open, and the diastereomers that it may then stand for."""

from rdkit import Chem
from rdkit.Chem.rdEnumerateStereoisomers import StereoEnumerationOptions, StereoisomerEnumerator

from shiftdb.chem.stereo import is_strained
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.features.embedding import SEED

_SMALL_BRIDGED_RING = 8


def open_centres(structure: Structure) -> list[int]:
    """List the open centres whose configuration would change the spectrum.

    A lone stereocentre does not, and the ends of a short bridge have no choice.
    """
    graph = structure.graph
    branched = sum(
        len(around) > 2 and len(around) + hydrogens > 3
        for around, hydrogens in zip(graph.neighbours, graph.hydrogens, strict=True)
    )
    if branched < 2:
        return []
    centres = [
        found.centeredOn
        for found in Chem.FindPotentialStereo(Chem.Mol(structure.mol))
        if found.type == Chem.StereoType.Atom_Tetrahedral
        and (graph.elements[found.centeredOn] != 7 or graph.charges[found.centeredOn])
    ]
    if len(centres) < 2:
        return []
    rings = [set(ring) for ring in graph.rings if len(ring) <= _SMALL_BRIDGED_RING]
    bridges = [one & other for one in rings for other in rings if one != other]
    bridged = set().union(*(shared for shared in bridges if len(shared) > 2))
    return [
        atom
        for atom in centres
        if atom not in graph.handedness and not (atom in bridged and _is_junction(structure, atom))
    ]


def _is_junction(structure: Structure, atom: int) -> bool:
    return sum(bond.IsInRing() for bond in structure.mol.GetAtomWithIdx(atom).GetBonds()) > 2


def completions(structure: Structure, most: int) -> list[Structure]:
    """Give up to `most` diastereomers that agree with the structure, drawn with a fixed seed.

    Their input atoms are the atoms of `structure.smiles`. Of two mirror images one is given.
    """
    options = StereoEnumerationOptions()
    options.maxIsomers, options.tryEmbedding, options.randomSeed = 16 * most, False, SEED
    found: dict[str, Structure] = {}
    for mol in iter(StereoisomerEnumerator(structure.mol, options).next, None):
        isomer = canonicalise(mol)
        if isomer.mirror_image().smiles not in found and not is_strained(isomer.graph):
            found.setdefault(isomer.smiles, isomer)
        if len(found) == most:
            break
    return list(found.values())
