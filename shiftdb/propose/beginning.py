"""Setting up a search, from the chemist's structure or from a formula."""

import re
from dataclasses import dataclass, replace

import numpy as np
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from shiftdb._util.arrays import Ints
from shiftdb.assign.sample import nuclei_of
from shiftdb.chem.formula import Formula, hill_order, parse_formula, plain_formula
from shiftdb.chem.graph import SYMBOLS, build_graph
from shiftdb.chem.normalise import without_hydrogens
from shiftdb.errors import InputError
from shiftdb.index.cache import IndexCache
from shiftdb.nmr.nuclei import CARBON, PROTON
from shiftdb.nmr.spectrum import PeakList
from shiftdb.predict.atoms import ANY_SKELETON
from shiftdb.propose import atom_kinds, seeds
from shiftdb.propose.constitutions import MAX_ATOMS, Constitutions
from shiftdb.propose.constraints import Constraints
from shiftdb.propose.island import Island
from shiftdb.propose.misfit import Misfit
from shiftdb.propose.molecules import batch_of, constitution_of
from shiftdb.propose.pieces import HYDROGEN, pieces_of, unsaturation_of
from shiftdb.propose.pool import ENTRY, Pool
from shiftdb.propose.problem import Problem
from shiftdb.propose.screen import shipped_screen
from shiftdb.propose.search import Search, formulas_of
from shiftdb.verify import mass

MAX_SIGNALS = 400
# By judgement: the islands that begin at the chemist's structure, and at other formulas.
_FROM_START, _FROM_SLIPS, _TRIES, _SEEDS = 3, 3, 4, 20
# What may follow a formula's dot, as in C8H11N·HCl. Water of crystallisation gives no signal.
_WATER = r"[·•⋅∙*.](\d+(\.\d+)?)?H2O"
_ADDUCTS = {"HCl": "Cl", "HBr": "Br", "HI": "I"}
_ADDUCTS |= dict.fromkeys(("TFA", "C2HF3O2", "CF3COOH", "CF3CO2H"), "OC(=O)C(F)(F)F")


@dataclass(frozen=True)
class Question:
    peaks: PeakList
    start: Chem.Mol | None = None
    formula: str | None = None
    constraints: Constraints = Constraints()  # noqa: RUF009 - it is frozen
    leave_out: int = ANY_SKELETON
    """A skeleton whose stored compounds are passed over, to measure the search."""

    def parts(self) -> tuple[Chem.Mol | None, list[str]]:
        """The largest fragment of the start, which is searched; and counter-ions as SMILES."""
        acids = _without_acids(self.formula or "")[1]
        if not self.start:
            return None, acids
        bare = without_hydrogens(self.start, isotopes=True)[0]
        largest, *rest = sorted(
            Chem.GetMolFrags(bare, asMols=True), key=lambda part: -part.GetNumAtoms()
        )
        return largest, [Chem.MolToSmiles(part) for part in rest] or acids


def _without_acids(formula: str) -> tuple[str, list[str]]:
    """The formula of a salt's base, and its acids as SMILES."""
    base, *adducts = re.split(r"[·•⋅∙*.]", re.sub(_WATER, "", plain_formula(formula)))
    acids = []
    for adduct in adducts:
        found = re.fullmatch(r"([1-9]?)(\w+)", adduct)
        if not found or found[2] not in _ADDUCTS:
            raise InputError(
                f"cannot read {adduct[:30]!r} in the formula; a salt is written like C8H11N·HCl, "
                "with HCl, HBr, HI or TFA"
            )
        acids += [_ADDUCTS[found[2]]] * int(found[1] or 1)
    return base, acids


