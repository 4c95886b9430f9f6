"""Kernel ridge regression in bounded memory.

No kernel matrix has over `BLOCK` rows. More sites are cut into regions of similar ones, each with
an expert of its own that also learns from the sites around its region.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from shiftdb.artefacts import ann
from shiftdb.features.crystal import Doubles, Ints
from shiftdb.solids.space import Vectors

BLOCK = 10_000
_REGION_SHARE = 0.75
_ROWS_AT_ONCE = 512
_CHOICES: dict[str, list[Any]] = {
    "ridge": [1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2, 0.1, 0.3],
    "shell_weight": [0.1, 0.25, 0.5, 1, 2],
    "gamma": [0.01, 0.03, 0.1, 0.3, 1],
}
_REWEIGHTINGS = 4
# A smaller gain is chance. Reweighting multiplies the time, so it must gain more.
_LEAST_GAIN, _LEAST_GAIN_OF_REWEIGHTING = 0.003, 0.02


@dataclass(frozen=True)
class RidgeSettings:
    gamma: float = 0.1
    shell_weight: float = 0.5
    """Of the bonded shells, beside SOAP's 1."""
    ridge: float = 1e-3
    reweightings: int = 0
    """Rounds that give sites with large residuals less say, as Huber's loss does."""


@dataclass(frozen=True, eq=False)
class Ridge:
    settings: RidgeSettings
    soap_width: int
    regions: Ints
    """For each stored site."""
    members: Ints
    """For each expert, the stored sites that it learned from."""
    coefficients: Doubles
    means: Doubles

    def predict(self, queries: Vectors, stored: Vectors, nearest: Ints) -> Doubles:
        """Each query goes to the expert of its nearest stored site."""
        values = np.zeros(len(queries))
        for region in np.unique(self.regions[nearest]):
            own = self.regions[nearest] == region
            lessons = _weighted(stored[self.members[region]], self.soap_width, self.settings)
            asked = _weighted(queries[own], self.soap_width, self.settings)
            kernel = _kernel(asked, lessons, self.settings.gamma)
            values[own] = kernel @ self.coefficients[region] + self.means[region]
        return values


def fit_ridge(
    vectors: Vectors,
    values: Doubles,
    folds: Ints,
    soap_width: int,
    settings: RidgeSettings,
    block: int = BLOCK,
) -> tuple[Ridge, Doubles]:
    """Also gives each site's prediction by a model that was fitted without its fold."""
    regions, held_out = np.zeros(len(values), np.int64), np.zeros(len(values))
    experts = []
    for number, (own, members) in enumerate(_regions(vectors["vector"], block)):
        kernel = _gram(vectors[members], soap_width, settings)
        regions[own] = number
        held_out[own] = _held_out(kernel, values[members], folds[members], settings)[: len(own)]
        every = np.ones(len(members), bool)
        experts.append((members, *_solve(kernel, values[members], every, settings)))
        del kernel
    return Ridge(
        settings, soap_width, regions, *map(np.array, zip(*experts, strict=True))
    ), held_out


def choose_settings(
    vectors: Vectors, values: Doubles, folds: Ints, soap_width: int
) -> RidgeSettings:
    """Those with the least cross-validated error."""

    @cache
    def gram(gamma: float, shell_weight: float) -> Doubles:
        return _gram(vectors, soap_width, RidgeSettings(gamma, shell_weight))

    @cache
    def error(settings: RidgeSettings) -> float:
        kernel = gram(settings.gamma, settings.shell_weight)
        return float(np.abs(values - _held_out(kernel, values, folds, settings)).mean())

    plain = _descend(RidgeSettings(), error)
    robust = _descend(replace(plain, reweightings=_REWEIGHTINGS), error)
    return robust if error(robust) < error(plain) * (1 - _LEAST_GAIN_OF_REWEIGHTING) else plain


