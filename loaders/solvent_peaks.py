"""Telling a solvent's peaks from the sample's."""

from dataclasses import replace
from itertools import combinations

from shiftdb.peaklist import ObservedPeak, PeakList
from shiftdb.records import CARBON, PROTON

# Each carbon's shift and its coupling to deuterium in Hz; then residual protons and water.
_SIGNALS: dict[str, tuple[dict[float, float], tuple[float, ...]]] = {
    "CDCl3": ({77.16: 32}, (7.26, 1.56)),
    "DMSO-d6": ({39.52: 21}, (2.50, 3.33)),
    "CD3OD": ({49.00: 21.4}, (3.31, 4.87)),
    "D2O": ({}, (4.79,)),
    "acetone-d6": ({29.84: 19.4, 206.26: 0}, (2.05, 2.84)),
    "C6D6": ({128.06: 24.3}, (7.16, 0.40)),
    "pyridine-d5": ({149.9: 27.5, 135.5: 24.5, 123.5: 25}, (8.74, 7.58, 7.22)),
    "CD3CN": ({1.32: 21, 118.26: 0}, (1.94, 2.13)),
    "CD2Cl2": ({53.84: 27.2}, (5.32, 1.52)),
    "THF-d8": ({67.21: 22.2, 25.31: 20.2}, (3.58, 1.72)),
}
# In a list that names no solvent, only these are unmistakable enough to look for.
_USUAL = ("CDCl3", "DMSO-d6", "CD3OD")
_CARBON_MHZ = (45, 260)
_MISREFERENCING = 0.6
_ROUNDING = 0.03
_NEAR = {CARBON: 0.2, PROTON: 0.015}


def without_solvent(listed: PeakList) -> PeakList:
    """A whole multiplet is removed. A lone peak there may be real, so it is only made optional."""
    peaks, notes = list(listed.peaks), list(listed.set_aside)
    for name in [listed.solvent] if listed.solvent else _USUAL:
        for centre, coupling in _SIGNALS.get(name, ({}, ()))[0].items():
            lines = _multiplet(peaks, centre, coupling)
            # Three even lines are chance enough in the crowded region of an unnamed solvent.
            if len(lines) >= (3 if listed.solvent or name == "CDCl3" else 5):
                for line in lines:
                    peaks.remove(line)
                notes.append(f"{', '.join(f'{line.ppm:g}' for line in lines)}: solvent ({name})")
    carbons, protons = _SIGNALS.get(listed.solvent or "CDCl3", ({}, ()))
    places = {CARBON: (*carbons, 0), PROTON: (*protons, 0)}
    marked = [
        replace(peak, optional=True)
        if _is_bare(peak)
        and any(abs(peak.ppm - at) <= _NEAR[peak.nucleus] for at in places[peak.nucleus])
        else peak
        for peak in peaks
    ]
    return PeakList(tuple(marked), listed.solvent, tuple(notes))


def _is_bare(peak: ObservedPeak) -> bool:
    return peak.count is None and peak.hydrogens is None and peak.label is None


def _multiplet(peaks: list[ObservedPeak], centre: float, coupling: float) -> list[ObservedPeak]:
    """The longest run of evenly spaced lines about one near `centre`."""
    near = [p for p in peaks if p.nucleus == CARBON and _is_bare(p) and abs(p.ppm - centre) < 2.5]
    near = sorted(near, key=lambda peak: abs(peak.ppm - centre))[:30]
    best: list[ObservedPeak] = []
    for middle, beside in combinations(near, 2):
        step = abs(beside.ppm - middle.ppm)
        plausible = coupling / _CARBON_MHZ[1] <= step <= coupling / _CARBON_MHZ[0]
        if not (coupling and plausible and abs(middle.ppm - centre) <= _MISREFERENCING):
            continue
        lines = [middle]
        for order in range(1, 2 if coupling > 24 and centre > 60 else 4):
            pair = [
                min(near, key=lambda peak: abs(peak.ppm - middle.ppm - side * order * step))
                for side in (1, -1)
            ]
            misses = [abs(abs(peak.ppm - middle.ppm) - order * step) for peak in pair]
            if (
                max(misses) > order * _ROUNDING
                or pair[0].ppm <= middle.ppm
                or pair[1].ppm >= middle.ppm
            ):
                break
            lines = [pair[0], *lines, pair[1]]
        if len(lines) > len(best) and len(set(map(id, lines))) == len(lines):
            best = lines
    return best
