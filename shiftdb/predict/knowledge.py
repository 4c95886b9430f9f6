"""What one process holds of a database, checked against its change stamp on every call."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from weakref import WeakSet

from shiftdb.artefacts import files
from shiftdb.artefacts.files import Artefact
from shiftdb.artefacts.index import VectorIndex, refreshed_index
from shiftdb.artefacts.reference import Reference, refreshed_reference
from shiftdb.encoder.runtime import Encoder, encoder_from, shipped_encoder
from shiftdb.errors import NoDataError
from shiftdb.features.geometric import geometric_space
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.features.space import Space
from shiftdb.predict.calibration import Calibration, shipped_calibration
from shiftdb.predict.methods import SPACE_OF, Blend, Geometric, Hose, Learned, Method, Tree
from shiftdb.predict.trees import Trees
from shiftdb.store import models, reading
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.location import derived_folder
from shiftdb.store.revisions import Stamp, changed_since, current_stamp

log = logging.getLogger("shiftdb")

Need = tuple[str, Space | None]
"""A nucleus, and the space in which it is to be searched."""
Refresh = Callable[[Transaction, Stamp, Artefact | None, list[int] | None], Artefact]
"""Makes an artefact, from its last state and the molecules changed since, if those are known."""


@dataclass(frozen=True)
class Models:
    """The database's fitted models, or the shipped ones where it has none."""

    checksums: dict[str, str]
    encoder: Encoder
    own_calibration: Calibration
    trees: Trees | None

    @cached_property
    def calibration(self) -> Calibration:
        return shipped_calibration().updated(self.own_calibration)

    def space(self, name: str) -> Space:
        return self.encoder if name == "learned" else geometric_space(name)

    def space_of(self, method: str) -> Space | None:
        return self.space(SPACE_OF[method]) if method in SPACE_OF else None


@dataclass(frozen=True)
class Snapshot:
    """One state of the database. It only ever gains parts, so threads can share it."""

    stamp: Stamp
    nuclei: list[str]
    models: Models
    references: dict[str, Reference] = field(default_factory=dict)
    indexes: dict[tuple[str, str], VectorIndex] = field(default_factory=dict)
    _methods: dict[tuple[str, str, str | None], Method] = field(default_factory=dict)

    def has(self, needs: Collection[Need]) -> bool:
        return all(
            (nucleus, space.identity) in self.indexes if space else nucleus in self.references
            for nucleus, space in needs
        )

    def method(self, name: str, nucleus: str, space: Space | None) -> Method:
        key = (name, nucleus, space.identity if space else None)
        if key not in self._methods:
            common = (name, self.references[nucleus], self.models.calibration)
            if space:
                kind = {"auto": Blend, "learned": Learned}.get(name, Geometric)
                self._methods[key] = kind(*common, self.indexes[nucleus, space.identity])
            elif name == "hose":
                self._methods[key] = Hose(*common)
            elif self.models.trees:
                self._methods[key] = Tree(*common, self.models.trees)
            else:
                raise NoDataError(f"the method {name} needs model trees: run `shiftdb train trees`")
        return self._methods[key]


class Knowledge:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._snapshot: Snapshot | None = None
        self._read_at = 0.0
        self._artefacts: dict[str, Artefact] = {}
        self._lock = threading.Lock()
        _INSTANCES.add(self)

    def snapshot(self, needs: Sequence[Need] = ()) -> Snapshot:
        with self.store.transaction() as tx:
            stamp = current_stamp(tx)
        snapshot = self._snapshot
        if snapshot and snapshot.stamp == stamp and snapshot.has(needs):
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

    def artefact(self, name: str, refresh: Refresh) -> Artefact:
        """A derived file that is no part of a snapshot, brought up to date in the same way."""
        with self.store.transaction() as tx:
            stamp = current_stamp(tx)
        if (held := self._artefacts.get(name)) and held.stamp == stamp:
            return held
        with self._lock:
            self._load(folder := derived_folder(self.store.url, stamp.uuid), [name], stamp)
            with self.store.transaction() as tx:
                return self._current(tx, current_stamp(tx), folder, name, refresh)

    def _load(self, folder: Path, names: Collection[str], now: Stamp) -> None:
        for name in names:
            held = self._artefacts.get(name)
            found = None if held and held.stamp == now else files.load(folder, name, held)
            # Where files cannot be written, they fall behind what this process holds.
            if found and not (held and found.stamp.revision < held.stamp.revision <= now.revision):
                self._artefacts[name] = found

    def folder(self) -> Path:
        with self.store.transaction() as tx:
            return derived_folder(self.store.url, current_stamp(tx).uuid)

    def forget(self) -> None:
        """Drop every derived file; each is made again when it is next needed."""
        with self._lock:
            self._snapshot, self._artefacts = None, {}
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
            if nucleus not in snapshot.references:
                refresh = partial(refreshed_reference, nucleus)
                artefact = self._current(tx, stamp, place, nucleus, refresh)
                snapshot.references[nucleus] = Reference(nucleus, artefact)
            if space and (nucleus, space.identity) not in snapshot.indexes:
                if (name := _name(nucleus, space)) not in self._artefacts:
                    files.remove(folder, f"{nucleus}-{space.name}-*")  # of an earlier encoder
                refresh = partial(refreshed_index, snapshot.references[nucleus], space)
                artefact = self._current(tx, stamp, place, name, refresh)
                snapshot.indexes[nucleus, space.identity] = VectorIndex(artefact)
        return snapshot

    def _current(
        self, tx: Transaction, stamp: Stamp, folder: Path | None, name: str, refresh: Refresh
    ) -> Artefact:
        old = self._artefacts.get(name)
        if old and old.stamp == stamp:
            return old
        same_origin = old and old.stamp._replace(revision=0, token="") == stamp._replace(
            revision=0, token=""
        )
        changed = changed_since(tx, old.stamp) if old and same_origin else None
        new = refresh(tx, stamp, None if changed is None else old, changed)
        self._artefacts[name] = files.save(folder, name, new) if folder else new
        return self._artefacts[name]


def check_codes(stamp: Stamp) -> None:
    if stamp.hose_version != HOSE_VERSION:
        raise NoDataError(
            f"the stored HOSE codes are of version {stamp.hose_version} and this shiftdb writes "
            f"version {HOSE_VERSION}; run `shiftdb rebuild`"
        )


def _name(nucleus: str, space: Space | None) -> str:
    return f"{nucleus}-{space.name}-{space.identity[:12]}" if space else nucleus


def _models(tx: Transaction, before: Snapshot | None) -> Models:
    checksums = models.checksums(tx)
    if before and before.models.checksums == checksums:
        return before.models
    found = Models(checksums, shipped_encoder(), Calibration(), None)
    if "encoder" in checksums:
        found = replace(found, encoder=encoder_from(models.read(tx, "encoder")))
    if "calibration" in checksums:
        own = Calibration.from_bytes(models.read(tx, "calibration"))
        found = replace(found, own_calibration=own)
    if "trees" in checksums:
        found = replace(found, trees=Trees(models.read(tx, "trees")))
    return found


_INSTANCES: WeakSet[Knowledge] = WeakSet()


def _unlock_after_fork() -> None:
    """The thread that held a lock does not exist in the child."""
    for knowledge in _INSTANCES:
        knowledge._lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_after_fork)
