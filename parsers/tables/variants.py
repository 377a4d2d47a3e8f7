"""Decides what a table's time columns stand for: sides of a change, implementations, devices, or shapes."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from parsers import numbers
from parsers.records import Value
from parsers.tables import words

SIZE = re.compile(r"[(\[]?\d[\d.,x× *^]*+[kKMG]?i?B?[)\]]?")
NAMED_SIZE = re.compile(r"(batch(?: size)?|bs|size|dim|len|seq|[bnmk])[ _]?(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Meaning:
    fields: dict[str, Value]
    impl: str | None
    side: str | None  # base or new, with a number where a table has several
    heading: str | None


def is_size(name: str) -> bool:
    plain = words.without_unit(name)
    return bool(SIZE.fullmatch(plain) or NAMED_SIZE.fullmatch(plain)) and not re.fullmatch(r"\d+\.\d+\.\d+", plain)


def size_field(name: str) -> dict[str, Value]:
    plain = words.without_unit(name)
    if named := NAMED_SIZE.fullmatch(plain):
        return {named[1].replace(" ", "_"): int(named[2])}
    value = words.value(numbers.plain(plain, None) if numbers.GROUPED.fullmatch(plain) else plain)
    return {"shape" if isinstance(value, tuple) else "column": value}


def meanings(headings: Iterable[str]) -> dict[str, Meaning]:
    """Both sides must be there to make two runs. Beside Triton, CUDA is an implementation and not a device."""
    names = list(dict.fromkeys(headings))
    counts = Counter(key for name in names for key in words.variant(name).fields)
    shared = {key for key, count in counts.items() if count > 1 or len(names) == 1}
    variants = {name: words.variant(name, shared) for name in names}
    on_side = {side: [v for v in variants.values() if v.side == side] for side in ("base", "new")}
    if not all(on_side.values()):
        return {name: _implementation(name, shared) for name in names}
    in_both = set.intersection(*({word for v in own for word in v.rest} for own in on_side.values()))
    found: dict[str, Meaning] = {}
    used: Counter[object] = Counter()
    for name, variant in variants.items():
        if variant.side:
            impl = " ".join(word for word in variant.rest if word in in_both).strip("()") or None
            used[variant.side, impl, repr(variant.fields)] += 1
            number = used[variant.side, impl, repr(variant.fields)]
            side = variant.side if number == 1 else f"{variant.side} {number}"
            found[name] = Meaning(variant.fields, impl, side, variant.marker)
    several = any(count > 1 for count in used.values())
    headed: dict[str | None, str | None] = {}
    for name, meaning in found.items():
        headed.setdefault(meaning.side, words.without_unit(name) if several else meaning.heading)
    # A column of neither side is a yardstick for the change, so it joins the new run.
    return {
        name: Meaning(own.fields, own.impl, own.side or "new", headed[own.side or "new"])
        for name in names
        for own in [found.get(name) or _implementation(name, shared)]
    }


def _implementation(name: str, shared: set[str]) -> Meaning:
    fields, rest = words.fields_in(words.without_unit(name), shared)
    return Meaning(fields, rest or None, None, None)
