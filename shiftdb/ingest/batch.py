"""The quick stage of ingest: from files to molecules, spectra, shifts and HOSE codes."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shiftdb._util.hashing import digest
from shiftdb._util.workers import Progress, Workers, chunks
from shiftdb.errors import InputError
from shiftdb.ingest.prepare import prepare
from shiftdb.loaders.records.reader import RawRecord
from shiftdb.store import hose_indexes
from shiftdb.store.connection import Store
from shiftdb.store.replacing import FileState, Replacement
from shiftdb.store.rows import Prepared
from shiftdb.store.writing import Incoming, Outcome, settled_records, write_chunk

# About 250 ordinary records. By judgement: a curator's edit waits for one chunk at most.
_CHUNK_CHARACTERS = 500_000
_RAW_SAMPLE = _CHUNK_CHARACTERS // 8  # what a sample of raw spectra counts as
_MAX_NOTES = 1000  # for one file


@dataclass(frozen=True)
class Problem:
    """Something to be told about a file or one of its records.

    Attributes:
        position: The record's position, from 0; None if it concerns the file.
        reason: What is the matter.
        source_id: The record's identifier, if it could be read.
    """

    position: int | None
    reason: str
    source_id: str | None = None


@dataclass(frozen=True)
class IngestReport:
    """What became of one file. Each of its records is counted once.

    Attributes:
        file: Its path.
        loaded: New records.
        already_there: Records that bring no spectrum that their source lacks.
        changed: Records that add to a stored one, or replace some of its spectra.
        rejected: Records that cannot be read.
        problems: Rejected records, and spectra that were left out of loaded ones.
        complete: False if the file could not be read to its end.
        replacements: Each stored spectrum that was taken out of use.
        change_id: The change that `undo` takes to reverse the replacements; None if there is none.
        notes: What is worth knowing and is no fault, such as an identifier that is used twice.
        warnings: New assigned shifts that are far from their prediction.
        misfits: Records whose new unassigned spectra do not fit, each with the reason.
        unassigned: The number of new spectra that came without atoms.
        automatic_shifts: The number of usable shifts that automatic assignment made of those.
    """

    file: str
    loaded: int
    already_there: int
    changed: int
    rejected: int
    problems: tuple[Problem, ...]
    complete: bool
    replacements: tuple[Replacement, ...] = ()
    change_id: int | None = None
    notes: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    misfits: tuple[Problem, ...] = ()
    unassigned: int = 0
    automatic_shifts: int = 0


class Batch(NamedTuple):
    """The records of one file, or of one set of calculations."""

    path: Path
    raws: Iterable[RawRecord]
    source: str | None
    computed: bool = False
    """Each record's geometry is kept with it."""


class Loaded(NamedTuple):
    report: IngestReport
    positions: dict[int, int]
    """For each new spectrum's id, the position of its record."""


class _Entry(NamedTuple):
    raw: RawRecord
    digest: str
    settled_as: int | None
    """The id of the stored record with this text, if that needs no second look."""


def load_batch(
    store: Store, batch: Batch, workers: Workers, progress: Progress, author: str | None = None
) -> Loaded:
    """Load a batch's records, in one transaction for each chunk."""
    path, _, source, computed = batch
    counts: Counter[Outcome] = Counter()
    problems: list[Problem] = []
    notes: dict[str, Problem] = {}
    file, complete = FileState(path.name, author), True
    waiting: deque[list[_Entry]] = deque()

    def jobs() -> Iterator[list[RawRecord]]:
        for entries in _entries(store, batch):
            waiting.append(entries)
            yield [entry.raw for entry in entries if entry.settled_as is None]

    try:
        for results in workers.map(partial(prepare, source=source), jobs()):
            chunk, contents = [], iter(results)
            for raw, text_digest, settled_as in waiting.popleft():
                if settled_as is None:
                    content = next(contents)
                elif settled_as in file.replaced:  # by an earlier chunk, after it was looked up
                    (content,) = prepare([raw], source)
                else:
                    file.records.add(settled_as)
                    counts[Outcome.ALREADY_THERE] += 1
                    continue
                chunk.append(Incoming(raw.position, text_digest, content))
                problems += _problems(raw.position, content)
                if isinstance(content, Prepared):
                    for text in content.notes[: max(_MAX_NOTES - len(notes), 0)]:
                        notes.setdefault(text, Problem(raw.position, text, content.source_id))
            if chunk:
                counts.update(write_chunk(store, file, chunk, computed=computed))
                hose_indexes.suspend_if_large(store, counts[Outcome.LOADED])
            progress(f"Loading {path.name}", counts.total(), None)
    except InputError as error:
        problems.append(Problem(None, str(error)))
        complete = False
    if not counts and complete:
        problems.append(Problem(None, f"{path} has no records"))
    report = IngestReport(
        str(path),
        loaded=counts[Outcome.LOADED],
        already_there=counts[Outcome.ALREADY_THERE],
        changed=counts[Outcome.CHANGED],
        rejected=counts[Outcome.REJECTED],
        problems=tuple(problems),
        complete=complete,
        replacements=tuple(file.replacements),
        change_id=file.change_id,
        notes=(*notes.values(), *(Problem(at, text, id_) for at, id_, text in file.notes)),
    )
    return Loaded(report, file.positions)


def _entries(store: Store, batch: Batch) -> Iterator[list[_Entry]]:
    # A row of a table is short, and is as much work as an SD record.
    least = _RAW_SAMPLE if batch.path.is_dir() and not batch.computed else 1000
    for raws in chunks(batch.raws, _CHUNK_CHARACTERS, lambda raw: max(len(raw.text) + 200, least)):
        digests = [digest(f"{batch.source or ''}\n{raw.text}") for raw in raws]
        with store.transaction() as tx:
            settled = settled_records(tx, digests)
        yield [_Entry(raw, key, settled.get(key)) for raw, key in zip(raws, digests, strict=True)]


def _problems(position: int, content: Prepared | str) -> list[Problem]:
    if isinstance(content, str):
        return [Problem(position, content)]
    return [Problem(position, text, content.source_id) for text in content.problems]
