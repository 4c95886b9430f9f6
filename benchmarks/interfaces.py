"""Each feature through each interface, in milliseconds, as a Markdown table.

The databases hold the training file. `--only` picks the rows that match a regular expression.

python benchmarks/interfaces.py SQLITE_PATH POSTGRESQL_URL [--only PATTERN]
"""

import argparse
import random
import re
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path

from common import DRUG, SHIFTDB, serving, sql, timed
from generate import records
from rdkit import Chem

import shiftdb

MOLECULES = {
    "methanol": "CO",
    "atorvastatin": DRUG,
    "glucagon": Chem.MolToSmiles(Chem.MolFromSequence("HSQGTFTSDYSKYLDSRRAQDFVQWLMNT")),  # C153
}
BATCH, HTTP_BATCH = 3000, 1000
PEAKS = "166.4, 163.2, 131.5, 122.9, 113.5, 60.6, 55.4, 14.4"
FORMULA, HOSE = "C9H8O4", "C-3;=OCO(,*C*C,C/*C,*C,/)"


def best(call):
    """Of three runs after a first, or of that alone if it is slow."""
    times = []
    while len(times) < 4 and sum(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def features(db, client, url, folder):
    """Each row's name, and its calls by CLI, library, HTTP and SQL."""

    def command(*arguments):
        return partial(timed, *SHIFTDB, *arguments, "--format", "json", "--db", url)

    def post(route, **body):
        return lambda: client.post(route, json=body).raise_for_status()

    def everywhere(name, arguments, query=None, **body):
        library = partial(getattr(db, name), **body)
        by_sql = query and partial(sql, url, query)
        return command(name, *arguments), library, post(f"/{name}", **body), by_sql

    for name, smiles in MOLECULES.items():
        noise = random.Random(0)
        signals = db.predict(smiles).signals("13C")
        peaks = ", ".join(f"{s.shift + noise.gauss(0, 0.7):.1f}" for s in signals)
        yield f"predict {name}", everywhere("predict", [smiles], structure=smiles, evidence=0)
        yield (
            f"neighbours {name}",
            everywhere("neighbours", [smiles, "--atom", 0], structure=smiles, atom=0),
        )
        yield (
            f"verify {name}",
            everywhere("verify", [smiles, "--peaks", peaks], candidates=[smiles], peaks=peaks),
        )
        yield f"search peaks {name}", everywhere("search", ["--peaks", peaks], peaks=peaks)
        yield f"search similar {name}", everywhere("search", ["--similar", smiles], similar=smiles)
    for key, text, query in (
        ("substructure", "c1ccsc1C(=O)N", None),
        ("formula", FORMULA, f"SELECT smiles FROM molecule WHERE formula = '{FORMULA}'"),
        ("hose", HOSE, f"SELECT molecule_id FROM hose_code WHERE radius = 3 AND code = '{HOSE}'"),
        ("identifier", "10006288", "SELECT * FROM usable_shift WHERE source_id = '10006288'"),
    ):
        body, option = {key: text, "limit": 1000}, key.replace("identifier", "id")
        yield (
            f"search {key}",
            everywhere("search", [f"--{option}", text, "--limit", 1000], query, **body),
        )
    asked = {"peaks": PEAKS, "formula": "C10H12O3", "steps": 1}
    options = [word for key, value in asked.items() for word in (f"--{key}", value)]
    yield "propose, one step", everywhere("propose", options, **asked)
    statistics = f"SELECT * FROM hose_statistics WHERE radius = 3 AND code = '{HOSE}'"
    yield "hose_statistics", (None, None, None, partial(sql, url, statistics))
    # Adding to the code keeps the index from being used.
    scan = f"SELECT molecule_id FROM hose_code WHERE radius = 3 AND code || '.' = '{HOSE}.'"
    yield "a scan for that code", (None, None, None, partial(sql, url, scan))
    count = partial(sql, url, "SELECT nucleus, count(*) FROM usable_shift GROUP BY 1")
    yield "status", (command("status"), db.status, None, count)

    batch = [smiles for smiles, _ in islice(records(seed=1), BATCH)]
    (path := folder / "batch.smi").write_text("\n".join(batch))
    parts = [
        post("/predict-many", structures=batch[start : start + HTTP_BATCH], nucleus="13C")
        for start in range(0, BATCH, HTTP_BATCH)
    ]
    yield (
        f"predict 13C of {BATCH:,}",
        (
            command("predict", path, "--nucleus", "13C"),
            lambda: sum(1 for _ in db.predict_many(batch, nucleus="13C")),
            lambda: [part() for part in parts],
            None,
        ),
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("urls", nargs="+")
    parser.add_argument("--only", default="")
    options, table = parser.parse_args(), {}
    for url in options.urls:
        with shiftdb.open(url) as db, serving(url) as client, tempfile.TemporaryDirectory() as tmp:
            for name, calls in features(db, client, url, Path(tmp)):
                if re.search(options.only, name):
                    times = [f"{1000 * best(call):,.0f}" if call else "" for call in calls]
                    table.setdefault(name, []).append(times)
    print("| | CLI | Library | HTTP | SQL |\n|---|---|---|---|---|")
    for name, by_database in table.items():
        cells = (" / ".join(filter(None, cell)) for cell in zip(*by_database, strict=True))
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
