"""The views, which are installed after the revisions have run."""

import re

from shiftdb.store.connection import Transaction
from shiftdb.store.tables import HOSE_CODES, SMALLEST_INDEXED_RADIUS, TRUSTED, USABLE


def _codes_at(radius: int) -> str:
    stereo = f"substr(stereo, 1, stereo_end_{radius})" if radius < max(HOSE_CODES) else "stereo"
    return f"""SELECT molecule_id, atom, element, {radius} AS radius, {HOSE_CODES[radius]} AS code,
            nullif(rtrim({stereo}, '/'), '') AS stereo FROM atom"""


def _statistics_at(radius: int) -> str:
    """Each radius is grouped apart, and SQLite joins in this order, so that a code is looked up."""
    join = "CROSS JOIN" if radius >= SMALLEST_INDEXED_RADIUS else ","
    return f"""SELECT nucleus, {radius} AS radius, {HOSE_CODES[radius]} AS code, solvent,
            count(*) AS shifts, count(DISTINCT a.molecule_id) AS molecules, avg(ppm) AS mean,
            min(ppm) AS lowest, max(ppm) AS highest,
            abs(avg(ppm * ppm) - avg(ppm) * avg(ppm)) AS variance
        FROM atom a {join} spectrum sp {join} shift sh
        WHERE sp.molecule_id = a.molecule_id AND sh.spectrum_id = sp.id AND sh.atom = a.atom
            AND {USABLE} AND {TRUSTED} GROUP BY 1, 3, 4"""


# A subquery, so that it costs nothing where it is not selected.
_RECORD_ATOM = """(SELECT own.record_atom FROM record_atom own
            WHERE own.record_id = sp.record_id AND own.atom = sh.atom) AS record_atom"""
_OF_SPECTRUM = """sp.source, sp.source_id, sp.molecule_id, sp.id AS spectrum_id, sp.nucleus,
            sp.solvent, sp.status, sp.replaced_by"""

