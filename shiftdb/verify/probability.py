"""From assignments to DP5 and DP4."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit

from shiftdb._util.arrays import Reals
from shiftdb.assign.results import Assignment
from shiftdb.assign.sample import HSQC, SampleAssignment
from shiftdb.nmr.nuclei import CARBON, PROTON
from shiftdb.verify.coefficients import Coefficients
from shiftdb.verify.features import RICH, Features, features_by_kind, is_judged

FITS, DOUBTFUL, DOES_NOT_FIT = "fits", "doubtful", "does not fit"
# Even odds, and odds of nine to one against.
FITS_FROM, DOUBTFUL_FROM = 0.5, 0.1
# A calibration on a few thousand pairs cannot support more certainty than this.
_MAX_CERTAIN = 0.995

# 19F, 31P and the rest are too rare in the training data to be fitted. By judgement: the shares of
# right and of wrong structures whose peak can be anywhere, and its density then, for each ppm.
_STRAY_IF_RIGHT, _STRAY_IF_WRONG, _STRAY_DENSITY = 0.02, 0.2, 0.02
_GARBLED = -2.5  # by judgement, the log odds below which a list may just be garbled
_OUTVOTED = 8.0  # likewise, the most that the other lists can make up for
# An HSQC repeats much of what the 1D lists say; set by judgement.
_HSQC_BESIDE_LISTS = 0.5
# Close isomers are tried between these log odds. Outside them they would only cost time.
_UNDECIDED = (-3.0, 4.0)

# Both in scales of Student's t with two degrees of freedom: a 90% interval, and what a signal
# without a peak counts as, by judgement.
_INTERVAL_IN_SCALES, _UNMATCHED = 5.84, 10.0
# On epimers of held-out molecules: the widening of that scale that ranks them best, since a wrong
# centre shows in a few large errors; and the power that makes the odds come true.
_STEREO_WIDTH, _STEREO_SHARPNESS = 1.7, 0.4


def linear(features: Features, weights: Mapping[str, float]) -> float:
    """Returns the weighted sum of the features."""
    return sum(weight * features[name] for name, weight in weights.items())


def richness_features(odds: float, features: Features) -> Features:
    """Returns the features that give structures with stereocentres their own slope and constant."""
    rich = features[RICH]
    return {"constant": 1.0, RICH: rich, "odds if rich": odds * rich, "odds": odds * (1 - rich)}


def list_odds(kind: str, features: Features, weights: Mapping[str, Mapping[str, float]]) -> float:
    """Returns the log odds of right against wrong that one list gives."""
    odds = linear(features, weights[kind])
    return linear(richness_features(odds, features), weights[f"{kind} by {RICH}"])


def joint_features(odds: Mapping[str, float]) -> Features:
    """Returns the features of two lists' log odds. One list can be garbled, and the other sound."""
    floored = {f"{kind}, floored": float(np.logaddexp(own, _GARBLED)) for kind, own in odds.items()}
    return {"constant": 1.0, **odds, **floored}


def fitted_odds(kinds: Mapping[str, Features], coefficients: Coefficients) -> float:
    """Returns the log odds from the features of the 13C, 1H and HSQC lists."""
    odds = {kind: list_odds(kind, own, coefficients.weights) for kind, own in kinds.items()}
    hsqc = odds.pop(HSQC, None)
    total = sum(odds.values())
    if len(odds) > 1:
        total = linear(joint_features(odds), coefficients.weights[" + ".join(sorted(odds))])
    if hsqc is not None:
        total += hsqc * (_HSQC_BESIDE_LISTS if odds else 1)
    return min([total, *(own + _OUTVOTED for own in (*odds.values(), hsqc) if own is not None)])


def log_odds(sample: SampleAssignment, coefficients: Coefficients, prior: float) -> float:
    """Returns the log odds from the shifts and patterns of every list. `prior` is the form's."""
    odds = fitted_odds(features_by_kind(sample, coefficients.error_scale), coefficients)
    others = (own for nucleus, own in sample.lists.items() if nucleus not in (CARBON, PROTON))
    return odds + sum(map(_of_other_nucleus, others)) + math.log(prior)


def is_undecided(odds: float) -> bool:
    """Whether a close isomer could change the verdict."""
    return _UNDECIDED[0] < odds < _UNDECIDED[1]


def against_rival(odds: float, margin: float | None, coefficients: Coefficients) -> float:
    """Returns the log odds against two alternatives: some other structure, and one close isomer.

    `margin` is that isomer's log likelihood less the candidate's; None if none was tried.
    """
    odds += coefficients.unrivalled
    if margin is None:
        return odds
    rival = coefficients.rival_prior + coefficients.rival_sharpness * margin
    return -float(np.logaddexp(-odds, rival))


def _of_other_nucleus(assignment: Assignment) -> float:
    total = 0.0
    for match in (match for match in assignment.matches if match.peak):
        ratio = float(match.signal.errors.density(match.miss)) / _STRAY_DENSITY
        right, wrong = ((1 - stray) * ratio + stray for stray in (_STRAY_IF_RIGHT, _STRAY_IF_WRONG))
        total += math.log(right / wrong)
    return total


def dp5_of(odds: float, ceiling: float = math.inf) -> float:
    """Returns the probability for some log odds, which stay below `ceiling`."""
    odds = -float(np.logaddexp(-odds, -ceiling))
    return round(min(float(expit(odds)), _MAX_CERTAIN), 6)


def in_words(dp5: float | None) -> str | None:
    """Returns `fits`, `doubtful` or `does not fit`."""
    if dp5 is None:
        return None
    return FITS if dp5 >= FITS_FROM else DOUBTFUL if dp5 >= DOUBTFUL_FROM else DOES_NOT_FIT


def stereo_likelihoods(samples: Sequence[SampleAssignment]) -> Reals:
    """Returns log likelihoods for stereoisomers, on one error scale for all their atoms.

    They differ so little that their own scales would favour the isomer that the network is surer
    of, whatever the spectrum says.
    """
    totals = np.zeros(len(samples))
    for nucleus in samples[0].by_nucleus:
        matches = [list(filter(is_judged, one.by_nucleus[nucleus].every_match)) for one in samples]
        widths = [match.signal.high - match.signal.low for own in matches for match in own]
        scale = _STEREO_WIDTH * np.exp(np.log(widths or [1.0]).mean()) / _INTERVAL_IN_SCALES
        for place, own in enumerate(matches):
            for match in own:
                miss = match.miss / scale if match.peak else _UNMATCHED
                totals[place] -= match.weight * (
                    1.5 * math.log1p(miss**2 / 2) + (match.misfit or 0)
                )
    return _STEREO_SHARPNESS * totals
