"""What `verify` returns."""

from dataclasses import dataclass, field

from shiftdb.peaklist import ObservedPeak, PeakList
from shiftdb.results import Prediction, Row, Shift


@dataclass(frozen=True)
class Match:
    """A predicted signal, and the peak that it was given."""

    signal: Shift
    observed: float | None
    error: float | None
    """Observed minus predicted, less the referencing offset."""
    probability: float
    """Of a disagreement at least this large if the structure is right."""


@dataclass(frozen=True)
class Candidate:
    smiles: str
    name: str
    dp5: float | None
    """The probability that it is right, on its own, from even odds. None for computed shieldings
    at a level of theory that has no reference set."""
    dp4: float
    """The probability that it is the right one, if one of the candidates is."""
    matches: tuple[Match, ...]
    unexplained: tuple[ObservedPeak, ...]
    offsets: dict[str, float]
    """The referencing offset that was allowed for, by nucleus."""
    prediction: Prediction = field(repr=False)
    dp4_plus: float | None = None
    """For computed shieldings, at a level of theory that has its parameters."""

    @property
    def share(self) -> float:
        """What candidates are ranked by."""
        return self.dp4 if self.dp4_plus is None else self.dp4_plus

    def atoms(self) -> list[Row]:
        rows = [
            {
                "nucleus": match.signal.nucleus,
                "atom": atom,
                "predicted": match.signal.shift,
                "observed": match.observed,
                "probability": round(match.probability, 4),
            }
            for match in self.matches
            for atom in match.signal.equivalent
        ]
        return sorted(rows, key=lambda row: (row["nucleus"], row["atom"]))

    def to_dict(self) -> Row:
        return {
            "smiles": self.smiles,
            "name": self.name,
            "dp5": self.dp5,
            "dp4": self.dp4,
            "dp4_plus": self.dp4_plus,
            "atoms": self.atoms(),
            "unexplained": [{"nucleus": p.nucleus, "ppm": p.ppm} for p in self.unexplained],
            "offsets": self.offsets,
        }

    def _repr_svg_(self) -> str:
        from shiftdb.draw.report import candidate_svg

        return candidate_svg(self)


@dataclass(frozen=True)
class Verdict:
    id: str
    candidates: tuple[Candidate, ...]
    """In input order."""
    peaks: PeakList
    notes: tuple[str, ...]
    level: str | None = None
    """Of theory, where the candidates are computed."""

    def ranked(self) -> list[tuple[int, Candidate]]:
        """The likeliest first, each with its number from 1."""
        return sorted(enumerate(self.candidates, start=1), key=lambda pair: -pair[1].share)

    def to_dict(self) -> Row:
        return {
            "id": self.id,
            "candidates": [candidate.to_dict() for candidate in self.candidates],
            "notes": self.notes,
            "level": self.level,
            **self.peaks.to_dict(),
        }

    def rows(self) -> list[Row]:
        """One for each atom of each candidate."""
        return [
            {"id": self.id, "candidate": number, "smiles": c.smiles, "dp5": c.dp5, "dp4": c.dp4}
            | ({"dp4_plus": c.dp4_plus} if self.level else {})
            | atom
            for number, c in enumerate(self.candidates)
            for atom in c.atoms() or [{}]
        ]

    def html(self) -> str:
        """One self-contained page."""
        from shiftdb.draw.report import report_html

        return report_html(self)

    def _repr_html_(self) -> str:
        from shiftdb.draw.report import report_html

        return report_html(self, "verdict.html")
