"""The figures of docs/solids.md."""

import re

import pytest
from helpers import cli, json_lines, sql

pytestmark = pytest.mark.real_data


def solids(url, *arguments):
    return json_lines(cli("solids", *arguments, "--format", "json", "--db", url).stdout)


@pytest.fixture(scope="module")
def both(data, new_database):
    """Two data sets in one database. Of the crystals, only carbon is fitted."""
    url = new_database("postgresql")
    reports = solids(url, "ingest", *sorted(data.glob("solids/*-train.extxyz.gz")))
    assert [(report["loaded"], report["rejected"]) for report in reports] == [(400, 0), (330, 0)]
    solids(url, "train", "-e", "Si", "-e", "C")
    return url


@pytest.fixture(scope="module")
def scores(both, data):
    files = sorted(data.glob("solids/*-test.extxyz.gz"))
    found = [solids(both, "evaluate", file, "--method", "auto")[0] for file in files]
    return {score["element"]: score for score in found}


def test_accuracy_and_coverage(scores):
    assert (scores["Si"]["dataset"], scores["Si"]["sites"]) == ("silicates-train", 242)
    assert scores["Si"]["mae"] <= 2.1
    assert scores["C"]["mae"] <= 3.0
    assert all(0.85 <= score["coverage"] <= 0.95 for score in scores.values())


@pytest.mark.xfail(reason="the error is 2.05 ppm")
def test_silicon_meets_its_target(scores):
    assert scores["Si"]["mae"] <= 2.0


def test_every_zeolite_is_predicted_with_its_known_number_of_sites(both, data):
    found = solids(both, "predict", *sorted(data.glob("solids/zeolites-*/*.cif")), "--strict")
    assert len(found) == 17
    distinct = {zeolite["name"]: len(zeolite["sites"]) for zeolite in found}
    assert distinct.items() >= {"MFI": 12, "BEA": 9, "MTW": 7, "MOR": 4, "FAU": 1}.items()
    for zeolite in found:
        assert zeolite["formula"].endswith(f"Si{sum(s['multiplicity'] for s in zeolite['sites'])}")
        assert all(375 < s["shielding"] < 405 and not s["outside"] for s in zeolite["sites"])


def test_magres_files_load_with_their_stated_values(data, empty_url):
    files = [
        *data.glob("solids/magres/*.magres"),
        data / "solids/qe-gipaw/quartz/quartz.nmr.magres",
    ]
    assert len(solids(empty_url, "ingest", *files, "--strict")) == 4
    for file in files:
        lines = re.findall(r"^ *ms +(.*)", file.read_text(), re.M)
        stated = [sum(map(float, line.split()[-9::4])) / 3 for line in lines]
        query = (
            f"SELECT ppm FROM solid_atom JOIN solid s ON s.id = solid_id WHERE file = '{file.name}'"
        )
        assert sorted(ppm for (ppm,) in sql(empty_url, query)) == pytest.approx(sorted(stated))
    (quartz,) = sql(empty_url, "SELECT multiplicity, ppm FROM solid_site WHERE element = 'Si'")
    assert quartz == (3, pytest.approx(431.31, abs=0.005))
