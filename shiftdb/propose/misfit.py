"""How ill rough shifts fit a sample, for many constitutions at once.

It keeps both lists in order of shift, which takes a few array operations where the optimal
matching of `verify` takes milliseconds. Costs are negative log likelihoods, set by judgement.
"""

from typing import NamedTuple

import numpy as np

from shiftdb._util.arrays import Floats, Ints
from shiftdb.assign.sample import HSQC
from shiftdb.nmr.nuclei import PROTON
from shiftdb.nmr.spectrum import PeakList
from shiftdb.propose import atom_kinds, screen
from shiftdb.propose.constitutions import Constitutions
from shiftdb.propose.peak_columns import (
    Columns,
    carbon_columns,
    carbon_type,
    proton_columns,
    proton_type,
)

# The encoder's own errors in ppm, to which the screening network adds its.
_CARBON_ERROR, _PROTON_ERROR = 1.1, 0.11
_SPLIT, _CROWDED, _MISSING, _LACKING, _SURPLUS = 2.5, 2.0, 7.0, 3.0, 1.5
_PROTON_SHARE, _WRONG_SIGN, _WORST_CROSS_PEAK = 0.7, 3.0, 7.0
_NEVER, _ABSENT = np.float32(1e4), np.float32(1e3)


class Rows(NamedTuple):
    """The expected signals of one nucleus. Each array has a row for each constitution."""

    ppm: Floats
    """`_ABSENT` where there is none."""
    scales: Floats
    """In units of the nucleus's usual error."""
    types: Ints

    def in_order(self) -> "Rows":
        """Sorted by shift, and turned so that the first axis runs over the signals."""
        order = self.ppm.argsort(axis=1)[:, : (self.ppm < _ABSENT).sum(axis=1).max(initial=0)]
        order = (order + self.ppm.shape[1] * np.arange(len(order))[:, None]).T
        return Rows(*(part.take(order) for part in self))


class Misfit:
    def __init__(self, peaks: PeakList, hydrogens: int) -> None:
        """`hydrogens` is the formula's count, by which integrals are scaled."""
        self.carbons = carbon_columns(peaks)
        self.protons = proton_columns(peaks.of(PROTON), hydrogens)
        crossed = [peak for peak in peaks.cross_peaks if peak.experiment == HSQC]
        self.hsqc = np.array([(c.first.ppm, c.second.ppm, c.sign or 0) for c in crossed], "f4")

    def costs(self, batch: Constitutions, outputs: Floats) -> Floats:
        """The misfit of each constitution. `outputs` are the screening network's."""
        costs = np.zeros(len(batch), np.float32)
        carbons = _carbons(batch, outputs)
        if self.carbons:
            costs += _as_lines(carbons.in_order(), self.carbons, _CARBON_ERROR, _CROWDED)
        if self.protons or len(self.hsqc):
            protons = _protons(batch, outputs)
        if self.protons:
            ordered = Rows._make(np.concatenate(part, axis=1) for part in protons).in_order()
            if self.protons.integrated:
                costs += _PROTON_SHARE * _as_integrals(ordered, self.protons, batch)
            else:
                costs += _PROTON_SHARE * _as_lines(ordered, self.protons, _PROTON_ERROR, 0.3)
        if len(self.hsqc):
            pairs = self._cross_peak_costs(batch, carbons, protons)
            seen = protons.ppm[0] < _ABSENT
            costs += (pairs.min(axis=1).sum(axis=1) + (pairs.min(axis=2) * seen).sum(axis=1)) / 2
        return costs

    def by_atom(self, batch: Constitutions, outputs: Floats) -> tuple[Floats, Ints]:
        """Each atom's misfit to the peaks nearest to it, and its carbon's peak or -1."""
        costs, places = np.zeros(batch.kinds.shape, np.float32), np.full(batch.kinds.shape, -1)
        carbons, protons = _carbons(batch, outputs), _protons(batch, outputs)
        if self.carbons:
            each = _pair_costs(carbons, self.carbons, _CARBON_ERROR)
            places = np.where(carbons.ppm < _ABSENT, each.argmin(axis=-1), -1)
            costs += each.min(axis=-1) * (places >= 0)
        if self.protons:
            nearest = _pair_costs(protons, self.protons, _PROTON_ERROR).min(axis=-1)
            costs += _PROTON_SHARE * (nearest * (protons.ppm < _ABSENT)).max(axis=0)
        if len(self.hsqc):
            nearest = self._cross_peak_costs(batch, carbons, protons).min(axis=2)
            costs += nearest * (protons.ppm[0] < _ABSENT) / 2
        return costs, places

    def _cross_peak_costs(self, batch: Constitutions, carbons: Rows, protons: Rows) -> Floats:
        """By constitution, atom and cross peak."""
        carbon, proton, sign = self.hsqc.T
        first = (carbons.ppm[..., None] - carbon) / (_CARBON_ERROR * carbons.scales[..., None])
        second = np.abs(protons.ppm[:2, ..., None] - proton).min(axis=0)
        second /= _PROTON_ERROR * protons.scales[0, ..., None]
        wrong = np.where(batch.hydrogens == 2, -1, 1)[..., None] * sign < 0
        costs = _surprise(first) + _surprise(second) + np.float32(_WRONG_SIGN) * wrong
        return np.asarray(np.minimum(costs, _WORST_CROSS_PEAK))


