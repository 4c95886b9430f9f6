"""Assigning the unassigned spectra of one sample, and judging whether they fit its structure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from shiftdb._util.arrays import Table
from shiftdb.assign import confidence
from shiftdb.assign.expected import Expected
from shiftdb.assign.network import ScaleTerms, classes_with, expected_by_network
from shiftdb.assign.priors import UNLISTED
from shiftdb.assign.sample import HSQC, SampleAssignment, assign_sample
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.encoder.runtime import Encoder
from shiftdb.loaders.peaks.solvent_peaks import without_solvent
from shiftdb.nmr.assignments import TOLERANCES, AssignedShift, AssignedSpectrum
from shiftdb.nmr.nuclei import CARBON, PROTON, element_of
from shiftdb.nmr.solvents import main_solvent
from shiftdb.nmr.spectrum import Conditions, PeakList, Signal, Spectrum
from shiftdb.store.tables import MIN_PROBABILITY
from shiftdb.verify.coefficients import Coefficients
from shiftdb.verify.forms import other_forms
from shiftdb.verify.probability import dp5_of, log_odds
from shiftdb.verify.reasons import reasons_for

# Chosen on the validation skeletons (benchmarks/unassigned.py): the least log odds of a sample,
# and of one list in a sample that fits. A weaker encoder must be surer before it refuses one.
_MIN_ODDS, _MIN_OWN_ODDS = -2.2, -3.0
# By judgement: how far a lone peak of a lone kind of atom is trusted where nothing can check it,
# and the most that is left of a probability in a spectrum that does not fit.
_UNCHECKED, _IN_A_MISFIT = 0.9, 0.5
_MAX_REASONS = 3
# By judgement, in log odds: from where the structure as drawn is beyond doubt, and what another
# form must reach, and gain on it, to be taken for the sample's.
_BEYOND_DOUBT, _FORM_ODDS, _FORM_GAIN = 3.0, 0.0, 2.0


class Sample(NamedTuple):
    """Spectra of one record in one solvent, at most one for each nucleus."""

    structure: Structure
    vectors: Table
    seen: bool
    """The ensemble was trained on its skeleton."""
    spectra: Sequence[Spectrum]


@dataclass(frozen=True)
class Assigner:
    """Assigns by the networks' predictions, which no stored spectrum of the compound has shaped.

    Attributes:
        encoder: The networks.
        coefficients: Of DP5.
        terms: Of the error scales, by nucleus, for an encoder other than the shipped one.
    """

    encoder: Encoder
    coefficients: Coefficients
    terms: Mapping[str, ScaleTerms] = field(default_factory=dict)

    def assign(self, sample: Sample) -> list[AssignedSpectrum]:
        """Returns the outcome for each of the sample's spectra."""
        structure, peaks = sample.structure, _peak_list(sample.spectra)
        expected, found = self._matched(sample, peaks)
        judged = _judged(expected, found, peaks)
        is_checked = bool(found.hsqc or {CARBON, PROTON} & found.lists.keys())
        joint = log_odds(found, self.coefficients, 1.0) if is_checked else None
        other = self._other_form(sample, peaks, joint) if joint is not None else None
        results = []
        for spectrum in sample.spectra:
            nucleus, own = spectrum.nucleus, _part_of(found, spectrum.nucleus)
            odds = self._odds(found, own, nucleus, joint)
            misfit = None
            if not classes_with(structure, nucleus):
                misfit, odds = f"the structure has no {element_of(nucleus)}", -np.inf
            elif other:
                misfit = other
            elif odds is not None and odds < _MIN_ODDS * self.coefficients.error_scale**2:
                misfit = _reason(structure, found if odds == joint else own)
            if nucleus in judged:
                shifts = _shifts(spectrum.signals, judged[nucleus])
            else:
                shifts = _of_a_lone_peak(structure, spectrum)
            results.append(_result(nucleus, odds, misfit, list(shifts)))
        return results

    def _matched(
        self, sample: Sample, peaks: PeakList
    ) -> tuple[dict[str, Expected], SampleAssignment]:
        expected = {
            one.nucleus: self._expected(sample, one, peaks)
            for one in sample.spectra
            if self.encoder.knows(one.nucleus)
        }
        if not {CARBON, PROTON} <= expected.keys():
            peaks = replace(peaks, cross_peaks=())
        return expected, assign_sample(sample.structure, expected, peaks)

    def _other_form(self, sample: Sample, peaks: PeakList, drawn: float) -> str | None:
        """Names an ion or tautomer that fits clearly better; its shifts are not the drawn one's."""
        # A base that is drawn beside an acid has no claim to be neutral.
        is_salt = "." in sample.structure.smiles
        if drawn >= _BEYOND_DOUBT and not is_salt:
            return None
        best, words = max(_FORM_ODDS, drawn + _FORM_GAIN * (not is_salt)), None
        # In water, the networks predict the ion that the drawn structure gives there.
        with_ions = peaks.solvent != "D2O" or drawn < _MIN_ODDS
        for form in other_forms(sample.structure.labelled_mol, peaks.solvent, with_ions=with_ions):
            structure = canonicalise(form.major[0])
            skeletons = [sample.structure.skeleton] if sample.seen else None
            (rows,) = self.encoder.vectors([structure], skeletons)
            _, found = self._matched(sample._replace(structure=structure, vectors=rows), peaks)
            if (odds := log_odds(found, self.coefficients, form.prior)) > best:
                best = odds
                words = f"the peaks are those of {form.name}; amend to {structure.smiles}"
        return words

    def _expected(self, sample: Sample, spectrum: Spectrum, peaks: PeakList) -> Expected:
        structure, vectors, seen, _ = sample
        terms = self.terms.get(spectrum.nucleus)
        expected = expected_by_network(
            structure, vectors, spectrum.nucleus, peaks, seen=seen, terms=terms
        )
        if spectrum.experiment == "DEPT":
            expected.absent[expected.hydrogens == 0] = 1 - UNLISTED**4
        if spectrum.mixture and len(peaks.of(spectrum.nucleus)) > len(expected):
            # The second form is taken to be much like the first, as a rotamer is.
            expected = expected.with_minor(
                replace(expected, signals=[*map(replace, expected.signals)])
            )
        return expected

    def _odds(
        self, found: SampleAssignment, own: SampleAssignment, nucleus: str, joint: float | None
    ) -> float | None:
        """A list falls with its sample, unless it is the 13C list; and alone if it is far off."""
        if joint is None or nucleus not in (CARBON, PROTON) or len(found.lists) < 2:
            return joint
        alone = log_odds(own, self.coefficients, 1.0)
        if alone < _MIN_OWN_ODDS * self.coefficients.error_scale**2:
            return alone
        # Protons are often miscounted or cut off beside a 13C list that is beyond doubt.
        return max(joint, alone + _MIN_OWN_ODDS) if nucleus == CARBON else joint


