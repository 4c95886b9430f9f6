"""Sixteen HTTP clients: alone, beside an ingest, and beside an index rebuild and SQL edits.

It changes the database, so give it a scratch one that holds the training file.

python benchmarks/load.py POSTGRESQL_URL
"""

import random
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import SHIFTDB, serving, sql
from generate import generate

CLIENTS, SECONDS, WORKERS, INGESTED = 16, 30, 2, 4000
PEAKS = "166.4, 163.2, 131.5, 122.9, 113.5, 60.6, 55.4, 14.4"
# One statement changes two rows. A client must see both changes or neither.
SWAP = """UPDATE shift SET atom = (SELECT sum(atom) FROM atom a JOIN molecule m
    ON m.id = a.molecule_id WHERE smiles = 'CCO' AND element = 'C') - atom
    WHERE spectrum_id IN (SELECT s.id FROM spectrum s JOIN molecule m ON m.id = s.molecule_id
    WHERE smiles = 'CCO' AND nucleus = '13C')"""
TOGGLE = """UPDATE spectrum SET status = CASE status WHEN 'accepted' THEN 'rejected'
    ELSE 'accepted' END WHERE id = 1"""


def carbons(response):
    return tuple(shift["shift"] for shift in response.json()["shifts"])


def client_loop(client, arriving, end, seed):
    generator, log = random.Random(seed), []
    while time.monotonic() < end:
        smiles = generator.choice(arriving)
        kind, route, body = generator.choice(
            [
                ("edited", "/predict", {"structure": "CCO", "nucleus": "13C"}),
                ("predict", "/predict", {"structure": smiles, "nucleus": "13C"}),
                ("predict", "/predict", {"structure": smiles, "nucleus": "13C"}),
                ("neighbours", "/neighbours", {"structure": f"C.{smiles}", "atom": 0}),
                ("verify", "/verify", {"candidates": [smiles], "peaks": PEAKS}),
                ("search", "/search", {"peaks": PEAKS}),
            ]
        )
        start = time.monotonic()
        response = client.post(route, json=body)
        log.append((kind, smiles, response, time.monotonic() - start))
    return log


def measured(response):
    return frozenset(s["atom"] for s in response.json()["shifts"] if s["method"] == "measured")


def phase(name, client, arriving, seconds, writers=()):
    end = time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS + len(writers)) as pool:
        written = [pool.submit(writer, end) for writer in writers]
        logs = [pool.submit(client_loop, client, arriving, end, seed) for seed in range(CLIENTS)]
        log = [entry for own in logs for entry in own.result()]
        print(name, *(writer.result() for writer in written), sep="; ")
    print(f"  {len(log) / seconds:.0f} requests/s;", Counter(r.status_code for _, _, r, _ in log))
    times = defaultdict(list)
    for kind, _, _, took in log:
        times[kind].append(took)
        times["all"].append(took)
    for kind, own in sorted(times.items()):
        print(f"  {kind}: 50th, 95th, 99th percentile", np.percentile(own, [50, 95, 99]).round(2))
    return log


def main(url):
    def edits(end):
        made = 0
        while time.monotonic() < end:
            sql(url, TOGGLE if made % 5 == 4 else SWAP)
            made += 1
            time.sleep(1)
        return f"{made} edits"

    def job(*arguments):
        def run(end):
            options = ("--no-3d", "--jobs", "1", "--db", url)
            subprocess.run([*SHIFTDB, *arguments, *options], check=True, capture_output=True)
            return f"{arguments[0]} ended at {time.monotonic() - end + SECONDS:.0f} s"

        return run

    def ask(smiles):
        return client.post("/predict", json={"structure": smiles, "nucleus": "13C"})

    with tempfile.TemporaryDirectory() as folder, serving(url, "--workers", WORKERS) as client:
        path, seed = Path(folder) / "new.sd.gz", time.time_ns()
        arriving = generate(INGESTED, path, seed=seed, prefix=f"{seed}-")[::20]
        ethanol, before = [], {smiles: measured(ask(smiles)) for smiles in arriving}
        for _ in range(2):
            sql(url, SWAP)
            ethanol.append(carbons(ask("CCO")))
        phase("Warming up", client, arriving, 10)
        phase("Readers alone", client, arriving, SECONDS / 2)
        log = phase("With an ingest", client, arriving, SECONDS, [job("ingest", path)])
        log += phase("With edits", client, arriving, SECONDS, [edits, job("rebuild")])
        after = {smiles: measured(ask(smiles)) for smiles in arriving}
    halves = sum(
        carbons(response) not in ethanol
        if kind == "edited"
        else measured(response) not in (before[smiles], after[smiles])
        for kind, smiles, response, _ in log
        if kind in ("edited", "predict") and response.is_success
    )
    print(f"failed: {sum(not r.is_success for _, _, r, _ in log)}; half-written: {halves}")


if __name__ == "__main__":
    main(*sys.argv[1:])
