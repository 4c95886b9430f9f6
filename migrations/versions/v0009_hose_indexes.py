"""HOSE codes of three to six spheres get indexes."""

from alembic import op

revision = "0009"
down_revision = "0008"

_CODES = {
    3: "substr(hose, 1, hose_end_3) || ')'",
    4: "substr(hose, 1, hose_end_4)",
    5: "substr(hose, 1, hose_end_5)",
    6: "hose || ''",
}


def upgrade() -> None:
    # PostgreSQL's usual index refuses the longest codes.
    kind = "USING hash" if op.get_bind().dialect.name == "postgresql" else ""
    for radius, code in _CODES.items():
        op.execute(f"CREATE INDEX atom_by_hose_{radius} ON atom {kind} (({code}))")
