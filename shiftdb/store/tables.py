"""The current schema. Triggers, grants and undo take their columns from it.

To change it, edit a table here and add a revision that does the same; a test compares the two.
"""

from typing import Any

import sqlalchemy as sa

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

metadata = sa.MetaData()

# Marks a column of a curated table that no edit may change.
_FIXED = {"fixed": True}

# Structures and spectra

molecule = sa.Table(
    "molecule",
    metadata,
    identity(),
    column("smiles", Text, "Isomeric SMILES, canonical for the RDKit that loaded it."),
    column("smiles_hash", Text, "Hash of smiles, which can be too long to index."),
    optional("inchikey", Text, "Standard InChIKey, if InChI can describe the structure."),
    column("skeleton", Big, "Hash of the InChIKey's first block; stereoisomers share it."),
    column("formula", Text, "Molecular formula in Hill order."),
    column("molblock", Text, "The molfile as first loaded. Atom numbers refer to its order."),
    column("smiles_atoms", Text, "JSON list: the molblock atom of each atom of smiles."),
    sa.UniqueConstraint("smiles_hash", name="molecule_is_unique"),
    sa.Index("molecule_by_inchikey", "inchikey"),
    sa.Index("molecule_by_skeleton", "skeleton"),
    sa.Index("molecule_by_formula", "formula"),
    comment="One row for each distinct structure. Never changes.",
    sqlite_autoincrement=True,
)
HOSE_CODES = {
    # As CDK does, a code of fewer than four spheres is closed with empty ones.
    **{n: f"substr(hose, 1, hose_end_{n}) || '{'//)'[n - 1 :]}'" for n in (1, 2, 3)},
    **{n: f"substr(hose, 1, hose_end_{n})" for n in (4, 5)},
    6: "hose || ''",  # with a bare column among them, SQLite would not look into their union
}
"""SQL for an atom's code, by radius. Only these very words make use of its indexes."""
SMALLEST_INDEXED_RADIUS = 3
atom = sa.Table(
    "atom",
    metadata,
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
    # PostgreSQL's usual index refuses the longest codes.
    *(
        sa.Index(f"atom_by_hose_{radius}", sa.text(f"({code})"), postgresql_using="hash")
        for radius, code in HOSE_CODES.items()
        if radius >= SMALLEST_INDEXED_RADIUS
    ),
    comment="Every atom but ordinary hydrogens, with its HOSE code.",
    sqlite_with_rowid=False,
)
record = sa.Table(
    "record",
    metadata,
    identity(),
    link("molecule", "The record's structure.", info=_FIXED),
    column("source", Text, "The collection that it belongs to, such as nmrshiftdb2.", info=_FIXED),
    column("source_id", Text, "Its identifier in that collection.", info=_FIXED),
    optional("name", Text, "The compound's name."),
    column(
        "digest", Text, "Hash of the record's text, by which a repeat is recognised.", info=_FIXED
    ),
    column(
        "molecule_atoms",
        Text,
        "JSON object: the molecule's atom for each record atom.",
        info=_FIXED,
    ),
    column("file", Text, "Name of the file that it was read from.", info=_FIXED),
    column("position", Int, "0-based position in that file.", info=_FIXED),
    column(
        "has_id",
        Flag,
        "False if it came without one, and source_id is a hash.",
        server_default=sa.true(),
        info=_FIXED,
    ),
    sa.UniqueConstraint("digest", name="record_is_unique"),
    sa.Index("record_by_source_id", "source_id"),
    sa.Index("record_by_molecule", "molecule_id"),
    comment="Each version of each input record that was loaded. Only its name can change.",
    sqlite_autoincrement=True,
)
spectrum = sa.Table(
    "spectrum",
    metadata,
    identity(),
    link("molecule", "The molecule.", info=_FIXED),
    link("record", "The input record.", info=_FIXED),
    column("source", Text, "The record's source.", info=_FIXED),
    column("source_id", Text, "The record's identifier in its source.", info=_FIXED),
    column("number", Int, "The spectrum's number within its record.", info=_FIXED),
    column("nucleus", Text, "Mass number and element, such as 13C.", info=_FIXED),
    optional("solvent", Text, "Standard name; 'other' for a mixture or a rare solvent."),
    optional("solvent_text", Text, "The solvent as the source spells it."),
    optional("temperature", Real, "Kelvin."),
    optional("frequency", Real, "Spectrometer frequency in MHz, as the source gives it."),
    optional("assignment_method", Text, "How the peaks were assigned."),
    optional("calculated_with", Text, "Program or level of theory; NULL for a measurement."),
    column("status", Text, "accepted or rejected.", server_default="accepted"),
    optional("note", Text, "Free text, such as the reason for a rejection."),
    optional("replaced_by", Int, "The spectrum that took its place when the source changed."),
    column("digest", Text, "Hash of the content as loaded; edits leave it alone.", info=_FIXED),
    column(
        "is_assigned",
        Flag,
        "False if the source gave no atoms, so that its shifts are derived.",
        server_default=sa.true(),
        info=_FIXED,
    ),
    optional(
        "experiment", Text, "HSQC if its peaks are only those of its cross peaks.", info=_FIXED
    ),
    optional("mixture", Text, "JSON: the kind and ratio of the sample's forms.", info=_FIXED),
    optional("reported_text", Text, "The paragraph or list that it was read from.", info=_FIXED),
    check("status_is_accepted_or_rejected", "status IN ('accepted', 'rejected')"),
    check("nucleus_has_mass_and_element", "ltrim(nucleus, '0123456789') NOT IN (nucleus, '')"),
    check("temperature_is_in_kelvin", "temperature > 0 AND temperature < 10000"),
    check("frequency_is_in_mhz", "frequency > 0 AND frequency < 100000"),
    sa.Index("spectrum_by_molecule", "molecule_id"),
    sa.Index("spectrum_by_nucleus", "nucleus", "molecule_id"),
    sa.Index("spectrum_by_source_id", "source_id"),
    comment="One spectrum. Reject a bad one by setting its status.",
    sqlite_autoincrement=True,
)
shift = sa.Table(
    "shift",
    metadata,
    identity(BigId),
    link("spectrum", "The spectrum."),
    column("atom", Small, "0-based molblock atom; for a proton, the atom that carries it."),
    column("ppm", Real, "Chemical shift."),
    optional("multiplicity", Text, "For carbon S, D, T or Q (attached protons); else free."),
    optional("intensity", Real, "Relative intensity."),
    column("origin", Text, "person or automatic. Edits make it person.", server_default="person"),
    optional("probability", Real, "That the automatic assignment was right."),
    optional("peak_id", Big, "The reported peak, if the table peak has this spectrum."),
    check("ppm_is_a_number_in_range", "ppm BETWEEN -30000 AND 30000"),
    sa.Index("shift_by_spectrum", "spectrum_id"),
    comment="One assigned peak.",
    sqlite_autoincrement=True,
)
peak = sa.Table(
    "peak",
    metadata,
    identity(BigId),
    link("spectrum", "The spectrum."),
    column("ppm", Real, "The shift, or the middle of a range."),
    column("half_range", Real, "Half the width of a range; else 0."),
    optional("integral", Real, "How many nuclei it holds."),
    optional("hydrogens", Small, "The protons on this carbon, if reported."),
    optional("multiplicity", Text, "Such as dd or m."),
    optional("intensity", Real, "Relative intensity."),
    optional("label", Text, "What the source calls it, such as C-2."),
    column("broad", Flag, "The source calls it broad."),
    column("apparent", Flag, "The source calls its pattern apparent."),
    column("doubtful", Flag, "It is faint, or lies where a solvent does."),
    optional("component", Text, "major or minor, in a mixture."),
    optional("mark", Text, "A footnote mark."),
    sa.Index("peak_by_spectrum", "spectrum_id"),
    comment="Signals as reported, for each spectrum that says more than shift can.",
    sqlite_autoincrement=True,
)
peak_coupling = sa.Table(
    "peak_coupling",
    metadata,
    column("peak_id", Big, "The peak.", sa.ForeignKey("peak.id", name="peak_exists")),
    column("number", Small, "Its place among the peak's couplings, from 0."),
    column("hz", Real, "The coupling constant."),
    optional("partner", Text, "The other nucleus, if reported."),
    optional("bonds", Small, "The number of bonds to it, if reported."),
    optional("partner_atoms", Text, "JSON list of its molblock atoms, if assigned."),
    sa.PrimaryKeyConstraint("peak_id", "number"),
    comment="Coupling constants as reported. Never changes.",
    sqlite_with_rowid=False,
)
cross_peak = sa.Table(
    "cross_peak",
    metadata,
    link("spectrum", "The 13C spectrum; for a COSY, the 1H spectrum.", primary_key=True),
    column("number", Int, "Its place among them, from 0.", primary_key=True),
    column("experiment", Text, "HSQC, HMBC or COSY."),
    column("ppm", Real, "The shift of the spectrum's nucleus."),
    column("proton_ppm", Real, "The proton's shift."),
    column("proton_half_range", Real, "Half the width of the proton's range; else 0."),
    optional("sign", Small, "In an edited HSQC, -1 for CH2 and 1 for CH and CH3."),
    comment="Peaks of 2D spectra as reported. Never changes.",
    sqlite_with_rowid=False,
)
assignment = sa.Table(
    "assignment",
    metadata,
    link("spectrum", "A spectrum that came unassigned.", primary_key=True),
    column("model", Text, "Identifies the predictions and the rules that assigned it."),
    optional("fit", Real, "The probability that it is this structure's; NULL if unknown."),
    optional("misfit", Text, "Why it does not fit its structure; NULL if it does."),
    comment="The outcome of automatic assignment. The atoms are in the table shift.",
)
record_field = sa.Table(
    "record_field",
    metadata,
    identity(BigId),
    link("record", "The record."),
    column("name", Text, "synonym, doi, note, or the heading of a column or an SD field."),
    column("value", Text, "Its text. A record may have several of one name."),
    sa.Index("record_field_by_record", "record_id"),
    comment="What a record says besides its structure, name and spectra.",
    sqlite_autoincrement=True,
)
source = sa.Table(
    "source",
    metadata,
    column("name", Text, "As in record.source.", primary_key=True),
    column("visibility", Text, "private or public.", server_default="private"),
    check("visibility_is_private_or_public", "visibility IN ('private', 'public')"),
    comment="Each collection of records, and who may see it.",
)
calculation = sa.Table(
    "calculation",
    metadata,
    link("record", "The record that holds the computed spectra.", primary_key=True),
    column("molblock", Text, "Its own molfile, with the geometry of the calculation."),
    comment="Records loaded at a level of theory. Their errors are DP5's reference set.",
)
rejection = sa.Table(
    "rejection",
    metadata,
    column("digest", Text, "Hash of the record's text and the reason.", primary_key=True),
    column("file", Text, "Name of the input file."),
    column("position", Int, "0-based position in that file."),
    optional("source_id", Text, "The record's identifier, if it could be read."),
    column("whole_record", Flag, "False if only one of its spectra was left out."),
    column("reason", Text, "What is wrong."),
    comment="Records and spectra that ingest could not load.",
)

