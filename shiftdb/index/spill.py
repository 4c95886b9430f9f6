"""Arrays as long as the data. Large ones lie in files, and are in memory a block at a time."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from shiftdb._util.arrays import Ints

IN_MEMORY, BLOCK = 64 << 20, 1 << 16  # bytes of one array; rows


def blocks(length: int, *arrays: NDArray[Any]) -> Iterator[slice]:
    """Yields the blocks of so many rows, and lets go of the arrays' pages after each."""
    for start in range(0, length, BLOCK):
        yield slice(start, start + BLOCK)
        release(*arrays)


def release(*arrays: NDArray[Any]) -> None:
    """Hand a large file's pages back to the system. Their content stays."""
    owner: Any
    for owner in arrays if hasattr(mmap, "MADV_DONTNEED") else ():  # not on Windows
        while isinstance(owner, np.ndarray | memoryview):
            owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
        if isinstance(owner, mmap.mmap) and len(owner) > IN_MEMORY:
            owner.madvise(mmap.MADV_DONTNEED)


def joined(parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """Returns the parts, one after the other."""
    with tempfile.SpooledTemporaryFile(IN_MEMORY) as file:
        for part in parts:
            file.write(part.reshape(-1).view(np.uint8).data)
        if (size := file.tell()) > IN_MEMORY:
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)
        file.seek(0)
        file.readinto(data := bytearray(size))
        return np.frombuffer(data, dtype)


def zeros(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """As NumPy's. A file is written out, since a full disk under a sparse one ends the process."""
    size = length * np.dtype(dtype).itemsize
    if size <= IN_MEMORY:
        return np.zeros(length, dtype)
    starts = range(0, size, 1 << 20)
    return joined((np.zeros(min(1 << 20, size - start), np.uint8) for start in starts), dtype)


def taken(array: NDArray[Any], positions: Ints) -> NDArray[Any]:
    """Returns these rows. A position past the end gives the last."""
    rows = zeros(len(positions), (array.dtype, array.shape[1:]))
    for block in blocks(len(rows), array, rows):
        array.take(positions[block], axis=0, mode="clip", out=rows[block])
    return rows


def copied(array: NDArray[Any]) -> NDArray[Any]:
    """Returns a copy in memory, for one field of a table."""
    copy = np.empty(array.shape, array.dtype)
    for block in blocks(len(array), array):
        copy[block] = array[block]
    return copy