def _scales(log_errors: Floats, usual: float) -> Floats:
    return np.asarray(np.hypot(1, np.exp(log_errors.clip(max=4)) * np.float32(1.3 / usual)))


def _spin_halves(batch: Constitutions) -> np.ndarray:
    """By distance from 1 to 4 bonds, how many 19F and 31P are there."""
    mask = batch.mask_of((batch.kinds == atom_kinds.F) | (batch.kinds == atom_kinds.P))
    return np.asarray(np.bitwise_count(batch.shells & mask))


def _carbons(batch: Constitutions, outputs: Floats) -> Rows:
    return Rows(
        np.where(batch.kinds == atom_kinds.C, outputs[..., screen.CARBON_PPM], _ABSENT),
        _scales(outputs[..., screen.CARBON_ERROR], _CARBON_ERROR),
        carbon_type(batch.hydrogens, _spin_halves(batch)),
    )


def _protons(batch: Constitutions, outputs: Floats) -> Rows:
    """With a further first axis, for an atom's first, second and third proton."""
    on_carbon = batch.hydrogens * (batch.kinds == atom_kinds.C)
    gap = outputs[..., screen.HALF_GAP].clip(0) * (on_carbon == 2)
    gap *= gap > 0.03
    ppm = outputs[..., screen.PROTON_PPM] + np.array([1, -1, 0], "f4")[:, None, None] * gap
    vicinal = batch.around(on_carbon).sum(axis=0)
    others = batch.around(batch.hydrogens).sum(axis=0) - vicinal + (on_carbon == 2)
    types = proton_type(on_carbon, vicinal, others + _spin_halves(batch)[:3].sum(axis=0, dtype=int))
    scales = np.hypot(_scales(outputs[..., screen.PROTON_ERROR], _PROTON_ERROR), 5 * gap)
    return Rows(
        np.where(on_carbon > np.arange(3)[:, None, None], ppm, _ABSENT),
        np.broadcast_to(scales, ppm.shape),
        np.broadcast_to(types, ppm.shape),
    )


def _surprise(misses: Floats) -> Floats:
    """Of Student's t with four degrees of freedom."""
    return np.asarray(np.float32(2.5) * np.log(1 + np.float32(0.25) * misses * misses))


def _pair_costs(rows: Rows, columns: Columns, unit: float) -> Floats:
    misses = np.abs(rows.ppm[..., None] - columns.ppm)
    if columns.half_ranges.any():
        misses = np.maximum(misses - columns.half_ranges, 0)
    misses *= (np.float32(1 / unit) / rows.scales)[..., None]
    costs = _surprise(misses) + columns.by_type.take(rows.types, axis=0)
    return np.asarray(costs + np.log(rows.scales)[..., None])


def _as_lines(rows: Rows, columns: Columns, unit: float, crowded: float) -> Floats:
    """Equivalent nuclei share a peak for nothing, and others at a price."""
    costs = _pair_costs(rows, columns, unit)
    absent = rows.ppm >= _ABSENT
    same = np.abs(np.diff(rows.ppm, axis=0, prepend=-_ABSENT)) < 1e-3
    paying = ~(same | absent)
    stay = np.minimum(costs + np.float32(crowded), _MISSING) * paying[..., None]
    costs += (np.float32(_SPLIT) * same + _NEVER * absent)[..., None]
    return _aligned(costs, stay, np.float32(_MISSING) * paying, columns.spare)


def _as_integrals(rows: Rows, columns: Columns, batch: Constitutions) -> Floats:
    """Each proton on carbon takes one unit of an integral. The rest are for those on N and O."""
    present = rows.ppm < _ABSENT
    costs = _pair_costs(rows, columns, _PROTON_ERROR) * columns.weights
    costs += (_NEVER * ~present)[..., None]
    lacking = np.float32(_LACKING) * present
    surplus = ((columns.spare > 0).sum() - batch.hydrogens.sum(axis=1)).clip(0)
    return np.asarray(
        _aligned(costs, lacking[..., None], lacking, columns.spare) + _SURPLUS * surplus
    )


def _aligned(advance: Floats, stay: Floats, before: Floats, spare: Floats) -> Floats:
    """The cheapest way to take the signals in turn through the peaks.

    By signal, constitution and peak: `advance` is the cost of going on to that peak, and `stay` of
    remaining at it; `before` is that of remaining before the first. A peak left out costs `spare`.
    """
    totals = np.full((len(spare) + 1, advance.shape[1]), _NEVER)
    totals[0] = spare.sum()
    advance -= spare
    for onward, staying, waiting in zip(advance.mT, stay.mT, before, strict=True):
        reached = np.minimum.accumulate(totals[:-1])
        totals[0] += waiting
        np.minimum(totals[1:] + staying, reached + onward, out=totals[1:])
    return np.asarray(totals.min(axis=0))
