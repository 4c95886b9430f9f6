"""Periodic structures: data sets, atoms with their values, and what is fitted to them."""

import sqlalchemy as sa
from alembic import op

from shiftdb.migrations.ddl import (
    Blob,
    Int,
    Real,
    Text,
    check,
    column,
    create_views,
    identity,
    link,
    optional,
)

revision = "0005"
down_revision = "0004"
RELATIONS = "solid_dataset, solid, solid_atom, solid_vector, solid_model, solid_site"

VIEWS = {
    "solid_site": (
        "Each distinct site of each periodic structure, with the mean value of its atoms.",
        """SELECT d.name AS dataset, a.solid_id, s.name, s.formula, a.element, a.site AS atom,
            count(*) AS multiplicity, avg(a.ppm) AS ppm
        FROM solid_atom a JOIN solid s ON s.id = a.solid_id
        JOIN solid_dataset d ON d.id = s.solid_dataset_id GROUP BY 1, 2, 3, 4, 5, 6""",
    ),
}


def upgrade() -> None:
    op.create_table(
        "solid_dataset",
        identity(),
        column("name", Text, "As given to `shiftdb solids ingest`."),
        column("method", Text, "Program and functional, or the column that held the values."),
        sa.UniqueConstraint("name", name="dataset_is_unique"),
        comment="Periodic structures whose values are of one method. Data sets are never pooled.",
        sqlite_autoincrement=True,
    )
    op.create_table(
        "solid",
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
    op.create_table(
        "solid_atom",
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
    op.create_table(
        "solid_vector",
        link("vector_space", "The space.", primary_key=True),
        link("solid", "The structure.", primary_key=True),
        column("data", Blob, "One row for each site that the space's model was fitted to."),
        comment="Environment vectors of sites.",
    )
    op.create_table(
        "solid_model",
        link("solid_dataset", "The data set.", primary_key=True),
        column("element", Text, "The element that it predicts.", primary_key=True),
        column("name", Text, "Its name in the tables model and vector_space."),
        column("sites", Int, "The number of sites that it was fitted to."),
        column("known_elements", Text, "The elements of their structures, separated by spaces."),
        column("values_digest", Text, "Hash of their values, by which a change is noticed."),
        comment="What each model of `shiftdb solids train` has seen.",
    )
    create_views(VIEWS)
