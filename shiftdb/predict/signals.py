"""From one method's estimates for symmetry classes to the shifts of single atoms."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from shiftdb._util.arrays import Floats, Reals, Table
from shiftdb.nmr.distribution import INTERVAL, ErrorDistribution
from shiftdb.nmr.nuclei import EXCHANGEABLE_CARRIERS, EXCHANGEABLE_RANGE, PROTON, facts_of
from shiftdb.predict.answers import Answers
from shiftdb.predict.query import Query
from shiftdb.predict.results import MEASURED, Shift

# All by judgement. The error scale of a predicted split, as a share of it:
_GAP_ERROR = 0.25
# How far the interval of a proton on N, O or S reaches, in ppm: from a free OH to a bonded one.
_MAX_EXCHANGEABLE_REACH = 5.0
_MARGIN = 0.02  # of a nucleus's usual range, by which an interval may always pass its shift


ATOM_SHIFT = np.dtype(
    [
        ("molecule", "i4"),  # its place in the query
        ("row", "i4"),  # of the answers
        ("side", "i1"),  # which of a diastereotopic pair it is; else 0
        ("atom", "i4"),
        ("shift", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("count", "i1"),
        ("paired", "?"),
    ]
)


def atom_shifts(query: Query, answers: Answers) -> tuple[Table, ErrorDistribution]:
    """A row for each shift of each atom, signal by signal; and the errors of the answers' rows."""
    nucleus, sites = answers.nucleus, query.sites[answers.sites]
    measured = np.array(answers.methods) == MEASURED
    geminal = (nucleus == PROTON) & (
        sites["diastereotopic_protons"] | measured & (sites["hydrogens"] == 2)
    )
    resolved = np.abs(answers.half_gap) >= np.where(measured, 1e-4, facts_of(nucleus).resolved_gap)
    half_gap = answers.half_gap * (resolved & (geminal | sites["sided"]))
    errors = answers.errors.scaled(
        np.hypot(1, _GAP_ERROR * half_gap * ~measured / answers.errors.scale)
    )
    lows, highs = _physical(nucleus, sites, answers.ppm, errors.quantiles(INTERVAL))
    two_protons = geminal & (half_gap != 0)

    row_of = np.full(len(query.sites), -1)
    row_of[answers.sites] = np.where(np.isnan(answers.ppm), -1, np.arange(len(sites)))
    site, atoms, sides = query.members[:, row_of[query.members[0]] >= 0]
    rows = row_of[site]
    twice = two_protons[rows]
    sides = np.r_[np.where(twice, 1, sides * (half_gap[rows] != 0)), np.full(twice.sum(), -1)]
    rows, atoms = np.r_[rows, rows[twice]], np.r_[atoms, atoms[twice]]
    order = np.lexsort((atoms, -sides, rows))
    rows, sides = rows[order], sides[order]

    ppm, half = answers.ppm[rows].astype(float), half_gap[rows].astype(float)
    twice, digits = two_protons[rows], facts_of(nucleus).decimals
    values = ppm + sides * np.where(twice, np.abs(half), half)
    # The structure does not say which of two atoms is which, so their intervals span both.
    middles, margins = np.where(twice, values, ppm), np.abs(half) * ~twice
    found = np.empty(len(rows), ATOM_SHIFT)
    found["molecule"], found["row"], found["side"] = sites["molecule"][rows], rows, sides
    found["atom"], found["shift"], found["paired"] = atoms[order], values.round(digits), half != 0
    found["low"] = (middles - margins + np.minimum(lows[rows], 0)).round(digits)
    found["high"] = (middles + margins + np.maximum(highs[rows], 0)).round(digits)
    found["count"] = np.where(twice | (nucleus != PROTON), 1, sites["hydrogens"][rows])
    return found, errors


def shifts_of(query: Query, answers: Answers) -> Iterator[tuple[int, Shift]]:
    """Each shift, with the place of its molecule in the query."""
    found, errors = atom_shifts(query, answers)
    sizes = errors.effective_sample_size.astype(float).round(1).tolist()
    outside = answers.outside.tolist()
    for (number, row, _), group in groupby(found.tolist(), itemgetter(0, 1, 2)):
        signal = list(group)
        equivalent = tuple(own[3] for own in signal)
        for *_, atom, shift, low, high, count, paired in signal:
            yield (
                number,
                Shift(
                    answers.nucleus,
                    atom,
                    shift,
                    low,
                    high,
                    answers.methods[row],
                    count,
                    equivalent,
                    paired,
                    outside[row],
                    sizes[row],
                    answers.evidence[row],
                    (errors, row),
                    answers.solvents[row],
                    answers.measured.get(row),
                    answers.passed_over.get(row, ()),
                ),
            )


def _physical(nucleus: str, sites: Table, ppm: Floats, ends: Floats) -> tuple[Reals, Reals]:
    """The intervals' ends, relative to their shifts, cut where no such signal lies.

    A shift that is itself beyond the usual range, as a hydride's is, keeps that end.
    """
    low, high = ends
    floor, ceiling = np.tile(facts_of(nucleus).usual_range, (len(ppm), 1)).T.astype(float)
    if nucleus == PROTON:
        mobile = np.isin(sites["element"], EXCHANGEABLE_CARRIERS)
        floor[mobile], ceiling[mobile] = EXCHANGEABLE_RANGE
        reach = np.where(mobile, _MAX_EXCHANGEABLE_REACH, np.inf)
        low, high = np.maximum(low, -reach), np.minimum(high, reach)
    margin = _MARGIN * (ceiling - floor)
    low = np.where(ppm < floor - margin, low, np.maximum(low, np.minimum(floor - ppm, -margin)))
    high = np.where(ppm > ceiling, high, np.minimum(high, np.maximum(ceiling - ppm, margin)))
    return low, high
