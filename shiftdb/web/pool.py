"""Worker processes that answer requests, each within a time budget.

RDKit cannot be interrupted and holds Python's lock, so only ending a process ends its work.
"""

import asyncio
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Concatenate, Literal, ParamSpec, TypeVar

import anyio
from anyio import to_process
from fastapi import Depends, HTTPException, Request

import shiftdb
from shiftdb._util.workers import leave_with_parent
from shiftdb.api import Database
from shiftdb.errors import InputError, ShiftDBError
from shiftdb.web.authentication import Curator, Reader
from shiftdb.web.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Access = Literal["public", "all", "write"]
"""Reading the public sources, reading every source, or editing."""

# So that a few slow requests leave room for the quick ones.
_MIN_DEFAULT_WORKERS = 4

log = logging.getLogger("shiftdb")


class Pool:
    """Runs functions of the database in processes that are started as they are needed."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self._seconds = settings, settings.timeout
        workers = settings.workers or max(os.cpu_count() or 1, _MIN_DEFAULT_WORKERS)
        self._turns = anyio.Semaphore(workers)
        self._processes = anyio.CapacityLimiter(workers + 1)  # one more for `warm_up`
        self._warming: asyncio.Task[None] | None = None

    async def run(
        self,
        access: Access,
        job: Callable[..., Result],
        arguments: tuple[Any, ...],
        options: dict[str, Any],
    ) -> Result:
        with anyio.move_on_after(self._seconds) as waiting:
            await self._turns.acquire()
        if waiting.cancelled_caught:
            raise HTTPException(503, "the service is busy; try again")
        try:
            with anyio.fail_after(self._seconds):
                return await self._in_worker(access, job, arguments, options)
        except TimeoutError:
            # The time may have gone into an index, which no request would ever get to finish.
            if not self._warming or self._warming.done():
                self._warming = asyncio.create_task(self.warm_up(("learned", "soap", "fchl")))
            saved = " (it may have been saved all the same: look first)" * (access == "write")
            raise InputError(
                f"the request was stopped after {self._seconds:g} s{saved}; ask for less at once, "
                "or use the library or the command line, which have no time limit"
            ) from None
        except anyio.BrokenWorkerProcess:
            log.error("A worker process died.")
            raise HTTPException(503, "the process that worked on this died; try again") from None
        finally:
            self._turns.release()

    async def warm_up(self, spaces: tuple[str, ...] = ()) -> None:
        """Start a worker and bring the indexes up to date, however long that takes."""
        accesses: list[Access] = ["all", "public"] if self.settings.public else ["all"]
        for access in accesses:
            with suppress(anyio.BrokenWorkerProcess, ShiftDBError):
                await self._in_worker(access, _make_indexes, (spaces,), {})

    async def _in_worker(
        self,
        access: Access,
        job: Callable[..., Result],
        arguments: tuple[Any, ...],
        options: dict[str, Any],
    ) -> Result:
        url = self.settings.curator_url if access == "write" else self.settings.url
        return await to_process.run_sync(
            _call, url, access, job, arguments, options, cancellable=True, limiter=self._processes
        )


@dataclass(frozen=True)
class Turn:
    """The pool, with the database as one caller may use it."""

    pool: Pool
    access: Access

    async def run(
        self,
        job: Callable[Concatenate[Database, Arguments], Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        return await self.pool.run(self.access, job, arguments, options)


async def _reading(request: Request, caller: Reader) -> Turn:
    return Turn(request.app.state.pool, "all" if caller.entitled else "public")


async def _writing(request: Request, _: Curator) -> Turn:
    return Turn(request.app.state.pool, "write")


Workers = Annotated[Turn, Depends(_reading)]
Writers = Annotated[Turn, Depends(_writing)]


def _call(
    url: str | None,
    access: Access,
    job: Callable[..., Result],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Result:
    _stay_with_parent()
    return job(_database(url, access), *arguments, **options)


@cache
def _stay_with_parent() -> None:
    leave_with_parent(os.getppid())


@cache
def _database(url: str | None, access: Access) -> Database:
    return shiftdb.open(url, jobs=1, read_only=access != "write", public=access == "public")


def _make_indexes(db: Database, spaces: tuple[str, ...]) -> None:
    db.predict("FCCP", couplings=True)  # it has each of the default nuclei
    db.search(similar="CCO")
    db.search("13C NMR δ 58.3, 18.4; 1H NMR δ 3.72, 1.25")
    computed = db.status().vectors if spaces else {}
    for space in filter(computed.get, spaces):
        with suppress(ShiftDBError):
            db.predict("FCCP", method=space)
