"""Each tutorial's blocks run in turn, with the bundled examples in place of the download."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import EXAMPLES, free_port, sql

DOCS = Path(__file__).parents[1] / "docs"
# What the text says that the reader will see, in order.
SEEN = {
    "chemist": ["13C NMR", "does not fit", r"1 +0\.[89]\d .*CCOC\(=O\)c1ccc\(OC\)cc1", "vanillin"],
    "curator": ["automatic", "AB-102.*swap", r"C7 +1 +63\.6.*measured", "lab +private"],
    "developer": ["'verdict': 'fits'", "'error'", "Failure", '"shifts"', "notice"],
}


@pytest.mark.skipif(os.name != "posix", reason="the tutorials are written for a POSIX shell")
@pytest.mark.parametrize("reader", SEEN)
def test_a_tutorial_runs(reader, tmp_path):
    text = (DOCS / f"tutorial-{reader}.md").read_text("utf-8").replace("8000", str(free_port()))
    text = text.replace("ingest nmrshiftdb2", f"ingest '{EXAMPLES}'")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"SHIFTDB_URL": str(tmp_path / "db"), "PATH": path, "no_proxy": "*"}
    printed = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if language == "sql":
            sql(environment["SHIFTDB_URL"], block)
            continue
        command = {"sh": ("bash", "-ec"), "python": (sys.executable, "-c")}[language]
        done = subprocess.run(
            [*command, block], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    assert re.search("(?s:.*)".join(SEEN[reader]), printed), printed
