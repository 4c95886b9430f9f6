"""Making and undoing edits. They go through the triggers, like any curator's."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from shiftdb.errors import InputError
from shiftdb.store.connection import Store, Transaction

_EDITABLE = {
    "shift": {"spectrum_id", "atom", "ppm", "multiplicity", "intensity"},
    "spectrum": {
        *("solvent", "solvent_text", "temperature", "frequency", "assignment_method"),
        *("calculated_with", "status", "note", "replaced_by"),
    },
}


class Edit(NamedTuple):
    table: str
    id: int
    column: str
    old: Any
    new: Any


@dataclass(frozen=True)
class Undone:
    change_id: int
    spectrum_id: int
    table: str
    row_id: int
    restored: str
    """The values that are back, as JSON; null where an inserted row was removed."""


def apply_edits(tx: Transaction, edits: Sequence[Edit]) -> None:
    """All or none: each value must still be what the edit expects."""
    by_column = defaultdict(list)
    for edit in edits:
        if edit.column not in _EDITABLE.get(edit.table, ()):
            raise InputError(f"{edit.table}.{edit.column} cannot be edited")
        found = tx.column(f"SELECT {edit.column} FROM {edit.table} WHERE id = :id", id=edit.id)
        if found != [edit.old]:
            raise InputError(f"{edit.table} {edit.id} has been edited since; nothing was changed")
        by_column[edit.table, edit.column].append(edit)
    # One statement, which is what SQLite's log counts as one change.
    for (table, column), own in by_column.items():
        cases = " ".join(f"WHEN {int(edit.id)} THEN :v{n}" for n, edit in enumerate(own))
        tx.run(
            f"UPDATE {table} SET {column} = CASE id {cases} ELSE {column} END WHERE id IN :ids",
            ids=[edit.id for edit in own],
            **{f"v{n}": edit.new for n, edit in enumerate(own)},
        )


def undo(store: Store, change_id: int | None) -> list[Undone]:
    """Take back one change; by default the latest that is still in effect."""
    with store.transaction(write=True) as tx:
        _take_turn(tx)
        last = tx.value("SELECT max(id) FROM edit_log")
        if change_id is None:
            change_id = tx.value(
                """SELECT change_id FROM edit_log WHERE id NOT IN (SELECT edit_id FROM undo_log)
                ORDER BY id DESC LIMIT 1"""
            )
        entries = tx.rows(
            """SELECT id, spectrum_id, table_name, row_id,
                CAST(old_row AS TEXT), CAST(new_row AS TEXT)
            FROM edit_log WHERE change_id = :change AND id NOT IN (SELECT edit_id FROM undo_log)
            ORDER BY id DESC""",
            change=change_id if change_id and abs(change_id) < 2**63 else -1,
        )
        if not entries or change_id is None:
            raise InputError("there is no such edit left to undo; see the view edit_history")
        undone = []
        for _, spectrum, table, row, *texts in entries:
            restored = _restore(tx, table, row, *(json.loads(text or "null") for text in texts))
            undone.append(Undone(change_id, spectrum, table, row, json.dumps(restored)))
        tx.run(
            """INSERT INTO undo_log (edit_id, role)
            SELECT id, CASE WHEN id > :last THEN 'undoing' ELSE 'undone' END FROM edit_log
            WHERE id > :last OR id IN :ids""",
            last=last,
            ids=[entry[0] for entry in entries],
        )
    return undone


def _take_turn(tx: Transaction) -> None:
    """An empty statement makes the triggers take the writers' lock, which a curator cannot."""
    tx.run("UPDATE shift SET ppm = ppm WHERE FALSE")


def _restore(
    tx: Transaction, table: str, row: int, old: dict[str, Any] | None, new: dict[str, Any] | None
) -> dict[str, Any] | None:
    if old and new:
        changed = {name: value for name, value in old.items() if value != new[name]}
        if table == "shift" and changed.keys() >= {"spectrum_id"}:
            # Moved to another spectrum: no half-way state would pass the guards.
            return _restore(tx, table, row, None, new) or _restore(tx, table, row, old, None)
        apply_edits(tx, [Edit(table, row, name, new[name], old[name]) for name in changed])
        return changed
    if old:
        marks = ", ".join(f":{name}" for name in old)
        tx.run(f"INSERT INTO shift (id, {', '.join(old)}) VALUES (:id, {marks})", id=row, **old)
        return old
    assert new
    found = tx.rows("SELECT atom, ppm FROM shift WHERE id = :id", id=row)
    if found != [(new["atom"], new["ppm"])]:
        raise InputError(f"shift {row} has been edited since; nothing was changed")
    tx.run("DELETE FROM shift WHERE id = :id", id=row)
    return None
