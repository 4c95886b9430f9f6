"""SOAP power spectra of molecules and crystals. The only module that uses featomic."""

import os
from dataclasses import dataclass
from functools import cache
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

        chosen = Labels(["atom"], np.asarray(centres, np.int32)[:, None])
        blocks = _engine(self).compute(_system(numbers, positions, cell), selected_samples=chosen)
        # As few blocks, since each costs more in Python than all of them do in Rust.
        blocks = blocks.keys_to_samples("center_type", sort_samples=True)
        blocks = blocks.keys_to_properties("neighbor_type")
        types, functions = blocks.block(0).properties.values.T
        present = np.searchsorted(self.elements, types) * self.radial + functions
        size = len(self.elements) * self.radial
        # featomic's own product of the expansions takes twice as long.
        products = np.zeros((len(centres), self.angular + 1, size, size))
        for order in range(self.angular + 1):
            expansion = np.asarray(blocks.block(o3_lambda=order).values)
            products[:, order, present[:, None], present] = expansion.mT @ expansion
        places, weights, _ = _columns(self)
        return np.asarray(products.reshape(len(centres), -1)[:, places] * weights)

    def orders(self) -> Ints:
        """The angular order of each column."""
        return _columns(self)[2]


@cache
def _columns(soap: Soap) -> tuple[Ints, Reals, Ints]:
    """The products that are no copy of another: their places, weights and angular orders."""
    channels, radial = len(soap.elements), soap.radial
    one, other, order, first, second = np.indices(
        (channels, channels, soap.angular + 1, radial, radial)
    ).reshape(5, -1)
    kept = (one < other) | (one == other) & (first <= second)
    places = ((order * channels + one) * radial + first) * channels * radial
    places += other * radial + second
    weights = np.sqrt((1 + (one < other)) / (2 * order + 1))
    return places[kept], weights[kept], order[kept]


def _system(numbers: Ints, positions: Reals, cell: Reals | None) -> Any:
    from ase import Atoms

    return Atoms(numbers, positions, cell=cell, pbc=cell is not None)


@cache
def _engine(soap: Soap) -> Any:
    # Chunks of work run side by side instead.
    os.environ.setdefault("RAYON_NUM_THREADS", "1")
    from featomic import SphericalExpansion, basis, cutoff, density

    scaling = density.Willatt2018(exponent=_FALLOFF, rate=1, scale=soap.half_weight)
    return SphericalExpansion(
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


_inherited_threads = False


def _note_fork() -> None:
    """featomic would wait for ever for its threads, which a forked child does not have."""
    global _inherited_threads
    _inherited_threads = _engine.cache_info().currsize > 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
