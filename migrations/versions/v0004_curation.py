"""What curators and searches need: findings, undoing, fingerprints and views."""

import re

from alembic import op

from shiftdb.migrations.ddl import Big, Blob, Real, Text, column, create_views, link

revision = "0004"
down_revision = "0003"
RELATIONS = """fingerprint, undo_log, finding, shift_detail, hose_statistics, signal,
    spectrum_disagreement, shift_residual, rejected_record, edit_history"""

VIEWS = {
    "shift_detail": (
        "Every shift with its structure, environment and conditions.",
        """SELECT sh.id AS shift_id, sh.spectrum_id, sp.molecule_id, sp.source, sp.source_id,
            r.name, m.smiles, m.formula, sp.nucleus, sh.atom, a.element, a.hydrogens,
            a.symmetry_class, a.hose, sh.ppm, sh.multiplicity, sp.solvent, sp.temperature,
            sp.frequency, sp.calculated_with, sp.status, sp.replaced_by
        FROM shift sh JOIN spectrum sp ON sp.id = sh.spectrum_id
        JOIN record r ON r.id = sp.record_id JOIN molecule m ON m.id = sp.molecule_id
        JOIN atom a ON a.molecule_id = sp.molecule_id AND a.atom = sh.atom""",
    ),
    "hose_statistics": (
        "Usable shifts by nucleus, HOSE code and solvent. Filter by radius and code.",
        """SELECT u.nucleus, h.radius, h.code, u.solvent, count(*) AS shifts,
            count(DISTINCT u.molecule_id) AS molecules, avg(ppm) AS mean, min(ppm) AS lowest,
            max(ppm) AS highest, abs(avg(ppm * ppm) - avg(ppm) * avg(ppm)) AS variance
        FROM usable_shift u JOIN hose_code h ON h.molecule_id = u.molecule_id AND h.atom = u.atom
        GROUP BY u.nucleus, h.radius, h.code, u.solvent""",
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
            spectrum_id, s.source, s.source_id, s.nucleus,
            CAST(old_row ->> 'atom' AS INTEGER) AS old_atom,
            CAST(new_row ->> 'atom' AS INTEGER) AS new_atom,
            CAST(old_row ->> 'ppm' AS DOUBLE PRECISION) AS old_ppm,
            CAST(new_row ->> 'ppm' AS DOUBLE PRECISION) AS new_ppm,
            old_row ->> 'status' AS old_status, new_row ->> 'status' AS new_status, u.role AS undo
        FROM edit_log e JOIN spectrum s ON s.id = spectrum_id
        LEFT JOIN undo_log u ON u.edit_id = e.id""",
    ),
}


def upgrade() -> None:
    op.create_table(
        "undo_log",
        column("edit_id", Big, "A row of edit_log.", primary_key=True, autoincrement=False),
        column("role", Text, "undone, or undoing for an edit that took another back."),
        comment="Which edits `shiftdb undo` has dealt with.",
    )
    op.create_table(
        "finding",
        link("spectrum", "The suspect spectrum.", primary_key=True),
        column("kind", Text, "swap, offset, typo, multiplicity or structure."),
        column("atoms", Text, "JSON list of the atoms concerned."),
        column("score", Real, "Log likelihood that the repair gains; higher is surer."),
        column("explanation", Text, "The finding in words."),
        column("repair", Text, "JSON list of edits: table, id, column, old and new value."),
        comment="The result of the last `shiftdb audit`.",
    )
    op.create_table(
        "fingerprint",
        link("molecule", "The molecule.", primary_key=True),
        column("rdkit", Text, "The RDKit version that computed it."),
        column("pattern", Blob, "2048 bits that screen substructure queries."),
        column("morgan", Blob, "2048-bit Morgan fingerprint of radius 2."),
        column("mol", Blob, "RDKit's binary form of smiles, which is quick to read."),
        comment="What structure searches scan.",
    )
    views = dict(VIEWS)
    if op.get_bind().dialect.name == "sqlite":
        # Before 3.38, SQLite would refuse the whole file for one ->> in a view.
        comment, query = views["edit_history"]
        query = re.sub(r"(\w+) ->> '(\w+)'", r"json_extract(\1, '$.\2')", query)
        views["edit_history"] = comment, query
    create_views(views)
