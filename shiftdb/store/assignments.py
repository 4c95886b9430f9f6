"""The spectra that wait for automatic assignment, and what became of them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shiftdb.nmr.assignments import AssignedSpectrum
from shiftdb.nmr.spectrum import Spectrum
from shiftdb.store import reported
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.edits import Edit
from shiftdb.store.findings import Finding
from shiftdb.store.revisions import announce, loading
from shiftdb.store.tables import AUTOMATIC, IN_USE, PERSON, TRUSTED, spectrum

MISFIT = "misfit"
"""The kind of finding for an unassigned spectrum that does not fit its structure."""

_RULES = 1  # raise it with any change that should make `rebuild` assign stored spectra again
# Once a curator has confirmed, changed or deleted a shift, its whole spectrum is theirs.
_UNTOUCHED = """NOT EXISTS (SELECT 1 FROM edit_log e WHERE e.spectrum_id = s.id
    AND e.table_name = 'shift' AND e.id NOT IN (SELECT edit_id FROM undo_log))"""
_PENDING = f"""NOT is_assigned AND calculated_with IS NULL AND {_UNTOUCHED} AND NOT EXISTS (
    SELECT 1 FROM assignment a WHERE a.spectrum_id = s.id AND a.model = :model)"""
_MIN_FIT = 1e-4  # what a fit that was rounded to 0 counts as


class Unassigned(NamedTuple):
    id: int
    molecule_id: int
    sample: tuple[Any, ...]
    """Equal for the spectra of one record that were measured in one solvent."""
    spectrum: Spectrum
    peak_ids: list[int]


class Tally(NamedTuple):
    """Counts of some spectra that came unassigned, and of their usable shifts."""

    spectra: int = 0
    usable: int = 0


def _model(encoder: str) -> str:
    return f"{encoder[:12]} {_RULES}"


def waiting_molecules(tx: Transaction, encoder: str) -> list[int]:
    """Returns the molecules with a spectrum that the encoder of this identity has yet to assign."""
    query = f"SELECT DISTINCT molecule_id FROM spectrum s WHERE {_PENDING} ORDER BY 1"
    return tx.column(query, model=_model(encoder))


def unsettled_molecules(tx: Transaction, spectra: list[int]) -> list[int]:
    """Returns the molecules of these 13C spectra that have ambiguous atoms, or narrowly misfit."""
    return tx.column(
        f"""SELECT DISTINCT molecule_id FROM spectrum s JOIN assignment a ON a.spectrum_id = s.id
        WHERE s.id IN :ids AND nucleus = '13C' AND fit > 0 AND EXISTS (
            SELECT 1 FROM shift sh WHERE sh.spectrum_id = s.id AND NOT {TRUSTED}) ORDER BY 1""",
        ids=spectra,
    )


def assigned_molecules(tx: Transaction) -> list[tuple[int, int]]:
    """Returns the id and the skeleton of each molecule with a spectrum that came assigned."""
    query = """SELECT id, skeleton FROM molecule
        WHERE id IN (SELECT molecule_id FROM spectrum WHERE is_assigned) ORDER BY id"""
    return [(id_, skeleton) for id_, skeleton in tx.rows(query)]


def unassigned_spectra(tx: Transaction, molecules: list[int]) -> list[Unassigned]:
    """Returns all measured spectra of these molecules that came unassigned."""
    query = spectrum.select().where(
        tx.among(spectrum.c.molecule_id, molecules),
        ~spectrum.c.is_assigned,
        spectrum.c.calculated_with.is_(None),
    )
    rows = tx.connection.execute(query.order_by(spectrum.c.id)).all()
    ids = [row.id for row in rows]
    peaks, cross_peaks = reported.peaks_of(tx, ids), reported.cross_peaks_of(tx, ids)
    return [
        Unassigned(
            id=row.id,
            molecule_id=row.molecule_id,
            sample=(row.source, row.source_id, row.solvent, _version_of(row)),
            spectrum=reported.spectrum_in(row, peaks[row.id].values(), cross_peaks[row.id]),
            peak_ids=list(peaks[row.id]),
        )
        for row in rows
    ]


def _version_of(row: Any) -> int | None:
    """A spectrum that is out of use has no say in the fit of those that are in use."""
    return None if row.status == "accepted" and row.replaced_by is None else int(row.record_id)


def write(
    store: Store,
    encoder: str,
    results: Mapping[int, tuple[AssignedSpectrum, Sequence[int]]],
    *,
    again: bool,
) -> list[int]:
    """Store each spectrum's assignment, given with its peaks' ids. Returns the spectra written.

    `again` also overwrites what this encoder has assigned.
    """
    model = _model(encoder)
    with loading(store) as tx:
        # Asked again under the lock: a curator or another ingest may have been here first.
        waiting = dict(
            tx.rows(
                f"""SELECT id, molecule_id FROM spectrum s
                WHERE id IN :ids AND {_UNTOUCHED if again else _PENDING}""",
                ids=list(results),
                model=model,
            )
        )
        ids = sorted(waiting)
        tx.run(f"DELETE FROM shift WHERE spectrum_id IN :ids AND origin = '{AUTOMATIC}'", ids=ids)
        tx.run("DELETE FROM assignment WHERE spectrum_id IN :ids", ids=ids)
        tx.copy(
            "assignment (spectrum_id, model, fit, misfit)",
            [(id_, model, results[id_][0].fit, results[id_][0].misfit) for id_ in ids],
        )
        tx.copy(
            "shift (spectrum_id, atom, ppm, origin, probability, peak_id)",
            [
                (id_, shift.atom, shift.ppm, AUTOMATIC, shift.probability, peak_ids[shift.peak])
                for id_ in ids
                for assigned, peak_ids in [results[id_]]
                for shift in assigned.shifts
            ],
        )
        announce(tx, set(waiting.values()), interim=True)
    return ids


def misfits(tx: Transaction, spectra: list[int]) -> list[Finding]:
    """Returns a finding for each of these spectra that does not fit, unless a person vouches."""
    rows = tx.rows(
        f"""SELECT s.id, source, source_id, nucleus, smiles, fit, misfit
        FROM assignment a JOIN spectrum s ON s.id = a.spectrum_id
        JOIN molecule m ON m.id = s.molecule_id
        WHERE misfit IS NOT NULL AND {IN_USE} AND s.id IN :ids AND NOT EXISTS (
            SELECT 1 FROM shift sh WHERE sh.spectrum_id = s.id AND origin = '{PERSON}')
        ORDER BY s.id""",
        ids=spectra,
    )
    return [
        Finding(
            source_id=row.source_id,
            nucleus=row.nucleus,
            kind=MISFIT,
            atoms=(),
            score=round(-math.log(max(row.fit or 0, _MIN_FIT)), 1),
            explanation=f"not used, as the structure does not fit: {row.misfit}",
            spectrum_id=row.id,
            source=row.source,
            smiles=row.smiles,
            repair=(Edit("spectrum", row.id, "status", "accepted", "rejected"),),
        )
        for row in rows
    ]


def attempted(tx: Transaction, nuclei: Sequence[str], source: str | None) -> list[int]:
    """Returns the automatically assigned spectra of these nuclei, or of all, and this source."""
    return tx.column(
        f"""SELECT s.id FROM assignment a JOIN spectrum s ON s.id = a.spectrum_id
        WHERE {"nucleus IN :nuclei" if nuclei else "TRUE"}
        {"AND source = :source" * bool(source)}""",
        nuclei=list(nuclei),
        source=source,
    )


def tally(tx: Transaction, spectra: list[int]) -> Tally:
    (row,) = tx.rows(
        f"""SELECT count(DISTINCT a.spectrum_id), count(CASE WHEN {TRUSTED} THEN 1 END)
        FROM assignment a LEFT JOIN shift sh ON sh.spectrum_id = a.spectrum_id
        WHERE a.spectrum_id IN :ids""",
        ids=spectra,
    )
    return Tally(*row)


def far_from_expected(
    tx: Transaction, spectra: list[int], limits: Mapping[str, float]
) -> Sequence[Any]:
    """Returns a person's shifts that miss their out-of-sample prediction by the nucleus's limit.

    Protons on N, O and S are passed over. Each row has `position`, `source_id`, `nucleus`,
    `record_atom`, `ppm` and `expected`.
    """
    limit = " ".join(f"WHEN '{nucleus}' THEN {ppm}" for nucleus, ppm in limits.items())
    expected = "CASE u.nucleus WHEN '1H' THEN proton_ppm ELSE own_ppm END"
    return tx.rows(
        f"""SELECT DISTINCT r.position, u.source_id, u.nucleus, u.record_atom, u.ppm,
            {expected} AS expected
        FROM usable_shift u JOIN atom a ON a.molecule_id = u.molecule_id AND a.atom = u.atom
        JOIN expected_shift e
            ON e.molecule_id = a.molecule_id AND e.symmetry_class = a.symmetry_class
        JOIN spectrum s ON s.id = u.spectrum_id JOIN record r ON r.id = s.record_id
        WHERE u.spectrum_id IN :ids AND u.origin = '{PERSON}'
            AND (u.nucleus <> '1H' OR a.element = 'C')
            AND abs(u.ppm - {expected}) > CASE u.nucleus {limit} END
        ORDER BY 1, 3, 4""",
        ids=spectra,
    )
