import gzip
import http.server
import os
import signal
import subprocess
import threading
import time
from functools import partial

import pytest
from helpers import EXAMPLES, SHIFTDB, chains, cli, content, record, shuffled, sql, write
from rdkit import Chem

import shiftdb

ETHANOL = record("CCO", "1", "ethanol", C={0: 18.4, 1: 58.3}, H={0: 1.25, 1: 3.72})


def counts(report):
    return report.loaded, report.already_there, report.changed, report.rejected


def load(db, folder, *records, **options):
    (report,) = db.ingest(write(folder, *records), with_3d=False, **options)
    return report


def usable(url):
    return sql(url, "SELECT source_id, nucleus, atom, ppm FROM usable_shift ORDER BY 1, 4")


def test_a_broken_record_costs_only_itself(empty, empty_url, tmp_path):
    broken = record("CC(C)(C)C", "2").replace("  1  2  1  0", "  1  2  3  0")
    report = load(empty, tmp_path, ETHANOL, broken, record("CO", "3", C={0: 50.4}))
    assert counts(report) == (2, 0, 0, 1)
    ((position, reason),) = sql(empty_url, "SELECT position, reason FROM rejection")
    assert position == report.problems[0].position == 1
    assert "valence" in reason


@pytest.mark.parametrize(
    ("peaks", "cause"),
    [
        ("18.4;0.0;7|", "no atom 7"),
        ("18.4;0.0;2|", "is O"),
        ("18,4;0.0;0|", "not a number"),
        ("nan;0.0;0|", "outside the range"),
        ("18.4;0.0;0|58.3;0.0;1", "cut off"),
        ("junk|", "not ppm;intensity;atom"),
    ],
)
def test_a_bad_spectrum_leaves_the_good_one(empty, empty_url, tmp_path, peaks, cause):
    report = load(empty, tmp_path, record("CCO", "1", H={0: 1.25}, **{"Spectrum 13C 0": peaks}))
    assert cause in report.problems[0].reason
    assert usable(empty_url) == [("1", "1H", 0, 1.25)]


def test_conditions_go_by_number_and_calculated_spectra_are_not_usable(empty, empty_url, tmp_path):
    fields = {
        "Spectrum 13C 2": "99.0;0.0Q;0|",
        "Spectrum APT 3": "18.5;0.0Q;0|",
        "Spectrum H,H-COSY 4": "",
        "NMRBasisSet": "2: ",
        "Solvent": "1:Unreported 0:Chloroform-D1 (CDCl3) 3:CDCl3 + CD3OD 9:1 ",
        "Temperature [K]": "0:298 1:0.0 ",
        "Field Strength [MHz]": "1:400 0:20.1 or 25.2 ",
    }
    load(empty, tmp_path, record("CCO", "1", C={0: 18.4}, H={0: 1.25}, **fields))
    columns = "solvent, solvent_text, temperature, frequency, calculated_with"
    assert sql(empty_url, f"SELECT {columns} FROM spectrum ORDER BY number") == [
        ("CDCl3", "Chloroform-D1 (CDCl3)", 298, None, None),
        (None, None, None, 400, None),
        (None, None, None, None, "unnamed program"),
        ("other", "CDCl3 + CD3OD 9:1", None, None, None),
    ]
    assert [row[3] for row in usable(empty_url)] == [1.25, 18.4, 18.5]


def test_another_atom_order_is_the_same_molecule(empty, empty_url, tmp_path):
    molblock, place = shuffled("CCO", 5, explicit_hydrogens=True)
    mol = Chem.MolFromMolBlock(molblock, removeHs=False)
    hydroxyl = [
        n.GetIdx() for n in mol.GetAtomWithIdx(place[2]).GetNeighbors() if n.GetSymbol() == "H"
    ]
    moved = record(mol, "2", C={place[0]: 18.0, place[1]: 58.0}, H={hydroxyl[0]: 2.6})
    load(empty, tmp_path, ETHANOL, moved)
    assert sql(empty_url, "SELECT count(*) FROM molecule") == [(1,)]
    assert usable(empty_url)[4:] == [
        ("2", "1H", 2, 2.6),
        ("2", "13C", 0, 18.0),
        ("2", "13C", 1, 58.0),
    ]


def test_running_again_changes_nothing(db, url):
    before = content(url)
    (report,) = db.ingest(EXAMPLES)
    assert counts(report) == (0, len(before["record"]), 0, 0)
    assert content(url) == before


def test_a_change_at_the_source_replaces_only_that_spectrum(empty, empty_url, tmp_path):
    load(empty, tmp_path, ETHANOL)
    assert counts(load(empty, tmp_path, record("CCO", "1", C={0: 18.1, 1: 58.3}))) == (0, 0, 1, 0)
    assert [row[3] for row in usable(empty_url)] == [1.25, 3.72, 18.1, 58.3]
    assert sql(empty_url, "SELECT count(*) FROM shift") == [(6,)]


