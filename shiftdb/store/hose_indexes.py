"""The indexes of HOSE codes, which a large load into SQLite is quicker without.

SQLite writes each page that a transaction touches in full, and new codes land on all of them.
"""

import sqlalchemy as sa

from shiftdb.store import tables
from shiftdb.store.connection import Store, Transaction

_FEWEST = 2000  # new molecules; for fewer, making the indexes again would cost more


def suspend_if_large(store: Store, loaded: int) -> None:
    """Drop them once a load has brought a fifth of the molecules. `restore` makes them again."""
    if store.dialect.name != "sqlite" or loaded < _FEWEST:
        return
    with store.transaction(write=True) as tx:
        if 5 * loaded > tx.value("SELECT max(id) FROM molecule"):
            for index in tables.atom.indexes:
                tx.run(f"DROP INDEX IF EXISTS {index.name}")


def are_missing(tx: Transaction) -> bool:
    if tx.dialect.name != "sqlite":
        return False
    names = {index.name for index in tables.atom.indexes}
    return bool(names.difference(tx.column("SELECT name FROM sqlite_master")))


def restore(store: Store) -> None:
    with store.transaction() as tx:
        if not are_missing(tx):
            return
    with store.transaction(write=True) as tx:
        for index in tables.atom.indexes:
            tx.connection.execute(sa.schema.CreateIndex(index, if_not_exists=True))
