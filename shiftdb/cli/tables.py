"""Results as people read them: 1-based labels, and equivalent atoms on one line."""

from shiftdb.cli.console import printable
from shiftdb.cli.output import Row, print_table
from shiftdb.results import Neighbour, Prediction, atom_label, decimals


def print_prediction(prediction: Prediction) -> None:
    print(printable(f"{prediction.name}  {prediction.smiles}".strip()))
    rows: list[Row] = []
    for nucleus in dict.fromkeys(shift.nucleus for shift in prediction.shifts):
        digits = decimals(nucleus) - 1
        for signal in sorted(prediction.signals(nucleus), key=lambda signal: -signal.shift):
            evidence = [_evidence(neighbour) for neighbour in signal.evidence] or [""]
            rows.append(
                {
                    "nucleus": nucleus,
                    "atoms": ",".join(atom_label(nucleus, atom) for atom in signal.equivalent),
                    "n": signal.count * len(signal.equivalent),
                    "shift": f"{signal.shift:.{digits}f}",
                    "90% interval": f"{signal.low:.{digits}f} to {signal.high:.{digits}f}",
                    "method": signal.method,
                    "note": "outside the data" if signal.outside else "",
                    "evidence": evidence[0],
                }
            )
            rows += [{"evidence": line} for line in evidence[1:]]
    print_table(rows)
    print("" if rows else "no signals\n")


def neighbour_row(neighbour: Neighbour) -> Row:
    return {
        "distance": f"{neighbour.distance:.3f}",
        "shift": f"{neighbour.shift:.{decimals(neighbour.nucleus)}f}",
        "atom": atom_label(neighbour.nucleus, neighbour.atom),
        "solvent": neighbour.solvent,
        "record": f"{neighbour.source} {neighbour.source_id}",
        "name": neighbour.name,
        "smiles": neighbour.smiles,
    }


def _evidence(neighbour: Neighbour) -> str:
    row = neighbour_row(neighbour)
    solvent = f" in {row['solvent']}" if row["solvent"] else ""
    compound = f"{row['name'] or row['smiles']} ({row['record']})"
    return f"{row['shift']}{solvent}, distance {row['distance']}: {row['atom']} of {compound}"
