"""Nearest-neighbour search. The only module that imports FAISS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints
from shiftdb.index import spill

EXACT_UP_TO = 4096
# Wider vectors spread their neighbours over more cells. benchmarks/recall.py measures what this
# misses. Which ones are missed depends on the processor that fitted the cells, so a `thorough`
# search, for stereoisomers that differ by little, probes a cell for each dimension.
_DIMENSIONS_PER_PROBE = 12
_SPARE = 32  # found beyond k, so that leaving some out seldom needs a second search


@contextmanager
def _one_thread() -> Iterator[None]:
    """A process that has run FAISS's threads hangs in its next fork; servers do fork."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def centroids(sample: NDArray[Any], count: int) -> Floats:
    if count == 1:
        return np.zeros((1, sample.shape[1]), np.float32)
    means = faiss.Kmeans(sample.shape[1], count, niter=8, seed=0, min_points_per_centroid=1)
    with _one_thread():
        means.train(sample.astype(np.float32))
    found: Floats = means.centroids
    return found


def exact(queries: NDArray[Any], vectors: NDArray[Any], k: int) -> tuple[Floats, Ints]:
    """Squared distances and positions of the k nearest."""
    with _one_thread():
        distances, positions = faiss.knn(queries, vectors, k)
    return distances, positions


def leaving_out(
    search: Callable[[NDArray[Any], int], tuple[Floats, Ints]],
    queries: NDArray[Any],
    k: int,
    *,
    groups: Ints,
    left_out: Ints,
) -> tuple[Floats, Ints]:
    """The k nearest that are not in the query's own group, such as its skeleton or its fold.

    `groups` has an entry for each vector that `search` can find, and `left_out` one for each
    query. Where there are fewer than k: infinity and -1.
    """
    nearest = np.full((len(queries), k), np.inf, np.float32), np.full((len(queries), k), -1)
    pending, depth = np.arange(len(queries) if len(groups) else 0), k + _SPARE
    while len(pending):
        distances, labels = search(queries[pending], depth)
        more = labels[:, -1] >= 0
        passed_over = (labels < 0) | (groups[labels] == left_out[pending, None])
        distances[passed_over], labels[passed_over] = np.inf, -1
        order = distances.argsort(axis=1, kind="stable")[:, :k]
        nearest[0][pending] = np.take_along_axis(distances, order, axis=1)
        nearest[1][pending] = np.take_along_axis(labels, order, axis=1)
        pending, depth = pending[(nearest[1][pending, -1] < 0) & more], depth * 4
    return nearest


def exact_leaving_out(
    queries: NDArray[Any], vectors: NDArray[Any], k: int, *, groups: Ints, left_out: Ints
) -> tuple[Floats, Ints]:
    """`leaving_out` for an exact search among `vectors`."""
    return leaving_out(
        lambda some, depth: exact(some, vectors, depth),
        queries,
        k,
        groups=groups,
        left_out=left_out,
    )


def build(centres: Floats, vectors: NDArray[Any], cells: Ints) -> NDArray[np.uint8]:
    """A serialised index of the vectors that have a cell, in float16 as in the database."""
    quantiser = faiss.IndexFlatL2(centres.shape[1])
    quantiser.add(centres)
    index = faiss.IndexIVFScalarQuantizer(
        quantiser, quantiser.d, len(centres), faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_L2, False
    )
    sizes = np.bincount(cells[cells >= 0], minlength=len(centres))
    index.is_trained, index.ntotal = True, int(sizes.sum())
    # FAISS would hold all its lists in memory, so it writes only the head. After the lists' sizes
    # comes each list, as its vectors and then its labels.
    head = faiss.serialize_index(index).tobytes().rpartition(b"sprs")[0]
    head += b"full" + np.append(len(sizes), sizes).astype(np.int64).tobytes()
    width = index.code_size // 8
    serialised = spill.zeros(len(head) + 8 * (width + 1) * index.ntotal, np.uint8)
    serialised[: len(head)] = np.frombuffer(head, np.uint8)
    words = serialised[len(head) :].view(np.int64)
    starts, filled = (sizes.cumsum() - sizes) * (width + 1), np.zeros_like(sizes)
    for block in spill.blocks(len(cells), vectors, serialised):
        labels = cells[block].argsort(kind="stable")[(cells[block] < 0).sum() :] + block.start
        own = cells[labels]
        places = filled[own] + np.arange(len(own)) - own.searchsorted(own)
        codes = vectors[labels].astype(np.float16, copy=False).view(np.int64)
        words[(starts[own] + places * width)[:, None] + np.arange(width)] = codes
        words[starts[own] + sizes[own] * width + places] = labels
        filled += np.bincount(own, minlength=len(sizes))
    return serialised


class Searcher:
    def __init__(self, serialised: NDArray[np.uint8]) -> None:
        self._serialised = serialised  # FAISS reads it in place
        self._index = faiss.read_index(
            faiss.ZeroCopyIOReader(faiss.swig_ptr(serialised), serialised.size)
        )

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def search(self, queries: NDArray[Any], k: int, thorough: bool = False) -> tuple[Floats, Ints]:
        """Squared distances and labels. Where there are fewer than k: infinity and -1."""
        probes = self._index.d // (1 if thorough else _DIMENSIONS_PER_PROBE) + 1
        distances, labels = self._probe(queries, k, probes)
        short = (labels >= 0).sum(axis=1) < min(k, len(self))
        if short.any():
            distances[short], labels[short] = self._probe(queries[short], k, self._index.nlist)
        return np.where(labels < 0, np.float32(np.inf), distances), labels

    def _probe(self, queries: NDArray[Any], k: int, probes: int) -> tuple[Floats, Ints]:
        options = faiss.SearchParametersIVF(nprobe=probes)
        with _one_thread():
            distances, labels = self._index.search(queries.astype(np.float32), k, params=options)
        return distances, labels