def _descend(start: RidgeSettings, error: Callable[[RidgeSettings], float]) -> RidgeSettings:
    """Steps along one setting at a time, for as long as the error falls."""
    best = start
    for name, choices in _CHOICES.items():
        place = choices.index(getattr(best, name))
        for path in (choices[:place][::-1], choices[place + 1 :]):
            for choice in path:
                trial = replace(best, **{name: choice})
                if error(trial) >= error(best) * (1 - _LEAST_GAIN):
                    break
                best = trial
    return best if best == start else _descend(best, error)


def _regions(points: NDArray[np.floating], block: int) -> Iterator[tuple[Ints, Ints]]:
    """Each region's sites; and those followed by the nearest others, up to a block."""
    everything = np.arange(len(points))
    if len(points) <= block:
        yield everything, everything
        return
    for own in _halves(points, everything, int(block * _REGION_SHARE)):
        others = np.setdiff1d(everything, own)
        distances = ann.exact(points[others], points[own], 1)[0][:, 0]
        yield own, np.r_[own, others[distances.argsort(kind="stable")]][:block]


def _halves(points: NDArray[np.floating], sites: Ints, most: int) -> list[Ints]:
    """Cut across the direction of greatest spread, until no part has over `most`."""
    if len(sites) <= most:
        return [sites]
    own = points[sites].astype(np.float64)
    widest = np.linalg.eigh(np.cov(own.T))[1][:, -1]
    halves = np.array_split(sites[(own @ widest).argsort(kind="stable")], 2)
    return [part for half in halves for part in _halves(points, half, most)]


def _weighted(vectors: Vectors, soap_width: int, settings: RidgeSettings) -> Doubles:
    # Double precision: the coefficients are large, and cancel.
    features = vectors["features"].astype(np.float64)
    features[:, soap_width:] *= settings.shell_weight
    return features


def _gram(vectors: Vectors, soap_width: int, settings: RidgeSettings) -> Doubles:
    features = _weighted(vectors, soap_width, settings)
    return _kernel(features, features, settings.gamma)


def _kernel(left: Doubles, right: Doubles, gamma: float) -> Doubles:
    """Matérn 3/2: (1 + d) exp(-d), where d² is gamma times the squared distance."""
    kernel = left @ right.T
    left_norms, right_norms = np.vecdot(left, left)[:, None], np.vecdot(right, right)
    for start in range(0, len(left), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        d = np.sqrt(gamma * (left_norms[rows] + right_norms - 2 * kernel[rows]).clip(0))
        kernel[rows] = (1 + d) * np.exp(-d)
    return kernel


def _held_out(kernel: Doubles, values: Doubles, folds: Ints, settings: RidgeSettings) -> Doubles:
    predicted = np.full(len(values), values.mean())
    for fold in np.unique(folds):
        if (lessons := folds != fold).any():
            coefficients, mean = _solve(kernel, values, lessons, settings)
            predicted[~lessons] = (kernel @ coefficients)[~lessons] + mean
    return predicted


def _solve(
    kernel: Doubles, values: Doubles, lessons: NDArray[np.bool_], settings: RidgeSettings
) -> tuple[Doubles, float]:
    """The coefficients, which are zero outside `lessons`, and the mean that they are about."""
    mean, ridges = values[lessons].mean(), np.full(lessons.sum(), settings.ridge)
    coefficients = np.zeros(len(values))
    for _ in range(settings.reweightings + 1):
        system = kernel[np.ix_(lessons, lessons)]
        system[np.diag_indices_from(system)] += ridges
        # Transposed, it is in Fortran's order, and LAPACK needs no copy.
        factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
        coefficients[lessons] = cho_solve(factor, values[lessons] - mean, check_finite=False)
        del system, factor
        residuals = np.abs(coefficients[lessons] * ridges)
        ridges = settings.ridge * np.maximum(1, residuals / (np.median(residuals) + 1e-9))
    return coefficients, float(mean)
