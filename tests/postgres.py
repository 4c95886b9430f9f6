"""A throw-away PostgreSQL server on a private socket."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

HOW_TO_GET_IT = (
    "PostgreSQL's initdb was not found, so the tests run on SQLite only. "
    "Get it with `apt-get install postgresql` or `conda install -c conda-forge postgresql`."
)


def find_binaries():
    on_path = shutil.which("initdb")
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(on_path).resolve().parent if on_path else debian[-1].parent if debian else None


@contextmanager
def server(binaries):
    """Yields a function from a database's name to its URL; its `control` runs pg_ctl."""
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [binaries / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

        def url(name):
            return f"postgresql://postgres@/{name}?host={folder}"

        options = ("-w", "-m", "fast", "-l", f"{folder}/log", "-o", f"-F -h '' -k {folder}")
        url.control = lambda action: run("pg_ctl", *options, action)
        url.control("start")
        try:
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")
