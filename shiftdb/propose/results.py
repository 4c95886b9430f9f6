"""What `propose` returns."""

from dataclasses import dataclass, field

from shiftdb.chem.smiles import parse_smiles
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.nmr.results import Row
from shiftdb.nmr.spectrum import PeakList
from shiftdb.propose.probability import CONVINCING
from shiftdb.verify.results import Candidate

START = "the start"


@dataclass(frozen=True)
class Proposal:
    """One structure that the search has found.

    Attributes:
        smiles: Its constitution. Only the start keeps its stereochemistry.
        dp5: The probability that this constitution is right. It allows for the search, in which
            something always fits well.
        formula: Its molecular formula.
        difference: From the start, in words and with the start's atom numbers. It is empty
            without a start, and `the start` for that itself.
        changed_atoms: Its atoms whose bonds or hydrogens are not the start's.
        candidate: Its assignment and reasons, as `verify` gives them.
    """

    smiles: str
    dp5: float
    formula: str
    difference: str
    changed_atoms: tuple[int, ...]
    candidate: Candidate = field(repr=False)

    def to_dict(self) -> Row:
        """Returns the proposal as plain values."""
        return {
            "smiles": self.smiles,
            "dp5": self.dp5,
            "formula": self.formula,
            "difference": self.difference,
            "changed_atoms": list(self.changed_atoms),
            "verdict": self.candidate.verdict,
            "reasons": list(self.candidate.reasons),
            "form": self.candidate.form,
            "atoms": self.candidate.atoms(),
        }

    def svg(self, size: tuple[int, int] = (360, 220)) -> str:
        """Draw the structure, with the atoms marked that differ from the start.

        Args:
            size: Width and height in pixels.
        """
        from shiftdb.draw.molecule import MARKED, molecule_svg

        marks = dict.fromkeys(self.changed_atoms, MARKED)
        # Not the candidate's structure, which may be an ion or one diastereomer of it.
        return molecule_svg(canonicalise(parse_smiles(self.smiles)), {}, marks, size)

    _repr_svg_ = svg


@dataclass(frozen=True)
class Proposals:
    """The outcome of one search.

    Attributes:
        id: Of the case, in a batch.
        candidates: The likeliest first.
        peaks: What was read of the sample.
        start: The structure that the search began from, if any.
        settled: The parts of the first that fit, and that nearly all the others have too, as
            SMILES with `*` where they go on.
        unsettled_atoms: The other atoms of the first.
        seed: Of the random numbers.
        steps: How many the search took. With the seed, they repeat it.
        tried: How many structures it scored.
    """

    id: str
    candidates: tuple[Proposal, ...]
    peaks: PeakList = field(repr=False)
    start: Structure | None = field(repr=False)
    settled: tuple[str, ...]
    unsettled_atoms: tuple[int, ...]
    seed: int
    steps: int
    tried: int

    @property
    def convincing(self) -> bool:
        """Whether the first is more likely right than not."""
        return bool(self.candidates) and self.candidates[0].dp5 >= CONVINCING

    @property
    def summary(self) -> str:
        """What was found, in a few sentences."""
        if not self.candidates:
            return "No structure was found that meets the conditions."
        best, total = self.candidates[0], sum(one.dp5 for one in self.candidates)
        if self.convincing:
            first = "The start itself" if best.difference == START else "The first proposal"
            return f"{first} is probably right ({best.dp5:.0%})."
        words = "Nothing convincing was found."
        if total >= CONVINCING:
            words = f"One of these is probably right ({total:.0%}), but the peaks do not say which."
        common = "Settled" if total >= CONVINCING else "These parts fit, and recur"
        return words + (f" {common}: {', '.join(self.settled)}" if self.settled else "")

    def to_dict(self) -> Row:
        """Returns it as `shiftdb propose --format json` prints it."""
        return {
            "id": self.id,
            "candidates": [one.to_dict() for one in self.candidates],
            "convincing": self.convincing,
            "summary": self.summary,
            "settled": list(self.settled),
            "unsettled_atoms": list(self.unsettled_atoms),
            "seed": self.seed,
            "steps": self.steps,
            "tried": self.tried,
            **self.peaks.to_dict(),
        }

    def rows(self) -> list[Row]:
        """Returns a row for each proposal, ready for `pandas.DataFrame`."""
        return [
            {"id": self.id, "rank": rank, "smiles": one.smiles, "dp5": one.dp5}
            | {"formula": one.formula, "difference": one.difference}
            | {"verdict": one.candidate.verdict, "reasons": "; ".join(one.candidate.reasons)}
            for rank, one in enumerate(self.candidates, start=1)
        ]

    def start_svg(self, size: tuple[int, int] = (480, 220)) -> str:
        """Draw the start with the atom numbers that the differences use; empty without one.

        Args:
            size: Width and height in pixels.
        """
        from shiftdb.draw.molecule import molecule_svg

        if self.start is None:
            return ""
        numbers = {atom: str(atom + 1) for atom in self.start.input_atoms}
        return molecule_svg(self.start, numbers, {}, size)

    def svg(self) -> str:
        """Draw the start and the proposals, each with its probability and its difference."""
        from shiftdb.draw.spectrum import WIDTH, stacked_svg

        start = [("The start", self.start_svg((WIDTH, 220)))] if self.start else []
        proposals = [
            (f"{rank}. {one.dp5:.2f} {one.difference}", one.svg((WIDTH, 220)))
            for rank, one in enumerate(self.candidates, start=1)
        ]
        return stacked_svg(start + proposals)

    _repr_svg_ = svg
