"""Cells and numbers of delimited text."""

import csv
import re
from collections.abc import Collection

GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
GROUPED_WITH_POINTS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


def cells(line: str, delimiter: str) -> list[str]:
    """`delimiter` is one character, or " " for columns lined up with spaces."""
    if len(line) > csv.field_size_limit():  # minified JSON, say, and no table's row
        return [line]
    if delimiter == " ":
        return re.split(r"\s{2,}", line.strip())
    if delimiter == "|":
        return [cell.strip(" \t*`") for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def uses_decimal_commas(numbers: Collection[str]) -> bool:
    """One "12,5" settles it, unless a "1,250,000" says otherwise. "1,250" alone is read as thousands."""
    if any(GROUPED.fullmatch(number) and len(re.findall("[,.]", number)) > 1 for number in numbers):
        return False
    return any("," in number and not GROUPED.fullmatch(number) for number in numbers)


def plain_number(number: str, decimal_commas: bool) -> str:
    if not decimal_commas:
        return number.replace(",", "")
    return (number.replace(".", "") if GROUPED_WITH_POINTS.fullmatch(number) else number).replace(",", ".")
