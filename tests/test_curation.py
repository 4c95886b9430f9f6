import sqlite3
from contextlib import closing

import psycopg
import pytest
from helpers import EXAMPLES, cli, json_lines, record, sql, values, write

import shiftdb
from shiftdb.curate.repairs import StoredSignal, best_repair

PARA = "CCOC(=O)c1ccc(OC)cc1"
SHIFTS = dict(
    zip(
        [0, 1, 3, 5, 6, 7, 8, 10, 11, 12],
        [14.4, 60.6, 166.4, 122.9, 131.5, 113.5, 163.2, 55.4, 113.5, 131.5],
        strict=True,
    )
)
ACETONE = (
    "(SELECT spectrum_id FROM shift_detail WHERE name = 'acetone' AND nucleus = '13C' LIMIT 1)"
)


def rows(url):
    return [sorted(sql(url, f"SELECT * FROM {table}")) for table in ("shift", "spectrum")]


def test_an_edit_takes_effect_survives_a_reingest_and_is_undone(db, url):
    def answers():
        return (
            values(db.predict("CC(C)=O"))[1],
            db.search("206.7, 30.7", name="acetone")[0].score,
            db.verify("CC(C)=O", "206.7, 30.7").candidates[0].atoms(),
        )

    before = answers()
    sql(url, f"UPDATE shift SET ppm = 199 WHERE atom = 1 AND spectrum_id = {ACETONE}")
    edited = answers()
    assert edited[0] == [199] and edited[1] < before[1] and edited[2] != before[2]
    db.ingest(EXAMPLES)
    assert answers() == edited
    assert sql(url, "SELECT old_ppm, new_ppm, edited_by FROM edit_history") == [
        (206.7, 199, "postgres" if url.startswith("postgresql") else None)
    ]
    db.undo()
    assert answers() == before


def test_undo_walks_back_through_every_kind_of_edit(db, url):
    states = []
    for statement in (
        f"UPDATE shift SET ppm = ppm + 0.1, atom = 2 - atom WHERE spectrum_id = {ACETONE}",
        f"INSERT INTO shift (spectrum_id, atom, ppm) VALUES ({ACETONE}, 0, 31)",
        f"UPDATE spectrum SET status = 'rejected', note = 'it''s wrong' WHERE id = {ACETONE}",
        "DELETE FROM shift WHERE ppm > 200",
    ):
        states.append(rows(url))
        sql(url, statement)
    for state in reversed(states):
        db.undo()
        assert rows(url) == state
    with pytest.raises(shiftdb.InputError, match="no such edit"):
        db.undo()


def test_statements_of_one_millisecond_are_separate_changes(new_database):
    with shiftdb.open(url := new_database("sqlite")) as db:
        db.ingest(EXAMPLES, with_3d=False)
        first = rows(url)
        with closing(sqlite3.connect(url)) as connection:
            edit = f"UPDATE shift SET ppm = ppm + 1 WHERE spectrum_id = {ACETONE};"
            connection.executescript(f"BEGIN; {edit * 20} COMMIT;")
        assert sql(url, "SELECT count(*) FROM edit_log GROUP BY change_id") == [(3,)] * 20
        for _ in range(20):
            db.undo()
        assert rows(url) == first


def test_undo_does_not_overwrite_a_later_edit(db, url):
    sql(url, "UPDATE shift SET ppm = 200 WHERE ppm = 206.7")
    sql(url, "UPDATE shift SET ppm = 201 WHERE ppm = 200")
    with pytest.raises(shiftdb.InputError, match="edited since"):
        db.undo(sql(url, "SELECT min(change_id) FROM edit_log")[0][0])


