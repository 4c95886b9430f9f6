"""Substructure queries as people type them."""

from rdkit import Chem

from shiftdb.chem.quiet import quiet
from shiftdb.errors import InputError


def parse_query(text: str) -> Chem.Mol:
    """Read a SMARTS. A Kekulé SMILES, as editors copy it, means the aromatic ring it draws."""
    with quiet:
        drawn = Chem.MolFromSmiles(text) if "=" in text and "#6" not in text else None
        if drawn and drawn.GetAromaticAtoms() and not set(text) & set("cnos*"):
            text = Chem.MolToSmiles(drawn)
        query = Chem.MolFromSmarts(text, mergeHs=True) if text.isascii() else None
    if query is None or not query.GetNumAtoms():
        raise InputError(f"cannot read the substructure {text[:60]!r} as SMARTS")
    return query
