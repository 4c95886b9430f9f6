"""Views."""

from shiftdb.migrations.ddl import create_views

revision = "0003"
down_revision = "0002"
RELATIONS = "usable_shift, hose_code"


def _cut(code: str) -> str:
    ends = " ".join(f"WHEN {radius} THEN {code}_end_{radius}" for radius in range(1, 6))
    return f"substr({code}, 1, CASE radius {ends} ELSE length({code}) END)"


# As CDK does, a code of fewer than four spheres is closed with empty ones.
PLAIN_CODE = f"{_cut('hose')} || substr('//)', radius)"
RADII = " UNION ALL ".join(f"SELECT {radius} AS radius" for radius in range(1, 7))

VIEWS = {
    "usable_shift": (
        "Shifts that predictions use: measured, accepted and not replaced.",
        """SELECT sp.source, sp.source_id, sp.nucleus, sh.atom, sh.ppm, sh.multiplicity,
            sp.solvent, sp.temperature, sp.frequency, sp.molecule_id, sh.spectrum_id,
            sh.id AS shift_id
        FROM shift sh JOIN spectrum sp ON sp.id = sh.spectrum_id
        WHERE sp.status = 'accepted' AND sp.calculated_with IS NULL AND sp.replaced_by IS NULL""",
    ),
    "hose_code": (
        "Each atom's HOSE code at radii 1 to 6; stereo is NULL where there is none.",
        f"""SELECT molecule_id, atom, element, radius, {PLAIN_CODE} AS code,
            nullif(rtrim({_cut("stereo")}, '/'), '') AS stereo
        FROM atom CROSS JOIN ({RADII}) AS radii""",
    ),
}


def upgrade() -> None:
    create_views(VIEWS)
