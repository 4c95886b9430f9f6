"""Running islands step by step, and founding new ones from the best that any has found."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from shiftdb._util.arrays import Ints
from shiftdb._util.workers import Workers
from shiftdb.propose import atom_kinds
from shiftdb.propose.constitutions import Constitutions
from shiftdb.propose.island import Island, advanced
from shiftdb.propose.pieces import HYDROGEN, Piece, Pieces, pieces_of
from shiftdb.propose.pool import Pool
from shiftdb.propose.problem import Problem

ISLANDS = 8
"""It does not depend on the cores, so that every machine gives the same answer."""
# By judgement.
_ELITE, _PATIENCE, _PARENTS, _TRIES = 300, 1, 8, 4
_FROM_STORED = 0.4  # the share of new islands that owe nothing to the earlier ones


@dataclass
class Search:
    problem: Problem
    formula: Ints
    """The atoms by kind."""
    pieces: Sequence[Piece]
    """Of stored compounds."""
    seed: int
    start: Pool | None = None
    """The chemist's structure, if it has the formula."""
    islands: list[Island] = field(default_factory=list)
    elite: Pool | None = None
    summits: list[Pool] = field(default_factory=list)
    """The best of each island that has ended."""
    steps: int = 0
    tried: int = 0
    elsewhere: float = 0.0
    """The processor time that other processes have spent on it."""

    def step(self, workers: Workers) -> None:
        random = np.random.default_rng([self.seed, self.steps])
        self.islands += [self._new_island(random) for _ in range(ISLANDS - len(self.islands))]
        tasks = [(own, (self.seed, self.steps, 1 + n)) for n, own in enumerate(self.islands)]
        began = time.thread_time()
        islands = list(workers.map(partial(advanced, self.problem), tasks))
        self.elsewhere += max(sum(own.seconds for own in islands) - time.thread_time() + began, 0)
        self.tried += sum(len(own.seen) for own in islands) - sum(len(own.seen) for own, _ in tasks)
        self.steps += 1
        pools = [pool for pool in (self.elite, *(own.pool for own in islands)) if pool]
        self.elite = Pool.joined(pools).best(_ELITE) if pools else None
        self.islands = []
        for island in islands:
            if island.pool and island.idle >= _PATIENCE:
                self.summits.append(island.pool.best(1))
            elif island.pool:
                self.islands.append(island)

    def arrivals(self, identity: int) -> int:
        """How many islands ended at this constitution."""
        return sum(int(summit.entries["identity"][0]) == identity for summit in self.summits)

    def _new_island(self, random: np.random.Generator) -> Island:
        carbons = self.problem.misfit.carbons
        peaks = len(carbons.ppm) if carbons else 0
        if not self.summits or random.random() < _FROM_STORED:
            some = random.permutation(len(self.pieces))[: len(self.pieces) // 2 + 1]
            return Island(
                formula=self.formula, pieces=Pieces([self.pieces[i] for i in some], peaks)
            )
        summits = Pool.joined(self.summits).best(4 * _PARENTS)
        ranks = np.log1p(np.arange(len(summits))) - random.gumbel(size=len(summits))
        parents = summits[ranks.argsort()[:_PARENTS]]
        pieces = pieces_of(parents.batch, parents.outputs, self.problem.misfit, _TRIES, random)
        return Island(
            formula=formulas_of(parents.batch)[0],
            pieces=Pieces(pieces, peaks),
            isomer=parents.entries[:1],
        )


def formulas_of(batch: Constitutions) -> Ints:
    """The atoms of each by kind."""
    counts = (batch.kinds[..., None] == np.arange(len(atom_kinds.KINDS))).sum(axis=1)
    counts[:, HYDROGEN] = batch.hydrogens.sum(axis=1)
    return np.asarray(counts)
