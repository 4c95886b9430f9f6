"""Searches for the cases of a file, where a bad case spoils no other."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from shiftdb.errors import InputError
from shiftdb.loaders.peaks.cases import case_lines, case_of, fields_on
from shiftdb.loaders.records.row_sources import dictionaries, plain_row
from shiftdb.nmr.results import Failure
from shiftdb.propose.results import Proposals

_KEYS = ("start", "formula", "require", "forbid")


def proposals_for(
    cases: Path | Any, solvent: str | None, propose: Callable[..., Proposals]
) -> Iterator[Proposals | Failure]:
    """Yields a result for each line of JSON, row of a DataFrame or dict."""
    is_file = isinstance(cases, Path)
    for index, record in enumerate(case_lines(cases) if is_file else dictionaries(cases)):
        case = None
        try:
            fields = fields_on(record) if is_file else plain_row(record, {})
            rest = {key: value for key, value in fields.items() if key.casefold() not in _KEYS}
            case = case_of(rest, index, needs_candidates=False)
            found = propose(case.read(solvent), **_arguments(fields))
        except InputError as error:
            yield Failure(index, str(error), case.id if case else None)
        else:
            yield replace(found, id=case.id)


def _arguments(fields: Mapping[str, Any]) -> dict[str, Any]:
    given = {key.casefold(): own for key, own in fields.items() if key.casefold() in _KEYS and own}
    if not given.keys() & {"start", "formula"}:
        raise InputError('a case needs "start", a structure, or "formula"')
    for key, value in given.items():
        texts = value if key in ("require", "forbid") and isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f'"{key}" must be text')
    return given
