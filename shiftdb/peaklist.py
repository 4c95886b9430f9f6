"""Observed, unassigned peaks."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shiftdb.records import element_of

MAX_PEAKS = 2000


@dataclass(frozen=True)
class ObservedPeak:
    nucleus: str
    ppm: float
    half_range: float = 0.0
    """A multiplet given as a range lies within this of `ppm`."""
    count: int | None = None
    """How many carbons or protons it holds, where the list says so."""
    hydrogens: int | None = None
    """On this carbon, where the list says so."""
    label: str | None = None
    optional: bool = False
    """It is faint, or lies where a solvent or a standard does, so no atom need explain it."""
    splitting: str | None = None
    """The multiplet that was merged into it, such as `q, J = 272 Hz`."""

    def __str__(self) -> str:
        ends = dict.fromkeys((self.ppm + self.half_range, self.ppm - self.half_range))
        notes = [f"{self.count}{element_of(self.nucleus)}"] if self.count else []
        if self.hydrogens is not None:
            notes.append(("C", "CH", "CH2", "CH3")[self.hydrogens])
        if self.splitting:
            notes.append(self.splitting)
        return " to ".join(f"{end:g}" for end in ends) + (f" ({', '.join(notes)})" if notes else "")


class Line(NamedTuple):
    """One maximum of a recorded spectrum. A peak can have several."""

    ppm: float
    area: float
    width_hz: float
    clarity: float
    """Its height in standard deviations of the noise."""

    @property
    def height(self) -> float:
        return self.area / self.width_hz


@dataclass(frozen=True, eq=False)
class Trace:
    """A recorded 13C spectrum, processed and referenced."""

    ppm: NDArray[np.float64] = field(repr=False)
    heights: NDArray[np.float64] = field(repr=False)
    mhz: float
    lines: tuple[Line, ...]
    """Those that are not the solvent's."""
    solvent_lines: tuple[Line, ...]
    solvent: str | None
    notes: tuple[str, ...]
    hydrogens_shown: tuple[int, ...] | None = None
    """A DEPT shows only carbons with these numbers of protons."""


@dataclass(frozen=True)
class PeakList:
    peaks: tuple[ObservedPeak, ...]
    solvent: str | None = None
    set_aside: tuple[str, ...] = ()
    """What was in the input and is not used, each with the reason."""
    trace: Trace | None = None
    """The spectrum that the peaks were picked from."""
    assigned: bool = False
    """The peaks' labels are the numbers of their atoms in a calculation."""

    def to_dict(self) -> dict[str, Any]:
        peaks = [asdict(peak) for peak in self.peaks]
        return {"peaks": peaks, "solvent": self.solvent, "set_aside": self.set_aside}

    def of(self, nucleus: str) -> list[ObservedPeak]:
        return [peak for peak in self.peaks if peak.nucleus == nucleus]

    @property
    def nuclei(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(peak.nucleus for peak in self.peaks))
