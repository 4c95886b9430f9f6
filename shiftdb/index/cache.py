"""What one process holds of a database, checked against its change stamp on every call."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from weakref import WeakSet

from shiftdb.encoder.runtime import Encoder, encoder_from, shipped_encoder
from shiftdb.errors import NoDataError
from shiftdb.features.geometric import SPACES
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.features.space import Space
from shiftdb.index import files
from shiftdb.index.files import DerivedFile
from shiftdb.index.shift_table import ROW, ShiftTable, refreshed_table
from shiftdb.index.vectors import VectorIndex, refreshed_index
from shiftdb.store import models, reading
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.location import derived_folder
from shiftdb.store.revisions import Stamp, changed_since, current_stamp, only_loaded_since

MODEL_NAMES = ("encoder", "trees", "calibration")
_STALLED = 60  # seconds without a step, after which an ingest is taken to have been stopped

log = logging.getLogger("shiftdb")

Need = tuple[str, Space | None]
"""A nucleus, and the space in which it is to be searched."""
Refresh = Callable[[Transaction, Stamp, DerivedFile | None, list[int] | None], DerivedFile]
"""Makes a derived file, from its last state and the molecules changed since, if those are known."""


@dataclass(frozen=True, eq=False)
class StoredModels:
    """The models that were fitted to this database, by name."""

    checksums: dict[str, str]
    data: dict[str, bytes]

    @cached_property
    def encoder(self) -> Encoder:
        """The database's own encoder, or else the shipped one."""
        return encoder_from(self.data["encoder"]) if "encoder" in self.data else shipped_encoder()

    def space(self, name: str) -> Space:
        """The vector space of that name, with this database's weights if it has its own."""
        return _TRAINED_SPACES[name](self) if name in _TRAINED_SPACES else SPACES[name]


