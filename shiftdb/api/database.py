"""The library's one entry object. Each method imports its job, so that predictions start soon."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from shiftdb._util.workers import Progress, Workers, silent
from shiftdb.api.couplings import Couplings
from shiftdb.api.inputs import Given, PathLike, each, single
from shiftdb.api.judging import Judging
from shiftdb.api.loading import Loading
from shiftdb.api.proposing import Proposing
from shiftdb.api.records import Records
from shiftdb.couplings.field import DEFAULT_MHZ
from shiftdb.errors import InputError
from shiftdb.index.cache import IndexCache
from shiftdb.nmr.nuclei import parse_nuclei
from shiftdb.nmr.results import Failure
from shiftdb.nmr.solvents import parse_solvent
from shiftdb.predict.arrays import ShiftArrays, arrays_of
from shiftdb.predict.predictor import Predictor, Request
from shiftdb.predict.results import Neighbour, Prediction
from shiftdb.predict.similar import nearest_environments
from shiftdb.store import schema, summary
from shiftdb.store.connection import Store
from shiftdb.store.findings import Finding
from shiftdb.store.public import PublicStore
from shiftdb.store.searching import Filters

if TYPE_CHECKING:
    from shiftdb.loaders.peaks.reader import CrossPeaks, Peaks
    from shiftdb.search.results import Hits
    from shiftdb.search.searcher import Searcher
    from shiftdb.solids.api import Solids


class Database(Judging, Proposing, Loading, Records):
    """An open knowledge base. `shiftdb.open` makes one, and describes its arguments.

    One object serves any number of threads, and sees other processes' changes at once. Only a
    `pathlib.Path` is read as a file of structures or peaks; text is always the thing itself.
    Bad input raises `InputError`, and every deliberate error derives from `ShiftDBError`.
    """

    def __init__(
        self,
        url: PathLike | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        read_only: bool = False,
        public: bool = False,
    ) -> None:
        public = public or os.environ.get("SHIFTDB_PUBLIC_ONLY", "") not in ("", "0")
        self._workers = Workers(jobs, scheduler)
        self._store = Store(url, read_only=read_only or public)
        try:
            schema.ensure_current(self._store)
        except BaseException:
            self.close()
            raise
        if public:
            self._store.close()
            self._store = PublicStore(url)
        self._index_cache = IndexCache(self._store)
        self._predictor = Predictor(self._index_cache)
        self._couplings = Couplings(self._index_cache)

    def __repr__(self) -> str:
        return f"<shiftdb database {self._store.name}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections to the database."""
        self._store.close()

    def ping(self) -> None:
        """Raise `StoreError` unless the database answers."""
        self._index_cache.snapshot()

    def predict(
        self,
        structure: Given,
        *,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        method: str = "auto",
        evidence: int = 3,
        couplings: bool = False,
        mhz: float = DEFAULT_MHZ,
    ) -> Prediction:
        """Predict the shifts of one structure.

        Args:
            structure: A SMILES, an InChI, a molblock, an RDKit molecule, or the Path of a file with
                one structure.
            nucleus: Such as `13C`, or several. The default is those that the network knows.
            solvent: Such as `CDCl3`; most spellings work.
            method: `auto`, or another of the methods in the manual.
            evidence: How many of the nearest stored atoms to give with each shift.
            couplings: Also give the coupling constants, and each shift's multiplicity.
            mhz: The spectrometer's 1H frequency, for multiplets and the simulated spectrum.

        Returns:
            Each shift with its 90% interval, and the measured atoms behind it.
        """
        request = Request.checked(nucleus, solvent, method, evidence)
        results = self._predictor.predict([single(structure, self._store)], request, self._workers)
        (result,) = self._couplings.added(results, couplings=couplings, mhz=mhz, evidence=evidence)
        if isinstance(result, Failure):
            raise InputError(result.error)
        return result

    def predict_many(
        self,
        structures: Iterable[Given] | Path,
        *,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        method: str = "auto",
        evidence: int = 0,
        couplings: bool = False,
        mhz: float = DEFAULT_MHZ,
    ) -> Iterator[Prediction | Failure]:
        """Predict the shifts of many structures, in bounded memory.

        Args:
            structures: Structures as for `predict`, or the Path of a file of them.
            nucleus: Such as `13C`, or several. The default is those that the network knows.
            solvent: Such as `CDCl3`; most spellings work.
            method: `auto`, or another of the methods in the manual.
            evidence: How many of the nearest stored atoms to give with each shift.
            couplings: Also give the coupling constants, and each shift's multiplicity.
            mhz: The spectrometer's 1H frequency, for multiplets and the simulated spectrum.

        Returns:
            A result for each, in input order. A bad structure gives a `Failure`.
        """
        request = Request.checked(nucleus, solvent, method, evidence)
        results = self._predictor.predict(each(structures, self._store), request, self._workers)
        return self._couplings.added(results, couplings=couplings, mhz=mhz, evidence=evidence)

    def predict_arrays(
        self,
        structures: Iterable[Given] | Path,
        *,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        method: str = "auto",
    ) -> ShiftArrays:
        """Predict the shifts of many structures, as columns.

        Args:
            structures: Structures as for `predict`, or the Path of a file of them.
            nucleus: Such as `13C`, or several. The default is those that the network knows.
            solvent: Such as `CDCl3`; most spellings work.
            method: `auto`, or another of the methods in the manual.

        Returns:
            The values that `predict_many` gives, as arrays; and the structures that are bad.
        """
        request = Request.checked(nucleus, solvent, method, 0)
        given = each(structures, self._store)
        return arrays_of(self._predictor.answers(given, request, self._workers))

    def neighbours(
        self,
        structure: Given,
        atom: int | str,
        *,
        nucleus: str | None = None,
        space: str = "learned",
        k: int = 10,
    ) -> list[Neighbour]:
        """Find the measured atoms whose environments are nearest to one atom.

        Args:
            structure: A SMILES, an InChI, a molblock, an RDKit molecule, or the Path of a file with
                one structure.
            atom: An index from 0, or a label from 1: `C4`, or `H4` for its protons.
            nucleus: Such as `13C`. The default is the atom's own.
            space: `learned`, `soap`, `fchl` or `hose`: where distance is measured.
            k: How many to give.

        Returns:
            The stored atoms, nearest first.
        """
        return nearest_environments(
            self._index_cache, single(structure, self._store), atom, nucleus, space, k
        )

    def search(
        self,
        peaks: "Peaks | None" = None,
        *,
        peaks_1h: "Peaks | None" = None,
        hsqc: "CrossPeaks | None" = None,
        partial: bool = False,
        mixture: bool = False,
        substructure: str | None = None,
        similar: Given | None = None,
        formula: str | None = None,
        name: str | None = None,
        identifier: str | None = None,
        hose: str | None = None,
        text: str | None = None,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        source: str | Sequence[str] | None = None,
        limit: int | None = None,
    ) -> "Hits":
        """Find the stored compounds that meet every criterion.

        Args:
            peaks: Text, numbers, or the Path of a list or of a recorded spectrum. A list without a
                heading is 13C.
            peaks_1h: The same for protons.
            hsqc: Cross peaks: text, the Path of a table, or `[[13C, 1H, sign], ...]`.
            partial: The peaks are only some of the compound's.
            mixture: The peaks are those of several compounds.
            substructure: A SMARTS. Mark an atom, as in `[CH3:1]Oc`, to get its shifts.
            similar: A structure to rank by Tanimoto similarity to.
            formula: Such as `C9H8O4`, in any order.
            name: Part of a name or synonym, in any case.
            identifier: A source's identifier, an InChIKey, or its first block.
            hose: A HOSE code of any radius.
            text: Part of anything that a record says, in any case; `doi=10.1021` for one field.
            nucleus: Only compounds with a usable spectrum of this nucleus, or of one of these.
            solvent: Only spectra in this solvent.
            source: Only this collection, or these.
            limit: The most hits to give. The default is 20 for peaks and `similar`, else all.

        Returns:
            The hits, best first.
        """
        from shiftdb.loaders.peaks.reader import read_peaks
        from shiftdb.search.criteria import Criteria

        has_peaks = any(given is not None for given in (peaks, peaks_1h, hsqc))
        listed = read_peaks(peaks, peaks_1h, solvent, hsqc) if has_peaks else None
        like = None if similar is None else single(similar, self._store)
        criteria = Criteria(
            peaks=listed,
            partial=partial,
            mixture=mixture,
            substructure=substructure,
            similar=like,
            formula=formula,
            name=name,
            identifier=identifier,
            hose=hose,
            text=text,
        )
        filters = Filters(parse_nuclei(nucleus), parse_solvent(solvent), source)
        return self._searcher.search(criteria, filters, limit)

    @cached_property
    def _searcher(self) -> "Searcher":
        from shiftdb.search.searcher import Searcher

        return Searcher(self._index_cache)

    @cached_property
    def solids(self) -> "Solids":
        """The methods for periodic structures: `ingest`, `train`, `predict` and `evaluate`."""
        from shiftdb.solids.api import Solids

        return Solids(self._store, self._workers)

    def sources(self) -> dict[str, int]:
        """Count the spectra of each collection."""
        with self._store.transaction() as tx:
            return summary.sources(tx)

    def audit(
        self,
        *,
        nucleus: str | Sequence[str] | None = None,
        source: str | Sequence[str] | None = None,
        progress: Progress = silent,
    ) -> list[Finding]:
        """Compare each stored spectrum with predictions that never saw its skeleton.

        Args:
            nucleus: `13C` or `1H`. The default is both.
            source: Only this collection, or these.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            The suspect spectra, worst first. They are also written to the table `finding`.
        """
        from shiftdb.curate.audit import audit

        names: Sequence[str | None] = [source] if isinstance(source, str) else source or (None,)
        findings = [
            finding
            for name in dict.fromkeys(names)
            for finding in audit(self._index_cache, parse_nuclei(nucleus), name, progress)
        ]
        return sorted(findings, key=lambda finding: (-finding.score, finding.spectrum_id))

    def export(
        self, file: PathLike, *, source: str | Sequence[str] | None = None, overwrite: bool = False
    ) -> int:
        """Write the accepted spectra, with their edits.

        Args:
            file: Named `*.sd`, `*.nmredata.sdf` or `*.csv`, with or without `.gz`.
            source: Only this collection, or these. The default is the public ones.
            overwrite: Replace the file if it exists.

        Returns:
            The number of records.
        """
        from shiftdb.curate.export import export

        return export(self._store, Path(file), source, overwrite)
