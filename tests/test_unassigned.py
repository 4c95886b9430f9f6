"""Unassigned spectra are stored as reported, and assigned automatically."""

import shutil
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLES, REFUSED, cli, json_lines, record, sql, values, write
from rdkit import Chem
from test_unassigned_files import CARBONS, PROTONS, ROW, table
from unassigning import complete_carbons, outcome, with_wrong_structures

import shiftdb
from shiftdb.assign.network import fitted_terms
from shiftdb.ingest import assigning
from shiftdb.loaders.records.reader import raw_records
from shiftdb.store import assignments
from shiftdb.store.reported import coupled_spectra

ETHYL_ACETATE = {0: 14.2, 1: 60.4, 3: 171.1, 4: 21.0}
WRONG = {"id": "8", "smiles": "CCCC(=O)O", "13C NMR": CARBONS, "1H NMR": PROTONS}
OTHER_MODEL = "UPDATE assignment SET model = 'an earlier one'"


def usable(url, nucleus="13C", source_id="7"):
    where = f"nucleus = '{nucleus}' AND source_id = '{source_id}'"
    return dict(sql(url, f"SELECT record_atom, ppm FROM usable_shift WHERE {where}"))


@pytest.fixture
def lab(new_database):
    """A database of one kind, for what does not depend on the kind."""
    with shiftdb.open(url := new_database("sqlite"), jobs=1) as db:
        yield db, url


def test_signals_are_stored_as_reported_and_assigned(empty, empty_url):
    (report,) = empty.ingest([ROW, WRONG], with_3d=False, author="ada")
    assert (report.loaded, report.unassigned, report.automatic_shifts) == (2, 4, 7)
    assert usable(empty_url) == ETHYL_ACETATE
    assert usable(empty_url, "1H") == {0: 1.26, 1: 4.12, 4: 2.05}
    assert sql(empty_url, "SELECT DISTINCT origin FROM usable_shift") == [("automatic",)]
    reported = """SELECT low, high, integral, multiplicity, hz FROM reported_peak
        LEFT JOIN peak_coupling USING (peak_id) WHERE nucleus = '1H' AND source_id = '7'
        ORDER BY ppm"""
    assert sql(empty_url, reported) == [
        (pytest.approx(1.24), pytest.approx(1.28), 3, "m", None),
        (2.05, 2.05, 3, "s", None),
        (4.12, 4.12, 2, "q", 7.1),
    ]
    fields = "SELECT name, value FROM record_field WHERE record_id = 1 ORDER BY id"
    assert sql(empty_url, fields) == [
        ("doi", "10.1000/182"),
        ("Batch", "B 12"),
        ("submitted by", "ada"),
    ]
    with pytest.raises(REFUSED):
        sql(empty_url, "UPDATE peak SET ppm = 1")

    # Butanoic acid has no carbon at 60 ppm.
    assert usable(empty_url, source_id="8") == usable(empty_url, "1H", "8") == {}
    assert {misfit.source_id for misfit in report.misfits} == {"8"}
    found = empty.audit()
    assert {(f.source_id, f.nucleus, f.kind) for f in found} == {
        ("8", "13C", "misfit"),
        ("8", "1H", "misfit"),
    }
    assert "60.4" in next(f.explanation for f in found if f.nucleus == "13C")
    assert {hit.source_id for hit in empty.search(peaks="171.1, 60.4, 21.0, 14.2")} == {"7", "8"}
    assert empty.ingest([ROW, WRONG], with_3d=False)[0].already_there == 2


def test_a_better_model_redoes_all_but_a_curators_work(empty, empty_url):
    empty.ingest(ROW, with_3d=False)
    sql(empty_url, "UPDATE shift SET atom = 4 - atom WHERE ppm IN (14.2, 21.0)")
    origins = "SELECT ppm FROM shift WHERE origin = 'person' ORDER BY ppm"
    assert sql(empty_url, origins) == [(14.2,), (21.0,)]
    before = sql(empty_url, "SELECT max(id) FROM shift")
    sql(empty_url, OTHER_MODEL)
    assert "spectra to assign" in " ".join(empty.status().stale)
    empty.rebuild(with_3d=False)
    assert usable(empty_url) == ETHYL_ACETATE | {0: 21.0, 4: 14.2}
    assert len(usable(empty_url, "1H")) == 3
    assert sql(empty_url, "SELECT max(id) FROM shift") > before  # the protons were done again
    assert "to assign" not in " ".join(empty.status().stale)
    empty.undo()
    assert (usable(empty_url), sql(empty_url, origins)) == (ETHYL_ACETATE, [])


