"""The steps that every format's records go through before they are stored."""

import itertools
import math
from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime

from parsers import units, values
from parsers.records import Log, Measurement, Options, Run


def finish(log: Log, options: Options, stem: str, saved: datetime) -> None:
    """`stem` and `saved` are the file's name and time, for the runs that state none."""
    unusable = 0
    for run in log.runs:
        for measurement in run.measurements:
            unusable += _drop_unusable_numbers(measurement)
            if options.device and (measurement.device is None or measurement.assumed.pop("device", None)):
                measurement.device = values.device(options.device)
        run.measurements = _merge_repetitions([m for m in run.measurements if m.samples or m.failure])
        _keep_names_apart(run.measurements)
        run.machine = options.machine or run.machine
        run.branch, run.commit = options.branch or run.branch, options.commit or run.commit
    if unusable:
        log.skipped.append(f"{unusable} times that are zero, not finite or beyond belief")
    log.runs = [run for run in log.runs if run.measurements]
    _label(log.runs, options.label, stem)
    _date(log.runs, saved)


def _drop_unusable_numbers(measurement: Measurement) -> int:
    usable = list(map(units.is_time, measurement.samples))
    measurement.samples = list(itertools.compress(measurement.samples, usable))
    if measurement.processes:
        measurement.processes = list(itertools.compress(measurement.processes, usable))
    measurement.metrics = {name: value for name, value in measurement.metrics.items() if math.isfinite(value)}
    return usable.count(False)


def _merge_repetitions(measurements: list[Measurement]) -> list[Measurement]:
    merged: dict[object, Measurement] = {}
    for measurement in measurements:
        first = merged.setdefault((measurement.name, measurement.series), measurement)
        if first is not measurement:
            first.samples += measurement.samples
            first.processes = None
            first.resolution = max(first.resolution, measurement.resolution)
            first.failure = first.failure or measurement.failure
            first.metrics = measurement.metrics | first.metrics
    return list(merged.values())


def _keep_names_apart(measurements: list[Measurement]) -> None:
    """Two names that normalise alike differ in something unread, so the name joins their params."""
    alike = defaultdict(list)
    for measurement in measurements:
        alike[measurement.series, measurement.context].append(measurement)
    for group in alike.values():
        if len(group) == 1:
            continue
        seen: Counter[str] = Counter()
        for measurement in group:
            name = values.mask_addresses(measurement.name)
            seen[name] += 1
            mark = name if seen[name] == 1 else f"{name} #{seen[name]}"
            measurement.case = replace(measurement.case, params=measurement.case.params | {"printed_as": mark})


def _label(runs: list[Run], given: str | None, stem: str) -> None:
    if len(runs) == 1:
        runs[0].label = given or runs[0].label or stem
        return
    headings = Counter(run.heading for run in runs)
    for number, run in enumerate(runs, 1):
        if run.label:
            run.label = f"{given}/{run.label}" if given else run.label
        elif run.heading and headings[run.heading] == 1:
            run.label = f"{given or stem}/{run.heading}"
        else:
            run.label = f"{given or stem}/{number} {run.heading or ''}".strip()


def _date(runs: list[Run], saved: datetime) -> None:
    for run in runs:
        if run.time is None:
            run.time, run.assumed["time"] = saved, "when the file was saved"
        elif run.time.tzinfo is None:
            run.assumed["time zone"] = "UTC"
        run.time = units.in_utc(run.time)
