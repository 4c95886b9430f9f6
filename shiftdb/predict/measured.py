"""The stored compounds that are a query molecule, or its mirror image."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from shiftdb.index.shift_table import ShiftTable
from shiftdb.predict.query import Molecule, Query
from shiftdb.store.connection import Store
from shiftdb.store.identity import same_compounds


class ExactMatch(NamedTuple):
    molecule: Molecule
    stored_id: int
    atoms: dict[int, int]
    """The query's canonical atom for each stored atom."""


def exact_matches(store: Store, query: Query, tables: list[ShiftTable]) -> list[ExactMatch]:
    """The matches that have shifts in one of `tables`."""
    skeletons = {found for table in tables for found in table.skeletons_with(query.sites).tolist()}
    if not skeletons:
        return []
    wanted = defaultdict(list)
    suspects = set(
        query.sites["molecule"][
            np.any([table.holds(query.sites) for table in tables], axis=0)
        ].tolist()
    )
    for molecule in (query.molecules[number] for number in sorted(suspects)):
        own = molecule.structure
        wanted[own.smiles].append((molecule, tuple(range(len(own.input_atoms)))))
        if "@" in own.smiles and (mirror := own.mirror_image()).smiles != own.smiles:
            wanted[mirror.smiles].append((molecule, mirror.input_atoms))
    with store.transaction() as tx:
        stored = same_compounds(tx, smiles=wanted.keys(), skeletons=sorted(skeletons), formulas=[])
    return [
        ExactMatch(molecule, stored_id, dict(zip(structure.input_atoms, atoms, strict=True)))
        for stored_id, structure in stored.items()
        for molecule, atoms in wanted[structure.smiles]
    ]