def _peak_list(spectra: Sequence[Spectrum]) -> PeakList:
    listed = [one for one in spectra if one.experiment in (None, "DEPT")]
    peaks = PeakList(
        tuple(signal for one in listed for signal in one.signals),
        solvent=next((main_solvent(one.solvent) for one in spectra if one.solvent), None),
        cross_peaks=tuple(peak for one in spectra for peak in one.cross_peaks),
        conditions=tuple(Conditions(one.nucleus, one.frequency) for one in spectra),
    )
    # Only the readers of text have looked for the solvent's peaks.
    return peaks if all(one.text for one in listed) else without_solvent(peaks)


def _judged(
    expected: dict[str, Expected], found: SampleAssignment, peaks: PeakList
) -> dict[str, confidence.Judged]:
    judged = {n: confidence.of_list(expected[n], own) for n, own in found.lists.items()}
    if found.hsqc:
        signed = any(peak.sign for peak in peaks.cross_peaks if peak.experiment == HSQC)
        for nucleus, own in confidence.of_hsqc(found.hsqc, signed=signed).items():
            if nucleus not in judged:
                judged[nucleus] = own
                continue
            # A cross peak settles what a list alone leaves open, if both say the same.
            near, crossing = TOLERANCES[nucleus] / 4, defaultdict(list)
            for match, chance in own:
                crossing[match.signal.atom].append((match.observed, chance))
            judged[nucleus] = [
                (
                    m,
                    max(
                        [p, *(q for ppm, q in crossing[m.signal.atom] if _is_at(m.peak, ppm, near))]
                    ),
                )
                for m, p in judged[nucleus]
            ]
    return judged


