"""Fit the shipped SOAP and FCHL projections: principal components over measured atoms.

    python tools/fit_projections.py

It reads nmrshiftdb2/train.sd.gz under SHIFTDB_DATA, less the skeletons of exp5k/test.sd.gz, on
which the two spaces are measured. New projections give the spaces new identities.
"""

import os
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from shiftdb.features import conformers
from shiftdb.features.geometric import SPACES, WIDTH
from shiftdb.loaders.assigned import raw_records
from shiftdb.pipeline.prepare import read

DATA = Path(os.environ.get("SHIFTDB_DATA", "../shared/data"))
EVERY = 30
# Components are scaled by their variance to this power: a quarter of the way to whitening.
WHITENING = -0.125


def records(path, every=1):
    chosen = (read(raw) for raw in raw_records(path) if raw.position % every == 0)
    return [parsed for parsed in chosen if not isinstance(parsed, str)]


def main():
    measured_on = {structure.skeleton for _, structure in records(DATA / "exp5k/test.sd.gz")}
    descriptors = {name: [] for name in SPACES}
    for record, structure in records(DATA / "nmrshiftdb2/train.sd.gz", EVERY):
        if structure.skeleton in measured_on or not (geometry := conformers.generate(structure)):
            continue
        atoms = {peak.atom for spectrum in record.spectra for peak in spectrum.peaks}
        classes = {structure.symmetry.class_numbers[structure.canonical_atoms[a]] for a in atoms}
        for name, space in SPACES.items():
            descriptors[name].append(space.describe(structure, geometry)[sorted(classes)])
    for name, parts in descriptors.items():
        values = np.concatenate(parts)
        last = values.shape[1] - 1
        covariance = np.cov(values.T, dtype=np.float32)
        variances, directions = eigh(covariance, subset_by_index=(last - WIDTH + 1, last))
        projection = directions * variances**WHITENING
        projection /= np.sqrt((values @ projection).var(axis=0).sum())
        table = np.vstack([values.mean(axis=0) @ projection, projection])
        np.save(f"shiftdb/data/{name}-projection.npy", table.astype(np.float16))


if __name__ == "__main__":
    main()
