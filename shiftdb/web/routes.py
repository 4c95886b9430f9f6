"""The JSON routes that read: each is one library call."""

from collections.abc import Callable
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Path, Response

from shiftdb.api import Database
from shiftdb.nmr.credit import NMRSHIFTDB2_NOTICE
from shiftdb.nmr.results import Row
from shiftdb.web import record_responses, requests, responses
from shiftdb.web.pool import Turn, Workers

FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": responses.Error, "description": meaning}
    for status, meaning in {
        400: "The body cannot be decoded.",
        401: "The token, or the curator's password, is missing or wrong.",
        403: "The request is not on loopback, is from another site, or needs curators.",
        409: "The database lacks the record, the data or the model for this.",
        422: "The input cannot be used, or its answer takes too long.",
        429: "There were too many wrong passwords.",
        503: "The database cannot be reached, or the service is busy.",
    }.items()
}
FAILURES[413] = {"description": "The body is too large."}
router = APIRouter(responses=FAILURES)


@router.post("/predict", response_model=responses.OnePrediction)
async def predict(body: requests.Predict, workers: Workers) -> Response:
    """Shifts with 90% intervals, the measured atoms behind them, and on request couplings."""
    return await _answer(workers, _call, Database.predict, body)


@router.post("/predict-many", response_model=responses.Predictions)
async def predict_many(body: requests.PredictMany, workers: Workers) -> Response:
    """Predictions in input order. A bad structure gives an error in its place."""
    return await _answer(workers, _listed, Database.predict_many, body, "results")


@router.post("/simulate", response_model=responses.Simulation)
async def simulate(body: requests.Simulate, workers: Workers) -> Response:
    """The predicted spectra as journal text and as a picture, and the 1H spectrum as JCAMP-DX."""
    return await _answer(workers, _simulate, body)


@router.post("/neighbours", response_model=responses.Neighbours)
async def neighbours(body: requests.Neighbours, workers: Workers) -> Response:
    """The stored environments nearest to one atom."""
    return await _answer(workers, _listed, Database.neighbours, body, "neighbours")


@router.post("/peaks", response_model=responses.ReadPeaks)
async def peaks(body: requests.WithPeaks, workers: Workers) -> Response:
    """What is read from a paragraph, a table or a raw spectrum."""
    return await _answer(workers, _peaks, body)


@router.post("/verify", response_model=responses.Verdict)
async def verify(body: requests.Verify, workers: Workers) -> Response:
    """A verdict on each candidate, with its reasons, its probability and its assignment."""
    return await _answer(workers, _verify, body)


@router.post("/propose", response_model=responses.Proposals)
async def propose(body: requests.Propose, workers: Workers) -> Response:
    """Structures that fit a spectrum, from a wrong structure or from a formula."""
    body.seconds = min(body.seconds, workers.pool.settings.search_seconds)
    return await _answer(workers, _call, Database.propose, body)


@router.post("/search", response_model=responses.Hits)
async def search(body: requests.Search, workers: Workers) -> Response:
    """Stored compounds that meet every criterion, best first."""
    return await _answer(workers, _search, body)


@router.post("/compound", response_model=record_responses.Compound)
async def compound(body: requests.Compound, workers: Workers) -> Response:
    """Everything that is stored about one compound: records, spectra, findings and history."""
    return await _answer(workers, _call, Database.get, body)


@router.get("/spectra/{spectrum_id}", response_model=record_responses.OneSpectrum)
async def spectrum(spectrum_id: Annotated[requests.Id, Path()], workers: Workers) -> Response:
    """One stored spectrum, as evidence and hits name it."""
    return await _answer(workers, _spectrum, spectrum_id)


@router.get("/sources", response_model=record_responses.Sources)
async def sources(workers: Workers) -> Row:
    """The collections that the caller may see."""
    return {"sources": await workers.run(Database.sources)}


async def _answer(workers: Turn, job: Callable[..., Row], *arguments: object) -> Response:
    return Response(await workers.run(_as_json, job, arguments), media_type="application/json")


def _as_json(db: Database, job: Callable[..., Row], arguments: tuple[object, ...]) -> bytes:
    return orjson.dumps(job(db, *arguments) | {"notice": NMRSHIFTDB2_NOTICE})


def _call(db: Database, method: Callable[..., Any], body: requests.Body) -> Row:
    row: Row = method(db, **body.arguments()).to_dict()
    return row


def _listed(db: Database, method: Callable[..., Any], body: requests.Body, name: str) -> Row:
    return {name: [one.to_dict() for one in method(db, **body.arguments())]}


def _simulate(db: Database, body: requests.Simulate) -> Row:
    prediction = db.predict(body.structure, solvent=body.solvent, mhz=body.mhz, couplings=True)
    jcamp = prediction.simulate().jcamp()
    return {"paragraph": prediction.paragraph(), "svg": str(prediction.svg()), "jcamp": jcamp}


def _peaks(_: Database, body: requests.WithPeaks) -> Row:
    return body.sample().to_dict()


def _verify(db: Database, body: requests.Verify) -> Row:
    arguments = body.arguments()
    with_report = arguments.pop("report")
    # Without evidence, a verdict does not name the isomer that fits better.
    verdict = db.verify(**arguments, evidence=3 if with_report else 1)
    return verdict.to_dict() | ({"report": verdict.html()} if with_report else {})


def _search(db: Database, body: requests.Search) -> Row:
    arguments = body.arguments()
    arguments["limit"] += body.offset
    offset, spectra = arguments.pop("offset"), arguments.pop("spectra")
    hits = db.search(**arguments)
    del hits[:offset]
    return hits.to_dict(spectra)


def _spectrum(db: Database, spectrum_id: int) -> Row:
    return db.get_spectrum(spectrum_id).to_dict()
