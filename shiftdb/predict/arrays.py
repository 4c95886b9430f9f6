"""Predictions as columns, for callers who want no object for each shift."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shiftdb.nmr.results import Failure
from shiftdb.predict.predictor import Answered
from shiftdb.predict.signals import ATOM_SHIFT, atom_shifts

_OF_ATOM = ("atom", "shift", "low", "high", "count", "paired")
_TYPES = {
    "index": np.dtype(int),
    "nucleus": np.dtype(object),
    **{name: ATOM_SHIFT[name] for name in _OF_ATOM},
    "method": np.dtype(object),
    "solvent": np.dtype(object),
    "outside": np.dtype(bool),
}


@dataclass(frozen=True)
class ShiftArrays:
    """The shifts of many structures.

    Attributes:
        columns: Arrays with an entry for each shift, by structure, nucleus and atom, ready for
            `pandas.DataFrame`. `index` is the structure's place in the input, and the others are
            as in `Shift`: `nucleus`, `atom`, `shift`, `low`, `high`, `count`, `paired`, `method`,
            `solvent` and `outside`.
        failures: The structures that could not be read.
    """

    columns: dict[str, NDArray[Any]]
    failures: tuple[Failure, ...]


def arrays_of(chunks: Iterable[Answered]) -> ShiftArrays:
    parts: dict[str, list[NDArray[Any]]] = {n: [np.zeros(0, own)] for n, own in _TYPES.items()}
    failures, ranks = [], [np.zeros(0, int)]
    for query, answered, _ in chunks:
        failures += query.failures
        indexes = np.array([molecule.index for molecule in query.molecules])
        nuclei = [answers.nucleus for answers in answered]
        for answers in answered:
            found, _ = atom_shifts(query, answers)
            own = {name: found[name] for name in _OF_ATOM} | {
                "index": indexes[found["molecule"]],
                "nucleus": np.full(len(found), answers.nucleus, object),
                "method": np.array(answers.methods, object)[found["row"]],
                "solvent": np.array(answers.solvents, object)[found["row"]],
                "outside": answers.outside[found["row"]],
            }
            for name, column in own.items():
                parts[name].append(column)
            ranks.append(np.full(len(found), nuclei.index(answers.nucleus)))
    columns = {name: np.concatenate(own) for name, own in parts.items()}
    order = np.lexsort((columns["atom"], np.concatenate(ranks), columns["index"]))
    return ShiftArrays({name: own[order] for name, own in columns.items()}, tuple(failures))
