"""Choosing the method for each nucleus and atom, and putting predictions together."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rdkit import Chem

from shiftdb._util.workers import Workers, chunks
from shiftdb.chem.graph import SYMBOLS
from shiftdb.chem.parse import rough_size
from shiftdb.encoder.layout import NUCLEI
from shiftdb.errors import InputError, NoDataError
from shiftdb.features.space import Space
from shiftdb.index.cache import IndexCache, Snapshot
from shiftdb.nmr.nuclei import parse_nuclei
from shiftdb.nmr.results import Failure
from shiftdb.nmr.solvents import SOLVENTS, parse_solvent, solvent_code
from shiftdb.predict.answers import Answers, answer
from shiftdb.predict.catalogue import DEFAULT, entry_of
from shiftdb.predict.measured import exact_matches
from shiftdb.predict.methods import Method
from shiftdb.predict.neighbours import NEIGHBOURS
from shiftdb.predict.query import Needs, Query, featurise, resonating
from shiftdb.predict.registry import class_of, method_of, space_of
from shiftdb.predict.results import Prediction, Shift
from shiftdb.predict.signals import shifts_of
from shiftdb.predict.solvent_effects import solvent_notes

# The `rough_size` of a chunk (about 250 drug-sized molecules, or 25 to embed), and how many of
# them repay the start of worker processes.
_CHUNKS, _CHUNKS_3D = (8000, 7), (800, 2)
# An element that the data lacks puts atoms up to this many bonds away outside the data.
# By judgement: a substituent moves a shift little beyond three bonds.
_FOREIGN_REACH = 3

EMPTY = "the database has no usable {}shifts: load some with `shiftdb ingest nmrshiftdb2`"

_FELL_BACK = "It will not embed in 3D, so {} answers."

log = logging.getLogger("shiftdb")


@dataclass(frozen=True)
class Request:
    nuclei: tuple[str, ...] = ()
    """Empty for those that the network knows."""
    solvent: int = 0
    method: str = DEFAULT
    evidence: int = 0
    recall: bool = True
    """Whether a method with a network gives a stored compound its measured shifts."""
    leave_out: Sequence[int] = ()
    """For each input, a skeleton whose stored atoms are passed over."""
    conformers: int = 1
    rare_nuclei: bool = False
    """Without `nuclei`, also answer for the other stored ones, where there are similar atoms."""
    thorough: bool = False
    """Search for neighbours more widely, so that no processor finds other ones."""

    @classmethod
    def checked(
        cls, nucleus: str | Sequence[str] | None, solvent: str | None, method: str, evidence: int
    ) -> "Request":
        entry_of(method)
        if not 0 <= evidence <= NEIGHBOURS:
            raise InputError(f"evidence must be from 0 to {NEIGHBOURS}; `neighbours` gives more")
        return cls(parse_nuclei(nucleus), solvent_code(parse_solvent(solvent)), method, evidence)


class Answered(NamedTuple):
    query: Query
    answers: list[Answers]
    """Nucleus by nucleus."""
    fell_back: dict[int, str]
    """The method that answered instead, for each molecule that will not embed."""


class Predictor:
    def __init__(self, index_cache: IndexCache) -> None:
        self.index_cache = index_cache
        self._warned: set[str] = set()

    def predict(
        self, structures: Iterable[str | Chem.Mol], request: Request, workers: Workers
    ) -> Iterator[Prediction | Failure]:
        for answered in self.answers(structures, request, workers):
            results = [*answered.query.failures, *_predictions(answered, request)]
            yield from sorted(results, key=lambda result: result.index)

    def answers(
        self, structures: Iterable[str | Chem.Mol], request: Request, workers: Workers
    ) -> Iterator[Answered]:
        """Yields the answers as arrays, for a few hundred molecules at a time."""
        snapshot = self.index_cache.snapshot()
        space = space_of(snapshot, request.method)
        plan = _plan(snapshot, request, space)
        if not snapshot.nuclei:
            self._warn_once(f"answering by the network alone, as {EMPTY.format('')}")
        kind = class_of(request.method)
        needs = Needs(
            kind.query_space(space), kind.needs_descriptors, request.leave_out, request.conformers
        )
        limit, fewest = _CHUNKS_3D if entry_of(request.method).conformers else _CHUNKS
        batches = chunks(enumerate(structures), limit, lambda item: rough_size(item[1]))
        for query in workers.map(partial(featurise, needs), batches, fewest=fewest):
            yield self._answer(query, request, plan, space)

    def _answer(
        self, query: Query, request: Request, plan: dict[str, str], space: Space | None
    ) -> Answered:
        query.sites["solvent"] = request.solvent
        plan = {n: name for n, name in plan.items() if resonating(query.sites, n).any()}
        spaces = {n: space if entry_of(name).space else None for n, name in plan.items()}
        snapshot = self.index_cache.snapshot(list(spaces.items()))
        has_network = class_of(request.method).has_network
        recall = has_network and request.recall and not request.leave_out
        matches = (
            exact_matches(self.index_cache.store, query, [snapshot.tables[n] for n in plan])
            if recall
            else []
        )
        found = []
        fell_back: dict[int, str] = {}
        usable = {
            nucleus: method
            for nucleus, name in plan.items()
            if self._check(method := method_of(snapshot, name, nucleus, spaces[nucleus]), request)
        }
        if plan and not usable and not has_network:
            raise NoDataError(EMPTY.format(f"{' or '.join(plan)} "))
        for nucleus, method in usable.items():
            sites, atoms = query.atoms(nucleus)
            atoms = replace(atoms, thorough=request.thorough)
            foreign = _near_foreign_elements(query, method.elements)
            parts = [(method, able := method.can_answer(atoms))]
            if not able.all():
                name = entry_of(method.name).fallback
                own_space = space if entry_of(name).space else None
                parts.append((method_of(snapshot, name, nucleus, own_space), ~able))
                fell_back |= dict.fromkeys(atoms.rows["molecule"][~able].tolist(), name)
            for way, part in parts:
                if part.any():
                    answers = answer(
                        self.index_cache.store,
                        way,
                        sites[part],
                        atoms[part],
                        foreign=foreign[sites[part]],
                        matches=matches,
                        evidence=request.evidence,
                    )
                    if nucleus not in (*NUCLEI, *request.nuclei):
                        answers.ppm[answers.outside] = np.nan  # a guess that nobody asked for
                    found.append(answers)
        for number, name in sorted(fell_back.items()):
            molecule = query.molecules[number]
            log.warning("%s: %s", molecule.name or molecule.smiles, _FELL_BACK.format(name))
        return Answered(query, found, fell_back)

    def _check(self, method: Method, request: Request) -> bool:
        """Whether the method has data to answer from. Asking by name for what has none fails."""
        nucleus = method.table.nucleus
        if method.pending:
            space = entry_of(method.name).space
            message = f"some molecules have no {space} vectors yet: run `shiftdb rebuild`"
            if not (method.has_network or method.searchable):
                raise NoDataError(message)
            self._warn_once(message)
        if method.has_network or method.searchable:
            return True
        if nucleus in request.nuclei:
            raise NoDataError(EMPTY.format(f"{nucleus} "))
        return False

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)


def _predictions(answered: Answered, request: Request) -> list[Prediction | Failure]:
    query, notes = answered.query, _notes(request)
    shifts: list[list[Shift]] = [[] for _ in query.molecules]
    for answers in answered.answers:
        for number, shift in shifts_of(query, answers):
            shifts[number].append(shift)
    order = {answers.nucleus: place for place, answers in enumerate(answered.answers)}
    remarks = {number: (_FELL_BACK.format(name),) for number, name in answered.fell_back.items()}
    return [
        Prediction(
            molecule.index,
            molecule.name,
            molecule.smiles,
            tuple(sorted(own, key=lambda shift: (order[shift.nucleus], shift.atom))),
            molecule.structure,
            notes + remarks.get(number, ()),
        )
        for number, (molecule, own) in enumerate(zip(query.molecules, shifts, strict=True))
    ]


def _plan(snapshot: Snapshot, request: Request, space: Space | None) -> dict[str, str]:
    """The method for each nucleus. Those that the chosen one has not learnt go to its fallback."""
    kind = class_of(request.method)
    if not snapshot.nuclei and not kind.has_network:
        raise NoDataError(EMPTY.format(""))
    nuclei = request.nuclei or [
        nucleus
        for nucleus in dict.fromkeys([*NUCLEI, *(snapshot.nuclei if request.rare_nuclei else ())])
        if nucleus in snapshot.nuclei
        or class_of(_first_that_knows(request.method, nucleus, space)).has_network
    ]
    return {nucleus: _first_that_knows(request.method, nucleus, space) for nucleus in nuclei}


def _first_that_knows(method: str, nucleus: str, space: Space | None) -> str:
    while not class_of(method).knows(nucleus, space if entry_of(method).space else None):
        method = entry_of(method).fallback
    return method


def _notes(request: Request) -> tuple[str, ...]:
    if not request.solvent:
        return ()
    kind, solvent = class_of(request.method), SOLVENTS[request.solvent - 1]
    return tuple(
        solvent_notes(
            solvent, request.method, heeded=kind.heeds_solvent, by_network=kind.has_network
        )
    )


def _near_foreign_elements(query: Query, familiar: frozenset[str]) -> NDArray[np.bool_]:
    sites = query.sites
    is_foreign = np.array([symbol not in familiar and symbol != "H" for symbol in SYMBOLS])
    near = np.zeros(len(sites), bool)
    for number in np.unique(sites["molecule"][is_foreign[sites["element"]]]).tolist():
        molecule = query.molecules[number]
        graph = molecule.structure.graph
        close = set(is_foreign[graph.elements].nonzero()[0].tolist())
        for _ in range(_FOREIGN_REACH):
            close.update(*[graph.neighbours[atom] for atom in close])
        near[[molecule.sites[atom] for atom in close]] = True
    return near
