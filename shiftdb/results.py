"""What predictions and neighbour searches return."""

from dataclasses import dataclass, field
from typing import Any

from shiftdb.chem.structure import Structure
from shiftdb.distribution import ErrorDistribution
from shiftdb.records import PROTON, element_of

Row = dict[str, Any]


def decimals(nucleus: str) -> int:
    return 3 if nucleus == PROTON else 2


def atom_label(nucleus: str, atom: int) -> str:
    """As people see it: `C4` is atom 3, and `H4` its protons."""
    return f"{element_of(nucleus)}{atom + 1}"


@dataclass(frozen=True)
class Failure:
    """An input of a batch that could not be used."""

    index: int
    error: str
    id: str | None = None
    """Of a verification case."""

    def to_dict(self) -> Row:
        return {"index": self.index, "error": self.error} | ({"id": self.id} if self.id else {})

    def rows(self) -> list[Row]:
        return [self.to_dict()]


@dataclass(frozen=True)
class Neighbour:
    """A measured atom in the database."""

    distance: float
    nucleus: str
    shift: float
    atom: int
    """In the stored molblock's order."""
    solvent: str | None
    source: str
    source_id: str
    name: str | None
    smiles: str
    molecule_id: int
    spectrum_id: int
    structure: Structure = field(repr=False, compare=False)

    def to_dict(self) -> Row:
        return {key: value for key, value in vars(self).items() if key != "structure"}

    def rows(self) -> list[Row]:
        return [self.to_dict()]

    def _repr_svg_(self) -> str:
        from shiftdb.draw.molecule import neighbour_svg

        return neighbour_svg(self)


@dataclass(frozen=True, slots=True)
class Shift:
    nucleus: str
    atom: int
    """In the input's order. For a proton, the atom that carries it."""
    shift: float
    low: float
    high: float
    """low..high is the 90% interval."""
    method: str
    count: int
    """The nuclei on this atom that give the signal: 3 for a methyl's protons."""
    equivalent: tuple[int, ...]
    """The atoms that give the same signal, this one included."""
    paired: bool
    """It is one of two diastereotopic signals, and the structure does not say which."""
    outside: bool
    """The atom is unlike the data, and its interval has been widened."""
    effective_sample_size: float
    evidence: tuple[Neighbour, ...]
    _errors: tuple[ErrorDistribution, int] = field(repr=False, compare=False)

    @property
    def errors(self) -> ErrorDistribution:
        """The distribution of observed minus `shift`."""
        batch, row = self._errors
        return batch[row]

    def to_dict(self) -> Row:
        row: Row = {
            "nucleus": self.nucleus,
            "atom": self.atom,
            "shift": self.shift,
            "low": self.low,
            "high": self.high,
            "method": self.method,
            "count": self.count,
            "paired": self.paired,
            "outside": self.outside,
            "effective_sample_size": self.effective_sample_size,
        }
        if self.evidence:
            row["evidence"] = [neighbour.to_dict() for neighbour in self.evidence]
        return row


@dataclass(frozen=True)
class Prediction:
    index: int
    name: str
    smiles: str
    shifts: tuple[Shift, ...]
    structure: Structure = field(repr=False, compare=False)

    def signals(self, nucleus: str | None = None) -> list[Shift]:
        """One shift for each group of equivalent atoms."""
        return [
            shift
            for shift in self.shifts
            if shift.atom == shift.equivalent[0] and nucleus in (None, shift.nucleus)
        ]

    def to_dict(self) -> Row:
        return self._heading() | {"shifts": [shift.to_dict() for shift in self.shifts]}

    def rows(self) -> list[Row]:
        """One for each shift, ready for `pandas.DataFrame`."""
        return [self._heading() | shift.to_dict() for shift in self.shifts]

    def svg(self) -> str:
        """The labelled molecule, and each nucleus's spectrum with its intervals."""
        from shiftdb.draw.prediction import prediction_svg

        return prediction_svg([self])

    _repr_svg_ = svg

    def _heading(self) -> Row:
        return {"index": self.index, "name": self.name, "smiles": self.smiles}
