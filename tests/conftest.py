import os
import subprocess
import sys
from datetime import UTC, datetime

import pytest

import opwatch
from parsers.read import read
from parsers.records import Options


@pytest.fixture
def store(tmp_path):
    return opwatch.Store(tmp_path / "store.duckdb")


@pytest.fixture
def parse():
    def parse(text, **options):
        content = text.encode() if isinstance(text, str) else text
        return read(content, Options(**options), "log", datetime(2026, 1, 1, tzinfo=UTC))

    return parse


@pytest.fixture
def load(store, tmp_path):
    """Import text as a file of the given name."""

    def load(text, name="log.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return opwatch.import_logs(store, [tmp_path / name], **options)[0]

    return load


@pytest.fixture
def load_times(load):
    """Import {name: seconds or samples} as one run."""

    def load_times(label, times, **options):
        rows = [f'"{name}",{s!r}' for name, ss in times.items() for s in (ss if isinstance(ss, list) else [ss])]
        return load("\n".join(["name,seconds", *rows]), f"{label}.csv", label=label, **options)

    return load_times


@pytest.fixture
def command(store, tmp_path):
    """Run `opwatch` as a user would, on the `store` fixture."""

    def command(*arguments, start_only=False, **environment):
        options = {
            "args": [sys.executable, "-P", "-m", "opwatch", *map(str, arguments)],
            "cwd": tmp_path,
            "env": os.environ | {"OPWATCH_DB": str(store.path)} | environment,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        return subprocess.Popen(**options) if start_only else subprocess.run(**options, timeout=180)

    return command
