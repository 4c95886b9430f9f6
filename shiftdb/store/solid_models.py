"""The models of periodic structures, kept with the other models and vector spaces."""

import json
from collections.abc import Mapping
from typing import NamedTuple

from shiftdb._util.hashing import digest
from shiftdb.features.space import StoredSpace
from shiftdb.store import models, vectors
from shiftdb.store.connection import Transaction
from shiftdb.store.revisions import current_stamp

MIN_STRUCTURES = 3
"""The fewest structures on which cross-validation can be run."""


class Listing(NamedTuple):
    """What is known of a model without reading it."""

    dataset_id: int
    dataset: str
    element: str
    name: str
    sites: int
    known_elements: str
    values_digest: str


def listings(tx: Transaction) -> list[Listing]:
    rows = tx.rows(
        """SELECT d.id, d.name, element, m.name, sites, known_elements, values_digest
        FROM solid_model m JOIN solid_dataset d ON d.id = solid_dataset_id ORDER BY 1, 3"""
    )
    return [Listing(*row) for row in rows]


def trainable(tx: Transaction) -> list[tuple[str, str]]:
    """Returns each data set's elements that have values in enough structures."""
    rows = tx.rows(
        """SELECT d.name, element FROM solid_atom JOIN solid s ON s.id = solid_id
        JOIN solid_dataset d ON d.id = solid_dataset_id WHERE ppm IS NOT NULL
        GROUP BY 1, 2 HAVING count(DISTINCT digest) >= :fewest""",
        fewest=MIN_STRUCTURES,
    )
    return sorted((dataset, element) for dataset, element in rows)


def values_digest(tx: Transaction, dataset: int, element: str) -> str:
    rows = tx.rows(
        """SELECT solid_id, atom, ppm FROM solid_atom JOIN solid s ON s.id = solid_id
        WHERE solid_dataset_id = :id AND element = :element AND ppm IS NOT NULL ORDER BY 1, 2""",
        id=dataset,
        element=element,
    )
    return digest(repr([tuple(row) for row in rows]))


def is_stale(tx: Transaction, listing: Listing) -> bool:
    return values_digest(tx, listing.dataset_id, listing.element) != listing.values_digest


def write(
    tx: Transaction, listing: Listing, data: bytes, space: StoredSpace, rows: Mapping[int, bytes]
) -> None:
    """Store a model with its space. `rows` are the vectors of each structure, by its id."""
    tx.run(
        """DELETE FROM solid_vector
        WHERE vector_space_id IN (SELECT id FROM vector_space WHERE name = :name)""",
        name=space.name,
    )
    vectors.adopt(tx, space)
    space_id = tx.value("SELECT id FROM vector_space WHERE name = :name", name=space.name)
    tx.copy(
        "solid_vector (vector_space_id, solid_id, data)", [(space_id, *row) for row in rows.items()]
    )
    models.write(tx, listing.name, data, current_stamp(tx).revision)
    tx.run("DELETE FROM solid_model WHERE name = :name", name=listing.name)
    tx.copy(
        "solid_model (solid_dataset_id, element, name, sites, known_elements, values_digest)",
        [(listing.dataset_id, *listing[2:])],
    )


def read_vectors(tx: Transaction, identity: str) -> dict[int, bytes]:
    return dict(
        tx.rows(
            """SELECT solid_id, data FROM solid_vector
            WHERE vector_space_id = (SELECT id FROM vector_space WHERE identity = :identity)""",
            identity=identity,
        )
    )


def descriptor_version(tx: Transaction, listing: Listing) -> int | None:
    """Returns that of the vectors which a model was fitted to."""
    settings = tx.value("SELECT settings FROM vector_space WHERE name = :name", name=listing.name)
    return int(json.loads(settings)["version"]) if settings else None
