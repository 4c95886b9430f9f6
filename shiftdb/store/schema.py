"""Creating, checking and upgrading the schema."""

from importlib.resources import files

import sqlalchemy as sa

from shiftdb.errors import SchemaError, StoreError
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.roles import grant_roles

_MIGRATIONS = files("shiftdb.migrations")
# From file names, because Alembic is slow to import and is needed only to migrate.
VERSIONS = sorted(
    file.name[1:5] for file in (_MIGRATIONS / "versions").iterdir() if file.name.startswith("v")
)
_VERSION_TABLE = "alembic_version"


def ensure_current(store: Store) -> None:
    """Create the schema in an empty database; refuse an older or a newer one."""
    with store.transaction() as tx:
        found = _version(store, tx)
    if found is None and store.read_only:
        raise SchemaError(f"the database {store.name} is empty; run `shiftdb ingest` first")
    if found is None:
        migrate(store)
    elif found != VERSIONS[-1]:
        raise SchemaError(
            f"the database {store.name} has the older schema {found}; "
            "back it up, then run `shiftdb migrate`"
        )


def migrate(store: Store) -> tuple[str | None, str]:
    """Upgrade in one transaction. Returns the versions before and after."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    with store.transaction() as tx:
        _version(store, tx)
    if store.dialect.name == "sqlite":
        _use_write_ahead_log(store)
    with store.transaction(write=True) as tx:
        store.dialect.lock_schema(tx.connection)
        before = _version(store, tx)
        config = Config(attributes={"connection": tx.connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
        if store.dialect.name == "postgresql":
            revisions = ScriptDirectory.from_config(config).walk_revisions()
            created = (getattr(revision.module, "RELATIONS", "") for revision in revisions)
            grant_roles(tx, ", ".join(filter(None, created)))
    return before, VERSIONS[-1]


def _use_write_ahead_log(store: Store) -> None:
    import tenacity

    # SQLite does not wait for its lock here, and two first ingests may start together.
    for attempt in tenacity.Retrying(
        retry=tenacity.retry_if_exception_message(match=".*locked"),
        wait=tenacity.wait_random(0.01, 0.1),
        stop=tenacity.stop_after_delay(30),
        reraise=True,
    ):
        with attempt, store.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")


def _version(store: Store, tx: Transaction) -> str | None:
    tables = set(sa.inspect(tx.connection).get_table_names())
    if tables >= {_VERSION_TABLE, "store", "molecule"}:
        found: str = tx.value(f"SELECT version_num FROM {_VERSION_TABLE}")
        if found not in VERSIONS:
            raise SchemaError(
                f"the database {store.name} has the schema {found}, which is newer than this "
                f"shiftdb knows ({VERSIONS[-1]}); upgrade shiftdb"
            )
        return found
    if tables & {_VERSION_TABLE, "molecule", "spectrum"} or (
        tables and store.dialect.name == "sqlite"
    ):
        raise StoreError(f"{store.name} holds another program's tables; give an empty database")
    return None
