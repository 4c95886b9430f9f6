"""A verdict as people read it."""

from shiftdb.cli.console import printable
from shiftdb.cli.output import print_table
from shiftdb.cli.reading import reading_of
from shiftdb.verify.results import Candidate, Verdict
from shiftdb.verify.review import Review

_MAX_EXPLAINED = 4


def print_verdict(verdict: Verdict) -> None:
    """Print what was read, the candidates, and the reasons for the likeliest few."""
    several = len(verdict.candidates) > 1
    lines = [f"Case {verdict.id}"] * bool(verdict.id) + reading_of(verdict.peaks)
    print(*map(printable, lines), "", sep="\n")
    print_table(
        [
            {
                "candidate": number,
                "verdict": one.verdict,
                "DP5": None if one.dp5 is None else f"{one.dp5:.2f}",
                "DP4": f"{one.dp4:.2f}" if several else None,
                "DP4+": f"{one.dp4_plus:.4f}" if several and one.dp4_plus is not None else None,
                "name": one.name,
                "configuration": one.configuration,
                "smiles": one.smiles,
            }
            for number, one in enumerate(verdict.candidates, start=1)
        ]
    )
    for number, candidate in verdict.ranked()[:_MAX_EXPLAINED]:
        lines = [_heading(number, candidate), *(f"  - {text}" for text in candidate.reasons)]
        print("", *map(printable, lines), sep="\n")
    print(*map(printable, ("", *verdict.notes)), sep="\n")


def print_review(review: Review) -> None:
    """Print a line for each compound, the doubtful ones first."""
    print_table(
        [
            {
                "compound": row["id"],
                "verdict": row["verdict"],
                "DP5": None if row["dp5"] is None else f"{row['dp5']:.2f}",
                "reason": f"as {row['form']}: {row['reason']}" if row["form"] else row["reason"],
            }
            for row in review.rows()
        ]
    )
    print(f"\n{review.summary}")


def _heading(number: int, candidate: Candidate) -> str:
    word = {"doubtful": " is doubtful", None: ""}.get(candidate.verdict, f" {candidate.verdict}")
    return f"Candidate {number}{word}{f', as {candidate.form}' if candidate.form else ''}:"
