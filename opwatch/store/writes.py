"""Adds runs to the store, each once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from opwatch.store import rows
from opwatch.store.connection import reading, writing
from opwatch.store.rows import Source
from parsers.errors import OpwatchError


@dataclass
class Earlier:
    """A source's runs, id -> label, by what the store knew of them."""

    places: list[int] = field(default_factory=list)  # of those that it did not have
    added: dict[str, str] = field(default_factory=dict)
    measured: int = 0  # in those
    had: dict[str, str] = field(default_factory=dict)
    other_options: dict[str, str] = field(default_factory=dict)  # from the same bytes


class Prepared:
    """Sources as tables, which are made before the store's lock is taken."""

    def __init__(self, sources: Sequence[Source]) -> None:
        series = rows.Series()
        try:
            with ThreadPoolExecutor(1) as aside:  # zlib lets other threads run
                packing = aside.submit(lambda: list(map(rows.of_source, sources)))
                self.measurements = [rows.of_measurements(source, series) for source in sources]
                self.runs = list(map(rows.of_runs, sources))
                self.series, self.sources = series.table(), packing.result()
        except (UnicodeError, pa.ArrowException, OverflowError) as error:
            raise OpwatchError(f"A log holds text or a number that cannot be stored: {str(error)[:80]}.") from None


def add(path: Path, sources: Sequence[Source]) -> list[Earlier]:
    """Store the sources in one transaction."""
    prepared = Prepared(sources)
    with writing(path) as connection:
        found = _against_store(connection, sources)
        insert(connection, prepared, [earlier.places for earlier in found])
    return found


def preview(path: Path, sources: Sequence[Source]) -> list[Earlier]:
    with reading(path) as connection:
        return _against_store(connection, sources)


def _against_store(connection: duckdb.DuckDBPyConnection, sources: Sequence[Source]) -> list[Earlier]:
    keys = [key for source in sources for key in (source.sha256, *source.run_ids, *filter(None, source.fingerprints))]
    connection.register("wanted", pa.table({"key": keys}))
    stored = connection.execute(
        """SELECT run, label, source, place, fingerprint, sha256, held FROM runs JOIN sources USING (source)
           WHERE sha256 IN (FROM wanted) OR run IN (FROM wanted) OR fingerprint IN (FROM wanted) ORDER BY number"""
    ).fetchall()
    known: dict[object, tuple[str, str]] = {}
    by_bytes: dict[str, list[tuple[str, str, str, int]]] = {}

    def note(run: str, label: str, source: str, place: int, fingerprint: str | None, sha256: str, held: int) -> None:
        known.update(dict.fromkeys(filter(None, [run, (source, place), fingerprint]), (run, label)))
        by_bytes.setdefault(sha256, []).append((run, label, source, held))

    for row in stored:
        note(*row)
    found = []
    for source in sources:
        same_bytes, earlier = by_bytes.get(source.sha256, []), Earlier()
        # Another version of opwatch may have divided it otherwise. Only `runs reparse` changes that.
        earlier.had = {
            run: label for run, label, origin, held in same_bytes if origin == source.id and held != len(source.run_ids)
        }
        for place, (run_id, fingerprint) in enumerate(
            [] if earlier.had else zip(source.run_ids, source.fingerprints, strict=True)
        ):
            if twin := known.get(run_id) or known.get((source.id, place)) or known.get(fingerprint):
                earlier.had[twin[0]] = twin[1]
            else:
                earlier.places.append(place)
                earlier.added[run_id] = str(source.log.runs[place].label)
                earlier.measured += source.measured(place)
        earlier.other_options = {run: label for run, label, _, _ in same_bytes if run not in earlier.had}
        for place, (run_id, label) in zip(earlier.places, earlier.added.items(), strict=True):
            note(run_id, label, source.id, place, source.fingerprints[place], source.sha256, len(source.run_ids))
        found.append(earlier)
    return found


def insert(connection: duckdb.DuckDBPyConnection, prepared: Prepared, chosen: Sequence[Sequence[int]]) -> None:
    """`chosen` has the places of each source's runs to store. A run that has a number keeps it."""
    if not any(chosen):
        return
    [(last,)] = connection.execute("SELECT coalesce(max(number), 0) FROM runs").fetchall()
    last = max([last, *(run.get("number", 0) for runs in prepared.runs for run in runs)])
    series = _series_numbers(connection, prepared.series)
    runs: list[dict[str, Any]] = []
    measurements = []
    for places, own_runs, table in zip(chosen, prepared.runs, prepared.measurements, strict=True):
        numbers = np.zeros(len(own_runs), np.int32)
        for place in places:
            runs.append({"number": last + len(runs) + 1} | own_runs[place])
            numbers[place] = runs[-1]["number"]
        of_rows = numbers[table["run"].to_numpy()]
        table = table.set_column(0, "run", [of_rows])
        table = table.set_column(table.column_names.index("series"), "series", [series[table["series"].to_numpy()]])
        measurements.append(table if of_rows.all() else table.filter(of_rows > 0))
    connection.register(
        "new_sources",
        pa.Table.from_pylist([row for row, places in zip(prepared.sources, chosen, strict=True) if places]),
    )
    connection.register("new_runs", pa.Table.from_pylist(runs))
    connection.register("new_measurements", pa.concat_tables(measurements))
    connection.execute(
        """INSERT INTO sources BY NAME FROM new_sources WHERE source NOT IN (SELECT source FROM sources);
           INSERT INTO runs BY NAME FROM new_runs;
           INSERT INTO measurements BY NAME FROM new_measurements;
           UPDATE opwatch SET revision = revision + 1"""
    )


def _series_numbers(connection: duckdb.DuckDBPyConnection, series: pa.Table) -> np.ndarray[Any, Any]:
    """The store's number for each, once the new ones are added."""
    connection.register("new_series", series)
    found = connection.execute(
        """INSERT INTO series BY NAME
               SELECT * REPLACE (
                   row_number() OVER (ORDER BY number) + (SELECT coalesce(max(number), 0) FROM series) AS number
               )
               FROM new_series WHERE key NOT IN (SELECT key FROM series)
               QUALIFY row_number() OVER (PARTITION BY key ORDER BY number) = 1;
           SELECT s.number FROM new_series n JOIN series s USING (key) ORDER BY n.number"""
    ).fetchnumpy()
    return np.asarray(found["number"], np.int32)
