"""Searches for compounds whose spectra are well known, and that the examples do not hold."""

import json
import re

import pytest
from helpers import EXAMPLES, cli, json_lines, serving, write
from rdkit import Chem

import shiftdb
from shiftdb import InputError
from shiftdb.chem.structure import canonicalise
from shiftdb.propose.comparing import difference

PARA, META = "CCOC(=O)c1ccc(OC)cc1", "CCOC(=O)c1cccc(OC)c1"
PEAKS = "13C NMR (CDCl3) δ 166.4, 163.2, 131.5, 122.9, 113.5, 60.6, 55.4, 14.4"
PROTONS = (
    "1H NMR (400 MHz, CDCl3) δ 8.00 (d, J = 8.9 Hz, 2H), 6.91 (d, J = 8.9 Hz, 2H), "
    "4.34 (q, J = 7.1 Hz, 2H), 3.85 (s, 3H), 1.38 (t, J = 7.1 Hz, 3H)"
)
HSQC = [[131.5, 8.0, 1], [113.5, 6.91, 1], [60.6, 4.34, -1], [55.4, 3.85, 1], [14.4, 1.38, 1]]
PROPANOL = [64.3, 25.9, 10.2]


@pytest.fixture(scope="module")
def path(new_database):
    with shiftdb.open(url := new_database("sqlite")) as database:
        database.ingest(EXAMPLES, with_3d=False)
    return url


@pytest.fixture(scope="module")
def known(path):
    with shiftdb.open(path, jobs=1) as database:
        yield database


def first(found):
    return Chem.CanonSmiles(found.candidates[0].smiles)


def test_a_misplaced_group_is_moved(known):
    found = known.propose(PEAKS, start=META, steps=1)
    best = found.candidates[0]
    assert first(found) == PARA and best.dp5 > 0.8 and found.convincing
    # The ester goes to the carbon across the ring from the methoxy group, or the reverse.
    assert best.difference in ("break C4–C6; join C4–C7", "break C10–O11; join C9–O11")
    assert len(best.changed_atoms) == 3 and "The start" in found.svg()
    numbers = re.findall(r">(\d+)</t", found.start_svg())
    assert sorted(map(int, numbers)) == list(range(1, 14))
    assert sum(one.dp5 for one in found.candidates) <= 1
    assert all(one.dp5 < 0.01 for one in found.candidates if one.difference == "the start")


@pytest.mark.parametrize("sample", [{"peaks": PEAKS}, {"peaks_1h": PROTONS}, {"hsqc": HSQC}])
def test_each_kind_of_spectrum_leads_from_the_formula_to_the_compound(known, sample):
    found = known.propose(**sample, formula="C10H12O3", steps=1)
    assert first(found) == PARA and found.candidates[0].difference == ""


def test_a_group_that_was_left_on_is_found_unless_the_formula_is_given(known):
    acetate = [171.0, 137.8, 128.9, 128.5, 126.6, 64.9, 35.1, 21.0]
    found = known.propose(acetate, start="OCCc1ccccc1", steps=1)
    assert first(found) == "CC(=O)OCCc1ccccc1"
    assert found.candidates[0].difference == "+C2H2O; add a group at O1"
    fixed = known.propose(acetate, start="OCCc1ccccc1", formula="C8H10O", steps=1)
    assert {one.formula for one in fixed.candidates} == {"C8H10O"}
    assert not fixed.convincing and fixed.summary.startswith("Nothing convincing")


def test_a_right_start_stays_with_its_stereochemistry_and_its_counter_ion(known):
    found = known.propose([173.0, 53.4, 48.9, 16.0], start="COC(=O)[C@H](C)[NH3+].[Cl-]", steps=1)
    assert first(found) == Chem.CanonSmiles("COC(=O)[C@H](C)[NH3+].[Cl-]")
    assert all(one.smiles.endswith(".[Cl-]") for one in found.candidates)


@pytest.mark.parametrize("formula", ["C8H11N·HCl", "C₈H₁₁N . HCl . 0.5 H2O"])
def test_a_salts_formula_leads_to_the_salt(known, formula):
    peaks = "13C NMR (DMSO-d6) δ 137.5, 128.6, 128.5, 126.7, 39.9, 32.9"
    assert first(known.propose(peaks, formula=formula, steps=1)) == "Cl.NCCc1ccccc1"


def test_parts_can_be_required_and_forbidden(known):
    found = known.propose(PEAKS, formula="C10H12O3", require="C(=O)O[CH3]", forbid="[OH]", steps=1)
    assert first(found) == "CCOc1ccc(C(=O)OC)cc1" and not found.convincing
    mols = [Chem.MolFromSmiles(one.smiles) for one in found.candidates]
    assert all(mol.HasSubstructMatch(Chem.MolFromSmarts("C(=O)O[CH3]")) for mol in mols)
    none = known.propose(PROPANOL, formula="C3H8O", require="c1ccccc1", steps=1)
    assert none.candidates == () and "No structure" in none.summary


