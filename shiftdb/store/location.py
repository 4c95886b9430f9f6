"""From what the user typed to a database URL, and the folder for its derived files."""

import os
from pathlib import Path

import platformdirs
import sqlalchemy as sa

from shiftdb.errors import StoreError

_FORMS = "give a file path, sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE"


def resolve(location: str | os.PathLike[str] | None) -> sa.URL:
    text = os.fspath(location or os.environ.get("SHIFTDB_URL", ""))
    if not text:
        folder = platformdirs.user_data_path("shiftdb", ensure_exists=True)
        return _sqlite(str(folder / "shiftdb.sqlite"))
    # No message repeats the text: it may hold a password.
    if "://" not in text:
        if text.startswith(("postgres:", "postgresql:", "host=", "dbname=")) or "password=" in text:
            raise StoreError(f"the database URL is malformed; {_FORMS}")
        return _sqlite(text)
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise StoreError(f"the database URL is malformed; {_FORMS}") from None
    backend = url.get_backend_name()
    if backend == "sqlite":
        return _sqlite(url.database or ":memory:")
    if backend not in ("postgresql", "postgres"):
        raise StoreError(f"shiftdb cannot use a {backend} database; {_FORMS}")
    if url.password and text.count("@") > 1:
        raise StoreError("the database URL has more than one @; write one in a password as %40")
    return url


def _sqlite(text: str) -> sa.URL:
    if text == ":memory:":
        raise StoreError(f"an in-memory database cannot be shared between connections; {_FORMS}")
    path = Path(text).expanduser().resolve()
    if path.is_dir():
        raise StoreError(f"{path} is a folder; {_FORMS}")
    if not path.parent.is_dir():
        raise StoreError("the database file's folder does not exist; create it, or check --db")
    return sa.URL.create("sqlite", database=str(path))


def display(url: sa.URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    secrets = [key for key in url.query if "password" in key]
    return url.difference_update_query(secrets).render_as_string(hide_password=True)


def derived_folder(url: sa.URL, uuid: str) -> Path:
    if root := os.environ.get("SHIFTDB_CACHE"):
        return Path(root) / uuid
    if url.get_backend_name() == "sqlite":
        return Path(f"{url.database}.derived")
    return platformdirs.user_cache_path("shiftdb") / uuid
