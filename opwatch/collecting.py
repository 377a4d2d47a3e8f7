"""Runs the collector as a subprocess, and stores its run file."""

import contextlib
import json
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from opwatch.importing import Imported, import_logs
from opwatch.store import Store
from parsers.errors import OpwatchError

COLLECTOR = Path(__file__).parents[1] / "collector"
# By its path, not with -m, which would run a user's own collector.py.
COMMAND = [sys.executable, str(COLLECTOR / "launch.py"), "cli"]

Progress = Callable[[float, str], None]  # the share that is done, and the case's name


def command_line(suites: Sequence[str], flags: Mapping[str, object], lockstep: bool = False) -> list[str]:
    """For `collect`, or for `list_cases` with the flag `list`. A value may be a list, or None to leave it out."""
    words = ["ab"] * lockstep
    for name, given in flags.items():
        flag = f"-{name}" if len(name) == 1 else f"--{name}"
        values = given if isinstance(given, list) else [given] * bool(given)
        words += [flag if value is True else f"{flag}={value}" for value in values]
    return [*words, "--output=-", "--", *suites]


def list_cases(arguments: Sequence[str], warn: Callable[[str], None]) -> list[str]:
    result = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        raise OpwatchError(result.stderr.strip().removeprefix("error: "))
    for line in result.stderr.splitlines():
        warn(line.removeprefix("warning: "))
    return result.stdout.splitlines()


def built_in_suites() -> list[str]:
    return sorted(file.stem for file in (COLLECTOR / "suites").glob("*.toml"))


def collect(
    store: Store,
    arguments: Sequence[str],
    progress: Progress,
    warn: Callable[[str], None],
    started: Callable[[subprocess.Popen[str]], None] = lambda process: None,
) -> tuple[Imported, bool]:
    """What was stored, and whether the run finished. Ctrl-C, or ending the process, keeps what it has so far."""
    store.runs()  # a store that cannot be used should say so now, not after the run
    path, finished = record(store.path.parent, arguments, progress, warn, started)
    return store_run_file(store, path), finished


def record(
    folder: Path,
    arguments: Sequence[str],
    progress: Progress,
    warn: Callable[[str], None],
    started: Callable[[subprocess.Popen[str]], None] = lambda process: None,
) -> tuple[Path, bool]:
    """A new run file in `folder`, and whether the run finished."""
    with _run_file(folder) as run_file, _collector(arguments) as process:
        assert process.stdout
        started(process)
        finished, results, messages = _follow(process.stdout, run_file, progress, warn)
    path = Path(run_file.name)
    if not results:
        path.unlink()
        raise OpwatchError("\n".join(messages).removeprefix("error: ") or "Stopped before anything was measured.")
    for message in messages:
        warn(message)
    return path, finished


def store_run_file(store: Store, path: Path) -> Imported:
    """The file is removed once the store has it, and not before."""
    try:
        [imported] = import_logs(store, path)
    except OpwatchError as error:
        raise OpwatchError(f"{error}\nThe run is kept. Store it later with: opwatch import {path}") from None
    path.unlink()
    return imported


def _run_file(folder: Path) -> IO[str]:
    """Written as it goes, so that it outlives even a killed command."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.NamedTemporaryFile(
            "w", buffering=1, encoding="utf-8", dir=folder, prefix="run-", suffix=".jsonl", delete=False
        )
    except OSError as error:
        raise OpwatchError(f"Cannot write in {folder}: {error.strerror}. Choose another store with --db.") from None


@contextlib.contextmanager
def _collector(arguments: Sequence[str]) -> Iterator[subprocess.Popen[str]]:
    """In its own session, so that a signal reaches it once, from here, and its last lines are still read."""
    with subprocess.Popen(
        [*COMMAND, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        caught = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        handlers = {number: signal.signal(number, lambda *_: process.terminate()) for number in caught}
        try:
            yield process
        finally:
            process.terminate()
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _follow(
    lines: IO[str], run_file: IO[str], progress: Progress, warn: Callable[[str], None]
) -> tuple[bool, bool, list[str]]:
    """Copy the records to the run file. Returns whether it ended, whether it has a result, and any other output."""
    finished, has_results, messages = False, False, []
    for line in lines:
        if line.startswith("warning: "):
            warn(line.strip().removeprefix("warning: "))
        elif step := re.fullmatch(r"progress: ([0-9.]+) .(.*).\n", line):
            progress(float(step[1]), step[2])
        elif not (line.startswith(('{"opwatch_run"', '{"type"')) and line.endswith("}\n")):
            messages.append(line.rstrip())
        else:
            run_file.write(line)
            if line.startswith('{"type":"warning"'):
                warn(json.loads(line)["text"])
            has_results |= line.startswith(('{"type":"samples"', '{"type":"failure"'))
            finished |= line.startswith('{"type":"end"')
    return finished, has_results, messages
