"""The command that searches for the structure that a spectrum belongs to."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import shiftdb
from shiftdb.cli import console, output
from shiftdb.cli.files import write
from shiftdb.cli.inputs import Hsqc, Peaks1H, peaks_from
from shiftdb.cli.options import Db, Format, Jobs, Output, Plot, Solvent, Strict
from shiftdb.cli.structures import structures_from

if TYPE_CHECKING:
    from collections.abc import Iterable

    from shiftdb.nmr.results import Failure
    from shiftdb.propose.results import Proposals

app = typer.Typer()

_COLUMNS = ("id", "rank", "smiles", "dp5", "formula", "difference", "verdict", "reasons", "error")


@app.command()
def propose(
    peaks: Annotated[
        str | None,
        typer.Option(metavar="TEXT_OR_FILE", help="A paragraph, a list or a recorded spectrum."),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="STRUCTURE", help="The structure that was expected."),
    ] = None,
    formula: Annotated[str | None, typer.Option(help="Of the neutral molecule: C9H8O4.")] = None,
    peaks_1h: Peaks1H = None,
    hsqc: Hsqc = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="SMARTS", help="A known part; repeatable.")
    ] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar="SMARTS", help="A part it lacks; repeatable.")
    ] = None,
    cases: Annotated[
        Path | None, typer.Option(metavar="FILE.jsonl", help="A batch, answered in its order.")
    ] = None,
    solvent: Solvent = None,
    seconds: Annotated[float, typer.Option(help="Processor time for each case.")] = 20,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Exactly so many steps instead; repeatable results.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the random numbers.")] = 0,
    limit: Annotated[int, typer.Option(min=1, help="The most proposals for each case.")] = 10,
    plot: Plot = None,
    form: Output = Format.table,
    strict: Strict = False,
    jobs: Jobs = None,
    db: Db = None,
) -> None:
    """Search for structures that fit a spectrum, from a wrong structure or from a formula."""
    observed = peaks or peaks_1h or hsqc
    if cases and (observed or start or formula or require or forbid or plot):
        raise typer.BadParameter("--cases takes its peaks, structures and parts from the file")
    if not (cases or (observed and (start or formula))):
        raise typer.BadParameter("give --peaks with --from or --formula, or give --cases")
    options: dict[str, Any] = {"seconds": seconds, "steps": steps, "seed": seed, "limit": limit}
    with shiftdb.open(db, jobs=jobs) as database:
        results: Iterable[Proposals | Failure]
        if cases:
            results = database.propose_cases(cases, solvent=solvent, **options)
        else:
            with console.progress() as progress:
                found = database.propose(
                    peaks_from(peaks),
                    start=structures_from([start])[0] if start else None,
                    formula=formula,
                    peaks_1h=peaks_from(peaks_1h),
                    hsqc=peaks_from(hsqc),
                    solvent=solvent,
                    require=require or (),
                    forbid=forbid or (),
                    progress=progress,
                    **options,
                )
            results = [found]
            if plot:
                write(plot, found.svg())
        output.print_batch(results, "case", form, _COLUMNS, _print_proposals, strict=strict)


def _print_proposals(found: "Proposals") -> None:
    from shiftdb.cli.reading import reading_of

    lines = [f"Case {found.id}"] * bool(found.id) + reading_of(found.peaks)
    print(*map(console.printable, lines), "", sep="\n")
    one_formula = len({one.formula for one in found.candidates}) == 1
    output.print_table(
        [
            {"rank": rank, "probability": f"{one.dp5:.2f}"}
            | {"formula": None if one_formula else one.formula}
            | {"smiles": one.smiles, "difference": one.difference}
            for rank, one in enumerate(found.candidates, start=1)
        ]
    )
    reasons = [f"  - {text}" for one in found.candidates[:1] for text in one.candidate.reasons]
    effort = f"{found.tried:,} structures were tried; --seed {found.seed} --steps {found.steps}"
    lines = ["", found.summary, *reasons, f"{effort} repeats this.", ""]
    print(*map(console.printable, lines), sep="\n")
