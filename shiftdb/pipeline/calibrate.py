"""Fitting neighbour weights and error models to stored atoms, each with its skeleton left out.

Every fit is pulled toward the values in use, so a small database moves them little.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from shiftdb.artefacts.files import Artefact
from shiftdb.artefacts.index import VectorIndex, indexed
from shiftdb.artefacts.reference import Reference, arranged
from shiftdb.distribution import Floats
from shiftdb.encoder.runtime import Encoder
from shiftdb.observations import classes_of
from shiftdb.predict import neighbours
from shiftdb.predict.atoms import Atoms
from shiftdb.predict.calibration import Calibration, Weighting
from shiftdb.predict.error_model import ErrorModel, Estimate
from shiftdb.predict.methods import Blend, Learned, Method, Retrieval, Tree
from shiftdb.predict.signals import INTERVAL

Vector = NDArray[np.float64]

FEWEST_SHIFTS = 40
_MOST_SHIFTS, _MOST_LEARNED_SHIFTS = 3000, 9000
# Intervals must also hold in a smaller database: one molecule in so many, with its say in the fit.
_THINNED = ((8, 0.5), (128, 0.25))
_EMPTY = (0, 0.25)
# A fit to fewer molecules follows their accidents.
_FEWEST_UNSEEN = 100
_UNIT_PER_MEDIAN = 1.7  # as measured for 13C
_PULL = 2.0
_COVERAGE = INTERVAL[1] - INTERVAL[0]


@dataclass(frozen=True)
class _Trial:
    method: Method
    share: float


def calibrate(method: Method, encoder: Encoder) -> Calibration:
    """Empty if the method has too few shifts to be fitted to."""
    positions = _sample(method, encoder)
    if len(positions) < FEWEST_SHIFTS:
        return Calibration()
    key = f"{method.name} {method.reference.nucleus}"
    atoms = method.stored_atoms(positions)
    if isinstance(method, Learned) and len(set(atoms.rows["skeleton"])) < _FEWEST_UNSEEN:
        return Calibration() if key in method.calibration.error_models else _borrowed(method, key)
    observed, counts = atoms.rows["ppm"], atoms.rows["count"].astype(float)
    # As a user asks: without knowing the solvent.
    atoms.rows["solvent"] = 0
    trials = [_Trial(method, 1.0)]
    if not isinstance(method, Tree) and len(method.reference) > _MOST_SHIFTS:
        smaller = (*_THINNED, _EMPTY) if isinstance(method, Blend) else _THINNED
        trials += [_Trial(_thinned(method, stride), share) for stride, share in smaller]
        trials = [t for t in trials if len(t.method.reference) or isinstance(method, Blend)]

    fitted = Calibration()
    if isinstance(method, Retrieval):
        fitted.weightings[key] = _fit_weighting(trials, atoms, observed, counts)
        updated = method.calibration.updated(fitted)
        trials = [
            _Trial(replace(trial.method, calibration=updated), trial.share) for trial in trials
        ]
    estimates = [trial.method.estimate(atoms)[0] for trial in trials]
    if np.isfinite(estimates[0].ppm).sum() < FEWEST_SHIFTS:
        return Calibration()
    fitted.error_models[key] = _fit_errors(trials, estimates, observed, counts)
    if isinstance(method, Blend):
        typical = np.quantile(np.abs(observed - estimates[0].ppm), _COVERAGE)
        if len(gaps := _repeat_gaps(method.reference)) >= FEWEST_SHIFTS:
            ratio = np.quantile(gaps, _COVERAGE) / typical
            fitted.repeatability[method.reference.nucleus] = float(np.clip(ratio, 0.3, 1))
    return fitted


def _borrowed(method: Learned, key: str) -> Calibration:
    """Carbon's shape, at the size of this nucleus's errors by single ensemble members."""
    residuals = method.residuals(method.index.present.nonzero()[0])
    unit = _UNIT_PER_MEDIAN * float(np.median(np.abs(residuals)))
    return Calibration(error_models={key: replace(method.error_model, unit=unit)})


def _sample(method: Method, encoder: Encoder) -> NDArray[np.int64]:
    usable, most = np.ones(len(method.reference), bool), _MOST_SHIFTS
    if isinstance(method, Retrieval):
        usable &= method.index.present
    if isinstance(method, Learned):
        usable &= ~encoder.has_seen(method.reference.rows["skeleton"])
        most = _MOST_LEARNED_SHIFTS
    positions = usable.nonzero()[0]
    return positions[:: len(positions) // most + 1]


def _thinned(method: Method, stride: int) -> Method:
    reference, stamp = method.reference, method.reference.artefact.stamp
    kept = (reference.rows["molecule"] % max(stride, 1) == 0) & bool(stride)
    if isinstance(method, Retrieval):
        kept &= method.index.present
        ids = reference.rows["id"][kept]
        centres = method.index.artefact.arrays["centres"][:: max(stride, 1)].copy()
        arrays = indexed(ids, method.index.vectors[kept], np.full(len(ids), -1), centres)
        method = replace(method, index=VectorIndex(Artefact(stamp, arrays)))
    smaller = Reference(reference.nucleus, Artefact(stamp, arranged(reference.rows[kept])))
    return replace(method, reference=smaller)


def _minimise(total_loss: Callable[[Vector], float], start: Vector, size: float) -> Vector:
    def objective(point: Vector) -> float:
        return (total_loss(point) + _PULL * float(((point - start) ** 2).sum())) / size

    bounds = [(value - 5, value + 5) for value in start]
    # The step is large because the losses are computed in single precision.
    options = {"eps": 2e-3, "maxiter": 30, "ftol": 1e-5}
    best: Vector = minimize(objective, start, method="L-BFGS-B", bounds=bounds, options=options).x
    return best


def _fit_weighting(
    trials: list[_Trial], atoms: Atoms, observed: Floats, counts: Vector
) -> Weighting:
    cases = [
        (method, trial.share, neighbours.nearest(method.reference, method.index, atoms))
        for trial in trials
        if isinstance(method := trial.method, Retrieval) and len(method.reference)
    ]
    first = cases[0][0]
    start = np.array(astuple(first.weighting))
    positive, free = slice(3), len(start) if isinstance(first, Blend) else 3
    start[positive] = np.log(start[positive])

    def weighting(point: Vector) -> Weighting:
        return Weighting(*np.exp(point[positive]).tolist(), *point[3:].tolist())

    def error(point: Vector) -> float:
        return sum(
            share
            * float(
                np.nansum(np.abs(m.weigh(atoms, found, weighting(point)).ppm - observed) * counts)
            )
            for m, share, found in cases
        )

    unit = max(error(start[:free]) / counts.sum(), 1e-6)
    # Relative errors: a hundredth of the total is worth as much as it would be for 13C.
    return weighting(_minimise(lambda point: error(point) / unit, start[:free], counts.sum() / 10))


def _fit_errors(
    trials: list[_Trial], estimates: list[Estimate], observed: Floats, counts: Vector
) -> ErrorModel:
    cases = [
        (
            trial.share,
            estimate,
            trial.method.residuals(estimate.neighbours),
            observed - estimate.ppm,
        )
        for trial, estimate in zip(trials, estimates, strict=True)
    ]
    before = trials[0].method.error_model
    unit = max(float(np.nanmean(np.abs(cases[0][3]))), 1e-3)
    positives = np.log([before.sigma, before.prior_weight, before.bandwidth, before.stretch])
    start = np.array([*positives, before.intercept, *before.slopes])

    def model(point: Vector) -> ErrorModel:
        sigma, prior, bandwidth, stretch = np.exp(point[:4]).tolist()
        return ErrorModel(
            unit, sigma, prior, bandwidth, stretch, point.item(4), tuple(point[5:].tolist())
        )

    def surprise(point: Vector) -> float:
        return sum(
            -share
            * float(np.nansum(counts * np.log(model(point).distributions(e, r).density(errors))))
            for share, e, r, errors in cases
        )

    best = _minimise(surprise, start, counts.sum())
    # The likelihood cares for the bulk; the interval's ends are then set by counting.
    _, estimate, residuals, errors = cases[0]
    low, high = model(best).distributions(estimate, residuals).quantiles(INTERVAL)
    needed = np.where(errors < 0, errors / np.minimum(low, -1e-6), errors / np.maximum(high, 1e-6))
    known = np.isfinite(needed)
    factor = np.quantile(needed[known], _COVERAGE, weights=counts[known], method="inverted_cdf")
    best[4] += np.log(np.clip(factor, 0.2, 5)) * known.sum() / (known.sum() + FEWEST_SHIFTS)
    return model(best)


def _repeat_gaps(reference: Reference) -> Floats:
    """Between two spectra of one compound. Equal values are copies, not repeats."""
    rows = reference.rows[np.lexsort((classes_of(reference.rows), reference.rows["molecule"]))]
    repeats = (np.diff(rows["molecule"]) == 0) & (np.diff(classes_of(rows)) == 0)
    gaps: Floats = np.abs(np.diff(rows["ppm"]))[repeats]
    return gaps[gaps > 0]
