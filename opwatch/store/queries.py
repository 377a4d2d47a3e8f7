"""Everything that reads the store."""

import functools
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from opwatch.store.connection import reading
from parsers import values
from parsers.records import Options

JOINED = "measurements m JOIN runs r ON r.number = m.run JOIN series s ON s.number = m.series"
IDENTITY = (
    "r.run, r.label, r.time, r.machine, m.name, s.op, s.params, s.direction, s.dtype, s.device, s.impl, s.settings"
)
IN_ORDER = "ORDER BY r.time, r.number, m.position"


def revision(path: Path) -> str:
    """Changes whenever the contents do: the key for any cache."""
    with reading(path) as connection:
        return str(connection.execute("SELECT concat(identity, '/', revision) FROM opwatch").fetchall()[0][0])


def runs(path: Path) -> pd.DataFrame:
    return _frame(
        path,
        """SELECT run, label, time, machine, branch, commit, dirty, partial, measured AS measurements,
                  failed AS failures, name AS source, format, imported, environment, assumed, skipped, warnings,
                  controls, peaks, lockstep, excluded
           FROM runs JOIN sources USING (source) ORDER BY time, number""",
        objects=["environment", "controls", "peaks"],
    )


def catalog(path: Path) -> pd.DataFrame:
    """What each run holds, without its shapes or times: enough to offer filters and pick defaults."""
    return _frame(
        path,
        f"""SELECT r.run, r.machine, s.op, s.direction, s.dtype, s.device, s.impl, count(*) AS measurements
            FROM {JOINED} WHERE m.seconds IS NOT NULL AND NOT r.excluded
            GROUP BY r.time, r.number, r.run, r.machine, s.op, s.direction, s.dtype, s.device, s.impl
            ORDER BY r.time, r.number, min(m.position)""",
    )


def measurements(
    path: Path,
    *,
    runs: Sequence[str] | None = None,
    op: str | None = None,
    case_id: str | None = None,
    newest_only: bool = False,
) -> pd.DataFrame:
    """`newest_only` keeps each series' last run on each machine."""
    where, parameters = _where(runs=runs, op=op, case_id=case_id)
    newest = (
        "AND NOT r.excluded " * (runs is None)
        + "QUALIFY rank() OVER (PARTITION BY m.series, r.machine ORDER BY r.time DESC, r.number DESC) = 1"
    )
    return _frame(
        path,
        f"""SELECT {IDENTITY}, m.seconds, m.samples, m.processes, m.resolution, m.context, m.layers, m.metrics,
                   m.assumed, s.case_id, s.key AS series, m.dispatch
            FROM {JOINED} WHERE m.seconds IS NOT NULL {where} {newest if newest_only else ""} {IN_ORDER}""",
        parameters,
        objects=["layers", "metrics", "assumed", "dispatch"],
    )


def samples(path: Path, runs: Sequence[str], series: Sequence[str], newest: int | None) -> dict[str, NDArray[Any]]:
    """Arrays with an entry a sample: run and series (as places in the arguments), seconds, process and resolution.

    `runs` come oldest first. With `newest`, older runs than that are read only for the series that those mostly lack.
    """
    first = max(0, len(runs) - newest) if newest else 0
    wanted = {"wanted_runs": runs, "wanted_series": series}
    with reading(path) as connection:
        for name, keys in wanted.items():
            connection.register(name, pa.table({"key": pa.array(keys, pa.string()), "place": np.arange(len(keys))}))
        older = f"""UNION ALL
            FROM cells WHERE run < {first} AND series NOT IN (
                SELECT series FROM recent GROUP BY series HAVING 2 * count(DISTINCT run) >= {newest})
            QUALIFY dense_rank() OVER (PARTITION BY series ORDER BY run DESC) <= {newest} / 2"""
        table = connection.sql(
            f"""WITH cells AS NOT MATERIALIZED (
                    SELECT wr.place AS run, ws.place AS series, m.samples, m.processes, m.resolution
                    FROM {JOINED} JOIN wanted_runs wr ON wr.key = r.run JOIN wanted_series ws ON ws.key = s.key
                    WHERE m.seconds IS NOT NULL),
                recent AS MATERIALIZED (FROM cells WHERE run >= {first})
                SELECT run, series, resolution, unnest(samples) AS seconds, coalesce(unnest(processes), 0) AS process
                FROM (FROM recent {older if first else ""})"""
        ).to_arrow_table()
    return {name: table[name].to_numpy() for name in table.column_names}


