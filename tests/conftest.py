import itertools
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest

import opwatch
from benchmarks import recorded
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


@pytest.fixture
def load_runs(load):
    """Import runs of `mm/n:1` to `mm/n:12` with 1% noise, an hour apart and labelled r0, r1, ...

    Each run is a factor for every case, or {n: factor}, where None leaves the case out.
    """
    rng, hours = np.random.default_rng(0), itertools.count()

    def load_runs(*runs, cases=12, noise=0.01, machine="box", branch="main", **options):
        rows = ["run,time,machine,branch,commit,name,seconds"]
        for factors in runs:
            hour = next(hours)
            start = f"r{hour},{datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=hour)},{machine},{branch},c{hour}"
            every = dict.fromkeys(range(1, cases + 1), 1)
            for n, factor in (every | factors if isinstance(factors, dict) else dict.fromkeys(every, factors)).items():
                if factor:
                    rows.append(f"{start},mm/n:{n},{n * 1e-3 * factor * np.exp(rng.normal(0, noise))}")
        load("\n".join(rows), "runs.csv", **options)
        return f"r{hour}"

    return load_runs


@pytest.fixture
def load_recorded(load):
    """Import one of the recorded runs of the 482 cases. `edit(case, seconds)` changes each sample."""

    def load_recorded(number, edit=lambda case, seconds: seconds, header=None, **options):
        first, *records = map(json.loads, recorded.matrix_runs()[number].splitlines())
        cases = {r["case"]: SimpleNamespace(**r, **r["params"]) for r in records if r["type"] == "case"}
        for record in records:
            if record["type"] == "samples":
                record["seconds"] = [edit(cases[record["case"]], seconds) for seconds in record["seconds"]]
        header = header or {}
        first |= header | {"environment": first["environment"] | header.get("environment", {})}
        [run] = load("\n".join(map(json.dumps, [first, *records])), "run.jsonl", **options).runs
        return run

    return load_recorded
