"""The library under a service's conditions: threads, forks, restarts, clusters and backups."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import postgres
import psycopg
import pytest
from helpers import (
    EXAMPLES,
    MOLECULES,
    chains,
    cli,
    content,
    free_port,
    record,
    running,
    serving,
    sql,
    values,
    write,
)
from rdkit import rdBase

import shiftdb

PEAKS = "166.6, 132.8, 130.5, 129.5, 128.3, 60.9, 14.3"


def answers(db, structures=MOLECULES):
    return [
        [db.predict(smiles).to_dict() for smiles in structures],
        db.verify("CCOC(=O)c1ccccc1", PEAKS).to_dict(),
        [hit.to_dict() for hit in db.search(PEAKS)],
        [hit.to_dict() for hit in db.search(substructure="C(=O)O")],
    ]


@pytest.fixture
def own_server(postgres_url):
    with postgres.server(postgres.find_binaries()) as url:
        yield url


def test_threads_get_the_answers_and_errors_of_their_own_input(url):
    def ask(number):
        try:
            return db.predict(MOLECULES[number // 2] if number % 2 else f"C{number + 10}C(").shifts
        except shiftdb.InputError as error:
            return str(error)

    numbers, logging = range(2 * len(MOLECULES)), rdBase.LogStatus()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with shiftdb.open(url) as db, ThreadPoolExecutor(8) as threads:
            assert list(threads.map(ask, numbers)) == list(map(ask, numbers))
    finally:
        sys.setswitchinterval(interval)
    assert rdBase.LogStatus() == logging


@pytest.mark.skipif(not os.path.exists("/proc/self/maps"), reason="reads /proc")  # noqa: PTH110
def test_forked_workers_share_the_mapped_indexes(url, tmp_path):
    script = tmp_path / "server.py"
    script.write_text(
        "import os, shiftdb\n"
        f"db = shiftdb.open({url!r})\n"
        "first = db.predict('CCCCCO')\n"
        "for _ in range(3):\n"
        "    if not os.fork():\n"
        "        same = all(db.predict('CCCCCO') == first for _ in range(10))\n"
        "        maps = [row.split() for row in open('/proc/self/maps') if '13C-learned' in row]\n"
        "        os._exit(0 if same and maps and all(m[1] == 'r--s' for m in maps) else 1)\n"
        "print([os.wait()[1] for _ in range(3)], db.predict('CCCCCO') == first)\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=200)
    assert done.stdout == "[0, 0, 0] True\n", done.stderr


def test_a_read_only_database_answers_and_refuses_to_write(url, empty_url):
    with shiftdb.open(url, read_only=True) as db:
        assert values(db.predict("CCO"))
        with pytest.raises(shiftdb.StoreError, match="read-only"):
            db.ingest(EXAMPLES)
    with pytest.raises(shiftdb.SchemaError, match="is empty"):
        shiftdb.open(empty_url, read_only=True)


def test_a_second_machine_with_a_readers_login_builds_its_own_indexes(
    new_database, tmp_path, monkeypatch
):
    url = new_database("postgresql")
    with shiftdb.open(url) as db:
        db.ingest(EXAMPLES, with_3d=False)
        expected = answers(db)
    sql(url, "CREATE ROLE elsewhere LOGIN IN ROLE shiftdb_reader")
    monkeypatch.setenv("SHIFTDB_CACHE", str(tmp_path))
    with shiftdb.open(url.replace("postgres@", "elsewhere@")) as db:
        assert answers(db) == expected
    assert list(tmp_path.glob("*/13C-learned-*.npy"))


def test_an_open_database_outlives_a_restart_of_its_server(own_server):
    with shiftdb.open(own_server("postgres")) as db:
        db.ingest(EXAMPLES, with_3d=False)
        before = db.predict("CCCCCO")
        own_server.control("restart")
        assert db.predict("CCCCCO") == before
        own_server.control("stop")
        with pytest.raises(shiftdb.StoreError, match="server is running"):
            db.predict("CCCCCO")
        own_server.control("start")
        assert db.predict("CCCCCO") == before


@pytest.mark.slow
def test_a_dump_restored_on_an_empty_server_gives_the_same_answers(
    new_database, own_server, tmp_path, monkeypatch
):
    url, restored = new_database("postgresql"), own_server("postgres")
    records, asked = chains(700), ["CC(O)CC(F)CCCCCCCCN", *MOLECULES[:4]]
    with shiftdb.open(url) as db:
        # In steps, and past the size at which the search stops being exact.
        db.ingest([EXAMPLES, write(tmp_path, *records[:620])], with_3d=False)
        db.ingest(write(tmp_path, *records[620:]), with_3d=False)
        sql(url, "UPDATE shift SET ppm = ppm + 1 WHERE id = 3")
        sql(url, "UPDATE spectrum SET status = 'rejected' WHERE id % 7 = 0")
        expected = answers(db, asked)
        assert db.status().usable_shifts["13C"] > 4500
    programs, dump = postgres.find_binaries(), tmp_path / "shiftdb.dump"
    subprocess.run([programs / "pg_dump", "-Fc", "-f", dump, url], check=True)
    options = ("--no-owner", "--no-privileges", "--single-transaction")
    subprocess.run([programs / "pg_restore", *options, "-d", restored, dump], check=True)
    monkeypatch.setenv("SHIFTDB_CACHE", str(tmp_path / "cache"))
    cli("migrate", "--db", restored)
    assert content(restored) == content(url)
    sql(restored, "CREATE ROLE ada LOGIN IN ROLE shiftdb_curator")
    with shiftdb.open(restored.replace("postgres@", "ada@")) as db:
        assert answers(db, asked) == expected
        assert db.undo(sql(restored, "SELECT max(change_id) FROM edit_log")[0][0])
    with shiftdb.open(restored) as db:
        (report,) = db.ingest(write(tmp_path, record("CCBr", "n", C={0: 19.4})), with_3d=False)
    assert report.loaded == 1


@pytest.mark.slow
def test_an_ingest_goes_on_after_its_connection_is_lost(new_database, tmp_path):
    path, whole, cut = write(tmp_path, *chains(600)), *(new_database("postgresql") for _ in "ab")

    def disconnect(*_):
        sql(
            cut,
            """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid()""",
        )

    with shiftdb.open(whole, jobs=1) as db:
        db.ingest(path, with_3d=False)
    with shiftdb.open(cut, jobs=1) as db:
        db.ingest(path, with_3d=False, progress=disconnect)
    assert content(cut) == content(whole)


def test_a_connection_lost_amid_a_write_loses_nothing(new_database, tmp_path):
    path, url = write(tmp_path, *chains(30)), new_database("postgresql")
    with shiftdb.open(url, jobs=1) as db:
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(
                """CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NULL; END';
                CREATE TRIGGER hang_up AFTER INSERT ON shift EXECUTE FUNCTION hang_up()"""
            )
        with pytest.raises(shiftdb.StoreError, match="connection"):
            db.ingest(path, with_3d=False)
        assert sql(url, "SELECT count(*) FROM molecule") == [(0,)]
        sql(url, "DROP TRIGGER hang_up ON shift")
        assert db.ingest(path, with_3d=False)[0].loaded == 30


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_database_of_a_local_run(new_database, tmp_path):
    path, local, remote = (
        write(tmp_path, *chains(1300)),
        *(new_database("postgresql") for _ in "ab"),
    )
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", (sys.executable, "-m", "dask")
    here = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        stack.enter_context(running(*dask, "scheduler", "--port", port, *here))
        worker = (*dask, "worker", address, "--nthreads", 1, "--no-nanny", *here)
        workers = [stack.enter_context(running(*worker)) for _ in range(2)]
        with shiftdb.open(local, jobs=1) as db:
            db.ingest(path, with_3d=False)
            expected = list(db.predict_many([*MOLECULES, "C1"]))

        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        with shiftdb.open(remote, scheduler=address) as db:
            db.ingest(path, with_3d=False, progress=lambda *_: workers[0].kill())
            assert list(db.predict_many([*MOLECULES, "C1"])) == expected
        assert (workers[0].wait(), workers[1].poll()) == (-9, None)
    assert content(remote) == content(local)


def test_a_scheduler_that_is_not_there_is_named():
    address = "nonsense://127.0.0.1"
    done = cli("predict", "CCO", "--scheduler", address, status=1)
    assert f"cannot reach the Dask scheduler {address}" in done.stderr


def test_the_service_makes_every_index_before_a_request_has_to(tmp_path, monkeypatch):
    """On a large database, one would take longer than any request may."""
    monkeypatch.setenv("SHIFTDB_CACHE", str(cache := tmp_path / "cache"))
    with shiftdb.open(url := tmp_path / "db") as db:
        db.ingest(EXAMPLES, with_3d=False)
    with serving(url) as client:
        made = set(cache.rglob("*.json"))
        for route, body in (
            ("/search", {"peaks": PEAKS, "peaks_1h": "4.38, 1.40"}),
            ("/search", {"substructure": "C=O"}),
            ("/predict", {"structure": "CCO", "couplings": True}),
            ("/verify", {"candidates": ["CCOC(=O)c1ccccc1"], "peaks": PEAKS}),
        ):
            client.post(route, json=body).raise_for_status()
    assert made and set(cache.rglob("*.json")) == made
