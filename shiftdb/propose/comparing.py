"""How a proposal differs from the chemist's structure, and what the proposals have in common."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator
from scipy.optimize import quadratic_assignment

from shiftdb._util.arrays import Reals
from shiftdb.chem.formula import Formula, hill_order
from shiftdb.chem.structure import Structure
from shiftdb.verify.features import is_judged
from shiftdb.verify.fitting import Fit

_MAX_LISTED, _TRIES = 4, 24
# By judgement: the share of the proposals that must have an atom's surroundings, and the least
# probability of its own shift.
_AGREED, _FITTING = 0.9, 0.03

Bonds = list[tuple[int, int]]


class Difference(NamedTuple):
    words: str
    """With the atom numbers of the start."""
    atoms: tuple[int, ...]
    """Those of the proposal that have changed."""


def difference(start: Structure, proposal: Structure) -> Difference:
    """Find the fewest bonds to break and to form, and the atoms that are gained and lost."""
    ours, theirs, numbers = start.graph, proposal.graph, start.input_atoms
    image = _matched(start, proposal)
    source = {new: old for old, new in image.items()}

    def label(atom: int) -> str:
        return f"{start.mol.GetAtomWithIdx(atom).GetSymbol()}{numbers[atom] + 1}"

    def named(bonds: Bonds) -> list[str]:
        ordered = sorted(sorted((numbers[atom], label(atom)) for atom in bond) for bond in bonds)
        return [f"{one}–{other}" for (_, one), (_, other) in ordered]

    broken = _lacking(start, proposal, image)
    formed = [(source[a], source[b]) for a, b in _lacking(proposal, start, source)]
    gained = [atom for atom in range(len(theirs)) if atom not in source]
    bearers = sorted({source[n] for a in gained for n in theirs.neighbours[a] if n in source})
    lost = [atom for atom in range(len(ours)) if atom not in image]
    moved = [old for old, new in image.items() if ours.hydrogens[old] != theirs.hydrogens[new]]
    steps = {
        "break": named(broken),
        "join": named(formed),
        "remove": [*map(label, sorted(lost, key=numbers.__getitem__))],
        "add a group at": [*map(label, bearers)],
    }
    if not any(steps.values()):
        steps = {"change the hydrogens of": [*map(label, sorted(moved, key=numbers.__getitem__))]}
    parts = [f"{verb} {', '.join(own)}" for verb, own in steps.items() if own]
    if len(broken) + len(formed) > 2 * _MAX_LISTED:
        parts = [f"another skeleton: {len(broken)} bonds are broken and {len(formed)} formed"]
    before, after = _formula(start), _formula(proposal)
    signed = (("+", after - before), ("−", before - after))
    change = " ".join(sign + hill_order(own) for sign, own in signed if own)
    ends = [image[atom] for bond in (*broken, *formed) for atom in bond]
    changed = {*ends, *gained, *(image[atom] for atom in moved)}
    return Difference(
        "; ".join(filter(None, [change, *parts])),
        tuple(sorted(proposal.input_atoms[atom] for atom in changed)),
    )


def _lacking(one: Structure, other: Structure, onto: dict[int, int]) -> Bonds:
    """The bonds of one between atoms that the other has too, but does not join."""
    kept = [(a, b) for a, b, _, _ in one.graph.bonds if a in onto and b in onto]
    return [(a, b) for a, b in kept if onto[b] not in other.graph.neighbours[onto[a]]]


def _formula(structure: Structure) -> Formula:
    symbols = Formula(atom.GetSymbol() for atom in structure.mol.GetAtoms())
    return symbols + Formula(H=sum(structure.graph.hydrogens))


def _matched(start: Structure, proposal: Structure) -> dict[int, int]:
    """Pair atoms of one element so that most bonds are kept."""
    size = max(len(start.graph), len(proposal.graph)) + 2
    elements = sorted({*start.graph.elements, *proposal.graph.elements})
    sides = []
    for structure in (start, proposal):
        # Each element and count of hydrogens is a fixed node that its atoms are tied to.
        graph, atoms = structure.graph, np.arange(len(structure.graph))
        ties = np.zeros((size + len(elements) + 5,) * 2)
        ties[np.ix_(atoms, atoms)] = (graph.distances == 1) + 0.2 * (graph.distances == 2)
        ties[atoms, size + np.searchsorted(elements, graph.elements)] = 3
        ties[atoms, size + len(elements) + np.minimum(graph.hydrogens, 4)] = 0.6
        sides.append(ties)
    fixed = np.arange(size, len(sides[0])).repeat(2).reshape(-1, 2)
    options = {"maximize": True, "partial_match": fixed, "P0": "randomized"}
    tries = (
        quadratic_assignment(*sides, options=options | {"rng": np.random.default_rng(seed)})
        for seed in range(_TRIES)
    )
    guess = np.column_stack([range(size), max(tries, key=lambda found: found.fun).col_ind[:size]])
    options = {"maximize": True, "partial_match": fixed, "partial_guess": guess}
    polished = quadratic_assignment(*sides, "2opt", options | {"rng": np.random.default_rng(0)})
    image = polished.col_ind[: len(start.graph)].tolist()
    ours, theirs = start.graph.elements, proposal.graph.elements
    return {old: new for old, new in enumerate(image) if theirs[new : new + 1] == [ours[old]]}


def settled_atoms(fits: Sequence[Fit], shares: Reals) -> list[int]:
    """The first's atoms whose shifts fit, and whose surroundings nearly all the others have."""
    structure = fits[0].drawn.structure
    own = list(_surroundings(structure))
    agreed = np.zeros(len(own))
    for fit, share in zip(fits, shares, strict=True):
        theirs = list(_surroundings(fit.drawn.structure))
        agreed += [share * (theirs.count(one) >= own.count(one)) for one in own]
    ill = {
        atom
        for match in filter(is_judged, fits[0].assignment.matches)
        if match.probability < _FITTING
        for atom in match.signal.equivalent
    }
    atoms = (structure.input_atoms[atom] for atom in (agreed >= _AGREED).nonzero()[0])
    return sorted(set(atoms) - ill)


def _surroundings(structure: Structure) -> Iterator[int]:
    """Yields a hash of each atom with all that lies within two bonds."""
    (details := rdFingerprintGenerator.AdditionalOutput()).AllocateAtomToBits()
    generator = rdFingerprintGenerator.GetMorganGenerator(2, includeRedundantEnvironments=True)
    generator.GetSparseCountFingerprint(structure.mol, additionalOutput=details)
    return (bits[-1] for bits in details.GetAtomToBits())


def parts_of(structure: Structure, atoms: Sequence[int]) -> list[str]:
    """The connected parts of two or more of these atoms, as SMILES with * for what they are on."""
    inside = {structure.canonical_atoms[atom] for atom in atoms}
    mol = Chem.Mol(structure.mol)
    Chem.Kekulize(mol, clearAromaticFlags=True)
    for atom in mol.GetAtoms():
        atom.SetBoolProp("inside", atom.GetIdx() in inside)
    cut = [
        n for n, (a, b, _, _) in enumerate(structure.graph.bonds) if (a in inside) != (b in inside)
    ]
    mol = Chem.FragmentOnBonds(mol, cut, dummyLabels=[(0, 0)] * len(cut)) if cut else mol
    return [
        Chem.MolToSmiles(part, isomericSmiles=False)
        for part in Chem.GetMolFrags(mol, asMols=True)
        if sum(atom.GetPropsAsDict().get("inside", 0) for atom in part.GetAtoms()) > 1
    ]
