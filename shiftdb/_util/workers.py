"""Running a pure function over chunks of work, in order and in bounded memory."""

import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from itertools import chain, islice
from typing import TypeVar

from shiftdb.errors import InputError, ShiftDBError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, the work done so far, and the total if it is known."""

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS, _WATCH_SECONDS = 10, 0.5


def silent(stage: str, done: int, total: int | None) -> None:
    """Show no progress."""


def leave_with_parent(parent: int) -> None:
    """End this worker once its parent is gone: one that was killed cannot tell it to."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_SECONDS)
        os._exit(1)

    if os.name == "posix":  # elsewhere an orphan keeps its parent's number
        threading.Thread(target=watch, daemon=True).start()


def chunks(
    items: Iterable[Item], limit: int, size: Callable[[Item], int] = lambda _: 1
) -> Iterator[list[Item]]:
    """Yields lists whose sizes add up to about `limit`, also the last before an input error."""
    chunk, total = [], 0
    try:
        for item in items:
            chunk.append(item)
            total += size(item)
            if total >= limit:
                yield chunk
                chunk, total = [], 0
    except InputError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """The number of local processes; by default one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose workers then do the work instead."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError("jobs must be at least 1")

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], *, fewest: int = 2
    ) -> Iterator[Result]:
        """Yields the function's results in order. Under `fewest` items, no process is started.

        An input error is raised after the results of the items before it.
        """
        errors: list[InputError] = []
        items = _until_error(items, errors)
        first = list(islice(items, fewest))
        if self.scheduler and first:
            from shiftdb._util.cluster import cluster

            with cluster(self.scheduler, function) as (executor, slots, remote):
                yield from _in_parallel(executor, slots, remote, chain(first, items))
        elif len(first) < fewest or self.count() == 1:
            yield from map(function, chain(first, items))
        else:
            yield from _in_parallel(self._executor(), self.count(), function, chain(first, items))
        if errors:
            raise errors[0]

    def count(self) -> int:
        import loky

        return self.jobs or int(loky.cpu_count())

    def _executor(self) -> Executor:
        # loky spawns without importing the caller's script, so that needs no __main__ guard.
        import loky

        # It renews a worker that has grown, as one that loads a model does; that is no fault.
        warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
        executor: Executor = loky.get_reusable_executor(
            self.count(),
            timeout=_IDLE_SECONDS,
            env=_ONE_THREAD,
            initializer=leave_with_parent,
            initargs=(os.getpid(),),
        )
        return executor


def in_new_process(function: Callable[..., Result], *arguments: object) -> Result:
    """Run one call in a worker, which shares no library's threads with this process."""
    return Workers(1)._executor().submit(function, *arguments).result()


def _in_parallel(
    executor: Executor, slots: int, function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(executor.submit(function, item))
            if len(running) >= 3 * slots:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    except BrokenExecutor as error:
        raise ShiftDBError(
            "a worker process died, perhaps for lack of memory; run the command again to go on"
        ) from error
    finally:
        for future in running:
            future.cancel()


def _until_error(items: Iterable[Item], errors: list[InputError]) -> Iterator[Item]:
    try:
        yield from items
    except InputError as error:
        errors.append(error)
