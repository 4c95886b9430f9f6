"""Intervals from the cross-validated errors of the nearest stored sites."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from shiftdb.artefacts import ann
from shiftdb.distribution import Floats
from shiftdb.features.crystal import Doubles, Ints
from shiftdb.predict.error_model import ErrorModel, Estimate
from shiftdb.predict.signals import INTERVAL
from shiftdb.solids.space import Vectors

NEIGHBOURS = 16
_NEAR = 1e-4  # squared distances below this count as equal
_MOST_FITTED = 2000
_PULL, _FEW = 2.0, 40


@dataclass(frozen=True)
class Nearest:
    positions: Ints
    """Among the stored sites; -1 where there are too few."""
    distances: Floats
    """Squared; infinite where there are too few."""

    @classmethod
    def among(cls, queries: Vectors, stored: Vectors) -> Self:
        distances, positions = ann.exact(queries["vector"], stored["vector"], NEIGHBOURS)
        return cls(positions, np.where(positions < 0, np.float32(np.inf), distances.clip(0)))

    @classmethod
    def in_other_folds(cls, vectors: Vectors, folds: Ints) -> Self:
        shape, points = (len(folds), NEIGHBOURS), vectors[["vector"]]
        nearest = cls(np.zeros(shape, np.int64), np.zeros(shape, np.float32))
        for fold in np.unique(folds):
            own, others = folds == fold, (folds != fold).nonzero()[0]
            found = cls.among(points[own], points[others])
            nearest.positions[own] = np.where(found.positions < 0, -1, others[found.positions])
            nearest.distances[own] = found.distances
        return nearest

    def pick(self, stored: Doubles) -> Floats:
        """The neighbours' entries of an array over the stored sites."""
        return np.where(self.positions < 0, np.nan, stored[self.positions]).astype(np.float32)

    def estimate(self, predicted: Doubles, values: Doubles, outside: NDArray[np.bool_]) -> Estimate:
        around = self.pick(values)
        spreads = [np.nanstd(around, axis=1), np.abs(predicted - np.nanmean(around, axis=1))]
        return Estimate(
            ppm=predicted.astype(np.float32),
            split=np.zeros(len(predicted), np.float32),
            neighbours=self.positions,
            distances=self.distances,
            spreads=np.column_stack(spreads).astype(np.float32),
            traits=np.log(self.distances[:, :1] + np.float32(_NEAR)) / 2,
            outside=outside,
        )


def fit_error_model(estimate: Estimate, residuals: Floats, errors: Doubles) -> ErrorModel:
    """`residuals` are those of each site's neighbours, and `errors` its own."""
    from scipy.optimize import minimize

    unit = max(float(np.abs(errors).mean()), 1e-3)
    some = slice(None, None, len(errors) // _MOST_FITTED + 1)
    sample = Estimate(*(getattr(estimate, field.name)[some] for field in fields(estimate)))
    sigma = np.sqrt(np.median(estimate.distances[:, 0]) + _NEAR)
    # The slope on distance turns about a typical site, so that it and the intercept are apart.
    typical = float(np.median(estimate.traits))
    start = np.array([*np.log([sigma, 2, 1, 0.3, 0.7]), 0, 0, 0, 0, 0.3])

    def model(point: Doubles) -> ErrorModel:
        sigma, prior, bandwidth, stretch = np.exp(point[:4]).tolist()
        intercept, slopes = float(point[4] - point[-1] * typical), tuple(point[5:].tolist())
        return ErrorModel(unit, sigma, prior, bandwidth, stretch, intercept, slopes)

    def surprise(point: Doubles) -> float:
        density = model(point).distributions(sample, residuals[some]).density(errors[some])
        pull = _PULL * ((point - start) ** 2).sum()
        return float(pull - np.log(density, dtype=np.float64).sum()) / len(density)

    bounds = [(value - 3, value + 3) for value in start]
    options = {"eps": 2e-3, "maxiter": 30, "ftol": 1e-4}
    best = minimize(surprise, start, method="L-BFGS-B", bounds=bounds, options=options).x
    # The likelihood cares for the bulk; the interval's ends are then set by counting.
    low, high = model(best).distributions(estimate, residuals).quantiles(INTERVAL)
    needed = np.maximum(errors / np.minimum(low, -1e-6), errors / np.maximum(high, 1e-6))
    factor = np.quantile(needed, INTERVAL[1] - INTERVAL[0], method="higher")
    best[4] += np.log(np.clip(factor, 0.2, 5)) * len(errors) / (len(errors) + _FEW)
    return model(best)
