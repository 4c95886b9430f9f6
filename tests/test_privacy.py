"""Private sources: the public view, `export`, and `purge`."""

import io
import re
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest
import typer.main
from helpers import EXAMPLES, record, serving, sql, values, write
from rdkit import Chem
from typer.testing import CliRunner

import shiftdb
from shiftdb import NoDataError, ShiftDBError, StoreError, cli
from shiftdb.encoder.runtime import shipped_encoder
from shiftdb.store import models, public, tables, views
from shiftdb.store.revisions import loading
from shiftdb.web import curation, routes, sessions, shell
from shiftdb.web import views as pages

NOVEL, SHARED = "CC(=O)NCC(F)(F)C1CC1", "CCS"
NOVEL_13C = {0: 23.17, 1: 170.47, 4: 44.37, 5: 121.97, 8: 14.87, 9: 1.17, 10: 1.17}
# The questions name the compound as ASKED, so its canonical SMILES in a search is the database's.
ASKED, PEAKS = "C1CC1C(F)(F)CNC(C)=O", "170.5, 122.0, 44.4, 23.2, 14.9, 1.2"
WORDS = re.compile(r"(?<![\w+/])zorb|(?<![\d.])(170\.47|121\.97|59\.97)0*(?![\d.])", re.IGNORECASE)
SECRETS = re.compile(WORDS.pattern + r"|CC\(=O\)NCC\(F\)", re.IGNORECASE)


def private_file(folder):
    """It comes first, so the stored molfile of the shared compound is the private record's."""
    shared = record(SHARED, ID="ZORB-2", name="zorbitol", C={0: 18.97, 1: 59.97})
    lines = shared.split("\n")
    return write(
        folder,
        record(NOVEL, ID="ZORB-1", name="zorbamide", C=NOVEL_13C, H={0: 2.037, 4: 3.737}),
        "\n".join([*lines[:2], "zorb's comment", *lines[3:]]),
        "zorb\n\n\nunreadable\n$$$$\n",
        name="zorb.sd",
    )


@pytest.fixture(scope="session")
def templates(new_database, kind, tmp_path_factory):
    """A database with a private source, and one that never had it."""
    folder = tmp_path_factory.mktemp("privacy")
    some = "".join(text + "$$$$\n" for text in EXAMPLES.read_text().split("$$$$\n")[:8])
    open_data = write(folder, record(SHARED, "900001", "thiol", C={0: 18.4, 1: 58.3}), some)
    mixed, clean = new_database(kind), new_database(kind)
    with shiftdb.open(mixed, jobs=1) as db:
        db.ingest(private_file(folder), source="zorblab", with_3d=False)
        db.ingest(open_data, with_3d=False)
        (own,) = db.get("ZORB-1").records
        db.annotate(own.record_id, {"synonym": "zorbex", "doi": "10.1/zorb"}, author="Zorba")
        db.reassign(own.spectra[0].spectrum_id, {0: 32.17}, author="Zorba")
        db.reject(own.spectra[1].spectrum_id, "zorb was wet")
        db.audit(source="zorblab")
    with shiftdb.open(clean, jobs=1) as db:
        db.ingest(open_data, with_3d=False)
    return mixed, clean


@pytest.fixture
def mixed(new_database, kind, templates):
    yield (url := new_database(kind, templates[0]))
    new_database.drop(url)


def answers(db):
    """Everything that the library tells, without the ids of rows."""
    peaks = sorted(set(NOVEL_13C.values()))
    calls = [
        *(lambda s=s: db.predict(s, couplings=True).to_dict() for s in (NOVEL, SHARED, "zorbex")),
        lambda: db.predict(SHARED, method="hose", evidence=9).to_dict(),
        *(
            lambda s=s: [asdict(n) for n in db.neighbours(NOVEL, 1, space=s, k=99)]
            for s in ("hose", "learned")
        ),
        lambda: db.verify([NOVEL], peaks).to_dict(),
        lambda: db.propose([18.9, 59.9], formula="C2H6S", steps=1).to_dict(),
        *(
            lambda criteria=criteria: db.search(**criteria).to_dict(spectra=True)
            for criteria in (
                {"peaks": peaks},
                {"peaks": peaks, "mixture": True},
                {"substructure": "[#6:1]"},
                {"similar": NOVEL},
                {"formula": "C7H11F2NO"},
                {"hose": "C-4;C(//)"},
                {"name": "orb"},
                {"text": "orb"},
                {"identifier": "ZORB-1"},
                {"identifier": Chem.MolToInchiKey(Chem.MolFromSmiles(NOVEL))},
                {"source": "zorblab"},
            )
        ),
        *(lambda s=s: db.get(s).to_dict() for s in (NOVEL, SHARED, "ZORB-1", "zorbex")),
        lambda: db.get(SHARED, source="nobody"),
        lambda: asdict(db.status()) | {"database": None},
        *(db.sources, db.visibility, db.history, db.findings),
    ]
    found = []
    for call in calls:
        try:
            found.append(repr(call()))
        except ShiftDBError as error:
            found.append(str(error))
    return [re.sub(r"'(spectrum|record|molecule|shift)_id': \d+", "", text) for text in found]


