"""Combining criteria. Each narrows the molecules; peaks or a similar structure rank them."""

import json
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from shiftdb.chem.parse import as_molecule
from shiftdb.chem.smarts import parse_query
from shiftdb.chem.structure import canonicalise
from shiftdb.errors import InputError, NoDataError
from shiftdb.index.cache import IndexCache
from shiftdb.nmr.results import Row
from shiftdb.predict.predictor import EMPTY
from shiftdb.search.criteria import Criteria, by_text
from shiftdb.search.hit_spectra import SpectraOfHits
from shiftdb.search.results import Hit, Hits
from shiftdb.search.structures import Library
from shiftdb.store import peak_lists, reading, searching
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import Stamp, current_stamp
from shiftdb.store.searching import Filters, Label

if TYPE_CHECKING:
    from shiftdb.search.by_peaks import PeakMatch, PeakSearch

RANKED_HITS = 20
# By judgement: below this, one peak in twenty matches, or one fingerprint bit.
_MIN_SCORE = 0.05
_ACCEPTED = "accepted"


class _Withdrawn(NamedTuple):
    """The molecules that have a rejected or replaced spectrum."""

    stamp: Stamp
    records: dict[int, list[Any]]
    """Their records, those in use first."""
    wholly: frozenset[int]


class Searcher:
    def __init__(self, index_cache: IndexCache) -> None:
        self._index_cache = index_cache
        self._last_withdrawn: _Withdrawn | None = None

    def search(self, criteria: Criteria, filters: Filters, limit: int | None) -> Hits:
        _check(criteria, filters, limit)
        if not self._index_cache.snapshot().nuclei:
            raise NoDataError(EMPTY.format(""))
        if limit is None and (criteria.peaks or criteria.similar is not None):
            limit = RANKED_HITS
        with self._index_cache.store.transaction() as tx:
            among, stored_atoms, named = by_text(tx, criteria, filters)
            withdrawn = self._withdrawn(tx)
        # Whoever asks for a record by its name or identifier is told what became of it.
        by_record = (criteria.name, criteria.identifier, criteria.text) != (None,) * 3
        hidden = frozenset() if by_record else withdrawn.wholly

        structural = criteria.substructure is not None or criteria.similar is not None
        library = Library.of(self._index_cache) if structural else None
        canonical_atoms: dict[int, list[int]] = {}
        if library and criteria.substructure is not None:
            canonical_atoms = library.containing(parse_query(criteria.substructure), among)
            among = set(canonical_atoms)
        scores = dict.fromkeys(among or (), 1.0)
        if library and criteria.similar is not None:
            smiles = canonicalise(as_molecule(criteria.similar)).smiles
            most = None if criteria.peaks or not limit else limit + len(hidden)
            scores = library.similar(smiles, among, most)
            among = set(scores)
        peaks, matches = criteria.peaks, dict[int, "PeakMatch"]()
        if peaks:
            peaks, matches = self._by_peaks.search(criteria, filters, among, limit or RANKED_HITS)
            scores = {m: match.score * scores.get(m, 1) for m, match in matches.items()}

        ranked = [m for m, score in scores.items() if score >= _MIN_SCORE and m not in hidden]
        if not criteria.mixture:  # whose components come in the order of their evidence
            ranked.sort(key=lambda m: (-scores[m], m in withdrawn.wholly, m))
        ranked = ranked[:limit]
        with self._index_cache.store.transaction() as tx:
            labels = _labels(tx, ranked, library, filters, withdrawn, matches, named)
            shifts = _marked_shifts(tx, labels, stored_atoms, canonical_atoms, filters)
        spectra = SpectraOfHits(self._index_cache.store, ranked, filters)
        hits = (
            Hit(
                rank,
                round(scores[m], 4),
                *labels[m][:5],
                molecule_id=m,
                shifts=tuple(shifts.get(m, ())),
                status=withdrawn.records[m][0].status if m in withdrawn.wholly else _ACCEPTED,
                predicted=matches[m].predicted if matches else (),
                explains=matches[m].explains if matches else (),
                spectrum_id=matches[m].spectrum if matches else None,
                _smiles_atoms=labels[m].smiles_atoms,
                _spectra=spectra,
            )
            for rank, m in enumerate(ranked, start=1)
        )
        return Hits(hits, peaks)

    @cached_property
    def _by_peaks(self) -> "PeakSearch":
        from shiftdb.search.by_peaks import PeakSearch  # here, as SciPy is slow to import

        return PeakSearch(self._index_cache)

    def _withdrawn(self, tx: Transaction) -> _Withdrawn:
        known, stamp = self._last_withdrawn, current_stamp(tx)
        if not known or known.stamp != stamp:
            records = defaultdict(list)
            for row in sorted(peak_lists.withdrawn_records(tx), key=lambda row: row.status):
                records[row.molecule_id].append(row)
            wholly = frozenset(m for m, own in records.items() if own[0].status != _ACCEPTED)
            known = self._last_withdrawn = _Withdrawn(stamp, dict(records), wholly)
        return known


def _check(criteria: Criteria, filters: Filters, limit: int | None) -> None:
    if criteria.mixture and (criteria.partial or not criteria.peaks):
        raise InputError("a search for a mixture needs its whole peak list, and so is not partial")
    if criteria == Criteria(partial=criteria.partial) and not filters:
        raise InputError("give something to search for, such as peaks or a substructure")
    if limit is not None and limit < 1:
        raise InputError("the limit must be at least 1")


def _labels(
    tx: Transaction,
    molecules: list[int],
    library: Library | None,
    filters: Filters,
    withdrawn: _Withdrawn,
    matches: Mapping[int, "PeakMatch"],
    named: Mapping[int, tuple[str, str]],
) -> dict[int, Label]:
    """Name each after the spectrum or the words that matched, or else its first record in use."""
    if library and not filters.sources and not named:
        labels = library.labels(molecules)
    else:
        labels = searching.labels(tx, molecules, filters.sources, named)
    records = {
        m: next((row for row in own if row.source in filters.sources), own[0])
        for m in molecules
        if (own := withdrawn.records.get(m)) and m not in named
    }
    owners = {matches[m].spectrum: m for m in molecules if m in matches}
    records |= {owners[id_]: row for id_, row in reading.origins(tx, list(owners)).items()}
    for m, row in records.items():
        labels[m] = labels[m]._replace(source_id=row.source_id, source=row.source, name=row.name)
    return labels


def _marked_shifts(
    tx: Transaction,
    labels: Mapping[int, Label],
    stored_atoms: Mapping[int, list[int]],
    canonical_atoms: Mapping[int, list[int]],
    filters: Filters,
) -> dict[int, list[Row]]:
    marked = {
        m: set(stored_atoms.get(m, ()))
        for m in labels
        if stored_atoms.get(m) or canonical_atoms.get(m)
    }
    for molecule, atoms in marked.items():
        order = json.loads(labels[molecule].smiles_atoms)
        atoms.update(order[atom] for atom in canonical_atoms.get(molecule, ()))
    shifts = defaultdict(list)
    for molecule, atom, nucleus, ppm in searching.shifts(tx, list(marked), filters):
        if atom in marked[molecule]:
            shifts[molecule].append({"nucleus": nucleus, "atom": atom, "ppm": ppm})
    return shifts
