import re
from pathlib import Path

import pytest
from helpers import record, sql, write

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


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
