"""Observed, unassigned peaks."""

from dataclasses import dataclass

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
    """It lies where a solvent or a standard does, so no atom need explain it."""

    def __str__(self) -> str:
        ends = dict.fromkeys((self.ppm + self.half_range, self.ppm - self.half_range))
        notes = [f"{self.count}{element_of(self.nucleus)}"] if self.count else []
        if self.hydrogens is not None:
            notes.append(("C", "CH", "CH2", "CH3")[self.hydrogens])
        return " to ".join(f"{end:g}" for end in ends) + (f" ({', '.join(notes)})" if notes else "")


@dataclass(frozen=True)
class PeakList:
    peaks: tuple[ObservedPeak, ...]
    solvent: str | None = None
    set_aside: tuple[str, ...] = ()
    """What was in the input and is not used, each with the reason."""

    def of(self, nucleus: str) -> list[ObservedPeak]:
        return [peak for peak in self.peaks if peak.nucleus == nucleus]

    @property
    def nuclei(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(peak.nucleus for peak in self.peaks))
