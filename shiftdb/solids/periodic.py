"""The descriptor of a site in a crystal: periodic SOAP, cations and bonded shells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import accumulate
from typing import Self

import numpy as np
from ase.data import covalent_radii
from numpy.typing import NDArray

from shiftdb._util.arrays import Ints
from shiftdb.chem.crystal import HEAVIEST, Crystal
from shiftdb.features.soap import Soap
from shiftdb.solids.bonded_shells import SHELL_WEIGHTS, bonded_shells
from shiftdb.solids.cations import CATION_COLUMNS, cations, is_metal

# Raise when any descriptor changes; fitted models then ask to be trained again.
DESCRIPTOR_VERSION = 5

REACHES = {"near": (5.0, 0.25, 2.5), "far": (6.5, 0.4, 3.5)}
"""In Å: SOAP's cut-off, the width of its atoms, and the distance at which they count half."""

_RADIAL, _ANGULAR = 7, 7
# Width grows with the square of the channels, so only common elements have one to themselves.
_USUAL_CHANNELS, _MAX_CHANNELS, _COMMON_SHARE = 4, 6, 0.15
_CATION_WEIGHT = 0.35


class Column(IntEnum):
    PLAIN = 0
    LOW_ORDER = 1
    """SOAP's l = 1 and 2: how lopsided the surroundings are, which may tell little."""
    SHELL = 2


@dataclass(frozen=True)
class Describer:
    leaders: tuple[int, ...]
    """The element that names each channel. Any other joins the one most like it."""
    reach: str

    @classmethod
    def suiting(cls, crystals: Sequence[Crystal], reach: str) -> Self:
        present = Counter(z for crystal in crystals for z in set(crystal.numbers.tolist()))
        ranked = sorted(present, key=lambda z: (-present[z], z))[:_MAX_CHANNELS]
        common = sum(present[z] >= _COMMON_SHARE * len(crystals) for z in ranked)
        return cls(tuple(sorted(ranked[: max(common, _USUAL_CHANNELS)])), reach)

    @cached_property
    def soap(self) -> Soap:
        return Soap(self.leaders, *REACHES[self.reach], 0.0, radial=_RADIAL, angular=_ANGULAR)

    @cached_property
    def _orders(self) -> Ints:
        """Returns the angular order of each SOAP column."""
        return self.soap.orders()

    @property
    def _cation_columns(self) -> int:
        return CATION_COLUMNS if is_metal(self.leaders).any() else 0

    def kinds(self, width: int) -> Ints:
        """Returns the kind of each column."""
        soap = np.where(np.isin(self._orders, (1, 2)), Column.LOW_ORDER, Column.PLAIN)
        kinds = np.concatenate([soap, np.full(self._cation_columns, Column.PLAIN)])
        return np.concatenate([kinds, np.full(width - len(kinds), Column.SHELL)])

    def blocks(self, width: int) -> list[tuple[slice, float]]:
        """Returns the columns of SOAP, of the cations and of each shell, with their weights."""
        sizes = [len(self._orders), self._cation_columns]
        sizes += [(width - sum(sizes)) // len(SHELL_WEIGHTS)] * len(SHELL_WEIGHTS)
        parts = zip(accumulate(sizes), sizes, (1.0, _CATION_WEIGHT, *SHELL_WEIGHTS), strict=True)
        return [(slice(end - size, end), weight) for end, size, weight in parts if size]

    def describe(self, crystal: Crystal, sites: Ints) -> NDArray[np.float32]:
        """Describe each site by the mean of its copies, so that their order does not matter."""
        channels = self._channels()[crystal.numbers]
        compact, leaders = crystal.compact, np.array(self.leaders)
        atoms = np.isin(crystal.sites, sites).nonzero()[0]
        soap = self.soap.power_spectra(leaders[channels], compact.positions, atoms, compact.cell)
        shells = bonded_shells(crystal, channels, len(leaders))[atoms]
        metals = [cations(crystal)[atoms]] if self._cation_columns else []
        values = np.hstack([soap, *metals, shells.reshape(len(atoms), -1)])
        means = [values[crystal.sites[atoms] == site].mean(axis=0) for site in sites]
        return np.array(means, np.float32)

    def _channels(self) -> Ints:
        """Give each element the channel that is nearest in size, and in being a metal or not."""
        numbers = np.arange(HEAVIEST + 1)
        features = covalent_radii[numbers] + 10 * is_metal(numbers)
        nearest: Ints = np.abs(features[:, None] - features[list(self.leaders)]).argmin(axis=1)
        nearest[list(self.leaders)] = range(len(self.leaders))
        return nearest