def failures(path: Path, *, runs: Sequence[str] | None = None) -> pd.DataFrame:
    where, parameters = _where(runs=runs)
    return _frame(
        path,
        f"SELECT {IDENTITY}, m.failure AS reason, s.case_id FROM {JOINED} "
        f"WHERE m.failure IS NOT NULL {where} {IN_ORDER}",
        parameters,
    )


def latest_before(path: Path, run: str) -> tuple[str, bool] | None:
    """The natural base for `run`: the latest before it with its series on its machine (True), else with its cases."""
    with reading(path) as connection:
        found = connection.execute(
            f"""WITH own AS (SELECT r.time, r.number, r.machine, m.series, s.case_id FROM {JOINED} WHERE r.run = ?)
                SELECT r.run, own.series = m.series AND own.machine IS NOT DISTINCT FROM r.machine AS same_history
                FROM {JOINED} JOIN own ON own.case_id = s.case_id
                WHERE (r.time, r.number) < (own.time, own.number) AND m.seconds IS NOT NULL AND NOT r.excluded
                ORDER BY same_history DESC, r.time DESC, r.number DESC
                LIMIT 1""",
            [run],
        ).fetchall()
    return (found[0][0], found[0][1]) if found else None


@dataclass(frozen=True)
class Kept:
    """The file that a run was read from."""

    id: str
    name: str
    content: bytes
    options: Options
    saved: datetime
    place: int  # the run's, among the file's


def source(path: Path, run: str) -> Kept:
    with reading(path) as connection:
        [(source_id, name, content, given, saved, companion, place)] = connection.execute(
            """SELECT source, name, content, options, saved, companion, place
               FROM runs JOIN sources USING (source) WHERE run = ?""",
            [run],
        ).fetchall()
    options = {key: values.from_json(value) for key, value in json.loads(given).items()}
    options_read = Options(**options, companion=zlib.decompress(companion) if companion else b"")  # type: ignore[arg-type]
    return Kept(source_id, name, zlib.decompress(content), options_read, saved.replace(tzinfo=UTC), place)


def _where(
    *, runs: Sequence[str] | None, op: str | None = None, case_id: str | None = None
) -> tuple[str, list[object]]:
    conditions = {
        "m.run IN (SELECT number FROM runs WHERE list_contains(?::VARCHAR[], run))": None
        if runs is None
        else list(runs),
        "s.op = ?": op,
        "s.case_id = ?": case_id,
    }
    used = {condition: value for condition, value in conditions.items() if value is not None}
    return "".join(f" AND {condition}" for condition in used), list(used.values())


def _frame(path: Path, sql: str, parameters: Sequence[object] = (), objects: Sequence[str] = ()) -> pd.DataFrame:
    """Lists come as lists, JSON as dicts, times in UTC, and unknown text as None."""
    with reading(path) as connection:
        table = connection.sql(sql, params=parameters).to_arrow_table()
    columns: dict[str, pd.Series[Any]] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name in ("time", "imported"):
            columns[name] = column.to_pandas().dt.tz_localize("UTC")
        elif name in ("seconds", "resolution", "measurements", "failures", "partial", "excluded"):
            columns[name] = column.to_pandas()
        elif name in ("params", "settings"):
            columns[name] = pd.Series([dict(_typed(text)) for text in column.to_pylist()], dtype=object)
        else:
            cells = column.to_pylist()
            cells = [cell and json.loads(cell) for cell in cells] if name in objects else cells
            columns[name] = pd.Series(cells, dtype=object)
    return pd.DataFrame(columns)


@functools.lru_cache(maxsize=1 << 14)
def _typed(text: str) -> dict[str, object]:
    return {key: values.from_json(value) for key, value in json.loads(text).items()}
