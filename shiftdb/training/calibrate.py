"""Fitting neighbour weights and error models to stored atoms, each with its skeleton left out.

Every fit is pulled toward the values in use, so a small database moves them little.
"""

from dataclasses import astuple, dataclass, replace

import numpy as np

from shiftdb._util.arrays import Floats, Reals
from shiftdb.features.codes import stereo_prefixes
from shiftdb.nmr.observations import Origin
from shiftdb.predict.atoms import Atoms
from shiftdb.predict.calibration import Calibration, Weighting
from shiftdb.predict.error_fitting import (
    MIN_ERRORS,
    Outcome,
    fit_errors,
    minimise_near,
)
from shiftdb.predict.methods import Method

# These sizes and shares were set by judgement.
_MAX_SHIFTS, _MAX_LEARNED_SHIFTS = 3000, 9000
# Intervals must also hold in a smaller database: one molecule in so many, with its say in the fit.
_THINNED = ((8, 0.5), (128, 0.25))
_EMPTY = (0, 0.25)
# A fit to fewer molecules follows their accidents.
_MIN_UNSEEN = 100
# Chemists bring more stereochemistry than the data have, so atoms within three bonds of any count
# more. On validation molecules that takes 0.6% off their error, and adds 0.2% to the others'.
_STEREO_WEIGHT, _NEAR = 4, 3
_UNIT_PER_MEDIAN = 1.7  # as measured for 13C


@dataclass(frozen=True)
class _Trial:
    method: Method
    share: float


def calibrate(method: Method) -> Calibration:
    """Empty if the method has too few shifts to be fitted to."""
    positions = method.can_leave_out()
    # Automatic shifts were chosen for being near a prediction, so their errors are too small.
    positions = positions[method.table.rows["origin"][positions] > Origin.AUTOMATIC]
    most = _MAX_LEARNED_SHIFTS if method.is_trained else _MAX_SHIFTS
    positions = positions[:: len(positions) // most + 1]
    if len(positions) < MIN_ERRORS:
        return Calibration()
    key = f"{method.name} {method.table.nucleus}"
    atoms = method.stored_atoms(positions)
    if method.is_trained and len(set(atoms.rows["skeleton"])) < _MIN_UNSEEN:
        return Calibration() if key in method.calibration.error_models else _borrowed(method, key)
    observed, counts = atoms.rows["ppm"], atoms.rows["count"].astype(float)
    # As a user asks: without knowing the solvent.
    atoms.rows["solvent"] = 0
    trials = [_Trial(method, 1.0)]
    if len(method.table) > _MAX_SHIFTS:
        for stride, share in (*_THINNED, _EMPTY):
            if (smaller := method.thinned(stride)) and (len(smaller.table) or method.has_network):
                trials.append(_Trial(smaller, share))

    fitted = Calibration()
    if method.fitted_weights:
        fitted.weightings[key] = _fit_weighting(trials, atoms, observed, counts)
        updated = method.calibration.updated(fitted)
        trials = [
            _Trial(replace(trial.method, calibration=updated), trial.share) for trial in trials
        ]
    estimates = [trial.method.estimate(atoms)[0] for trial in trials]
    if np.isfinite(estimates[0].ppm).sum() < MIN_ERRORS:
        return Calibration()
    outcomes = [
        Outcome(own, t.method.residuals(own.neighbours), observed - own.ppm, t.share * counts)
        for t, own in zip(trials, estimates, strict=True)
    ]
    fitted.error_models[key] = fit_errors(method.error_model, outcomes)
    return fitted


def _borrowed(method: Method, key: str) -> Calibration:
    """Carbon's shape, at the size of this nucleus's errors by the fold networks."""
    residuals = method.residuals(np.arange(len(method.table)))
    unit = _UNIT_PER_MEDIAN * float(np.nanmedian(np.abs(residuals)))
    return Calibration(error_models={key: replace(method.error_model, unit=unit)})


def _fit_weighting(
    trials: list[_Trial], atoms: Atoms, observed: Floats, counts: Reals
) -> Weighting:
    is_rich = atoms.rows["stereo"][:, _NEAR] != stereo_prefixes([""]).hashes[0, _NEAR]
    counts = counts * (weights := np.where(is_rich, _STEREO_WEIGHT, 1)) / weights.mean()
    cases = [(t.method.weigher(atoms), t.share) for t in trials if len(t.method.table)]
    first = trials[0].method
    start = np.array(astuple(first.weighting))
    positive, free = slice(3), first.fitted_weights
    start[positive] = np.log(start[positive])

    def weighting(point: Reals) -> Weighting:
        return Weighting(*np.exp(point[positive]).tolist(), *point[3:].tolist())

    def error(point: Reals) -> float:
        return sum(
            share * float(np.nansum(np.abs(weigh(weighting(point)).ppm - observed) * counts))
            for weigh, share in cases
        )

    unit = max(error(start[:free]) / counts.sum(), 1e-6)
    # Relative errors: a hundredth of the total is worth as much as it would be for 13C.
    return weighting(minimise_near(start[:free], lambda at: error(at) / unit, counts.sum() / 10))
