"""Reads logs and stores them: the one way that a number enters the store."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePath

from opwatch.store import Store, writes
from opwatch.store.writes import Source
from parsers import read
from parsers.errors import OpwatchError
from parsers.records import Options

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Imported:
    """What was read from one file."""

    source: str
    format: str
    stored: bool  # False when the store had these bytes, with these options, already
    runs: dict[str, str]  # id -> label
    measurements: int
    failures: list[str]
    assumed: list[str]
    skipped: list[str]
    warnings: list[str]


def import_logs(
    store: Store,
    paths: StrPath | Iterable[StrPath],
    unit: str | None = None,
    format: str | None = None,
    label: str | None = None,
    machine: str | None = None,
    device: str | None = None,
    branch: str | None = None,
    commit: str | None = None,
) -> list[Imported]:
    """Store the logs in one transaction. If any cannot be read, raise OpwatchError and store none.

    `unit` and `device` apply where a log states none. `format` is found from the content unless given.
    """
    options = Options(unit, format, label, machine, device, branch, commit)
    read.check(options)
    sources, problems = [], []
    for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
        try:
            sources.append(read_file(Path(os.path.expanduser(path)), options))
        except OpwatchError as error:
            problems.append(str(error))
    if problems:
        raise OpwatchError("\n".join(problems) + ("\nNothing was stored, not even the other files." if sources else ""))
    return store_sources(store, sources)


def read_file(path: Path, options: Options) -> Source:
    try:
        content, saved = path.read_bytes(), datetime.fromtimestamp(path.stat().st_mtime, UTC)
    except IsADirectoryError:
        raise OpwatchError(f"{path}: this is a folder. Name the files in it, as in {path / '*'}.") from None
    except OSError as error:
        raise OpwatchError(f"{path}: {error.strerror}. Check the path.") from None
    return read_bytes(str(path), content, options, saved)


def read_bytes(name: str, content: bytes, options: Options, saved: datetime) -> Source:
    file = PurePath(name.encode(errors="replace").decode())  # a file's name need not be valid text
    try:
        return Source(file.name, content, options, read.read(content, options, file.stem, saved))
    except OpwatchError as error:
        raise OpwatchError(f"{file}: {error}") from None


def store_sources(store: Store, sources: Sequence[Source]) -> list[Imported]:
    found = writes.add(store.path, sources) if sources else []
    return [_with_history(summarise(source), earlier) for source, earlier in zip(sources, found, strict=True)]


def _with_history(report: Imported, earlier: writes.Earlier) -> Imported:
    if earlier.same_options:
        note = "the store has these bytes already. To store them again, give a --label"
        return replace(report, runs=earlier.same_options, warnings=[*report.warnings, note])
    others = ", ".join(f"{label} ({run})" for run, label in list(earlier.other_options.items())[:3])
    notes = [f"the same bytes are also stored with other options, as {others}"] if others else []
    return replace(report, stored=True, warnings=report.warnings + notes)


def summarise(source: Source) -> Imported:
    """What storing it would report."""
    measurements = [measurement for run in source.log.runs for measurement in run.measurements]
    return Imported(
        source=source.name,
        format=source.log.format,
        stored=False,
        runs={run_id: str(run.label) for run_id, run in zip(source.run_ids, source.log.runs, strict=True)},
        measurements=sum(bool(measurement.samples) for measurement in measurements),
        failures=[f"{measurement.name}: {measurement.failure}" for measurement in measurements if measurement.failure],
        assumed=writes.assumptions(source.log.runs),
        skipped=source.log.skipped,
        warnings=source.log.warnings,
    )
