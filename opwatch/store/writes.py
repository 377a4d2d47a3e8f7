"""Everything that writes the store."""

import hashlib
import json
import statistics
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from opwatch.store.connection import writing
from parsers.records import Log, Measurement, Options, Run, digest

RUN_ID_LENGTH = 10


@dataclass
class Source:
    """A file's bytes, and what was read from them."""

    name: str
    content: bytes
    options: Options
    log: Log

    @property
    def given_options(self) -> dict[str, str]:
        """Those not given are left out, so that a later, new option changes no source's id."""
        return {name: value for name, value in asdict(self.options).items() if value}

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def id(self) -> str:
        return digest(self.sha256, self.given_options)

    @cached_property
    def run_ids(self) -> list[str]:
        return [digest(self.id, position)[:RUN_ID_LENGTH] for position in range(len(self.log.runs))]


@dataclass(frozen=True)
class Earlier:
    """The runs, id -> label, that the store already had from a source's bytes."""

    same_options: dict[str, str]  # if there are any, the source was not stored again
    other_options: dict[str, str]


def add(path: Path, sources: Sequence[Source]) -> list[Earlier]:
    """Store the sources in one transaction."""
    tables = [_tables(source) for source in sources]  # before the lock is taken
    found = []
    with writing(path) as connection:
        for source, source_tables in zip(sources, tables, strict=True):
            rows = connection.execute(
                "SELECT source, run, label FROM runs JOIN sources USING (source) WHERE sha256 = ? ORDER BY number",
                [source.sha256],
            ).fetchall()
            same = {run: label for origin, run, label in rows if origin == source.id}
            found.append(Earlier(same, {run: label for _, run, label in rows if run not in same}))
            if not same:
                _insert(connection, source_tables)
                connection.execute("UPDATE opwatch SET revision = revision + 1")
    return found


def assumptions(runs: Sequence[Run]) -> list[str]:
    """What the runs do not state, in words."""
    measurements = [measurement for run in runs for measurement in run.measurements]
    counts = Counter(item for measurement in measurements for item in measurement.assumed.items())
    notes = [
        f"{what}: {value}" + (f" ({count} of {len(measurements)} measurements)" if count < len(measurements) else "")
        for (what, value), count in counts.items()
    ]
    return notes + list(dict.fromkeys(f"{what}: {value}" for run in runs for what, value in run.assumed.items()))


def _insert(connection: duckdb.DuckDBPyConnection, tables: dict[str, pa.Table]) -> None:
    for name, table in tables.items():
        connection.register(name, table)
    connection.execute(
        """INSERT INTO sources BY NAME FROM new_source;
           INSERT INTO runs BY NAME
               SELECT * REPLACE (number + (SELECT coalesce(max(number), 0) FROM runs) AS number) FROM new_runs;
           INSERT INTO series BY NAME
               SELECT * REPLACE (
                   row_number() OVER (ORDER BY number) + (SELECT coalesce(max(number), 0) FROM series) AS number
               )
               FROM new_series WHERE key NOT IN (SELECT key FROM series);
           INSERT INTO measurements BY NAME
               SELECT m.* REPLACE (r.number AS run, s.number AS series)
               FROM new_measurements m JOIN runs r ON r.run = m.run JOIN series s ON s.key = m.series
               ORDER BY r.number, m.position"""
    )


def _tables(source: Source) -> dict[str, pa.Table]:
    runs, measurements = [], []
    series: dict[object, dict[str, Any]] = {}
    for number, (run_id, run) in enumerate(zip(source.run_ids, source.log.runs, strict=True), 1):
        runs.append({"number": number, "run": run_id, "source": source.id, **_run_row(run)})
        for position, measurement in enumerate(run.measurements):
            if measurement.series not in series:
                series[measurement.series] = {"number": len(series), **_series_row(measurement)}
            place = {"run": run_id, "position": position, "series": series[measurement.series]["key"]}
            measurements.append(place | _measurement_row(measurement))
    source_row = {
        "source": source.id,
        "sha256": source.sha256,
        "name": source.name,
        "format": source.log.format,
        "options": json.dumps(source.given_options),
        "content": zlib.compress(source.content),
        "imported": datetime.now(UTC).replace(tzinfo=None),
        "skipped": source.log.skipped,
        "warnings": source.log.warnings,
    }
    rows = {
        "new_source": [source_row],
        "new_runs": runs,
        "new_series": list(series.values()),
        "new_measurements": measurements,
    }
    return {name: pa.Table.from_pylist(table) for name, table in rows.items()}


def _run_row(run: Run) -> dict[str, object]:
    assert run.time
    return {
        "label": run.label,
        "time": run.time.replace(tzinfo=None),
        "machine": run.machine,
        "branch": run.branch,
        "commit": run.commit,
        "dirty": run.dirty,
        "partial": run.partial,
        "measured": sum(bool(measurement.samples) for measurement in run.measurements),
        "failed": sum(bool(measurement.failure) for measurement in run.measurements),
        "environment": json.dumps(run.environment),
        "assumed": assumptions([run]),
        "controls": json.dumps(run.controls),
        "peaks": json.dumps(run.peaks),
        "lockstep": run.lockstep,
    }


def _series_row(measurement: Measurement) -> dict[str, object]:
    case = measurement.case
    return {
        "key": digest(*measurement.series),
        "case_id": case.id,
        "op": case.op,
        "direction": case.direction,
        "dtype": case.dtype,
        "params": json.dumps(case.params),
        "device": measurement.device,
        "impl": measurement.impl,
        "settings": json.dumps(measurement.settings),
    }


def _measurement_row(measurement: Measurement) -> dict[str, object]:
    return {
        "name": measurement.name,
        "context": measurement.context,
        "seconds": statistics.median(measurement.samples) if measurement.samples else None,
        "samples": measurement.samples,
        "processes": measurement.processes,
        "resolution": measurement.resolution,
        "layers": json.dumps(measurement.layers),
        "metrics": json.dumps(measurement.metrics),
        "assumed": json.dumps(measurement.assumed),
        "failure": measurement.failure,
        "dispatch": None if measurement.dispatch is None else json.dumps(measurement.dispatch),
    }
