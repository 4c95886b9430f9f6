"""Batches for `verify`: one JSON object a line."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from shiftdb.errors import InputError
from shiftdb.loaders.peaks.reader import read_spectra
from shiftdb.loaders.text import pieces
from shiftdb.nmr.nuclei import CARBON, PROTON, parse_nucleus
from shiftdb.nmr.spectrum import PeakList

_SPECTRUM_KEY = re.compile(
    r"(?:peaks|shifts)?(\d{1,3}[a-z]{1,2}?|[a-z]{1,2}\d{1,3}|[hc](?=nmr))(?:nmr|peaks|shifts)?"
)


class Case(NamedTuple):
    """One sample with its candidate structures.

    Attributes:
        peaks: What was given for 13C, or under `peaks`; it may hold any nucleus.
        protons: What was given for 1H.
        other_nuclei: What was given for each other nucleus, as under `peaks_19f`.
        unused: The keys that mean nothing here.
    """

    id: str
    candidates: list[str]
    peaks: Any
    protons: Any
    solvent: str | None
    hsqc: Any = None
    other_nuclei: Mapping[str, Any] = {}
    unused: tuple[str, ...] = ()

    def read(self, solvent: str | None = None) -> PeakList:
        """Returns the case's peaks, with its unused keys named among what was set aside.

        Args:
            solvent: For a case that names none.
        """
        spectra: dict[str | None, Any] = {None: self.peaks, PROTON: self.protons}
        spectra.update(self.other_nuclei.items())
        unused = [f"keys that are not used: {', '.join(self.unused)}"] if self.unused else []
        if self.hsqc is None and all(given is None for given in spectra.values()):
            raise InputError("; ".join(['a case needs "peaks_13c", "peaks_1h" or "hsqc"', *unused]))
        listed = read_spectra(spectra, solvent=self.solvent or solvent, hsqc=self.hsqc)
        return replace(listed, set_aside=(*listed.set_aside, *unused))


def case_lines(path: Path) -> Iterator[str]:
    """Yields the lines of a file that are not blank."""
    return (line for line in pieces(path) if line.strip())


def parse_case(line: str, index: int) -> Case:
    """Returns the case on one line. `index` is its id, if it has none."""
    return case_of(fields_on(line), index)


def fields_on(line: str) -> dict[str, Any]:
    """Returns the object on one line; it is empty if the line holds other JSON."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the line is not JSON: {error}") from None
    return fields if isinstance(fields, dict) else {}


def case_of(fields: Mapping[str, Any], index: int, *, needs_candidates: bool = True) -> Case:
    """Returns the case in a dictionary. Case and punctuation in its keys do not matter."""
    known: dict[str, Any] = {}
    unused = []
    for key, value in fields.items():
        name = meaning_of(str(key))
        if name is None:
            unused.append(str(key)[:40])
        elif not _is_empty(value) and known.setdefault(name, value) is not value:
            raise InputError(f"the key {key!r} gives a second value for {name}")
    candidates = known.pop("candidates", None if needs_candidates else [])
    candidates = [candidates] if isinstance(candidates, str) else candidates
    if not isinstance(candidates, list | tuple) or not all(isinstance(c, str) for c in candidates):
        raise InputError('a case needs "candidates": a list of structures')
    solvent = known.pop("solvent", None)
    return Case(
        id=str(known.pop("id", index)),
        candidates=list(candidates),
        peaks=known.pop(CARBON, None),
        protons=known.pop(PROTON, None),
        solvent=None if solvent is None else str(solvent),
        hsqc=known.pop("hsqc", None),
        other_nuclei=known,
        unused=tuple(unused[:20]),
    )


def _is_empty(value: Any) -> bool:
    is_nan = isinstance(value, float) and value != value  # a DataFrame's empty cell
    return value is None or is_nan or (isinstance(value, str | list | tuple) and not value)


def meaning_of(key: str) -> str | None:
    """Returns the nucleus that a key names, or `hsqc`, `id`, `candidates` or `solvent`."""
    name = re.sub(r"[\W_]", "", key.casefold())
    if name in ("id", "candidates", "solvent", "hsqc"):
        return name
    if name in ("peaks", "peakshsqc"):
        return CARBON if name == "peaks" else "hsqc"
    try:
        return parse_nucleus(named[1]) if (named := _SPECTRUM_KEY.fullmatch(name)) else None
    except InputError:
        return None
