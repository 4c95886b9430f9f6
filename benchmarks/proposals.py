"""How often `propose` finds the right constitution, and whether its probabilities come true.

python benchmarks/proposals.py DATABASE revisions|isomers|formula...

The database holds nmrshiftdb2's training file. The right structure's stored spectra are left out.
"""

import json
import sys
import time
from functools import cache, partial
from itertools import islice, pairwise

import numpy as np
from common import DATA
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb._util.workers import Workers, silent
from shiftdb.chem.structure import canonicalise
from shiftdb.errors import InputError
from shiftdb.index.cache import IndexCache
from shiftdb.loaders.peaks.cases import case_of
from shiftdb.predict.predictor import Predictor
from shiftdb.propose.beginning import Question
from shiftdb.propose.proposer import Budget, propose
from shiftdb.store.connection import Store

FILES = {
    "revisions": "verification/revisions.jsonl",
    "isomers": "verification/isomers.jsonl",
    "formula": "literature/test.jsonl",
}
CASES, SIZES = 100, (0, 16, 21, 26, 31, 65)


@cache
def predictor_of(url):
    return Predictor(IndexCache(Store(url)))


def solve(url, kind, line):
    """The size, the right one's rank, the seconds, and each proposal's probability."""
    case, began = json.loads(line), time.process_time()
    right = Chem.MolFromSmiles(case["candidates"][case["correct"]])
    skeleton = canonicalise(right).skeleton
    if kind == "formula":
        given = {"formula": CalcMolFormula(right)}
    else:
        given = {"start": Chem.MolFromSmiles(case["candidates"][1 - case["correct"]])}
    try:
        question = Question(case_of(case, 0).read(), leave_out=skeleton, **given)
        found = propose(
            predictor_of(url), question, Budget(20), limit=10, workers=Workers(1), progress=silent
        ).candidates
    except InputError as error:
        print(case["id"], error, file=sys.stderr)
        found = ()
    skeletons = [canonicalise(Chem.MolFromSmiles(one.smiles)).skeleton for one in found]
    rank = skeletons.index(skeleton) + 1 if skeleton in skeletons else np.inf
    print(case["id"], rank, *(f"{one.dp5:.2f} {one.smiles}" for one in found[:1]), file=sys.stderr)
    return right.GetNumHeavyAtoms(), rank, time.process_time() - began, [o.dp5 for o in found]


def main(url, *kinds):
    claims = []
    for kind in kinds:
        lines = islice((DATA / FILES[kind]).read_text("utf-8").splitlines(), CASES)
        results = list(Workers().map(partial(solve, url, kind), lines))
        sizes, ranks, seconds = np.array([result[:3] for result in results]).T
        print(f"{kind}: {seconds.mean():.1f} s for a case, and {seconds.max():.1f} at most")
        for low, high in ((SIZES[0], SIZES[-1]), *pairwise(SIZES)):
            own = ranks[(low <= sizes) & (sizes < high)]
            counts = f"first in {(own == 1).sum()}, among ten in {(own <= 10).sum()}"
            print(f"  {low} to {high - 1} atoms: {len(own)} cases, {counts}")
        claims += [(p, n == rank) for _, rank, _, own in results for n, p in enumerate(own, 1)]
    given, came_true = np.array(claims).T
    for low, high in pairwise((0, 0.05, 0.2, 0.5, 0.8, 1)):
        own = (low <= given) & (given < high)
        print(f"given {low} to {high}: {came_true[own].sum():.0f} of {own.sum()} are right")


if __name__ == "__main__":
    main(*sys.argv[1:])
