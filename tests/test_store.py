import json
import os
from pathlib import Path

import pytest
from helpers import REFUSED, cli, record, sql, values, write

import shiftdb

METHANOL = "(SELECT s.id FROM spectrum s JOIN molecule m ON m.id = molecule_id WHERE smiles = 'CO')"


def methanol(db, method="auto"):
    return values(db.predict("CO", method=method))[0][0]


@pytest.mark.parametrize(
    "statement",
    [
        f"UPDATE shift SET ppm = '12,5' WHERE spectrum_id = {METHANOL}",
        f"UPDATE shift SET ppm = 5000 WHERE spectrum_id = {METHANOL}",
        f"UPDATE shift SET atom = 1 WHERE spectrum_id = {METHANOL}",
        f"UPDATE shift SET atom = 99 WHERE spectrum_id = {METHANOL}",
        "INSERT INTO shift (spectrum_id, atom, ppm) VALUES (99999, 0, 10)",
        "UPDATE spectrum SET status = 'maybe'",
        "UPDATE spectrum SET temperature = -5",
        "UPDATE spectrum SET molecule_id = 1",
        "DELETE FROM spectrum",
        "UPDATE molecule SET smiles = 'C'",
    ],
)
def test_nonsense_is_kept_out(url, statement):
    with pytest.raises(REFUSED):
        sql(url, statement)


def test_edits_are_logged_and_the_log_is_kept(url):
    sql(url, f"UPDATE shift SET ppm = 51 WHERE spectrum_id = {METHANOL}")
    sql(url, f"DELETE FROM shift WHERE spectrum_id = {METHANOL}")
    sql(url, f"INSERT INTO shift (spectrum_id, atom, ppm) VALUES ({METHANOL}, 0, 52)")
    rows = sql(
        url,
        "SELECT operation, CAST(old_row AS TEXT), CAST(new_row AS TEXT) FROM edit_log ORDER BY id",
    )
    assert [(op, *(row and json.loads(row)["ppm"] for row in both)) for op, *both in rows] == [
        ("update", 49.95, 51),
        ("delete", 51, None),
        ("insert", None, 52),
    ]
    with pytest.raises(REFUSED):
        sql(url, "DELETE FROM edit_log")


@pytest.mark.parametrize("method", ["auto", "hose", "soap", "learned"])
def test_an_edit_shows_in_the_next_answer_of_a_running_process(db, url, method):
    assert methanol(db, method) == pytest.approx(49.95, abs=0.5)
    sql(url, f"UPDATE shift SET ppm = 53 WHERE spectrum_id = {METHANOL}")
    assert methanol(db, method) == pytest.approx(53, abs=0.5)
    sql(url, f"UPDATE spectrum SET status = 'rejected' WHERE id = {METHANOL}")
    (shift,) = db.predict("CO", nucleus="13C", method=method).shifts
    assert "CO" not in [neighbour.smiles for neighbour in shift.evidence]


def test_a_diverged_copy_does_not_borrow_the_other_index(new_database, kind, examples_template):
    copies = {new_database(kind, examples_template): ppm for ppm in (51, 52)}
    for url, ppm in copies.items():
        sql(url, f"UPDATE shift SET ppm = {ppm} WHERE spectrum_id = {METHANOL}")
        with shiftdb.open(url) as db:
            assert methanol(db) == ppm


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-64] + b"\7" * 64),
    ],
    ids=["missing", "empty", "altered"],
)
@pytest.mark.parametrize("pattern", ["*.npy", "*.json"])
def test_a_damaged_index_is_rebuilt(url, tmp_path, monkeypatch, damage, pattern):
    monkeypatch.setenv("SHIFTDB_CACHE", str(tmp_path))
    with shiftdb.open(url) as db:
        expected = db.predict("CCCCCO")
    healthy = {path: path.read_bytes() for path in tmp_path.rglob(pattern)}
    assert healthy
    for path in healthy:
        damage(path)
    with shiftdb.open(url) as db:
        assert db.predict("CCCCCO") == expected
    assert {path: path.read_bytes() for path in healthy} == healthy


def test_codes_of_another_version_are_noticed_and_rebuilt(db, url):
    expected = db.predict("CCCCCO", method="hose")
    sql(url, "UPDATE store SET hose_version = 0")
    with pytest.raises(shiftdb.NoDataError, match="shiftdb rebuild"):
        db.predict("CCCCCO", method="hose")
    db.rebuild(with_3d=False)
    assert db.predict("CCCCCO", method="hose") == expected


def test_hose_codes_can_be_read_by_radius(empty, empty_url, tmp_path):
    empty.ingest(write(tmp_path, record("C/C=C\\C", "1")), with_3d=False)
    query = (
        "SELECT code, stereo FROM hose_code WHERE atom = 0 AND radius IN (1, 3, 5) ORDER BY radius"
    )
    assert sql(empty_url, query) == [
        ("C-4;C(//)", None),
        ("C-4;C(=C/C/)", "//0CH3=3CH3,2H=3H"),
        ("C-4;C(=C/C/)/", "//0CH3=3CH3,2H=3H"),
    ]


@pytest.mark.parametrize(
    ("version", "advice"), [("9999", "upgrade shiftdb"), ("0001", "shiftdb migrate")]
)
def test_another_schema_says_what_to_do(url, version, advice):
    sql(url, f"UPDATE alembic_version SET version_num = '{version}'")
    with pytest.raises(shiftdb.SchemaError, match=advice):
        shiftdb.open(url)


def test_another_programs_database_is_left_alone(empty_url):
    sql(empty_url, "CREATE TABLE molecule (x INTEGER)")
    with pytest.raises(shiftdb.StoreError, match="another program"):
        shiftdb.open(empty_url)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@/none?host={folder}",
        "postgresql://me@/none?host={folder}&password=s3cret",
        "postgresql://me:x@s3cret@/none?host={folder}",
        "postgresql:/me:s3cret@/none",
        "mysql://me:s3cret@/none",
        "{folder}/no/such/folder.sqlite",
        "{folder}/text.txt",
    ],
)
def test_a_wrong_url_is_explained_without_its_password(tmp_path, url):
    (tmp_path / "text.txt").write_text("not a database " * 20)
    done = cli("status", "--db", url.format(folder=tmp_path), status=1)
    assert "database" in done.stderr
    assert "s3cret" not in done.stderr + done.stdout


def test_postgresql_has_a_comment_on_each_table_and_column(new_database):
    shiftdb.open(url := new_database("postgresql")).close()
    rows = sql(
        url,
        """SELECT obj_description(c.oid), col_description(c.oid, attnum)
        FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum > 0
            AND relname <> 'alembic_version'""",
    )
    assert len(rows) > 80
    assert all(table and column for table, column in rows)


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_forked_child_can_use_its_parents_database(db):
    expected = db.predict("CCCCCO")
    if not (child := os.fork()):
        try:
            os._exit(db.predict("CCCCCO") != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert db.predict("CCCCCO") == expected
