"""Tables."""

import uuid

import sqlalchemy as sa
from alembic import op

from shiftdb.migrations.ddl import (
    Big,
    BigId,
    Blob,
    Flag,
    Int,
    Real,
    Small,
    Text,
    check,
    column,
    identity,
    link,
    optional,
)

revision = "0001"
down_revision = None
RELATIONS = """molecule, atom, record, spectrum, shift, rejection, conformer, vector_space, vector,
    expected_shift, model, store, revision, molecule_change, edit_log, alembic_version"""


def upgrade() -> None:
    _structures()
    _spectra()
    _derived()
    _bookkeeping()


def _structures() -> None:
    op.create_table(
        "molecule",
        identity(),
        column("smiles", Text, "Canonical isomeric SMILES: the molecule's identity."),
        column("smiles_hash", Text, "Hash of smiles, which can be too long to index."),
        optional("inchikey", Text, "Standard InChIKey, if InChI can describe the structure."),
        column("skeleton", Big, "Hash of the InChIKey's first block; stereoisomers share it."),
        column("formula", Text, "Molecular formula in Hill order."),
        column("molblock", Text, "The molfile as first loaded. Atom numbers refer to its order."),
        column("smiles_atoms", Text, "JSON list: the molblock atom of each atom of smiles."),
        sa.UniqueConstraint("smiles_hash", name="molecule_is_unique"),
        comment="One row for each distinct structure. Never changes.",
        sqlite_autoincrement=True,
    )
    for name in ("inchikey", "skeleton", "formula"):
        op.create_index(f"molecule_by_{name}", "molecule", [name])
    op.create_table(
        "atom",
        link("molecule", "The molecule.", primary_key=True),
        column("atom", Small, "0-based index in the molblock.", primary_key=True),
        column("element", Text, "Element symbol."),
        column("hydrogens", Small, "Attached hydrogens."),
        column("symmetry_class", Small, "Equal for atoms that the structure cannot tell apart."),
        column("hose", Text, "HOSE code of six spheres. The view hose_code has each radius."),
        column("stereo", Text, "Cis relations within six spheres; empty if there are none."),
        *(
            column(f"{code}_end_{radius}", Small, f"Length of {code} up to sphere {radius}.")
            for code in ("hose", "stereo")
            for radius in range(1, 6)
        ),
        comment="Every atom but ordinary hydrogens, with its HOSE code.",
        sqlite_with_rowid=False,
    )


def _spectra() -> None:
    op.create_table(
        "record",
        identity(),
        link("molecule", "The record's structure."),
        column("source", Text, "The collection that it belongs to, such as nmrshiftdb2."),
        column("source_id", Text, "Its identifier in that collection."),
        optional("name", Text, "The compound's name."),
        column("digest", Text, "Hash of the record's text, by which a repeat is recognised."),
        column("molecule_atoms", Text, "JSON object: the molecule's atom for each record atom."),
        column("file", Text, "Name of the file that it was read from."),
        column("position", Int, "0-based position in that file."),
        sa.UniqueConstraint("digest", name="record_is_unique"),
        comment="Each version of each input record that was loaded. Never changes.",
        sqlite_autoincrement=True,
    )
    op.create_index("record_by_source_id", "record", ["source_id"])
    op.create_index("record_by_molecule", "record", ["molecule_id"])
    op.create_table(
        "spectrum",
        identity(),
        link("molecule", "The molecule."),
        link("record", "The input record."),
        column("source", Text, "The record's source."),
        column("source_id", Text, "The record's identifier in its source."),
        column("number", Int, "The spectrum's number within its record."),
        column("nucleus", Text, "Mass number and element, such as 13C."),
        optional("solvent", Text, "Standard name; 'other' for a mixture or a rare solvent."),
        optional("solvent_text", Text, "The solvent as the source spells it."),
        optional("temperature", Real, "Kelvin."),
        optional("frequency", Real, "Spectrometer frequency in MHz, as the source gives it."),
        optional("assignment_method", Text, "How the peaks were assigned."),
        optional("calculated_with", Text, "Program or level of theory; NULL for a measurement."),
        column("status", Text, "accepted or rejected.", server_default="accepted"),
        optional("note", Text, "Free text, such as the reason for a rejection."),
        optional("replaced_by", Int, "The spectrum that took its place when the source changed."),
        column("digest", Text, "Hash of the content as loaded; edits leave it alone."),
        check("status_is_accepted_or_rejected", "status IN ('accepted', 'rejected')"),
        check("nucleus_has_mass_and_element", "ltrim(nucleus, '0123456789') NOT IN (nucleus, '')"),
        check("temperature_is_in_kelvin", "temperature > 0 AND temperature < 10000"),
        check("frequency_is_in_mhz", "frequency > 0 AND frequency < 100000"),
        comment="One assigned spectrum. Reject a bad one by setting its status.",
        sqlite_autoincrement=True,
    )
    op.create_index("spectrum_by_molecule", "spectrum", ["molecule_id"])
    op.create_index("spectrum_by_nucleus", "spectrum", ["nucleus", "molecule_id"])
    op.create_index("spectrum_by_source_id", "spectrum", ["source_id"])
    op.create_table(
        "shift",
        identity(BigId),
        link("spectrum", "The spectrum."),
        column("atom", Small, "0-based molblock atom; for a proton, the atom that carries it."),
        column("ppm", Real, "Chemical shift."),
        optional("multiplicity", Text, "For carbon S, D, T or Q (attached protons); else free."),
        optional("intensity", Real, "Relative intensity."),
        check("ppm_is_a_number_in_range", "ppm BETWEEN -30000 AND 30000"),
        comment="One assigned peak.",
        sqlite_autoincrement=True,
    )
    op.create_index("shift_by_spectrum", "shift", ["spectrum_id"])
    op.create_table(
        "rejection",
        column("digest", Text, "Hash of the record's text and the reason.", primary_key=True),
        column("file", Text, "Name of the input file."),
        column("position", Int, "0-based position in that file."),
        optional("source_id", Text, "The record's identifier, if it could be read."),
        column("whole_record", Flag, "False if only one of its spectra was left out."),
        column("reason", Text, "What is wrong."),
        comment="Records and spectra that ingest could not load.",
    )


