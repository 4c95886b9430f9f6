"""Everything that differs between PostgreSQL and SQLite at run time."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import sqlalchemy as sa

Row = Sequence[Any]

# A writer waits this long for another, which holds the lock for one chunk at a time.
_SQLITE_WAIT_SECONDS = 600
_CONNECT_SECONDS = 10
_MIGRATION_LOCK = 0x5348494654  # any number that other applications are unlikely to use


class Dialect(Protocol):
    name: str

    def engine(self, url: sa.URL) -> sa.Engine: ...

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        """Start a transaction. A reader sees one state of the database throughout."""

    def lock_schema(self, connection: sa.Connection) -> None: ...

    def among(self, name: str, values: Sequence[Any]) -> tuple[str, Any]:
        """What replaces `IN :name` for a list of any length, and the value to bind."""

    def copy(self, connection: sa.Connection, target: str, rows: Iterable[Row]) -> None:
        """Bulk insert into `table (column, ...)`."""

    def advance_ids(self, connection: sa.Connection, table: str) -> None:
        """Let later inserts number their rows after those that we numbered."""


class PostgreSQL:
    name = "postgresql"

    def engine(self, url: sa.URL) -> sa.Engine:
        # No prepared statements: PgBouncer would lose them, and they freeze poor plans.
        options: dict[str, Any] = {"prepare_threshold": None, "client_encoding": "utf8"}
        if "connect_timeout" not in url.query:
            options["connect_timeout"] = _CONNECT_SECONDS
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"),
            connect_args=options,
            pool_pre_ping=True,
            max_overflow=35,
            hide_parameters=True,
        )

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        mode = "READ COMMITTED" if write else "REPEATABLE READ, READ ONLY"
        connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {mode}; SET LOCAL jit = off")

    def lock_schema(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")

    def among(self, name: str, values: Sequence[Any]) -> tuple[str, Any]:
        return f"= ANY(:{name})", list(values)

    def copy(self, connection: sa.Connection, target: str, rows: Iterable[Row]) -> None:
        cursor: Any = connection.connection.cursor()
        with cursor.copy(f"COPY {target} FROM STDIN") as stream:
            for row in rows:
                stream.write_row(row)

    def advance_ids(self, connection: sa.Connection, table: str) -> None:
        connection.exec_driver_sql(
            f"SELECT setval('{table}_id_seq', greatest(max(id), "
            f"(SELECT last_value FROM {table}_id_seq))) FROM {table}"
        )


class SQLite:
    name = "sqlite"

    def engine(self, url: sa.URL) -> sa.Engine:
        engine = sa.create_engine(
            url,
            # The driver's own BEGIN comes too late for DDL and for a consistent read.
            connect_args={"timeout": _SQLITE_WAIT_SECONDS, "isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )

        @sa.event.listens_for(engine, "connect")
        def configure(connection: Any, _: Any) -> None:
            connection.executescript("PRAGMA foreign_keys = ON; PRAGMA cache_size = -65536")

        return engine

    def begin(self, connection: sa.Connection, *, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def lock_schema(self, connection: sa.Connection) -> None:
        """BEGIN IMMEDIATE has locked everything."""

    def among(self, name: str, values: Sequence[Any]) -> tuple[str, Any]:
        return f"IN (SELECT value FROM json_each(:{name}))", json.dumps(list(values))

    def copy(self, connection: sa.Connection, target: str, rows: Iterable[Row]) -> None:
        marks = ", ".join("?" * (target.count(",") + 1))
        connection.connection.cursor().executemany(
            f"INSERT INTO {target} VALUES ({marks})",
            rows,  # type: ignore[arg-type]
        )

    def advance_ids(self, connection: sa.Connection, table: str) -> None:
        """AUTOINCREMENT keeps up by itself."""
