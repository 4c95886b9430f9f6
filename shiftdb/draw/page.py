"""The web page and its pieces, from the same pictures as the report."""

from collections.abc import Sequence
from typing import Any

from shiftdb.draw import render
from shiftdb.draw.molecule import molecule_svg
from shiftdb.draw.prediction import labelled_svg
from shiftdb.draw.report import PICTURES, report_html
from shiftdb.results import Failure, Prediction, Shift
from shiftdb.solvents import SOLVENTS
from shiftdb.verdicts import Match, Verdict


def page_html() -> str:
    return render("page.html", solvents=SOLVENTS)


def predictions_html(results: Sequence[Prediction | Failure]) -> str:
    return render("predictions.html", results=results, labelled_svg=labelled_svg, **PICTURES)


def verdict_html(verdict: Verdict) -> str:
    return report_html(verdict, "verdict.html", on_page=True)


def atom_html(signals: Sequence[tuple[Shift, Match | None]], atom: int) -> str:
    own = [(signal, match) for signal, match in signals if atom in signal.equivalent]
    return render("atom.html", signals=own, **PICTURES)


def hits_html(hits: Sequence[Any]) -> str:
    drawn = [(hit, molecule_svg(hit.structure, {}, {}, (215, 160))) for hit in hits]
    return render("hits.html", hits=drawn)