def test_an_automatic_shift_is_evidence_and_a_confirmed_one_is_measured(lab):
    db, url = lab
    alone = values(db.predict("CCCOC(C)=O"))[4][0]
    db.ingest(ROW | {"13C NMR": "173.9, 60.4, 21.0, 14.2"}, with_3d=False)
    carbonyl = next(s for s in db.predict("CCOC(C)=O", evidence=1).shifts if s.atom == 3)
    assert (carbonyl.method, carbonyl.shift, carbonyl.record.source_id) == ("automatic", 173.9, "7")
    assert carbonyl.high - carbonyl.low > 2
    assert "automatic" not in {s.method for s in db.predict("CCOC(C)=O", solvent="D2O").shifts}
    assert (carbonyl.evidence[0].shift, carbonyl.evidence[0].origin) == (173.9, "automatic")
    analogue = values(db.predict("CCCOC(C)=O"))[4][0]
    sql(url, "UPDATE shift SET origin = 'person'")
    carbonyl = next(s for s in db.predict("CCOC(C)=O").shifts if s.atom == 3)
    assert (carbonyl.method, carbonyl.shift) == ("measured", 173.9)
    assert values(db.predict("CCCOC(C)=O"))[4][0] > analogue > alone


def test_no_stored_spectrum_of_the_compound_has_a_say(lab, tmp_path):
    db, url = lab
    swapped = record("CCOC(C)=O", "1", C=ETHYL_ACETATE | {0: 21.0, 4: 14.2})
    db.ingest(write(tmp_path, swapped), with_3d=False)
    db.ingest(ROW, with_3d=False)
    assert usable(url) == ETHYL_ACETATE


def test_ambiguous_atoms_are_stored_and_not_used(lab):
    db, url = lab
    # The structure does not say which of valine's methyls is which.
    row = {"id": 7, "smiles": "CC(C)[C@H](N)C(=O)OC", "13C": "175.9, 59.9, 51.7, 32.1, 19.6, 17.1"}
    (preview,) = db.preview(row)
    assert not sql(url, "SELECT * FROM record")
    db.ingest(row, with_3d=False)
    assert usable(url) == {1: 32.1, 3: 59.9, 5: 175.9, 8: 51.7}
    stored = sql(url, "SELECT atom, ppm, probability FROM shift ORDER BY atom")
    assert stored == [
        (s.atom, s.ppm, pytest.approx(s.probability, abs=0.01)) for s in preview.shifts
    ]
    assert [s.probability for s in preview.shifts if s.atom in (0, 2)] == pytest.approx(
        [0.5] * 2, abs=0.02
    )


def test_other_nuclei_hsqc_lists_and_lines_split_by_fluorine(lab):
    db, url = lab
    lines = "(101 MHz, CDCl3) 196.5, 167.1, 164.5, 133.6, 131.0, 130.9, 115.8, 115.6, 26.5"
    db.ingest(
        [
            {"id": "f", "smiles": "CC(=O)c1ccc(F)cc1", "13C": f"13C NMR {lines}", "19F": "-105.4"},
            {"id": "b", "smiles": "OB(O)c1ccccc1", "11B NMR": "29.5", "15N NMR": "-120"},
            {"id": "h", "smiles": "CCOC(C)=O", "HSQC": "60.4/4.12, 21.0/2.05, 14.2/1.26"},
        ],
        with_3d=False,
    )
    assert usable(url, "13C", "f")[6] == pytest.approx(165.8)
    assert usable(url, "19F", "f") == {7: -105.4}
    assert usable(url, "11B", "b") == {1: 29.5}
    assert sql(url, "SELECT misfit FROM assignment WHERE misfit IS NOT NULL") == [
        ("the structure has no N",)
    ]
    assert usable(url, "13C", "h") == {0: 14.2, 1: 60.4, 4: 21.0}
    assert usable(url, "1H", "h") == {0: 1.26, 1: 4.12, 4: 2.05}
    assert len(sql(url, "SELECT * FROM cross_peak")) == 3


