"""Feed a parser mutated samples. Anything but a result or an InputError stops the run.

pip install atheris
python tools/fuzz.py PARSER SAMPLE_FOLDER -max_total_time=60
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shiftdb"]):
    from shiftdb._util.workers import silent
    from shiftdb.chem.parse import as_molecule
    from shiftdb.errors import InputError
    from shiftdb.ingest.prepare import prepare
    from shiftdb.loaders.calculations.reader import read_output
    from shiftdb.loaders.instruments import jcamp, nmrium
    from shiftdb.loaders.peaks import cases
    from shiftdb.loaders.peaks.reader import read_peaks
    from shiftdb.loaders.records.reader import raw_records
    from shiftdb.loaders.structures.reader import structure_texts
    from shiftdb.solids.sources import read_sources


def records(path):
    prepare(list(raw_records(path)), None)


def batch(path):
    for line in cases.case_lines(path):
        case = cases.parse_case(line, 0)
        read_peaks(case.peaks, case.protons, case.solvent)


def structures(path):
    for given in structure_texts(path):
        as_molecule(given)


def crystals(path):
    list(read_sources([path], None, silent))


# By the suffix of the file that each reads.
PARSERS = {
    **dict.fromkeys(("sd", "csv", "ndjson"), records),
    **dict.fromkeys(("txt", "tsv", "xml"), lambda path: read_peaks(path, None, None)),
    **dict.fromkeys(("mol", "cdxml", "smi"), structures),
    "nmrium": lambda path: [one.read() for one in nmrium.experiments(path)],
    "jsonl": batch,
    "dx": lambda path: [one.read() for one in jcamp.experiments(path)],
    "out": read_output,
    **dict.fromkeys(("cif", "extxyz", "magres"), crystals),
}


def main(suffix, *arguments):
    def feed(data):
        path.write_bytes(data)
        with suppress(InputError):
            PARSERS[suffix](path)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"input.{suffix}"
        atheris.Setup([sys.argv[0], *arguments], feed)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
