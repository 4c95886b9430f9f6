"""The library's one entry object. The command line and the service call nothing else."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from shiftdb.api.asking import Asking
from shiftdb.api.given import PathLike
from shiftdb.api.keeping import Keeping
from shiftdb.loaders.calculation import Calculation, Level
from shiftdb.loaders.peaklist import Peaks, read_peaks
from shiftdb.loaders.quantum_output import read_output
from shiftdb.peaklist import PeakList
from shiftdb.store import schema
from shiftdb.store.connection import Store

if TYPE_CHECKING:
    from shiftdb.solids.api import Solids


class Database(Asking, Keeping):
    """One object serves any number of threads, and sees other processes' changes at once."""

    @cached_property
    def solids(self) -> "Solids":
        """Periodic structures: their own `ingest`, `train`, `predict` and `evaluate`."""
        from shiftdb.solids.api import Solids

        return Solids(self._store, self._workers)


def peaks(given: Peaks, *, solvent: str | None = None) -> PeakList:
    """The peaks of a list or of a recorded spectrum, as `search` reads them."""
    return read_peaks(given, None, solvent)


def shieldings(file: PathLike, *, level: str | None = None) -> list[Calculation]:
    """Those in a Gaussian, ORCA or NWChem output. `level` picks among several levels of theory."""
    return read_output(Path(file), None if level is None else Level.parse(level))


def migrate(url: PathLike | None = None) -> tuple[str | None, str]:
    """Upgrade the schema. Returns its version before (None if there was none) and after."""
    store = Store(url)
    try:
        return schema.migrate(store)
    finally:
        store.close()
