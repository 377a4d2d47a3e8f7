"""The collector's run file: JSON Lines, which may stop anywhere."""

import json
import re
from typing import Any

from parsers import units, values
from parsers.errors import OpwatchError
from parsers.records import Case, Log, Measurement, Options, Run
from parsers.text import describe_lines

NAME = "run-file"
TITLE = "collector run file"

NEWEST_VERSION = 1
HEADER = re.compile(r'^[ \t]*\{.*"opwatch_run"\s*:', re.MULTILINE)


def matches(text: str) -> bool:
    return bool(HEADER.search(text))


def parse(text: str, options: Options) -> Log:
    log, damaged = Log([]), []
    cases: dict[int, Measurement] = {}
    header: dict[str, Any] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.lstrip().startswith("{"):
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError:
            damaged.append(number)
            continue
        if "opwatch_run" in record:
            header, cases = record, {}
            log.runs.append(_run(header))
        elif record["type"] == "case":
            cases[record["case"]] = _measurement(record, header)
            log.runs[-1].measurements.append(cases[record["case"]])
        elif record["type"] == "end":
            log.runs[-1].partial = False
        elif record["type"] in ("samples", "failure") and record["case"] in cases:
            _add_result(cases[record["case"]], record)
        else:
            damaged.append(number)
    log.skipped += describe_lines(damaged, "cut short or damaged")
    for run in log.runs:
        planned, run.measurements = run.measurements, [m for m in run.measurements if m.samples or m.failure]
        if run.partial:
            log.warnings.append(
                f"the run is partial: it stopped with {len(run.measurements)} of {len(planned)} cases begun"
            )
    return log


def _run(header: dict[str, Any]) -> Run:
    if header["opwatch_run"] > NEWEST_VERSION:
        raise OpwatchError(
            f"this run file has version {header['opwatch_run']}, and this opwatch reads up to {NEWEST_VERSION}. "
            "Upgrade opwatch."
        )
    time, environment = units.parse_date(header["time"]), dict(header["environment"])
    label, machine, branch, commit = (
        header[key] and str(header[key]) for key in ("label", "machine", "branch", "commit")
    )
    return Run(
        label=label or f"{time:%Y-%m-%dT%H:%M:%S}",
        time=time,
        machine=machine or _fingerprint(environment),
        branch=branch,
        commit=commit,
        dirty=None if header["dirty"] is None else bool(header["dirty"]),
        partial=True,
        environment=environment,
    )


def _fingerprint(environment: dict[str, Any]) -> str:
    """The hardware, never the host name: throwaway CI runners must share a history."""
    parts = [environment.get("cpu"), f"{environment.get('cores', '?')} cores", environment.get("gpu")]
    return ", ".join(filter(None, parts))


def _measurement(record: dict[str, Any], header: dict[str, Any]) -> Measurement:
    params = {key: values.from_json(value) for key, value in record["params"].items()}
    device = values.device(record["device"])
    return Measurement(
        name=f"{record['name']}/{device}",
        case=Case(str(record["op"]), params, values.dtype(record["dtype"]), values.DIRECTIONS[record["direction"]]),
        processes=[],
        device=device,
        impl="PyTorch",
        settings={key: values.from_json(value) for key, value in header["settings"].items()},
        layers={network: list(map(int, positions)) for network, positions in record["layers"].items()},
    )


def _add_result(measurement: Measurement, record: dict[str, Any]) -> None:
    if record["type"] == "failure":
        measurement.failure = str(record["reason"])
    else:
        measurement.samples += map(float, record["seconds"])
        measurement.processes = [*(measurement.processes or []), *[int(record["process"])] * len(record["seconds"])]
