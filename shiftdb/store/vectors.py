"""Stored vectors, conformers and expected shifts."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from shiftdb.errors import StoreError
from shiftdb.features.space import StoredSpace
from shiftdb.store.connection import Store, Transaction
from shiftdb.store.revisions import announce, loading


class Derived(NamedTuple):
    """What one stage computed for one molecule."""

    molecule: int
    vectors: dict[str, bytes]
    """By the space's identity; empty bytes where the molecule has none."""
    conformer: tuple[str, bytes | None] | None = None
    expected: Sequence[tuple[int, float | None, float | None]] = ()


def read(tx: Transaction, identity: str, molecules: list[int]) -> Sequence[tuple[int, bytes]]:
    return tx.rows(
        """SELECT molecule_id, data FROM vector WHERE molecule_id IN :ids
        AND vector_space_id = (SELECT id FROM vector_space WHERE identity = :identity)""",
        identity=identity,
        ids=molecules,
    )


def lacking(tx: Transaction, identity: str) -> list[int]:
    """Returns the molecules whose vectors in this space have not been computed."""
    return tx.column(
        """SELECT id FROM molecule EXCEPT SELECT molecule_id FROM vector
        WHERE vector_space_id = (SELECT id FROM vector_space WHERE identity = :identity)
        ORDER BY 1""",
        identity=identity,
    )


def extent(tx: Transaction, identity: str) -> tuple[int, ...]:
    """Returns numbers that are quick to read, and change whenever `measured_with` may."""
    space = tx.value("SELECT id FROM vector_space WHERE identity = :key", key=identity) or 0
    last = tx.value("SELECT max(molecule_id) FROM vector WHERE vector_space_id = :id", id=space)
    return space, last or 0, tx.value("SELECT max(id) FROM spectrum") or 0


def measured_with(tx: Transaction, identity: str, nucleus: str) -> list[int]:
    """Returns the molecules with vectors in this space and any spectrum of this nucleus."""
    return tx.column(
        """SELECT molecule_id FROM vector WHERE length(data) > 0
        AND vector_space_id = (SELECT id FROM vector_space WHERE identity = :identity)
        AND molecule_id IN (SELECT molecule_id FROM spectrum WHERE nucleus = :nucleus)
        ORDER BY 1""",
        identity=identity,
        nucleus=nucleus,
    )


def adopt(tx: Transaction, space: StoredSpace) -> None:
    """Make this the one space of its name. Vectors of any other are dropped, never mixed in."""
    if not tx.value("SELECT id FROM vector_space WHERE identity = :key", key=space.identity):
        drop(tx, space.name)
        tx.run(
            "INSERT INTO vector_space (name, identity, settings) VALUES (:name, :key, :settings)",
            name=space.name,
            key=space.identity,
            settings=json.dumps(space.settings),
        )


def drop(tx: Transaction, name: str) -> None:
    spaces = tx.column("SELECT id FROM vector_space WHERE name = :name", name=name)
    tx.run("DELETE FROM vector WHERE vector_space_id IN :ids", ids=spaces)
    tx.run("DELETE FROM vector_space WHERE id IN :ids", ids=spaces)
    if name == "learned":
        tx.run("DELETE FROM expected_shift")
    announce(tx, [])


def write(store: Store, results: Sequence[Derived]) -> None:
    with loading(store) as tx:
        ids = [result.molecule for result in results]
        spaces = dict(tx.rows("SELECT identity, id FROM vector_space"))
        for identity in results[0].vectors:
            if identity not in spaces:
                raise StoreError("the encoder was changed meanwhile; run `shiftdb rebuild`")
            # Another process may have been here first.
            done = tx.column(
                """SELECT molecule_id FROM vector
                WHERE vector_space_id = :id AND molecule_id IN :ids""",
                id=spaces[identity],
                ids=ids,
            )
            new = [result for result in results if result.molecule not in done]
            tx.copy(
                "vector (vector_space_id, molecule_id, data)",
                [(spaces[identity], result.molecule, result.vectors[identity]) for result in new],
            )
            tx.copy(
                "expected_shift (molecule_id, symmetry_class, own_ppm, proton_ppm)",
                [(result.molecule, *row) for result in new for row in result.expected],
            )
        if conformers := [(r.molecule, *r.conformer) for r in results if r.conformer]:
            tx.run("DELETE FROM conformer WHERE molecule_id IN :ids", ids=ids)
            tx.copy("conformer (molecule_id, origin, coordinates)", conformers)
        announce(tx, [], interim=True)


def conformers(tx: Transaction, molecules: list[int]) -> dict[int, tuple[str, bytes | None]]:
    rows = tx.rows(
        "SELECT molecule_id, origin, coordinates FROM conformer WHERE molecule_id IN :ids",
        ids=molecules,
    )
    return {molecule: (origin, coordinates) for molecule, origin, coordinates in rows}
