"""One best-first search among isomers. Several run apart, so that they end in different places."""

import time
from dataclasses import dataclass, field, replace

import numpy as np

from shiftdb._util.arrays import Ints, Table
from shiftdb.propose.assembly import assembled
from shiftdb.propose.constitutions import Masks
from shiftdb.propose.edits import edited
from shiftdb.propose.molecules import batch_of
from shiftdb.propose.pieces import Pieces
from shiftdb.propose.pool import Pool
from shiftdb.propose.problem import WEIGHTS, Problem
from shiftdb.propose.screen import shipped_screen

# All by judgement. A step takes about a quarter of a second.
_ROUNDS, _PARENTS, _EDITS, _SCORED = 8, 10, 200, 150
_ASSEMBLIES, _KEPT, _ADMITTED = 200, 120, 40
_FATIGUE, _CHANCE = (
    1.0,
    1.0,
)  # what each visit adds to a parent's cost, and the chance in its choice
_RARITY_CHANCE = 1.5


@dataclass(frozen=True, eq=False)
class Island:
    pool: Pool | None = None
    """None until it has assembled one."""
    formula: Ints | None = None
    pieces: Pieces | None = None
    isomer: Table | None = None
    """The entry of a constitution of that formula."""
    seen: Masks = field(default_factory=lambda: np.zeros(0, np.uint64))
    idle: int = 0
    """The steps since its best last changed."""
    seconds: float = 0.0
    """The processor time of its last step."""


def advanced(problem: Problem, task: tuple[Island, tuple[int, ...]]) -> Island:
    """Take one step. It is a pure function of the island and the seed, so any worker can run it."""
    (island, seed), began = task, time.thread_time()
    random, seen = np.random.default_rng(seed), set(island.seen.tolist())
    pool = first = island.pool or _founded(problem, island, random)
    for _ in range(_ROUNDS if pool else 0):
        assert pool is not None
        seen.update(pool.entries["identity"].tolist())
        pool = _with_children(problem, pool, seen, random)
    is_stuck = not (pool and first) or pool.entries["identity"][0] == first.entries["identity"][0]
    return replace(
        island,
        pool=pool,
        pieces=None,
        seen=np.fromiter(seen, np.uint64),
        idle=(island.idle + 1) * is_stuck,
        seconds=time.thread_time() - began,
    )


def _founded(problem: Problem, island: Island, random: np.random.Generator) -> Pool | None:
    assert island.formula is not None and island.pieces is not None
    batch = batch_of(assembled(island.formula, island.pieces, _ASSEMBLIES, random))
    if not len(batch) or not len(batch := batch[batch.may_exist()]):
        return None
    return problem.admitted(problem.scored(batch, island.isomer).best(_ADMITTED)).best(_KEPT)


def _with_children(
    problem: Problem, pool: Pool, seen: set[int], random: np.random.Generator
) -> Pool:
    entries = pool.entries.copy()
    keys = entries["cost"] + _FATIGUE * entries["visits"] - _CHANCE * random.gumbel(size=len(pool))
    chosen = keys.argsort()[:_PARENTS]
    entries["visits"][chosen] += 1
    pool = replace(pool, entries=entries)
    parents = pool[chosen]
    children, owners = edited(parents.batch, problem.blame(parents), _EDITS, random)
    identities, firsts = np.unique(children.identities(), return_index=True)
    new = firsts[np.array([one not in seen for one in identities.tolist()], bool)]
    if not len(new):
        return pool
    # Most edits make something that no chemist has, and that is known without the network.
    children, theirs = children[new], parents.entries[owners[new]]
    keys = WEIGHTS["rarity"] * (shipped_screen().rarities(children) - theirs["rarity"])
    tried = (keys - _RARITY_CHANCE * random.gumbel(size=len(keys))).argsort()[:_SCORED]
    scored = problem.scored(children[tried], theirs[tried])
    seen.update(scored.entries["identity"].tolist())
    worst = entries["cost"].max() if len(pool) >= _KEPT else np.inf
    better = scored[scored.entries["cost"] < worst].best(_ADMITTED)
    return Pool.joined([pool, problem.admitted(better)]).best(_KEPT) if len(better) else pool
