"""From a question to its proposals, within a budget."""

import math
import time
from dataclasses import dataclass

from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb._util.workers import Progress, Workers
from shiftdb.chem.structure import Structure, canonicalise
from shiftdb.errors import InputError
from shiftdb.predict.predictor import Predictor
from shiftdb.propose import comparing
from shiftdb.propose.beginning import Question, begun
from shiftdb.propose.comparing import Difference
from shiftdb.propose.finalists import MAX_FINALISTS, Finalist, finalists
from shiftdb.propose.probability import probabilities_of, shipped
from shiftdb.propose.results import START, Proposal, Proposals
from shiftdb.propose.search import Search
from shiftdb.verify.results import Candidate

MAX_SECONDS, MAX_STEPS = 3600, 5000
_FOR_FINALISTS = 0.1  # the share of the budget that is kept for them
# A search ends early once so many islands have ended at its best: the first number if its misfit
# for each signal is below that of nearly all wrong answers in training cases, and else the second.
_AGREEING, _GOOD_FIT = (5, 16), 0.6


@dataclass(frozen=True)
class Budget:
    seconds: float
    """Of processor time, on all cores together."""
    steps: int | None = None
    """Exactly so many instead."""
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.seconds <= MAX_SECONDS:
            raise InputError(f"seconds must be above 0 and at most {MAX_SECONDS}")
        if self.steps is not None and not 0 < self.steps <= MAX_STEPS:
            raise InputError(f"steps must be from 1 to {MAX_STEPS}")
        if self.seed < 0:
            raise InputError("seed must not be negative")


def searched(
    predictor: Predictor, question: Question, budget: Budget, workers: Workers, progress: Progress
) -> Search:
    began = time.thread_time()
    search, share = begun(predictor.index_cache, question, budget.seed), 0.0
    while share < 1:
        before = time.thread_time() - began + search.elsewhere
        search.step(workers)
        spent = time.thread_time() - began + search.elsewhere
        # The next step is taken only if it can be afforded.
        share = (2 * spent - before) / (budget.seconds * (1 - _FOR_FINALISTS))
        share = (
            search.steps / budget.steps if budget.steps else share + _is_settled(search, question)
        )
        progress("Searching", min(math.floor(100 * share), 100), 100)
    return search


def _is_settled(search: Search, question: Question) -> bool:
    if not search.elite:
        return False
    best, peaks = search.elite.entries[0], question.peaks
    is_good = best["misfit"] < _GOOD_FIT * (len(peaks.peaks) + len(peaks.cross_peaks))
    return search.arrivals(int(best["identity"])) >= _AGREEING[0 if is_good else 1]


def propose(
    predictor: Predictor,
    question: Question,
    budget: Budget,
    *,
    limit: int,
    workers: Workers,
    progress: Progress,
) -> Proposals:
    """Search, and judge the best. `Database.propose` describes the arguments."""
    if not 0 < limit <= MAX_FINALISTS:
        raise InputError(f"limit must be from 1 to {MAX_FINALISTS}")
    search = searched(predictor, question, budget, workers, progress)
    found = finalists(predictor, question, search, workers)
    effort = {"seed": budget.seed, "steps": search.steps, "tried": search.tried}
    start = canonicalise(question.start) if question.start else None
    if not found:
        return Proposals("", (), question.peaks, start, (), (), **effort)
    probabilities = probabilities_of(found, shipped())
    order = (-probabilities).argsort(kind="stable")
    fits, best = [found[place].fit for place in order], found[order[0]].fit.drawn.structure
    settled = comparing.settled_atoms(fits, probabilities[order] / probabilities.sum())
    return Proposals(
        id="",
        candidates=tuple(
            _proposal(start, found[place], probabilities[place], probabilities.sum())
            for place in order[:limit]
        ),
        peaks=question.peaks,
        start=start,
        settled=tuple(comparing.parts_of(best, settled)),
        unsettled_atoms=tuple(sorted(set(best.input_atoms) - set(settled))),
        **effort,
    )


def _proposal(start: Structure | None, one: Finalist, probability: float, total: float) -> Proposal:
    drawn, change = one.fit.drawn, Difference(START * one.is_start, ())
    if start and not one.is_start:
        change = comparing.difference(start, drawn.structure)
    return Proposal(
        smiles=drawn.smiles,
        dp5=round(float(probability), 4),
        formula=CalcMolFormula(drawn.structure.labelled_mol),
        difference=change.words,
        changed_atoms=change.atoms,
        candidate=Candidate.of(
            one.fit.structure,
            one.fit.assignment,
            smiles=drawn.smiles,
            name="",
            dp5=one.dp5,
            dp4=float(probability / total),
            configuration="",
            form=one.fit.name,
        ),
    )