_TRAINED_SPACES: dict[str, Callable[[StoredModels], Space]] = {
    Encoder.name: lambda models: models.encoder,
}


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One state of the database. It only ever gains parts, so threads can share it."""

    stamp: Stamp
    nuclei: list[str]
    models: StoredModels
    tables: dict[str, ShiftTable] = field(default_factory=dict)
    indexes: dict[tuple[str, str], VectorIndex] = field(default_factory=dict)

    def has(self, needs: Collection[Need]) -> bool:
        return all(
            (nucleus, space.identity) in self.indexes if space else nucleus in self.tables
            for nucleus, space in needs
        )


class IndexCache:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._snapshot: Snapshot | None = None
        self._read_at = 0.0
        self._latest: tuple[Stamp | None, float] = None, 0.0
        self._derived: dict[str, DerivedFile] = {}
        self._lock = threading.Lock()
        _INSTANCES.add(self)

    def snapshot(self, needs: Sequence[Need] = ()) -> Snapshot:
        stamp = self._checked_stamp()
        snapshot = self._snapshot
        if snapshot and snapshot.has(needs) and self._will_do(snapshot.stamp, stamp):
            return snapshot
        asked = time.monotonic()
        with self._lock:
            # One that another thread began to read after this call began is current enough.
            if self._snapshot and self._read_at > asked and self._snapshot.has(needs):
                return self._snapshot
            folder = derived_folder(self.store.url, stamp.uuid)
            # Files first: the transaction then sees everything that they have seen.
            self._load(folder, {_name(*need) for need in needs} | {n for n, _ in needs}, stamp)
            began = time.monotonic()
            with self.store.transaction() as tx:
                self._snapshot, self._read_at = self._extended(tx, folder, needs), began
            return self._snapshot

    def derived(self, name: str, refresh: Refresh) -> DerivedFile:
        """A derived file that is no part of a snapshot, brought up to date in the same way."""
        stamp = self._checked_stamp()
        if (held := self._derived.get(name)) and self._will_do(held.stamp, stamp):
            return held
        with self._lock:
            self._load(folder := derived_folder(self.store.url, stamp.uuid), [name], stamp)
            with self.store.transaction() as tx:
                return self._current(tx, current_stamp(tx), folder, name, refresh)

    def _will_do(self, held: Stamp, now: Stamp) -> bool:
        """A reader lets an ingest finish, and then takes the indexes that it has built."""
        if held == now or not self.store.read_only or held.uuid != now.uuid:
            return held == now
        if self._latest[0] != now:
            self._latest = now, time.monotonic()
        with self.store.transaction() as tx:
            return time.monotonic() < self._latest[1] + _STALLED and only_loaded_since(tx, held)

    def _checked_stamp(self) -> Stamp:
        """Returns the database's stamp, after letting go of files that were damaged since."""
        if damaged := [n for n, held in list(self._derived.items()) if not held.is_untouched()]:
            with self._lock:
                self._snapshot = None
                self._derived = {n: held for n, held in self._derived.items() if n not in damaged}
        with self.store.transaction() as tx:
            return current_stamp(tx)

    def _load(self, folder: Path, names: Collection[str], now: Stamp) -> None:
        for name in names:
            held = self._derived.get(name)
            found = None if held and held.stamp == now else files.load(folder, name, held)
            # Where files cannot be written, they fall behind what this process holds.
            if found and not (held and found.stamp.revision < held.stamp.revision <= now.revision):
                self._derived[name] = found

    def folder(self) -> Path:
        with self.store.transaction() as tx:
            return derived_folder(self.store.url, current_stamp(tx).uuid)

    def forget(self) -> None:
        """Drop every derived file; each is made again when it is next needed."""
        with self._lock:
            self._snapshot, self._derived = None, {}
            files.remove(self.folder(), "*")

    def _extended(self, tx: Transaction, folder: Path, needs: Sequence[Need]) -> Snapshot:
        stamp, snapshot = current_stamp(tx), self._snapshot
        if needs:
            check_codes(stamp)
        if not snapshot or snapshot.stamp != stamp:
            snapshot = Snapshot(stamp, reading.nuclei(tx), _models(tx, snapshot))
        for nucleus, space in needs:
            # A nucleus that was only asked for leaves no files behind.
            place = folder if nucleus in snapshot.nuclei else None
            if nucleus not in snapshot.tables:
                if (held := self._derived.get(nucleus)) and held.arrays["rows"].dtype != ROW:
                    del self._derived[nucleus]  # of another version of shiftdb
                refresh = partial(refreshed_table, nucleus)
                derived = self._current(tx, stamp, place, nucleus, refresh)
                snapshot.tables[nucleus] = ShiftTable(nucleus, derived)
            if space and (nucleus, space.identity) not in snapshot.indexes:
                if (name := _name(nucleus, space)) not in self._derived:
                    files.remove(folder, f"{nucleus}-{space.name}-*")  # of an earlier encoder
                refresh = partial(refreshed_index, snapshot.tables[nucleus], space)
                derived = self._current(tx, stamp, place, name, refresh)
                snapshot.indexes[nucleus, space.identity] = VectorIndex(derived)
        return snapshot

    def _current(
        self, tx: Transaction, stamp: Stamp, folder: Path | None, name: str, refresh: Refresh
    ) -> DerivedFile:
        old = self._derived.get(name)
        if old and old.stamp == stamp:
            return old
        same_origin = old and old.stamp._replace(revision=0, token="") == stamp._replace(
            revision=0, token=""
        )
        changed = changed_since(tx, old.stamp) if old and same_origin else None
        new = refresh(tx, stamp, None if changed is None else old, changed)
        self._derived[name] = files.save(folder, name, new) if folder else new
        return self._derived[name]


def check_codes(stamp: Stamp) -> None:
    if stamp.hose_version != HOSE_VERSION:
        raise NoDataError(
            f"the stored HOSE codes are of version {stamp.hose_version} and this shiftdb writes "
            f"version {HOSE_VERSION}; run `shiftdb rebuild`"
        )


def _name(nucleus: str, space: Space | None) -> str:
    return f"{nucleus}-{space.name}-{space.identity[:12]}" if space else nucleus


def _models(tx: Transaction, before: Snapshot | None) -> StoredModels:
    checksums = models.checksums(tx)
    if before and before.models.checksums == checksums:
        return before.models
    data = {name: models.read(tx, name) for name in MODEL_NAMES if name in checksums}
    return StoredModels(checksums, data)


_INSTANCES: WeakSet[IndexCache] = WeakSet()


def _unlock_after_fork() -> None:
    """The thread that held a lock does not exist in the child."""
    for index_cache in _INSTANCES:
        index_cache._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
