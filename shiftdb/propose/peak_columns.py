"""A sample's peaks as columns for `misfit`, with what each says about the atom that gives it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints
from shiftdb.nmr.nuclei import CARBON
from shiftdb.nmr.spectrum import MINOR, PeakList, Signal

# Costs are negative log likelihoods, set by judgement.
_SPARE_CARBON, _SPARE_PROTON, _SPARE_EXCHANGEABLE = 6.0, 3.0, 0.5
_CONTRADICTED, _UNLIKELY, _WRONG_PATTERN = 4.0, 1.5, 1.5
# In Hz: the least one-bond coupling of carbon to fluorine; the most long-range one of protons.
_ONE_BOND, _LONG_RANGE = 140.0, 3.2
_PARTNERS = {"s": 0, "d": 1, "t": 2, "q": 3, "p": 4, "sext": 5, "h": 6, "sept": 6, "oct": 7}
_LETTER = re.compile("sext|sept|oct|[sdtqph]")
_CARBON_TYPES, _PROTON_TYPES = (4, 5), (4, 8, 4)


class Columns(NamedTuple):
    """In rising order of shift."""

    ppm: Floats
    half_ranges: Floats
    spare: Floats
    """The cost of leaving each without an atom."""
    by_type: Floats
    """What each type of atom pays for each column, beside its miss."""
    weights: Floats
    integrated: bool = False
    """Each column is one proton of an integral."""


def carbon_type(hydrogens: NDArray[Any], spin_halves: NDArray[Any]) -> Ints:
    """From a carbon's protons, and the 19F and 31P at one to four bonds from it."""
    nearest = np.where(spin_halves.any(axis=0), (spin_halves > 0).argmax(axis=0), 4)
    return np.asarray(np.ravel_multi_index((hydrogens, nearest), _CARBON_TYPES, "clip"))


def proton_type(own: NDArray[Any], vicinal: NDArray[Any], others: NDArray[Any]) -> Ints:
    """From the protons on its carbon, those that must split it, and the nuclei that may."""
    return np.asarray(np.ravel_multi_index((own, vicinal, others), _PROTON_TYPES, "clip"))


def carbon_columns(peaks: PeakList) -> Columns | None:
    if not (signals := sorted({s.ppm: s for s in peaks.of(CARBON)}.values(), key=lambda s: s.ppm)):
        return None
    hydrogens, nearest = np.indices(_CARBON_TYPES).reshape(2, -1)
    any_coupled = any(signal.couplings for signal in signals)

    def costs(signal: Signal) -> Floats:
        hz = max((coupling.hz for coupling in signal.couplings), default=0)
        wrong = (hydrogens != signal.hydrogens) & (signal.hydrogens is not None)
        wrong |= nearest > (0 if hz > _ONE_BOND else 3 if hz else 4)
        unsplit = (nearest < 2) & (any_coupled and not hz and not signal.multiplicity)
        return np.asarray(_CONTRADICTED * wrong + _UNLIKELY * unsplit)

    spare = [_SPARE_CARBON * _is_required(signal) for signal in signals]
    return _columns(signals, spare, [costs(signal) for signal in signals], [1.0] * len(signals))


def proton_columns(signals: Sequence[Signal], hydrogens: int) -> Columns | None:
    """With integrals, one column for each proton. `hydrogens` is the formula's count."""
    if not signals:
        return None
    stated = sum(signal.integral or 0 for signal in signals if _is_required(signal))
    integrated = 2 * sum(bool(signal.integral) for signal in signals) > len(signals)
    # The integrals of a symmetric molecule are often those of one half.
    factor = hydrogens // stated if integrated and stated and hydrogens % stated == 0 else 1
    units = sorted(
        (
            (signal.ppm + signal.half_range * ((2 * unit + 1) / count - 1), count, signal)
            for signal in signals
            for count in [min(factor * (signal.integral or 1), hydrogens + 1) if integrated else 1]
            for unit in range(count)
        ),
        key=lambda unit: unit[0],
    )
    found = _columns(
        [signal for *_, signal in units],
        [_spare_proton(signal, count) for _, count, signal in units],
        [_pattern_costs(signal, count * integrated) for _, count, signal in units],
        # The protons of one sharp signal err together; those of a range less so.
        [count ** (-0.3 if signal.half_range else -0.7) for _, count, signal in units],
    )
    return found._replace(integrated=integrated)


def _columns(
    signals: Sequence[Signal], spare: list[float], costs: list[Floats], weights: list[float]
) -> Columns:
    values = ([s.ppm for s in signals], [s.half_range for s in signals], spare, np.stack(costs, 1))
    ppm, half_ranges, spares, by_type = (np.array(own, np.float32) for own in values)
    return Columns(ppm, half_ranges, spares, by_type, np.array(weights, np.float32))


def _is_required(signal: Signal) -> bool:
    return not signal.optional and signal.component != MINOR


def _spare_proton(signal: Signal, count: int) -> float:
    if not _is_required(signal):
        return 0.0
    if signal.broad or (signal.multiplicity in ("s", None) and count < 3):
        return _SPARE_EXCHANGEABLE
    return _SPARE_PROTON / (2 if count == 1 or signal.half_range else 1)


def _pattern_costs(signal: Signal, integral: int) -> Floats:
    own, vicinal, others = np.indices(_PROTON_TYPES).reshape(3, -1)
    costs = _CONTRADICTED * ((own == 3) & (0 < integral < 3))
    pattern = signal.multiplicity or "m"
    letters = _LETTER.findall(pattern)
    if "".join(letters) != pattern or signal.broad:
        return np.asarray(costs)
    partners = [_PARTNERS[letter] for letter in letters]
    sizes = [coupling.hz for coupling in signal.couplings]
    large = sum(partners)
    if len(sizes) == len(partners):
        large = sum(count for count, hz in zip(partners, sizes, strict=True) if hz > _LONG_RANGE)
    # Small vicinal couplings go unreported more often than large ones come from nowhere.
    unseen = (vicinal - sum(partners)).clip(0, 2) * np.where(own == 3, 1.5, 0.8)
    unexplained = (large - vicinal - others).clip(0, 2) * 1.5
    is_methyl = integral % 3 == 0 and integral > 0 and signal.ppm < 4.3 and large < 2
    costs += _WRONG_PATTERN * (unseen + unexplained) + _UNLIKELY * (is_methyl & (own < 3))
    return np.asarray(costs)
