"""Transactions, and the translation of driver errors into ours."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa

from shiftdb.errors import StoreError
from shiftdb.store import location
from shiftdb.store.dialects import Dialect, PostgreSQL, Row, SQLite


class Transaction:
    def __init__(self, connection: sa.Connection, dialect: Dialect) -> None:
        self.connection = connection
        self.dialect = dialect

    def run(self, sql: str, **values: Any) -> sa.CursorResult[Any]:
        """Values are always bound. `IN :name` takes a list of any length."""
        for name, value in values.items():
            if isinstance(value, list):
                condition, values[name] = self.dialect.among(name, value)
                sql = sql.replace(f"IN :{name}", condition)
        return self.connection.execute(sa.text(sql), values)

    def rows(self, sql: str, **values: Any) -> Sequence[Any]:
        return self.run(sql, **values).all()

    def column(self, sql: str, **values: Any) -> list[Any]:
        return list(self.run(sql, **values).scalars())

    def value(self, sql: str, **values: Any) -> Any:
        return self.run(sql, **values).scalar()

    def copy(self, target: str, rows: Iterable[Row]) -> None:
        self.dialect.copy(self.connection, target, rows)


class Store:
    """A database. Safe to share between threads and across a fork."""

    def __init__(self, where: str | os.PathLike[str] | None, *, read_only: bool = False) -> None:
        self.read_only = read_only
        self.url = location.resolve(where)
        self.name = location.display(self.url)
        self.dialect: Dialect = SQLite() if self.url.drivername == "sqlite" else PostgreSQL()
        self._engine = self.dialect.engine(self.url)
        self._process = os.getpid()

    def close(self) -> None:
        self._own_engine().dispose()

    def _own_engine(self) -> sa.Engine:
        if self._process != os.getpid():
            # The pooled connections belong to the parent process.
            self._engine.dispose(close=False)
            self._process = os.getpid()
        return self._engine

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        engine = self._own_engine()
        connected = False
        try:
            with engine.connect() as connection:
                connected = True
                yield connection
        except (sa.exc.DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
            reason = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            if connected:
                raise StoreError(f"the database {self.name} answered: {reason}") from None
            raise StoreError(
                f"cannot open the database {self.name}: {reason}. "
                "Check --db or SHIFTDB_URL, and that the server is running."
            ) from None

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Transaction]:
        if write and self.read_only:
            raise StoreError(f"the database {self.name} was opened read-only")
        with self.connect() as connection:
            self.dialect.begin(connection, write=write)
            yield Transaction(connection, self.dialect)
            connection.commit()