def begun(index_cache: IndexCache, question: Question, seed: int) -> Search:
    peaks, (start, others) = question.peaks, question.parts()
    if not {CARBON, PROTON} & set(nuclei_of(peaks)):
        raise InputError("a search needs 13C or 1H peaks, or an HSQC")
    if len(peaks.peaks) + len(peaks.cross_peaks) > MAX_SIGNALS:
        raise InputError(
            f"a search takes at most {MAX_SIGNALS} signals; give multiplets, not lines"
        )
    own = _searchable(start) if start else None
    wanted = (
        None if question.formula is None else parse_formula(_without_acids(question.formula)[0])
    )
    # The formula of the start itself may have a charge, or counter-ions.
    drawn = [parse_formula(CalcMolFormula(one)) for one in (start, question.start) if one]
    if own and (not wanted or wanted in drawn):
        formula, name = formulas_of(own)[0], CalcMolFormula(start)
    elif wanted:
        formula, name = _by_kind(*wanted), hill_order(wanted[0])
    else:
        raise InputError("give a structure to start from, or a formula")
    problem = Problem(
        Misfit(peaks, int(formula[HYDROGEN])),
        question.constraints,
        own,
    )

    lent = seeds.lenders(index_cache, peaks, name, question.leave_out)
    lent += question.constraints.spelt_out()
    lenders = batch_of([*seeds.constitutions_of(lent)])
    lenders = Constitutions.joined([lenders, own]) if own else lenders
    lenders = lenders[lenders.may_exist()]
    random = np.random.default_rng(seed)
    pieces = pieces_of(lenders, shipped_screen().outputs(lenders), problem.misfit, _TRIES, random)
    search = Search(problem, formula, pieces, seed)

    isomers = lenders[(formulas_of(lenders) == formula).all(axis=1)]
    pools = [problem.scored(isomers).best(_SEEDS)] if len(isomers) else []
    if start and own:
        if (formulas_of(own) == formula).all():
            search.start = problem.scored(own)
            pools += [problem.scored(own) for _ in range(_FROM_START)]
        slips = seeds.slips(start)
        if ion := None if wanted else peaks.mass:
            agreeing = (s for s in slips if mass.agrees(".".join([s, *others]), ion) is not False)
            slips = {smiles: slips[smiles] for smiles in agreeing}
        pools += _slipped(problem, own, slips, formula if wanted else None)
    admitted = (problem.admitted(pool).best(_SEEDS) for pool in pools)
    return replace(search, islands=[Island(pool) for pool in admitted if pool])


def _slipped(
    problem: Problem, start: Constitutions, slips: dict[str, float], wanted: Ints | None
) -> list[Pool]:
    """A pool for each of the other formulas that fit best, or for the wanted one."""
    rows = [(row, cost) for text, cost in slips.items() for row in seeds.constitutions_of([text])]
    if not rows:
        return []
    batch = batch_of([row for row, _ in rows])
    kept = batch.may_exist() & (wanted is None or (formulas_of(batch) == wanted).all(axis=1))
    if not kept.any():
        return []
    batch, inherited = batch[kept], np.zeros(kept.sum(), ENTRY)
    groups = np.unique(formulas_of(batch), return_inverse=True, axis=0)[1]
    if wanted is None:
        inherited["handicap"] = np.array([cost for _, cost in rows])[kept]
        # The least odd of each formula counts as being as odd as the start.
        oddness = problem.scored(batch).entries["oddness"]
        least = np.array([oddness[groups == group].min() for group in groups])
        inherited["usual_oddness"] = least - problem.scored(start).entries["oddness"]
    pool = problem.scored(batch, inherited)
    best = dict.fromkeys(groups[pool.entries["cost"].argsort(kind="stable")].tolist())
    return [pool[groups == group] for group in list(best)[:_FROM_SLIPS]]


def _searchable(start: Chem.Mol) -> Constitutions:
    if not 1 < start.GetNumAtoms() <= MAX_ATOMS:
        raise InputError(f"a search takes structures of 2 to {MAX_ATOMS} atoms besides hydrogen")
    row = constitution_of(build_graph(start))
    if not row or atom_kinds.C not in row.kinds or not (batch := batch_of([row])).may_exist().all():
        raise InputError(
            f"a search needs an organic structure of H, {', '.join(atom_kinds.ELEMENTS)}, with no "
            "radical and no atom of over four neighbours"
        )
    return batch


def _by_kind(counts: Formula, charge: str) -> Ints:
    name = hill_order(counts)
    if charge:
        raise InputError(f"give the formula of the neutral molecule, not of the ion {name}{charge}")
    if foreign := sorted(set(counts) - {"H", *atom_kinds.ELEMENTS}):
        raise InputError(
            f"a search cannot place {foreign[0]}; give the neutral, metal-free formula"
        )
    if not counts["C"] or not 1 < counts.total() - counts["H"] <= MAX_ATOMS:
        raise InputError(f"a formula needs carbon, and 2 to {MAX_ATOMS} atoms besides hydrogen")
    kinds = np.array([counts[SYMBOLS[element]] * (not own) for element, own in atom_kinds.KINDS])
    kinds[HYDROGEN] = counts["H"]
    if (rings := unsaturation_of(kinds)) < 0 or rings % 1:
        raise InputError(
            f"no neutral molecule is {name}: it has {rings:g} double-bond equivalents. Is it the "
            "formula of an ion, such as [M+H]+?"
        )
    return kinds
