import sys

import pytest
from helpers import EXAMPLES, chains, sql, values, write

import shiftdb
from shiftdb.nmr.observations import classes_of
from shiftdb.predict.registry import method_of
from shiftdb.store import models
from shiftdb.store.connection import Store
from shiftdb.store.revisions import loading


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, records = tmp_path_factory.mktemp("chains"), chains(260)
    return write(folder, *records[:200], name="train.sd"), write(
        folder, *records[200:], name="test.sd"
    )


def overall(evaluation):
    return {row.method: row for row in evaluation.figures if row.atom_class == "all"}


@pytest.mark.slow
def test_trees_learn_a_rule_and_intervals_hold(empty, empty_url, files):
    empty.ingest(files[0], with_3d=False)
    with pytest.raises(shiftdb.NoDataError, match="shiftdb train"):
        empty.predict("CCO", method="tree")
    empty.train()
    figures = overall(empty.evaluate(files[1], methods=["hose", "tree", "mixed"]))
    # The shifts spread over 90 ppm, with noise of 0.3.
    assert figures["tree"].mae < 2
    assert figures["mixed"].mae < 1
    assert all(0.8 < row.coverage < 0.98 for row in figures.values())
    assert {s.method for s in empty.predict("CC(O)CC(F)CC(Br)CN", method="mixed").shifts} == {
        "hose",
        "tree",
    }
    assert not [line for line in empty.status().stale if "train" in line]
    sql(empty_url, "UPDATE shift SET ppm = 20 WHERE id = 1")
    assert any("shiftdb train trees" in line for line in empty.status().stale)


def test_evaluation_warns_of_seen_molecules_and_cross_validation_leaves_them_out(
    empty, files, caplog
):
    empty.ingest(files[0], with_3d=False)
    seen = empty.evaluate(files[0], methods=["hose"])
    assert (seen.seen, seen.molecules) == (200, 200)
    assert "seen in training" in caplog.text
    left_out = empty.evaluate(methods=["hose"])
    assert overall(left_out)["hose"].mae > 0.25 > overall(seen)["hose"].mae
    assert "real coverage" in left_out.svg()


@pytest.mark.slow
def test_a_new_encoder_replaces_the_stored_vectors(empty, empty_url, files):
    pytest.importorskip("torch")
    empty.ingest(files[0], with_3d=False)
    spaces = """SELECT identity, count(*) FROM vector
        JOIN vector_space s ON s.id = vector_space_id GROUP BY 1"""
    shipped, before = sql(empty_url, spaces), empty.predict("CCCC(O)CCCCCCCN")
    error_before = overall(empty.evaluate(files[1], methods=["auto"]))["auto"].mae
    empty.train("encoder", epochs=3)
    ((identity, molecules),) = sql(empty_url, spaces)
    assert identity != shipped[0][0] and molecules == 200
    assert overall(empty.evaluate(files[1], methods=["auto"]))["auto"].mae < error_before
    empty.reset_models()
    assert sql(empty_url, spaces) == shipped
    assert values(empty.predict("CCCC(O)CCCCCCCN")) == values(before)


def test_training_is_repeatable_and_resumes_from_its_checkpoint(tmp_path, files, monkeypatch):
    pytest.importorskip("torch")
    from shiftdb.encoder import training
    from shiftdb.training import encoder

    with shiftdb.open(tmp_path / "db") as db:
        db.ingest(files[1], with_3d=False)
    examples = encoder._examples(encoder.measured_in(Store(tmp_path / "db")))

    def train(name):
        return training.train_member(
            training.TrainingConfig(4, examples, 3, 0, None, 1, tmp_path / name)
        )

    def interrupt(*_):
        raise KeyboardInterrupt

    whole = train("whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "mean_errors", interrupt)
        train("halted")
    resumed = train("halted")
    assert all((whole[name] == resumed[name]).all() for name in whole)
    assert len((tmp_path / "halted.log").read_text().splitlines()) == 2
    assert sys.float_info.min / 2 > 0  # training leaves the process's arithmetic as it was


def test_an_encoder_of_another_version_is_named_and_can_be_dropped(db, url):
    with loading(Store(url)) as tx:
        models.write(tx, "encoder", b"another format", 0)
    with pytest.raises(shiftdb.NoDataError, match="train --reset"):
        db.predict("CCCO")
    db.reset_models()
    assert values(db.predict("CCCO"))[2][0] == pytest.approx(64.3, abs=1)


@pytest.mark.slow
def test_a_worse_encoder_is_not_adopted(tmp_path):
    pytest.importorskip("torch")
    with shiftdb.open(tmp_path / "db", jobs=1) as db:
        db.ingest(EXAMPLES, with_3d=False)
        before = db.predict("CCOC(=O)c1ccc(OC)cc1")
        (fitted,) = db.train("encoder", from_scratch=True, epochs=1)
        assert "not adopted" in fitted.detail and "13C" in fitted.detail
        assert db.predict("CCOC(=O)c1ccc(OC)cc1") == before


def test_the_errors_of_training_molecules_are_out_of_sample(tmp_path):
    with shiftdb.open(tmp_path / "db") as db:
        db.ingest(EXAMPLES, with_3d=False)
        encoder = db._index_cache.snapshot().models.encoder
        method = method_of(db._index_cache.snapshot([("13C", encoder)]), "auto", "13C", encoder)
    rows = method.table.rows
    seen = (encoder.has_seen(rows["skeleton"]) & (rows["solvent"] == 0)).nonzero()[0]
    # SQL has the fold networks' predictions, by another way.
    query = "SELECT molecule_id, symmetry_class, own_ppm FROM expected_shift"
    expected = {
        (molecule, number): ppm for molecule, number, ppm in sql(str(tmp_path / "db"), query)
    }
    sites = zip(rows["molecule"][seen].tolist(), classes_of(rows[seen]).tolist(), strict=True)
    errors = rows["ppm"][seen] - [expected[site] for site in sites]
    assert len(seen) > 50
    assert method.residuals(seen) == pytest.approx(errors, abs=0.002)
    assert abs(errors).mean() > 1.1 * abs(rows["ppm"][seen] - method.in_sample(seen)).mean()
