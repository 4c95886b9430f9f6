import json
import re
import shlex
from pathlib import Path

import crystals
import pytest
import typer.main
from helpers import EXAMPLES, cli, record, serving, sql, values, write

import shiftdb
from shiftdb.cli import app

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def commands(page, *names):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    split = (shlex.split(line, comments=True) for line in lines)
    return [words[1:] for words in split if words[:1] == ["shiftdb"] and words[1] in names]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A user's folder, with the default database in it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHIFTDB_URL", str(tmp_path / "db"))
    return tmp_path


def test_the_readme_commands_run(home):
    with shiftdb.open() as db:
        db.ingest(EXAMPLES, with_3d=False)
    names = ("predict", "verify", "propose", "search")
    predict, verify, propose, search = commands("../README.md", *names)
    assert "benzoic acid" in cli(*predict).stdout and (home / "aspirin.svg").exists()
    assert "DP5" in cli(*verify).stdout and (home / "report.html").exists()
    assert "CN1CCCC1c1cccnc1" in cli(*propose, "--steps", 2, "--limit", 1).stdout  # nicotine
    assert "vanillin" in cli(*search).stdout.splitlines()[1]


def test_the_example_of_a_labs_table_loads(home):
    (table,) = (text for text in blocks("formats.md", "") if text.startswith("id,"))
    with shiftdb.open() as db:
        db.ingest(write(home, table, name="lab.csv"), with_3d=False)
        ethanol = db.predict("CCO")
    assert (values(ethanol)[0], values(ethanol, "1H")[1]) == ([18.4], [3.72])


def test_the_examples_for_solids_run(home):
    structures = crystals.training_set(15)
    crystals.saved(home / "train.extxyz.gz", structures[:12])
    crystals.saved(home / "test.extxyz.gz", structures[12:])
    crystals.saved(home / "x.cif", crystals.quartz())
    (example,), (query,) = blocks("solids.md", "python"), blocks("solids.md", "sql")
    exec(example, names := {})
    assert names["site"].shift == pytest.approx(-107, abs=3)
    assert sql(str(home / "db"), query)


def test_the_request_in_the_deployment_page_is_answered(home):
    shiftdb.open().close()
    route, body = re.search(
        r"curl [\d.:]+(\S+) --json '(.*)'", blocks("deployment.md", "sh")[1]
    ).groups()
    with serving(home / "db") as client:
        shifts = client.post(route, json=json.loads(body)).json()["shifts"]
    assert shifts[0]["shift"] == pytest.approx(14.3, abs=0.5)


def test_every_command_and_option_is_documented():
    def names(group):
        for name, command in group.commands.items():
            yield name
            yield from (min(p.opts) for p in command.params if p.opts[0].startswith("-"))
            if hasattr(command, "commands"):
                yield from names(command)

    quoted = re.findall(r"`[^`\n]+`", "".join(p.read_text("utf-8") for p in DOCS.glob("*.md")))
    assert set(names(typer.main.get_command(app))) <= set(re.findall(r"[\w-]+", " ".join(quoted)))


def test_every_link_between_pages_leads_somewhere():
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                slugs = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in slugs, (page, name, anchor)


def test_the_library_example_runs(url, monkeypatch):
    monkeypatch.setenv("SHIFTDB_URL", url)
    (example,) = blocks("library.md", "python")
    exec(example, names := {})
    assert names["methyl"].shift == pytest.approx(14.3, abs=0.5)
    assert names["verdict"].candidates[0].dp4 > 0.99


def test_the_cookbook_runs_and_each_query_finds_something(db, url, tmp_path):
    swapped = record("CCOC(=O)c1ccccc1", "L1", C={0: 60.8, 1: 14.4, 3: 166.3}, Solvent="0:CDCl3")
    db.ingest(write(tmp_path, swapped, "junk\n$$$$\n"), source="lab", with_3d=False)
    db.audit()
    statements = "".join(blocks("curating.md", "sql")).split(";\n")[:-1]
    assert len(statements) >= 15
    for statement in statements:
        assert sql(url, statement) or "UPDATE" in statement, statement
    assert len(sql(url, "SELECT * FROM edit_log")) == 4
