"""The command that finds stored compounds."""

from typing import TYPE_CHECKING, Annotated

import typer

import shiftdb
from shiftdb.cli import console, output
from shiftdb.cli.curating import Sources
from shiftdb.cli.inputs import peaks_from
from shiftdb.cli.options import Db, Format, Nuclei, Output, Solvent
from shiftdb.cli.structures import structures_from

if TYPE_CHECKING:
    pass

app = typer.Typer()

_WITH_SPECTRA = 200  # by judgement: of more hits, the spectra take longer than the search


@app.command()
def search(
    peaks: Annotated[
        str | None, typer.Option(metavar="TEXT_OR_FILE", help="A list, or a raw 13C.")
    ] = None,
    peaks_1h: Annotated[str | None, typer.Option("--peaks-1h", help="Unlabelled 1H peaks.")] = None,
    hsqc: Annotated[str | None, typer.Option(metavar="TEXT_OR_FILE", help="Cross peaks.")] = None,
    partial: Annotated[bool, typer.Option("--partial", help="The peaks are only some.")] = False,
    mixture: Annotated[
        bool, typer.Option("--mixture", help="The peaks are of several compounds.")
    ] = False,
    substructure: Annotated[str | None, typer.Option(help="SMARTS; [C:1] marks an atom.")] = None,
    similar: Annotated[str | None, typer.Option(metavar="STRUCTURE", help="By Tanimoto.")] = None,
    formula: Annotated[str | None, typer.Option(help="Such as C9H8O4.")] = None,
    name: Annotated[str | None, typer.Option(help="Part of a name or synonym.")] = None,
    text: Annotated[str | None, typer.Option(help="Part of any field, or FIELD=PART.")] = None,
    identifier: Annotated[str | None, typer.Option("--id", help="Source id or InChIKey.")] = None,
    hose: Annotated[str | None, typer.Option(help="A HOSE code of any radius.")] = None,
    nucleus: Nuclei = None,
    solvent: Solvent = None,
    source: Sources = None,
    spectra: Annotated[
        bool | None,
        typer.Option(
            "--spectra/--no-spectra",
            help=f"In JSON, each hit's spectra. Default: up to {_WITH_SPECTRA} hits.",
        ),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-k", min=1, help="Default: 20 if ranked, else all.")
    ] = None,
    form: Output = Format.table,
    db: Db = None,
) -> None:
    """Find stored compounds. All criteria can be combined."""
    with shiftdb.open(db) as database:
        hits = database.search(
            peaks_from(peaks),
            peaks_1h=peaks_from(peaks_1h),
            hsqc=peaks_from(hsqc),
            partial=partial,
            mixture=mixture,
            substructure=substructure,
            similar=structures_from([similar])[0] if similar else None,
            formula=formula,
            name=name,
            identifier=identifier,
            hose=hose,
            text=text,
            nucleus=nucleus,
            solvent=solvent,
            source=source,
            limit=limit,
        )
        spectra = len(hits) <= _WITH_SPECTRA if spectra is None else spectra
        rows = [hit.to_dict(spectra) for hit in hits] if form == Format.json else hits.rows()
    if hits.peaks:
        from shiftdb.cli.reading import reading_of

        for line in reading_of(hits.peaks):
            console.note(line)
    if form == Format.table and all(hit.status == "accepted" for hit in hits):
        rows = [row | {"status": None} for row in rows]
    output.print_rows(rows, form)
    if form == Format.table and (spread := hits.percentiles()):
        print()
        output.print_table(spread)
    output.print_notice() if hits else console.note("Nothing was found.")