# What is derived from them

conformer = sa.Table(
    "conformer",
    metadata,
    link("molecule", "The molecule.", primary_key=True),
    column("origin", Text, "file, generated or failed."),
    optional("coordinates", Blob, "float32 x, y, z in Å: atoms of smiles, then hydrogens."),
    check("origin_is_known", "origin IN ('file', 'generated', 'failed')"),
    comment="The geometry that SOAP and FCHL vectors are computed from.",
)
vector_space = sa.Table(
    "vector_space",
    metadata,
    identity(),
    column("name", Text, "learned, soap or fchl."),
    column("identity", Text, "Hash of the settings and the weights or projection."),
    column("settings", Text, "JSON: how the vectors are computed and laid out."),
    sa.UniqueConstraint("identity", name="space_is_unique"),
    comment="Vectors can be compared only within one space.",
    sqlite_autoincrement=True,
)
vector = sa.Table(
    "vector",
    metadata,
    link("vector_space", "The space.", primary_key=True),
    link("molecule", "The molecule.", primary_key=True),
    column("data", Blob, "One row for each symmetry class; empty if there is no vector."),
    comment="Environment vectors, from which the FAISS indexes are built.",
)
expected_shift = sa.Table(
    "expected_shift",
    metadata,
    link("molecule", "The molecule.", primary_key=True),
    column("symmetry_class", Small, "As in the table atom.", primary_key=True),
    optional("own_ppm", Real, "The atom's own shift, for 13C, 19F and 31P."),
    optional("proton_ppm", Real, "The mean shift of its protons."),
    comment="Predictions by the ensemble member that was trained without this skeleton.",
    sqlite_with_rowid=False,
)
fingerprint = sa.Table(
    "fingerprint",
    metadata,
    link("molecule", "The molecule.", primary_key=True),
    column("rdkit", Text, "The RDKit version that computed it."),
    column("pattern", Blob, "2048 bits that screen substructure queries."),
    column("morgan", Blob, "2048-bit Morgan fingerprint of radius 2."),
    column("mol", Blob, "RDKit's binary form of smiles, which is quick to read."),
    comment="What structure searches scan.",
)
model = sa.Table(
    "model",
    metadata,
    column("name", Text, "What the model does.", primary_key=True),
    column("checksum", Text, "Hash of data."),
    column("revision", Big, "The revision of the data that it was fitted to."),
    column("data", Blob, "The fitted model."),
    comment="Models fitted by `shiftdb train`. They take the place of the shipped ones.",
)

