"""Databases that `tools/save_databases.py` wrote with each schema open whole."""

import gzip
import subprocess
from collections import Counter
from pathlib import Path

import crystals
import postgres
import pytest
from helpers import sql, values

import shiftdb
from shiftdb.api import migrate
from shiftdb.store.schema import VERSIONS

FOLDER = Path(__file__).parent / "databases"
SAVED = sorted(path.name[:4] for path in FOLDER.glob("*.db.gz"))
COLUMNS = {
    "sqlite": """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table'""",
    "postgresql": """SELECT table_name, column_name FROM information_schema.columns
        JOIN information_schema.tables USING (table_schema, table_name)
        WHERE table_schema = 'public' AND table_type = 'BASE TABLE'""",
}


def restore(version, kind, url):
    suffix = "db" if kind == "sqlite" else "sql"
    data = gzip.decompress((FOLDER / f"{version}.{suffix}.gz").read_bytes())
    if kind == "sqlite":
        Path(url).write_bytes(data)
    else:
        psql = (postgres.find_binaries() / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", url)
        subprocess.run(psql, input=data, check=True, stdout=subprocess.DEVNULL)


def cells(url, columns):
    return {
        (table, column): Counter(map(repr, sql(url, f'SELECT "{column}" FROM "{table}"')))
        for table, column in columns
        if table != "alembic_version"
    }


@pytest.mark.parametrize("version", SAVED)
def test_a_saved_database_opens_whole(version, kind, empty_url):
    restore(version, kind, empty_url)
    columns = sql(empty_url, COLUMNS[kind])
    before = cells(empty_url, columns)
    assert migrate(empty_url) == (version, VERSIONS[-1])
    assert cells(empty_url, columns) == before

    with shiftdb.open(empty_url) as db:
        status = db.status()
        assert (status.molecules, status.calculated_spectra, status.edits) == (5, 1, 6)
        assert (status.rejected_spectra, status.rejected_records) == (1, 1)
        assert values(db.predict("CCO")) == {0: [18.4], 1: [58.3]}
        assert values(db.predict("CCO"), "1H")[0] == [1.2]  # its deletion was undone
        assert values(db.predict("CC(C)=O"))[1] == [207.1]
        assert "measured" not in {shift.method for shift in db.predict("CC#N").shifts}
        assert db.search(name="äthanol")[0].smiles == "CCO"
        assert sql(empty_url, "SELECT kind FROM finding") == [("swap",)]
        if version < "0009":  # whose models rest on another SOAP and another encoder
            assert any("version: run `shiftdb solids train`" in line for line in status.stale)
            assert any("learned vectors: run `shiftdb rebuild`" in line for line in status.stale)
            db.solids.train()
            db.rebuild()
        assert not db.status().stale
        quartz = crystals.quartz(99)
        (site,) = db.solids.predict(quartz).sites
        assert site.shielding == pytest.approx(crystals.rule(quartz)[0], abs=2)
        db.undo()
        assert values(db.predict("CC#N")) == {0: [1.9], 1: [116.4]}


def test_the_current_schema_is_saved_and_has_not_changed_since(new_database):
    saved, fresh = new_database("sqlite"), new_database("sqlite")
    restore(VERSIONS[-1], "sqlite", saved)
    migrate(fresh)
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert sql(fresh, schema) == sql(saved, schema)
    # SQLite before 3.38 refuses a whole file whose schema has this operator.
    assert not [name for name, text in sql(fresh, schema) if "->>" in (text or "")]
