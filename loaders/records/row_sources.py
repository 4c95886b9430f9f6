"""Rows by heading, from tables, JSON Lines, Parquet, DataFrames and dicts."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from rdkit import Chem

from shiftdb._util.spreadsheets import from_cell
from shiftdb.errors import InputError, MissingDependencyError
from shiftdb.loaders.peaks.cases import Case, case_of
from shiftdb.loaders.peaks.compounds import compound_case
from shiftdb.loaders.records.compound_rows import FAULT, Row
from shiftdb.loaders.records.details import DETAILS
from shiftdb.loaders.records.headings import (
    Columns,
    check_mapped,
    has_peaks,
    has_structure,
    is_shift_table,
    meaning,
    renamed,
    spectrum_heading,
)
from shiftdb.loaders.records.lab_table import SURPLUS_KEY
from shiftdb.loaders.tables import MAX_TITLE_ROWS, sheets

_ROWS_AT_ONCE = 2000
_NEEDED = ("structure", "nucleus", "shift")


def table_rows(path: Path, columns: Columns, notes: list[str]) -> Iterator[Row]:
    """Yields the rows of each sheet that has a header, and an empty row after each sheet."""

    def is_header(cells: list[str]) -> bool:
        named = renamed(cells, columns)
        has_spectra = is_shift_table(named) or any(map(has_peaks, named))
        return has_spectra and any(map(has_structure, named))

    def closeness(cells: list[str]) -> int:
        return sum(bool(meaning(cell) or has_peaks(cell)) for cell in renamed(cells, columns))

    tables, nearest = 0, list[str]()
    for number, rows in enumerate(sheets(path, closeness), 1):
        top = []
        for cells in islice(rows, MAX_TITLE_ROWS):
            if is_header(cells):
                check_mapped(cells, columns)
                notes += _unknown(renamed(cells, columns))
                yield from _under(cells, _distinct(renamed(cells, columns)), rows)
                yield {}
                tables += 1
                break
            top += cells
            nearest = max(nearest or cells, cells, key=closeness)
        else:
            notes += [f"sheet {number} is not used: it has no such header"] * any(top)
    if not tables:
        check_mapped(nearest, columns)
        named = renamed(nearest, columns)
        wanted = _NEEDED[:1] if any(map(has_peaks, named)) else _NEEDED
        lacking = [name for name in wanted if name not in map(meaning, named)]
        raise InputError(
            f"{path} needs a header with the columns structure, atom, nucleus and shift, or with "
            f"smiles and one such as 13C NMR; none is named {' or '.join(lacking)}. "
            "--column gives a heading another meaning"
        )


def _unknown(header: list[str]) -> list[str]:
    """A misspelt heading must not pass in silence."""
    others = [
        h for h in header if h not in ("", DETAILS) and not (meaning(h) or spectrum_heading(h))
    ]
    listed = ", ".join(repr(heading[:40]) for heading in others)
    return [f"these columns are kept as fields: {listed}"] if others else []


def _distinct(header: list[str]) -> list[str]:
    """A dictionary must keep the columns that share a heading, or have none."""
    names = [name for name in map(meaning, header) if name not in (None, "note", "synonym")]
    if is_shift_table(header) and (twice := [name for name in names if names.count(name) > 1]):
        raise InputError(f"the table has more than one column for the {twice[0]}")
    found = []
    for place, heading in enumerate(header):
        repeats = header[:place].count(heading)
        found.append(heading + f" {repeats + 1}" * bool(repeats) if heading else "")
    return [heading or f"column {place + 1}" for place, heading in enumerate(found)]


def _under(written: list[str], header: list[str], rows: Iterator[list[str]]) -> Iterator[Row]:
    for cells in rows:
        row = {h: from_cell(cell) for h, cell in zip(header, cells, strict=False) if cell.strip()}
        if any(cell.strip() for cell in cells[len(header) :]):
            row[SURPLUS_KEY] = " ".join(cells)[-60:]
        if row and cells != written:
            yield row


def json_row(line: str, columns: Columns) -> Row:
    """Returns the row on one line of JSON Lines."""
    try:
        return plain_row(json.loads(line), columns)
    except (ValueError, RecursionError) as error:
        return {FAULT: f"the line is not JSON: {error}", "line": line[:200]}


def parquet_rows(path: Path, columns: Columns) -> Iterator[Row]:
    """Yields the rows of a Parquet file, a few thousand at a time."""
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise MissingDependencyError('reading Parquet needs: pip install ".[parquet]"') from None
    try:
        with pq.ParquetFile(path) as file:
            check_mapped(file.schema_arrow.names, columns)
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                yield from (plain_row(row, columns) for row in batch.to_pylist())
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from None


def is_frame(data: Any) -> bool:
    """Whether it is a DataFrame of pandas or Polars, neither of which is imported to tell."""
    return hasattr(data, "itertuples") or hasattr(data, "iter_rows")


def dictionaries(data: Any) -> Iterable[Any]:
    """Returns the rows of a DataFrame, of a dict of columns, of one dict, or of several."""
    if hasattr(data, "itertuples"):  # pandas, whose named index is a column like any other
        frame = data.reset_index() if any(data.index.names) else data
        rows = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
        return (dict(zip(frame.columns, row, strict=True)) for row in rows)
    if hasattr(data, "iter_rows"):  # Polars
        return data.iter_rows(named=True)  # type: ignore[no-any-return]
    if not isinstance(data, Mapping):
        return data  # type: ignore[no-any-return]
    structures = [value for key, value in data.items() if has_structure(str(key))]
    if not structures or not isinstance(structures[0], list | tuple):
        return [data]
    if any(not isinstance(v, list | tuple) or len(v) != len(structures[0]) for v in data.values()):
        raise InputError("in a dict of columns, each must be a list as long as the structures'")
    return (dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True))


def plain_row(given: Any, columns: Columns) -> Row:
    """Returns a dictionary as a table would give it, but with its lists still lists."""
    if not isinstance(given, Mapping):
        return {FAULT: f"a record must be a dict or a JSON object, not {given!r:.40}"}
    row = {}
    for heading, value in zip(renamed(map(str, given), columns), given.values(), strict=True):
        cell = _plain(value)
        if isinstance(cell, float) and cell.is_integer() and not has_peaks(heading):
            cell = int(cell)  # a column of identifiers with a gap is one of floats
        if cell is not None and cell != [] and str(cell).strip():
            row[heading] = cell if isinstance(cell, list | dict) else str(cell)
    return row


def case_of_row(given: Any, index: int) -> Case:
    """Returns a dict as a case: one with `candidates`, or a compound with its structure."""
    row = plain_row(given, {})
    if FAULT in row:
        raise InputError(row[FAULT])
    if "candidates" in map(str.casefold, row):
        return case_of(row, index)
    texts = {key: cell if isinstance(cell, str) else json.dumps(cell) for key, cell in row.items()}
    return compound_case(texts, index)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Chem.Mol):
        return Chem.MolToMolBlock(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return (
            float(f"{value:.7g}") if 0 < abs(value) < 1e5 else None if math.isnan(value) else value
        )
    return value if value is None or isinstance(value, str | int) else str(value)
