"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("SHIFTDB_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
TRAIN = DATA / "nmrshiftdb2/train.sd.gz"
# Atorvastatin.
DRUG = "CC(C)c1c(C(=O)Nc2ccccc2)c(-c2ccccc2)c(-c2ccc(F)cc2)n1CC[C@@H](O)C[C@@H](O)CC(=O)O"

# The tests' ways to a database, the command line and the service.
sys.path.append(str(Path(__file__).parents[1] / "tests"))
from helpers import SHIFTDB, serving, sql  # noqa: E402

__all__ = ["DATA", "DRUG", "SHIFTDB", "TRAIN", "serving", "sql", "timed"]


def timed(*command, one_core=False):
    """Wall seconds and stdout of a command."""
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    start = time.perf_counter()
    done = subprocess.run([*pin, *map(str, command)], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout
