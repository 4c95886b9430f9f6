"""The change stamp by which readers tell whether their copy of the data is current."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from shiftdb.store.connection import Store, Transaction

_INTERIM = "loading-"  # begins the token of such a revision


class Stamp(NamedTuple):
    uuid: str
    revision: int
    token: str
    hose_version: int


def current_stamp(tx: Transaction) -> Stamp:
    (row,) = tx.rows(
        """SELECT uuid, s.revision, coalesce(token, ''), hose_version
        FROM store s LEFT JOIN revision r ON r.number = s.revision"""
    )
    return Stamp(*row)


def changed_since(tx: Transaction, stamp: Stamp) -> list[int] | None:
    """Returns the molecules changed after `stamp`; None if that is not in this history."""
    token = tx.value("SELECT token FROM revision WHERE number = :number", number=stamp.revision)
    if token != stamp.token:
        return None
    return tx.column(
        "SELECT molecule_id FROM molecule_change WHERE revision > :number", number=stamp.revision
    )


def only_loaded_since(tx: Transaction, stamp: Stamp) -> bool:
    """Whether nothing has happened after `stamp` but the steps of an ingest that is not done."""
    others = tx.rows(
        "SELECT number, token FROM revision WHERE number = :number"
        " OR (number > :number AND substr(token, 1, :size) <> :mark) LIMIT 2",
        number=stamp.revision,
        size=len(_INTERIM),
        mark=_INTERIM,
    )
    return [*map(tuple, others)] == [(stamp.revision, stamp.token)]


def end_loading(store: Store) -> None:
    """Have every reader take in what has been loaded."""
    with loading(store) as tx:
        if current_stamp(tx).token.startswith(_INTERIM):
            announce(tx, [])


@contextmanager
def loading(store: Store) -> Iterator[Transaction]:
    """A transaction that holds the writers' lock, and for which the triggers stand aside."""
    with store.transaction(write=True) as tx:
        tx.run("UPDATE store SET loading = TRUE")
        yield tx
        tx.run("UPDATE store SET loading = FALSE")


@contextmanager
def editing(store: Store, author: str | None) -> Iterator[Transaction]:
    """A transaction whose edits are logged as one change, with this author."""
    with store.transaction(write=True) as tx, tx.dialect.signing(tx.connection, author or ""):
        yield tx


def announce(tx: Transaction, molecules: Iterable[int], *, interim: bool = False) -> None:
    """Start a new revision in which these molecules changed.

    An `interim` one only adds data, and more is to come, so a service need not follow it at once.
    """
    tx.run("UPDATE store SET revision = revision + 1")
    tx.run(
        "INSERT INTO revision (number, token) SELECT revision, :token FROM store",
        token=_INTERIM * interim + secrets.token_hex(8),
    )
    tx.run(
        """INSERT INTO molecule_change (molecule_id, revision)
        SELECT id, revision FROM molecule, store WHERE id IN :ids
        ON CONFLICT (molecule_id) DO UPDATE SET revision = excluded.revision""",
        ids=sorted(molecules),
    )