# Change stamps and curation

store = sa.Table(
    "store",
    metadata,
    column("uuid", Text, "Ties index files to this database.", primary_key=True),
    column("revision", Big, "Rises with every change. Its row lock puts writers in order."),
    column("hose_version", Int, "Version of the generator that wrote the table atom."),
    column("loading", Flag, "True only inside the transactions of ingest."),
    comment="One row of facts about this database.",
)
revision = sa.Table(
    "revision",
    metadata,
    column("number", Big, "A value of store.revision.", primary_key=True, autoincrement=False),
    column("token", Text, "Random, so that a restored or copied database is told apart."),
    comment="The history that index files are checked against.",
)
molecule_change = sa.Table(
    "molecule_change",
    metadata,
    link("molecule", "The molecule.", primary_key=True),
    column("revision", Big, "When its spectra or shifts last changed."),
    sa.Index("molecule_change_by_revision", "revision"),
    comment="Lets a running process re-read only what changed.",
)
last_edit = sa.Table(
    "last_edit",
    metadata,
    optional("change_id", Big, "The latest change_id that was given out."),
    optional("time", Real, "When that change began."),
    optional("changes", Big, "Its transaction's number (SQLite: the rows written so far)."),
    optional("author", Text, "SQLite: set only inside a transaction that names its author."),
    comment="One row, by which the triggers tell one change from the next.",
)
edit_log = sa.Table(
    "edit_log",
    metadata,
    identity(BigId),
    column("change_id", Big, "Shared by the rows of one transaction (SQLite: one statement)."),
    column("edited_at", sa.DateTime(timezone=True), "When, in UTC."),
    optional("edited_by", Text, "The database user. SQLite has none."),
    column("operation", Text, "insert, update or delete; replace where an ingest did it."),
    column("table_name", Text, "spectrum, shift, record or record_field."),
    column("row_id", Big, "The id of the edited row."),
    optional("spectrum_id", Int, "The spectrum that the row belongs to."),
    optional("old_row", sa.JSON(), "The row before."),
    optional("new_row", sa.JSON(), "The row after."),
    optional("record_id", Int, "The record, for an edit of its name or fields."),
    optional("author", Text, "Who made the edit, as the program that made it says."),
    sa.Index("edit_log_by_record", "record_id"),
    sa.Index("edit_log_by_spectrum", "spectrum_id"),
    sa.Index("edit_log_by_change", "change_id"),
    comment="Every edit of a record, a spectrum or a shift, written by triggers.",
    sqlite_autoincrement=True,
)
undo_log = sa.Table(
    "undo_log",
    metadata,
    column("edit_id", Big, "A row of edit_log.", primary_key=True, autoincrement=False),
    column("role", Text, "undone, or undoing for an edit that took another back."),
    comment="Which edits `shiftdb undo` has dealt with.",
)
finding = sa.Table(
    "finding",
    metadata,
    link("spectrum", "The suspect spectrum.", primary_key=True),
    column("kind", Text, "swap, offset, typo, multiplicity, structure or misfit."),
    column("atoms", Text, "JSON list of the atoms concerned."),
    column("score", Real, "Log likelihood that the repair gains; higher is surer."),
    column("explanation", Text, "The finding in words."),
    column("repair", Text, "JSON list of edits: table, id, column, old and new value."),
    comment="The result of the last `shiftdb audit`.",
)

