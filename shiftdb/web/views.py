"""The routes that the web app's scripts ask. A question is posted, so that no log records it."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, Response
from fastapi.responses import HTMLResponse, JSONResponse

from shiftdb.web import questions
from shiftdb.web.authentication import Reader, curator_name
from shiftdb.web.pages import (
    Download,
    compound,
    evidence,
    findings,
    prediction,
    proposals,
    search,
    start,
    submission,
    verdict,
)
from shiftdb.web.pool import Workers
from shiftdb.web.requests import Body, File

router = APIRouter(prefix="/view", include_in_schema=False)


def _response(answer: object) -> Response:
    if isinstance(answer, Download):
        saved_as = {"Content-Disposition": f'attachment; filename="{answer.name}"'}
        return Response(answer.text, media_type="application/octet-stream", headers=saved_as)
    return HTMLResponse(answer) if isinstance(answer, str) else JSONResponse(answer)


def _add(
    name: str, question: type[Body], page: Callable[..., Any], *, for_curators: bool = False
) -> None:
    async def view(asked: question, workers: Workers) -> Response:  # type: ignore[valid-type]
        return _response(await workers.run(page, asked))

    guards = [Depends(curator_name)] if for_curators else []
    router.add_api_route(f"/{name}", view, methods=["POST"], dependencies=guards)


_add("start", questions.Start, start.destination)
_add("file", File, start.file)
_add("molfile", questions.Start, start.molfile)
_add("predict", questions.Predict, prediction.predict)
_add("drawings", questions.Drawings, evidence.drawings)
_add("evidence", questions.MoreEvidence, evidence.more)
_add("verify", questions.Verify, verdict.verify)
_add("review", questions.Review, verdict.review)
_add("search", questions.Search, search.search)
_add("findings", questions.Findings, findings.findings, for_curators=True)
_add("history", Body, findings.history, for_curators=True)
_add("submit", questions.Submit, submission.preview, for_curators=True)


@router.post("/propose")
async def propose(asked: questions.Propose, workers: Workers) -> Response:
    seconds = workers.pool.settings.search_seconds
    return _response(await workers.run(proposals.propose, asked, seconds))


@router.post("/compound")
async def stored(asked: questions.Compound, caller: Reader, workers: Workers) -> Response:
    return _response(await workers.run(compound.compound, asked, caller.curator is not None))
