"""Content hashes. They are stored, so they must never change."""

import xxhash


def digest(content: str | bytes | memoryview) -> str:
    return xxhash.xxh3_128_hexdigest(content.encode() if isinstance(content, str) else content)


def number_for(text: str) -> int:
    """A non-negative hash that fits a SQL BIGINT."""
    return xxhash.xxh3_64_intdigest(text.encode()) >> 1
