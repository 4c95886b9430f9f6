"""Fitting one element's model, with every choice made by cross-validation over structures."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from shiftdb.distribution import Floats
from shiftdb.errors import InputError
from shiftdb.features.crystal import Crystal, Doubles, Ints
from shiftdb.features.periodic import Describer
from shiftdb.solids.boosting import choose_leaves, fit_boosting
from shiftdb.solids.intervals import Nearest, fit_error_model
from shiftdb.solids.model import FIXED_SHARES, Fit, SiteModel
from shiftdb.solids.ridge import choose_settings, fit_ridge
from shiftdb.solids.space import SiteSpace, Vectors
from shiftdb.workers import Progress, Workers, chunks

FOLDS = 5
MAX_SITES = 200_000
_MOST_TUNING_SITES = 1500
_ATOMS_AT_ONCE = 10_000
_SHARES = np.linspace(1, 0, 11).round(1)
_INSIDE = 0.99  # this share of the sites count as inside the data of the other folds

Sites = tuple[Crystal, Ints]


def valued_sites(crystal: Crystal, element: str) -> tuple[Ints, Doubles]:
    """The element's distinct sites that have a value, and the mean value of each."""
    atoms = (crystal.elements == element) & ~np.isnan(crystal.values)
    if not atoms.any():
        return np.zeros(0, np.int64), np.zeros(0)
    sites, site_of, copies = np.unique(crystal.sites[atoms], False, True, True)
    return sites, np.bincount(site_of, crystal.values[atoms]) / copies


def described(describer: Describer, items: Sequence[Sites], workers: Workers) -> Iterator[Floats]:
    """The sites' descriptors, some structures at a time."""
    parts = chunks(items, _ATOMS_AT_ONCE, lambda item: len(item[0]))
    return workers.map(partial(_describe, describer), parts)


def _describe(describer: Describer, items: list[Sites]) -> Floats:
    return np.concatenate([describer.describe(*item) for item in items])


def fit_element(
    name: str, crystals: Mapping[int, Crystal], element: str, workers: Workers, progress: Progress
) -> SiteModel:
    """Each of `crystals` has a value for the element."""
    stage = f"Fitting {name}"
    sites, means = zip(*(valued_sites(c, element) for c in crystals.values()), strict=True)
    values, counts = np.concatenate(means), [len(own) for own in sites]
    if len(values) > MAX_SITES:
        raise InputError(f"{name} would have over {MAX_SITES:,} sites; use smaller data sets")
    # Two calculations on one geometry stay in one fold.
    _, geometries = np.unique([c.digest for c in crystals.values()], return_inverse=True)
    folds = np.repeat(geometries % FOLDS, counts)
    items = list(zip(crystals.values(), sites, strict=True))
    space, vectors = _vectors(name, items, workers)
    progress(stage, 1, 4)

    # Evenly spread, so that every fold and every part of the data has its say.
    spread = np.linspace(0, len(values) - 1, min(len(values), _MOST_TUNING_SITES)).astype(int)
    some = folds.argsort(kind="stable")[spread]
    width = space.describer.soap_width
    tuning = (vectors[some], values[some], folds[some], width)
    start = time.process_time()
    ridge, by_ridge = fit_ridge(vectors, values, folds, width, choose_settings(*tuning))
    between = time.process_time()
    progress(stage, 2, 4)
    boosting, by_boosting = fit_boosting(vectors, values, folds, width, choose_leaves(*tuning))
    ridge_seconds, boosting_seconds = between - start, time.process_time() - between
    progress(stage, 3, 4)

    def blend(share: float) -> Doubles:
        return share * by_ridge + (1 - share) * by_boosting

    nearest = Nearest.in_other_folds(vectors, folds)
    farthest = float(np.quantile(nearest.distances[:, 0], _INSIDE, method="higher"))
    best = min(_SHARES.tolist(), key=lambda share: np.abs(values - blend(share)).mean())
    fits = {}
    for method, share in {"auto": best, **FIXED_SHARES}.items():
        errors = values - blend(share)
        estimate = nearest.estimate(blend(share), values, nearest.distances[:, 0] > farthest)
        seconds = ridge_seconds * (method != "gbr") + boosting_seconds * (method != "krr")
        fits[method] = Fit(share, fit_error_model(estimate, nearest.pick(errors), errors), seconds)
    progress(stage, 4, 4)
    solids, atoms = np.repeat(list(crystals), counts), np.concatenate(sites)
    held_out = np.column_stack([by_ridge, by_boosting])
    return SiteModel(
        space, ridge, boosting, fits, farthest, vectors, solids, atoms, values, held_out
    )


def _vectors(name: str, items: list[Sites], workers: Workers) -> tuple[SiteSpace, Vectors]:
    describer = Describer.suiting([crystal for crystal, _ in items])
    parts = list(described(describer, items, workers))
    space = SiteSpace.fitted(name, describer, parts)
    # Fitted as they are stored, and a part at a time, since they are wide.
    vectors = [space.vectors(parts.pop(0)).astype(space.dtype) for _ in range(len(parts))]
    return space, np.concatenate(vectors)
