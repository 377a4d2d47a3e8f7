"""A parsed source as rows of the store's tables."""

import functools
import hashlib
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from parsers.packing import Packed
from parsers.records import Log, Measurement, Options, digest

RUN_ID_LENGTH = 10
QUICK_PACKING_FROM = 4 << 20  # bytes. Above it, zlib's usual level would take longer than the import


@dataclass
class Source:
    """A file's bytes, and what was read from them."""

    name: str
    content: bytes
    options: Options
    saved: datetime
    log: Log

    @property
    def packed(self) -> Packed:
        assert self.log.packed
        return self.log.packed

    @property
    def given_options(self) -> dict[str, Any]:
        """Those not given are left out, so that a later, new option changes no source's id."""
        return {name: value for name, value in vars(self.options).items() if value and name != "companion"}

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @cached_property
    def id(self) -> str:
        return digest(self.sha256, self.given_options)

    @cached_property
    def run_ids(self) -> list[str]:
        return [digest(self.id, place)[:RUN_ID_LENGTH] for place in range(len(self.log.runs))]

    @cached_property
    def fingerprints(self) -> list[str | None]:
        """The same for a dated run in any file, so that a history which has grown adds only its new runs."""
        packed, found = self.packed, list[str | None]()
        names = np.array(
            [zlib.crc32(repr((kind.name, kind.device, kind.impl)).encode()) for kind in packed.kinds]
            if any(run.dated for run in self.log.runs)
            else []
        )
        for place, run in enumerate(self.log.runs):
            span = packed.span(place)
            samples = packed.samples[packed.offsets[span.start] : packed.offsets[span.stop]]
            numbers = (
                hashlib.sha256(samples.tobytes() + names[packed.kind[span]].tobytes()).hexdigest() if run.dated else ""
            )
            found.append(
                digest(self.given_options, str(run.time), run.commit, run.machine, run.label, numbers)
                if run.dated
                else None
            )
        return found

    def assumptions(self, places: range) -> list[str]:
        """What these runs do not state, in words."""
        within = slice(self.packed.span(places[0]).start, self.packed.span(places[-1]).stop)
        of_runs = (f"{what}: {value}" for place in places for what, value in self.log.runs[place].assumed.items())
        return self.packed.assumptions(within) + list(dict.fromkeys(of_runs))

    def measured(self, place: int) -> int:
        return int(np.count_nonzero(self.packed.counts[self.packed.span(place)]))


def of_source(source: Source) -> dict[str, object]:
    return {
        "source": source.id,
        "sha256": source.sha256,
        "name": source.name,
        "format": source.log.format,
        "options": json.dumps(source.given_options),
        "content": zlib.compress(source.content, 1 if len(source.content) > QUICK_PACKING_FROM else 6),
        "imported": datetime.now(UTC).replace(tzinfo=None),
        "skipped": source.log.skipped,
        "warnings": source.log.warnings,
        "saved": source.saved.replace(tzinfo=None),
        "held": len(source.log.runs),
        "companion": zlib.compress(source.options.companion),
    }


def of_runs(source: Source) -> list[dict[str, Any]]:
    packed, rows = source.packed, []
    failed = np.array([bool(kind.failure) for kind in packed.kinds])[packed.kind]
    for place, run in enumerate(source.log.runs):
        assert run.time
        rows.append(
            {
                "run": source.run_ids[place],
                "source": source.id,
                "place": place,
                "fingerprint": source.fingerprints[place],
                "label": run.label,
                "time": run.time.replace(tzinfo=None),
                "machine": run.machine,
                "branch": run.branch,
                "commit": run.commit,
                "dirty": run.dirty,
                "partial": run.partial,
                "measured": source.measured(place),
                "failed": int(failed[packed.span(place)].sum()),
                "environment": _json(run.environment),
                "assumed": source.assumptions(range(place, place + 1)),
                "controls": _json(run.controls),
                "peaks": _json(run.peaks),
                "lockstep": run.lockstep,
            }
        )
    return rows


class Series:
    """The distinct series of some sources, numbered from 0."""

    def __init__(self) -> None:
        self._numbers: dict[object, int] = {}
        self._examples: list[Measurement] = []

    def number(self, measurement: Measurement) -> int:
        number = self._numbers.setdefault(measurement.series, len(self._numbers))
        if number == len(self._examples):
            self._examples.append(measurement)
        return number

    def table(self) -> pa.Table:
        examples, cases = self._examples, [example.case for example in self._examples]
        texts = {
            "key": [digest(*example.series) for example in examples],
            "case_id": [case.id for case in cases],
            "op": [case.op for case in cases],
            "direction": [case.direction for case in cases],
            "dtype": [case.dtype for case in cases],
            "params": [_json(case.params) for case in cases],
            "device": [example.device for example in examples],
            "impl": [example.impl for example in examples],
            "settings": [_json(example.settings) for example in examples],
        }
        return pa.table({"number": np.arange(len(examples))} | _as_text(texts))


def of_measurements(source: Source, series: Series) -> pa.Table:
    """`run` is a place in the source, and `series` a number among `series`."""
    packed, kinds = source.packed, source.packed.kinds
    texts = {
        "name": [kind.name for kind in kinds],
        "context": [kind.context for kind in kinds],
        "layers": [_json(kind.layers) for kind in kinds],
        "metrics": [_json(kind.metrics) for kind in kinds],
        "assumed": [_repeated_json(tuple(kind.assumed.items())) for kind in kinds],
        "failure": [kind.failure for kind in kinds],
        "dispatch": [None if kind.dispatch is None else json.dumps(kind.dispatch) for kind in kinds],
    }
    of_kinds = pa.table(
        {
            "series": pa.array(list(map(series.number, kinds)), pa.int32()),
            "processes": pa.array([kind.processes for kind in kinds], pa.list_(pa.int32())),
            "resolution": pa.array([kind.resolution for kind in kinds], pa.float64()),
        }
        | _as_text(texts)
    ).take(packed.kind)
    own = {
        "run": packed.run,
        "position": np.arange(len(packed.run))
        - np.searchsorted(packed.run, np.arange(len(source.log.runs)))[packed.run],
        "seconds": pa.array(packed.medians, from_pandas=True),
        "samples": pa.LargeListArray.from_arrays(packed.offsets, packed.samples),
    }
    return pa.table(own | dict(zip(of_kinds.column_names, of_kinds.columns, strict=True)))


def _as_text(columns: dict[str, Any]) -> dict[str, pa.Array]:
    return {name: pa.array(cells, pa.large_string()) for name, cells in columns.items()}


def _json(value: dict[str, Any]) -> str:
    return json.dumps(value) if value else "{}"


@functools.lru_cache(maxsize=64)
def _repeated_json(items: Sequence[tuple[str, str]]) -> str:
    return json.dumps(dict(items))
