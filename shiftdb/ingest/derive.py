"""The stages after the quick one: learned vectors, then conformers with SOAP and FCHL vectors.

Each works on the molecules that lack its result, chunk by chunk, so it can be stopped and resumed.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from shiftdb._util.workers import Progress, Workers, chunks
from shiftdb.chem.parse import parse_molblock
from shiftdb.chem.structure import Structure
from shiftdb.encoder.layout import NUCLEI
from shiftdb.encoder.runtime import Encoder
from shiftdb.features import conformers
from shiftdb.features.conformers import Conformer
from shiftdb.features.fingerprints import RDKIT, fingerprints_of
from shiftdb.features.geometric import SPACES, GeometricSpace
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.features.space import Space
from shiftdb.index.cache import IndexCache
from shiftdb.ingest.public_vectors import keep_public_vectors
from shiftdb.nmr.nuclei import PROTON, atomic_number, element_of
from shiftdb.store import assignments, hose_indexes, reading, searching, vectors
from shiftdb.store.atoms import atom_rows, forget_atoms, write_atoms
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.revisions import end_loading, loading
from shiftdb.store.rows import AtomRow
from shiftdb.store.vectors import Derived

Job = TypeVar("Job")
log = logging.getLogger("shiftdb")


class _Geometry(NamedTuple):
    molecule: int
    structure: Structure
    molblock: str
    stored: tuple[str, bytes | None] | None


def rewrite_codes(store: Store, workers: Workers, progress: Progress) -> None:
    """Write all HOSE codes again, in one transaction, so that two versions are never mixed."""
    with loading(store) as tx:
        ids = reading.molecule_ids(tx)
        jobs = (reading.structures(tx, some) for some in chunks(ids, 250))
        forget_atoms(tx, HOSE_VERSION)
        done = 0
        for rows in workers.map(_codes, jobs):
            write_atoms(tx, rows)
            progress("HOSE codes", done := done + len(rows), len(ids))


def quick_stages(index_cache: IndexCache, workers: Workers, progress: Progress) -> None:
    """Derive all that needs no conformers."""
    hose_indexes.restore(index_cache.store)
    fingerprint_stage(index_cache.store, workers, progress)
    learned_stage(index_cache, workers, progress)


def learned_stage(index_cache: IndexCache, workers: Workers, progress: Progress) -> None:
    """Derive the learned vectors, and by their predictions assign the unassigned spectra."""

    def job(tx: Transaction, ids: list[int]) -> tuple[dict[int, Structure], dict[int, int]]:
        return reading.structures(tx, ids), reading.skeletons(tx, ids)

    keep_public_vectors(index_cache.store, workers, progress)
    encoder = index_cache.snapshot().models.encoder
    work = partial(_encode, encoder)
    _fill(index_cache, "Learned vectors", [encoder], job, work, 400, workers, progress)
    with index_cache.store.transaction() as tx:
        waiting = assignments.waiting_molecules(tx, encoder.identity)
    if waiting:
        from shiftdb.ingest.assigning import assign_molecules  # loads SciPy

        assign_molecules(index_cache, waiting, workers, progress)
    _index(index_cache, [encoder], progress)


def fingerprint_stage(store: Store, workers: Workers, progress: Progress) -> None:
    def jobs() -> Iterator[dict[int, Structure]]:
        for ids in chunks(lacking, 1000):
            with store.transaction() as tx:
                structures = reading.structures(tx, ids)
            yield structures

    with store.transaction() as tx:
        lacking = searching.lacking_fingerprints(tx, RDKIT)
    done = 0
    for rows in workers.map(_fingerprints, jobs()):
        searching.write_fingerprints(store, rows)
        progress("Fingerprints", done := done + len(rows), len(lacking))


def geometric_stage(index_cache: IndexCache, workers: Workers, progress: Progress) -> None:
    def job(tx: Transaction, ids: list[int]) -> list[_Geometry]:
        molblocks, stored = reading.molblocks(tx, ids), vectors.conformers(tx, ids)
        return [
            _Geometry(molecule, structure, molblocks[molecule], stored.get(molecule))
            for molecule, structure in reading.structures(tx, ids).items()
        ]

    log.info("The database answers now. The 3D stage can be stopped and resumed.")
    spaces = [space for space in SPACES.values() if space.available]
    for space in SPACES.values():
        if not space.available:
            log.warning("%s vectors are left out: %s is not installed.", space.name, space.package)
    work = partial(_describe, spaces)
    _fill(index_cache, "Conformers, SOAP and FCHL", spaces, job, work, 100, workers, progress)
    _index(index_cache, spaces, progress)


def _fill(
    index_cache: IndexCache,
    stage: str,
    spaces: Sequence[Space],
    job: Callable[[Transaction, list[int]], Job],
    work: Callable[[Job], list[Derived]],
    chunk_size: int,
    workers: Workers,
    progress: Progress,
) -> None:
    store = index_cache.store
    with loading(store) as tx:
        for space in spaces:
            vectors.adopt(tx, space)
    with store.transaction() as tx:
        lacking = sorted({id_ for space in spaces for id_ in vectors.lacking(tx, space.identity)})

    def jobs() -> Iterator[Job]:
        for ids in chunks(lacking, chunk_size):
            with store.transaction() as tx:
                loaded = job(tx, ids)
            yield loaded

    done = 0
    for results in workers.map(work, jobs()):
        vectors.write(store, results)
        progress(stage, done := done + len(results), len(lacking))


def _index(index_cache: IndexCache, spaces: Sequence[Space], progress: Progress) -> None:
    nuclei = index_cache.snapshot().nuclei
    for space in spaces:
        progress(f"Indexing {space.name}", 0, 1)
        searched = [n for n in nuclei if space.knows(n)]
        index_cache.snapshot([*((n, None) for n in nuclei), *((n, space) for n in searched)])
        progress(f"Indexing {space.name}", 1, 1)
    end_loading(index_cache.store)


def _fingerprints(structures: dict[int, Structure]) -> list[tuple[int, str, bytes, bytes, bytes]]:
    return [(id_, RDKIT, *fingerprints_of(s.smiles)) for id_, s in structures.items()]


def _codes(structures: dict[int, Structure]) -> dict[int, list[AtomRow]]:
    return dict(zip(structures, atom_rows(list(structures.values())), strict=True))


def _encode(encoder: Encoder, job: tuple[dict[int, Structure], dict[int, int]]) -> list[Derived]:
    structures, skeletons = job
    tables = encoder.vectors(list(structures.values()), [skeletons[id_] for id_ in structures])
    learnt = {atomic_number(element_of(n)) for n in NUCLEI if n != PROTON and encoder.knows(n)}
    results = []
    for (molecule, structure), rows in zip(structures.items(), tables, strict=True):
        own, protons = (rows[key]["held_out"].astype(float).round(3) for key in ("own", "proton"))
        expected = []
        for number, atom in enumerate(structure.symmetry.representatives):
            has_own = structure.graph.elements[atom] in learnt
            has_protons = structure.graph.hydrogens[atom] > 0 and encoder.knows(PROTON)
            if has_own or has_protons:
                values = (own.item(number) if has_own else None, protons.item(number))
                expected.append((number, values[0], values[1] if has_protons else None))
        results.append(Derived(molecule, {encoder.identity: rows.tobytes()}, expected=expected))
    return results


def _describe(spaces: list[GeometricSpace], molecules: list[_Geometry]) -> list[Derived]:
    results = []
    for molecule, structure, molblock, stored in molecules:
        origin, data = stored or _conformer(structure, molblock)
        ensemble = [Conformer(np.frombuffer(data, "<f4").reshape(-1, 3))] if data else []
        tables = {space.identity: space.vectors_from(structure, ensemble) for space in spaces}
        blobs = {key: b"" if rows is None else rows.tobytes() for key, rows in tables.items()}
        results.append(Derived(molecule, blobs, conformer=(origin, data)))
    return results


def _conformer(structure: Structure, molblock: str) -> tuple[str, bytes | None]:
    given = conformers.from_file(parse_molblock(molblock), structure)
    for conformer in given or conformers.generate(structure):
        return "file" if given else "generated", conformer.coordinates.astype("<f4").tobytes()
    return "failed", None
