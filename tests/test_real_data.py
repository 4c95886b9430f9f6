"""The published figures, scored by bench/score.py, which shares no code with shiftdb."""

import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import cli, json_lines, sql

import shiftdb

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def score(data, tmp_path_factory):
    scorer = runpy.run_path(str(data.parent / "bench/score.py"))["score"]

    def run(url, file, method):
        path = tmp_path_factory.mktemp("score") / "predictions.jsonl"
        done = cli("predict", data / file, "--method", method, "--format", "json", "--db", url)
        path.write_text(done.stdout)
        return scorer(str(data / file), str(path))

    return run


def test_hose_on_nmrshiftdb2(full, score):
    figures = score(full, "nmrshiftdb2/test.sd.gz", "hose")
    assert figures["13C"]["answered"] >= 0.995
    assert figures["13C"]["mae"] <= 2.295
    assert figures["1H"]["mae"] <= 0.205


@pytest.fixture(scope="module")
def default(full, score):
    return score(full, "nmrshiftdb2/test.sd.gz", "auto")


def not_met(figure):
    return pytest.mark.xfail(strict=True, reason=f"the target is not met yet: {figure}")


@not_met("3.51")
def test_the_target_for_fluorine(default):
    assert default["19F"]["mae"] <= 3.5


def test_the_default_method_on_nmrshiftdb2(full, default, data):
    figures = default
    assert all(figures[nucleus]["answered"] >= 0.995 for nucleus in ("13C", "1H", "19F", "31P"))
    for nucleus, limit in {"13C": 1.005, "1H": 0.13, "31P": 7.5}.items():
        assert figures[nucleus]["mae"] <= limit
        assert 0.85 <= figures[nucleus]["coverage"] <= 0.95
    assert 0.85 <= figures["19F"]["coverage"] <= 0.95
    assert 0.88 <= figures["13C"]["coverage"] <= 0.92
    assert 0.88 <= figures["1H"]["coverage"] <= 0.92
    assert figures["13C"]["width"] <= 5

    test_file = data / "nmrshiftdb2/test.sd.gz"
    own = json_lines(
        cli("evaluate", test_file, "--method", "auto", "--format", "json", "--db", full).stdout
    )
    for row in (row for row in own if row["nucleus"] in ("13C", "1H")):
        if row["atom_class"] == "all":
            assert row["mae"] == pytest.approx(figures[row["nucleus"]]["mae"], rel=0.01)
        elif row["shifts"] >= 200:
            assert 0.85 <= row["coverage"] <= 0.95


def test_soap_and_fchl_on_exp5k(data, new_database, score):
    url = new_database("sqlite")
    cli("ingest", data / "exp5k/train.sd.gz", "--db", url)
    for method in ("soap", "fchl"):
        figures = score(url, "exp5k/test.sd.gz", method)["13C"]
        assert figures["mae"] <= 2.9
        assert 0.87 <= figures["coverage"] <= 0.93
    benchmark = runpy.run_path(str(BENCHMARKS / "recall.py"))
    assert min(benchmark["recall"](url, data / "exp5k/test.sd.gz").values()) >= 0.95


def test_real_exports_give_the_same_answers_on_both_databases(data, new_database):
    names = ("nmrshiftdb2-19F-official.sd.gz", "nmrshiftdb2-8k-older-export.sdf.gz")
    answers = []
    for url in map(new_database, ("sqlite", "postgresql")):
        cli("ingest", *(data / "formats" / name for name in names), "--no-3d", "--db", url)
        predicted = cli("predict", data / "exp5k/test.sd.gz", "--format", "json", "--db", url)
        answers.append((sql(url, "SELECT * FROM usable_shift ORDER BY shift_id"), predicted.stdout))
    assert answers[0] == answers[1]
    assert {row[2] for row in answers[0][0]} >= {"13C", "1H", "19F"}


