"""The page of the structures that a search proposes."""

from shiftdb.api import Database
from shiftdb.errors import InputError
from shiftdb.web import questions
from shiftdb.web.pages import render


def propose(db: Database, asked: questions.Propose, seconds: float) -> str:
    if not asked.has_peaks:
        raise InputError("give the peaks to search for: paste them, or drop a file")
    found = db.propose(
        asked.sample(),
        start=questions.structures_in(asked.structure, 1)[0] if asked.structure else None,
        formula=asked.formula,
        require=asked.require.split(),
        forbid=asked.forbid.split(),
        seconds=seconds,
        limit=questions.HITS_ON_PAGE,
    )
    return render("proposals.html", found=found)
