"""Train and calibrate the shipped networks, and write them to shiftdb/data.

python tools/retrain.py NEW_DATABASE [--epochs 80] [--geometry-epochs 12] [--jobs N]

It reads the training files under SHIFTDB_DATA. Run again, it resumes from its checkpoints.
With `--epochs 0` it starts from the shipped encoder instead of from scratch.
"""

import argparse
import csv
import gzip
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from rdkit import Chem

import shiftdb
from shiftdb._util.workers import Workers, silent
from shiftdb.encoder.runtime import Encoder, encoder_from, shipped_encoder
from shiftdb.geometry.runtime import FILE
from shiftdb.index.cache import IndexCache
from shiftdb.predict.models import models_of
from shiftdb.propose import screen
from shiftdb.store import models, reading
from shiftdb.store.connection import Store
from shiftdb.store.revisions import loading
from shiftdb.training.calibrate_geometry import calibrate_geometry
from shiftdb.training.encoder import measured_in, train_encoder
from shiftdb.training.geometry import EPOCHS, Computed, train_geometry
from shiftdb.training.screening import train_screen
from shiftdb.training.teaching import taught_encoder

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SHIFTDB_DATA", ROOT.parent / "shared/data"))
SHIPPED = ROOT / "shiftdb/data"
LATER_SOURCES = {
    "bmrb": "bmrb/train.sd.gz",
    "hsqc": "hsqc/train.jsonl.gz",
    "literature": "literature/train.csv.gz",
}


def computed() -> Iterator[Computed]:
    """Read DFT8K: geometries, and the shifts that were calculated for them."""
    shifts: dict[str, dict[int, float]] = defaultdict(dict)
    with gzip.open(DATA / "dft8k/shifts.csv.gz", "rt") as table:
        for row in csv.DictReader(table):
            shifts[row["mol_id"]][int(row["atom_index"])] = float(row["Shift"])
    with gzip.open(DATA / "dft8k/structures.sdf.gz") as file:
        for mol in filter(None, Chem.ForwardSDMolSupplier(file, removeHs=False)):
            Chem.AssignStereochemistryFrom3D(mol)
            yield mol, shifts[mol.GetProp("_Name")]


def main(url: str, epochs: int, geometry_epochs: int, jobs: int | None) -> None:
    with shiftdb.open(url, jobs=jobs) as database:
        database.ingest(DATA / "nmrshiftdb2/train.sd.gz", with_3d=False)
        cache, workers = IndexCache(store := Store(url)), Workers(jobs)
        (folder := cache.folder() / "retraining").mkdir(exist_ok=True)
        running = {"checkpoints": folder, "workers": workers}

        def adopted(name: str, train: Callable[[], Encoder]) -> Encoder:
            if not (file := folder / f"{name}.zip").exists():
                file.write_bytes(train().weights)
                with loading(store) as tx:
                    models.write(tx, "encoder", file.read_bytes(), cache.snapshot().stamp.revision)
            database.rebuild(with_3d=False)
            return encoder_from(file.read_bytes())

        fresh = partial(
            train_encoder, store, None, epochs=epochs, seed=0, progress=silent, **running
        )
        first = adopted("first", fresh if epochs else shipped_encoder)
        for source, file in LATER_SOURCES.items():
            database.ingest(DATA / file, source=source, with_3d=False)
        networks = train_geometry(
            store, first, computed(), epochs=geometry_epochs, progress=silent, **running
        )
        encoder = adopted(
            "taught", lambda: taught_encoder(first, networks, measured_in(store), **running)
        )
        database.train(["trees", "calibration"])
        calibration = models_of(cache.snapshot()).calibration
        calibration = calibration.updated(calibrate_geometry(cache, networks))
        with store.transaction() as tx:
            structures = list(reading.structures(tx, reading.molecule_ids(tx)).values())
        checkpoint = folder / "screen.safetensors"
        screening = train_screen(structures, encoder, checkpoint=checkpoint, workers=workers)

    (SHIPPED / "encoder.zip").write_bytes(encoder.weights)
    (SHIPPED / FILE).write_bytes(networks.weights)
    (SHIPPED / screen.FILE).write_bytes(screening.weights)
    (SHIPPED / "calibration.json").write_bytes(calibration.to_bytes())
    # These learn from the later sources' files, so those must not be stored.
    with shiftdb.open(plain := folder / "plain.sqlite", jobs=jobs) as database:
        database.ingest(DATA / "nmrshiftdb2/train.sd.gz", with_3d=False)
    for tool in ("fit_verdicts.py", "fit_proposals.py"):
        subprocess.run([sys.executable, ROOT / "tools" / tool, plain], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--epochs", type=int, default=80)
    parser.add_argument("--geometry-epochs", type=int, default=EPOCHS)
    parser.add_argument("--jobs", type=int)
    main(**vars(parser.parse_args()))
