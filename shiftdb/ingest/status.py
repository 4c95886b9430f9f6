"""What is stored, and what is stale."""

from dataclasses import dataclass

from shiftdb.features.geometric import SPACES
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.features.space import Space
from shiftdb.index.cache import IndexCache
from shiftdb.store import assignments, hose_indexes, models, schema, solid_models, summary
from shiftdb.store.connection import Transaction


@dataclass(frozen=True)
class Status:
    """What a database holds, and what in it is out of date.

    Attributes:
        database: Its path, or its URL without any password.
        schema: The version of its schema.
        molecules: The number of distinct structures.
        spectra: The number of spectra, in use or not.
        shifts: The number of shifts in those.
        calculated_spectra: The number of spectra that were computed, not measured.
        rejected_spectra: The number of spectra whose status is `rejected`.
        rejected_records: The number of records that could not be read.
        edits: The number of rows in the edit log.
        conformers: The number of molecules with a geometry.
        failed_conformers: The number of molecules for which none could be made.
        usable_shifts: For each nucleus, the number of shifts that predictions use.
        sources: For each collection, its number of spectra.
        solids: For each data set, its number of periodic structures.
        vectors: For each space, the number of molecules that have been through it.
        models: The names of the models that were fitted to this database.
        stale: What is out of date, each with the command that mends it.
    """

    database: str
    schema: str
    molecules: int
    spectra: int
    shifts: int
    calculated_spectra: int
    rejected_spectra: int
    rejected_records: int
    edits: int
    conformers: int
    failed_conformers: int
    usable_shifts: dict[str, int]
    sources: dict[str, int]
    solids: dict[str, int]
    vectors: dict[str, int]
    models: tuple[str, ...]
    stale: tuple[str, ...]


def status_of(index_cache: IndexCache) -> Status:
    snapshot = index_cache.snapshot()
    spaces: list[Space] = [snapshot.models.encoder]
    spaces += [space for space in SPACES.values() if space.available]
    with index_cache.store.transaction() as tx:
        totals = summary.totals(tx)
        vectors = {space.name: summary.vectors(tx, space.identity) for space in spaces}
        waiting = len(assignments.waiting_molecules(tx, snapshot.models.encoder.identity))
        changes = models.changes_since_fitting(tx)
        usable, sources = summary.usable_shifts(tx), summary.sources(tx)
        solids, stale_solids = summary.solids(tx), _stale_solids(tx)
        unindexed = hose_indexes.are_missing(tx)
        of_solids = {listing.name for listing in solid_models.listings(tx)}
    has_3d = totals["conformers"] or totals["failed_conformers"]
    mend = "`shiftdb rebuild`" if has_3d else "`shiftdb rebuild --no-3d`"
    stale = [
        f"{totals['molecules'] - count:,} molecules lack {name} vectors: run {mend}"
        for name, count in vectors.items()
        # Where the 3D stage was never asked for, nothing is lacking.
        if count < totals["molecules"] and (name not in SPACES or has_3d)
    ]
    if unindexed:
        stale.append(f"the HOSE codes lack their indexes: run {mend}")
    if waiting:
        stale.append(f"{waiting:,} molecules have spectra to assign: run {mend}")
    if snapshot.stamp.hose_version != HOSE_VERSION:
        stale.append(f"the HOSE codes are of another version: run {mend}")
    stale += [
        f"{name}: {count:,} molecules changed since it was fitted: run `shiftdb train {name}`"
        for name, count in changes.items()
        if count and name not in of_solids
    ]
    return Status(
        index_cache.store.name,
        schema.VERSIONS[-1],
        **totals,
        usable_shifts=usable,
        sources=sources,
        solids=solids,
        vectors=vectors,
        models=tuple(changes),
        stale=(*stale, *stale_solids),
    )


def _stale_solids(tx: Transaction) -> list[str]:
    listings, outdated = solid_models.listings(tx), []
    if listings:
        from shiftdb.solids.periodic import DESCRIPTOR_VERSION  # loads ASE

        outdated = [
            m for m in listings if solid_models.descriptor_version(tx, m) != DESCRIPTOR_VERSION
        ]
    current = {(m.dataset, m.element) for m in listings if not solid_models.is_stale(tx, m)}
    return [
        f"{m.dataset}: its {m.element} model is of another version: run `shiftdb solids train`"
        for m in outdated
        if (m.dataset, m.element) in current
    ] + [
        f"{dataset}: no model is fitted to its present {element} values: run `shiftdb solids train`"
        for dataset, element in solid_models.trainable(tx)
        if (dataset, element) not in current
    ]
