"""The supervisor's handle on one worker process."""

import contextlib
import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from collector.errors import CollectorError

LAUNCHER = Path(__file__).parent / "launch.py"


class Worker:
    """A started worker, with the `devices` and `environment` that it found."""

    def __init__(self, python: str, devices: list[str], threads: int) -> None:
        self._python = python
        self._start = {"devices": devices, "threads": threads}

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as cleanup:
            self._stderr = cleanup.enter_context(tempfile.TemporaryFile("w+", errors="replace"))
            try:
                self._process = subprocess.Popen(
                    [self._python, str(LAUNCHER), "worker"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._stderr,
                    text=True,
                    errors="replace",
                )
            except OSError as error:
                raise CollectorError(
                    f"Cannot start {self._python}: {error.strerror}. "
                    "Give --python the path of an interpreter, such as venv/bin/python."
                ) from None
            cleanup.callback(self._stop)
            reply = self._ask({"start": self._start})
            if "error" in reply:
                raise CollectorError(self._explain_failed_start(reply["error"]))
            self.devices: list[str] = reply["devices"]
            self.environment: dict[str, Any] = reply["environment"]
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._cleanup.close()

    def measure(self, **case: object) -> dict[str, Any]:
        """`calls` and `seconds`, or an `error`."""
        return self._ask({"measure": case})

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def _ask(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(request) + "\n")
            self._process.stdin.flush()
        for line in self._process.stdout:
            if line.startswith('{"reply"'):
                reply: dict[str, Any] = json.loads(line)["reply"]
                return reply
            if line.strip():
                sys.stderr.write(line)
        return {"error": self._cause_of_death()}

    def _cause_of_death(self) -> str:
        status = self._process.wait()
        self._stderr.seek(0)
        last_words = self._stderr.read().strip().rpartition("\n")[2]
        how = f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"
        return f"the worker {how}" + (f": {last_words}" if last_words else "")

    def _explain_failed_start(self, error: str) -> str:
        if self.alive:
            return error
        return (
            f"Cannot time torch in {self._python}: {error}. "
            "Install torch there, or give --python an interpreter (3.9 or later) that has it."
        )

    def _stop(self) -> None:
        self._process.kill()
        self._process.communicate()
