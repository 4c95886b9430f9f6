"""Triggers that guard, log and announce edits. The rules are shared; the syntax is not."""

from collections.abc import Callable

from alembic import op

revision = "0002"
down_revision = "0001"

# What an edit may change, and the log records.
EDITABLE = {
    "shift": ("spectrum_id", "atom", "ppm", "multiplicity", "intensity"),
    "spectrum": (
        *("solvent", "solvent_text", "temperature", "frequency", "assignment_method"),
        *("calculated_with", "status", "note", "replaced_by"),
    ),
}
REAL = ("ppm", "intensity", "temperature", "frequency")
SPECTRUM_OF = {"shift": "spectrum_id", "spectrum": "id"}
LOGGED = [("shift", "INSERT"), ("shift", "UPDATE"), ("shift", "DELETE"), ("spectrum", "UPDATE")]
NOT_LOADING = "NOT (SELECT loading FROM store)"

WRONG_ATOM = """NOT EXISTS (
    SELECT 1 FROM spectrum s JOIN atom a ON a.molecule_id = s.molecule_id AND a.atom = NEW.atom
    WHERE s.id = NEW.spectrum_id AND CASE WHEN s.nucleus = '1H' THEN a.hydrogens > 0
        ELSE a.element = ltrim(s.nucleus, '0123456789') END)"""
WRONG_RANGE = """EXISTS (
    SELECT 1 FROM spectrum s WHERE s.id = NEW.spectrum_id AND (
        (s.nucleus = '1H' AND NEW.ppm NOT BETWEEN -60 AND 60)
        OR (s.nucleus = '13C' AND NEW.ppm NOT BETWEEN -500 AND 700)))"""
MOVED = " OR ".join(
    f"NEW.{name} <> OLD.{name}"
    for name in (
        *("id", "molecule_id", "record_id", "source", "source_id"),
        *("number", "nucleus", "digest"),
    )
)

# Table, operations, condition, message.
GUARDS = [
    ("shift", "INSERT UPDATE", WRONG_ATOM, "that atom is missing or cannot give this nucleus"),
    ("shift", "INSERT UPDATE", WRONG_RANGE, "that shift is outside the range of this nucleus"),
    ("shift", "UPDATE", "NEW.id <> OLD.id", "the id of a shift cannot change"),
    # SQLite's INSERT OR REPLACE would delete a row without telling the log.
    ("shift", "INSERT", "NEW.id IN (SELECT id FROM shift WHERE id = NEW.id)", "use UPDATE"),
    ("spectrum", "UPDATE", MOVED, "only the conditions, status and note of a spectrum can change"),
    ("spectrum", "DELETE", "TRUE", "spectra are not deleted: set status to rejected"),
    ("spectrum", "INSERT", "TRUE", "add spectra with shiftdb ingest"),
    ("molecule", "INSERT UPDATE DELETE", "TRUE", "structures cannot change: ingest the right one"),
    ("record", "UPDATE DELETE", "TRUE", "records cannot change"),
    ("atom", "UPDATE DELETE", "TRUE", "atoms are derived from the structure"),
    ("edit_log", "UPDATE DELETE", "TRUE", "the edit log cannot change"),
]


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        _postgresql()
    else:
        _sqlite()


def _advance(token: str) -> str:
    return f"""
        UPDATE store SET revision = revision + 1;
        INSERT INTO revision (number, token) SELECT revision, {token} FROM store;"""


def _log(table: str, operation: str, stamp: str, as_json: Callable[[str, str], str]) -> str:
    """Statements that log one edited row and mark its molecule as changed."""
    versions = {"INSERT": ["NEW"], "UPDATE": ["OLD", "NEW"], "DELETE": ["OLD"]}[operation]
    old, new = (as_json(table, row) if row in versions else "NULL" for row in ("OLD", "NEW"))
    spectra = [f"{row}.{SPECTRUM_OF[table]}" for row in versions]
    return f"""
        INSERT INTO edit_log (change_id, edited_at, edited_by, operation, table_name, row_id,
            spectrum_id, old_row, new_row)
        VALUES ({stamp}, '{operation.lower()}', '{table}', {versions[-1]}.id, {spectra[-1]},
            {old}, {new});
        INSERT INTO molecule_change (molecule_id, revision)
        SELECT DISTINCT molecule_id, revision FROM spectrum, store
        WHERE spectrum.id IN ({", ".join(spectra)})
        ON CONFLICT (molecule_id) DO UPDATE SET revision = excluded.revision;"""


