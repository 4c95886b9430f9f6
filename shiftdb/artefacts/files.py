"""Named sets of arrays on disk: checksummed, memory-mapped and published by atomic rename."""

import json
import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from shiftdb.hashing import digest
from shiftdb.store.revisions import Stamp

# Raise when any array changes its layout or meaning.
FORMAT = 1

log = logging.getLogger("shiftdb")


@dataclass(frozen=True)
class Artefact:
    stamp: Stamp
    """The state of the database that the arrays reflect."""
    arrays: dict[str, NDArray[Any]]


def _checksum(array: NDArray[Any]) -> str:
    content = digest(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest(f"{array.dtype.descr}{array.shape}{content}")


def load(folder: Path, name: str) -> Artefact | None:
    """None if it is missing, damaged or of another format."""
    try:
        manifest = json.loads((folder / f"{name}.json").read_bytes())
        if manifest["format"] != FORMAT:
            return None
        arrays = {}
        for role, checksum in manifest["checksums"].items():
            path = folder / f"{name}.{checksum}.npy"
            arrays[role] = np.asarray(np.load(path, mmap_mode="r"))
            if _checksum(arrays[role]) != checksum:
                raise ValueError(f"{path.name} fails its checksum")
        return Artefact(Stamp(*manifest["stamp"]), arrays)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except Exception as error:  # NumPy has many ways to refuse a damaged header
        log.warning("The index file %s is damaged and is being rebuilt (%s).", name, error)
        remove(folder, name)
        return None


def save(folder: Path, name: str, artefact: Artefact) -> Artefact:
    """Returns it mapped from disk, so that processes share one copy."""
    checksums = {role: _checksum(array) for role, array in artefact.arrays.items()}
    paths = {role: folder / f"{name}.{checksum}.npy" for role, checksum in checksums.items()}
    manifest = {"format": FORMAT, "stamp": artefact.stamp, "checksums": checksums}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for role, path in paths.items():
            if not path.exists():
                _publish(path, lambda file: np.save(file, artefact.arrays[role]))  # noqa: B023
        _publish(folder / f"{name}.json", lambda file: file.write(json.dumps(manifest).encode()))
    except OSError as error:
        log.warning(
            "Cannot keep index files in %s (%s); set SHIFTDB_CACHE.", folder, error.strerror
        )
        return artefact
    for path in set(folder.glob(f"{name}.*.npy")) - set(paths.values()):
        with suppress(OSError):  # Windows keeps a file that is mapped
            path.unlink()
    mapped = load(folder, name)
    return mapped if mapped and mapped.stamp == artefact.stamp else artefact


def remove(folder: Path, name: str) -> None:
    """`name` may be a glob."""
    for pattern in (f"{name}.json", f"{name}.*.npy"):
        for path in folder.glob(pattern):
            with suppress(OSError):
                path.unlink()


def _publish(path: Path, write: Callable[[IO[bytes]], object]) -> None:
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            write(file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
