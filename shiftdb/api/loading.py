"""The methods of `Database` that load spectra, and derive and fit what follows from them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shiftdb._util.workers import Progress, silent
from shiftdb.api.base import Base
from shiftdb.api.inputs import PathLike, Rows
from shiftdb.errors import InputError
from shiftdb.features.hose import HOSE_VERSION
from shiftdb.index.cache import check_codes
from shiftdb.nmr.credit import NMRSHIFTDB2
from shiftdb.predict.catalogue import VECTOR_SPACES
from shiftdb.predict.predictor import Request
from shiftdb.store import vectors
from shiftdb.store.revisions import loading

if TYPE_CHECKING:
    from shiftdb.dft.scaling import Tms
    from shiftdb.ingest.batch import IngestReport
    from shiftdb.ingest.status import Status
    from shiftdb.nmr.assignments import AssignedSpectrum
    from shiftdb.training.evaluate import Evaluation
    from shiftdb.training.train import Fitted


class Loading(Base):
    def ingest(
        self,
        files: PathLike | Iterable[PathLike] | Rows,
        *,
        source: str | None = None,
        columns: Mapping[str, str] | None = None,
        author: str | None = None,
        level: str | None = None,
        tms: "Tms | None" = None,
        with_3d: bool = True,
        progress: Progress = silent,
    ) -> list["IngestReport"]:
        """Load spectra, and derive their codes, vectors and indexes.

        It commits in chunks, so the same call resumes one that was stopped.

        Args:
            files: One or several. `"nmrshiftdb2"` stands for the official dump, and a folder for
                its structures and raw spectra. Or a DataFrame, a dict or several, with keys such
                as `id`, `smiles` and `13C NMR`. Unassigned spectra are assigned automatically.
            source: A name for the collection.
            columns: For a heading of the input, the one to read it as: `{"carbon": "13C NMR"}`.
            author: Who is loading them. It is kept with each new record.
            level: The level of theory, to store the shifts as computed.
            tms: The Path of an output for TMS, or its 13C and 1H shieldings.
            with_3d: Also derive conformers, with their SOAP and FCHL vectors.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            A report for each file.
        """
        from shiftdb.ingest import inputs
        from shiftdb.ingest.batch import load_batch
        from shiftdb.ingest.review import reviewed
        from shiftdb.loaders.calculations.reader import is_output

        paths, rows = inputs.paths_or_rows(
            files, lambda name: _download(progress) if name == NMRSHIFTDB2 else Path(name)
        )
        if level is not None or tms is not None or any(map(is_output, paths)):
            from shiftdb.dft.records import computed_batches

            if rows is not None:
                raise InputError("computed shifts are read from files, not from rows")
            batches = computed_batches(paths, source, level, tms)
        elif rows is not None:
            batches = [inputs.batch_of_rows(rows, source, columns)]
        else:
            batches = [inputs.batch_of_file(path, source, columns) for path in paths]
        check_codes(self._index_cache.snapshot().stamp)
        loaded = [load_batch(self._store, b, self._workers, progress, author) for b in batches]
        self._derive(with_3d, progress)
        return [reviewed(self._store, one) for one in loaded]

    def preview(self, row: Mapping[str, Any]) -> list["AssignedSpectrum"]:
        """Assign one record's unassigned spectra as `ingest` would, and store nothing.

        Args:
            row: With `smiles`, and spectra under keys such as `13C NMR`.

        Returns:
            The assignment of each spectrum, with the atoms in the order of the input.
        """
        from shiftdb.ingest.assigning import preview
        from shiftdb.loaders.records.reader import raw_rows

        return preview(self._index_cache, list(raw_rows(row)))

    def rebuild(
        self, *, afresh: bool = False, with_3d: bool = True, progress: Progress = silent
    ) -> None:
        """Finish the derived data, and make the indexes anew.

        Args:
            afresh: Redo the codes and vectors too.
            with_3d: Also derive conformers, with their SOAP and FCHL vectors.
            progress: Called with a stage's name, the work done, and the total if it is known.
        """
        from shiftdb.ingest import derive

        if afresh or self._index_cache.snapshot().stamp.hose_version != HOSE_VERSION:
            derive.rewrite_codes(self._store, self._workers, progress)
            with loading(self._store) as tx:
                for name in VECTOR_SPACES if with_3d else ["learned"]:
                    vectors.drop(tx, name)
        self._index_cache.forget()
        self._derive(with_3d, progress)

    def add_3d(self, *, progress: Progress = silent) -> None:
        """Derive the conformers, SOAP and FCHL vectors that `with_3d=False` left out.

        Args:
            progress: Called with a stage's name, the work done, and the total if it is known.
        """
        from shiftdb.ingest import derive

        derive.geometric_stage(self._index_cache, self._workers, progress)

    def status(self) -> "Status":
        """Count what is stored, and name what is stale."""
        from shiftdb.ingest.status import status_of

        return status_of(self._index_cache)

    def evaluate(
        self,
        file: PathLike | None = None,
        *,
        methods: Sequence[str] = (),
        nucleus: str | Sequence[str] | None = None,
        progress: Progress = silent,
    ) -> "Evaluation":
        """Measure the methods' accuracy and coverage.

        Args:
            file: Assigned spectra. Without it, stored molecules are predicted with their own
                skeleton left out.
            methods: Their names. The default is all that can answer, except `geometry`.
            nucleus: Such as `13C`, or several. The default is all.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            The figures, by method, nucleus and class of atom.
        """
        from shiftdb.training.evaluate import evaluate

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
        """Fit models to this database, and store them in it.

        Args:
            parts: Among `encoder`, `trees` and `calibration`. The default is the last two.
            from_scratch: Train a new encoder instead of fine-tuning the present one.
            epochs: How long the encoder trains.
            seed: Of the encoder's random numbers.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            What was fitted.
        """
        from shiftdb.training import train as training

        options = training.EncoderOptions(from_scratch, epochs, seed)
        names = [parts] if isinstance(parts, str) else parts or training.DEFAULT_PARTS
        return training.train(self._index_cache, names, options, self._workers, progress)

    def reset_models(self, *, progress: Progress = silent) -> None:
        """Drop the models that `train` fitted, and use the shipped ones.

        Args:
            progress: Called with a stage's name, the work done, and the total if it is known.
        """
        from shiftdb.training import train as training

        training.reset(self._index_cache, self._workers, progress)


def _download(progress: Progress) -> Path:
    from shiftdb.loaders.records.download import nmrshiftdb2_dump

    return nmrshiftdb2_dump(progress)
