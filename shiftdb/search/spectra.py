"""One nucleus's stored peak lists, and the shortlist of those that resemble a query."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from shiftdb._util.arrays import Floats, Ints, Table
from shiftdb._util.workers import chunks
from shiftdb.index import ann
from shiftdb.index.files import DerivedFile
from shiftdb.nmr.nuclei import facts_of
from shiftdb.nmr.spectrum import Signal
from shiftdb.store import peak_lists, reading
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import Stamp

UNKNOWN = -1
"""The `site` and `hydrogens` of a peak that has no atom."""
PEAK = np.dtype(
    [("spectrum", "i4"), ("molecule", "i4"), ("ppm", "f4"), ("site", "i2"), ("hydrogens", "i2")]
)
_BINS = 128
_MOLECULES_AT_ONCE = 4000
# The ranking of a partial list is rougher, so more of it is kept.
_PARTIAL_FACTOR = 10


def refreshed_peaks(
    nucleus: str, tx: Transaction, stamp: Stamp, old: DerivedFile | None, changed: list[int] | None
) -> DerivedFile:
    """Returns `old` with the `changed` molecules read again; without `old`, everything is read."""
    if old and not changed:
        return old.at(stamp)
    kept = old.arrays["peaks"] if old else np.zeros(0, PEAK)
    parts = [kept[~np.isin(kept["molecule"], changed or [])]]
    for ids in chunks(changed or reading.molecules_with(tx, nucleus), _MOLECULES_AT_ONCE):
        parts.append(np.fromiter(map(tuple, peak_lists.listed_peaks(tx, nucleus, ids)), PEAK))
    parts[1:] = [own[np.lexsort((own["site"], own["ppm"], own["spectrum"]))] for own in parts[1:]]
    peaks = np.concatenate(parts)
    peaks = peaks.take(peaks["spectrum"].argsort(kind="stable"))
    is_same = old and peaks.tobytes() == kept.tobytes()
    return old.at(stamp) if old and is_same else DerivedFile(stamp, {"peaks": peaks})


class Spectra:
    """Peak lists as arrays. A spectrum is named by its place in `ids`."""

    def __init__(self, nucleus: str, peaks: Table, hydrogens: Sequence[int] | None) -> None:
        """With `hydrogens`, only carbons that carry such a number count, as in a DEPT."""
        self.nucleus, self.source = nucleus, peaks
        if hydrogens:
            peaks = peaks[np.isin(peaks["hydrogens"], [*hydrogens, UNKNOWN])]
        self.peaks = peaks
        starts = np.flatnonzero(np.diff(peaks["spectrum"], prepend=-1))
        self.bounds = np.append(starts, len(peaks))
        self.ids, self.molecules = peaks["spectrum"][starts], peaks["molecule"][starts]

    def __getitem__(self, place: int) -> Table:
        return self.peaks[self.bounds[place] : self.bounds[place + 1]]

    def shortlist(
        self, signals: Sequence[Signal], allowed: NDArray[np.bool_], partial: bool, size: int
    ) -> Ints:
        """Returns the places of the allowed spectra whose smeared lists are nearest."""
        places = allowed.nonzero()[0]
        if len(places) <= size:
            return places
        observed = np.array([signal.ppm for signal in signals], np.float32)
        query = self._smeared(observed, np.zeros(len(signals), np.int64), 1)
        directions, lengths = self._directions
        if partial:
            # Extra peaks must cost nothing, which no angle between vectors allows.
            nearness = np.minimum(directions[places] * lengths[places], query).sum(axis=1)
            return places[np.argsort(-nearness, kind="stable")[: _PARTIAL_FACTOR * size]]
        directions = directions if allowed.all() else directions[places]
        nearest: Ints = places[ann.exact(query / np.linalg.norm(query), directions, size)[1][0]]
        return nearest

    @cached_property
    def _directions(self) -> tuple[Floats, Floats]:
        owners = np.arange(len(self.ids)).repeat(np.diff(self.bounds))
        smeared = self._smeared(self.peaks["ppm"], owners, len(self.ids))
        lengths = np.sqrt(np.vecdot(smeared, smeared))[:, None]
        smeared /= lengths
        return smeared, lengths

    def _smeared(self, values: Floats, owners: Ints, count: int) -> Floats:
        lowest, highest = facts_of(self.nucleus).usual_range
        places = ((values - lowest) / (highest - lowest) * (_BINS - 1)).clip(0, _BINS - 1.001)
        left, share = places.astype(int), places % 1
        weights = np.concatenate([1 - share, share]).astype(np.float32)
        cells = (np.tile(owners, 2), np.concatenate([left, left + 1]))
        blur = np.exp(-0.5 * np.subtract.outer(range(_BINS), range(_BINS)) ** 2)
        smeared: Floats = csr_array((weights, cells), (count, _BINS)) @ blur.astype(np.float32)
        return smeared
