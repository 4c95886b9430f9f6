"""Test data, and ways to the database and the command line that share no code with shiftdb."""

import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from pathlib import Path

import httpx
import psycopg
from rdkit import Chem

EXAMPLES = Path(str(files("shiftdb") / "data" / "examples.sd"))
SHIFTDB = [sys.executable, "-m", "shiftdb"]
REFUSED = (sqlite3.IntegrityError, psycopg.IntegrityError, psycopg.DataError)

MOLECULES = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "CC(C)[C@@H]1CC[C@@H](C)C[C@H]1O",
    "CC(C)[C@H](N)C(=O)O",
    "C/C=C/C[C@H](O)[C@H](C)Cl",
    "CC(C)=CCC/C(C)=C/CO",
    "C[C@]12CC[C@H]3[C@@H](CC=C4C[C@@H](O)CC[C@@]43C)[C@@H]1CCC2=O",
    "OC[C@H]1O[C@@H](O)[C@H](O)[C@@H](O)[C@@H]1O",
    "C[C@H]1CC[C@@H](O)CC1",
    "OC12CC3CC(CC(C3)C1)C2",
    "C12C3C4C1C5C2C3C45",
    "C1CC2(C1)CC(F)C2",
    "c1cc2ccc3cccc4ccc(c1)c2c34",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC[NH3+].[Cl-]",
    "O=[N+]([O-])c1ccc(Br)cc1",
    "C[Si](C)(C)C#CP(=O)(OC)OC",
]


def record(structure, source_id=None, name="", **fields):
    """One SD record. `C` and `H` are spectra, as (atom, ppm) pairs or a dict."""
    mol = Chem.MolFromSmiles(structure) if isinstance(structure, str) else Chem.Mol(structure)
    mol.SetProp("_Name", name)
    tags = {"nmrshiftdb2 ID": source_id} if source_id else {}
    for number, (key, nucleus) in enumerate({"C": "13C", "H": "1H"}.items()):
        if peaks := fields.pop(key, None):
            pairs = peaks.items() if isinstance(peaks, dict) else peaks
            tags[f"Spectrum {nucleus} {number}"] = "".join(f"{p};0.0;{a}|" for a, p in pairs)
    text = "".join(f"> <{tag}>\n{value}\n\n" for tag, value in (tags | fields).items())
    return Chem.MolToMolBlock(mol) + text + "$$$$\n"


def write(folder, *records, name="input.sd"):
    (folder / name).write_text("".join(records), encoding="utf-8")
    return folder / name


def chains(count):
    """Many distinct records, with shifts that follow a simple rule."""
    rules = {"C": 30.0, "C(C)": 38.0, "C(O)": 72.0, "C(F)": 92.0, "C(Cl)": 60.0}
    generator, made = random.Random(0), {}
    while len(made) < count:
        smiles = "C" + "".join(generator.choices(list(rules), k=generator.randint(3, 9))) + "N"
        mol = Chem.MolFromSmiles(smiles)
        pull = {"C": 9.0, "N": 25.0, "O": 45.0, "F": 65.0, "Cl": 32.0}
        carbons = [atom for atom in mol.GetAtoms() if atom.GetSymbol() == "C"]
        shifts = {
            atom.GetIdx(): round(
                sum(pull[n.GetSymbol()] + 3 * n.GetDegree() for n in atom.GetNeighbors())
                + generator.gauss(0, 0.3),
                2,
            )
            for atom in carbons
        }
        made.setdefault(Chem.MolToSmiles(mol), record(mol, str(len(made) + 1), C=shifts))
    return list(made.values())


def shuffled(smiles, seed, explicit_hydrogens=False):
    """The molecule in another atom order, and the new index of each atom of the SMILES."""
    mol = Chem.MolFromSmiles(smiles)
    heavy = mol.GetNumAtoms()
    mol = Chem.AddHs(mol) if explicit_hydrogens else mol
    order = random.Random(seed).sample(range(mol.GetNumAtoms()), mol.GetNumAtoms())
    molblock = Chem.MolToMolBlock(Chem.RenumberAtoms(mol, order))
    return molblock, [order.index(atom) for atom in range(heavy)]


def sql(url, statement):
    """As a curator's own client would run it."""
    connect = psycopg.connect if url.startswith("postgresql") else sqlite3.connect
    with closing(connect(url)) as connection:
        cursor = connection.execute(statement)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
    return rows


def content(url):
    """Everything but the database's identity and its change stamps."""
    tables = ("molecule", "atom", "record", "spectrum", "shift", "rejection", "edit_log")
    derived = ("conformer", "expected_shift", "fingerprint")
    found = {name: sorted(sql(url, f"SELECT * FROM {name}")) for name in (*tables, *derived)}
    vectors = (
        "SELECT name, molecule_id, data FROM vector JOIN vector_space s ON s.id = vector_space_id"
    )
    return found | {"vector": sorted(sql(url, vectors))}


def cli(*arguments, status=0):
    done = subprocess.run([*SHIFTDB, *map(str, arguments)], capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def values(prediction, nucleus="13C"):
    """Each atom's shifts."""
    found = {}
    for shift in prediction.shifts:
        if shift.nucleus == nucleus:
            found.setdefault(shift.atom, []).append(shift.shift)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*command, **environment):
    """A background process, stopped at the end."""
    options = {"env": os.environ | environment, "stdout": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(url, *options, **environment):
    """A client of a real `shiftdb serve` on loopback."""
    port = free_port()
    command = (*SHIFTDB, "serve", "--db", url, "--port", port, *options)
    with (
        running(*command, **environment) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=300, trust_env=False) as client,
    ):
        client.process = process
        while process.poll() is None:
            with suppress(httpx.ConnectError):
                client.get("/health").raise_for_status()
                break
            time.sleep(0.1)
        assert process.poll() is None
        yield client
