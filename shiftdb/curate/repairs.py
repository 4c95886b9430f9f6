"""The likeliest repair of one assigned spectrum, given out-of-sample predictions for its atoms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from shiftdb._util.arrays import Reals
from shiftdb.nmr.nuclei import CARBON, PROTON, atom_label, facts_of
from shiftdb.store.edits import Edit

# What each kind must gain in log likelihood: the rarer the mistake and the more ways there are to
# make it, the more. These and the limits below were set by judgement, and benchmarks/curation.py
# measures them.
_NEEDED = {"swap": 7.0, "offset": 12.0, "typo": 9.5, "structure": 22.0}
_LETTERS = "SDTQ"
_MULTIPLICITY_SCORE = 5.0
_SMALLEST_OFFSET = {CARBON: 1.5, PROTON: 0.2}
_MIN_FOR_AN_OFFSET, _MIN_FOR_A_STRUCTURE = 5, 3
_DEGREES = 4  # of Student's t: lighter tails than a prediction's, which allow for these very errors
_FAR = 3.0
_MAX_SPOILT = 0.15  # the share of the signals that an offset may move far off


class StoredSignal(NamedTuple):
    """The peaks of equivalent atoms that have one value."""

    shift_ids: list[int]
    atoms: list[int]
    ppm: float
    multiplicities: list[str | None]
    hydrogens: int
    predicted: float
    half_gap: float
    """Half the gap of a diastereotopic pair: the value may be either of the two."""
    scale: float


class Repair(NamedTuple):
    kind: str
    atoms: list[int]
    score: float
    explanation: str
    edits: list[Edit]


def best_repair(spectrum_id: int, nucleus: str, signals: Sequence[StoredSignal]) -> Repair | None:
    spectrum = _Spectrum(nucleus, signals)
    repairs = [*spectrum.swap(), *spectrum.offset(), *spectrum.typo()]
    best = max(repairs, key=_margin, default=None)
    # The structure is doubted only for what no smaller repair explains.
    misfit = spectrum.misfit()
    if len(far := spectrum.far_signals()) >= _MIN_FOR_A_STRUCTURE and (
        not best or best.score < misfit / 2
    ):
        atoms = sorted(atom for signal in far for atom in signal.atoms)
        text = f"{spectrum.labels(atoms)} do not fit, and no one repair helps: reject the spectrum"
        edits = [Edit("spectrum", spectrum_id, "status", "accepted", "rejected")]
        doubt = Repair("structure", atoms, misfit, text, edits)
        best = doubt if _margin(doubt) > 0 else best
    return best if best and _margin(best) > 0 else next(spectrum.multiplicity(), None)


def _margin(repair: Repair) -> float:
    return repair.score - _NEEDED[repair.kind]


class _Spectrum:
    def __init__(self, nucleus: str, signals: Sequence[StoredSignal]) -> None:
        self.nucleus, self.signals = nucleus, signals
        columns = np.array([(s.ppm, s.predicted, s.half_gap, s.scale) for s in signals]).T
        self.ppm, self.predicted, self.half_gap, self.scale = columns
        self.now = self.fit(self.ppm)

    def fit(self, ppm: ArrayLike) -> Reals:
        """The log likelihood of each signal's value, less that of a perfect one."""
        misses = (np.abs(ppm - self.predicted) - self.half_gap).clip(0) / self.scale
        fit: Reals = -(_DEGREES + 1) / 2 * np.log1p(misses**2 / _DEGREES)
        return fit

    def misfit(self) -> float:
        """The loss of log likelihood beyond what as many right signals would show."""
        return float(-self.now.sum() - 0.7 * len(self.now))

    def far_signals(self) -> list[StoredSignal]:
        return [signal for signal, fit in zip(self.signals, self.now, strict=True) if fit < -_FAR]

    def labels(self, atoms: Sequence[int]) -> str:
        return ", ".join(atom_label(self.nucleus, atom) for atom in dict.fromkeys(atoms))

    def describe(self, signal: StoredSignal) -> str:
        return f"{self.labels(signal.atoms)} ({signal.ppm:g}, predicted {signal.predicted:.1f})"

    def swap(self) -> Iterator[Repair]:
        gains = self.fit(self.ppm[:, None]) - self.now
        gains += gains.T
        first, second = divmod(int(gains.argmax()), len(gains))
        one, other = self.signals[first], self.signals[second]
        if one is not other:
            text = f"{self.describe(one)} and {self.describe(other)} are swapped"
            edits = _revalued(one, other.ppm) + _revalued(other, one.ppm)
            yield Repair(
                "swap", sorted({*one.atoms, *other.atoms}), gains[first, second], text, edits
            )

    def offset(self) -> Iterator[Repair]:
        offset = round(float(np.median(self.ppm - self.predicted)), 2)
        if len(self.ppm) >= _MIN_FOR_AN_OFFSET and abs(offset) >= _SMALLEST_OFFSET[self.nucleus]:
            after = self.fit(self.ppm - offset)
            # A wrong reference moves every signal. Here a part is wrong, and the rest is right.
            if (after - self.now < -_FAR).mean() > _MAX_SPOILT:
                return
            gain = float((after - self.now).sum())
            edits = [e for s in self.signals for e in _revalued(s, round(s.ppm - offset, 6))]
            yield Repair("offset", [], gain, f"all shifts are off by {offset:+g} ppm", edits)

    def typo(self) -> Iterator[Repair]:
        worst = int(self.now.argmin())
        signal, (lowest, highest) = self.signals[worst], facts_of(self.nucleus).limits
        if -self.now[worst] > _NEEDED["typo"]:
            meant = [value for value in _mistyped_from(signal.ppm) if lowest <= value <= highest]
            value = min(meant, key=lambda value: abs(value - signal.predicted))
            gain = float(self.fit(value)[worst] - self.now[worst])
            text = f"{self.describe(signal)} may be a slip for {value:g}"
            yield Repair("typo", sorted(set(signal.atoms)), gain, text, _revalued(signal, value))

    def multiplicity(self) -> Iterator[Repair]:
        stated = [
            (shift_id, atom, letter, _LETTERS[min(signal.hydrogens, 3)])
            for signal in self.signals
            for shift_id, atom, letter in zip(
                signal.shift_ids, signal.atoms, signal.multiplicities, strict=True
            )
            if letter in tuple(_LETTERS)
        ]
        wrong = [entry for entry in stated if entry[2] != entry[3]]
        # Where most disagree, the letters are a default or a coupling pattern, not proton counts.
        if self.nucleus == CARBON and wrong and len(wrong) <= len(stated) / 4:
            atoms = sorted(entry[1] for entry in wrong)
            text = f"the multiplicity of {self.labels(atoms)} contradicts the structure"
            edits = [Edit("shift", shift_id, "multiplicity", *rest) for shift_id, _, *rest in wrong]
            yield Repair("multiplicity", atoms, _MULTIPLICITY_SCORE, text, edits)


def _revalued(signal: StoredSignal, ppm: float) -> list[Edit]:
    return [Edit("shift", shift_id, "ppm", signal.ppm, ppm) for shift_id in signal.shift_ids]


def _mistyped_from(ppm: float) -> set[float]:
    """Values that one slip turns into `ppm`: of the sign, the point, or a leading digit."""
    whole, fraction = f"{abs(ppm):.6f}".split(".")
    wholes = {whole[1:] or "0"}
    for place in range(len(whole)):
        head, tail = whole[:place], whole[place:]
        wholes |= {head + tail[1::-1] + tail[2:]}
        wholes |= {head + digit + rest for digit in "0123456789" for rest in (tail, tail[1:])}
    values = {float(np.copysign(float(f"{text}.{fraction}"), ppm)) for text in wholes}
    return values | {-ppm, round(ppm / 10, 6), round(ppm * 10, 6), round(ppm / 100, 6)}
