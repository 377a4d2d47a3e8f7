"""The collector with real workers and real torch."""

import json
import sys

import pytest
import torch

import opwatch
from collector import matrix, session
from collector.process import Worker
from opwatch import examples

LEGACY_LOGS = {
    "embedding": ("embedding-cpu-cuda.txt", 24),
    "embedding-backward": ("embedding-backward-miopen.txt", 60),
    "gemm": ("gemm-stand-in.txt", 292),
    "cat": ("cat-stand-in.txt", 98),
    "slice": ("slice-stand-in.txt", 6),
}


@pytest.fixture
def collect(load, monkeypatch):
    monkeypatch.setattr(session, "ROUNDS", 1)
    monkeypatch.setattr(session, "VISITS", 1)

    def collect(cases, devices=("cpu",)):
        plan = session.Plan(cases, list(devices), 1, sys.executable, "collected", machine=None, branch=None)
        return load("\n".join(map(json.dumps, session.records(plan))))

    return collect


def gemm(size):
    return matrix.Case(f"gemm/{size}", "gemm", "forward", "float32", {"M": size, "N": size, "K": size})


def cases(frame):
    return {(row.op, frozenset(row.params.items()), row.dtype, row.direction) for row in frame.itertuples()}


@pytest.mark.parametrize("suite", LEGACY_LOGS)
def test_every_imported_case_is_a_collected_case(store, collect, suite):
    file, distinct = LEGACY_LOGS[suite]
    opwatch.import_logs(store, examples.FOLDER / file)
    imported = cases(store.measurements())
    report = collect(matrix.select([suite], [], []))
    assert all("GB is free" in failure for failure in report.failures)  # a small machine may leave some out
    collected = cases(store.measurements().query("label == 'collected'")) | cases(store.failures())
    assert len(imported) == distinct
    assert imported <= collected


def test_a_case_that_fails_or_would_not_fit_is_recorded_and_the_run_goes_on(store, collect):
    broken = matrix.Case("cat/broken", "cat", "forward", "float32", {"inputs": 2, "shape": [2], "dim": 5})
    collect([gemm(10**6), broken, gemm(4)])
    too_big, failed = store.failures()["reason"]
    assert too_big.startswith("needs 12000.00 GB")
    assert failed.startswith("IndexError: Dimension out of range")
    assert list(store.measurements()["name"]) == ["gemm/4/cpu"]
    assert not store.runs()["partial"][0]


def test_a_worker_that_dies_costs_one_case(store, collect, monkeypatch):
    measure = Worker.measure

    def die_on_size_two(worker, **case):
        if case["params"]["M"] == 2:
            worker._process.kill()
        return measure(worker, **case)

    monkeypatch.setattr(Worker, "measure", die_on_size_two)
    collect(list(map(gemm, range(1, 6))))
    assert list(store.failures()["reason"]) == ["the worker was ended by a signal (Killed)"]
    assert len(store.measurements()) == 4


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_is_found_and_its_queued_work_is_waited_for(store, collect):
    collect([gemm(64), gemm(4096)], devices=[])
    small, large = store.measurements().query("device == 'cuda'")["seconds"]
    assert large > 10 * small  # without the wait, both would be the time of a launch
    assert store.runs()["environment"][0]["gpu"] == torch.cuda.get_device_name()
