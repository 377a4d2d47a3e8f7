"""Splits a console log into runs, so that "before" is never averaged with "after".

A name that comes back after a heading, a header or any other text begins another run. A name that
comes back with nothing in between is a repetition.
"""

import itertools
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from parsers import units
from parsers.records import Log, Measurement, Run
from parsers.text import describe_lines

BASE_WORDS = re.compile(r"\b(before|old|was|base|baseline|master|main|trunk|original|unpatched)\b", re.IGNORECASE)
NEW_WORDS = re.compile(r"\b(after|new|now|pr|patch|patched|this (change|commit|diff))\b", re.IGNORECASE)
NEGATION = re.compile(r"\b(before|without|w/o)\b", re.IGNORECASE)
NOT_A_CAPTION = re.compile(r"warning|error|\.(py|cc|cpp|h)\b|^[IWE]\d{4} |^\$ |--\w", re.IGNORECASE)
LOOKS_TIMED = re.compile(rf"\d ?{units.UNIT}\s.*\d|^BM_\S+\s+\d|Execution Time.*:|^CatArray")
LONGEST_CAPTION = 60


@dataclass
class _Block:
    captions: list[str]
    after_header: bool
    time: datetime | None
    environment: dict[str, Any]
    measurements: list[Measurement] = field(default_factory=list)

    @property
    def side(self) -> str | None:
        return next(filter(None, map(side_of, reversed(self.captions))), None)

    @property
    def keys(self) -> set[object]:
        return {(measurement.name, measurement.series) for measurement in self.measurements}


def side_of(caption: str) -> str | None:
    """ "base" or "new", where the caption says which."""
    if NEGATION.search(caption) and not re.search(r"\bafter\b", caption, re.IGNORECASE):
        return "base"  # "before this PR"
    base, new = BASE_WORDS.search(caption), NEW_WORDS.search(caption)
    return None if bool(base) == bool(new) else "base" if base else "new"


class Blocks:
    """Give it a log's lines in order, then ask for the `log`."""

    def __init__(self) -> None:
        self.environment: dict[str, Any] = {}  # applies to the blocks that follow
        self.time: datetime | None = None
        self._blocks: list[_Block] = []
        self._captions: list[str] = []
        self._open = False
        self._after_header = False
        self._unread: list[int] = []

    def header(self) -> None:
        """The tool's own banner or column header."""
        self._open, self._after_header = False, True

    def text(self, number: int, line: str) -> None:
        """A line between results that the format does not know."""
        self._open = False
        caption = line.strip("#*_-=/:> \t")
        if LOOKS_TIMED.search(line.strip()):
            self._unread.append(number)
        elif re.search(r"[^\W\d]", caption) and len(caption) <= LONGEST_CAPTION and not NOT_A_CAPTION.search(line):
            self._captions.append(caption)

    def add(self, measurement: Measurement, prefix: str | None = None) -> None:
        """`prefix` is a heading on the result's own line, as in "OLD ..."."""
        if prefix:
            self._open, self._captions = False, [prefix]
        if not self._open:
            self._blocks.append(_Block(self._captions, self._after_header, self.time, dict(self.environment)))
            self._open, self._captions, self._after_header = not prefix, [], False
        self._blocks[-1].measurements.append(measurement)

    def log(self) -> Log:
        groups = _base_first(_into_runs(self._blocks))
        runs = [
            Run(
                measurements=[measurement for block in group for measurement in block.measurements],
                heading=(" ".join(group[0].captions[-2:]) or None) if len(groups) > 1 else None,
                time=group[0].time,
                environment=group[0].environment,
            )
            for group in groups
        ]
        for (earlier, first), (later, second) in itertools.pairwise(zip(runs, groups, strict=True)):
            if first[0].side != "new" and second[0].side != "base" and (first[0].side or second[0].side):
                _keep_in_order(earlier, later)
                if len(second[0].captions) == 1:  # "Pixel 4 / Before / ... / After": the title covers both
                    later.heading = " ".join([*first[0].captions[-2:-1], *second[0].captions])
        return Log(
            runs, skipped=describe_lines(self._unread, "looks like a result, but is cut short or in another layout")
        )


def _into_runs(blocks: list[_Block]) -> list[list[_Block]]:
    runs: list[tuple[list[_Block], set[object]]] = []
    current = None
    for section in _sections(blocks):
        side, keys = section[0].side, set().union(*(block.keys for block in section))
        if side:  # "Before ... After ... Before ... After" over different cases is still two runs
            current = next((run for run in reversed(runs) if run[0][0].side == side), None)
        if current is None or current[1] & keys:
            current = [], set()
            runs.append(current)
        current[0].extend(section)
        current[1].update(keys)
    return [group for group, _ in runs]


def _sections(blocks: list[_Block]) -> list[list[_Block]]:
    """Joins the blocks that only stray output divides."""
    sections: list[list[_Block]] = []
    seen: set[object] = set()
    for block in blocks:
        keys = block.keys
        if not sections or block.after_header or block.side or seen & keys:
            sections.append([])
            seen = set()
        sections[-1].append(block)
        seen |= keys
    return sections


def _base_first(runs: list[list[_Block]]) -> list[list[_Block]]:
    ordered, position = list(runs), 0
    while position < len(ordered) - 1:
        first, second = ordered[position][0].side, ordered[position + 1][0].side
        swap = first != "base" and second == "base"
        if swap:
            ordered[position], ordered[position + 1] = ordered[position + 1], ordered[position]
        position += 2 if swap or (first == "base" and second != "base") else 1
    return ordered


def _keep_in_order(base: Run, new: Run) -> None:
    """Runs are listed by time, and authors often time the change first and the base afterwards."""
    new.time = new.time or base.time
    if new.time and (base.time is None or units.in_utc(base.time) > units.in_utc(new.time)):
        base.time, base.assumed["time"] = new.time, "that of the run it is the base of"
