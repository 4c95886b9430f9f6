"""What exists for speed gives the same answers as the plain way."""

import os
import re
import signal
import sqlite3

import numpy as np
import pandas as pd
import pytest
from ase.build import molecule
from helpers import EXAMPLES, MOLECULES, chains, record, sql, values, write
from scipy.spatial.transform import Rotation

import shiftdb
from shiftdb.features.soap import Soap
from shiftdb.index import cache
from shiftdb.store import hose_indexes


def test_arrays_hold_what_the_predictions_do(db):
    given = [*MOLECULES, "C(", "[2H]OC"]
    found = db.predict_arrays(given, solvent="CDCl3")
    results = list(db.predict_many(given, solvent="CDCl3"))
    assert found.failures == (results.pop(-2),)
    rows = pd.DataFrame([row for result in results for row in result.rows()])
    assert pd.DataFrame(found.columns).to_dict("list") == rows[[*found.columns]].to_dict("list")
    assert pd.DataFrame(db.predict_arrays([]).columns).shape == (0, 11)


@pytest.mark.parametrize("radius", [3, 4, 5, 6])
def test_a_hose_code_is_looked_up_by_index(db, url, kind, radius):
    everything = sql(url, f"SELECT code, molecule_id, atom FROM hose_code WHERE radius = {radius}")
    code = max(
        code for code, *_ in everything if code[:2] == "C-" and not re.search("[(/)]{2}", code[:-1])
    )
    atoms = {(molecule, atom) for own, molecule, atom in everything if own == code}
    usable = sql(url, "SELECT molecule_id, atom, ppm FROM usable_shift WHERE nucleus = '13C'")
    shifts = [ppm for molecule, atom, ppm in usable if (molecule, atom) in atoms]
    condition = f"WHERE radius = {radius} AND code = '{code}'"
    statistics = f"SELECT sum(shifts), max(highest) FROM hose_statistics {condition}"
    assert sql(url, f"{statistics} AND nucleus = '13C'") == [(len(shifts), max(shifts))]
    assert {hit.molecule_id for hit in db.search(hose=code)} == {one for one, _ in atoms}
    explain = "EXPLAIN QUERY PLAN" if kind == "sqlite" else "EXPLAIN"
    asked = url + "&options=-cenable_seqscan%3Doff" * (kind != "sqlite")  # the table is tiny
    for query in (f"SELECT * FROM hose_code {condition}", statistics):
        assert f"atom_by_hose_{radius}" in str(sql(asked, f"{explain} {query}"))


def test_a_large_load_that_is_stopped_leaves_its_indexes_to_rebuild(tmp_path, monkeypatch):
    def stop(stage, *_):
        raise KeyboardInterrupt

    def indexes():
        return sql(
            url, "SELECT name, sql FROM sqlite_master WHERE name LIKE 'atom_by_%' ORDER BY 1"
        )

    monkeypatch.setattr(hose_indexes, "_FEWEST", 10)
    with shiftdb.open(url := str(tmp_path / "db")) as db:
        before = indexes()
        with pytest.raises(KeyboardInterrupt):
            db.ingest(EXAMPLES, with_3d=False, progress=stop)
        assert indexes() == [] and any("lack their indexes" in line for line in db.status().stale)
        db.rebuild(with_3d=False)
        assert db.status().stale == ()  # though it has no SOAP or FCHL vectors
    assert [(n, text.replace(" ", "")) for n, text in indexes()] == [
        (n, text.replace(" ", "")) for n, text in before
    ]
    assert sqlite3.connect(url).execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_reader_passes_over_an_unfinished_ingest_but_never_over_an_edit(
    db, url, tmp_path, monkeypatch
):
    new, seen = "CCCCCCCCCCCI", []
    file = write(tmp_path, record(new, "n", C={10: 7.3, 9: 33.6, 0: 14.1}), *chains(3))

    def is_known():
        return any(shift.method == "measured" for shift in reader.predict(new).shifts)

    def look(stage, *_):
        if stage.startswith("Loading"):
            seen.append(is_known())
            sql(url, "UPDATE shift SET ppm = 18.0 WHERE ppm = 16.4")
            seen.append(values(reader.predict("CCO"))[0])

    with shiftdb.open(url, read_only=True) as reader:
        assert not is_known() and values(reader.predict("CCO"))[0] == [16.4]
        db.ingest(file, source="lab", with_3d=False, progress=look)
        assert seen == [False, [18.0]] and is_known()

        def stop(*_):
            raise KeyboardInterrupt

        new = "CCCCCCCCCCCCI"
        with pytest.raises(KeyboardInterrupt):
            db.ingest(write(tmp_path, record(new, "m", C={11: 7.3, 10: 33.6})), progress=stop)
        assert not is_known()
        monkeypatch.setattr(cache, "_STALLED", 0)
        assert is_known()


SOAP = Soap((1, 6, 8), cutoff=4.0, width=0.3, half_weight=2.0, own_weight=1.0, radial=3, angular=2)


def test_soap_depends_on_the_environment_alone():
    ethanol, atoms = molecule("CH3CH2OH"), np.arange(9)
    rows = SOAP.power_spectra(ethanol.numbers, ethanol.positions, atoms)
    order = np.random.default_rng(0).permutation(9)
    turned = Rotation.random(rng=0).apply(ethanol.positions[order]) + 3
    assert SOAP.power_spectra(ethanol.numbers[order], turned, atoms) == pytest.approx(rows[order])
    assert SOAP.power_spectra(ethanol.numbers, ethanol.positions, atoms[2:4]) == pytest.approx(
        rows[2:4]
    )
    water = molecule("H2O")  # of the pairs HH, HC, HO, CC, CO and OO, those with carbon are empty
    (row,) = SOAP.power_spectra(water.numbers, water.positions, atoms[:1])
    pairs = np.split(row, np.cumsum([18, 27, 27, 18, 27]))
    assert [bool(pair.any()) for pair in pairs] == [True, False, True, False, False, True]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_can_compute_soap():
    water = molecule("H2O")
    rows = SOAP.power_spectra(water.numbers, water.positions, np.arange(3))
    if not (child := os.fork()):
        signal.alarm(60)
        own = SOAP.power_spectra(water.numbers, water.positions, np.arange(3))
        os._exit(0 if np.allclose(own, rows) else 1)
    assert os.waitpid(child, 0)[1] == 0
