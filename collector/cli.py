"""`python -m collector`: time suites and write a run file for `opwatch import`."""

import argparse
import contextlib
import itertools
import json
import signal
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TextIO

from collector import matrix, session
from collector.errors import CollectorError


def main() -> int:
    arguments = _parser().parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(arguments)
    except CollectorError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, BrokenPipeError):
        return 2
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m collector", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all")
    add("-k", dest="keywords", action="append", default=[], metavar="WORDS", help="keep cases that hold every word")
    add("--list", action="store_true", help="print the cases' names and stop")
    add("--device", action="append", default=[], help="default: the CPU and any accelerator")
    add("--dtype", action="append", default=[], help="time this dtype in place of each suite's own")
    add("--threads", type=int, default=1, help="intra-op threads (default: 1)")
    add("--python", default=sys.executable, metavar="PATH", help="time the torch of this interpreter")
    add("--label", help="default: the time")
    add("--machine", help="default: the CPU model, cores and GPU")
    add("--branch", help="default: the CI's variables, else git")
    add("-o", "--output", metavar="FILE", help="the run file, or - for standard output (default: opwatch-TIME.jsonl)")
    return parser


def _run(arguments: argparse.Namespace) -> None:
    cases = matrix.select(arguments.suites, _split(arguments.dtype), arguments.keywords)
    if arguments.list:
        print("\n".join(case.name for case in cases), flush=True)
        return
    if arguments.threads < 1:
        raise CollectorError(f"--threads must be 1 or more, not {arguments.threads}.")
    plan = session.Plan(
        cases=cases,
        devices=_split(arguments.device),
        threads=arguments.threads,
        python=arguments.python,
        label=arguments.label,
        machine=arguments.machine,
        branch=arguments.branch,
    )
    path = arguments.output or f"opwatch-{datetime.now().astimezone():%Y%m%d-%H%M%S}.jsonl"
    with contextlib.closing(session.records(plan)) as records:
        header = next(records)  # before the file is made, so that a bad --device leaves none
        with _open(path) as output:
            for record in itertools.chain([header], records):
                print(json.dumps(record, separators=(",", ":")), file=output, flush=True)


def _split(values: list[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


@contextlib.contextmanager
def _open(path: str) -> Iterator[TextIO]:
    if path == "-":
        yield sys.stdout
        return
    try:
        with open(path, "x", encoding="utf-8") as output:
            print(f"Writing {path}. Store it, whole or partial, with: opwatch import {path}", file=sys.stderr)
            yield output
    except OSError as error:
        raise CollectorError(f"Cannot write {path}: {error.strerror}. Name another file with -o.") from None
