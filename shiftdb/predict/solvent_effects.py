"""What a solvent does to a shift beyond what the network has learnt, and how unsure that is."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shiftdb._util.arrays import Floats, Ints, Table
from shiftdb.encoder.layout import SOLVENT_COLUMNS
from shiftdb.nmr.nuclei import CARBON, PROTON, facts_of
from shiftdb.nmr.solvents import SOLVENTS, solvent_code

Codes = NDArray[np.int8]


class Group(NamedTuple):
    """Atoms that solvents move alike: those of one kind whose shift is at least `above`."""

    name: str
    spread: float
    """The scale in ppm of a solvent's effect where nothing is known of it; set by judgement."""
    elements: tuple[int, ...] = ()
    """For protons, the atomic numbers of their carriers. Empty for any."""
    above: float = -np.inf
    carboxyl: bool = False
    """It takes only the carbon of COOH, which moves as solvents break up the acid's dimers."""


# An atom belongs to the last group that takes it.
_GROUPS = {
    CARBON: (
        Group("other", 0.3),
        Group("acyl", 0.6, above=165),
        Group("ketone", 0.9, above=187),
        Group("carboxyl", 1.2, carboxyl=True),
    ),
    PROTON: (
        Group("other", 0.04),
        Group("aromatic", 0.04, above=6),
        Group("amine", 0.5, (7, 16)),
        Group("amide", 0.7, (7,), above=5),
        Group("alcohol", 0.5, (8,)),
        Group("phenol", 0.8, (8,), above=4.5),
        Group("bonded phenol", 1.0, (8,), above=7),
        Group("acid", 0.5, (8,), above=10.5),
    ),
}

# For a solvent that the network has not learnt: the nearest in polarity and hydrogen bonding that
# it has, and how many times the usual doubt that leaves. Both by judgement.
_STAND_INS = {
    "CD2Cl2": ("CDCl3", 0.7),
    "CCl4": ("CDCl3", 1.0),
    "CFCl3": ("CDCl3", 1.0),
    "cyclohexane-d12": ("CDCl3", 1.5),
    "toluene-d8": ("C6D6", 0.7),
    "CD3CN": ("acetone-d6", 1.0),
    "THF-d8": ("acetone-d6", 1.0),
    "DMF-d7": ("DMSO-d6", 1.3),
    "TFA-d": ("CD3OD", 4.0),
}
_NO_STAND_IN = (None, 1.5)
# The same for a modelled solvent without a fit. Most spectra are in CDCl3; water ionises.
_UNFITTED = {"CDCl3": 0.3, "D2O": 3.0}
# The network knows how its training molecules ionise, so a fit to those is too narrow. These are
# from the errors of the validation molecules in water.
_LEAST_SPREADS = {("D2O", CARBON): 0.9, ("D2O", PROTON): 0.06}
_EXCHANGE = "Protons on N, O and S exchange with this solvent, and are seldom seen."
_CAUTIONS = {
    "CD3OD": (_EXCHANGE,),
    "D2O": (
        _EXCHANGE,
        "Predictions for D2O are for pH 7 and DSS; on the TMS scale, 13C is about 2.5 ppm lower.",
    ),
}


def groups_of(nucleus: str) -> tuple[Group, ...]:
    return _GROUPS.get(nucleus) or (Group("other", facts_of(nucleus).tolerance / 2),)


def group_numbers(nucleus: str, ppm: Floats, elements: Ints, carboxyl: NDArray[np.bool_]) -> Ints:
    numbers = np.zeros(len(ppm), np.int64)
    for number, group in enumerate(groups_of(nucleus)[1:], start=1):
        takes = (ppm >= group.above) & (carboxyl | (not group.carboxyl))
        numbers[takes & np.isin(elements, group.elements) if group.elements else takes] = number
    return numbers


def modelled_as(solvent: str) -> str | None:
    """The solvent whose effect the network gives for this one: itself, a similar one, or none."""
    is_modelled = SOLVENT_COLUMNS[solvent_code(solvent)] > 0
    return solvent if is_modelled else _STAND_INS.get(solvent, _NO_STAND_IN)[0]


def solvent_notes(solvent: str, method: str, *, heeded: bool, by_network: bool) -> list[str]:
    """What a user should know about an answer for this solvent."""
    if not heeded:
        return [f"The method {method} ignores solvents; its intervals are widened for {solvent}."]
    if not by_network:
        return [f"The method {method} prefers hits in {solvent}, and takes others if it has none."]
    if (stand_in := modelled_as(solvent)) != solvent:
        like = f"as for {stand_in}" if stand_in else "without a solvent's effect"
        return [f"Few spectra are in {solvent}: it is predicted {like}, with wider intervals."]
    return list(_CAUTIONS.get(solvent, ()))


_COLUMNS = SOLVENT_COLUMNS[[0, *(solvent_code(modelled_as(name)) for name in SOLVENTS)]]


@dataclass(frozen=True, eq=False)
class SolventEffects:
    """For one nucleus: a row for each solvent code, and a column for each group of atoms."""

    nucleus: str
    offsets: Floats
    """In ppm, added to the network's own effect."""
    spreads: Floats
    """The scale in ppm of the error that the solvent adds."""

    @classmethod
    def of(cls, nucleus: str, fitted: dict[str, dict[str, list[float]]]) -> "SolventEffects":
        """`fitted` has an offset and a spread by solvent and group, where there were data."""

        def entry(solvent: str | None, group: Group) -> list[float]:
            if solvent is None:
                return [0, 0]
            if own := fitted.get(solvent, {}).get(group.name):
                # The network has learnt these atoms in whatever solvent their spectrum was in.
                least = group.spread if group.elements or group.carboxyl else 0
                return [own[0], max(own[1], least, _LEAST_SPREADS.get((solvent, nucleus), 0))]
            if (stand_in := modelled_as(solvent)) == solvent:
                return [0, _UNFITTED.get(solvent, 1) * group.spread]
            offset, spread = entry(stand_in, group)
            doubt = _STAND_INS.get(solvent, _NO_STAND_IN)[1] * group.spread
            return [offset, float(np.hypot(spread, doubt))]

        rows = [[entry(name, group) for group in groups_of(nucleus)] for name in (None, *SOLVENTS)]
        return cls(nucleus, *np.array(rows, np.float32).transpose(2, 0, 1))

    def effect(self, predictions: Table, at: Ints, solvents: Codes, groups: Ints) -> Floats:
        """What each solvent adds to the network's `predictions[at]` for an unreported one."""
        effect: Floats = (
            predictions["solvents"][at, _COLUMNS[solvents]] + self.offsets[solvents, groups]
        )
        return effect
