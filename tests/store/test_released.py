"""A store that an earlier release wrote."""

import lzma
import os
from pathlib import Path

import pytest

import opwatch
from opwatch import examples

RUNS = ["86a7b3b3d3", "e20ad9cc07", "11356e5293", "ac6422b465", "c9af00144d", "82eaba27eb"]


@pytest.fixture
def released(store):
    store.path.write_bytes(lzma.decompress((Path(__file__).parents[1] / "data" / "store-v1.duckdb.xz").read_bytes()))
    return store


def test_version_1_opens_whole_and_takes_triage(released):
    assert list(released.runs()["run"]) == RUNS
    seconds = released.measurements()["seconds"]
    assert (len(seconds), seconds.sum()) == (108, pytest.approx(3.477086436185))
    [finding] = opwatch.check(released, "r3").findings["finding"]
    opwatch.triage(released, finding, "expected")
    assert opwatch.check(released, "r3").passed


def test_a_file_that_version_1_stored_is_still_known(released):
    [report] = opwatch.import_logs(released, examples.FOLDER / "slice-stand-in.txt")
    assert (report.stored, list(report.runs)) == (False, RUNS[-1:])


def test_version_1_is_read_unchanged_where_it_cannot_be_written(released, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # permissions do not bind root
    before = released.path.read_bytes()
    assert not opwatch.check(released, "r3").passed
    assert released.path.read_bytes() == before
