"""Arguments that can name what an instrument or a quantum chemistry program wrote."""

import os
from pathlib import Path

from shiftdb.cli.options import text_or_file


def peaks_from(text: str | None) -> str | Path | None:
    """Only here, on the user's own command line, can text be a folder's name."""
    from shiftdb.loaders.raw_spectrum import SUFFIXES

    if text and (os.path.isdir(text) or text.lower().endswith((*SUFFIXES, "/"))):  # noqa: PTH112
        return Path(text)
    return text_or_file(text)
