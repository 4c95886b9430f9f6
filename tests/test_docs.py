import re
from pathlib import Path

import pytest
from helpers import sql

DOCS = Path(__file__).parents[1] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)


def test_the_library_example_runs(url, monkeypatch):
    monkeypatch.setenv("SHIFTDB_URL", url)
    (example,) = blocks("library.md", "python")
    exec(example, names := {})
    assert names["methyl"].shift == pytest.approx(14.3, abs=0.5)
    assert names["verdict"].candidates[0].dp4 > 0.99


def test_the_sql_examples_run(url):
    for statement in "".join(blocks("database.md", "sql")).split(";\n")[:-1]:
        rows = sql(url, statement)
        assert rows or "UPDATE" in statement
