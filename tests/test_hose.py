import pytest
from helpers import MOLECULES, shuffled
from hypothesis import given
from hypothesis import strategies as st
from rdkit import Chem

from shiftdb.chem.parse import parse_structure
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.features.codes import codes_of, plain_prefixes, stereo_prefixes


def codes(text, radius=6):
    """Each input atom's plain and stereo code."""
    structure = canonicalise(parse_structure(text))
    return codes_in_order(structure, radius)


def codes_in_order(structure, radius=6):
    plain, stereo = codes_of([structure], [range(len(structure.graph))])
    ends = plain_prefixes(plain).lengths[:, radius], stereo_prefixes(stereo).lengths[:, radius]
    return {
        atom: (code[:end], more[:more_end].rstrip("/"))
        for atom, code, more, end, more_end in zip(
            structure.input_atoms, plain, stereo, *ends, strict=True
        )
    }


@pytest.mark.parametrize(
    ("smiles", "atom", "code"),
    [
        ("CCCC", 0, "C-4;C(C/C/)/"),
        ("CCCC", 1, "C-4;CC(C,//)/"),
        ("Cc1ccccc1", 0, "C-4;C(*C*C/*C,*C/*C,*&)*&/"),
        ("OC(C)=O", 1, "C-3;=OCO(,,//)/"),
        ("ClC(Br)([SiH3])C#N", 1, "C-4;CQXY(%N,,,//)/"),
        ("C[NH3+]", 1, "N-4+;C(//)/"),
    ],
)
def test_bremser_notation(smiles, atom, code):
    assert codes(smiles, radius=5)[atom][0] == code


@given(st.sampled_from(MOLECULES), st.integers(0, 10_000), st.booleans())
def test_atom_order_and_hydrogens_change_no_code(smiles, seed, explicit):
    molblock, place = shuffled(smiles, seed, explicit)
    moved = codes(molblock)
    assert {atom: moved[place[atom]] for atom in range(len(place))} == codes(smiles)


@given(st.sampled_from(MOLECULES), st.integers(1, 10_000))
def test_codes_do_not_lean_on_the_canonical_order(smiles, seed):
    (written,) = Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, randomSeed=seed)
    raw = Structure(written, tuple(range(Chem.MolFromSmiles(written).GetNumAtoms())))
    assert codes_in_order(raw) == codes(written)


@given(st.sampled_from(MOLECULES), st.integers(0, 100), st.sampled_from(["F", "Br", "I"]))
def test_atoms_beyond_the_radius_change_no_code(smiles, pick, halogen):
    mol = Chem.RWMol(Chem.MolFromSmiles(smiles))
    plain = [a for a in mol.GetAtoms() if a.GetNumImplicitHs() and a.GetSymbol() == "C"]
    site = plain[pick % len(plain)].GetIdx()
    distances = Chem.GetDistanceMatrix(mol)[site].copy()
    mol.AddBond(site, mol.AddAtom(Chem.Atom(halogen)), Chem.BondType.SINGLE)
    Chem.SanitizeMol(mol)
    for radius in range(1, 7):
        before, after = codes(smiles, radius), codes_in_order(canonicalise(mol), radius)
        assert all(before[atom] == after[atom] for atom in before if distances[atom] > radius)
        assert all(before[a][0] != after[a][0] for a in before if 0 < distances[a] < radius)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C/C=C/CC", "C/C=C\\CC"),
        ("C[C@H]1CC[C@@H](O)CC1", "C[C@H]1CC[C@H](O)CC1"),
        ("C[C@H](O)[C@H](Cl)CC", "C[C@H](O)[C@@H](Cl)CC"),
    ],
)
def test_only_the_stereo_code_tells_diastereomers_apart(one, other):
    assert codes(one)[0][0] == codes(other)[0][0]
    assert codes(one)[0][1] != codes(other)[0][1]


@pytest.mark.parametrize("smiles", [smiles for smiles in MOLECULES if "@" in smiles])
def test_mirror_images_have_the_same_codes(smiles):
    assert codes(smiles.replace("@@", "!").replace("@", "@@").replace("!", "@")) == codes(smiles)


def test_cis_pairs_agree_with_the_names_z_and_e():
    assert "0CH3=3CH3" in codes("C/C=C\\C")[0][1]
    assert "0CH3=3H" in codes("C/C=C/C")[0][1]
