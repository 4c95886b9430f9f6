"""What one file costs: its ingest, the sizes, a prediction, recall and a server's memory.

Run it on the training file, and on 500,000 records from generate.py.

python benchmarks/scale.py EMPTY_POSTGRESQL_URL FILE
"""

import os
import resource
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
import psycopg
from common import DATA, DRUG, SHIFTDB, serving, sql, timed
from recall import recall

import shiftdb

QUERIES = DATA / "exp5k/test.sd.gz"


def ingest(url, path):
    start, ends = time.perf_counter(), {}
    with shiftdb.open(url) as db:
        (report,) = db.ingest(
            path,
            with_3d=False,
            progress=lambda stage, *_: ends.update({stage: time.perf_counter()}),
        )
    seconds = time.perf_counter() - start
    print({stage: round(end - start) for stage, end in ends.items()})
    print(f"ingest: {seconds:.0f} s, {1000 * seconds / report.loaded:.2f} ms a record")
    print(f"the writer's peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def look_ups(url):
    """The codes of 100 atoms from all over the data."""
    with psycopg.connect(url) as connection:
        molecules = "SELECT id FROM molecule ORDER BY smiles_hash LIMIT 100"
        for radius in (3, 6):
            codes = f"SELECT code FROM hose_code WHERE atom = 0 AND radius = {radius}"
            codes = connection.execute(f"{codes} AND molecule_id IN ({molecules})").fetchall()
            for view in ("hose_code", "hose_statistics"):
                query, times, rows = f"FROM {view} WHERE radius = {radius} AND code = %s", [], []
                for code in codes:
                    start = time.perf_counter()
                    rows.append(len(connection.execute(f"SELECT * {query}", code).fetchall()))
                    times.append(1000 * (time.perf_counter() - start))
                print(
                    f"{view}, radius {radius}: {statistics.median(times):.1f} ms for "
                    f"{statistics.median(rows):.0f} rows (medians)"
                )


def measure(url):
    for table in ("molecule", "atom", "shift"):
        print(table, sql(url, f"SELECT count(*) FROM {table}")[0][0])
    ((size,),) = sql(url, "SELECT pg_database_size(current_database())")
    files = Path(os.environ["SHIFTDB_CACHE"]).glob(f"{sql(url, 'SELECT uuid FROM store')[0][0]}/*")
    print(f"database: {size >> 20} MB; indexes: {sum(f.stat().st_size for f in files) >> 20} MB")

    look_ups(url)
    with shiftdb.open(url) as db:
        times = []
        for _ in range(30):
            start = time.perf_counter()
            db.predict(DRUG)
            times.append(time.perf_counter() - start)
    cold = min(timed(*SHIFTDB, "predict", DRUG, "--db", url)[0] for _ in range(3))
    print(f"one prediction: {1000 * statistics.median(times):.0f} ms; cold: {cold:.2f} s")

    smiles = [
        text for (text,) in sql(url, "SELECT smiles FROM molecule ORDER BY smiles_hash LIMIT 2000")
    ]
    with serving(url, "--workers", 1) as client:
        server = psutil.Process(client.process.pid)
        for route, body in (
            ("/predict-many", {"structures": smiles[:1000], "evidence": 3}),
            ("/predict-many", {"structures": smiles[1000:], "evidence": 3}),
            ("/search", {"peaks": "166.4, 163.2, 131.5, 122.9, 60.6", "peaks_1h": "8.0, 6.9, 4.3"}),
            ("/search", {"substructure": "c1ccsc1C(=O)N"}),
            ("/search", {"similar": DRUG}),
        ):
            took = client.post(route, json=body).raise_for_status().elapsed.total_seconds()
            memory = max(worker.memory_info() for worker in server.children())
            print(
                f"{route} {next(iter(body))}: {took:.1f} s; {memory.rss >> 20} MB resident, "
                f"{memory.shared >> 20} MB of it shared"
            )
    print("recall:", recall(url, QUERIES))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ.setdefault("SHIFTDB_CACHE", cache)
        ingest(*sys.argv[1:])
        measure(sys.argv[1])
