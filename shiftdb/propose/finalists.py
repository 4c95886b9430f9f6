"""Judging the best that a search has found, with all the evidence that `verify` uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rdkit import Chem

from shiftdb._util.workers import Workers
from shiftdb.chem.structure import canonicalise
from shiftdb.nmr.results import Failure
from shiftdb.predict.atoms import ANY_SKELETON
from shiftdb.predict.catalogue import DEFAULT
from shiftdb.predict.predictor import Predictor
from shiftdb.predict.results import Prediction
from shiftdb.propose.beginning import Question
from shiftdb.propose.molecules import molecule_of
from shiftdb.propose.pool import Pool
from shiftdb.propose.problem import WEIGHTS
from shiftdb.propose.search import Search
from shiftdb.verify import mass
from shiftdb.verify.ceiling import ceiling
from shiftdb.verify.coefficients import coefficients_of
from shiftdb.verify.features import Features, is_judged
from shiftdb.verify.fitting import Fit, best_fits
from shiftdb.verify.probability import against_rival, dp5_of, log_odds
from shiftdb.verify.recorded import peaks_for
from shiftdb.verify.verifier import log_weight, request_for

MAX_FINALISTS = 40
# By judgement: how far above the best the search's cost may be, and how many are judged anyway.
_WINDOW, _FEWEST = 16.0, 10


@dataclass(frozen=True)
class Finalist:
    fit: Fit
    is_start: bool
    dp5: float
    """As `verify` would give it, if it tried no close isomer."""
    features: Features
    arrivals: int
    """How many islands ended at it."""


def finalists(
    predictor: Predictor, question: Question, search: Search, workers: Workers
) -> list[Finalist]:
    """In the order of the search's cost. The chemist's own structure is among them if it may be."""
    request = request_for(predictor, question.peaks, DEFAULT)

    def predict(given: Sequence[str | Chem.Mol]) -> Iterable[Prediction | Failure]:
        left_out = [question.leave_out] * len(given) * (question.leave_out != ANY_SKELETON)
        return predictor.predict(given, replace(request, leave_out=left_out), workers)

    chosen = _chosen(question, search)
    drawn = [
        one for one in predict([smiles for smiles, _ in chosen]) if isinstance(one, Prediction)
    ]
    if not drawn:
        return []
    peaks = peaks_for([one.structure for one in drawn], question.peaks)
    coefficients = coefficients_of(predictor.index_cache.snapshot(), DEFAULT)
    found = []
    for fit in best_fits([one.smiles for one in drawn], drawn, peaks, predict):
        smiles, entry = chosen[fit.drawn.index]
        formula = mass.agrees(smiles, peaks.mass) if peaks.mass else None
        odds = log_odds(fit.assignment, coefficients, fit.form.prior)
        dp5 = dp5_of(against_rival(odds, None, coefficients), ceiling(fit.assignment, formula))
        judged = list(filter(is_judged, fit.assignment.matches))
        widths = [(m.signal.high - m.signal.low) for m in judged if m.signal.nucleus == "13C"]
        is_start = bool(search.start and search.start.entries["identity"][0] == entry["identity"])
        features = {
            "likelihood": log_weight(fit, formula, coefficients),
            "odds": float(np.arcsinh(min(odds, ceiling(fit.assignment, formula)))),
            "outside": float(sum(match.signal.outside for match in judged)),
            "vagueness": float(np.log(widths or [1.0]).sum()),
            **{name: float(entry[name]) for name in WEIGHTS},
        }
        found.append(
            Finalist(fit, is_start, dp5, features, search.arrivals(int(entry["identity"])))
        )
    return found


def _chosen(question: Question, search: Search) -> list[tuple[str, np.void]]:
    """Each one's SMILES, with the start's counter-ions, and its entry. Tautomers count once."""
    if not search.elite:
        return []
    costs, (_, others) = search.elite.entries["cost"], question.parts()
    count = max(int((costs < costs[0] + _WINDOW).sum()), _FEWEST)
    pool = Pool.joined([search.elite[:count], *filter(None, [search.start])])
    chosen: dict[int, tuple[str, np.void]] = {}
    for row, entry in enumerate(pool.entries):
        is_start = row >= min(count, len(costs))
        mol = molecule_of(pool.batch, row) if is_start or len(chosen) < MAX_FINALISTS else None
        if not mol or question.constraints.unmet(mol):
            continue
        structure = canonicalise(mol)
        if is_start:  # with its stereochemistry
            chosen[structure.skeleton] = (Chem.MolToSmiles(question.start), entry)
        else:
            chosen.setdefault(structure.skeleton, (".".join([structure.smiles, *others]), entry))
    return list(chosen.values())