def test_couplings_go_only_to_atoms_that_can_have_them(lab):
    db, url = lab
    carbons = "165.7 (d, J = 253.4 Hz), 165.6, 132.0 (d, J = 9.3 Hz), 126.7, 115.4, 61.1, 14.3"
    protons = "8.05 (dd, J = 8.9, 5.5 Hz, 2H), 7.10 (t, J = 8.7 Hz, 2H), 4.37 (q, 2H), 1.39 (t, 3H)"
    db.ingest(
        {"id": 7, "smiles": "CCOC(=O)c1ccc(F)cc1", "13C": carbons, "1H": protons}, with_3d=False
    )
    assert (usable(url)[8], usable(url)[3]) == (165.7, 165.6)
    with db._store.transaction() as tx:
        coupled = [s.ppm for one in coupled_spectra(tx) for s in one.signals if s.couplings]
    assert sorted(coupled) == [7.1, 8.05, 132.0]  # 165.7 has too near a neighbour


def test_new_versions_of_an_unassigned_record(lab, tmp_path):
    db, url = lab
    db.ingest(ROW, with_3d=False)
    (report,) = db.ingest(ROW | {"1H NMR": PROTONS.replace("7.1", "7.2")}, with_3d=False)
    assert [one.nucleus for one in report.replacements] == ["1H"]
    assert len(sql(url, "SELECT * FROM usable_shift")) == 7
    # A person's assignment takes the place of an automatic one, and never the reverse.
    assigned = record("CCOC(C)=O", ID="7", C=ETHYL_ACETATE, Solvent="0:CDCl3")
    db.ingest(write(tmp_path, assigned), with_3d=False)
    origins = "SELECT DISTINCT origin FROM usable_shift WHERE nucleus = '13C'"
    assert sql(url, origins) == [("person",)]
    db.ingest(ROW | {"13C NMR": CARBONS.replace("14.2", "14.3")}, with_3d=False)
    assert ("person",) in sql(url, origins)