# Periodic structures

solid_dataset = sa.Table(
    "solid_dataset",
    metadata,
    identity(),
    column("name", Text, "As given to `shiftdb solids ingest`."),
    column("method", Text, "Program and functional, or the column that held the values."),
    sa.UniqueConstraint("name", name="dataset_is_unique"),
    comment="Periodic structures whose values are of one method. Data sets are never pooled.",
    sqlite_autoincrement=True,
)
solid = sa.Table(
    "solid",
    metadata,
    identity(),
    link("solid_dataset", "The data set."),
    column("name", Text, "The structure's name."),
    column("formula", Text, "The content of the cell, in Hill order."),
    column("cell", Text, "JSON: the three lattice vectors in Å."),
    column("digest", Text, "Hash of the geometry."),
    column("values_digest", Text, "Hash of the values as loaded; edits leave it alone."),
    column("file", Text, "Name of the file that it was read from."),
    column("position", Int, "0-based position in that file."),
    sa.UniqueConstraint("solid_dataset_id", "digest", "values_digest", name="solid_is_unique"),
    comment="One periodic structure with one set of values.",
    sqlite_autoincrement=True,
)
solid_atom = sa.Table(
    "solid_atom",
    metadata,
    link("solid", "The structure.", primary_key=True),
    column("atom", Int, "0-based index in the input.", primary_key=True),
    column("element", Text, "Element symbol."),
    *(column(axis, Real, "Cartesian coordinate in Å.") for axis in "xyz"),
    column("site", Int, "The first atom among its symmetry copies."),
    optional("ppm", Real, "Isotropic shielding, or whatever the data set's values are."),
    check("value_is_a_number_in_range", "ppm BETWEEN -100000 AND 100000"),
    comment="Every atom of the cell.",
    sqlite_with_rowid=False,
)
solid_vector = sa.Table(
    "solid_vector",
    metadata,
    link("vector_space", "The space.", primary_key=True),
    link("solid", "The structure.", primary_key=True),
    column("data", Blob, "One row for each site that the space's model was fitted to."),
    comment="Environment vectors of sites.",
)
solid_model = sa.Table(
    "solid_model",
    metadata,
    link("solid_dataset", "The data set.", primary_key=True),
    column("element", Text, "The element that it predicts.", primary_key=True),
    column("name", Text, "Its name in the tables model and vector_space."),
    column("sites", Int, "The number of sites that it was fitted to."),
    column("known_elements", Text, "The elements of their structures, separated by spaces."),
    column("values_digest", Text, "Hash of their values, by which a change is noticed."),
    comment="What each model of `shiftdb solids train` has seen.",
)

CURATED = {"shift": shift, "spectrum": spectrum, "record": record, "record_field": record_field}
"""The tables that curators edit, and whose edits are logged."""


def editable(table: str) -> list[sa.Column[Any]]:
    """The columns that an edit may change, and that the log records."""
    return [c for c in CURATED[table].columns if not c.primary_key and not c.info.get("fixed")]


# Conditions on `spectrum`, as SQL that views, raw queries and Core all take.
IN_USE = "status = 'accepted' AND replaced_by IS NULL"
USABLE = f"{IN_USE} AND calculated_with IS NULL"

PERSON, AUTOMATIC = "person", "automatic"
MIN_PROBABILITY = 0.8
"""The least that makes an automatic shift usable; docs/unassigned.md says how it was chosen."""
# The condition on `shift`.
TRUSTED = f"(origin = '{PERSON}' OR probability >= {MIN_PROBABILITY})"
