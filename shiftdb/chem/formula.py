"""Molecular formulas as people type them."""

import re
from collections import Counter

from shiftdb.chem.graph import SYMBOLS
from shiftdb.errors import InputError

Formula = Counter[str]
"""The count of each element, by its symbol."""


def plain_formula(typed: str) -> str:
    """Returns the text without spaces or subscripts."""
    return re.sub(r"\s", "", typed).translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))


def parse_formula(typed: str) -> tuple[Formula, str]:
    """Returns the counts, and the charge as it is written. The elements may come in any order."""
    parsed = re.fullmatch(r"((?:[A-Z][a-z]?[0-9]{0,4})+)([+-]\d*)?", plain_formula(typed))
    counts = Formula()
    for symbol, count in re.findall(r"([A-Z][a-z]?)(\d*)", parsed[1] if parsed else ""):
        counts[symbol] += int(count or 1)
    if not parsed or not set(counts) <= set(SYMBOLS):
        raise InputError(f"cannot read the formula {typed[:60]!r}; write it like C9H8O4")
    return +counts, parsed[2] or ""


def hill_order(counts: Formula) -> str:
    """Returns the formula as RDKit writes it."""
    order = sorted(+counts, key=lambda symbol: (symbol != "C", symbol != "H", symbol))
    return "".join(f"{symbol}{counts[symbol] if counts[symbol] > 1 else ''}" for symbol in order)
