"""Finds a log's format from its content, and reads it."""

import csv
import re
from dataclasses import replace
from datetime import datetime
from typing import Protocol

from parsers import units
from parsers.errors import OpwatchError
from parsers.finish import finish
from parsers.formats import (
    gbench_console,
    gbench_json,
    lua_cat,
    miopen_table,
    opbench_console,
    run_file,
    tf_legacy,
    tidy_csv,
)
from parsers.records import Log, Options
from parsers.text import decode


class Format(Protocol):
    NAME: str
    TITLE: str

    def matches(self, text: str) -> bool: ...

    def parse(self, text: str, options: Options) -> Log: ...


# From the most distinctive to the least: the first match reads the file.
_IN_ORDER: list[Format] = [
    run_file,
    tidy_csv,
    gbench_json,
    opbench_console,
    lua_cat,
    miopen_table,
    gbench_console,
    tf_legacy,
]
FORMATS = {module.NAME: module for module in _IN_ORDER}

SOURCE_CODE = re.compile(
    r"^[ \t]*(#include [<\"]|import \w|from [\w.]+ import |def \w+\(|class \w+[(:]|local \w+ ?=|require[ (]*['\"]"
    r"|for \w.* do$|print\(|BENCHMARK\w*\(|(static )?void \w+\(|\w[\w>.()-]*\(.*\);$)",
    re.MULTILINE,
)
NAME_COLUMN = re.compile(r"(^|[,;\t])name([,;\t]|$)(?!iterations)", re.IGNORECASE)
PRINTED_TIME = re.compile(r"\d\.\d+ ?[nuµm]s\b")
# What a file of the right kind but the wrong structure makes a parser raise.
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError, csv.Error)


def read(content: bytes, options: Options, stem: str, saved: datetime) -> Log:
    """`stem` and `saved` are the file's name and time, for the runs that state none."""
    text = decode(content)
    chosen = FORMATS[options.format] if options.format else _detect(text)
    try:
        log = chosen.parse(text, options)
        if options.unit and log == chosen.parse(text, replace(options, unit="ps")):
            log.warnings.append(f"--unit {options.unit} was not used: the log states its own")
        finish(log, options, stem, saved)
    except MALFORMED as error:
        raise OpwatchError(
            f"this is not well-formed {chosen.TITLE} ({type(error).__name__}: {str(error)[:80]}). "
            "Import the file as the benchmark wrote it, or name its format with --format."
        ) from error
    if not log.runs:
        reasons = "".join(f" Skipped {note}." for note in log.skipped)
        raise OpwatchError(f"read as {chosen.TITLE}, it holds no times.{reasons} Import the benchmark's whole output.")
    log.format = chosen.NAME
    return log


def check(options: Options) -> None:
    if options.unit:
        units.check_unit(options.unit)
    if options.format and options.format not in FORMATS:
        raise OpwatchError(f"There is no format {options.format!r}. Choose from: {', '.join(FORMATS)}.")


def _detect(text: str) -> Format:
    for candidate in FORMATS.values():
        if candidate.matches(text):
            return candidate
    if SOURCE_CODE.search(text) and not PRINTED_TIME.search(text):
        raise OpwatchError("this looks like source code, not its output. Run the benchmark, and import what it prints.")
    if NAME_COLUMN.search(text.lstrip().partition("\n")[0]):
        raise OpwatchError("the header has no column seconds. Add one, with each row's time in seconds per call.")
    raise OpwatchError(
        f"this is in no format that opwatch knows ({', '.join(FORMATS)}). "
        "Any other times can be imported as a CSV with the columns name and seconds."
    )