# Each view's comment and its query, in PostgreSQL's words. A view follows those that it reads.
# New columns go last: PostgreSQL then replaces a view in place, and users' views on it stay.
VIEWS = {
    "record_atom": (
        "Each atom as its record numbers it, from 0, and as the stored molecule does.",
        """SELECT r.id AS record_id, r.source, r.source_id, r.molecule_id,
            CAST(pair.key AS INTEGER) AS record_atom, CAST(pair.value AS INTEGER) AS atom
        FROM record r, json_each_text(CAST(r.molecule_atoms AS JSON)) pair""",
    ),
    "usable_shift": (
        "Shifts that predictions use: measured, accepted, not replaced, and not ambiguous.",
        f"""SELECT sp.source, sp.source_id, sp.nucleus, sh.atom, sh.ppm, sh.multiplicity,
            sp.solvent, sp.temperature, sp.frequency, sp.molecule_id, sh.spectrum_id,
            sh.id AS shift_id, {_RECORD_ATOM}, sh.origin, sh.probability, sh.peak_id
        FROM shift sh JOIN spectrum sp ON sp.id = sh.spectrum_id WHERE {USABLE} AND {TRUSTED}""",
    ),
    "hose_code": (
        "Each atom's HOSE code at radii 1 to 6; stereo is NULL where there is none.",
        " UNION ALL ".join(map(_codes_at, HOSE_CODES)),
    ),
    "shift_detail": (
        "Every shift with its structure, environment and conditions.",
        f"""SELECT sh.id AS shift_id, sh.spectrum_id, sp.molecule_id, sp.source, sp.source_id,
            r.name, m.smiles, m.formula, sp.nucleus, sh.atom, a.element, a.hydrogens,
            a.symmetry_class, a.hose, sh.ppm, sh.multiplicity, sp.solvent, sp.temperature,
            sp.frequency, sp.calculated_with, sp.status, sp.replaced_by, sp.record_id,
            {_RECORD_ATOM}, sh.origin, sh.probability, sh.peak_id
        FROM shift sh JOIN spectrum sp ON sp.id = sh.spectrum_id
        JOIN record r ON r.id = sp.record_id JOIN molecule m ON m.id = sp.molecule_id
        JOIN atom a ON a.molecule_id = sp.molecule_id AND a.atom = sh.atom""",
    ),
    "reported_peak": (
        "Every signal with its spectrum: those of peak, and the shifts of spectra that have none.",
        f"""SELECT {_OF_SPECTRUM}, p.id AS peak_id, ppm, ppm - half_range AS low,
            ppm + half_range AS high, integral, multiplicity, intensity, label
        FROM peak p JOIN spectrum sp ON sp.id = p.spectrum_id UNION ALL
        SELECT DISTINCT {_OF_SPECTRUM}, CAST(NULL AS BIGINT), ppm, ppm, ppm,
            CAST(NULL AS DOUBLE PRECISION), multiplicity, intensity, CAST(NULL AS TEXT)
        FROM shift sh JOIN spectrum sp ON sp.id = sh.spectrum_id
        WHERE NOT EXISTS (SELECT 1 FROM peak p WHERE p.spectrum_id = sp.id)""",
    ),
    "hose_statistics": (
        "Usable shifts by nucleus, HOSE code and solvent. Filter by radius and code.",
        " UNION ALL ".join(map(_statistics_at, HOSE_CODES)),
    ),
    "signal": (
        "The mean usable shift of each symmetry class in each spectrum.",
        """SELECT u.spectrum_id, u.molecule_id, u.source_id, u.nucleus, u.solvent, a.symmetry_class,
            min(u.atom) AS atom, avg(u.ppm) AS ppm
        FROM usable_shift u JOIN atom a ON a.molecule_id = u.molecule_id AND a.atom = u.atom
        GROUP BY 1, 2, 3, 4, 5, 6""",
    ),
    "spectrum_disagreement": (
        "Each pair of usable spectra of one molecule and nucleus, and how far apart they are.",
        """SELECT a.molecule_id, a.nucleus, a.spectrum_id, a.source_id, a.solvent,
            b.spectrum_id AS other_spectrum_id, b.source_id AS other_source_id,
            b.solvent AS other_solvent, count(*) AS shared_signals,
            max(abs(a.ppm - b.ppm)) AS largest_gap, avg(abs(a.ppm - b.ppm)) AS mean_gap
        FROM signal a JOIN signal b ON b.molecule_id = a.molecule_id AND b.nucleus = a.nucleus
            AND b.symmetry_class = a.symmetry_class AND b.spectrum_id > a.spectrum_id
        GROUP BY 1, 2, 3, 4, 5, 6, 7, 8""",
    ),
    "shift_residual": (
        "Each usable shift minus its prediction by a network that never saw its skeleton.",
        """SELECT *, ppm - expected AS residual FROM (
            SELECT u.shift_id, u.spectrum_id, u.molecule_id, u.source, u.source_id, u.nucleus,
                u.atom, u.ppm,
                CASE u.nucleus WHEN '1H' THEN proton_ppm ELSE own_ppm END AS expected
            FROM usable_shift u JOIN atom a ON a.molecule_id = u.molecule_id AND a.atom = u.atom
            JOIN expected_shift e
                ON e.molecule_id = a.molecule_id AND e.symmetry_class = a.symmetry_class
        ) AS compared WHERE expected IS NOT NULL""",
    ),
    "rejected_record": (
        "What ingest refused and what curators rejected, with the reason.",
        """SELECT 'ingest' AS rejected_by, file, position, source_id, NULL AS spectrum_id, reason
        FROM rejection UNION ALL
        SELECT 'curator', r.file, r.position, s.source_id, s.id, s.note
        FROM spectrum s JOIN record r ON r.id = s.record_id WHERE s.status = 'rejected'""",
    ),
    "edit_history": (
        "The edit log, with each spectrum named and the usual columns unpacked.",
        """SELECT e.id AS edit_id, change_id, edited_at, edited_by, operation, table_name, row_id,
            spectrum_id, r.source, r.source_id, s.nucleus,
            CAST(old_row ->> 'atom' AS INTEGER) AS old_atom,
            CAST(new_row ->> 'atom' AS INTEGER) AS new_atom,
            CAST(old_row ->> 'ppm' AS DOUBLE PRECISION) AS old_ppm,
            CAST(new_row ->> 'ppm' AS DOUBLE PRECISION) AS new_ppm,
            old_row ->> 'status' AS old_status, new_row ->> 'status' AS new_status, u.role AS undo,
            CAST(new_row ->> 'replaced_by' AS INTEGER) AS replaced_by, author, r.id AS record_id
        FROM edit_log e LEFT JOIN spectrum s ON s.id = spectrum_id
        JOIN record r ON r.id = coalesce(e.record_id, s.record_id)
        LEFT JOIN undo_log u ON u.edit_id = e.id""",
    ),
    "solid_site": (
        "Each distinct site of each periodic structure, with the mean value of its atoms.",
        """SELECT d.name AS dataset, a.solid_id, s.name, s.formula, a.element, a.site AS atom,
            count(*) AS multiplicity, avg(a.ppm) AS ppm
        FROM solid_atom a JOIN solid s ON s.id = a.solid_id
        JOIN solid_dataset d ON d.id = s.solid_dataset_id GROUP BY 1, 2, 3, 4, 5, 6""",
    ),
    "replacement": (
        "Each spectrum that an ingest took out of use, and the change that did it.",
        """SELECT change_id, edited_at, edited_by, source, source_id, nucleus,
            spectrum_id AS old_spectrum_id, replaced_by AS new_spectrum_id,
            undo IS NOT NULL AS undone
        FROM edit_history WHERE operation = 'replace' AND replaced_by IS NOT NULL""",
    ),
}


def install_views(tx: Transaction) -> None:
    """Create every view, or bring it up to date."""
    for name, (comment, query) in VIEWS.items():
        if tx.dialect.name == "postgresql":
            tx.script(f"CREATE OR REPLACE VIEW {name} AS {query}")
            tx.script(f"COMMENT ON VIEW {name} IS $${comment}$$")
        else:
            tx.script(f"DROP VIEW IF EXISTS {name}")
            tx.script(f"CREATE VIEW {name} AS {for_sqlite(query)}")


def for_sqlite(query: str) -> str:
    query = re.sub(r"json_each_text\(CAST\((\S+) AS JSON\)\)", r"json_each(\1)", query)
    # Before 3.38, SQLite would refuse the whole file for one ->> in a view.
    return re.sub(r"(\w+) ->> '(\w+)'", r"json_extract(\1, '$.\2')", query)
