"""An open database, and what its methods share."""

from typing import Self

from shiftdb.api.given import PathLike
from shiftdb.predict.knowledge import Knowledge
from shiftdb.predict.predictor import Predictor
from shiftdb.store import schema
from shiftdb.store.connection import Store
from shiftdb.workers import Workers


class Opened:
    def __init__(
        self,
        url: PathLike | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        read_only: bool = False,
    ) -> None:
        self._workers = Workers(jobs, scheduler)
        self._store = Store(url, read_only=read_only)
        try:
            schema.ensure_current(self._store)
        except BaseException:
            self.close()
            raise
        self._knowledge = Knowledge(self._store)
        self._predictor = Predictor(self._knowledge)

    def __repr__(self) -> str:
        return f"<shiftdb database {self._store.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def ping(self) -> None:
        """Raises StoreError unless the database answers."""
        self._knowledge.snapshot()
