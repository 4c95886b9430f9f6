"""The methods that only read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shiftdb.api.given import Given, PathLike, each, listed_out, single
from shiftdb.api.opened import Opened
from shiftdb.errors import InputError
from shiftdb.loaders.cases import case_lines, parse_case
from shiftdb.loaders.peaklist import Peaks, read_peaks
from shiftdb.loaders.quantum_output import MOST_FILES, is_output
from shiftdb.predict.predictor import Request
from shiftdb.predict.similar import nearest_environments
from shiftdb.records import parse_nuclei
from shiftdb.results import Failure, Neighbour, Prediction
from shiftdb.solvents import parse_solvent
from shiftdb.store.searching import Filters
from shiftdb.verdicts import Verdict

if TYPE_CHECKING:
    from shiftdb.quantum.scaling import Tms
    from shiftdb.search.searcher import Hit, Searcher

RANKED_HITS = 20


class Asking(Opened):
    def predict(
        self,
        structure: Given,
        *,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        method: str = "auto",
        evidence: int = 3,
    ) -> Prediction:
        """Shifts with 90% intervals, and the `evidence` nearest measured atoms behind each."""
        request = Request.checked(nucleus, solvent, method, evidence)
        (result,) = self._predictor.predict([single(structure)], request, self._workers)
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
    ) -> Iterator[Prediction | Failure]:
        """In input order and in bounded memory. A bad structure gives a Failure."""
        request = Request.checked(nucleus, solvent, method, evidence)
        return self._predictor.predict(each(structures), request, self._workers)

    def neighbours(
        self,
        structure: Given,
        atom: int | str,
        *,
        nucleus: str | None = None,
        space: str = "learned",
        k: int = 10,
    ) -> list[Neighbour]:
        """The k nearest measured atoms. `atom` is an index from 0, or a label: `C4`, `H4`."""
        return nearest_environments(self._knowledge, single(structure), atom, nucleus, space, k)

    def verify(
        self,
        candidates: Given | Iterable[Given],
        peaks: Peaks | None = None,
        *,
        peaks_1h: Peaks | None = None,
        solvent: str | None = None,
        space: str = "learned",
        stereoisomers: bool = False,
        evidence: int = 3,
        level: str | None = None,
        tms: "Tms | None" = None,
        reference: str | None = None,
        assigned: bool = False,
    ) -> Verdict:
        """DP5 and DP4 for each candidate. Peaks are text, numbers, or a Path to a list or a
        recorded spectrum. The last four options are for Paths to quantum chemistry outputs."""
        from shiftdb.verify.verifier import verify  # here, as SciPy is slow to import

        given = list(islice(listed_out(candidates), MOST_FILES + 1))
        listed = read_peaks(peaks, peaks_1h, solvent)
        if assigned or (level, tms, reference) != (None,) * 3 or any(map(is_output, given)):
            from shiftdb.pipeline.computed_reference import find_reference
            from shiftdb.verify.computed import verify_computed

            if stereoisomers or space != "learned":
                raise InputError("--stereoisomers and --space are for structures, not for outputs")
            find = partial(find_reference, self._knowledge, self._workers, reference)
            return verify_computed(given, listed, find, level=level, tms=tms, assigned=assigned)
        return verify(
            self._predictor,
            each(given),
            listed,
            space=space,
            stereoisomers=stereoisomers,
            evidence=evidence,
            workers=self._workers,
        )

    def verify_cases(
        self,
        file: PathLike,
        *,
        solvent: str | None = None,
        space: str = "learned",
        stereoisomers: bool = False,
    ) -> Iterator[Verdict | Failure]:
        """One verdict for each line of a JSON Lines file. A bad case gives a Failure."""
        for index, line in enumerate(case_lines(Path(file))):
            case = None
            try:
                case = parse_case(line, index)
                verdict = self.verify(
                    case.candidates,
                    case.peaks,
                    peaks_1h=case.protons,
                    solvent=case.solvent or solvent,
                    space=space,
                    stereoisomers=stereoisomers,
                    evidence=0,
                )
            except InputError as error:
                yield Failure(index, str(error), case.id if case else None)
            else:
                yield replace(verdict, id=case.id)

    def search(
        self,
        peaks: Peaks | None = None,
        *,
        peaks_1h: Peaks | None = None,
        partial: bool = False,
        substructure: str | None = None,
        similar: Given | None = None,
        formula: str | None = None,
        name: str | None = None,
        identifier: str | None = None,
        hose: str | None = None,
        nucleus: str | Sequence[str] | None = None,
        solvent: str | None = None,
        source: str | None = None,
        limit: int | None = None,
    ) -> list["Hit"]:
        """Compounds that meet every criterion: the best 20 by peaks or similarity, else all."""
        from shiftdb.search.searcher import Criteria

        listed = (
            None if peaks is None and peaks_1h is None else read_peaks(peaks, peaks_1h, solvent)
        )
        # A DEPT spectrum lacks the carbons without protons.
        partial = partial or bool(listed and listed.trace and listed.trace.hydrogens_shown)
        like = None if similar is None else single(similar)
        criteria = Criteria(listed, partial, substructure, like, formula, name, identifier, hose)
        if limit is None and (listed or like is not None):
            limit = RANKED_HITS
        filters = Filters(parse_nuclei(nucleus), parse_solvent(solvent), source)
        return self._searcher.search(criteria, filters, limit)

    @cached_property
    def _searcher(self) -> "Searcher":
        from shiftdb.search.searcher import Searcher

        return Searcher(self._knowledge)
