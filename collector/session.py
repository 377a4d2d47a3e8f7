"""One collection: every case is timed in every round, and each round has a fresh worker.

A process's memory layout and a busy spell each move a case's time by more than most regressions.
Rounds give every case several processes and several moments, so the verdicts can tell these apart.
"""

import itertools
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from collector import checkout
from collector.matrix import Case
from collector.process import Worker

RUN_FILE_VERSION = 1
ROUNDS = 4
VISITS = 4  # to a case in a round, while it has time left
CASE_SECONDS_A_ROUND = 0.03

Record = dict[str, Any]


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    devices: list[str]  # empty: the CPU and any accelerator
    threads: int
    python: str
    label: str | None
    machine: str | None
    branch: str | None


def records(plan: Plan) -> Generator[Record]:
    """The lines of the run file, as they are measured. Only a finished run has an `end` line."""
    with Worker(plan.python, plan.devices, plan.threads) as probe:
        jobs = list(itertools.product(probe.devices, plan.cases))
    _warn_about_threads(plan.threads)
    yield {
        "opwatch_run": RUN_FILE_VERSION,
        "label": plan.label,
        "time": datetime.now(UTC).isoformat(),
        "machine": plan.machine,
        **checkout.describe(plan.branch),
        "settings": {"mode": "eager", "threads": plan.threads},
        "environment": probe.environment,
        "cases": len(jobs),
        "rounds": ROUNDS,
    }
    for number, (device, case) in enumerate(jobs):
        yield {"type": "case", "case": number, "device": device, **asdict(case)}
    yield from _rounds(plan, jobs)
    yield {"type": "end"}


def _rounds(plan: Plan, jobs: list[tuple[str, Case]]) -> Iterator[Record]:
    failed: set[int] = set()
    processes = itertools.count()
    for round_number in range(ROUNDS):
        # Shuffled, so that a busy spell does not look like a region of neighbouring shapes.
        waiting = list(range(len(jobs))) * VISITS
        random.Random(round_number).shuffle(waiting)
        spent: dict[int, float] = defaultdict(float)
        while waiting := [number for number in waiting if number not in failed]:
            process = next(processes)
            with Worker(plan.python, plan.devices, plan.threads) as worker:
                while waiting:
                    number = waiting.pop()
                    if number in failed or spent[number] > CASE_SECONDS_A_ROUND:
                        continue
                    device, case = jobs[number]
                    started = time.monotonic()
                    reply = worker.measure(
                        op=case.op, direction=case.direction, dtype=case.dtype, device=device, params=case.params
                    )
                    spent[number] += time.monotonic() - started
                    where = {"case": number, "round": round_number, "process": process}
                    if "error" not in reply:
                        yield {"type": "samples", **where, **reply}
                        continue
                    failed.add(number)
                    yield {"type": "failure", **where, "reason": reply["error"]}
                    if not worker.alive or device != "cpu":  # a GPU error can poison every later call
                        break


def _warn_about_threads(threads: int) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    idle = max(0.0, cores - os.getloadavg()[0]) if hasattr(os, "getloadavg") else cores
    if threads > max(1, round(idle)):
        print(
            f"warning: --threads {threads} with about {idle:.1f} of {cores} cores idle. "
            "Threads that wait for a core can make a small op a hundred times slower.",
            file=sys.stderr,
        )
