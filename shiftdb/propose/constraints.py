"""The parts that a chemist knows the compound to have, or to lack."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from rdkit import Chem

from shiftdb.chem.parse import parse_structure
from shiftdb.chem.reading import quoted
from shiftdb.chem.smarts import parse_query
from shiftdb.errors import InputError

MAX_PATTERNS = 20

pattern_of = lru_cache(maxsize=8 * MAX_PATTERNS)(parse_query)


@dataclass(frozen=True)
class Constraints:
    """As SMARTS."""

    required: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()

    @classmethod
    def checked(
        cls, required: str | Sequence[str], forbidden: str | Sequence[str]
    ) -> "Constraints":
        both = [(one,) if isinstance(one, str) else tuple(one) for one in (required, forbidden)]
        if sum(map(len, both)) > MAX_PATTERNS:
            raise InputError(f"at most {MAX_PATTERNS} parts can be required or forbidden")
        for smarts in (*both[0], *both[1]):
            pattern_of(smarts)
        if twice := set(both[0]) & set(both[1]):
            raise InputError(f"{quoted(twice.pop())} is both required and forbidden")
        return cls(*both)

    def __bool__(self) -> bool:
        return bool(self.required or self.forbidden)

    def unmet(self, mol: Chem.Mol | None) -> float:
        """How many required parts it lacks; infinity if it has a forbidden one, or is None."""
        if not mol or any(mol.HasSubstructMatch(pattern_of(one)) for one in self.forbidden):
            return math.inf
        return sum(not mol.HasSubstructMatch(pattern_of(one)) for one in self.required)

    def spelt_out(self) -> Iterator[str]:
        """Yields the required parts that are plain molecules too, as SMILES."""
        for smarts in self.required:
            with suppress(InputError):
                yield Chem.MolToSmiles(parse_structure(smarts))
