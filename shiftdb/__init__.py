"""shiftdb: an NMR chemical shift knowledge base and similarity search engine."""

import os
from importlib import import_module
from pathlib import Path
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
    from shiftdb.nmr.results import Failure
    from shiftdb.nmr.spectrum import Signal, Spectrum
    from shiftdb.predict.arrays import ShiftArrays
    from shiftdb.predict.results import Neighbour, Prediction, Shift, StoredShift
    from shiftdb.propose.results import Proposal, Proposals
    from shiftdb.search.compound import Compound
    from shiftdb.search.results import Hit
    from shiftdb.store.changes import Change
    from shiftdb.store.stored import AssignedShift, StoredRecord, StoredSpectrum
    from shiftdb.verify.results import Candidate, Verdict
    from shiftdb.verify.review import Review

__version__ = "0.2.0"
__all__ = [
    "AssignedShift",
    "Candidate",
    "Change",
    "Compound",
    "Database",
    "Failure",
    "Hit",
    "InputError",
    "MissingDependencyError",
    "Neighbour",
    "NoDataError",
    "Prediction",
    "Proposal",
    "Proposals",
    "Review",
    "SchemaError",
    "Shift",
    "ShiftArrays",
    "ShiftDBError",
    "Signal",
    "Spectrum",
    "StoreError",
    "StoredRecord",
    "StoredShift",
    "StoredSpectrum",
    "Verdict",
    "open",
]

# Imported on first use, so that `shiftdb --help` loads no chemistry.
_EXPORTED_FROM = {
    "api": ("Database",),
    "nmr.results": ("Failure",),
    "nmr.spectrum": ("Signal", "Spectrum"),
    "predict.arrays": ("ShiftArrays",),
    "predict.results": ("Neighbour", "Prediction", "Shift", "StoredShift"),
    "propose.results": ("Proposal", "Proposals"),
    "search.compound": ("Compound",),
    "search.results": ("Hit",),
    "store.changes": ("Change",),
    "store.stored": ("AssignedShift", "StoredRecord", "StoredSpectrum"),
    "verify.results": ("Candidate", "Verdict"),
    "verify.review": ("Review",),
}

# A clone without symbolic links, as on Windows, has loaders/ and migrations/ only at its top.
if not (Path(__file__).parent / "loaders").is_dir():
    __path__.append(str(Path(__file__).parents[1]))


def __getattr__(name: str) -> object:
    for module, names in _EXPORTED_FROM.items():
        if name in names:
            return getattr(import_module(f"shiftdb.{module}"), name)
    raise AttributeError(f"module 'shiftdb' has no attribute {name!r}")


def open(
    url: str | os.PathLike[str] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    read_only: bool = False,
    public: bool = False,
) -> "Database":
    """Open a database. An empty one gets its schema.

    Args:
        url: A PostgreSQL URL or a SQLite path. The default is SHIFTDB_URL, else a file in the
            user's data folder.
        jobs: How many processes featurise large batches. The default is one for each core.
        scheduler: The address of a Dask scheduler, whose workers then featurise instead.
        read_only: Refuse every write.
        public: Read only, and as if the private sources were not there. SHIFTDB_PUBLIC_ONLY=1
            does the same.
    """
    from shiftdb.api import Database

    return Database(url, jobs=jobs, scheduler=scheduler, read_only=read_only, public=public)
