"""Runs the collector as a subprocess, and stores its run file."""

import contextlib
import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

from opwatch.importing import Imported, import_logs
from opwatch.store import Store
from parsers.errors import OpwatchError

# By its path, not with -m, which would run a user's own collector.py.
COMMAND = [sys.executable, str(Path(__file__).parents[1] / "collector" / "launch.py"), "cli"]

Progress = Callable[[int, int, str], None]  # steps done, steps in all, the case's name


def list_cases(arguments: Sequence[str]) -> list[str]:
    result = subprocess.run([*COMMAND, "--list", *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        raise OpwatchError(result.stderr.strip().removeprefix("error: "))
    return result.stdout.splitlines()


def collect(
    store: Store, arguments: Sequence[str], progress: Progress, warn: Callable[[str], None]
) -> tuple[Imported, bool]:
    """What was stored, and whether the run finished. Ctrl-C ends it early and keeps what it has."""
    store.runs()  # a store that cannot be used should say so now, not after the run
    with _run_file(store) as run_file, _collector(arguments) as process:
        assert process.stdout
        finished, results, messages = _follow(process.stdout, run_file, progress, warn)
    path = Path(run_file.name)
    if not results:
        path.unlink()
        raise OpwatchError("\n".join(messages).removeprefix("error: ") or "Stopped before anything was measured.")
    for message in messages:
        warn(message)
    try:
        [imported] = import_logs(store, path)
    except OpwatchError as error:
        raise OpwatchError(f"{error}\nThe run is kept. Store it later with: opwatch import {path}") from None
    path.unlink()
    return imported, finished


def _run_file(store: Store) -> IO[str]:
    """Beside the store and written as it goes, so that it outlives even a killed command."""
    try:
        store.path.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.NamedTemporaryFile(
            "w", buffering=1, encoding="utf-8", dir=store.path.parent, prefix="run-", suffix=".jsonl", delete=False
        )
    except OSError as error:
        raise OpwatchError(
            f"Cannot write in {store.path.parent}: {error.strerror}. Choose another store with --db."
        ) from None


@contextlib.contextmanager
def _collector(arguments: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    """In its own session, so that a signal reaches it once, from here, and its last lines are still read."""
    with subprocess.Popen(
        [*COMMAND, "--output=-", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        handlers = {
            number: signal.signal(number, lambda *_: process.terminate()) for number in (signal.SIGINT, signal.SIGTERM)
        }
        try:
            yield process
        finally:
            process.terminate()
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _follow(
    lines: IO[str], run_file: IO[str], progress: Progress, warn: Callable[[str], None]
) -> tuple[bool, int, list[str]]:
    """Copy the records to the run file. Returns whether it ended, its count of results, and any other output."""
    names: dict[int, str] = {}
    done: set[tuple[int, int]] = set()
    rounds, finished, messages = 0, False, []
    for line in lines:
        if line.startswith("warning: "):
            warn(line.strip().removeprefix("warning: "))
        elif not (line.startswith(('{"opwatch_run"', '{"type"')) and line.endswith("}\n")):
            messages.append(line.rstrip())
        else:
            run_file.write(line)
            match json.loads(line):
                case {"opwatch_run": _, "rounds": planned}:
                    rounds = planned
                case {"type": "case", "case": case, "name": name}:
                    names[case] = name
                case {"type": kind, "case": case, "round": first}:
                    done.update((case, n) for n in range(first, rounds if kind == "failure" else first + 1))
                    progress(len(done), len(names) * rounds, names[case])
                case {"type": "end"}:
                    finished = True
    return finished, len(done), messages
