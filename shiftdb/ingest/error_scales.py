"""How the errors of an encoder that was trained here compare with the shipped one's."""

from typing import NamedTuple

import numpy as np

from shiftdb.assign.network import ScaleTerms, fitted_terms
from shiftdb.encoder.layout import NUCLEI, is_validation
from shiftdb.encoder.runtime import Encoder, prediction_of
from shiftdb.nmr.nuclei import CARBON, PROTON
from shiftdb.nmr.observations import Origin, classes_of
from shiftdb.store import assignments, reading, vectors
from shiftdb.store.connection import Transaction

_MEDIAN_PPM = 0.55  # the shipped encoder's 13C error on the validation skeletons
_MIN_SHIFTS, _MAX_MOLECULES = 100, 1000  # by judgement: enough to fit two numbers


class ErrorScales(NamedTuple):
    terms: dict[str, ScaleTerms]
    typical: float = 1.0
    """The typical error, relative to the shipped encoder's."""


def error_scales(tx: Transaction, encoder: Encoder) -> ErrorScales:
    """Measure them on persons' shifts of the validation skeletons, which no network learns."""
    found = ErrorScales({})
    if encoder.shipped:
        return found
    ids, skeletons = np.array(assignments.assigned_molecules(tx), np.int64).reshape(-1, 2).T
    chosen = ids[is_validation(skeletons)][:_MAX_MOLECULES].tolist()
    stored = dict(vectors.read(tx, encoder.identity, chosen))
    ends = np.cumsum([0, *map(len, stored.values())]) // encoder.dtype.itemsize
    starts = dict(zip(stored, ends, strict=False))
    learned = np.frombuffer(b"".join(stored.values()), encoder.dtype)
    for nucleus in filter(encoder.knows, NUCLEI):
        for observed in reading.observations(tx, nucleus, list(stored)):
            rows = observed.rows[observed.rows["origin"] > Origin.AUTOMATIC]
            if len(rows) < _MIN_SHIFTS:
                continue
            at = np.array([starts[id_] for id_ in rows["molecule"].tolist()]) + classes_of(rows)
            own = prediction_of(learned[at], nucleus)
            errors = np.abs(rows["ppm"] - own["ppm"])
            usual = (learned[at]["element"] == 6) | (nucleus != PROTON)
            found.terms[nucleus] = fitted_terms(errors[usual], own["spread"][usual])
            if nucleus == CARBON:
                found = found._replace(typical=max(float(np.median(errors)) / _MEDIAN_PPM, 1))
    return found
