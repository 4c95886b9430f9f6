"""Results as people read them: 1-based labels, and equivalent atoms on one line."""

from shiftdb.cli.console import printable
from shiftdb.cli.output import Row, print_table
from shiftdb.results import Neighbour, Prediction, Shift, atom_label, decimals
from shiftdb.verdicts import Verdict

_MOST_EXPLAINED, _DISAGREES = 4, 0.05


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
                    "atoms": _labels(signal),
                    "n": signal.count * len(signal.equivalent),
                    "shift": f"{signal.shift:.{digits}f}",
                    "90% interval": f"{signal.low:.{digits}f} to {signal.high:.{digits}f}",
                    "method": signal.method,
                    "note": "outside the data"
                    if signal.outside
                    else "diastereotopic" * signal.paired,
                    "evidence": evidence[0],
                }
            )
            rows += [{"evidence": line} for line in evidence[1:]]
    print_table(rows)
    print("" if rows else "no signals\n")


def print_verdict(verdict: Verdict) -> None:
    peaks = verdict.peaks
    lines = [f"Case {verdict.id}"] if verdict.id else []
    solvent = f" in {peaks.solvent}" if peaks.solvent else ""
    lines += [f"Read as {n}{solvent}: {', '.join(map(str, peaks.of(n)))}" for n in peaks.nuclei]
    lines += [f"Set aside: {line}" for line in peaks.set_aside]
    print(*map(printable, lines), "", sep="\n")
    print_table(
        [
            {
                "candidate": number,
                "DP5": None if candidate.dp5 is None else f"{candidate.dp5:.2f}",
                "DP4": f"{candidate.dp4:.2f}",
                "DP4+": None if candidate.dp4_plus is None else f"{candidate.dp4_plus:.4f}",
                "name": candidate.name,
                "smiles": candidate.smiles,
            }
            for number, candidate in enumerate(verdict.candidates, start=1)
        ]
    )
    print("", *map(printable, verdict.notes), sep="\n")
    rows: list[Row] = []
    for number, candidate in verdict.ranked()[:_MOST_EXPLAINED]:
        rows += [
            {
                "candidate": number,
                "atoms that disagree": _labels(match.signal),
                "predicted": match.signal.shift,
                "observed": "no peak" if match.observed is None else match.observed,
                "probability": f"{match.probability:.3f}",
            }
            for match in sorted(candidate.matches, key=lambda match: match.probability)
            if match.probability < _DISAGREES
        ]
        for peak in candidate.unexplained:
            cells = (number, f"no atom ({peak.nucleus})", None, peak.ppm, None)
            names = ("candidate", "atoms that disagree", "predicted", "observed", "probability")
            rows.append(dict(zip(names, cells, strict=True)))
    print_table(rows)


def _labels(signal: Shift) -> str:
    return ",".join(atom_label(signal.nucleus, atom) for atom in signal.equivalent)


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
