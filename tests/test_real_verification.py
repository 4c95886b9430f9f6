"""The published figures of verification, on the test cases."""

import importlib
import sys
from functools import cache
from pathlib import Path

import pytest
import test_samples

import shiftdb

pytestmark = pytest.mark.real_data


@pytest.fixture(scope="module")
def db(full):
    with shiftdb.open(full, jobs=1) as database:
        yield database


@pytest.fixture(scope="module")
def figures(db):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(Path(__file__).parents[1] / "benchmarks"), *sys.path])
        benchmark = importlib.import_module("verification")
    return cache(lambda name: benchmark.figures_of(db, name))


def not_met(figure):
    return pytest.mark.xfail(strict=True, reason=f"the target is not met yet: {figure}")


@pytest.mark.parametrize(
    ("name", "first", "right", "wrong", "auc"),
    [
        ("literature", 0.96, 0.90, 0.10, 0.94),
        ("hsqc", 0.95, 0.84, 0.11, 0.92),
        ("isomers", 0.975, 0.94, 0.08, 0.98),
        ("revisions", 12 / 13, 9 / 13, 2 / 13, 0.93),
        ("stereo", 21 / 42, 32 / 42, 0.8, 0.6),
    ],
)
def test_the_published_figures_hold(figures, name, first, right, wrong, auc):
    own = figures(name)
    assert own["first share"] >= first and own["auc"] >= auc
    assert own["right accepted"] >= right and own["wrong accepted"] <= wrong


def test_paragraphs_by_their_protons_alone(figures):
    own = figures("literature-1H")
    assert own["first share"] >= 0.92 and own["auc"] >= 0.88


def test_dp5_is_calibrated(figures):
    assert figures("isomers")["calibration error"] <= 0.05


@not_met("9.3% and 0.946")
def test_the_target_for_the_isomers_of_paragraphs(figures):
    assert figures("literature")["wrong accepted"] <= 0.08 and figures("literature")["auc"] >= 0.965


@not_met("83%")
def test_the_target_for_accepting_relative_configurations(figures):
    assert figures("stereo")["right accepted"] >= 0.85


@not_met("21")
def test_the_target_for_ranking_relative_configurations(figures):
    assert figures("stereo")["first"] >= 22


@not_met("2 of 13")
def test_the_target_for_the_wrong_structures_of_revisions(figures):
    assert figures("revisions")["wrong accepted"] <= 1 / 13


@pytest.mark.parametrize("name", test_samples.RIGHT)
def test_right_samples_with_the_whole_database(db, name):
    test_samples.check_right(db, name)


@pytest.mark.parametrize("name", [*test_samples.WRONG, *test_samples.WRONG_BY_STORED_SHIFTS])
def test_wrong_samples_with_the_whole_database(db, name):
    test_samples.check_wrong(db, name)