@pytest.mark.parametrize(
    ("spoilt", "kind_", "atoms"),
    [
        (SHIFTS | {0: 55.4, 10: 14.4}, "swap", (0, 10)),
        (SHIFTS | {6: 113.5, 12: 113.5, 5: 122.9, 7: 131.5, 11: 131.5}, "swap", (6, 7, 11, 12)),
        (SHIFTS | {3: 116.4}, "typo", (3,)),
        ({atom: round(ppm + 4, 1) for atom, ppm in SHIFTS.items()}, "offset", ()),
    ],
    ids=["swap", "swap of pairs", "typo", "offset"],
)
def test_the_audit_names_the_repair_and_only_applying_it_edits(
    db, url, tmp_path, spoilt, kind_, atoms
):
    db.ingest(
        write(tmp_path, record(PARA, "bad", C=spoilt), record(PARA, "good", C=SHIFTS)),
        source="lab",
        with_3d=False,
    )
    before = rows(url)
    (finding,) = db.audit(source="lab")
    assert (finding.source_id, finding.kind, finding.atoms) == ("bad", kind_, atoms)
    assert sql(url, "SELECT kind FROM finding") == [(kind_,)]
    assert rows(url) == before
    db.apply_finding(finding.spectrum_id)
    repaired = dict(sql(url, "SELECT atom, ppm FROM usable_shift WHERE source_id = 'bad'"))
    assert repaired == pytest.approx(SHIFTS, abs=0.3)
    db.undo()
    assert rows(url) == before


def test_the_audit_doubts_a_structure_and_a_multiplicity(db, url, tmp_path):
    letters = dict(zip(SHIFTS, "QDSSDDSQDD", strict=True))
    field = {"Spectrum 13C 0": "".join(f"{p};0.0{letters[a]};{a}|" for a, p in SHIFTS.items())}
    other = dict(zip(range(8), [140.1, 25.0, 71.3, 199.0, 88.0, 55.5, 101.0, 170.0], strict=True))
    db.ingest(
        write(tmp_path, record(PARA, "1", **field), record("CCCCCCCCO", "2", C=other)),
        source="lab",
        with_3d=False,
    )
    found = json_lines(cli("audit", "--source", "lab", "--format", "json", "--db", url).stdout)
    assert [(row["source_id"], row["kind"]) for row in found] == [
        ("2", "structure"),
        ("1", "multiplicity"),
    ]
    assert found[1]["atoms"] == [1]


@pytest.mark.parametrize("role", ["reader", "curator"])
def test_roles_have_the_least_privilege(new_database, role):
    with shiftdb.open(owner := new_database("postgresql")) as db:
        db.ingest(EXAMPLES, with_3d=False)
    sql(owner, f"CREATE ROLE a_{role} LOGIN IN ROLE shiftdb_{role}")
    url = owner.replace("postgres@", f"a_{role}@")
    edits = [
        "UPDATE shift SET ppm = 200 WHERE ppm = 206.7",
        "UPDATE spectrum SET note = 'x' WHERE id = 1",
    ]
    forbidden = [
        "DELETE FROM edit_log",
        "UPDATE edit_log SET edited_by = 'someone'",
        "INSERT INTO edit_log SELECT * FROM edit_log",
        "UPDATE molecule SET smiles = 'C'",
        "UPDATE atom SET hose = ''",
        "UPDATE spectrum SET molecule_id = 1",
        "UPDATE store SET loading = TRUE",
        "TRUNCATE shift",
    ]
    for statement in forbidden + (edits if role == "reader" else []):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            sql(url, statement)
    for (name,) in sql(
        owner, "SELECT table_name FROM information_schema.tables WHERE table_schema = 'public'"
    ):
        sql(url, f"SELECT * FROM {name} LIMIT 1")
    with shiftdb.open(url) as db:
        assert db.search(substructure="CC(C)=O")[0].name == "acetone"
        if role == "curator":
            sql(url, edits[0])
            db.undo()
            db.audit()
            assert sql(url, "SELECT DISTINCT edited_by FROM edit_log") == [("a_curator",)]
        assert values(db.predict("CC(C)=O"))[1] == [206.7]


@pytest.mark.parametrize(("wrong", "kind_"), [(15, "offset"), (11, "structure")])
def test_an_offset_is_not_proposed_if_it_would_spoil_the_right_shifts(wrong, kind_):
    # A crown ether's 15 signals near 3.65 ppm, of which some are entered as 5.18.
    signals = [
        StoredSignal([n], [n], 5.18 if n < wrong else 3.68, [None], 2, 3.65, 0, 0.05)
        for n in range(15)
    ]
    assert best_repair(1, "1H", signals).kind == kind_
