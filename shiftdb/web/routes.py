"""The JSON routes: each is one library call."""

from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response

from shiftdb.api import Database
from shiftdb.records import NMRSHIFTDB2_NOTICE
from shiftdb.results import Row
from shiftdb.web import answers, questions


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


Db = Annotated[Database, Depends(_database)]

_FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": answers.Error, "description": meaning}
    for status, meaning in {
        400: "The body cannot be decoded.",
        401: "The token is missing or wrong.",
        403: "There is no token, and the request is not on loopback.",
        409: "The database lacks the data or the model for this.",
        422: "The input cannot be used.",
        503: "The database cannot be reached.",
    }.items()
}
router = APIRouter(responses=_FAILURES | {413: {"description": "The body is too large."}})


def _json(row: Row) -> Response:
    body = orjson.dumps(row | {"notice": NMRSHIFTDB2_NOTICE})
    return Response(body, media_type="application/json")


@router.post("/predict", response_model=answers.OnePrediction)
def predict(question: questions.Predict, db: Db) -> Response:
    """Shifts with 90% intervals, and the measured atoms behind them."""
    return _json(db.predict(**dict(question)).to_dict())


@router.post("/predict-many", response_model=answers.Predictions)
def predict_many(question: questions.PredictMany, db: Db) -> Response:
    """In input order. A bad structure gives an error in its place."""
    return _json({"results": [result.to_dict() for result in db.predict_many(**dict(question))]})


@router.post("/neighbours", response_model=answers.Neighbours)
def neighbours(question: questions.Neighbours, db: Db) -> Response:
    """The stored environments nearest to one atom."""
    return _json({"neighbours": [found.to_dict() for found in db.neighbours(**dict(question))]})


@router.post("/verify", response_model=answers.Verdict)
def verify(question: questions.Verify, db: Db) -> Response:
    """The probability that each candidate fits the peaks."""
    return _json(db.verify(**dict(question), evidence=0).to_dict())


@router.post("/search", response_model=answers.Hits)
def search(question: questions.Search, db: Db) -> Response:
    """Stored compounds that meet every criterion, best first."""
    return _json({"hits": [hit.to_dict() for hit in db.search(**dict(question))]})
