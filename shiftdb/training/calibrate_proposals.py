"""Fitting the probabilities of proposals, on searches whose right answer is known."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from rdkit import Chem
from scipy.optimize import minimize
from scipy.special import softmax

from shiftdb._util.arrays import Reals
from shiftdb.chem.graph import build_graph
from shiftdb.propose.edits import edited
from shiftdb.propose.finalists import Finalist
from shiftdb.propose.molecules import batch_of, constitution_of, molecule_of
from shiftdb.propose.probability import Weights, found_features, shares_of
from shiftdb.propose.screen import shipped_screen

# By judgement: what the fits are pulled toward, and how strongly.
_START = {"likelihood": 0.5, "misfit": -0.2, "rarity": -0.2, "oddness": -0.2, "distance": -0.3}
# Too few cases have the first two, and generated mistakes retype more atoms than real ones do.
_FIXED = {"handicap": -1.0, "outside": -0.5, "retyped": -0.7}
_PULL, _FOUND_PULL = 10.0, 0.3
# By judgement, how often a wrong formula or a wrong condition rules the right structure out.
_RULED_OUT = 0.1


class Outcome(NamedTuple):
    finalists: Sequence[Finalist]
    right: int | None
    """The place of the right one, if it is among them."""


class _Choice(NamedTuple):
    features: Reals
    """A row for each option."""
    offsets: Reals
    chosen: int
    weight: float = 1.0


def fitted(outcomes: Sequence[Outcome]) -> Weights:
    """Fit how the finalists share their probability, and then how likely one is right at all."""
    solved = [one for one in outcomes if one.right is not None]
    names = [name for name in solved[0].finalists[0].features if name not in _FIXED]
    fixed = np.array([*_FIXED.values()])
    tables = [_table(one.finalists, names) for one in solved]
    offsets = [_table(one.finalists, [*_FIXED]) @ fixed for one in solved]
    start = np.array([_START.get(name, 0.0) for name in names])
    choices = list(map(_Choice, tables, offsets, (one.right or 0 for one in solved)))
    weights = {"shares": dict(zip(names, _logit(choices, start, _PULL), strict=True)) | _FIXED}

    cases = [(one.finalists, one.right is not None, 1.0) for one in outcomes]
    cases += [(rest, False, _RULED_OUT) for one in solved if (rest := _without_the_right_one(one))]
    rows = [found_features(own, shares_of(own, weights)) for own, *_ in cases]
    choices = [
        _Choice(np.array([[0.0] * len(row), [*row.values()]]), np.zeros(2), int(found), weight)
        for row, (_, found, weight) in zip(rows, cases, strict=True)
    ]
    found = _logit(choices, np.zeros(len(rows[0])), _FOUND_PULL)
    return weights | {"found": dict(zip(rows[0], found, strict=True))}


def _without_the_right_one(outcome: Outcome) -> list[Finalist]:
    """As if it had been ruled out: the islands would have agreed on the next best instead."""
    rest = list(outcome.finalists)
    right = rest.pop(outcome.right or 0)
    return [replace(one, arrivals=max(one.arrivals, right.arrivals)) for one in rest[:3]]


def _table(finalists: Sequence[Finalist], names: list[str]) -> Reals:
    return np.array([[one.features[name] for name in names] for one in finalists])


def _logit(choices: Sequence[_Choice], start: Reals, pull: float) -> list[float]:
    """Conditional logistic regression."""

    def loss(weights: Reals) -> tuple[float, Reals]:
        total, slopes = pull * ((weights - start) ** 2).sum(), 2 * pull * (weights - start)
        for table, offsets, chosen, weight in choices:
            shares = softmax(table @ weights + offsets)
            total -= weight * np.log(shares[chosen] + 1e-12)
            slopes += weight * (shares @ table - table[chosen])
        return float(total), slopes

    return list(minimize(loss, start, jac=True, method="L-BFGS-B").x.round(3).tolist())


def rearranged(mol: Chem.Mol, generator: random.Random) -> str | None:
    """Returns an isomer up to four edits away that looks as ordinary, as revised structures do."""
    row, chance = (
        constitution_of(build_graph(mol)),
        np.random.default_rng(generator.getrandbits(32)),
    )
    if not row:
        return None
    batch, found = batch_of([row]), None
    seen = batch.identities()
    for _ in range(generator.randint(1, 4)):
        isomers, _ = edited(batch, np.ones(batch.kinds.shape, np.float32), 300, chance)
        isomers = isomers[~np.isin(isomers.identities(), seen)]
        keys = shipped_screen().rarities(isomers) - 1.5 * chance.gumbel(size=len(isomers))
        for place in keys.argsort().tolist():
            if found := molecule_of(isomers, place):
                batch = isomers[[place]]
                seen = np.append(seen, batch.identities())
                break
    return found and str(Chem.MolToSmiles(found))