def _postgresql_json(table: str, row: str) -> str:
    pairs = (f"'{name}', {row}.{name}" for name in EDITABLE[table])
    return f"json_build_object({', '.join(pairs)})"


def _sqlite_json(table: str, row: str) -> str:
    """Left alone, SQLite would round a real number to 15 digits."""
    pairs = (
        f"'{name}', " + (f"json(lower(quote({row}.{name})))" if name in REAL else f"{row}.{name}")
        for name in EDITABLE[table]
    )
    return f"json_object({', '.join(pairs)})"


def _sqlite() -> None:
    for number, (table, operations, condition, message) in enumerate(GUARDS):
        for operation in operations.split():
            op.execute(f"""
                CREATE TRIGGER {table}_{operation.lower()}_guard_{number}
                BEFORE {operation} ON {table} WHEN {NOT_LOADING} AND ({condition})
                BEGIN SELECT RAISE(ABORT, '{message}'); END""")
    # SQLite does not number statements. But within one, 'now' stands still, and total_changes()
    # grows only by what the triggers write.
    op.execute("CREATE TABLE last_edit (change_id INTEGER, time REAL, changes INTEGER)")
    op.execute("INSERT INTO last_edit VALUES (0, 0, 0)")
    begin = """UPDATE last_edit SET change_id = change_id + 1
        WHERE time <> julianday('now') OR changes <> total_changes();"""
    end = "UPDATE last_edit SET time = julianday('now'), changes = total_changes() + 1;"
    stamp = "(SELECT change_id FROM last_edit), strftime('%Y-%m-%d %H:%M:%f', 'now'), NULL"
    for table, operation in LOGGED:
        op.get_bind().exec_driver_sql(f"""
            CREATE TRIGGER {table}_{operation.lower()}_log AFTER {operation} ON {table}
            WHEN {NOT_LOADING} BEGIN
            {begin} {_advance("hex(randomblob(8))")}
            {_log(table, operation, stamp, _sqlite_json)} {end}
            END""")


def _postgresql() -> None:
    schema = op.get_bind().exec_driver_sql("SELECT quote_ident(current_schema())").scalar()

    def trigger(name: str, event: str, body: str) -> None:
        # The owner's rights let a curator's edit write the log, which the curator cannot.
        op.execute(f"""
            CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql
            SECURITY DEFINER SET search_path = {schema}, pg_temp
            AS $$ BEGIN IF {NOT_LOADING} THEN {body} END IF; RETURN coalesce(NEW, OLD); END $$""")
        op.execute(f"REVOKE EXECUTE ON FUNCTION {name}() FROM PUBLIC")
        op.execute(f"CREATE TRIGGER {name} {event} EXECUTE FUNCTION {name}()")

    # One function for all of a table's guards, since COPY pays for each call.
    for table in dict.fromkeys(guard[0] for guard in GUARDS):
        own = [guard[1:] for guard in GUARDS if guard[0] == table]
        events = sorted({event for operations, *_ in own for event in operations.split()})
        body = "".join(
            f"""IF position(TG_OP IN '{operations}') > 0 AND ({condition})
            THEN RAISE check_violation USING MESSAGE = '{message}'; END IF;"""
            for operations, condition, message in own
        )
        trigger(f"{table}_guard", f"BEFORE {' OR '.join(events)} ON {table} FOR EACH ROW", body)
    for table in EDITABLE:
        # Before the statement, so that every writer takes the store's lock first.
        event = f"BEFORE INSERT OR UPDATE OR DELETE ON {table} FOR EACH STATEMENT"
        trigger(f"{table}_advance", event, _advance("md5(random()::text)"))
    for table in (*EDITABLE, "edit_log"):
        refusal = "RAISE check_violation USING MESSAGE = 'TRUNCATE would bypass the edit log';"
        trigger(f"{table}_truncate", f"BEFORE TRUNCATE ON {table} FOR EACH STATEMENT", refusal)
    for table, operation in LOGGED:
        body = _log(table, operation, "txid_current(), now(), session_user", _postgresql_json)
        trigger(
            f"{table}_{operation.lower()}_log", f"AFTER {operation} ON {table} FOR EACH ROW", body
        )
