"""What the parts of `Database` share."""

from shiftdb._util.workers import Progress, Workers
from shiftdb.index.cache import IndexCache
from shiftdb.predict.predictor import Predictor
from shiftdb.store.connection import Store


class Base:
    _store: Store
    _index_cache: IndexCache
    _predictor: Predictor
    _workers: Workers

    def _derive(self, with_3d: bool, progress: Progress) -> None:
        from shiftdb.ingest import derive

        derive.quick_stages(self._index_cache, self._workers, progress)
        if with_3d:
            derive.geometric_stage(self._index_cache, self._workers, progress)
