"""`--method geometry`, against shifts that every textbook gives."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

import shiftdb
from shiftdb.chem.stereoisomers import diastereomers
from shiftdb.chem.structure import canonicalise
from shiftdb.features.ensembles import ensemble
from shiftdb.features.open_centres import open_centres
from shiftdb.geometry.anisotropy import fields
from shiftdb.geometry.frame import Frame
from shiftdb.geometry.inputs import shape_of
from shiftdb.geometry.strain import needs_geometry

MENTHOL = "O[C@@H]1C[C@H](C)CC[C@H]1C(C)C"
NEOMENTHOL = "O[C@H]1C[C@H](C)CC[C@H]1C(C)C"


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    """Empty, so that the networks alone answer."""
    with shiftdb.open(tmp_path_factory.mktemp("geometry") / "empty.sqlite") as database:
        yield database


@pytest.fixture(scope="module")
def shifts(database):
    def of(smiles, nucleus, *atoms):
        prediction = database.predict(smiles, nucleus=nucleus, method="geometry")
        return sorted(row.shift for row in prediction.shifts if row.atom in atoms or not atoms)

    return of


def structure_of(smiles):
    return canonicalise(Chem.MolFromSmiles(smiles))


def test_an_axial_proton_lies_upfield_of_an_equatorial_one(shifts):
    assert shifts(MENTHOL, "1H", 1) == pytest.approx([3.41], abs=0.2)
    assert shifts(NEOMENTHOL, "1H", 1) == pytest.approx([4.10], abs=0.25)
    assert shifts(MENTHOL, "1H", 2) == pytest.approx([0.95, 1.96], abs=0.3)


def test_geminal_methyls_are_told_apart(shifts):
    alpha_pinene = "CC1=CC[C@H]2C[C@@H]1C2(C)C"
    assert shifts(alpha_pinene, "13C", 8, 9) == pytest.approx([20.8, 26.4], abs=2)
    assert shifts(alpha_pinene, "1H", 8, 9) == pytest.approx([0.84, 1.27], abs=0.2)


@pytest.mark.xfail(strict=True, reason="the middle is given 1.16 ppm, only 0.1 below the chain's")
def test_a_ring_current_shields_the_protons_above_it(shifts):
    """The middle of [10]paracyclophane's chain is at 0.5 ppm, and that of decylbenzene's at 1.3."""
    over_the_ring = shifts("C1CCCCc2ccc(cc2)CCCCC1", "1H", 0, 15)
    in_a_chain = shifts("CCCCCCCCCCc1ccccc1", "1H", 4, 5)
    assert np.mean(over_the_ring) < np.mean(in_a_chain) - 0.25


def test_the_field_of_benzene_is_that_of_a_dipole():
    structure = structure_of("C.c1ccccc1")
    frame, (conformer,) = Frame(structure.graph), ensemble(structure)
    positions = conformer.coordinates.astype(float)
    centre = positions[1:7].mean(axis=0)
    first, _, normal = np.linalg.svd(positions[1:7] - centre)[2]
    for direction, expected in ((normal, 2), (first, -1)):
        positions[0] = centre + 3 * direction
        assert fields(frame, positions[None], np.ones(1))[0].sum() == pytest.approx(expected, 0.01)


@settings(max_examples=10)
@given(st.permutations(range(11)), st.booleans())
def test_neither_atom_order_nor_handedness_changes_a_shift(shifts, order, mirrored):
    smiles = (
        MENTHOL.replace("@@", "!").replace("@", "@@").replace("!", "@") if mirrored else MENTHOL
    )
    mol = Chem.RenumberAtoms(Chem.MolFromSmiles(smiles), order)
    assert shifts(mol, "13C") == pytest.approx(shifts(MENTHOL, "13C"), abs=0.02)


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_the_inputs_do_not_change_when_a_conformer_is_turned_or_reflected(seed):
    structure = structure_of("O=C1CC[C@@H](c2ccccc2)[C@H](C)C1")
    conformers = ensemble(structure, 3)
    turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    moved = [one._replace(coordinates=one.coordinates @ turn + 5) for one in conformers]
    for before, after in zip(
        *(shape_of(structure, c)[1:] for c in (conformers, moved)), strict=True
    ):
        np.testing.assert_allclose(before, after, atol=0.01)


def test_open_centres_get_intervals_that_span_the_diastereomers(database):
    flat = Chem.MolFromSmiles("OC1CC(C)CCC1C(C)C")
    spans = database.predict(flat, nucleus="13C", method="geometry").shifts
    isomers = diastereomers(flat)
    assert len(isomers) == 4
    for isomer in isomers:
        rows = database.predict(isomer, nucleus="13C", method="geometry").shifts
        assert all(
            span.low <= row.shift <= span.high for span, row in zip(spans, rows, strict=True)
        )
    # The carbinol carbons of menthol and of neomenthol, as measured.
    assert spans[0].low < 67.7 < 71.5 < spans[0].high


@pytest.mark.parametrize(
    ("smiles", "count"),
    [
        ("CC(N)C(=O)O", 0),
        ("CC1CCC(O)CC1", 2),
        ("OC1CC2CCC1C2", 1),
        (MENTHOL, 0),
        ("C1CC2CC1C=C2", 0),
    ],
)
def test_only_centres_that_matter_count_as_open(smiles, count):
    assert len(open_centres(structure_of(smiles))) == count


@pytest.mark.parametrize(
    ("smiles", "needed"),
    [(MENTHOL, True), ("C1CC2CCC1C2", True), ("CC1CO1", True), ("C[C@H](N)C(=O)O", False)],
)
def test_relative_stereochemistry_and_strain_need_geometry(smiles, needed):
    assert needs_geometry(structure_of(smiles).graph) == needed


def test_a_molecule_that_will_not_embed_gets_the_default_answer_and_a_note(database):
    inside_out = "C[C@]12CC[C@@H](CC1=O)C2(C)C"
    fallen, default = (database.predict(inside_out, method=name) for name in ("geometry", "auto"))
    assert fallen.shifts == default.shifts
    assert "will not embed" in fallen.notes[-1]


@pytest.mark.parametrize(
    "smiles", ["C", "[Na+].CC(=O)[O-]", "[2H]C1CCCCC1O", "FC1CCCCC1", "CB(C)C"]
)
def test_odd_molecules_have_the_signals_that_the_default_gives(database, smiles):
    placed, default = (
        database.predict(smiles, method=name).shifts for name in ("geometry", "auto")
    )
    assert {(row.nucleus, row.atom) for row in placed} == {(r.nucleus, r.atom) for r in default}
    assert {row.method for row in placed if row.nucleus == "13C"} == {"geometry"}
    assert all(row.low < row.shift < row.high for row in placed)
