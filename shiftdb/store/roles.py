"""PostgreSQL's reader and curator roles, with the least privilege that each needs."""

import logging

import sqlalchemy as sa

from shiftdb.store.connection import Transaction

READER, CURATOR = "shiftdb_reader", "shiftdb_curator"

_CURATOR_MAY = (
    "UPDATE (atom, ppm, multiplicity, intensity, spectrum_id), INSERT, DELETE ON shift",
    "USAGE ON SEQUENCE shift_id_seq",
    "UPDATE (solvent, solvent_text, temperature, frequency, assignment_method, calculated_with, "
    "status, note, replaced_by) ON spectrum",
    "INSERT ON undo_log",
    "INSERT, DELETE ON finding",
)

log = logging.getLogger("shiftdb")


def grant_roles(tx: Transaction, relations: str) -> None:
    """`relations` are given by name, since the schema may hold other programs' tables too."""
    for role in (READER, CURATOR):
        try:
            with tx.connection.begin_nested():
                if not tx.value("SELECT 1 FROM pg_roles WHERE rolname = :role", role=role):
                    tx.run(f"CREATE ROLE {role} NOLOGIN")
        except sa.exc.IntegrityError:
            pass  # roles belong to the server, and another database has just made it
        except sa.exc.ProgrammingError:
            log.warning(
                "Have an administrator create the role %s; then run `shiftdb migrate`.", role
            )
            continue
        tx.run(f"GRANT SELECT ON {relations} TO {role}")
        for privilege in _CURATOR_MAY if role == CURATOR else ():
            tx.run(f"GRANT {privilege} TO {role}")
