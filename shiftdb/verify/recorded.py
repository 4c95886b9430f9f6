"""What a recorded spectrum and the candidates say about each other."""

from collections.abc import Sequence
from dataclasses import replace

from shiftdb.peaklist import PeakList
from shiftdb.records import CARBON, PROTON
from shiftdb.results import Prediction


def peaks_for(predictions: Sequence[Prediction], peaks: PeakList) -> PeakList:
    """Merge the multiplets that some candidate can have, and no others: one list for them all."""
    if not peaks.trace:
        return peaks
    from shiftdb.raw.multiplets import splitters  # here, as a typed list needs no nmrglue
    from shiftdb.raw.processing import peaks_of

    picked = peaks_of(peaks.trace, splitters(one.structure.graph for one in predictions))
    before = peaks_of(peaks.trace).set_aside
    return replace(
        peaks,
        peaks=(*picked.peaks, *peaks.of(PROTON)),
        set_aside=picked.set_aside + peaks.set_aside[len(before) :],
    )


def shown(prediction: Prediction, peaks: PeakList) -> Prediction:
    """Without the carbons that the experiment cannot show."""
    if not peaks.trace or not (counts := peaks.trace.hydrogens_shown):
        return prediction
    hydrogens, atoms = prediction.structure.graph.hydrogens, prediction.structure.canonical_atoms
    shifts = (
        s for s in prediction.shifts if s.nucleus != CARBON or hydrogens[atoms[s.atom]] in counts
    )
    return replace(prediction, shifts=tuple(shifts))
