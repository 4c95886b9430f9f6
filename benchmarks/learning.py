"""Learning without retraining: an encoder that never saw a family, then half of it ingested,
once with its assignments and once as bare lists.

python benchmarks/learning.py [FOLDER] [--family SMARTS]

With a folder, the trained database is kept there for the next run.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from common import DATA
from rdkit import Chem
from unassigning import paragraph_rows

import shiftdb
from shiftdb._util.workers import Workers, silent
from shiftdb.ingest.prepare import read
from shiftdb.loaders.records.reader import raw_records
from shiftdb.store import models
from shiftdb.store.revisions import loading
from shiftdb.training import encoder as training

EPOCHS = 8


def split(folder, family):
    parts = {"others": [], "ingested": [], "measured": []}
    for raw in raw_records(DATA / "exp5k/train.sd.gz"):
        _, structure = read(raw)
        in_family = structure.mol.HasSubstructMatch(family)
        half = "ingested" if structure.skeleton >> 20 & 1 else "measured"
        parts[half if in_family else "others"].append(raw.text + "\n\n$$$$\n")
    print({name: len(records) for name, records in parts.items()})
    for name, records in parts.items():
        (folder / f"{name}.sd").write_text("".join(records))


def error_after(folder, loaded):
    with tempfile.TemporaryDirectory() as new, shiftdb.open(shutil.copy(folder / "db", new)) as db:
        db.ingest(loaded, with_3d=False)
        return db.evaluate(folder / "measured.sd", methods=["auto"]).figures[0].mae


def install_encoder(db, folder):
    """`train` would not adopt it, as the shipped one is better. Both have two members."""
    training._MOLECULES_FOR_TWO_MEMBERS = 0
    options = {"epochs": EPOCHS, "seed": 0, "checkpoints": folder, "progress": silent}
    encoder = training.train_encoder(db._store, None, workers=Workers(), **options)
    with loading(db._store) as tx:
        models.write(tx, "encoder", encoder.weights, 0)
    db.rebuild(with_3d=False)


def main(folder, family):
    if not (folder / "db").exists():
        split(folder, Chem.MolFromSmarts(family))
        with shiftdb.open(folder / "db") as db:
            db.ingest(folder / "others.sd", with_3d=False)
            install_encoder(db, folder)
    lists = paragraph_rows(raw.parse() for raw in raw_records(folder / "ingested.sd"))
    before, assigned, unassigned = (
        error_after(folder, loaded) for loaded in ([], folder / "ingested.sd", lists)
    )
    print(f"13C error: {before:.3f} before, {assigned:.3f} assigned, {unassigned:.3f} unassigned")
    print(f"the lists bring {(before - unassigned) / (before - assigned):.0%} of the gain")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("folder", nargs="?", type=Path, default=Path(temporary))
        parser.add_argument("--family", default="c1ccsc1", help="the default is the thiophenes")
        main(**vars(parser.parse_args()))
