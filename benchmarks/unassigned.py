"""Automatic assignment: how much of a spectrum becomes usable, and how much of that is right.

python benchmarks/unassigned.py validation   the training file's validation skeletons; for tuning
python benchmarks/unassigned.py test         nmrshiftdb2's test file
python benchmarks/unassigned.py scales       the error scales of assign/network.py
python benchmarks/unassigned.py literature DB   the test figures, before and after loading papers
python benchmarks/unassigned.py load COUNT [SCHEDULER]   generated records, with atoms and without
"""

import csv
import random
import resource
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from common import DATA, TRAIN, sql
from generate import generate
from rdkit import Chem
from unassigning import complete_carbons, outcome, paragraph_rows, with_wrong_structures

import shiftdb
from shiftdb.assign.network import fitted_terms
from shiftdb.encoder.layout import NUCLEI, is_validation
from shiftdb.encoder.runtime import prediction_of, shipped_encoder
from shiftdb.ingest.prepare import read
from shiftdb.loaders.records.reader import raw_records

TEST = DATA / "nmrshiftdb2/test.sd.gz"


def records(path, keep=lambda structure: True):
    parsed = (read(raw) for raw in raw_records(path))
    return [one for one in parsed if not isinstance(one, str) and keep(one[1])]


def is_held_out(structure):
    return is_validation(np.array([structure.skeleton])).item()


def accuracy(parsed):
    cases = complete_carbons(record for record, _ in parsed)
    for name, own in (("right", cases), ("a tenth wrong", with_wrong_structures(cases))):
        with tempfile.TemporaryDirectory() as folder:
            print(f"{len(own):,} lists, {name}:", outcome(f"{folder}/db", own))


def scales():
    """The two numbers of each nucleus, for skeletons that the ensemble has seen and has not."""
    generator, encoder, errors = random.Random(0), shipped_encoder(), defaultdict(list)
    for record, structure in records(TRAIN, lambda s: is_held_out(s) or generator.random() < 0.03):
        (rows,) = encoder.vectors([structure], [structure.skeleton])
        seen = not is_held_out(structure)
        for one in (s for s in record.spectra if s.nucleus in NUCLEI and not s.calculated_with):
            own, classes = prediction_of(rows, one.nucleus), structure.symmetry.class_numbers
            for number, ppm in {(classes[structure.site_of(a)], ppm) for a, ppm in one.shifts()}:
                if one.nucleus != "1H" or rows["element"][number] == 6:
                    error = ppm - own["held_out" if seen else "ppm"][number]
                    errors[one.nucleus, seen].append((error, own["spread"][number]))
    for key, pairs in sorted(errors.items()):
        print(key, fitted_terms(*np.array(pairs, float).T))


def literature(url):
    """`url` holds the training file, and gains the papers."""
    with shiftdb.open(url, jobs=1) as db:
        for turn in ("before", "after"):
            for figures in db.evaluate(TEST, methods=["auto"]).figures:
                if figures.atom_class == "all":
                    print(turn, figures)
            if turn == "before":
                (report,) = db.ingest(DATA / "literature/train.csv.gz", with_3d=False)
                print(
                    report.loaded, "records;", len({m.position for m in report.misfits}), "misfit"
                )


def _ingest(path, url, scheduler):
    """In a process of its own, so that the peak memory is that of this ingest.

    It is stopped half-way through assigning, and started again.
    """

    def stop(stage, done, total):
        if stage == "Assigning" and 2 * done >= total:
            raise KeyboardInterrupt

    start, wall = time.process_time(), time.perf_counter()
    with shiftdb.open(url, jobs=1, scheduler=scheduler) as db:
        try:
            db.ingest(path, with_3d=False, progress=stop)
        except KeyboardInterrupt:
            db.ingest(path, with_3d=False)
        assert not db.status().stale
    seconds = time.perf_counter() - wall if scheduler else time.process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10


def load(count, scheduler=None):
    with tempfile.TemporaryDirectory() as name:
        assigned, unassigned = Path(name, "assigned.sd.gz"), Path(name, "unassigned.csv")
        generate(count, assigned)
        with unassigned.open("w", newline="") as file:
            table = csv.DictWriter(
                file, ["id", "smiles", *(f"{n} NMR" for n in NUCLEI)], extrasaction="ignore"
            )
            table.writeheader()
            for raw in raw_records(assigned):
                try:
                    table.writerows(paragraph_rows([raw.parse()]))
                except (shiftdb.InputError, Chem.MolSanitizeException):
                    continue
        for path in (assigned, unassigned):
            with ProcessPoolExecutor(1) as pool:
                seconds, peak = pool.submit(_ingest, path, f"{path}.db", scheduler).result()
            counts = "SELECT (SELECT count(*) FROM record), count(*) FROM shift"
            ((loaded, shifts),) = sql(f"{path}.db", counts)
            print(f"{path.name}: {loaded:,} records, {shifts:,} shifts, {seconds:.0f} s, {peak} MB")


if __name__ == "__main__":
    jobs = {
        "validation": lambda: accuracy(records(TRAIN, is_held_out)),
        "test": lambda: accuracy(records(TEST)),
        "scales": scales,
        "literature": literature,
        "load": load,
    }
    jobs[sys.argv[1]](*sys.argv[2:])