def test_the_settled_part_is_told_from_the_open_one(known):
    """Only the ethyl ester's signals are listed as they are; the ring's fit no isomer."""
    found = known.propose(
        [166.4, 149.0, 141.0, 136.0, 101.0, 60.6, 49.0, 14.4], start=PARA, steps=1
    )
    assert not found.convincing and found.unsettled_atoms
    mol = Chem.MolFromSmiles(found.candidates[0].smiles)
    assert any(mol.GetAtomWithIdx(atom).IsInRing() for atom in found.unsettled_atoms)
    sure = known.propose(PEAKS, formula="C10H12O3", peaks_1h=PROTONS, steps=1)
    assert (sure.settled, sure.unsettled_atoms) == ((PARA,), ())


def test_a_seed_and_its_steps_give_one_answer_on_any_number_of_cores(known, path):
    asked = {"peaks": [199.8, 136.9, 132.8, 128.5, 127.9, 31.7, 8.2], "formula": "C9H10O"}
    timed = known.propose(**asked, seed=3, seconds=2)
    with shiftdb.open(path, jobs=2) as database:
        assert database.propose(**asked, seed=3, steps=timed.steps).to_dict() == timed.to_dict()
    assert first(timed) == "CCC(=O)c1ccccc1"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({}, "a structure to start from, or a formula"),
        ({"formula": "C3H9O"}, "-0.5 double-bond equivalents"),
        ({"formula": "C3H9O+"}, "neutral molecule"),
        ({"formula": "C3H7NaO"}, "cannot place Na"),
        ({"formula": "C70H142"}, "2 to 64 atoms"),
        ({"formula": "CH4"}, "2 to 64 atoms"),
        ({"formula": "C8H11N·H2SO4"}, "cannot read 'H2SO4'"),
        ({"formula": "H2O"}, "needs carbon"),
        ({"formula": "propanol"}, "cannot read the formula"),
        ({"start": "C" * 70}, "2 to 64 atoms"),
        ({"start": "C[Pd]C"}, "organic structure"),
        ({"start": "CCCO", "require": "[C"}, "as SMARTS"),
        ({"start": "CCCO", "require": "O", "forbid": "O"}, "both required and forbidden"),
        ({"start": "CCCO", "seconds": 0}, "seconds must be above 0"),
        ({"start": "CCCF", "peaks": "19F NMR δ -218.5"}, "13C or 1H"),
    ],
)
def test_what_cannot_be_searched_is_refused_with_the_cause(known, arguments, cause):
    with pytest.raises(InputError, match=cause):
        known.propose(**{"peaks": PROPANOL} | arguments)


@pytest.mark.parametrize(
    ("start", "proposal", "words"),
    [
        ("CCCCO", "CCC(C)O", "break C4–O5; join C3–O5"),
        ("CC(=O)OCc1ccccc1", "OCc1ccccc1", "−C2H2O; remove C1, C2, O3"),
        ("CCC(C)=O", "CCC(C)O", "+H2; change the hydrogens of C3, O5"),
    ],
)
def test_a_difference_names_the_starts_atoms(start, proposal, words):
    both = (canonicalise(Chem.MolFromSmiles(smiles)) for smiles in (start, proposal))
    assert difference(*both).words == words


def test_an_empty_database_of_either_kind_is_enough(empty):
    assert first(empty.propose(PROPANOL, formula="C₃H₈O", steps=1)) == "CCCO"


def test_a_batch_through_the_command(path, tmp_path):
    cases = [
        {"id": "a", "start": "CC(C)O", "peaks_13c": PROPANOL},
        {"id": "b", "peaks_13c": PROPANOL},
        {"id": "c", "formula": "C3H8O", "peaks_13c": "64.0, 25.3"},
    ]
    file = write(tmp_path, *(json.dumps(case) + "\n" for case in cases), name="cases.jsonl")
    done = cli(
        "propose", "--cases", file, "--steps", 1, "--jobs", 1, "--format", "json", "--db", path
    )
    a, b, c = json_lines(done.stdout)
    assert (a["id"], a["candidates"][0]["smiles"]) == ("a", "CCCO")
    assert '"start"' in b["error"] and c["candidates"][0]["smiles"] == "CC(C)O"
    cli("propose", "--formula", "C3H8O", "--db", path, status=2)


@pytest.mark.slow
def test_the_route_keeps_within_the_services_time(path):
    """Nothing fits these peaks, so the search would take all the time that it is given."""
    with serving(path) as client:
        body = {"peaks": [5, 95, 100, 215, 220], "formula": "C14H20N2O3", "seconds": 3000}
        answer = client.post("/propose", json=body).json()
    assert answer["candidates"] and answer["convincing"] is False
