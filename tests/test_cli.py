import csv
import io
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from helpers import EXAMPLES, cli, json_lines, record, write


def test_demo():
    done = cli("demo")
    assert "C7,C13" in done.stdout
    assert "methyl 4-methoxybenzoate" in done.stdout
    assert "nmrshiftdb2 Database License" in done.stderr


def test_predict_reports_each_record_of_a_batch(url, tmp_path):
    (tmp_path / "a.smi").write_text("SMILES Name\nCO wood spirit\n\nC(\n")
    good, bad, last = json_lines(
        cli("predict", tmp_path / "a.smi", "OC", "--format", "json", "--db", url).stdout
    )
    assert (good["index"], good["name"], good["smiles"]) == (0, "wood spirit", "CO")
    assert good["shifts"][0].items() >= {"nucleus": "13C", "atom": 0, "shift": 49.95}.items()
    assert set(bad) == {"index", "error"}
    assert (last["index"], last["shifts"][0]["atom"]) == (2, 1)
    cli("predict", tmp_path / "a.smi", "--strict", "--db", url, status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["predict", "C("], 1, "cannot read"),
        (["predict", "missing.sdf"], 1, "no file"),
        (["predict", "CC", "--solvent", "b3lyp"], 2, "CDCl3"),
        (["predict", "CC", "--method", "guess"], 2, "hose"),
        (["predict", "CC", "--method", "hose"], 1, "shiftdb ingest"),
        (["neighbours", "CC", "--atom", "0"], 1, "shiftdb ingest"),
        (["evaluate"], 2, "--cross-validate"),
        (["train"], 1, "shiftdb ingest"),
        (["status"], 0, "shiftdb ingest"),
        (["migrate"], 0, "version"),
    ],
)
def test_exit_status_and_message(arguments, status, message):
    assert message in cli(*arguments, status=status).stderr


def test_csv_keeps_a_formula_as_text_and_a_plot_is_svg(tmp_path):
    done = cli("predict", "CCO =1+1", "--format", "csv", "-n", "13C", "--plot", tmp_path / "a.svg")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [(row["name"], row["atom"]) for row in rows] == [("'=1+1", "0"), ("'=1+1", "1")]
    assert "C2" in "".join(ET.parse(tmp_path / "a.svg").getroot().itertext())


def test_ingest_status_neighbours_rebuild(empty_url, tmp_path):
    path = write(tmp_path, record("CCO", "1", C={0: 18.4, 1: 58.3}), "junk\n$$$$\n")
    common = ("--format", "json", "--db", empty_url)
    (report,) = json_lines(cli("ingest", path, "--no-3d", *common).stdout)
    assert (report["loaded"], report["rejected"], report["problems"][0]["position"]) == (1, 1, 1)
    (status,) = json_lines(cli("status", *common).stdout)
    assert status["usable_shifts"] == {"13C": 2}
    assert status["stale"] == [] and status["vectors"]["soap"] == 0
    cli("rebuild", "--db", empty_url)
    hits = json_lines(cli("neighbours", "CCCO", "--atom", "C3", "--space", "soap", *common).stdout)
    assert [hit["shift"] for hit in hits] == [58.3, 18.4]


def run_python(script):
    return subprocess.run([sys.executable, *script], capture_output=True, text=True, check=True)


def test_a_prediction_loads_no_heavy_library():
    code = "import shiftdb, sys; shiftdb.open().predict('CCO'); print(*sys.modules)"
    run_python(["-c", code])  # creates the schema
    loaded = set(run_python(["-c", code]).stdout.split())
    assert not loaded & {"torch", "lightgbm", "featomic", "scipy", "matplotlib", "alembic"}
    assert "shiftdb.loaders.peaks.reader" not in loaded


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import shiftdb\n"
        f"db = shiftdb.open({str(tmp_path / 'db')!r}, jobs=2)\n"
        f"db.ingest({str(EXAMPLES)!r}, with_3d=False)\n"
        "print(len(list(db.predict_many(['CCCCCCCCCCCCO'] * 1200, method='hose'))))\n"
    )
    assert run_python([script]).stdout == "1200\n"
