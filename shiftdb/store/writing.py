"""Writing one chunk of prepared records, in one transaction."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from enum import StrEnum
from itertools import count
from typing import Any, NamedTuple

import sqlalchemy as sa

from shiftdb._util.hashing import digest
from shiftdb._util.memory import collection_paused
from shiftdb.nmr.credit import NMRSHIFTDB2
from shiftdb.store import history, identity, replacing, tables, versions
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.replacing import FileState, Replacer
from shiftdb.store.revisions import announce, loading
from shiftdb.store.rows import (
    AtomRow,
    CalculationRow,
    CouplingRow,
    CrossPeakRow,
    FieldRow,
    PeakRow,
    Prepared,
    RecordRow,
    ShiftRow,
    SpectrumRows,
)
from shiftdb.store.versions import NO_ATOM, Pool, Version

_NUMBERED = ("molecule", "record", "record_field", "spectrum", "peak", "shift")


class Outcome(StrEnum):
    LOADED = "loaded"
    ALREADY_THERE = "already_there"
    CHANGED = "changed"
    REJECTED = "rejected"


class Incoming(NamedTuple):
    position: int
    digest: str
    content: Prepared | str
    """The record, or why it cannot be read."""


class _Molecule(NamedTuple):
    id: int
    smiles_atoms: Sequence[int]
    classes: dict[int, int]
    """The symmetry class of each of its atoms."""


def settled_records(tx: Transaction, digests: list[str]) -> dict[str, int]:
    """Returns the ids of the stored records that need no second look, by digest.

    Each is the only version of its record, and no spectrum of it has been put out of use.
    """
    rows = tx.rows(
        f"""SELECT digest, id FROM record r WHERE digest IN :all
        AND NOT EXISTS (SELECT 1 FROM record other
            WHERE other.source_id = r.source_id AND other.source = r.source AND other.id <> r.id)
        AND NOT EXISTS (SELECT 1 FROM spectrum s
            WHERE s.source_id = r.source_id AND s.record_id = r.id AND NOT ({tables.IN_USE}))""",
        all=digests,
    )
    return dict(rows)


def write_chunk(
    store: Store, file: FileState, chunk: Sequence[Incoming], *, computed: bool = False
) -> list[Outcome]:
    with collection_paused(), loading(store) as tx:
        writer = Writer(tx, file, chunk, computed)
        outcomes = [writer.add(incoming) for incoming in chunk]
        writer.flush()
    return outcomes


class Writer:
    def __init__(
        self, tx: Transaction, file: FileState, chunk: Sequence[Incoming], computed: bool
    ) -> None:
        self.tx, self.file, self.computed = tx, file, computed
        records = [item.content for item in chunk if isinstance(item.content, Prepared)]
        self.rows: dict[str, list[Any]] = defaultdict(list)
        # No id is used again: a deletion can be undone, and index files may know a purged row.
        self.ids = {name: count(tx.dialect.last_id(tx.connection, name) + 1) for name in _NUMBERED}
        self.replacer = Replacer(file)
        # Asked again under the lock: another ingest may have been here first.
        known = tx.among(tables.record.c.digest, [item.digest for item in chunk])
        found = tx.fetch(RecordRow, tables.record.select().where(known))
        self.records = {row.digest: row for row in found}
        self.molecules = _stored_molecules(tx, records)
        self.pool = Pool(
            versions.stored_versions(
                tx,
                sources={record.source for record in records},
                source_ids={record.source_id for record in records},
                molecules=[molecule.id for molecule in self.molecules.values()],
            )
        )

    def add(self, incoming: Incoming) -> Outcome:
        record = incoming.content
        if isinstance(record, str):
            self._reject(incoming, None, record)
            return Outcome.REJECTED
        known = self.records.get(incoming.digest)
        if known and self._is_read_otherwise(known, record):
            self.file.records.add(known.id)
            return Outcome.ALREADY_THERE
        for problem in () if known else record.problems:
            self._reject(incoming, record.source_id, problem)
        molecule = self.add_molecule(record)
        atoms = dict(
            zip(json.loads(record.molecule.smiles_atoms), molecule.smiles_atoms, strict=True)
        )
        key = {"source": record.source, "source_id": record.source_id, "molecule_id": molecule.id}
        own = {
            Version(
                rows.row._replace(**key),  # type: ignore[arg-type]
                [(atoms[shift[0]], shift[1]) for shift in rows.shifts]
                or [(NO_ATOM, peak.ppm) for peak in rows.reported.peaks],
                self.file.name,
                record.has_id,
                rows.reported,
            ): rows
            for rows in record.spectra
        }
        related = self.pool.related(record.source, record.source_id, molecule.id)
        plan = replacing.plan(list(own), related, molecule.classes, self.file)
        stored, predecessors = plan.stored, plan.predecessors
        source_id = record.source_id
        if not record.has_id:
            # A new version of a record without an identifier takes that of the first.
            earlier = [*stored.values(), *predecessors.values()]
            source_id = earlier[0].row.source_id if earlier else source_id
        row = known or self.add_record(incoming, record, source_id, molecule.id, atoms)
        is_update = bool(predecessors) or any(
            (old.row.source_id, old.row.molecule_id) == (source_id, molecule.id)
            and not self.file.lists(old)
            for old in related
        )
        if not known and not is_update:
            self.replacer.note_reused_id(row, related)
        changed = False
        for new, rows in own.items():
            if new in stored:
                changed |= self.replacer.keep(new, plan, incoming.position)
            else:
                self._insert(new, row, predecessors.get(new), incoming.position)
                self.add_signals(new.row.id, rows, atoms)
                changed = True
        if changed:
            return Outcome.CHANGED if is_update or known else Outcome.LOADED
        return Outcome.ALREADY_THERE if known or stored or is_update else Outcome.LOADED

    def _is_read_otherwise(self, known: RecordRow, record: Prepared) -> bool:
        """Whether the text gave another molecule when it was stored. What is stored then stays."""
        molecule = self.molecules.get(record.molecule.smiles)
        return not molecule or molecule.id != known.molecule_id

    def add_molecule(self, record: Prepared) -> _Molecule:
        row = record.molecule
        if row.smiles not in self.molecules:
            id_ = next(self.ids["molecule"])
            classes = {atom.atom: atom.symmetry_class for atom in record.atoms}
            self.molecules[row.smiles] = _Molecule(id_, json.loads(row.smiles_atoms), classes)
            self.rows["molecule"].append(row._replace(id=id_))
            self.rows["atom"] += [AtomRow(*atom[:-1], id_) for atom in record.atoms]
        return self.molecules[row.smiles]

    def add_record(
        self,
        incoming: Incoming,
        record: Prepared,
        source_id: str,
        molecule_id: int,
        atoms: dict[int, int],
    ) -> RecordRow:
        row = self.records[incoming.digest] = RecordRow(
            source=record.source,
            source_id=source_id,
            name=record.name,
            digest=incoming.digest,
            molecule_atoms=json.dumps(dict(sorted(atoms.items()))),
            file=self.file.name,
            position=incoming.position,
            has_id=record.has_id,
            id=next(self.ids["record"]),
            molecule_id=molecule_id,
        )
        self.rows["record"].append(row)
        submitted = [("submitted by", self.file.author)] if self.file.author else []
        self.rows["record_field"] += [
            FieldRow(name, value, next(self.ids["record_field"]), row.id)
            for name, value in (*record.fields, *submitted)
        ]
        if self.computed:
            self.rows["calculation"].append(CalculationRow(record.molecule.molblock, row.id))
        return row

    def _insert(
        self,
        new: Version,
        record: RecordRow,
        predecessor: Version | None,
        position: int,
    ) -> None:
        id_ = next(self.ids["spectrum"])
        new.row = new.row._replace(id=id_, record_id=record.id, source_id=record.source_id)
        self.replacer.admit(new, predecessor, position)
        self.rows["spectrum"].append(new.row)
        if new.row.replaced_by is not None:
            self.replacer.bring_into_use(new, predecessor, position)
        self.pool.add(new)
        self.file.spectra.add(id_)
        self.file.positions[id_] = position

    def add_signals(self, spectrum_id: int, rows: SpectrumRows, atoms: dict[int, int]) -> None:
        """`atoms` gives the stored molecule's atom for each of the record's."""
        peaks, couplings, cross_peaks = rows.reported
        peak_ids: dict[int | None, int] = {peak.id: next(self.ids["peak"]) for peak in peaks}
        shift_ids = self.ids["shift"]
        self.rows["shift"] += [
            ShiftRow(
                atoms[atom], ppm, letter, height, peak_ids.get(peak), next(shift_ids), spectrum_id
            )
            for atom, ppm, letter, height, peak in rows.shifts
        ]
        self.rows["peak"] += [PeakRow(*row[:-2], peak_ids[row.id], spectrum_id) for row in peaks]
        for row in couplings:
            own = row.partner_atoms and json.dumps(
                [atoms[a] for a in json.loads(row.partner_atoms)]
            )
            self.rows["peak_coupling"].append(CouplingRow(*row[:-2], own, peak_ids[row.peak_id]))
        self.rows["cross_peak"] += [CrossPeakRow(*row[:-1], spectrum_id) for row in cross_peaks]

    def _reject(self, incoming: Incoming, source_id: str | None, reason: str) -> None:
        self.tx.run(
            """INSERT INTO rejection (digest, file, position, source_id, whole_record, reason)
            VALUES (:digest, :file, :position, :source_id, :whole, :reason)
            ON CONFLICT DO NOTHING""",
            digest=digest(incoming.digest + reason),
            file=self.file.name,
            position=incoming.position,
            source_id=source_id,
            whole=source_id is None,
            reason=reason,
        )

    def flush(self) -> None:
        for name in {row.source for row in self.rows["record"]}:
            self.tx.run(
                "INSERT INTO source VALUES (:name, :visibility) ON CONFLICT DO NOTHING",
                name=name,
                visibility="public" if name == NMRSHIFTDB2 else "private",
            )
        for table in tables.metadata.sorted_tables:  # the order that foreign keys need
            if rows := self.rows.get(table.name):
                self.tx.insert(table, rows)
                if table.name in _NUMBERED:
                    self.tx.dialect.advance_ids(self.tx.connection, table.name)
        if changes := self.replacer.changes:
            file, tx = self.file, self.tx
            with tx.dialect.signing(tx.connection, file.author) if file.author else nullcontext():
                file.change_id = history.log_replacements(tx, file.change_id, changes)
        if any(self.rows.values()) or changes:
            gained = {row.molecule_id for row in (*self.rows["spectrum"], *self.rows["record"])}
            announce(self.tx, gained | self.replacer.molecules, interim=not changes)


def _stored_molecules(tx: Transaction, records: list[Prepared]) -> dict[str, _Molecule]:
    """Returns the records' molecules that are stored, by today's SMILES."""
    rows = [record.molecule for record in records]
    stored = identity.same_compounds(
        tx,
        smiles={row.smiles for row in rows},
        skeletons=[row.skeleton for row in rows],
        formulas=[row.formula for row in rows if not row.inchikey],
    )
    atom = tables.atom.c
    classes: dict[int, dict[int, int]] = defaultdict(dict)
    query = sa.select(atom.molecule_id, atom.atom, atom.symmetry_class)
    for row in tx.connection.execute(query.where(tx.among(atom.molecule_id, stored))):
        classes[row.molecule_id][row.atom] = row.symmetry_class
    # An earlier version may have stored a compound twice. New spectra go to the first.
    return {
        structure.smiles: _Molecule(id_, structure.smiles_atoms, classes[id_])
        for id_, structure in reversed(stored.items())
    }
