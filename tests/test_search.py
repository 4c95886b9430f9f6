import pytest
from helpers import EXAMPLES, cli, json_lines, record, write
from rdkit import Chem

import shiftdb


def names(hits):
    return [hit.name for hit in hits]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"peaks": "191.3, 152.1, 147.4, 130.2, 127.8, 114.9, 109.0, 20.0"}, "vanillin"),
        ({"peaks": "155.3, 107.5, 33.6", "partial": True}, "caffeine"),
        ({"peaks": "1H NMR δ 3.76 (m, 4H), 1.85 (m, 4H)"}, "tetrahydrofuran"),
        ({"similar": "CCCOC(=O)c1ccccc1"}, "ethyl benzoate"),
        ({"formula": "O2 N4 C8 H10"}, "caffeine"),
        ({"name": "CAFF"}, "caffeine"),
        ({"identifier": "RYYVLZVUVIJVGH"}, "caffeine"),
        ({"identifier": "RYYVLZVUVIJVGH-UHFFFAOYSA-N"}, "caffeine"),
        ({"identifier": "10008701"}, "ethyl benzoate"),
        ({"hose": "C-2;%NC(//)"}, "acetonitrile"),
        ({"substructure": "c1ccccc1", "nucleus": "19F"}, "fluorobenzene"),
    ],
)
def test_each_kind_of_search(db, query, expected):
    assert db.search(**query)[0].name == expected


@pytest.mark.parametrize(
    "smarts", ["c1ccccc1", "[CX3]=O", "[OX2H]", "[#7,#15]", "C~[!#6]", "[R]", "[$(CO)]C", "[Se]"]
)
def test_substructure_search_is_a_plain_rdkit_scan(db, smarts):
    query = Chem.MolFromSmarts(smarts)
    scanned = [
        mol.GetProp("_Name")
        for mol in Chem.SDMolSupplier(str(EXAMPLES))
        if mol.HasSubstructMatch(query)
    ]
    assert names(db.search(substructure=smarts)) == scanned


def test_a_marked_atom_gives_its_shifts(url):
    done = cli(
        "search", "--substructure", "[CH3:1]Oc", "-n", "13C", "--format", "json", "--db", url
    )
    found = sorted(shift["ppm"] for hit in json_lines(done.stdout) for shift in hit["shifts"])
    assert found == [54.6, 55.4, 55.46, 55.6, 56.1]
    assert "median" in cli("search", "--substructure", "[CH3:1]OC1=CC=CC=C1", "--db", url).stdout


def test_a_marked_atom_is_found_in_over_a_thousand_matches(empty, tmp_path):
    carbinols = {2 * unit + 1: 70 + unit / 10 for unit in range(40)}
    polyol = record("C" + "C(O)" * 40 + "N", "1", C=carbinols)
    empty.ingest(write(tmp_path, polyol), with_3d=False)
    (hit,) = empty.search(substructure="[CH1:1].[OH]")
    assert {shift["atom"]: shift["ppm"] for shift in hit.shifts} == carbinols


def test_filters_combine_and_new_data_is_found_at_once(db, tmp_path):
    assert not db.search(substructure="Br")
    own = record("CCBr", "L1", "100% \u00c4", C={0: 19.4, 1: 27.9}, Solvent="0:DMSO")
    db.ingest(write(tmp_path, own), source="lab", with_3d=False)
    assert [hit.source_id for hit in db.search("19, 28", source="lab", solvent="dmso")] == ["L1"]
    assert len(db.search(substructure="Br", name="% ä")) == 1
    assert not db.search(substructure="Br", solvent="CDCl3")
    assert not db.search(name="' OR 1=1 --")


@pytest.mark.parametrize(
    "query", [{}, {"formula": "C6Xx"}, {"substructure": "c1("}, {"hose": "what"}]
)
def test_a_bad_query_is_refused(db, query):
    with pytest.raises(shiftdb.InputError):
        db.search(**query)
