"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from pathlib import Path

DATA = Path(os.environ.get("SHIFTDB_DATA", Path(__file__).parents[2] / "shared/data")).resolve()
TRAIN = DATA / "nmrshiftdb2/train.sd.gz"
SHIFTDB = [sys.executable, "-m", "shiftdb"]


def timed(*command, one_core=False):
    """Wall seconds and stdout of a command."""
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if one_core else []
    start = time.perf_counter()
    done = subprocess.run([*pin, *map(str, command)], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, done.stdout
