"""The methods that load, curate and train. Each imports its job, so that predictions start soon."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from shiftdb.api.given import PathLike
from shiftdb.api.opened import Opened
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.loaders.quantum_output import is_output
from shiftdb.predict.knowledge import check_codes
from shiftdb.predict.methods import SPACE_OF
from shiftdb.predict.predictor import Request
from shiftdb.records import NMRSHIFTDB2, parse_nuclei
from shiftdb.store import summary, vectors
from shiftdb.store.edits import Undone, undo
from shiftdb.store.findings import Finding, apply_finding
from shiftdb.store.revisions import loading
from shiftdb.workers import Progress, silent

if TYPE_CHECKING:
    from shiftdb.pipeline.evaluate import Evaluation
    from shiftdb.pipeline.ingest import IngestReport
    from shiftdb.pipeline.status import Status
    from shiftdb.pipeline.train import Fitted
    from shiftdb.quantum.scaling import Tms

log = logging.getLogger("shiftdb")


class Keeping(Opened):
    def ingest(
        self,
        files: PathLike | Iterable[PathLike],
        *,
        source: str | None = None,
        level: str | None = None,
        tms: "Tms | None" = None,
        with_3d: bool = True,
        progress: Progress = silent,
    ) -> list["IngestReport"]:
        """Load assigned spectra and derive everything. `"nmrshiftdb2"` is the official dump.

        With a `level` of theory, or from a program's outputs, the shifts are stored as computed.
        """
        from shiftdb.pipeline.ingest import Batch, ingest_batch

        names = [files] if isinstance(files, str | os.PathLike) else list(files)
        paths = [_download(progress) if name == NMRSHIFTDB2 else Path(name) for name in names]
        if level is not None or tms is not None or any(map(is_output, paths)):
            from shiftdb.pipeline.computed_records import computed_batches

            batches = computed_batches(paths, source, level, tms)
        else:
            batches = [Batch.of_file(path, source) for path in paths]
        check_codes(self._knowledge.snapshot().stamp)
        reports = [ingest_batch(self._store, batch, self._workers, progress) for batch in batches]
        self._derive(with_3d, progress)
        return reports

    def rebuild(
        self, *, afresh: bool = False, with_3d: bool = True, progress: Progress = silent
    ) -> None:
        """Finish derived data and make the indexes anew. `afresh` redoes codes and vectors too."""
        from shiftdb.pipeline import derive

        if afresh or self._knowledge.snapshot().stamp.hose_version != HOSE_VERSION:
            derive.rewrite_codes(self._store, self._workers, progress)
            with loading(self._store) as tx:
                for name in set(SPACE_OF.values()) if with_3d else ["learned"]:
                    vectors.drop(tx, name)
        self._knowledge.forget()
        self._derive(with_3d, progress)

    def _derive(self, with_3d: bool, progress: Progress) -> None:
        from shiftdb.pipeline import derive

        derive.learned_stage(self._knowledge, self._workers, progress)
        derive.fingerprint_stage(self._store, self._workers, progress)
        if with_3d:
            self.add_3d(progress=progress)

    def add_3d(self, *, progress: Progress = silent) -> None:
        """Derive the conformers, SOAP and FCHL vectors that `with_3d=False` left out."""
        from shiftdb.pipeline import derive

        log.info("The database answers now. The 3D stage can be stopped and resumed.")
        derive.geometric_stage(self._knowledge, self._workers, progress)

    def status(self) -> "Status":
        from shiftdb.pipeline.status import status_of

        return status_of(self._knowledge)

    def sources(self) -> dict[str, int]:
        """Each named collection, with its number of spectra."""
        with self._store.transaction() as tx:
            return summary.sources(tx)

    def audit(
        self,
        *,
        nucleus: str | Sequence[str] | None = None,
        source: str | None = None,
        progress: Progress = silent,
    ) -> list[Finding]:
        """Suspect spectra, worst first. They are also written to the table `finding`."""
        from shiftdb.pipeline.audit import audit

        return audit(self._knowledge, parse_nuclei(nucleus), source, progress)

    def apply_finding(self, spectrum_id: int) -> str:
        """Make the repair that the last audit proposed. Returns its explanation."""
        return apply_finding(self._store, spectrum_id)

    def undo(self, change_id: int | None = None) -> list[Undone]:
        """Take back a change of `edit_history`; by default the latest still in effect."""
        return undo(self._store, change_id)

    def export(self, file: PathLike, *, source: str | None = None, overwrite: bool = False) -> int:
        """Write `*.sd`, `*.nmredata.sdf` or `*.csv`. Returns the number of records."""
        from shiftdb.pipeline.export import export

        return export(self._store, Path(file), source, overwrite)

    def evaluate(
        self,
        file: PathLike | None = None,
        *,
        methods: Sequence[str] = (),
        nucleus: str | Sequence[str] | None = None,
        progress: Progress = silent,
    ) -> "Evaluation":
        """Compare methods on an assigned file; without one, cross-validate by skeleton."""
        from shiftdb.pipeline.evaluate import evaluate

        requests = [Request.checked(nucleus, None, method, 0) for method in methods or ["auto"]]
        path = Path(file) if file else None
        return evaluate(self._predictor, path, methods, requests[0], self._workers, progress)

    def train(
        self,
        parts: Sequence[str] | None = None,
        *,
        from_scratch: bool = False,
        epochs: int | None = None,
        seed: int = 0,
        progress: Progress = silent,
    ) -> list["Fitted"]:
        """Fit `encoder`, `trees` or `calibration` to this database."""
        from shiftdb.pipeline import train as training

        options = training.EncoderOptions(from_scratch, epochs, seed)
        names = [parts] if isinstance(parts, str) else parts or training.DEFAULT_PARTS
        return training.train(self._knowledge, names, options, self._workers, progress)

    def reset_models(self, *, progress: Progress = silent) -> None:
        """Drop the models that `train` fitted, and use the shipped ones."""
        from shiftdb.pipeline import train as training

        training.reset(self._knowledge, self._workers, progress)


def _download(progress: Progress) -> Path:
    from shiftdb.loaders.download import nmrshiftdb2_dump

    return nmrshiftdb2_dump(progress)
