"""What must survive a slow request, a damaged file, a killed process and a mistyped name."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from helpers import EXAMPLES, SHIFTDB, chains, cli, record, serving, write

import shiftdb

# Each piece matches a long chain in many ways, and no way leaves a methyl for the last.
ENDLESS = "C.C.C.C.C.C.C.C.[CH3].[CH3].[CH3]"


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("SHIFTDB_CACHE", str(tmp_path / "cache"))
    chain = write(tmp_path, record("C" * 60, "1", C={0: 14.1}))
    with shiftdb.open(tmp_path / "db") as db:
        db.ingest([EXAMPLES, chain], with_3d=False)
    return tmp_path / "db"


def processor_seconds(process):
    return sum(sum(one.cpu_times()[:2]) for one in process.children(recursive=True))


@pytest.mark.slow
def test_a_slow_request_is_stopped_and_holds_up_no_other(path):
    with serving(path, "--timeout", 12) as client, ThreadPoolExecutor() as threads:
        (worker,) = psutil.Process(client.process.pid).children()
        slow = threads.submit(client.post, "/search", json={"substructure": ENDLESS})
        time.sleep(1)
        assert client.get("/health").is_success
        assert not slow.done()
        assert slow.result().status_code == 422
        assert "stopped after 12 s" in slow.result().json()["error"]
        assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
        assert client.post("/predict", json={"structure": "CCO"}).is_success


@pytest.mark.parametrize("damage", ["zeroed", "cut short"])
def test_an_index_damaged_while_it_is_in_use_changes_no_answer(path, damage):
    def answers(db):
        return db.predict("CCCCCO").to_dict(), db.search("58, 18"), db.search(similar="CCO")

    with shiftdb.open(path) as one, shiftdb.open(path) as other:
        before = answers(one)
        assert answers(other) == before
        for file in path.parent.glob("cache/*/*.npy"):
            with file.open("r+b") as opened:
                opened.seek(128)
                opened.write(bytes(file.stat().st_size - 128)) if damage == "zeroed" else None
                opened.truncate()
        assert answers(one) == before
        assert answers(other) == before


def test_the_workers_of_a_killed_ingest_end(tmp_path):
    command = [*SHIFTDB, "ingest", write(tmp_path, *chains(900)), "--db", tmp_path / "db"]
    with subprocess.Popen([*command, "--jobs", "2"]) as ingest:
        parent = psutil.Process(ingest.pid)
        while processor_seconds(parent) < 2:
            time.sleep(0.05)
        workers = parent.children(recursive=True)
        ingest.kill()
    _, left = psutil.wait_procs(workers, timeout=8)
    assert workers and all(one.status() == psutil.STATUS_ZOMBIE for one in left)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("verify", "CCO", "--peaks", "58.3, 18.4", "--report"), "thesis.html"),
        (("predict", "CCO", "--plot"), "figure.svg"),
    ],
)
def test_a_report_or_picture_replaces_only_an_earlier_one(path, command, name):
    (own := path.with_name(name)).write_text("mine")
    stored = path.read_bytes()
    assert "did not write it" in cli(*command, own, "--db", path, status=2).stderr
    assert "must end in" in cli(*command, path, "--db", path, status=2).stderr
    assert (own.read_text(), path.read_bytes()) == ("mine", stored)
    own.unlink()
    for _ in range(2):
        cli(*command, own, "--db", path)
    assert "<svg" in own.read_text()
