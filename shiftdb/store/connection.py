"""Transactions, and the translation of driver errors into ours."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

import sqlalchemy as sa

from shiftdb.errors import StoreError
from shiftdb.store import location
from shiftdb.store.dialects import Dialect, Row
from shiftdb.store.postgresql import PostgreSQL
from shiftdb.store.sqlite import SQLite


class NamedRow(Protocol):
    """A NamedTuple whose fields are the names of columns."""

    @property
    def _fields(self) -> tuple[str, ...]: ...


Shape = TypeVar("Shape", bound=tuple[Any, ...])


class Transaction:
    def __init__(self, connection: sa.Connection, dialect: Dialect) -> None:
        self.connection = connection
        self.dialect = dialect

    def sql(self, sql: str, **values: Any) -> sa.TextClause:
        """Raw SQL with its values bound, for use in Core. `IN :name` takes a list of any length."""
        return sa.text(self._with_lists(sql, values)).bindparams(**values)

    def run(self, sql: str, **values: Any) -> sa.CursorResult[Any]:
        """Values are always bound. `IN :name` takes a list of any length."""
        return self.connection.execute(sa.text(self._with_lists(sql, values)), values)

    def _with_lists(self, sql: str, values: dict[str, Any]) -> str:
        for name, value in values.items():
            if isinstance(value, list):
                condition, values[name] = self.dialect.among(name, value)
                sql = sql.replace(f"IN :{name}", condition)
        return sql

    def script(self, sql: str) -> None:
        """Run a statement that has no values, and may hold any `:` or `%`."""
        self.connection.exec_driver_sql(sql, execution_options={"no_parameters": True})

    def among(self, column: sa.Column[Any], values: Iterable[Any]) -> sa.TextClause:
        """The Core condition that a column has one of any number of values."""
        name = f"{column.table.name}_{column.name}s"
        return self.sql(f"{column.table.name}.{column.name} IN :{name}", **{name: list(values)})

    def fetch(self, shape: type[Shape], query: sa.Executable) -> list[Shape]:
        """The rows of a Core query as NamedTuples, whose fields are matched to columns by name."""
        result = self.connection.execute(query).columns(*shape._fields)  # type: ignore[attr-defined]
        return [shape(*row) for row in result]

    def insert(self, table: sa.Table, rows: Sequence[NamedRow]) -> None:
        """Bulk insert NamedTuples of one type, whose fields name the columns."""
        if rows:
            self.copy(f"{table.name} ({', '.join(rows[0]._fields)})", rows)  # type: ignore[arg-type]

    def rows(self, sql: str, **values: Any) -> Sequence[Any]:
        return self.run(sql, **values).all()

    def column(self, sql: str, **values: Any) -> list[Any]:
        return list(self.run(sql, **values).scalars().all())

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
                "Check its URL or path, and that the server is running."
            ) from None

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Transaction]:
        if write:
            self._check_writable()
        with self.connect() as connection:
            with (self.dialect.writing if write else self.dialect.reading)(connection):
                yield Transaction(connection, self.dialect)
            connection.commit()

    @contextmanager
    def migration(self) -> Iterator[Transaction]:
        """The transaction in which the schema is changed."""
        self._check_writable()
        with self.connect() as connection:
            connection.detach()  # its settings must not reach the pool
            with self.dialect.migrating(connection):
                yield Transaction(connection, self.dialect)
            connection.commit()

    def _check_writable(self) -> None:
        if self.read_only:
            raise StoreError(f"the database {self.name} was opened read-only")
        if location.in_read_only_folder(self.url):
            raise StoreError(f"the database {self.name} is in a folder that you cannot write to")
