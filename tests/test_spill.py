"""Indexes that are built block by block, in files, are those built in memory."""

import json

import faiss
import numpy as np
import pytest
from helpers import EXAMPLES, chains, sql, write
from hypothesis import given
from hypothesis import strategies as st

import shiftdb
from shiftdb.index import ann, spill


def tiny_blocks(patch):
    patch.setattr(spill, "IN_MEMORY", 64)
    patch.setattr(spill, "BLOCK", 7)


@given(st.lists(st.integers(-1, 4), max_size=40))
def test_faiss_reads_the_lists_that_it_would_have_made(cells):
    generator, cells = np.random.default_rng(0), np.array(cells, np.int64)
    centres = generator.normal(size=(5, 8)).astype(np.float32)
    vectors = generator.normal(size=(len(cells), 8)).astype(np.float16)
    with pytest.MonkeyPatch.context() as patch:
        tiny_blocks(patch)
        ours = faiss.deserialize_index(ann.build(centres, vectors, cells))
    theirs = faiss.clone_index(ours)
    theirs.reset()
    labels = (cells >= 0).nonzero()[0]
    arrays = (vectors[labels].astype(np.float32), labels, cells[labels])
    theirs.add_core(len(labels), *map(faiss.swig_ptr, arrays))
    assert ours.ntotal == len(labels)
    assert np.array_equal(faiss.serialize_index(ours), faiss.serialize_index(theirs))


def test_small_blocks_give_the_same_files_after_each_kind_of_change(tmp_path, monkeypatch):
    def states(path):
        with shiftdb.open(path, jobs=1) as db:
            for change in (
                lambda: db.ingest(EXAMPLES, with_3d=False),
                lambda: db.ingest(write(tmp_path, *chains(5)), with_3d=False),
                lambda: sql(str(path), "UPDATE shift SET ppm = ppm + 1 WHERE id = 30"),
                lambda: sql(str(path), "UPDATE spectrum SET status = 'rejected' WHERE id = 3"),
            ):
                change()
                db.predict("CCO")
                files = sorted(tmp_path.glob(f"{path.name}.derived/1[3H]*.json"))
                assert len(files) == 4
                yield [json.loads(file.read_text())["checksums"] for file in files]

    monkeypatch.delenv("SHIFTDB_CACHE")
    whole = list(states(tmp_path / "whole.sqlite"))
    tiny_blocks(monkeypatch)
    assert list(states(tmp_path / "blocks.sqlite")) == whole
    assert len({str(state) for state in whole}) == 4
