"""The signals that the network alone expects of a molecule that it has never seen."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from shiftdb._util.arrays import Floats, Reals, Table
from shiftdb.assign.expected import Expected
from shiftdb.assign.splittings import splittings_of
from shiftdb.chem.structure import Structure
from shiftdb.encoder.layout import SOLVENT_COLUMNS
from shiftdb.encoder.runtime import prediction_of
from shiftdb.nmr.distribution import SCALES_IN_INTERVAL, ErrorDistribution
from shiftdb.nmr.nuclei import CARBON, PROTON, atomic_number, element_of, facts_of
from shiftdb.nmr.solvents import solvent_code
from shiftdb.nmr.spectrum import PeakList
from shiftdb.predict.results import Shift
from shiftdb.predict.solvent_effects import modelled_as

ScaleTerms = tuple[float, float]
"""The scale in ppm of an error is the first, plus the second times the spread of the ensemble."""

# The shipped encoder's, from the validation skeletons (benchmarks/unassigned.py scales).
_SCALES = {CARBON: (0.16, 1.5), PROTON: (0.03, 1.2), "19F": (0.65, 1.0), "31P": (0.8, 1.6)}
# Likewise, how much more that spread means on a skeleton that the ensemble has learnt.
_HELD_OUT = 1.8
# By judgement: what a sample adds to the scale of a proton on N, O or S, and the error of a
# predicted split as a share of it.
_EXCHANGE, _GAP_ERROR = 0.5, 0.25


def fitted_terms(errors: Floats, spreads: Floats) -> ScaleTerms:
    """Returns the terms under which these errors are likeliest."""
    from scipy.optimize import minimize

    def cost(logs: Reals) -> float:
        scales = np.exp(logs[0]) + np.exp(logs[1]) * spreads.astype(float)
        return float((1.5 * np.log(2 + (errors / scales) ** 2) + np.log(scales)).mean())

    least, slope = np.exp(minimize(cost, [-1, -0.5], method="Nelder-Mead").x).tolist()
    return least, slope


def _unseen_shifts(
    rows: Table, nucleus: str, solvent: str | None, seen: bool, terms: ScaleTerms | None
) -> tuple[Floats, Floats]:
    """Each symmetry class's shift, and the scale of its error."""
    own = prediction_of(rows, nucleus)
    column = SOLVENT_COLUMNS[solvent_code(solvent and modelled_as(solvent))]
    least, slope = terms or _SCALES[nucleus]
    scales = least + slope * (_HELD_OUT if seen else 1) * own["spread"].astype(np.float32)
    if nucleus == PROTON:
        scales += np.float32(_EXCHANGE) * (rows["element"] != 6)
    return own["held_out" if seen else "ppm"] + own["solvents"][:, column], scales


def classes_with(structure: Structure, nucleus: str) -> dict[int, list[int]]:
    """Returns the canonical atoms of each symmetry class that gives a signal of this nucleus."""
    graph, element = structure.graph, atomic_number(element_of(nucleus))
    classes = defaultdict(list)
    for atom, number in enumerate(structure.symmetry.class_numbers):
        if graph.protons[atom] if nucleus == PROTON else graph.elements[atom] == element != 1:
            classes[number].append(atom)
    return classes


def expected_by_network(
    structure: Structure,
    rows: Table,
    nucleus: str,
    peaks: PeakList,
    *,
    seen: bool,
    terms: ScaleTerms | None = None,
) -> Expected:
    """Returns the signals of one nucleus.

    Args:
        structure: The molecule.
        rows: Its learned vectors.
        nucleus: One that the network knows.
        peaks: The sample.
        seen: The ensemble was trained on this skeleton, so its fold's network must answer.
        terms: Those of an encoder other than the shipped one.
    """
    shifts, scales = _unseen_shifts(rows, nucleus, peaks.solvent, seen, terms)
    gaps = prediction_of(rows, nucleus)["half_gap"].tolist()
    symmetry, resolved = structure.symmetry, facts_of(nucleus).resolved_gap
    listed: list[tuple[float, float, list[int], int, bool]] = []
    for number, atoms in classes_with(structure, nucleus).items():
        ppm, scale, gap = shifts.item(number), scales.item(number), gaps[number]
        count = structure.graph.protons[atoms[0]] if nucleus == PROTON else 1
        sides = [[atom for atom in atoms if symmetry.sides[atom] == side] for side in (1, -1)]
        if gap >= resolved and count == 2 and symmetry.diastereotopic_protons[atoms[0]]:
            sides, count = [atoms, atoms], 1
        elif gap < resolved or not all(sides) or sum(map(len, sides)) < len(atoms):
            listed.append((ppm, scale, atoms, count, False))
            continue
        scale = (scale**2 + (_GAP_ERROR * gap) ** 2) ** 0.5
        listed += [
            (ppm + s * gap, scale, own, count, True) for s, own in zip((1, -1), sides, strict=True)
        ]
    widths = np.array([one[1] for one in listed], np.float32).reshape(-1, 1)
    errors = ErrorDistribution(0 * widths, widths, np.ones_like(widths), 0 * widths[:, 0])
    signals = []
    for row, (ppm, scale, atoms, count, paired) in enumerate(listed):
        own = tuple(sorted(structure.input_atoms[atom] for atom in atoms))
        reach = scale * SCALES_IN_INTERVAL / 2
        signals.append(
            Shift(
                nucleus=nucleus,
                atom=own[0],
                shift=ppm,
                low=ppm - reach,
                high=ppm + reach,
                method="network",
                count=count,
                equivalent=own,
                paired=paired,
                outside=False,
                effective_sample_size=0.0,
                evidence=(),
                _errors=(errors, row),
            )
        )
    expected = Expected.of(structure, signals)
    # Couplings take longer than all the rest. Carbons need them where F or P splits their peaks.
    carbons = peaks.of(CARBON) if nucleus == CARBON else []
    if len(carbons) > len(signals) or any(peak.couplings for peak in carbons):
        expected = replace(expected, splittings=splittings_of(structure, signals, peaks))
    vars(expected)["errors"] = errors  # as it would be stacked from the signals
    return expected
