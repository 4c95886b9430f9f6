"""How likely each finalist is to be right, given that it is the best of many thousands.

The finalists share out the chance that the right structure is among them at all.
"""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from scipy.special import expit, softmax

from shiftdb._util.arrays import Reals
from shiftdb.propose.finalists import Finalist
from shiftdb.verify.features import Features
from shiftdb.verify.probability import linear

FILE = "proposals.json"
CONVINCING = 0.5
_MAX_CERTAIN = 0.99  # a few hundred cases cannot support more

Weights = Mapping[str, Mapping[str, float]]
"""Of the features of `shares`, and of those of `found`."""


@cache
def shipped() -> Weights:
    return dict(json.loads((files("shiftdb") / "data" / FILE).read_bytes()))


def shares_of(finalists: Sequence[Finalist], weights: Weights) -> Reals:
    """Returns each one's probability, if one of them is right."""
    return np.asarray(softmax([linear(one.features, weights["shares"]) for one in finalists]))


def found_features(finalists: Sequence[Finalist], shares: Reals) -> Features:
    """Returns what shows whether the search has reached the right structure."""
    best = finalists[int(shares.argmax())]
    size = len(best.fit.structure.graph)
    return {
        "constant": 1.0,
        "odds": best.features["odds"],
        "misfit": math.log(0.2 + max(best.features["misfit"], 0) / size),
        "rarity": best.features["rarity"] / size,
        "size": math.log(size / 20),
        "arrivals": math.log1p(best.arrivals),
        "near the start": float(0 < best.features["distance"] < 9 or best.is_start),
        "share": math.log(shares.max()),
    }


def probabilities_of(finalists: Sequence[Finalist], weights: Weights) -> Reals:
    """Returns the probability that each is right. What is left to 1 is for all other structures."""
    shares = shares_of(finalists, weights)
    found = expit(linear(found_features(finalists, shares), weights["found"]))
    return np.asarray(shares * min(found, _MAX_CERTAIN))