def test_the_public_view_answers_as_a_database_that_never_had_the_private_source(templates):
    mixed, clean = templates
    with shiftdb.open(mixed, public=True) as view, shiftdb.open(clean) as never:
        expected = answers(never)
        assert answers(view) == expected
        with pytest.raises(StoreError, match="read-only"):
            view.reject(9)
        for missing in (lambda: view.get(1), lambda: view.get_spectrum(1)):
            with pytest.raises(NoDataError):
                missing()
    with shiftdb.open(mixed) as owner:
        assert sum(a != b for a, b in zip(answers(owner), expected, strict=True)) > 22


def test_no_table_or_view_shows_a_private_row(templates):
    assert set(public.SHOWN) == set(tables.metadata.tables), "give each table its rule"
    store = public.PublicStore(templates[0])
    with store.transaction() as tx:
        for name in [*tables.metadata.tables, *views.VIEWS]:
            rows = tx.rows(f"WITH own AS (SELECT * FROM {name}) SELECT * FROM own")
            if public.SHOWN.get(name) != "TRUE" and name != "last_edit":
                assert len(rows) == sql(templates[1], f"SELECT count(*) FROM {name}")[0][0], name
    store.close()


def test_a_running_view_follows_publishing_and_new_records(mixed, tmp_path):
    with shiftdb.open(mixed, jobs=1) as db, shiftdb.open(mixed, public=True) as view:

        def shown():
            hits = [hit.source_id for hit in view.search(substructure="FC(F)C1CC1")]
            return hits, values(view.predict(NOVEL, method="hose"))[1] == [pytest.approx(170.47)]

        assert db.visibility() == {"nmrshiftdb2": "public", "zorblab": "private"}
        assert shown() == ([], False)
        db.publish("zorblab")
        assert shown() == (["ZORB-1"], True)
        assert view._index_cache.folder() == db._index_cache.folder()
        sql(mixed, "UPDATE source SET visibility = 'private' WHERE name = 'zorblab'")
        assert shown() == ([], False)
        db.ingest(write(tmp_path, record(NOVEL, "900002", C={1: 171.9})), with_3d=False)
        assert shown() == (["900002"], False)
        with pytest.raises(NoDataError, match="no source 'lab'"):
            db.publish("lab")


def test_a_purged_source_leaves_nothing_in_any_file(mixed, templates, kind):
    with shiftdb.open(mixed, jobs=1) as db, shiftdb.open(mixed) as running:
        answers(running)
        assert asdict(db.purge("zorblab", "ZORB-2"))["molecules"] == 0
        assert len(db.get(SHARED).records) == 1
        purged = db.purge("zorblab")
        assert (purged.records, purged.spectra, purged.molecules) == (1, 2, 1)
        with shiftdb.open(templates[1]) as never:
            assert answers(running) == answers(never)
        files = [*db._index_cache.folder().rglob("*.*")]
        files += Path(mixed).parent.glob("*.sqlite*") if kind == "sqlite" else []
        assert len(files) > 5
        assert [file for file in files if SECRETS.search(file.read_text("latin-1"))] == []
    for name in tables.metadata.tables:
        assert not SECRETS.search(repr(sql(mixed, f"SELECT * FROM {name}"))), name


SEARCHES = [{"peaks": PEAKS}, {"substructure": "[#6:1]F"}, {"similar": ASKED}, {"text": "orb"}]
QUESTIONS = {
    "/predict": [{"structure": s, "couplings": True} for s in (ASKED, SHARED)],
    "/predict-many": [{"structures": [ASKED, SHARED], "evidence": 3}],
    "/simulate": [{"structure": SHARED}],
    "/neighbours": [{"structure": ASKED, "atom": 8, "space": s} for s in ("learned", "hose")],
    "/verify": [{"candidates": [ASKED], "peaks": PEAKS, "report": True}],
    "/propose": [{"formula": "C2H6S", "peaks": "19, 60", "steps": 1}],
    "/search": [criteria | {"spectra": True} for criteria in SEARCHES],
    "/compound": [{"what": what} for what in (1, 2, ASKED, SHARED)],
    "/view/predict": [{"structure": ASKED}, {"structure": SHARED, "download": "csv"}],
    "/view/evidence": [{"structure": ASKED, "atom": 8, "nucleus": "13C", "k": 50}],
    "/view/verify": [{"structure": ASKED, "peaks": PEAKS}],
    "/view/search": SEARCHES,
    "/view/compound": [{"id": 1}, {"id": 2}, {"id": 2, "download": "mol"}, {"spectrum": 1}],
}


