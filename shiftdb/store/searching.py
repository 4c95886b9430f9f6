"""The queries behind `search`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

from shiftdb._util.hashing import number_for
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.revisions import loading
from shiftdb.store.sources import names_in
from shiftdb.store.stored import SYNONYM
from shiftdb.store.tables import HOSE_CODES, SMALLEST_INDEXED_RADIUS, TRUSTED, USABLE


class Label(NamedTuple):
    smiles: str
    source_id: str
    source: str
    name: str | None
    formula: str
    smiles_atoms: str


@dataclass(frozen=True)
class Filters:
    """Conditions on usable spectra. A molecule passes if one of its spectra does."""

    nuclei: tuple[str, ...] = ()
    solvent: str | None = None
    source: str | Sequence[str] | None = None

    @property
    def sources(self) -> tuple[str, ...]:
        return names_in(self.source)

    def __bool__(self) -> bool:
        return any(vars(self).values())

    def condition(self) -> tuple[str, dict[str, Any]]:
        tests = {
            "nuclei": "nucleus IN :nuclei",
            "solvent": "solvent = :solvent",
            "sources": "source IN :sources",
        }
        values = {"nuclei": [*self.nuclei], "solvent": self.solvent, "sources": [*self.sources]}
        values = {name: value for name, value in values.items() if value}
        return " AND ".join([USABLE, *(tests[name] for name in values)]), values


def spectra(tx: Transaction, filters: Filters) -> list[int]:
    condition, values = filters.condition()
    return tx.column(f"SELECT id FROM spectrum WHERE {condition} ORDER BY id", **values)


def passing(tx: Transaction, filters: Filters) -> list[int]:
    condition, values = filters.condition()
    return tx.column(f"SELECT DISTINCT molecule_id FROM spectrum WHERE {condition}", **values)


def by_formula(tx: Transaction, formula: str) -> list[int]:
    return tx.column("SELECT id FROM molecule WHERE formula = :formula", formula=formula)


def names(tx: Transaction, source: str | None = None) -> Sequence[tuple[int, str]]:
    """Returns all names and synonyms, to be compared in Python: databases fold case differently."""
    own = "AND source = :source" if source else ""
    return tx.rows(
        f"""SELECT molecule_id, name FROM record WHERE name IS NOT NULL {own} UNION ALL
        SELECT molecule_id, value FROM record_field f JOIN record r ON r.id = record_id
        WHERE f.name = '{SYNONYM}' {own}""",
        source=source,
    )


class Text(NamedTuple):
    """Something that a record says in words."""

    molecule_id: int
    source: str
    source_id: str
    field: str
    value: str


def texts(tx: Transaction, part: str, *, only_names: bool) -> list[Text]:
    """Returns all names, and the other texts that may hold this case-folded part."""
    # Only in ASCII do both databases fold case as Python does, and ß folds to ss.
    longest = max(re.split(r"[^ -~]|ss", part), key=len)
    pattern = "%" + re.sub(r"[!%_]", r"!\g<0>", longest) + "%"
    owner = "molecule_id, source, source_id"
    wanted = f"f.name = '{SYNONYM}'" + (
        "" if only_names else " OR lower(value) LIKE :like ESCAPE '!'"
    )
    queries = [
        f"SELECT {owner}, 'name', name FROM record WHERE name IS NOT NULL",
        f"""SELECT {owner}, f.name, value FROM record_field f JOIN record r ON r.id = record_id
        WHERE {wanted}""",
    ]
    if not only_names:
        queries += [
            f"""SELECT {owner}, 'id', source_id FROM record
            WHERE lower(source_id) LIKE :like ESCAPE '!'""",
            f"SELECT {owner}, 'note', note FROM spectrum WHERE note IS NOT NULL",
        ]
    return list(map(Text._make, tx.rows(" UNION ALL ".join(queries), like=pattern)))


def with_identifier(tx: Transaction, source_id: str) -> Sequence[tuple[int, str]]:
    """Returns the molecule and the source of each record with this identifier."""
    query = "SELECT molecule_id, source FROM record WHERE source_id = :text ORDER BY id"
    return tx.rows(query, text=source_id)


def by_identifier(tx: Transaction, identifier: str) -> list[int]:
    return tx.column(
        """SELECT molecule_id FROM record WHERE source_id = :text
        UNION SELECT id FROM molecule
        WHERE skeleton = :skeleton AND :text IN (inchikey, substr(inchikey, 1, 14))""",
        text=identifier,
        skeleton=number_for(identifier[:14]),
    )


def by_hose_prefix(tx: Transaction, prefix: str) -> Sequence[tuple[int, int]]:
    ends = [found.end() for found in re.finditer("[(/)]", prefix)][: max(HOSE_CODES)]
    indexed, code = "TRUE", ""
    if (radius := len(ends)) >= SMALLEST_INDEXED_RADIUS:
        indexed, code = f"{HOSE_CODES[radius]} = :code", prefix[: ends[-1]] + ")" * (radius == 3)
    return tx.rows(
        f"""SELECT molecule_id, atom FROM atom
        WHERE {indexed} AND substr(hose, 1, :size) = :prefix ORDER BY 1, 2""",
        size=len(prefix),
        prefix=prefix,
        code=code,
    )


def labels(
    tx: Transaction,
    molecules: list[int],
    sources: Sequence[str] = (),
    preferred: Mapping[int, tuple[str, str]] = MappingProxyType({}),
) -> dict[int, Label]:
    """Returns each molecule's label, with the name in the latest version of its record.

    The record is the `preferred` one, else the first in `sources`, else the first.
    """
    rows = tx.rows(
        """SELECT m.id, m.smiles, r.source_id, r.source, r.name, m.formula, m.smiles_atoms
        FROM molecule m JOIN record r ON r.molecule_id = m.id WHERE m.id IN :ids ORDER BY r.id""",
        ids=molecules,
    )
    found: dict[int, Label] = {}

    def rank(molecule: int, label: Label) -> tuple[bool, bool]:
        return preferred.get(molecule) == (label.source, label.source_id), label.source in sources

    for molecule, *values in rows:
        label = Label(*values)
        held = found.setdefault(molecule, label)
        if held is not label and (
            label.name if label[:3] == held[:3] else rank(molecule, label) > rank(molecule, held)
        ):
            found[molecule] = label
    return found


def shifts(tx: Transaction, molecules: list[int], filters: Filters) -> Sequence[Any]:
    condition, values = filters.condition()
    return tx.rows(
        f"""SELECT molecule_id, atom, nucleus, ppm
        FROM spectrum JOIN shift ON shift.spectrum_id = spectrum.id
        WHERE molecule_id IN :ids AND {condition} AND {TRUSTED} ORDER BY shift.id""",
        ids=molecules,
        **values,
    )


def fingerprints(tx: Transaction, rdkit: str, molecules: list[int]) -> Sequence[Any]:
    """Returns each molecule's fingerprints, or NULL where this RDKit has not computed them."""
    return tx.rows(
        """SELECT smiles, pattern, morgan, mol FROM molecule
        LEFT JOIN fingerprint ON molecule_id = id AND rdkit = :rdkit
        WHERE id IN :ids ORDER BY id""",
        rdkit=rdkit,
        ids=molecules,
    )


def lacking_fingerprints(tx: Transaction, rdkit: str) -> list[int]:
    return tx.column(
        """SELECT id FROM molecule EXCEPT SELECT molecule_id FROM fingerprint WHERE rdkit = :rdkit
        ORDER BY 1""",
        rdkit=rdkit,
    )


def write_fingerprints(store: Store, rows: Sequence[tuple[int, str, bytes, bytes, bytes]]) -> None:
    with loading(store) as tx:
        tx.run("DELETE FROM fingerprint WHERE molecule_id IN :ids", ids=[row[0] for row in rows])
        tx.copy("fingerprint (molecule_id, rdkit, pattern, morgan, mol)", rows)
