"""The methods of `Database` that judge structures against a spectrum."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from shiftdb._util.workers import Progress, silent
from shiftdb.api.base import Base
from shiftdb.api.inputs import Given, PathLike, Rows, each, listed_out
from shiftdb.errors import InputError
from shiftdb.nmr.results import Failure
from shiftdb.nmr.solvents import parse_solvent

if TYPE_CHECKING:
    from shiftdb.dft.compute.results import Computation
    from shiftdb.dft.scaling import Tms
    from shiftdb.loaders.peaks.reader import CrossPeaks, Peaks
    from shiftdb.verify.results import Verdict
    from shiftdb.verify.review import Review


class Judging(Base):
    def verify(
        self,
        candidates: Given | Iterable[Given],
        peaks: "Peaks | None" = None,
        *,
        peaks_1h: "Peaks | None" = None,
        hsqc: "CrossPeaks | None" = None,
        solvent: str | None = None,
        space: str = "learned",
        stereoisomers: bool = False,
        evidence: int = 3,
        level: str | None = None,
        tms: "Tms | None" = None,
        reference: str | None = None,
        assigned: bool = False,
    ) -> "Verdict":
        """Judge candidate structures against a spectrum.

        Args:
            candidates: Structures as for `predict`, or Paths of quantum chemistry outputs or of
                folders of them.
            peaks: Text, numbers, or the Path of a list or of a recorded spectrum. A list without a
                heading is 13C.
            peaks_1h: The same for protons.
            hsqc: Cross peaks: text, the Path of a table, or `[[13C, 1H, sign], ...]`.
            solvent: Overrides the one that the peaks name.
            space: `learned`, `soap` or `fchl`: where the atoms that size the errors are looked for.
            stereoisomers: Judge each candidate's diastereomers.
            evidence: How many of the nearest stored atoms to give with each shift.
            level: The level of theory, where outputs hold several.
            tms: The Path of an output for TMS, or its 13C and 1H shieldings.
            reference: For outputs: a level of theory whose stored errors DP5 is to borrow.
            assigned: For outputs: the peaks' labels are their atom numbers, from 1.

        Returns:
            For each candidate in input order: a verdict with its reasons, DP5, DP4, the form that
            fitted, and the assignment.
        """
        from shiftdb.loaders.calculations.reader import MAX_FILES, is_output
        from shiftdb.loaders.peaks.reader import read_peaks
        from shiftdb.verify.verifier import verify  # here, as SciPy is slow to import

        given = list(islice(listed_out(candidates), MAX_FILES + 1))
        listed = read_peaks(peaks, peaks_1h, solvent, hsqc)
        if assigned or (level, tms, reference) != (None,) * 3 or any(map(is_output, given)):
            from shiftdb.dft.reference_set import find_reference
            from shiftdb.dft.verifier import verify_computed

            if stereoisomers or space != "learned":
                raise InputError("stereoisomers and space are for structures, not for outputs")
            find = partial(find_reference, self._index_cache, self._workers, reference)
            return verify_computed(given, listed, find, level=level, tms=tms, assigned=assigned)
        return verify(
            self._predictor,
            each(given, self._store),
            listed,
            space=space,
            stereoisomers=stereoisomers,
            evidence=evidence,
            workers=self._workers,
        )

    def verify_cases(
        self,
        file: PathLike | Rows,
        *,
        solvent: str | None = None,
        space: str = "learned",
        stereoisomers: bool = False,
    ) -> Iterator["Verdict | Failure"]:
        """Judge a batch of cases.

        Args:
            file: JSON Lines, each with `id`, `candidates` and peaks; or a file as for `review`.
                Or the same as a DataFrame, a dict or several.
            solvent: For the cases that name none.
            space: `learned`, `soap` or `fchl`: where the atoms that size the errors are looked for.
            stereoisomers: Judge each candidate's diastereomers.

        Returns:
            A result for each, in input order. A bad case gives a `Failure`.
        """
        from shiftdb.verify.batch import verdicts_on

        judge = partial(self.verify, space=space, stereoisomers=stereoisomers, evidence=0)
        return verdicts_on(
            Path(file) if isinstance(file, str | os.PathLike) else file, solvent, judge
        )

    def review(
        self,
        file: PathLike,
        *,
        solvent: str | None = None,
        space: str = "learned",
        stereoisomers: bool = False,
    ) -> "Review":
        """Judge every compound of a paper, and put the doubtful ones first.

        Args:
            file: A table or an SD file of structures, with their paragraphs under headings such
                as `13C NMR` and `1H NMR`.
            solvent: For the compounds that name none.
            space: `learned`, `soap` or `fchl`: where the atoms that size the errors are looked for.
            stereoisomers: Judge each compound's diastereomers.

        Returns:
            The verdicts, the least probable first, and the compounds that could not be read.
        """
        from shiftdb.verify.review import Review

        return Review.of(
            self.verify_cases(file, solvent=solvent, space=space, stereoisomers=stereoisomers)
        )

    def compute(
        self,
        structures: Given | Iterable[Given],
        out: PathLike,
        *,
        program: str,
        level: str,
        optimise: str | None = None,
        energy: str | None = None,
        solvent: str | None = None,
        stereoisomers: bool = False,
        peaks: "Peaks | None" = None,
        peaks_1h: "Peaks | None" = None,
        keep_all: bool = False,
        conformers: int = 50,
        window: float = 20.0,
        ranking: str | None = None,
        keep_geometry: bool = False,
        tms: bool = True,
        cores: int = 1,
        memory: int = 2000,
        executable: PathLike | None = None,
        write_only: bool = False,
        dry_run: bool = False,
        skip_failed: bool = False,
        progress: Progress = silent,
    ) -> "Computation":
        """Search conformers and compute their shieldings by DFT. The same call resumes.

        Args:
            structures: The candidates, as for `predict`.
            out: The folder for the jobs, which `verify` and `ingest` then read.
            program: `nwchem`, `orca` or `gaussian`.
            level: `dp5`, `dp4+`, or the shieldings' level of theory, such as `B3LYP/6-31G(d)`.
            optimise: The level for geometries, or `none`. The default is the preset's, else none.
            energy: The level for the weights' energies, likewise.
            solvent: Such as `CDCl3`. The default is that of the peaks, else the gas phase.
            stereoisomers: Compute each candidate's diastereomers.
            peaks: A spectrum as for `verify`. The candidates that the network rules out are left
                out, and the others are judged at the end.
            peaks_1h: The same for protons.
            keep_all: Compute even those that the network rules out.
            conformers: The most to compute for one candidate.
            window: Conformers further above the lowest than this, in kJ/mol, are dropped.
            ranking: `xtb` or `mmff`: whose energies choose the conformers. The default is `xtb` if
                it is installed.
            keep_geometry: Take the structures' own 3D coordinates, without a search.
            tms: Also compute TMS.
            cores: For each job.
            memory: In MB, for each core.
            executable: The program's file, if it is not on PATH.
            write_only: Write the inputs that can be written, and run nothing.
            dry_run: Only count the jobs and estimate their cost.
            skip_failed: Go on without the conformers whose jobs fail. Verdicts then name them.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            The candidates, the state of each job, and with peaks the verdict.
        """
        from shiftdb.dft.compute.driver import Options, compute

        options = Options(
            program=program,
            level=level,
            optimise=optimise,
            energy=energy,
            solvent=parse_solvent(solvent),
            stereoisomers=stereoisomers,
            keep_all=keep_all,
            conformers=conformers,
            window=window,
            ranking=ranking,
            keep_geometry=keep_geometry,
            tms=tms,
            cores=cores,
            memory=memory,
            executable=None if executable is None else os.fspath(executable),
            write_only=write_only,
            dry_run=dry_run,
            skip_failed=skip_failed,
        )
        has_peaks = peaks is not None or peaks_1h is not None
        judge = partial(self.verify, peaks=peaks, peaks_1h=peaks_1h, solvent=solvent)
        given = each(structures, self._store)
        return compute(
            given, Path(out), options, judge if has_peaks else None, self._workers, progress
        )
