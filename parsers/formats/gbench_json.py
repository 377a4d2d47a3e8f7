"""Google Benchmark's JSON."""

import json
import math
import re
from typing import Any

from parsers import google_benchmark, units
from parsers.errors import OpwatchError
from parsers.records import Log, Measurement, Options, Run

NAME = "gbench-json"
TITLE = "Google Benchmark JSON"

START = re.compile(r'\{\s*"(?:context"\s*:\s*\{|benchmarks"\s*:\s*\[)')
OLD_NON_FINITE = re.compile(r'(?<=": )-?(?:nan|inf)(?=\s*[,}])')  # before 1.5; not JSON
NOT_COUNTERS = {
    *("real_time", "iterations", "threads", "cpu_time"),
    *("repetitions", "repetition_index", "family_index", "per_family_instance_index"),
}
CONTEXT_KEYS = {"num_cpus": "cores", "library_version": "library_version", "library_build_type": "library_build_type"}


def matches(text: str) -> bool:
    return bool(START.search(text)) and '"benchmarks"' in text and bool(re.search(r'"(real_time|context)"', text))


def parse(text: str, options: Options) -> Log:
    text = OLD_NON_FINITE.sub("NaN", text)
    log, position, plain = Log([]), 0, set[str]()
    while start := START.search(text, position):  # warnings may surround it, and reports may be joined
        try:
            report, position = json.JSONDecoder().raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise OpwatchError(
                f"the JSON breaks off or is damaged at line {error.lineno}. "
                "Write it with --benchmark_out=FILE, so that no other output mixes in."
            ) from None
        log.runs.append(_run(report, options, log))
        plain |= {record["name"] for record in report.get("benchmarks", []) if record.get("run_type") == "iteration"}
    return google_benchmark.fold_aggregates(log, plain)


def _run(report: dict[str, Any], options: Options, log: Log) -> Run:
    context, records = report.get("context", {}), report.get("benchmarks", [])
    rows = [_measurement(record, options) for record in records]
    if ignored := rows.count(None):
        log.skipped.append(f"{ignored} records that are not times (cv, BigO, RMS or a custom statistic)")
    return Run(
        measurements=[row for row in rows if row],
        time=units.find_date(str(context.get("date"))),
        environment={ours: context[theirs] for theirs, ours in CONTEXT_KEYS.items() if theirs in context},
    )


def _measurement(record: dict[str, Any], options: Options) -> Measurement | None:
    name = str(record["name"])
    if record.get("error_occurred") or record.get("skipped"):  # these carry a real_time of 0
        kind = "skipped" if record.get("skipped") else "error occurred"
        return google_benchmark.failed(name, f"{kind}: {record.get('error_message') or record.get('skip_message')}")
    if "real_time" not in record or record.get("aggregate_name") not in (None, "mean", "median", "stddev"):
        return None
    time = record["real_time"]
    number = repr(time) if math.isfinite(time) else "0"
    measurement = google_benchmark.timed(name, number, record.get("time_unit") or options.unit or None)
    if isinstance(time, float):
        measurement.resolution = 0.0
    measurement.metrics = {
        key: float(value) for key, value in record.items() if key not in NOT_COUNTERS and type(value) in (int, float)
    }
    return measurement
