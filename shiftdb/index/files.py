"""Named sets of arrays on disk: checksummed, memory-mapped and published by atomic rename."""

import json
import logging
import os
import time
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.hashing import file_digest
from shiftdb.index import spill
from shiftdb.store.revisions import Stamp

# Raise when any array changes its layout or meaning.
FORMAT = 4
# By then a file is on the disk, and a power cut cannot leave zeros in it.
_SETTLED_SECONDS = 60
_ABANDONED_SECONDS = 3600  # the draft of a process that was killed

log = logging.getLogger("shiftdb")


class MappedArray:
    """One array, mapped from a file that can still be overwritten or cut short under it."""

    def __init__(self, path: Path, checksum: str) -> None:
        self.checksum = checksum
        # By descriptor, since the name may come to stand for a sound copy.
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._state = self._current_state()
        self.array: NDArray[Any] = np.asarray(np.load(path, mmap_mode="r"))

    def is_untouched(self) -> bool:
        return self._current_state() == self._state

    def _current_state(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class DerivedFile:
    stamp: Stamp
    """The state of the database that the arrays reflect."""
    arrays: dict[str, NDArray[Any]]
    mappings: dict[str, MappedArray] = field(default_factory=dict)
    """Those of the arrays that are mapped from a file."""

    def is_untouched(self) -> bool:
        return all(mapping.is_untouched() for mapping in self.mappings.values())

    def at(self, stamp: Stamp, **changed: NDArray[Any]) -> "DerivedFile":
        kept = {role: mapping for role, mapping in self.mappings.items() if role not in changed}
        return DerivedFile(stamp, self.arrays | changed, kept)


def load(folder: Path, name: str, held: DerivedFile | None = None) -> DerivedFile | None:
    """Returns None if it is missing, damaged or outdated. Arrays in `held` are not read again."""
    try:
        manifest = json.loads((folder / f"{name}.json").read_bytes())
        if manifest["format"] != FORMAT:
            return None
        known = {mapping.checksum: mapping for mapping in held.mappings.values()} if held else {}
        mappings = {
            role: known.get(checksum)
            or MappedArray(_verified(_path(folder, name, checksum), checksum), checksum)
            for role, checksum in manifest["checksums"].items()
        }
        arrays = {role: mapping.array for role, mapping in mappings.items()}
        return DerivedFile(Stamp(*manifest["stamp"]), arrays, mappings)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    except (ValueError, KeyError, TypeError, OSError, EOFError) as error:
        log.warning("The index file %s is damaged and is being rebuilt (%s).", name, error)
        remove(folder, name)
        return None


def save(folder: Path, name: str, derived: DerivedFile) -> DerivedFile:
    """Write it, and return it mapped from disk, so that processes share one copy."""
    arrays, mappings = dict(derived.arrays), dict(derived.mappings)
    checksums = {role: mapping.checksum for role, mapping in mappings.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for role, array in derived.arrays.items():
            if role not in checksums or not _path(folder, name, checksums[role]).exists():
                with _draft(folder) as draft:
                    _write(draft, array)
                    checksums[role] = file_digest(draft)
                    path = draft.replace(_path(folder, name, checksums[role]))
                with suppress(FileNotFoundError):  # another process has moved on already
                    mappings[role] = MappedArray(path, checksums[role])
                    arrays[role] = mappings[role].array
        with _draft(folder) as draft:
            manifest = {"format": FORMAT, "stamp": derived.stamp, "checksums": checksums}
            draft.write_text(json.dumps(manifest))
            draft.replace(folder / f"{name}.json")
    except OSError as error:
        reason = error.strerror or error
        log.warning("Cannot keep index files in %s (%s); set SHIFTDB_CACHE.", folder, reason)
        return derived
    for path in folder.glob(f"{name}.*.*"):
        if path.name.split(".")[1] not in checksums.values():
            _unlink(path)
    for path in folder.glob("draft-*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                path.unlink()
    return DerivedFile(derived.stamp, arrays, mappings)


def _write(path: Path, array: NDArray[Any]) -> None:
    array = np.ascontiguousarray(array)
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
        items = array.reshape(-1)
        for block in spill.blocks(len(items), items):
            file.write(items[block].view(np.uint8).data)


def remove(folder: Path, name: str) -> None:
    """Delete the files of one name, which may be a glob."""
    for pattern in (f"{name}.json", f"{name}.*.npy", f"{name}.*.verified"):
        for path in folder.glob(pattern):
            _unlink(path)


def _path(folder: Path, name: str, checksum: str) -> Path:
    return folder / f"{name}.{checksum}.npy"


def _verified(path: Path, checksum: str) -> Path:
    """Reading gigabytes would slow every start, so a file is checked again only once touched."""
    status = path.stat()
    receipt = path.with_suffix(f".{status.st_ctime_ns}-{status.st_mtime_ns}.verified")
    if not receipt.exists():
        if file_digest(path) != checksum:
            raise ValueError(f"{path.name} fails its checksum")
        if time.time() - status.st_ctime > _SETTLED_SECONDS:
            with suppress(OSError):
                receipt.touch()
    return path


def _unlink(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is mapped
        path.unlink()


@contextmanager
def _draft(folder: Path) -> Iterator[Path]:
    draft = folder / f"draft-{uuid.uuid4().hex}.npy"
    try:
        yield draft
    finally:
        _unlink(draft)
