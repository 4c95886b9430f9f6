"""Running the application with Uvicorn."""

import os

import uvicorn

import shiftdb
from shiftdb.errors import InputError
from shiftdb.web.guard import is_loopback

SHORTEST_TOKEN = 16


def serve(url: str | None, host: str, port: int, workers: int) -> None:
    token = os.environ.get("SHIFTDB_TOKEN", "")
    usable = len(token) >= SHORTEST_TOKEN and token.isascii() and token == token.strip()
    if (token or not is_loopback(host)) and not usable:
        raise InputError(
            f"to serve {'with a token' if token else f'on {host}'}, set SHIFTDB_TOKEN to a secret "
            f"of at least {SHORTEST_TOKEN} ASCII characters, such as from `openssl rand -hex 24`"
        )
    with shiftdb.open(url) as database:
        database.predict("CCO")  # makes the indexes that the workers then share
    if url:
        os.environ["SHIFTDB_URL"] = url
    uvicorn.run("shiftdb.web.app:create_app", factory=True, host=host, port=port, workers=workers)
