"""shiftdb: an NMR chemical shift knowledge base and similarity search engine."""

import os
from typing import TYPE_CHECKING

from shiftdb.errors import (
    InputError,
    MissingDependencyError,
    NoDataError,
    SchemaError,
    ShiftDBError,
    StoreError,
)

if TYPE_CHECKING:
    from shiftdb.api import Database

__all__ = [
    "InputError",
    "MissingDependencyError",
    "NoDataError",
    "SchemaError",
    "ShiftDBError",
    "StoreError",
    "open",
]


def open(
    url: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    read_only: bool = False,
) -> "Database":
    """Open a database: a PostgreSQL URL or a SQLite path. An empty one gets its schema.

    The default is SHIFTDB_URL, else a file in the user's data folder. Large batches are
    featurised by `jobs` processes, by default one for each core, or on a Dask `scheduler`.
    """
    from shiftdb.api import Database  # here, so that `shiftdb --help` loads no chemistry

    return Database(url, jobs=jobs, scheduler=scheduler, read_only=read_only)