@pytest.mark.parametrize("kind", ["sqlite"], scope="session")
def test_no_route_shows_a_private_record_to_a_stranger(templates):
    token, shown = "t" * 32, set()
    routers = (routes, curation, pages, shell, sessions)
    every = [(r.path, m) for module in routers for r in module.router.routes for m in r.methods]
    with serving(templates[0], "--public", "--workers", 1, SHIFTDB_TOKEN=token) as client:
        listed = client.get("/openapi.json").json()["paths"]
        assert set(listed) - {"/health"} <= {path for path, _ in every}
        for path, method in [*every, ("/health", "GET"), ("/openapi.json", "GET")]:
            for body in QUESTIONS.get(path, [{}]):
                request = {"json": body} if method == "POST" else {}
                address = re.sub(r"\{\w+\}", "1", path)
                secrets = SECRETS if "search" in path else WORDS
                client.cookies.clear()
                answer = client.request(method, address, **request)
                assert answer.status_code < 500 and not secrets.search(answer.text), (path, body)
                entitled = {"Authorization": f"Bearer {token}"}
                if secrets.search(
                    client.request(method, address, headers=entitled, **request).text
                ):
                    shown.add(path)
    # The same questions do find the record for somebody who may see it.
    assert shown >= set(QUESTIONS) - {"/simulate", "/propose"} | {
        "/sources",
        "/spectra/{spectrum_id}",
    }


@pytest.mark.parametrize("kind", ["sqlite"], scope="session")
def test_no_command_shows_a_private_record_when_asked_for_the_public_ones(
    mixed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHIFTDB_URL", mixed)
    revealing = {
        "predict": [ASKED, SHARED, "--format", "json"],
        "neighbours": [ASKED, "--atom", "8"],
        "verify": [ASKED, "--peaks", PEAKS, "--report", "report.html"],
        "search": ["--substructure", "[#6:1]", "--format", "json"],
        "show": [SHARED],
        "history": [],
        "sources": [],
        "status": [],
        "export": ["out.sd", "--source", "nmrshiftdb2", "--source", "nobody"],
    }

    def output(*arguments):
        monkeypatch.setenv("SHIFTDB_PUBLIC_ONLY", "")
        done = CliRunner().invoke(cli.app, arguments)
        files = [file.read_text("utf-8") for file in tmp_path.iterdir()]
        return "\n".join([done.output, str(done.exception), *files])

    # `serve` has the test above, and the other two never open this database.
    for name in set(typer.main.get_command(cli.app).commands) - {"serve", "demo", "compute"}:
        for arguments in [revealing[name]] if name in revealing else [[], [ASKED]]:
            assert not WORDS.search(output("--public-only", name, *arguments)), name
    for file in ("out.sd", "out.nmredata.sdf", "out.csv"):
        assert "thiol" in (text := output("export", file)) and not SECRETS.search(
            (tmp_path / file).read_text("utf-8")
        ), text
        (tmp_path / file).unlink()
    for name, arguments in revealing.items():
        assert WORDS.search(output(name, *arguments)), name
        (tmp_path / "report.html").unlink(missing_ok=True)


@pytest.mark.parametrize("kind", ["sqlite"], scope="session")
def test_the_public_view_uses_no_model_that_has_seen_private_data(mixed, templates):
    with shiftdb.open(mixed, jobs=1) as db, shiftdb.open(templates[1]) as never:
        # Other bytes make it another encoder, with vectors of its own.
        with loading(db._store) as tx:
            models.write(tx, "encoder", another_encoder(), 1)
        db.rebuild(with_3d=False)
        assert sorted(sql(mixed, "SELECT name FROM vector_space")) == [("learned",), ("public",)]
        with shiftdb.open(mixed, public=True) as view:
            assert (db.status().models, view.status().models) == (("encoder",), ())
            assert answers(view) == answers(never)
        assert db.purge("zorblab").models == ("encoder",)
        assert sql(mixed, "SELECT name FROM vector_space") == [("learned",)]
        assert answers(db) == answers(never)


def another_encoder():
    with zipfile.ZipFile(data := io.BytesIO(shipped_encoder().weights), "a") as archive:
        archive.comment = b"trained here"
    return data.getvalue()