def _is_at(peak: Signal | None, ppm: float | None, near: float) -> bool:
    return bool(peak and ppm is not None and abs(peak.ppm - ppm) + peak.half_range / 2 <= near)


def _part_of(found: SampleAssignment, nucleus: str) -> SampleAssignment:
    return SampleAssignment({nucleus: found.lists[nucleus]}) if nucleus in found.lists else found


def _reason(structure: Structure, found: SampleAssignment) -> str:
    return "; ".join(reasons_for(structure, found, fits=False)[:_MAX_REASONS])


def _shifts(signals: Sequence[Signal], judged: confidence.Judged) -> Iterator[AssignedShift]:
    """One for each atom and peak. A stored value is a mean, so it is as sure as its least part."""
    places = {(signal.ppm, signal.half_range): place for place, signal in enumerate(signals)}
    least: dict[int, float] = {}
    peaks_of = defaultdict(list)
    for match, chance in judged:
        least[match.signal.atom] = min(chance, least.get(match.signal.atom, 1.0))
        peaks_of[id(match.signal)].append(match)
    done = set()
    for matches in peaks_of.values():
        signal = matches[0].signal
        for turn, match in enumerate(matches):
            assert match.peak
            ppm = match.peak.ppm
            place = places.get((ppm, match.peak.half_range))
            if place is None:  # the centre of lines that were listed one by one
                place = int(np.argmin([abs(other.ppm - ppm) for other in signals]))
            # Equivalent atoms with several peaks share them out; the protons of one atom cannot.
            is_shared_out = signal.count != 2 and len(signal.equivalent) >= len(matches)
            for atom in (
                signal.equivalent[turn :: len(matches)] if is_shared_out else signal.equivalent
            ):
                if (atom, ppm) not in done:
                    done.add((atom, ppm))
                    chance = least[signal.atom]
                    yield AssignedShift(atom, ppm, round(signal.shift, 2), chance, False, place)


def _of_a_lone_peak(structure: Structure, spectrum: Spectrum) -> Iterator[AssignedShift]:
    """A nucleus that the networks do not know is assigned only where there is no choice."""
    classes = classes_with(structure, spectrum.nucleus)
    if len(classes) == len(spectrum.signals) == 1:
        for atom in next(iter(classes.values())):
            own = structure.input_atoms[atom]
            yield AssignedShift(own, spectrum.signals[0].ppm, None, _UNCHECKED, False, 0)


def _result(
    nucleus: str, odds: float | None, misfit: str | None, shifts: list[AssignedShift]
) -> AssignedSpectrum:
    fit = None if odds is None else round(dp5_of(odds), 4)
    factor = min(fit or 0, _IN_A_MISFIT) if misfit else 1
    final = [
        AssignedShift(s.atom, s.ppm, s.predicted, chance, chance >= MIN_PROBABILITY, s.peak)
        for s in sorted(shifts)
        for chance in [min(round(s.probability * factor, 3), 0.999)]
    ]
    return AssignedSpectrum(nucleus, fit, misfit, tuple(final))
