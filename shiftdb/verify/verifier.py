"""DP5 and DP4 for a set of candidates."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from rdkit import Chem
from scipy.special import logsumexp, softmax

from shiftdb._util.workers import Workers
from shiftdb.assign.sample import nuclei_of
from shiftdb.chem.stereoisomers import expanded
from shiftdb.errors import InputError
from shiftdb.nmr.nuclei import CARBON, PROTON
from shiftdb.nmr.spectrum import PeakList
from shiftdb.predict.catalogue import DEFAULT, VECTOR_SPACES
from shiftdb.predict.predictor import Predictor, Request
from shiftdb.verify import mass
from shiftdb.verify.ceiling import WRONG_FORMULA, ceiling
from shiftdb.verify.coefficients import Coefficients, coefficients_of
from shiftdb.verify.fitting import Fit, Predict, best_fits, predicted
from shiftdb.verify.forms import configuration_of
from shiftdb.verify.notes import notes_on, stereoisomer_groups
from shiftdb.verify.probability import (
    against_rival,
    dp5_of,
    is_undecided,
    log_odds,
    stereo_likelihoods,
)
from shiftdb.verify.recorded import peaks_for
from shiftdb.verify.results import Candidate, Verdict
from shiftdb.verify.rivals import Rival, best_rival, objection

METHOD_IN = {space: DEFAULT if space == "learned" else space for space in VECTOR_SPACES}
"""The prediction method that judges in each vector space."""
MAX_CANDIDATES = 2048
CONFORMERS = 10  # for SOAP and FCHL; by judgement, for a verdict within seconds
_MAX_RIVALLED = 32  # candidates whose close isomers are tried; likewise
_UNRELATED = -20  # log odds; in training data, 99% of a compound's close isomers are above -15
_CLEARLY_BETTER = math.log(10)
_CONTRADICTION = 3.0  # in DP4's log odds, for each impossible cross peak; by judgement


def request_for(predictor: Predictor, peaks: PeakList, method: str, evidence: int = 0) -> Request:
    """Returns what to predict for a sample."""
    known = {CARBON, PROTON, *predictor.index_cache.snapshot().nuclei}
    nuclei = [nucleus for nucleus in nuclei_of(peaks) if nucleus in known] or [CARBON]
    request = Request.checked(nuclei, peaks.solvent, method, evidence)
    # A stored spectrum is only a neighbour here: a wrong structure must not vouch for itself.
    # Stereoisomers differ by less than a quick search's missed neighbours move a shift.
    return replace(request, recall=False, conformers=CONFORMERS, thorough=True)


def verify(
    predictor: Predictor,
    structures: Iterable[str | Chem.Mol],
    peaks: PeakList,
    *,
    space: str,
    stereoisomers: bool,
    evidence: int,
    workers: Workers,
) -> Verdict:
    """Judge structures against a sample. `Database.verify` describes the arguments."""
    if space not in METHOD_IN:
        raise InputError(f"unknown space {space!r}; choose from {', '.join(METHOD_IN)}")
    given = list(islice(expanded(structures, vary=stereoisomers), MAX_CANDIDATES + 1))
    if not 0 < len(given) <= MAX_CANDIDATES:
        raise InputError(f"give from 1 to {MAX_CANDIDATES} candidates")
    request = request_for(predictor, peaks, METHOD_IN[space], evidence)
    predict = partial(predictor.predict, request=request, workers=workers)
    drawn = predicted(given, predict)
    peaks = peaks_for([prediction.structure for prediction in drawn], peaks)
    fits = best_fits(given, drawn, peaks, predict)
    coefficients = coefficients_of(predictor.index_cache.snapshot(), request.method)
    formulas = [mass.agrees(p.structure.smiles, peaks.mass) if peaks.mass else None for p in drawn]

    odds = [log_odds(fit.assignment, coefficients, fit.form.prior) for fit in fits]
    briefly = replace(request, evidence=0, thorough=False)
    brief = partial(predictor.predict, request=briefly, workers=workers)
    # The methods that need conformers would take minutes over the isomers.
    rivals = _rivals(fits, odds, brief, explain=evidence > 0) if request.method == DEFAULT else {}

    candidates = []
    for place, (fit, dp4) in enumerate(
        zip(fits, _shares(fits, formulas, coefficients), strict=True)
    ):
        structure, rival, objections = fit.drawn.structure, rivals.get(place), []
        margin = rival.margin if rival and is_undecided(odds[place]) else None
        own_odds = against_rival(odds[place], margin, coefficients)
        dp5 = dp5_of(own_odds, ceiling(fit.assignment, formulas[place]))
        if peaks.mass and formulas[place] is False:
            objections.append(mass.objection(structure.smiles, peaks.mass))
        elif rival and coefficients.rival_sharpness * rival.margin > _CLEARLY_BETTER:
            objections.append(objection(rival))
        candidates.append(
            Candidate.of(
                fit.structure,
                fit.assignment,
                smiles=fit.drawn.smiles,
                name=fit.drawn.name,
                dp5=dp5,
                dp4=dp4,
                configuration=configuration_of(structure),
                form=fit.name,
                objections=tuple(objections),
            )
        )
    notes = notes_on(candidates, [one.structure for one in drawn], peaks)
    return Verdict("", tuple(candidates), peaks, tuple(notes), basis=_basis(predictor, request))


def _rivals(
    fits: Sequence[Fit], odds: Sequence[float], predict: Predict, *, explain: bool
) -> dict[int, Rival]:
    """The best close isomer of each candidate. Stereoisomers share that of the likeliest.

    With `explain` it is also sought for a structure that fails, though not utterly, as a reason.
    """
    groups = stereoisomer_groups([fit.drawn.structure for fit in fits])
    bests = [(max(group, key=odds.__getitem__), group) for group in groups]
    undecided = [
        (best, group)
        for best, group in bests
        if is_undecided(odds[best]) or (explain and _UNRELATED < odds[best] < 0)
    ]
    found: dict[int, Rival] = {}
    for best, group in sorted(undecided, key=lambda pair: -odds[pair[0]])[:_MAX_RIVALLED]:
        if rival := best_rival(fits[best], predict):
            found |= dict.fromkeys(group, rival)
    return found


def _basis(predictor: Predictor, request: Request) -> str:
    snapshot = predictor.index_cache.snapshot([(nucleus, None) for nucleus in request.nuclei])
    counts = ", ".join(f"{len(snapshot.tables[n]):,} of {n}" for n in request.nuclei)
    network = snapshot.models.encoder.identity[-8:]
    return f"method {request.method}, network {network}, stored shifts: {counts}"


def _shares(
    fits: Sequence[Fit], formulas: Sequence[bool | None], coefficients: Coefficients
) -> list[float]:
    """DP4. Stereoisomers share out their joint probability by a likelihood of their own."""
    priors = np.array([_log_prior(fit) for fit in fits])
    logs = np.array([log_weight(*pair, coefficients) for pair in zip(fits, formulas, strict=True)])
    for group in stereoisomer_groups([fit.drawn.structure for fit in fits]):
        within = stereo_likelihoods([fits[place].assignment for place in group]) + priors[group]
        logs[group] = logsumexp(logs[group]) + within - logsumexp(within)
    shares: list[float] = softmax(logs).tolist()
    return shares


def log_weight(fit: Fit, formula: bool | None, coefficients: Coefficients) -> float:
    """Returns a candidate's log weight in DP4. `formula` is whether the mass spectrum agrees."""
    likelihood = coefficients.sharpness * fit.assignment.log_likelihood
    return likelihood + _log_prior(fit) - WRONG_FORMULA * (formula is False)


def _log_prior(fit: Fit) -> float:
    return math.log(fit.form.prior) - _CONTRADICTION * len(fit.assignment.contradictions)