def _derived() -> None:
    op.create_table(
        "conformer",
        link("molecule", "The molecule.", primary_key=True),
        column("origin", Text, "file, generated or failed."),
        optional("coordinates", Blob, "float32 x, y, z in Å: atoms of smiles, then hydrogens."),
        check("origin_is_known", "origin IN ('file', 'generated', 'failed')"),
        comment="The geometry that SOAP and FCHL vectors are computed from.",
    )
    op.create_table(
        "vector_space",
        identity(),
        column("name", Text, "learned, soap or fchl."),
        column("identity", Text, "Hash of the settings and the weights or projection."),
        column("settings", Text, "JSON: how the vectors are computed and laid out."),
        sa.UniqueConstraint("identity", name="space_is_unique"),
        comment="Vectors can be compared only within one space.",
        sqlite_autoincrement=True,
    )
    op.create_table(
        "vector",
        link("vector_space", "The space.", primary_key=True),
        link("molecule", "The molecule.", primary_key=True),
        column("data", Blob, "One row for each symmetry class; empty if there is no vector."),
        comment="Environment vectors, from which the FAISS indexes are built.",
    )
    op.create_table(
        "expected_shift",
        link("molecule", "The molecule.", primary_key=True),
        column("symmetry_class", Small, "As in the table atom.", primary_key=True),
        optional("own_ppm", Real, "The atom's own shift, for 13C, 19F and 31P."),
        optional("proton_ppm", Real, "The mean shift of its protons."),
        comment="Predictions by the ensemble member that was trained without this skeleton.",
        sqlite_with_rowid=False,
    )
    op.create_table(
        "model",
        column("name", Text, "What the model does.", primary_key=True),
        column("checksum", Text, "Hash of data."),
        column("revision", Big, "The revision of the data that it was fitted to."),
        column("data", Blob, "The fitted model."),
        comment="Models fitted by `shiftdb train`. They take the place of the shipped ones.",
    )


def _bookkeeping() -> None:
    store = op.create_table(
        "store",
        column("uuid", Text, "Ties index files to this database.", primary_key=True),
        column("revision", Big, "Rises with every change. Its row lock puts writers in order."),
        column("hose_version", Int, "Version of the generator that wrote the table atom."),
        column("loading", Flag, "True only inside the transactions of ingest."),
        comment="One row of facts about this database.",
    )
    op.bulk_insert(
        store, [{"uuid": str(uuid.uuid4()), "revision": 0, "hose_version": 1, "loading": False}]
    )
    op.create_table(
        "revision",
        column("number", Big, "A value of store.revision.", primary_key=True, autoincrement=False),
        column("token", Text, "Random, so that a restored or copied database is told apart."),
        comment="The history that index files are checked against.",
    )
    op.create_table(
        "molecule_change",
        link("molecule", "The molecule.", primary_key=True),
        column("revision", Big, "When its spectra or shifts last changed."),
        comment="Lets a running process re-read only what changed.",
    )
    op.create_index("molecule_change_by_revision", "molecule_change", ["revision"])
    op.create_table(
        "edit_log",
        identity(BigId),
        column("change_id", Big, "Shared by the rows of one transaction (SQLite: one statement)."),
        column("edited_at", sa.DateTime(timezone=True), "When, in UTC."),
        optional("edited_by", Text, "The database user. SQLite has none."),
        column("operation", Text, "insert, update or delete."),
        column("table_name", Text, "spectrum or shift."),
        column("row_id", Big, "The id of the edited row."),
        column("spectrum_id", Int, "The spectrum that the row belongs to."),
        optional("old_row", sa.JSON(), "The row before."),
        optional("new_row", sa.JSON(), "The row after."),
        comment="Every edit of a spectrum or a shift, written by triggers.",
        sqlite_autoincrement=True,
    )
    op.create_index("edit_log_by_spectrum", "edit_log", ["spectrum_id"])
