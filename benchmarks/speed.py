"""Ingest beside a bare RDKit read, and prediction beside CSP5.

python benchmarks/speed.py ingest EMPTY_DATABASE
python benchmarks/speed.py predict FULL_DATABASE PYTHON_WITH_CSP5
"""

import json
import re
import resource
import sys
import tempfile
import time
import timeit

from common import DATA, DRUG, SHIFTDB, TRAIN, timed

import shiftdb

IMPORTS = "import rdkit.Chem, faiss, sqlalchemy, typer"
BARE_READ = (
    "import gzip, sys; from rdkit import Chem\n"
    "for _ in Chem.ForwardSDMolSupplier(gzip.open(sys.argv[1]), removeHs=False): pass"
)
PEER_ON_ONE = """import csp5, sys, time
for _ in range(4):
    start = time.perf_counter()
    csp5.predict_smiles(sys.argv[1:], nucleus="13C", model_name="CSP5q-13C")
    print(time.perf_counter() - start)"""


def ingest(url):
    bare, _ = timed(sys.executable, "-c", BARE_READ, TRAIN)
    start, ends = time.perf_counter(), {}
    with shiftdb.open(url) as db:
        db.ingest(
            TRAIN,
            with_3d=False,
            progress=lambda stage, *_: ends.update({stage: time.perf_counter()}),
        )
    print(f"bare RDKit read: {bare:.1f} s")
    for stage, end in ends.items():
        print(f"{stage}: done after {end - start:.0f} s, {(end - start) / bare:.1f} times that")
    print(
        f"peak memory of the writer: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB"
    )


def predict(url, peer_python):
    with tempfile.NamedTemporaryFile() as out:
        runner = DATA.parent / "bench/run_csp5.py"
        _, text = timed(
            peer_python, "-B", runner, DATA / "exp5k/test.sd.gz", out.name, "13C", one_core=True
        )
    peer = float(re.search(r"([\d.]+)/s wall", text)[1])
    print(f"CSP5, without its start-up: {peer:.1f} molecules/s")
    for name in ("test", "train"):
        arguments = ("predict", DATA / f"exp5k/{name}.sd.gz", "-n", "13C", "--format", "json")
        seconds, text = timed(*SHIFTDB, *arguments, "--db", url, one_core=True)
        rate = len(text.splitlines()) / seconds
        print(
            f"shiftdb predict, exp5k/{name}, with start-up: {rate:.0f}/s, {rate / peer:.0f} times"
        )
    # As CSP5 is timed: from SMILES, once it has started.
    smiles = [json.loads(line)["smiles"] for line in text.splitlines()]
    with shiftdb.open(url, jobs=1) as db:
        db.predict(DRUG)
        seconds = timeit.timeit(lambda: db.predict_arrays(smiles, nucleus="13C"), number=1)
    rate = len(smiles) / seconds
    print(f"db.predict_arrays, their SMILES: {rate:.0f}/s, {rate / peer:.0f} times")

    def least(*command):
        return min(timed(*command)[0] for _ in range(5))

    print(f"the imports alone: {least(sys.executable, '-c', IMPORTS):.2f} s")
    print(f"--help: {least(*SHIFTDB, '--help'):.2f} s")
    print(f"a drug from a cold start: {least(*SHIFTDB, 'predict', DRUG, '--db', url):.2f} s")

    _, text = timed(peer_python, "-c", PEER_ON_ONE, DRUG, one_core=True)
    print(f"CSP5, loaded, predicts it in {1000 * min(map(float, text.split()[-3:])):.0f} ms")
    with shiftdb.open(url) as db:
        peaks = [signal.shift + 0.5 for signal in db.predict(DRUG).signals("13C")]
        seconds = min(timeit.repeat(lambda: db.verify(DRUG, peaks), number=1, repeat=4))
    print(f"shiftdb, open, verifies it in {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    {"ingest": ingest, "predict": predict}[sys.argv[1]](*sys.argv[2:])
