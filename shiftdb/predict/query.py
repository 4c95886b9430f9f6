"""Featurising the molecules to predict. A pure function, so any worker can run it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb._util.arrays import Table
from shiftdb._util.hashing import number_for
from shiftdb.chem.parse import as_molecule, is_smiles, title_of
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.errors import InputError
from shiftdb.features import descriptors
from shiftdb.features.codes import codes_of
from shiftdb.features.space import Space
from shiftdb.index.shift_table import CODE_FIELDS, set_codes
from shiftdb.nmr.nuclei import CARBON, PROTON, atomic_number, element_of
from shiftdb.nmr.results import Failure
from shiftdb.predict.atoms import ANY_SKELETON, Atoms

SITE = np.dtype(
    [
        *CODE_FIELDS,
        ("skeleton", "i8"),
        ("formula", "i8"),  # `number_for` its molecule's
        ("molecule", "i4"),  # its place in Query.molecules
        ("atom", "i2"),  # canonical; the class's representative
        ("element", "i2"),
        ("hydrogens", "i1"),  # those that give a 1H signal
        ("deuteriums", "i1"),
        ("isotope", "i2"),  # 0 unless the atom is labelled
        ("solvent", "i1"),
        ("sided", "?"),
        ("diastereotopic_protons", "?"),
        ("has_vector", "?"),
    ]
)
"""One symmetry class of one molecule."""


@dataclass(frozen=True)
class Needs:
    space: Space | None = None
    descriptors: bool = False
    leave_out: Sequence[int] = ()
    """For each input, a skeleton whose stored atoms are passed over."""
    conformers: int = 1


@dataclass(frozen=True)
class Molecule:
    index: int
    name: str
    smiles: str
    structure: Structure
    sites: list[int]
    """For each canonical atom, its row of Query.sites."""
    sides: list[int]


@dataclass(frozen=True)
class Query:
    molecules: list[Molecule]
    failures: list[Failure]
    sites: Table
    vectors: Table | None
    descriptors: dict[str, tuple[NDArray[np.float32], NDArray[np.int64]]]

    @cached_property
    def members(self) -> NDArray[np.int64]:
        """Three rows, for every atom of every molecule: its site, its input index and its side."""
        parts = ((one.sites, one.structure.input_atoms, one.sides) for one in self.molecules)
        return np.array([[*chain(*row)] for row in zip(*parts, strict=True)])

    def atoms(self, nucleus: str) -> tuple[NDArray[np.int64], Atoms]:
        """The sites that give a signal, and their features."""
        chosen = resonating(self.sites, nucleus).nonzero()[0]
        vectors = None if self.vectors is None else self.vectors[chosen]
        return chosen, Atoms(self.sites[chosen], vectors, *self.descriptors.get(nucleus, ()))


def resonating(sites: Table, nucleus: str) -> NDArray[np.bool_]:
    if nucleus == PROTON:
        return np.asarray(sites["hydrogens"] > 0)
    element = element_of(nucleus)
    if element == "H":
        return np.asarray(sites["deuteriums"] > 0)
    is_isotope = np.isin(sites["isotope"], (0, int(nucleus.removesuffix(element))))
    return np.asarray((sites["element"] == atomic_number(element)) & is_isotope)


def featurise(needs: Needs, inputs: Sequence[tuple[int, str | Chem.Mol]]) -> Query:
    molecules, failures = [], []
    structures: list[Structure] = []
    mols: list[Chem.Mol] = []
    columns: list[tuple[int, ...]] = []
    for index, given in inputs:
        try:
            mol = as_molecule(given)
            structure = canonicalise(mol)
            graph, symmetry = structure.graph, structure.symmetry
        except InputError as error:
            failures.append(Failure(index, str(error)))
            continue
        typed = isinstance(given, str) and is_smiles(given)
        molecules.append(
            Molecule(
                index,
                title_of(mol) or "",
                given.split()[0] if typed else structure.smiles,
                replace(structure),  # without its caches
                [len(columns) + number for number in symmetry.class_numbers],
                symmetry.sides,
            )
        )
        skeleton = needs.leave_out[index] if needs.leave_out else ANY_SKELETON
        columns += [
            (
                *(skeleton, len(structures), atom, graph.elements[atom], graph.protons[atom]),
                *(graph.hydrogens[atom] - graph.protons[atom], graph.isotopes.get(atom, 0)),
                *(symmetry.sides[atom] != 0, symmetry.diastereotopic_protons[atom]),
            )
            for atom in symmetry.representatives
        ]
        mols.append(mol)
        structures.append(structure)

    sites = np.zeros(len(columns), SITE)
    if not columns:
        return Query(molecules, failures, sites, None, {})
    sites[
        [
            "skeleton",
            "molecule",
            "atom",
            "element",
            "hydrogens",
            "deuteriums",
            "isotope",
            "sided",
            "diastereotopic_protons",
        ]
    ] = columns
    formulas = [number_for(CalcMolFormula(structure.labelled_mol)) for structure in structures]
    sites["formula"] = np.array(formulas)[sites["molecule"]]
    codes = codes_of(structures, [structure.symmetry.representatives for structure in structures])
    set_codes(sites, *codes)
    vectors = None
    if space := needs.space:
        found = space.query_vectors(structures, mols, needs.conformers)
        sites["has_vector"] = np.array([rows is not None for rows in found])[sites["molecule"]]
        present = [rows for rows in found if rows is not None]
        vectors = np.zeros(len(sites), present[0].dtype if present else space.dtype)
        if present:
            vectors[sites["has_vector"]] = np.concatenate(present)
    nuclei = (CARBON, PROTON) if needs.descriptors else ()
    described = {nucleus: _tree_inputs(nucleus, structures, sites) for nucleus in nuclei}
    return Query(molecules, failures, sites, vectors, described)


def _tree_inputs(
    nucleus: str, structures: list[Structure], sites: Table
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    sites = sites[resonating(sites, nucleus)]
    starts = sites["molecule"].searchsorted(range(1, len(structures)))
    parts = [
        descriptors.describe(nucleus, structure.graph, atoms.tolist())
        for structure, atoms in zip(structures, np.split(sites["atom"], starts), strict=True)
    ]
    values, clusters = zip(*parts, strict=True)
    return np.concatenate(values), np.concatenate(clusters)
