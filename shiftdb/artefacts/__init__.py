"""Files derived from the database, and kept current with it."""
