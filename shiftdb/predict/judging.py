"""Whether a compound's stored spectra stand up to the prediction, and to each other.

The weights were fitted by likelihood to the independent spectra in BMRB's training file, and
rounded. The limits were read off the same data: past them, a stored spectrum is on average
farther from the independent one than the prediction is. The votes and origins are by judgement.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints, Reals, Table
from shiftdb.nmr.nuclei import facts_of
from shiftdb.nmr.observations import Origin
from shiftdb.predict.methods import Method
from shiftdb.predict.solvent_effects import groups_of

_MAX_MISS = 5.5  # in scales of the out-of-sample error; 90% of all shifts are within 2.7
_MAX_MEAN_SURPRISE, _MIN_FOR_A_MEAN = 1.7, 4
_MIN_SCALE = 0.5  # of the nucleus's tolerance: no miss counts as if predictions were that good
# Misses are divided by these. A lab's compounds are new to the network, and the lab can be asked.
_CONFIRMED, _LAB_LENIENCE = 2.0, 4.0
_AGREEMENT = 3.0  # in usual spreads of a solvent's effect
_MAJORITY, _ONE_RIVAL = 2.0, 1.5  # of two spectra that differ, either may be the right one
_LOG_WEIGHT, _PER_SURPRISE, _PER_MEAN_SURPRISE, _IF_UNSOUND = 2.0, -0.2, -1.2, -0.8
MAX_RIVALS = 23
"""A site's answer rests on at most this many stored values."""


@dataclass(frozen=True)
class Judged:
    """An entry for each stored value. Shifts are as they would be in an unreported solvent."""

    ppm: Floats
    unseen: Floats
    """Predicted without this compound."""
    seen: Floats
    """Predicted by a network that may have learnt this compound, right or wrong."""
    scale: Floats
    """Of the error of `unseen`."""
    usual: Floats
    """The usual spread of a solvent's effect on this atom."""
    groups: Ints
    spectra: Ints
    """A number for each spectrum of each query molecule, from 0."""
    origins: NDArray[np.int8]
    """The highest in its spectrum."""
    weight: Reals
    """As evidence, against 1 for `unseen`."""
    worst: Ints
    """If its spectrum does not fit the prediction, the value that fits least; else -1."""
    outvoted: NDArray[np.bool_]
    """Its spectrum is contradicted by the compound's other ones."""


def surprise(misses: Reals) -> Reals:
    return np.log1p(misses**2 / 2)


def judge(method: Method, values: Table, ppm: Floats, scale: Floats) -> Judged:
    """`ppm` and `scale` are the estimate for each value's site with its skeleton left out."""
    nucleus, at = method.table.nucleus, values["position"]
    own_effect, groups = method.effect_at(at, values["solvent"]), method.groups_at(at)
    unseen, scale = method.out_of_sample(at, (ppm + own_effect, scale))
    moved = values["ppm"] - own_effect
    unseen = np.where(np.isfinite(unseen), unseen - own_effect, moved)
    scale = np.fmax(scale, np.float32(_MIN_SCALE * facts_of(nucleus).tolerance))
    usual = np.array([group.spread for group in groups_of(nucleus)], np.float32)[groups]
    spreads = method.solvent_effects.spreads[values["solvent"], groups]

    spectra = np.unique(values["molecule"] << 32 | values["spectrum"], return_inverse=True)[1]
    sizes, origins = np.bincount(spectra), np.zeros(spectra.max() + 1, np.int8)
    np.maximum.at(origins, spectra, values["origin"])
    one, other = _rivals(values["row"])
    copies = values["ppm"][one] == values["ppm"][other]
    agree = np.abs(moved[one] - moved[other]) <= _AGREEMENT * usual[one]

    misses = np.abs(moved - unseen) + np.abs(values["half_gap"]) * values["ambiguous"]
    misses /= np.hypot(scale, spreads)
    misses[np.bincount(one, agree & ~copies) > 0] /= _CONFIRMED
    misses[origins[spectra] >= Origin.LAB] /= _LAB_LENIENCE
    misses[edited := values["origin"] == Origin.CURATOR] = 0
    means = np.bincount(spectra, surprise(misses)) / sizes
    worst = np.lexsort((misses, spectra))[sizes.cumsum() - 1]
    unsound = (misses[worst] > _MAX_MISS) | (means > _MAX_MEAN_SURPRISE) & (
        sizes >= _MIN_FOR_A_MEAN
    )
    doubt = _PER_MEAN_SURPRISE * means + _IF_UNSOUND * unsound
    weight = np.exp(_LOG_WEIGHT + _PER_SURPRISE * surprise(misses) + doubt[spectra] * ~edited)
    weight /= np.bincount(one, copies)  # one measurement that was entered twice

    peers = (values["solvent"][one] == values["solvent"][other]) & (values["solvent"][one] > 0)
    peers &= values["origin"][other] >= values["origin"][one]
    votes = np.bincount(one, peers * weight[other] * np.where(agree, _MAJORITY, -1))
    outvoted = np.bincount(spectra, votes < 0) > 0
    return Judged(
        ppm=moved,
        unseen=unseen,
        seen=np.where(np.isfinite(seen := method.in_sample(at)), seen, unseen),
        scale=scale,
        usual=usual,
        groups=groups,
        spectra=spectra,
        origins=origins[spectra],
        weight=weight,
        worst=np.where(unsound[spectra] & ~edited, worst[spectra], -1),
        outvoted=outvoted[spectra] & ~edited,
    )


def contradicted(method: Method, values: Table, judged: Judged, consensus: Floats) -> Judged:
    """With the public spectra outvoted that stray from what all the evidence says, in any solvent.

    Only atoms that solvents barely move can tell, and only where another spectrum lists them.
    """
    one, other = _rivals(values["row"])
    rivals = np.bincount(one, values["ppm"][one] != values["ppm"][other])
    spreads = method.solvent_effects.spreads[values["solvent"], judged.groups]
    limits = _AGREEMENT * np.hypot(judged.usual, 2 * spreads) * np.where(rivals > 1, 1, _ONE_RIVAL)
    strays = np.abs(judged.ppm - consensus) > limits
    strays &= (rivals > 0) & (judged.usual <= groups_of(method.table.nucleus)[0].spread)
    outvoted = (np.bincount(judged.spectra, strays) > 0)[judged.spectra]
    outvoted &= judged.origins <= Origin.PUBLIC
    return replace(judged, outvoted=judged.outvoted | outvoted)


def _rivals(rows: Ints) -> tuple[Ints, Ints]:
    """Each pair of values of one site, a value with itself included. `rows` is sorted."""
    others = np.arange(len(rows))[:, None] + np.arange(-MAX_RIVALS, MAX_RIVALS + 1)
    same = (others >= 0) & (others < len(rows)) & (rows.take(others, mode="clip") == rows[:, None])
    return same.nonzero()[0], others[same]
