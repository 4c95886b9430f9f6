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
    from shiftdb.errors import InputError
    from shiftdb.loaders import assigned, cases, jcamp, peaklist, quantum_output
    from shiftdb.pipeline.prepare import prepare
    from shiftdb.solids.sources import read_sources
    from shiftdb.workers import silent


def records(path):
    prepare(list(assigned.raw_records(path)), None)


def batch(path):
    for line in cases.case_lines(path):
        case = cases.parse_case(line, 0)
        peaklist.read_peaks(case.peaks, case.protons, case.solvent)


def crystals(path):
    list(read_sources([path], None, silent))


# By the suffix of the file that each reads.
PARSERS = {
    "sd": records,
    "csv": records,
    "txt": lambda path: peaklist.read_peaks(path, None, None),
    "jsonl": batch,
    "dx": jcamp.read_jcamp,
    "out": quantum_output.read_output,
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
