"""The one Alembic chain for PostgreSQL and SQLite. Revisions import no live code."""
