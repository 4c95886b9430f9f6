"""The stage that assigns stored unassigned spectra. It can be stopped and resumed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from shiftdb._util.workers import Progress, Workers, chunks
from shiftdb.chem.structure import Structure
from shiftdb.encoder.runtime import Encoder
from shiftdb.errors import InputError
from shiftdb.index.cache import IndexCache
from shiftdb.ingest.automatic import Assigner, Sample
from shiftdb.ingest.error_scales import error_scales
from shiftdb.ingest.prepare import read
from shiftdb.loaders.records.reader import RawRecord
from shiftdb.nmr.assignments import AssignedSpectrum
from shiftdb.nmr.nuclei import CARBON
from shiftdb.nmr.solvents import recognise_solvent
from shiftdb.nmr.spectrum import Spectrum
from shiftdb.predict.predictor import Predictor, Request
from shiftdb.predict.results import Prediction
from shiftdb.store import assignments, reading, vectors
from shiftdb.store.assignments import Unassigned
from shiftdb.store.connection import Transaction
from shiftdb.store.findings import replace_findings
from shiftdb.verify.coefficients import shipped

_MOLECULES_AT_ONCE = 400
# In a new family of compounds, the sure atoms of some settle the open ones of others. Each round
# takes as long as the rest of an ingest, so a bulk load goes without (benchmarks/learning.py).
_FURTHER_ROUNDS, _MAX_FOR_ROUNDS = 3, 1000


class _Molecule(NamedTuple):
    structure: Structure
    vectors: bytes
    seen: bool
    spectra: list[Unassigned]


def assign_molecules(
    index_cache: IndexCache, waiting: list[int], workers: Workers, progress: Progress
) -> None:
    """Assign these molecules' spectra that are new, or that another encoder assigned."""
    store, snapshot = index_cache.store, index_cache.snapshot()
    encoder = snapshot.models.encoder

    assigner, written = _assigner(index_cache), set[int]()

    def jobs(molecules: list[int], *, again: bool) -> Iterator[list[_Molecule]]:
        for ids in chunks(molecules, _MOLECULES_AT_ONCE):
            with store.transaction() as tx:
                loaded = _molecules(tx, encoder, ids)
            yield _with_neighbours(index_cache, loaded) if again else loaded

    def run(molecules: list[int], *, again: bool) -> None:
        done = 0
        for results in workers.map(partial(_assign, assigner), jobs(molecules, again=again)):
            written.update(assignments.write(store, encoder.identity, results, again=again))
            done = min(done + _MOLECULES_AT_ONCE, len(molecules))
            progress("Assigning again" if again else "Assigning", done, len(molecules))

    try:
        run(waiting, again=False)
        if len(waiting) <= _MAX_FOR_ROUNDS and encoder.knows(CARBON):
            for _ in range(_FURTHER_ROUNDS):
                with store.transaction() as tx:
                    unsettled = assignments.unsettled_molecules(tx, sorted(written))
                run(unsettled, again=True)
    finally:
        with store.transaction() as tx:
            misfits = assignments.misfits(tx, sorted(written))
        replace_findings(store, sorted(written), misfits)


def _with_neighbours(index_cache: IndexCache, molecules: list[_Molecule]) -> list[_Molecule]:
    """Let the stored shifts of other skeletons correct the ensemble's 13C predictions."""
    # The ensemble must not answer for a skeleton that it has learnt.
    molecules = [one for one in molecules if not (one.seen or one.structure.input_labels)]
    request = Request((CARBON,), leave_out=[one.structure.skeleton for one in molecules])
    smiles = [one.structure.smiles for one in molecules]
    corrected = []
    for result in Predictor(index_cache).predict(smiles, request, Workers(1)) if smiles else ():
        if isinstance(result, Prediction):
            one = molecules[result.index]
            rows = np.frombuffer(one.vectors, Encoder.dtype).copy()
            for shift in (shift for shift in result.shifts if not shift.paired):
                rows["own"]["ppm"][one.structure.symmetry.class_numbers[shift.atom]] = shift.shift
            corrected.append(one._replace(vectors=rows.tobytes()))
    return corrected


def preview(index_cache: IndexCache, raws: Sequence[RawRecord]) -> list[AssignedSpectrum]:
    """Returns what ingest would make of one record's unassigned spectra, in its own atom order."""
    if len(raws) != 1:
        raise InputError(f"a preview is of one record, and there are {len(raws)}")
    if isinstance(parsed := read(raws[0]), str):
        raise InputError(parsed)
    record, structure = parsed
    if record.problems:
        raise InputError("; ".join(record.problems))
    encoder, skeleton = index_cache.snapshot().models.encoder, structure.skeleton
    assigner = _assigner(index_cache)
    (rows,) = encoder.vectors([structure], [skeleton])
    seen = encoder.has_seen(np.array([skeleton])).item()
    spectra = record.unassigned
    found: dict[int, AssignedSpectrum] = {}
    for places in _samples([(recognise_solvent(one.solvent), one) for one in spectra]):
        sample = Sample(structure, rows, seen, [spectra[place] for place in places])
        found |= dict(zip(places, assigner.assign(sample), strict=True))
    return [found[place] for place in sorted(found)]


def _assigner(index_cache: IndexCache) -> Assigner:
    encoder = index_cache.snapshot().models.encoder
    with index_cache.store.transaction() as tx:
        terms, typical = error_scales(tx, encoder)
    # Not the database's own DP5, which is fitted to other predictions than these.
    coefficients = replace(shipped(), error_scale=typical)
    return Assigner(encoder, coefficients, terms)


def _molecules(tx: Transaction, encoder: Encoder, ids: list[int]) -> list[_Molecule]:
    spectra = defaultdict(list)
    for one in assignments.unassigned_spectra(tx, ids):
        spectra[one.molecule_id].append(one)
    structures, skeletons = reading.structures(tx, ids), reading.skeletons(tx, ids)
    seen = encoder.has_seen(np.array(list(skeletons.values()), np.int64)).tolist()
    is_seen = dict(zip(skeletons, seen, strict=True))
    return [
        _Molecule(structures[id_], bytes(data), is_seen[id_], spectra[id_])
        for id_, data in vectors.read(tx, encoder.identity, ids)
    ]


def _samples(spectra: Sequence[tuple[object, Spectrum]]) -> list[list[int]]:
    """The places of spectra with one key. A second spectrum of a nucleus starts another sample."""
    samples, turns = defaultdict(list), Counter[object]()
    for place, (key, spectrum) in enumerate(spectra):
        turns[key, spectrum.nucleus] += 1
        samples[key, turns[key, spectrum.nucleus]].append(place)
    return list(samples.values())


def _assign(
    assigner: Assigner, molecules: list[_Molecule]
) -> dict[int, tuple[AssignedSpectrum, Sequence[int]]]:
    results: dict[int, tuple[AssignedSpectrum, Sequence[int]]] = {}
    for structure, data, seen, spectra in molecules:
        rows = np.frombuffer(data, Encoder.dtype)
        for places in _samples([(one.sample, one.spectrum) for one in spectra]):
            own = [spectra[place] for place in places]
            assigned = assigner.assign(Sample(structure, rows, seen, [o.spectrum for o in own]))
            results |= {o.id: (a, o.peak_ids) for o, a in zip(own, assigned, strict=True)}
    return results
