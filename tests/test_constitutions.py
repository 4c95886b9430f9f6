"""The arrays that the search works on, against RDKit."""

from itertools import permutations

import numpy as np
import pytest
from helpers import MOLECULES
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb.chem.graph import build_graph
from shiftdb.nmr.spectrum import PeakList
from shiftdb.propose import misfit
from shiftdb.propose.assembly import assembled
from shiftdb.propose.constitutions import NO_RING
from shiftdb.propose.constraints import Constraints
from shiftdb.propose.edits import edited
from shiftdb.propose.molecules import batch_of, constitution_of, molecule_of
from shiftdb.propose.pieces import Pieces
from shiftdb.propose.problem import Problem
from shiftdb.propose.search import formulas_of

SMILES = [
    *(smiles for smiles in MOLECULES if "." not in smiles),
    *("CS(=O)(=O)N=[N+]=[N-]", "[O-][n+]1ccccc1C#N", "CC(=[N+]=[N-])S(C)=O", "C[N+](C)(C)CC=C=C"),
    *("[C-]#[N+]c1ccc[se]1", "C[N+](C)([O-])CB1OCCO1", "O=C1CCCCC=CCCC2CC2O1", "C1CCC2CCCCCC2CC1"),
]


def batch(*mols):
    return batch_of([constitution_of(build_graph(mol)) for mol in mols])


def flat(mol):
    return Chem.MolToSmiles(Chem.MolFromSmiles(Chem.MolToSmiles(mol)), isomericSmiles=False)


@pytest.mark.parametrize("smiles", SMILES)
def test_bond_orders_follow_from_the_hydrogens(smiles):
    mol = Chem.MolFromSmiles(smiles)
    rows = batch(Chem.MolFromSmiles("C" * 30), mol)  # so that it is padded
    assert rows.may_exist().all() and rows.is_connected().all()
    assert flat(molecule_of(rows, 1)) == flat(mol)


@given(st.sampled_from(SMILES), st.integers(0, 1000))
def test_edits_give_connected_isomers_whose_rings_and_identities_are_rdkits(smiles, seed):
    mol, random = Chem.MolFromSmiles(smiles), np.random.default_rng(seed)
    isomers, _ = edited(batch(mol), np.ones((1, mol.GetNumAtoms())), 40, random)
    sizes, names = isomers.ring_sizes.min(axis=0), {}
    for row, identity in enumerate(isomers.identities().tolist()):
        if not (isomer := molecule_of(isomers, row)):
            continue
        assert CalcMolFormula(isomer) == CalcMolFormula(mol) and "." not in flat(isomer)
        assert not any(atom.GetNumRadicalElectrons() for atom in isomer.GetAtoms())
        rings = isomer.GetRingInfo()
        smallest = [min(rings.MinAtomRingSize(a) or NO_RING, NO_RING) for a in range(len(sizes[0]))]
        assert sizes[row].tolist() == smallest
        assert names.setdefault(flat(isomer), identity) == identity
        order = random.permutation(isomer.GetNumAtoms()).tolist()
        assert batch(Chem.RenumberAtoms(isomer, order)).identities()[0] == identity


def test_edits_reach_every_isomer_of_a_small_formula():
    """C5H10O has 74 constitutions."""
    found, random = batch(Chem.MolFromSmiles("CCCCC=O")), np.random.default_rng(0)
    for _ in range(6):
        found = found.joined([found, edited(found, np.ones(found.kinds.shape), 200, random)[0]])
        found = found[np.unique(found.identities(), return_index=True)[1]]
    assert len({flat(mol) for row in range(len(found)) if (mol := molecule_of(found, row))}) == 74


def test_macrocycles_are_counted():
    smiles = ("C1CCCCCCC1", "C1CCCCCCCC1", "c1ccc2ccccc2c1", "C1CCc2ccc(cc2)CCCC1", "CCO")
    assert batch(*map(Chem.MolFromSmiles, smiles)).macrocycles().tolist() == [0, 1, 0, 1, 0]


@given(st.sampled_from(SMILES[:15]), st.integers(0, 1000))
def test_what_is_assembled_has_the_formula(smiles, seed):
    (formula,) = formulas_of(batch(Chem.MolFromSmiles(smiles)))
    made = assembled(formula, Pieces([], 0), 8, np.random.default_rng(seed))
    if made:
        assert (formulas_of(batch_of(made)) == formula).all()
        assert batch_of(made).is_connected().all()


@given(st.integers(0, 1000), st.integers(1, 4), st.integers(0, 2))
def test_lists_in_order_are_matched_as_by_trying_every_way(seed, signals, spare_peaks):
    random, peaks = np.random.default_rng(seed), signals + spare_peaks
    costs, spare = random.random((signals, 1, peaks), "f4"), random.random(peaks, "f4")
    least = min(
        costs[range(signals), 0, chosen].sum() + np.delete(spare, chosen).sum()
        for chosen in map(list, permutations(range(peaks), signals))
        if chosen == sorted(chosen)
    )
    never = np.full_like(costs, 1e4)
    assert misfit._aligned(costs, never, never[..., 0], spare)[0] == pytest.approx(least, abs=1e-4)


def test_a_heap_of_quaternary_carbons_costs_more_than_a_real_isomer():
    """An HSQC says nothing against such carbons, so only their oddness can."""
    smiles = (
        "CC1(C)C23C45C(C)(O)C67C18C41C(C)(C(O)(O)O)C26C85C371",
        "COc1cc2c3c(cc(OC)c2cc1C)C(C)OC3=O",
    )
    problem = Problem(misfit.Misfit(PeakList(()), 16), Constraints())
    cage, real = problem.scored(batch(*map(Chem.MolFromSmiles, smiles))).entries["cost"]
    assert cage > real + 20