def test_an_edit_survives_a_change_at_the_source(empty, empty_url, tmp_path):
    load(empty, tmp_path, ETHANOL)
    sql(empty_url, "UPDATE shift SET ppm = 18.2 WHERE ppm = 18.4")
    load(empty, tmp_path, ETHANOL.replace("18.4;", "19.9;"))
    assert [row[3] for row in usable(empty_url)] == [1.25, 3.72, 18.2, 58.3]
    assert (
        "edited here" in sql(empty_url, "SELECT note FROM spectrum WHERE status = 'rejected'")[0][0]
    )


def test_records_that_share_or_lack_an_id_hide_nothing(empty, empty_url, tmp_path):
    records = [
        record(s, id_, C={0: 20.0})
        for s, id_ in [("CC", "1"), ("CO", "1"), ("CN", None), ("CF", None)]
    ]
    assert counts(load(empty, tmp_path, *records)) == (4, 0, 0, 0)
    assert len(usable(empty_url)) == 4


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("$$$$\n", "$$$$\n\n"),
        lambda text: text.removesuffix("$$$$\n"),
        lambda text: text.replace("\n", "  \n"),
    ],
)
def test_a_file_as_people_save_it_holds_the_same_records(db, tmp_path, resave):
    (tmp_path / "a.SDF.gz").write_bytes(gzip.compress(resave(EXAMPLES.read_text()).encode()))
    (report,) = db.ingest(tmp_path / "a.SDF.gz", with_3d=False)
    assert counts(report) == (0, EXAMPLES.read_text().count("$$$$"), 0, 0)
    assert not report.problems


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.sd", b"", "no records"),
        ("a.sd", b"hello", "M  END"),
        ("a.sd", gzip.compress(ETHANOL.encode()), "not text"),
        ("a.sd.gz", gzip.compress(ETHANOL.encode())[:-20], "incomplete gzip"),
        ("a.sd.gz", gzip.compress(b" " * 20_000_000), "unpacks to over"),
        ("a.sd", b" " * 5_000_000, "record of over"),
        ("a.pdf", b"%PDF", "must end in"),
    ],
    ids=["empty", "text", "binary", "truncated", "bomb", "endless", "wrong type"],
)
def test_a_useless_file_fails_with_the_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert (
        cause in cli("ingest", tmp_path / name, "--no-3d", "--db", tmp_path / "db", status=1).stderr
    )


def test_a_molecule_without_a_geometry_stalls_nothing(empty, empty_url, tmp_path):
    impossible = "[C@H]12CC[C@@H](C1)C2"
    candidates = [impossible, impossible.replace("@@", "@"), "C" * 300, "C[Hg]C", "C[U]C"]
    empty.ingest(
        write(tmp_path, *(record(s, str(n), C={0: 30}) for n, s in enumerate(candidates, 1)))
    )
    assert not empty.status().stale
    assert empty.status().failed_conformers >= 1
    assert {shift.method for shift in empty.predict("C" * 300, method="soap").shifts} == {"hose"}


@pytest.fixture(scope="module")
def large(tmp_path_factory, new_database, kind):
    """A file of several chunks, and the database that a clean ingest makes of it."""
    path, url = write(tmp_path_factory.mktemp("large"), *chains(900)), new_database(kind)
    cli("ingest", path, "--no-3d", "--db", url)
    return path, content(url)


def start_ingest(path, url):
    command = [*SHIFTDB, "ingest", path, "--no-3d", "--db", url]
    return subprocess.Popen(command, start_new_session=True, stdout=subprocess.DEVNULL)


@pytest.mark.slow
def test_a_killed_ingest_resumes_to_the_same_database(large, empty, empty_url):
    path, expected = large
    for table in ("record", "vector"):
        process = start_ingest(path, empty_url)
        while process.poll() is None and sql(empty_url, f"SELECT count(*) FROM {table}") == [(0,)]:
            time.sleep(0.005)
        os.killpg(process.pid, signal.SIGKILL)
        assert process.wait() == -signal.SIGKILL
    empty.ingest(path, with_3d=False)
    assert content(empty_url) == expected


@pytest.mark.slow
def test_two_ingests_at_once_duplicate_nothing(large, empty_url):
    path, expected = large
    processes = [start_ingest(path, empty_url) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert content(empty_url) == expected


def test_the_dump_is_downloaded_once(tmp_path, monkeypatch):
    statuses = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, code="-", size="-"):
            statuses.append(code)

    os.utime(write(tmp_path, ETHANOL, name="dump.sd"), (0, 0))
    server = http.server.HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setenv("SHIFTDB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with shiftdb.open(tmp_path / "db") as db:
        for page, cause in (("missing", "404"), ("", "web page")):
            monkeypatch.setenv("SHIFTDB_DUMP_URL", f"{address}/{page}")
            with pytest.raises(shiftdb.InputError, match=cause):
                db.ingest("nmrshiftdb2")
        monkeypatch.setenv("SHIFTDB_DUMP_URL", f"{address}/dump.sd")
        reports = [db.ingest("nmrshiftdb2", with_3d=False)[0] for _ in range(2)]
    server.shutdown()
    server.server_close()
    assert [counts(report) for report in reports] == [(1, 0, 0, 0), (0, 1, 0, 0)]
    assert statuses[2:] == [200, 304]
