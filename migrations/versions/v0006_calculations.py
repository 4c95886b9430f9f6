"""The geometries behind computed shifts."""

from alembic import op

from shiftdb.migrations.ddl import Text, column, link

revision = "0006"
down_revision = "0005"
RELATIONS = "calculation"


def upgrade() -> None:
    op.create_table(
        "calculation",
        link("record", "The record that holds the computed spectra.", primary_key=True),
        column("molblock", Text, "Its own molfile, with the geometry of the calculation."),
        comment="Records loaded at a level of theory. Their errors are DP5's reference set.",
    )
