"""The atoms that the search can place, and how many bonds each makes."""

import numpy as np

from shiftdb.chem.graph import SYMBOLS

# The valences of each element and charge, lowest first. The shipped network knows this order.
_VALENCES = {
    ("*", 0): (0,),  # pads a row
    ("C", 0): (4,),
    ("N", 0): (3,),
    ("O", 0): (2,),
    ("F", 0): (1,),
    ("P", 0): (3, 5),
    ("S", 0): (2, 4, 6),
    ("B", 0): (3,),
    ("Si", 0): (4,),
    ("Cl", 0): (1,),
    ("Br", 0): (1,),
    ("I", 0): (1, 3),
    ("Se", 0): (2, 4, 6),
    ("Te", 0): (2, 4, 6),
    ("Ge", 0): (4,),
    ("Sn", 0): (4,),
    ("As", 0): (3, 5),
    ("N", 1): (4,),
    ("O", 1): (3,),
    ("P", 1): (4,),
    ("S", 1): (3,),
    ("B", -1): (4,),
    ("C", -1): (3,),
    ("N", -1): (2,),
    ("O", -1): (1,),
    ("S", -1): (1,),
}
KINDS = [(SYMBOLS.index(symbol), charge) for symbol, charge in _VALENCES]
"""Atomic number and charge."""
KIND_OF = {kind: number for number, kind in enumerate(KINDS)}
PAD, C, N, O, F, P, S = range(7)  # noqa: E741 - oxygen
ELEMENTS = [symbol for symbol, charge in _VALENCES if not charge][1:]
MAX_NEIGHBOURS = 4

LOWEST_VALENCE = np.array([valences[0] for valences in _VALENCES.values()], np.int8)
VALENCE = np.array(
    [
        # Sulfur with three neighbours is a sulfoxide, and with four a sulfone.
        [valences[min(max(count - valences[0], 0), len(valences) - 1)] for count in range(16)]
        for valences in _VALENCES.values()
    ],
    np.int8,
)
"""By kind, and by the number of neighbours with hydrogens."""
