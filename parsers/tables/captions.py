"""What the text around tables says of them."""

import re
from dataclasses import dataclass, field, replace

from parsers import blocks, units
from parsers.records import Value
from parsers.tables import words
from parsers.tables.finding import Table

NEAR = 6  # lines
SHORT = 12  # words. A longer line is prose, which mentions devices and dtypes in passing
BEFORE_A_UNIT = (
    r"(?P<in>\b(?i:in) )|(?i:\bunits?|\btimes?|\blatency)\b(?: is| are)? ?[:=/(\[]? ?|(?<!\w)[(\[]|(?<=\w)[-_](?=\w\w)"
)
UNIT = re.compile(rf"(?:{BEFORE_A_UNIT})(?P<unit>{units.ANY_UNIT}){words.PER_CALL}?(?![\w/'-])")
ABOUT_FIGURES = re.compile(rf"{words.TIME_WORDS}|unit|number|result|measure|value|report|\ball\b|\(in ", re.IGNORECASE)
RATE_UNIT = re.compile(
    r"(?<!\d)(?<!\d )(?<![^\W_])([kmgtp]flops?|[gt]ops|[kmg]i?b(/s|ps)?|"
    r"(it|items|tokens|tok|img|images|samples|ops)/s(ec)?|[fq]ps)"
    r"(?![^\W_])|throughput|higher is better|bandwidth",
    re.IGNORECASE,
)
FOOTER = re.compile(
    r"\W{0,4}(all |the )?(times?|timings|numbers|values|results) (above )?(are|is) |\W{0,4}units?:", re.IGNORECASE
)
HARDWARE = re.compile(r"\W{0,4}(cpu|gpu|cuda)( model| version)?\W{0,3}: \S", re.IGNORECASE)
OPS = [
    re.compile(r"\b(?:torch|aten|F|nn|np)(?:\.|::)(?:(?:nn|functional|linalg|fft|special|sparse)\.)*([A-Za-z]\w+)"),
    re.compile(r"^(?i:implement(?:ed|s)?|add(?:ed|s)?) (\w+)"),
    re.compile(r"^(?i:op|operator|function|kernel): (\w+)"),
    re.compile(r"\b([a-z]\w+) (?:operator|op)\b"),
    re.compile(r"^([a-z][a-z0-9]*+(?:[_.][a-z0-9]++)*+|[A-Z][a-z]+(?:[A-Z]\w*+|[123]d))$"),
]
NO_OP = re.compile(
    r"v\d.*|results?|bench\w*|perf\w*|speed|times?|timings?|latency|output|summary|details|table|data|tests?|logs?|"
    r"numbers|compile|utils|version|__version__|Size|Tensor|cuda|support|an?|the|new|more|linux|windows|macos|arm\w*|"
    r"x86\w*|avx\w*|aarch64|\w\d{2,4}\w?|mi\d+x?|gfx\w+|u?int\d*|b?float\d*"
)


@dataclass(frozen=True)
class Caption:
    op: str | None = None
    fields: dict[str, Value] = field(default_factory=dict)
    headings: tuple[str, ...] = ()  # as printed, for the measurements' names
    unit: str | None = None
    usual_unit: str | None = None  # that of a neighbour, and so assumed
    rate: str | None = None  # what the figures are, if not times


def read(tables: list[Table]) -> list[Caption]:
    """A heading holds until another says otherwise."""
    found: list[Caption] = []
    said, section = Caption(), ""
    for table in tables:
        lines = [line for line in table.above if len(line.split()) <= SHORT and not FOOTER.match(line)]
        for line in lines:
            said = _with_line(said, line)
        section = next((line.strip("# ") for line in reversed(lines) if line.startswith("#")), section)
        near = [line.strip("#:- ") for line in lines[-2:]]
        found.append(replace(said, headings=tuple(dict.fromkeys(filter(None, [section, *near])))))
    return _with_units(tables, found)


def _with_line(said: Caption, line: str) -> Caption:
    text = line.strip("#*-: ")
    if HARDWARE.match(line) or blocks.NOT_A_CAPTION.search(line):
        return said
    fields, rest = words.fields_in(words.without_unit(text))
    if len(contiguity := re.findall(r"(non.?)?contiguous", text.lower())) == 1:
        fields["contiguous"], rest = not contiguity[0], re.sub(r"(?i)(non.?)?contiguous", "", rest).strip(" ,")
    if ": " in text and "=" not in text:  # "Author: someone" is no parameter
        fields = {key: value for key, value in fields.items() if key in ("device", "dtype", "direction", "threads")}
    named = (match[1] for pattern in OPS if (match := pattern.search(text if pattern is not OPS[-1] else rest)))
    op = next((op for op in named if not NO_OP.fullmatch(op) and not words.side_in(op)[0]), said.op)
    return replace(said, op=op, fields=said.fields | fields)


def _with_units(tables: list[Table], captions: list[Caption]) -> list[Caption]:
    following = [table.above for table in tables[1:]] + [tables[-1].below]
    taken: str | None = None  # a line between two tables speaks of one of them
    for place, (table, below) in enumerate(zip(tables, following, strict=True)):
        above = [line for line in table.above if line is not taken]
        speaking = next((line for line in reversed(above) if _unit(line) or _rate(line, above)), None)
        taken = None
        if speaking is None and not _states_own(table):
            footers = [line for line in below[:NEAR] if FOOTER.match(line) or table is tables[-1]]
            speaking = taken = next(
                (line for line in footers if _unit(line) or (FOOTER.match(line) and _rate(line, footers))), None
            )
        unit = table.unit or (speaking and _unit(speaking))
        rate = speaking and not unit and RATE_UNIT.search(speaking)
        captions[place] = replace(captions[place], unit=unit, rate=rate[0] if rate else None)
    for order in (range(len(tables)), reversed(range(len(tables)))):
        neighbour = None
        for place in order:
            own = captions[place]
            if (
                neighbour is not None
                and not (own.unit or own.rate or own.usual_unit)
                and _alike(tables[place], tables[neighbour])
            ):
                other = captions[neighbour]
                # A footer covers the tables above it only as far as no text stands between them.
                if neighbour < place or not tables[neighbour].above:
                    captions[place] = replace(own, usual_unit=other.unit or other.usual_unit, rate=other.rate)
            neighbour = place
    return captions


def _states_own(table: Table) -> bool:
    return bool(table.unit) or any(map(words.unit_in, table.header))


def _alike(one: Table, other: Table) -> bool:
    return one.header[0].lower() == other.header[0].lower()


def _unit(line: str) -> str | None:
    """Not of "it finishes in seconds", nor of a line that names a rate too."""
    stated = {
        units.spelled(match["unit"])
        for match in UNIT.finditer(line)
        if match["unit"] != "S" and (not match["in"] or ABOUT_FIGURES.search(line) or len(line.split()) <= 5)
    }
    return stated.pop() if len(stated) == 1 and not RATE_UNIT.search(line) else None


def _rate(line: str, lines: list[str]) -> bool:
    return line in lines[-NEAR:] and not HARDWARE.match(line) and bool(RATE_UNIT.search(line))
