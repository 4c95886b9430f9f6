"""Writing a record again under another structure."""

import json
import secrets
from dataclasses import replace

from shiftdb.store.connection import Transaction
from shiftdb.store.replacing import FileState
from shiftdb.store.rows import Prepared
from shiftdb.store.stored import StoredRecord, StoredSpectrum
from shiftdb.store.writing import Incoming, Writer


def write_successors(
    tx: Transaction, old: StoredRecord, spectra: list[StoredSpectrum], new: Prepared
) -> list[int]:
    """Store each spectrum of `new` as replaced by its own of `spectra`, and return their ids.

    They go in out of use, so that undoing the change that puts them in use takes them out again.
    """
    has_id = tx.value("SELECT has_id FROM record WHERE id = :id", id=old.record_id)
    new = replace(new, has_id=bool(has_id))
    incoming = Incoming(0, secrets.token_hex(16), new)
    writer = Writer(tx, FileState(old.file), [incoming], computed=False)
    molecule = writer.add_molecule(new)
    atoms = dict(zip(json.loads(new.molecule.smiles_atoms), molecule.smiles_atoms, strict=True))
    record = writer.add_record(incoming, new, old.source_id, molecule.id, atoms)
    ids = [next(writer.ids["spectrum"]) for _ in spectra]
    for id_, before, rows in zip(ids, spectra, new.spectra, strict=True):
        writer.rows["spectrum"].append(
            rows.row._replace(
                id=id_,
                molecule_id=molecule.id,
                record_id=record.id,
                source=old.source,
                source_id=old.source_id,
                status=before.status,
                note=before.note,
                replaced_by=before.spectrum_id,
            )
        )
        writer.add_signals(id_, rows, atoms)
    writer.flush()
    return ids