def test_a_stopped_assignment_goes_on(lab, monkeypatch):
    db, url = lab
    write_results = assignments.write

    def stopping(*arguments, **options):
        if sql(url, "SELECT * FROM assignment"):
            raise KeyboardInterrupt
        return write_results(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(assigning, "_MOLECULES_AT_ONCE", 1)
        patch.setattr(assignments, "write", stopping)
        db.ingest([WRONG, ROW], with_3d=False)
    assert not usable(url)
    db.ingest([WRONG, ROW], with_3d=False)
    assert usable(url) == ETHYL_ACETATE
    assert len(db.findings()) == 2


def test_ingest_warns_of_a_carbonyl_typed_without_its_hundreds(tmp_path):
    typo = record("CC(=O)c1ccccc1", ID="A1", C={0: 26.5, 1: 19.71, 3: 137.1})
    mapped = table(tmp_path / "a.csv", {"smiles": "CCOC(C)=O", "carbon": CARBONS})
    options = ("--db", tmp_path / "db", "--no-3d", "--column", "carbon=13C NMR", "--format", "json")
    done = cli("ingest", write(tmp_path, typo), mapped, *options)
    assert "(id A1): C2 is at 19.71 ppm, where about 19" in done.stderr
    first, second = json_lines(done.stdout)
    assert (len(first["warnings"]), second["warnings"], second["automatic_shifts"]) == (1, [], 4)


def test_cases_from_dicts_and_frames(lab):
    db, _ = lab
    case = {"id": 1, "candidates": ["CCOC(C)=O", "CCCC(=O)O"], "peaks_13c": [171.1, 60.4, 21, 14.2]}
    (verdict,) = db.verify_cases(case)
    assert verdict.id == "1" and verdict.candidates[0].dp4 > 0.99
    right, wrong = db.verify_cases(pd.DataFrame([ROW, WRONG]))
    assert right.candidates[0].dp5 > 0.5 > wrong.candidates[0].dp5


def test_the_examples_get_their_atoms_back_on_dask(tmp_path):
    from distributed import LocalCluster

    cases = complete_carbons(raw.parse() for raw in raw_records(EXAMPLES))
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        found = outcome(str(tmp_path / "db"), cases, scheduler=cluster.scheduler_address)
    assert found["usable"] > 0.75 and found["right"] > 0.95


@pytest.mark.real_data
def test_most_carbons_become_usable_and_few_wrong_lists_get_in(data, tmp_path):
    parsed = []
    for raw in raw_records(data / "nmrshiftdb2/test.sd.gz"):
        with suppress(shiftdb.InputError):
            parsed.append(raw.parse())
    found = outcome(str(tmp_path / "db"), with_wrong_structures(complete_carbons(parsed)))
    assert found["usable"] >= 0.75 and found["right"] >= 0.97
    assert found["admitted"] <= 0.03 * found["wrong lists"]


@pytest.mark.real_data
def test_a_folder_of_structures_beside_raw_spectra(data, lab, tmp_path):
    db, url = lab
    raw, folder = data / "raw/jcamp", tmp_path / "lab"
    shutil.copytree(raw / "50-78-2", folder / "2024/aspirin")
    shutil.copy(raw / "623-70-1/structure.mol", folder / "crotonate.mol")
    shutil.copy(raw / "623-70-1/13c.fid.dx", folder / "crotonate_13C.dx")
    (folder / "lost.smi").write_text("CCO")
    (report,) = db.ingest(folder, with_3d=False)
    assert (report.loaded, report.rejected, report.misfits) == (2, 1, ())
    found = sorted(usable(url, source_id="crotonate").values())
    assert found == pytest.approx([14.2, 17.9, 60.1, 122.8, 144.4, 166.5], abs=0.5)
    assert usable(url, "1H", "2024/aspirin")
    assert db.ingest(folder, with_3d=False)[0].already_there == 2


def test_both_terms_of_an_error_scale_are_recovered():
    generator = np.random.default_rng(0)
    spreads = generator.uniform(0, 2, 20_000)
    errors = (0.3 + 1.5 * spreads) * generator.standard_t(2, len(spreads))
    assert fitted_terms(errors, spreads) == pytest.approx((0.3, 1.5), rel=0.1)


@pytest.mark.parametrize(
    ("drawn", "peaks", "form"),
    [
        ("NCc1ccccc1.Cl", "(DMSO-d6) δ 134.1, 128.9, 128.5, 128.3, 42.1", "[NH3+]Cc1ccccc1.[Cl-]"),
        ("Oc1ccccn1", "(CDCl3) δ 165.3, 141.6, 134.8, 120.3, 106.8", "O=c1cccc[nH]1"),
        (
            "CN(C)CCOC(c1ccccc1)c1ccccc1.Cl",
            "(CDCl3) δ 140.9, 128.6, 127.9, 126.7, 84.5, 63.4, 56.7, 43.5",
            "C[NH+](C)CCOC(c1ccccc1)c1ccccc1.[Cl-]",
        ),
    ],
)
def test_another_forms_peaks_are_used_only_once_it_is_drawn(empty, empty_url, drawn, peaks, form):
    row = {"id": "S1", "smiles": drawn, "13C NMR": f"13C NMR {peaks}"}
    (report,) = empty.ingest([row], source="lab", with_3d=False)
    assert report.misfits[0].reason.endswith(f"amend to {Chem.CanonSmiles(form)}")
    assert not sql(empty_url, "SELECT * FROM usable_shift")
    empty.correct_structure(sql(empty_url, "SELECT id FROM record")[0][0], form)
    assert len(sql(empty_url, "SELECT * FROM usable_shift")) >= 5


def test_an_amino_acid_in_water_is_used_as_it_is_drawn(empty):
    row = {"smiles": "CC(C)C(N)C(=O)O", "13C NMR": "13C NMR (D2O) δ 177.1, 63.1, 31.8, 20.7, 19.4"}
    assert empty.preview(row)[0].misfit is None
