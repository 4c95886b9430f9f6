"""DP4+ of eight isomers of levoglucosan for each of their spectra, beside the published values.

python benchmarks/dp4_plus.py
"""

import tarfile
import tempfile
from pathlib import Path

import numpy as np
import openpyxl
from common import DATA

import shiftdb


def unpacked(folder):
    with tarfile.open(DATA / "qm/levoglucosan.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "levoglucosan"


def published(folder, number):
    results = openpyxl.load_workbook(folder / f"results/MESSI_Results_0{number}.xlsx")["Results"]
    return next(row[1:] for row in results.iter_rows(values_only=True) if row[0] == "DP4+_PCM")


def percentages(db, folder, peaks):
    verdict = db.verify(folder / "gaussian_outputs", peaks)
    return [100 * candidate.dp4_plus for candidate in verdict.candidates]


def without_labels(sheet):
    rows = [row for row in openpyxl.load_workbook(sheet).active.values if row[0] in ("C", "H")]
    carbons = ", ".join(str(row[2]) for row in rows if row[0] == "C")
    protons = ", ".join(f"{row[2]} (1H)" for row in rows if row[0] == "H")
    return f"13C NMR: {carbons}. 1H NMR: {protons}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, shiftdb.open(f"{scratch}/empty.sqlite") as db:
        folder, gaps, firsts = unpacked(Path(scratch)), [], 0
        for number in range(1, 9):
            sheet = folder / f"Levo_{number}_input.xlsx"
            ours = percentages(db, folder, sheet)
            gaps += np.abs(np.subtract(ours, published(folder, number))).tolist()
            firsts += np.argmax(percentages(db, folder, without_labels(sheet))) == number - 1
            print(number, np.round(ours, 2))
    print(f"largest gap among {len(gaps)} values: {max(gaps):.3f} percentage points")
    print(f"right isomer first without the assignment: {firsts} of 8")
