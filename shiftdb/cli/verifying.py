"""The commands that judge structures against a spectrum."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shiftdb
from shiftdb.cli import output
from shiftdb.cli.files import write
from shiftdb.cli.inputs import (
    Hsqc,
    Peaks1H,
    TheoryLevel,
    Tms,
    candidates_from,
    peaks_from,
    tms_from,
)
from shiftdb.cli.options import (
    Db,
    Format,
    Output,
    Report,
    Solvent,
    Strict,
    VectorSpace,
)
from shiftdb.cli.structures import STRUCTURE_HELP

if TYPE_CHECKING:
    from collections.abc import Iterable

    from shiftdb.nmr.results import Failure
    from shiftdb.verify.results import Verdict
    from shiftdb.verify.review import Review

app = typer.Typer()

_COLUMNS = (
    *("id", "candidate", "smiles", "dp5", "dp4", "nucleus", "atom", "predicted", "observed"),
    *("probability", "error", "verdict", "form", "reasons"),
)


@app.command()
def verify(
    structures: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="STRUCTURE...",
            help=f"{STRUCTURE_HELP} Or quantum chemistry outputs, or folders of them.",
        ),
    ] = None,
    peaks: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT_OR_FILE",
            help="A paragraph, a list or a recorded spectrum. Without it, STRUCTURE is one table "
            "or SD file of compounds with their paragraphs.",
        ),
    ] = None,
    peaks_1h: Peaks1H = None,
    hsqc: Hsqc = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="A batch, answered in its order.")
    ] = None,
    solvent: Solvent = None,
    space: Annotated[VectorSpace, typer.Option(help="Of the errors.")] = VectorSpace.learned,
    stereoisomers: Annotated[
        bool, typer.Option("--stereoisomers", help="Judge each candidate's diastereomers.")
    ] = False,
    level: TheoryLevel = None,
    tms: Tms = None,
    reference: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="Borrow this level's errors for DP5.")
    ] = None,
    assigned: Annotated[
        bool, typer.Option("--assigned", help="Peak labels are the outputs' atom numbers.")
    ] = False,
    report: Report = None,
    form: Output = Format.table,
    strict: Strict = False,
    db: Db = None,
) -> None:
    """Say whether each candidate structure fits a sample's spectra, and why."""
    from shiftdb.cli.verdict_table import print_verdict

    observed, computed = peaks or peaks_1h or hsqc, level or tms or reference or assigned
    table = structures and not observed and len(structures) == 1 and _is_file(structures[0])
    if cases and (structures or observed or report):
        raise typer.BadParameter("--cases takes no STRUCTURE, --peaks or --report")
    if (cases or table) and computed:
        raise typer.BadParameter("a batch takes structures, so no option for computed shieldings")
    if not (cases or table or (structures and observed)):
        raise typer.BadParameter("give STRUCTURE... and --peaks, a table of compounds, or --cases")
    with shiftdb.open(db) as database:
        if structures and table:
            review = database.review(
                structures[0], solvent=solvent, space=space.value, stereoisomers=stereoisomers
            )
            if report:
                write(report, review.html())
            _print_review(review, form, strict=strict)
            return
        results: Iterable[Verdict | Failure]
        columns: tuple[str, ...] = _COLUMNS
        if cases:
            results = database.verify_cases(
                cases, solvent=solvent, space=space.value, stereoisomers=stereoisomers
            )
        else:
            verdict = database.verify(
                candidates_from(structures or ()),
                peaks_from(peaks),
                peaks_1h=peaks_from(peaks_1h),
                hsqc=peaks_from(hsqc),
                solvent=solvent,
                space=space.value,
                stereoisomers=stereoisomers,
                level=level,
                tms=tms_from(tms),
                reference=reference,
                assigned=assigned,
            )
            results = [verdict]
            columns += ("dp4_plus",) if verdict.level else ()
            if report:
                write(report, verdict.html())
        output.print_batch(results, "case", form, columns, print_verdict, strict=strict)


def _is_file(text: str) -> bool:
    return (
        text.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt", ".xlsx", ".sd", ".sdf"))
    )


def _print_review(review: "Review", form: Format, *, strict: bool) -> None:
    """JSON has the whole verdicts, and CSV a row for each compound."""
    from shiftdb.cli.verdict_table import print_review

    results = [*review.failures, *review.verdicts]
    if form == Format.table and results:
        print_review(review)
    elif form == Format.csv:
        output.print_rows(review.rows(), form)
    shown = form if form == Format.json else Format.table
    output.print_batch(results, "compound", shown, (), lambda _: None, strict=strict)


@app.command()
def shieldings(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="Gaussian, ORCA or NWChem outputs.")
    ],
    level: TheoryLevel = None,
    form: Output = Format.table,
) -> None:
    """List the isotropic shieldings in quantum chemistry outputs."""
    from shiftdb import api

    rows = [
        {"file": str(file), "level": str(found.level), "energy": found.energy}
        | {"atom": f"{symbol}{atom + 1}" if form == Format.table else atom}
        | {"element": symbol, "shielding": shielding}
        for file in files
        for found in api.shieldings(file, level=level)
        for atom, symbol, shielding in found.shieldings
    ]
    output.print_rows(rows, form)
