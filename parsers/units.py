"""Printed times and dates."""

import re
from datetime import UTC, datetime
from decimal import Decimal

from dateutil import parser as date_parser

from parsers.errors import OpwatchError
from parsers.records import Measurement

POWERS = {"ps": -12, "ns": -9, "us": -6, "µs": -6, "μs": -6, "ms": -3, "s": 0}
UNIT = "(?:" + "|".join(POWERS) + ")"
NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d{1,3})?"
DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[-T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?")
SHORTEST, LONGEST = 1e-15, 1e9


def check_unit(unit: str) -> str:
    if unit not in POWERS:
        raise OpwatchError(f"{unit!r} is not a unit of time. Use ns, us, ms or s.")
    return unit


def seconds(number: str, unit: str) -> float:
    """Scaled in decimal, so that 6.789 us is 6.789e-06 exactly."""
    return float(Decimal(number).scaleb(POWERS[check_unit(unit)]))


def resolution(number: str, unit: str) -> float:
    """The seconds in the last digit of `number`."""
    return seconds(f"1e{Decimal(number).as_tuple().exponent}", unit)


def set_time(measurement: Measurement, number: str, unit: str | None) -> None:
    """Give it one printed time. With no unit, nanoseconds are assumed and marked so."""
    if unit is None:
        unit = measurement.assumed["unit"] = "ns"
    measurement.samples, measurement.resolution = [seconds(number, unit)], resolution(number, unit)


def is_time(value: float) -> bool:
    """False for zero, NaN and the like, which tools print where nothing was measured."""
    return SHORTEST <= value <= LONGEST


def find_date(text: str) -> datetime | None:
    """The first date with a time of day in `text`. It has no zone if the text gives none."""
    match = DATE.search(text)
    if not match:
        return None
    printed = match[0]
    try:
        return date_parser.isoparse(f"{printed[:10].replace('/', '-')}T{printed[11:]}")
    except ValueError:
        return None


def parse_date(text: str) -> datetime:
    """An ISO 8601 date. Others are refused, since 03/04 is two different days."""
    try:
        time = date_parser.isoparse(text.strip().removesuffix(" UTC"))
        in_utc(time)
    except (ValueError, OverflowError):
        raise OpwatchError(f"{text!r} is not a date. Write it as 2026-03-04T15:30:00Z.") from None
    return time


def in_utc(time: datetime) -> datetime:
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
