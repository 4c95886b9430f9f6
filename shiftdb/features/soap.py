"""SOAP power spectra of molecules and crystals. The only module that uses featomic."""

import os
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from shiftdb._util.arrays import Ints, Reals
from shiftdb._util.workers import in_new_process

_FALLOFF, _SMOOTHING, _SPLINE_ERROR = 4, 0.5, 1e-5


@dataclass(frozen=True)
class Soap:
    """Lengths are in Å."""

    elements: tuple[int, ...]
    """One for each channel, in rising order."""
    cutoff: float
    width: float
    """Of each atom's Gaussian."""
    half_weight: float
    """The distance at which an atom counts half."""
    own_weight: float
    radial: int
    """The number of radial functions."""
    angular: int
    """The highest angular order."""

    def power_spectra(
        self, numbers: Ints, positions: Reals, centres: Ints, cell: Reals | None = None
    ) -> Reals:
        """A row for each centre, which are given in rising order."""
        if _inherited_threads:
            return in_new_process(self.power_spectra, numbers, positions, centres, cell)
        from metatensor import Labels

        calculator, pairs, distinct, weights = _engine(self)
        chosen = Labels(["atom"], np.asarray(centres, np.int32)[:, None])
        blocks = calculator.compute(_system(numbers, positions, cell), selected_samples=chosen)
        # As one block, since each costs more in Python than all of them do in Rust.
        blocks = blocks.keys_to_samples("center_type", sort_samples=True)
        block = blocks.keys_to_properties(["neighbor_1_type", "neighbor_2_type"]).block()
        present = block.properties.values[:: (width := len(weights) // len(pairs)), :2].tolist()
        values = np.zeros((len(centres), len(pairs), width))
        values[:, [pairs.index(tuple(pair)) for pair in present]] = block.values.reshape(
            len(centres), -1, width
        )
        return np.asarray((values.reshape(len(centres), -1) * weights)[:, distinct])

    def columns(self) -> tuple[Ints, Ints]:
        """Which of featomic's columns are no copy of another, and the angular order of each."""
        alike = np.array([a == b for a, b in combinations_with_replacement(self.elements, 2)])
        pair, order, first, second = np.indices(
            (len(alike), self.angular + 1, self.radial, self.radial)
        ).reshape(4, -1)
        distinct = (~alike[pair] | (first <= second)).nonzero()[0]
        return distinct, order[distinct]


def _system(numbers: Ints, positions: Reals, cell: Reals | None) -> Any:
    from ase import Atoms

    return Atoms(numbers, positions, cell=cell, pbc=cell is not None)


@cache
def _engine(soap: Soap) -> tuple[Any, list[tuple[int, int]], Ints, Reals]:
    # Chunks of work run side by side instead.
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    from featomic import SoapPowerSpectrum, basis, cutoff, density

    scaling = density.Willatt2018(exponent=_FALLOFF, rate=1, scale=soap.half_weight)
    calculator = SoapPowerSpectrum(
        cutoff=cutoff.Cutoff(soap.cutoff, cutoff.ShiftedCosine(width=_SMOOTHING)),
        density=density.Gaussian(
            width=soap.width, center_atom_weight=soap.own_weight, scaling=scaling
        ),
        basis=basis.TensorProduct(
            max_angular=soap.angular,
            radial=basis.Gto(max_radial=soap.radial - 1),
            spline_accuracy=_SPLINE_ERROR,
        ),
    )
    pairs = [*combinations_with_replacement(soap.elements, 2)]
    # featomic gives odd orders a negative sign.
    signs = np.tile(((-1.0) ** np.arange(soap.angular + 1)).repeat(soap.radial**2), len(pairs))
    return calculator, pairs, soap.columns()[0], signs


_inherited_threads = False


def _note_fork() -> None:
    """featomic would wait for ever for its threads, which a forked child does not have."""
    global _inherited_threads
    _inherited_threads = _engine.cache_info().currsize > 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