def test_the_package_runs_outside_the_checkout(tmp_path):
    """Installing from a git URL builds a wheel of what is committed, and installs that."""
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path]
    subprocess.run([*pip, f"git+{Path(__file__).parents[1].as_uri()}"], check=True)
    code = (
        "import shiftdb.cli, shiftdb.loaders, shiftdb.migrations as m, sys\n"
        "print(shiftdb.loaders.__file__, m.__file__)\n"
        "shiftdb.open('db').predict('CCO').svg()\n"
        "from fastapi.testclient import TestClient; from shiftdb.web.app import create_app\n"
        "site = TestClient(create_app(), 'http://127.0.0.1', client=('127.0.0.1', 1))\n"
        "assert '<form>' in site.get('/').text and site.get('/static/app.js').is_success\n"
        "assert shiftdb.open('db').propose([58.3, 18.4], formula='C2H6O', steps=1).candidates\n"
        "sys.argv[1:] = ['demo']; shiftdb.cli.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.count(str(tmp_path)) == 2
    assert "C7,C13" in done.stdout
    assert not {"loaders", "migrations"} & {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("smiles", "solvent", "nucleus", "atom", "truth", "within"),
    [
        ("CC(=O)Nc1ccc(O)cc1", None, "1H", 0, 2.0, 0.15),
        ("CC(=O)Nc1ccc(O)cc1", "DMSO", "1H", 3, 9.65, 1.0),
        ("CC1(C)[C@@H]2CC[C@@]1(C)[C@@H](O)C2", "CDCl3", "13C", 5, 25.9, 3.5),
        ("CC1(C)[C@@H]2CC[C@@]1(C)[C@@H](O)C2", "CDCl3", "13C", 8, 77.4, 2.5),
        pytest.param(
            *("CC1(C)[C@@H]2CC[C@@]1(C)[C@@H](O)C2", "CDCl3", "1H", 8, 4.0, 0.5),
            marks=not_met("isoborneol's 3.61, which is stored for it, passes as measured"),
        ),
        ("CC(=O)O", "DMSO", "13C", 1, 171.9, 4),
        ("CC(=O)Oc1ccccc1C(=O)O", "CDCl3", "1H", 6, 7.62, 0.1),
        ("OC(=O)c1ccccc1", "DMSO", "13C", 1, 167.3, 1),
        ("OC(=O)c1ccccc1", "CDCl3", "13C", 1, 172.4, 5),
        ("CC(C)=O", "D2O", "13C", 1, 215.9, 6),
        ("CC(C)=O", "C6D6", "1H", 0, 1.55, 0.01),
        ("c1ccc2[nH]ccc2c1", None, "1H", 4, 8.09, 0.01),
        ("c1ccc2[nH]ccc2c1", "DMSO", "1H", 4, 11.07, 2),
    ],
)
def test_common_compounds_have_their_literature_values(
    full, smiles, solvent, nucleus, atom, truth, within
):
    with shiftdb.open(full) as db:
        prediction = db.predict(smiles, solvent=solvent)
    (shift,) = (s for s in prediction.signals(nucleus) if s.atom == atom)
    assert shift.low <= truth <= shift.high
    assert shift.shift == pytest.approx(truth, abs=within)
    assert {s.nucleus for s in prediction.shifts} == {"13C", "1H"}


@pytest.fixture(scope="module")
def repeats(full, data):
    script = runpy.run_path(str(BENCHMARKS / "repeats.py"))
    return script["figures"](full, data / "bmrb/test-repeats.sd.gz")


@not_met("13C 0.473 against 0.471, and 1H 0.051 against 0.050, covering 97%")
def test_stored_values_help_on_independent_measurements(repeats):
    for nucleus in ("13C", "1H"):
        _, error, coverage, *_ = repeats["organic", nucleus, "default"]
        assert error <= repeats["organic", nucleus, "ignoring"][1] and coverage <= 0.95


def test_stored_compounds_against_independent_measurements(repeats):
    for nucleus, limit in (("13C", 0.48), ("1H", 0.052)):
        _, error, coverage, *_ = repeats["organic", nucleus, "default"]
        assert error <= limit
        assert coverage >= 0.85
