import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import EXAMPLES, SHIFTDB, chains, cli, json_lines, record, serving, sql, write

import shiftdb

ESTER, ISOMER = "CCOC(=O)c1ccc(OC)cc1", "CCOC(=O)c1cccc(OC)c1"
PEAKS = "13C NMR (CDCl3) δ 166.4, 163.2, 131.5, 122.9, 113.5, 60.6, 55.4, 14.4"
MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def served_url(new_database, tmp_path_factory):
    url = new_database("sqlite")
    named = record("CCCCCCCCCCBr", "n1", MARKUP, C={0: 14.1, 1: 22.7, 8: 32.9, 9: 33.9})
    with shiftdb.open(url) as db:
        db.ingest(EXAMPLES, with_3d=False)
        db.ingest(write(tmp_path_factory.mktemp("named"), named), source="lab", with_3d=False)
    return url


@pytest.fixture(scope="module")
def client(served_url):
    with serving(served_url) as client:
        yield client


def ask(client, route, status=200, **body):
    response = client.post(route, json=body)
    assert response.status_code == status, response.text
    return response.json()


def test_the_routes_answer_as_the_commands_do(client, served_url):
    def command(*arguments):
        return json_lines(cli(*arguments, "--format", "json", "--db", served_url).stdout)

    results = ask(client, "/predict-many", structures=[ESTER, "C1"])["results"]
    assert results == command("predict", ESTER, "C1")
    one = ask(client, "/predict", structure=ESTER, evidence=0)
    assert "nmrshiftdb2" in one.pop("notice")
    assert one == results[0]
    verdict = ask(client, "/verify", candidates=[ESTER, ISOMER], peaks=PEAKS)
    assert (
        verdict["candidates"] == command("verify", ESTER, ISOMER, "--peaks", PEAKS)[0]["candidates"]
    )
    hits = ask(client, "/search", peaks=PEAKS, spectra=True)["hits"]
    assert hits == command("search", "--peaks", PEAKS)
    (nearest,) = ask(client, "/neighbours", structure="CCO", atom="C2", k=1)["neighbours"]
    assert (nearest["smiles"], nearest["distance"]) == ("CCO", 0)


def test_text_is_never_a_file(client, tmp_path):
    (structure := tmp_path / "a.smi").write_text("CCO")
    (peaks := tmp_path / "peaks.txt").write_text("58.3, 18.4")
    assert "SMILES" in ask(client, "/predict", 422, structure=str(structure))["error"]
    for route, more in (("/verify", {"candidates": ["CCO"]}), ("/search", {})):
        assert "58.3" not in client.post(route, json={"peaks": str(peaks), **more}).text


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("/predict", {"structure": "C" * 1001}, "limit is 1000"),
        ("/predict", {"structure": "C" * 400, "method": "soap"}, "150 atoms"),
        ("/predict", {"structure": "CCO", "solvnet": "D2O"}, "solvnet"),
        ("/predict", {"structure": "CCO", "solvent": "tea"}, "unknown solvent"),
        ("/predict-many", {"structures": ["C"] * 1001}, "at most 1000"),
        ("/predict-many", {"structures": ["C" * 900] * 200}, "50,000 atoms"),
        ("/verify", {"candidates": ["CCO"]}, "no 13C or 1H peaks"),
        ("/search", {"source": "a\0b"}, "source"),
    ],
)
def test_a_bad_request_is_told_why(client, route, body, cause):
    assert cause in ask(client, route, 422, **body)["error"]


def test_a_large_body_is_refused_with_or_without_a_stated_length(client):
    body, kind = b'{"structure": "' + b"C" * (4 << 20) + b'"}', {"Content-Type": "application/json"}
    for content in (body, iter([body])):
        assert client.post("/predict", content=content, headers=kind).status_code == 413


def test_without_a_token_only_loopback_is_served(client, served_url):
    foreign = client.post("/predict", json={"structure": "C"}, headers={"Host": "lab.example:80"})
    assert foreign.status_code == 403
    for name in ("localhost", "localhost:8000", "[::1]:8000", "[::1]"):
        assert client.post("/predict", json={"structure": "C"}, headers={"Host": name}).is_success
    proxied = client.get("/sources", headers={"X-Forwarded-For": "192.0.2.7"}).json()["sources"]
    assert {*proxied} < {*client.get("/sources").json()["sources"]}
    assert "SHIFTDB_TOKEN" in cli("serve", "--host", "0.0.0.0", "--db", served_url, status=1).stderr


@pytest.mark.slow
def test_schemathesis_finds_no_fault(client, tmp_path):
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    arguments = (f"{client.base_url}/openapi.json", "-c", checks, "-n", "20", "--seed", "0")
    arguments += ("--exclude-path-regex", "^/curate")  # without curators, they only refuse
    command = (sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()", "run")
    done = subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_clients_see_whole_changes_while_others_write(url, tmp_path):
    def ethanol(_=None):
        shifts = ask(client, "/predict", structure="CCO", nucleus="13C")["shifts"]
        return tuple(shift["shift"] for shift in shifts)

    swap = """UPDATE shift SET atom = 1 - atom WHERE spectrum_id IN (SELECT s.id FROM spectrum s
        JOIN molecule m ON m.id = s.molecule_id WHERE smiles = 'CCO' AND nucleus = '13C')"""
    with serving(url) as client, ThreadPoolExecutor(4) as clients:
        first, seen = ethanol(), set()
        path = write(tmp_path, *chains(40))
        with subprocess.Popen([*SHIFTDB, "ingest", path, "--no-3d", "--db", url]) as ingest:
            swaps = 0
            while ingest.poll() is None or swaps < 4:
                running = clients.map(ethanol, range(4))
                sql(url, swap)
                swaps += 1
                assert ethanol() == (first[::-1] if swaps % 2 else first)
                seen.update(running)
        assert seen <= {first, first[::-1]}
        assert ask(client, "/search", substructure="FCCN")["hits"]
