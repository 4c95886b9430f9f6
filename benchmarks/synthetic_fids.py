"""Peak picking on made-up FIDs: nine solvents, six fields, any phase and referencing error.

python benchmarks/synthetic_fids.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from shiftdb.api import peaks

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from instrument import random_experiment

SEEDS, TOLERANCE = range(5000, 5200), 0.15

if __name__ == "__main__":
    carbons = found = false = 0
    with tempfile.TemporaryDirectory() as folder:
        for experiment in map(random_experiment, SEEDS):
            picked = np.array([peak.ppm for peak in peaks(experiment.bruker(Path(folder))).peaks])
            near = np.abs(picked[:, None] - list(experiment.carbons)) <= TOLERANCE
            carbons += len(experiment.carbons)
            found += near.any(axis=0).sum()
            false += (~near.any(axis=1)).sum()
    print(f"{len(SEEDS)} FIDs: found {found} of {carbons} carbons, and {false} false peaks")
