"""The service's settings. They come from the environment, so that any ASGI server can give them."""

import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from shiftdb.errors import InputError

SHORTEST_SECRET = 16
# Several times what the largest request within the limits takes on an idle server.
DEFAULT_SECONDS = 20
_SEARCH_SHARE = 0.4  # of a request's time, so that a search ends even on a busy core


@dataclass(frozen=True)
class Settings:
    """What the environment variables of the same names, after `SHIFTDB_`, say.

    Attributes:
        url: The database. A reader's login is enough.
        curator_url: The login that curators' changes are made with.
        token: What entitles a caller to read everything.
        secret: What signs the cookies. Without one, a restart signs everybody out.
        public: Anybody may read the public sources.
        curators: The file of curators' names and password hashes.
        workers: How many requests are worked on at once.
        timeout: The seconds that a request may take.
    """

    url: str | None = field(repr=False)
    curator_url: str | None = field(repr=False)
    token: str = field(repr=False)
    secret: str = field(repr=False)
    public: bool
    curators: Path | None
    workers: int | None
    timeout: int

    @property
    def search_seconds(self) -> float:
        """The most processor time that a search for structures may ask for."""
        return _SEARCH_SHARE * self.timeout

    @classmethod
    def from_environment(cls) -> Self:
        url, curators, public = _text("URL"), _text("CURATORS"), _text("PUBLIC")
        if public not in ("", "0", "1"):
            raise InputError("SHIFTDB_PUBLIC must be 1 or 0")
        if 0 < len(_text("SECRET")) < SHORTEST_SECRET:
            raise InputError(f"SHIFTDB_SECRET must have at least {SHORTEST_SECRET} characters")
        return cls(
            url=url or None,
            curator_url=_text("CURATOR_URL") or url or None,
            token=_text("TOKEN"),
            secret=_text("SECRET") or secrets.token_hex(32),
            public=public == "1",
            curators=Path(curators) if curators else None,
            workers=_number("WORKERS"),
            timeout=_number("TIMEOUT") or DEFAULT_SECONDS,
        )


def _text(name: str) -> str:
    return os.environ.get(f"SHIFTDB_{name}", "")


def _number(name: str) -> int | None:
    if (text := _text(name)) and not (text.isdecimal() and int(text)):
        raise InputError(f"SHIFTDB_{name} must be a whole number above 0")
    return int(text) if text else None
