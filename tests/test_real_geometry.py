"""The figures for natural products and for solvents, from benchmarks/geometry.py."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[1] / "benchmarks/geometry.py"

pytestmark = pytest.mark.real_data


def figures(task, url):
    done = subprocess.run(
        [sys.executable, BENCHMARK, task, url], capture_output=True, text=True, check=True
    )
    return {
        (name, nucleus): {key: float(value) for key, value in (pair.split("=") for pair in pairs)}
        for name, nucleus, *pairs in map(str.split, done.stdout.splitlines())
    }


@pytest.fixture(scope="module")
def natural_products(full):
    return figures("natural-products", full)


@pytest.fixture(scope="module")
def solvents(full):
    return figures("solvents", full)


def test_natural_products(natural_products):
    for method, limit in {"auto": 1.9, "geometry": 1.81}.items():
        found = natural_products[method, "13C"]
        assert found["answered"] == 1 and found["mae"] <= limit
        assert 0.87 <= found["coverage"] <= 0.93


def test_intervals_hold_in_each_solvent(solvents):
    found = solvents
    assert found["D2O", "13C"]["mae"] <= 2.93
    for solvent in ("CDCl3", "DMSO-d6", "D2O", "acetone-d6"):
        assert min(found[solvent, nucleus]["coverage"] for nucleus in ("13C", "1H")) >= 0.85


@pytest.mark.xfail(strict=True, reason="the target is not met yet: 1.80")
def test_the_target_for_natural_products(natural_products):
    assert natural_products["geometry", "13C"]["mae"] <= 1.7
