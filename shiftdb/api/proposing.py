"""The methods of `Database` that search for the structure that a spectrum belongs to."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from shiftdb._util.workers import Progress, silent
from shiftdb.api.base import Base
from shiftdb.api.inputs import Given, PathLike, Rows, single
from shiftdb.chem.parse import as_molecule
from shiftdb.nmr.results import Failure

if TYPE_CHECKING:
    from shiftdb.loaders.peaks.reader import CrossPeaks, Peaks
    from shiftdb.propose.results import Proposals


class Proposing(Base):
    def propose(
        self,
        peaks: "Peaks | None" = None,
        *,
        start: Given | None = None,
        formula: str | None = None,
        peaks_1h: "Peaks | None" = None,
        hsqc: "CrossPeaks | None" = None,
        solvent: str | None = None,
        require: str | Sequence[str] = (),
        forbid: str | Sequence[str] = (),
        seconds: float = 20,
        steps: int | None = None,
        seed: int = 0,
        limit: int = 10,
        progress: Progress = silent,
    ) -> "Proposals":
        """Search for the constitutions that fit a spectrum.

        Args:
            peaks: Text, numbers, or the Path of a list or of a recorded spectrum. A list without a
                heading is 13C.
            start: The structure that was expected, as for `predict`. Without `formula`, its
                formula may change a little.
            formula: That of the neutral molecule, such as `C9H8O4`.
            peaks_1h: The same as `peaks`, for protons.
            hsqc: Cross peaks: text, the Path of a table, or `[[13C, 1H, sign], ...]`.
            solvent: Overrides the one that the peaks name.
            require: A SMARTS that every proposal must have, or several.
            forbid: The same that none may have.
            seconds: The processor time to spend, on all cores together.
            steps: Take exactly so many steps instead, which gives the same answer every time.
            seed: Of the random numbers.
            limit: The most proposals to give.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            The proposals, likeliest first, each with its probability and its difference from the
            start; and the parts that are settled.
        """
        from shiftdb.loaders.peaks.reader import read_peaks
        from shiftdb.propose.beginning import Question
        from shiftdb.propose.constraints import Constraints
        from shiftdb.propose.proposer import Budget, propose

        question = Question(
            peaks=read_peaks(peaks, peaks_1h, solvent, hsqc),
            start=None if start is None else as_molecule(single(start, self._store)),
            formula=formula,
            constraints=Constraints.checked(require, forbid),
        )
        budget = Budget(seconds, steps, seed)
        return propose(
            self._predictor, question, budget, limit=limit, workers=self._workers, progress=progress
        )

    def propose_cases(
        self,
        file: PathLike | Rows,
        *,
        solvent: str | None = None,
        seconds: float = 20,
        steps: int | None = None,
        seed: int = 0,
        limit: int = 10,
        progress: Progress = silent,
    ) -> Iterator["Proposals | Failure"]:
        """Search for the structures of a batch of cases.

        Args:
            file: JSON Lines, each with `id`, peaks, and `start` or `formula`; `require` and
                `forbid` are optional. Or the same as a DataFrame, a dict or several.
            solvent: For the cases that name none.
            seconds: The processor time to spend on each case.
            steps: Take exactly so many steps instead.
            seed: Of the random numbers.
            limit: The most proposals to give for each case.
            progress: Called with a stage's name, the work done, and the total if it is known.

        Returns:
            A result for each, in input order. A bad case gives a `Failure`.
        """
        from shiftdb.propose.batch import proposals_for
        from shiftdb.propose.proposer import Budget

        Budget(seconds, steps, seed)  # a bad one is the caller's error, and not each case's
        search = partial(
            self.propose, seconds=seconds, steps=steps, seed=seed, limit=limit, progress=progress
        )
        return proposals_for(
            Path(file) if isinstance(file, str | os.PathLike) else file, solvent, search
        )
