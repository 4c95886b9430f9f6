"""Fit the probabilities that `propose` gives, and write shiftdb/data/proposals.json.

python tools/fit_proposals.py DATABASE

The database holds nmrshiftdb2's training file. The cases are its molecules that no network has
seen, and the training files of `literature` and `hsqc` under SHIFTDB_DATA.
"""

import json
import random
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from fit_verdicts import ROOT, natural_products, paragraphs
from rdkit import Chem, RDLogger
from rdkit.Chem.rdMolDescriptors import CalcMolFormula, CalcNumAliphaticRings

from shiftdb._util.workers import Workers, silent
from shiftdb.chem.structure import canonicalise
from shiftdb.errors import InputError
from shiftdb.index.cache import IndexCache
from shiftdb.predict.catalogue import DEFAULT
from shiftdb.predict.predictor import Predictor
from shiftdb.propose.beginning import Question
from shiftdb.propose.finalists import finalists
from shiftdb.propose.probability import FILE
from shiftdb.propose.proposer import Budget, searched
from shiftdb.store.connection import Store
from shiftdb.training.calibrate_proposals import Outcome, fitted, rearranged
from shiftdb.training.verdict_examples import Example, stored_examples
from shiftdb.verify.moves import moved_substituents

SECONDS = 10  # half of the default: more searches then fail, and those teach most
SIZES = range(9, 37)


@cache
def predictor_of(url: str) -> Predictor:
    return Predictor(IndexCache(Store(url)))


def questions(url: str) -> Iterator[tuple[Question, int]]:
    """Yields each with the skeleton of its answer."""
    generator = random.Random(0)

    def usable(examples: Iterator[Example]) -> Iterator[tuple[Example, Chem.Mol]]:
        for example in generator.sample(listed := list(examples), len(listed)):
            mol = Chem.MolFromSmiles(example.smiles)
            plain = "." not in example.smiles and "[2H]" not in example.smiles
            if plain and mol.GetNumHeavyAtoms() in SIZES:
                yield example, mol

    # The structures of rows that cite a paper are too often wrong.
    printed = usable(one for one in paragraphs() if one.purity > 0.9)
    stored = [
        one for one in stored_examples(predictor_of(url), DEFAULT, 1000) if one.peaks.of("13C")
    ]
    cyclic = usable(o for o in stored if CalcNumAliphaticRings(Chem.MolFromSmiles(o.smiles)) > 1)
    carbons, edited = (
        usable(iter(stored)),
        usable(o for o in natural_products() if o.peaks.cross_peaks),
    )

    def moved(mol: Chem.Mol, generator: random.Random) -> str | None:
        return next(iter(moved_substituents(mol, 1, generator)), None)

    def unchanged(mol: Chem.Mol, _: random.Random) -> str:
        return Chem.MolToSmiles(mol)

    for source, count, mistake in (
        *((printed, 50, None), (carbons, 20, None), (edited, 8, None)),
        *((carbons, 40, moved), (printed, 14, moved), (cyclic, 24, rearranged)),
        *((carbons, 8, unchanged), (printed, 6, unchanged), (edited, 6, moved)),
    ):
        for example, mol in islice(source, count):
            skeleton = canonicalise(mol).skeleton
            asked = partial(Question, example.peaks, leave_out=skeleton)
            if not mistake:
                yield asked(formula=CalcMolFormula(mol)), skeleton
            elif start := mistake(mol, generator):
                yield asked(start=Chem.MolFromSmiles(start)), skeleton


def outcome(url: str, case: tuple[Question, int]) -> Outcome | None:
    (question, skeleton), predictor = case, predictor_of(url)
    try:
        search = searched(predictor, question, Budget(SECONDS), Workers(1), silent)
    except InputError:
        return None
    found = finalists(predictor, question, search, Workers(1))
    places = [n for n, one in enumerate(found) if one.fit.drawn.structure.skeleton == skeleton]
    return Outcome(found, places[0] if places else None) if found else None


if __name__ == "__main__":
    RDLogger.DisableLog("rdApp.*")
    outcomes = filter(None, Workers().map(partial(outcome, sys.argv[1]), questions(sys.argv[1])))
    (ROOT / "shiftdb/data" / FILE).write_text(json.dumps(fitted([*outcomes]), indent=1) + "\n")
