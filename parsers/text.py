"""Turns bytes into plain lines, however the file was saved or pasted."""

import re
import unicodedata

import charset_normalizer

from parsers.errors import OpwatchError

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
PACKED = {
    b"\x1f\x8b": "a gzip archive. Unpack it, and import what is inside",
    b"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save the sheet as CSV",
}
TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\([AB])")
# GitHub Actions' and Jenkins' stamps. A bare date, as Google Benchmark prints, has no text after it.
CI_STAMP = re.compile(
    r"^(?:\d{4}-\d\d-\d\dT[\d:.]+Z|\[\d{4}-\d\d-\d\d[T ][\d:.]+Z?\]|\[\d\d:\d\d:\d\d\]) ", re.MULTILINE
)
FENCE = re.compile(r"^[ \t]*```\w*(?=\s*$)|```", re.MULTILINE)
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def decode(content: bytes) -> str:
    for magic, advice in PACKED.items():
        if content.startswith(magic):
            raise OpwatchError(f"this is {advice}.")
    text = _characters(content)
    if text is None or len(CONTROL.findall(text)) > len(text) / 50:
        raise OpwatchError("this is binary data, not text. Import the text that the benchmark printed.")
    text = re.sub(r"\r+\n?", "\n", text).replace("\ufeff", "").replace("\xa0", " ")
    text = FENCE.sub("", CI_STAMP.sub("", CONTROL.sub("", TERMINAL_CODE.sub("", text))))
    text = unicodedata.normalize("NFC", text)
    if not text.strip():
        raise OpwatchError("this is empty. Check that the benchmark ran, and that its output was saved here.")
    return text


def _characters(content: bytes) -> str | None:
    if b"\x00" not in content:
        try:
            return content.decode("utf-8")
        except UnicodeDecodeError:
            pass
    guess = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1.0).best()
    return None if guess is None else str(guess)


def single_spaced(text: str) -> list[str]:
    """The lines, each with one space between its words: tabs and alignment vary with how a log was saved."""
    return [" ".join(line.split()) for line in text.split("\n")]


def describe_lines(numbers: list[int], why: str) -> list[str]:
    """A note such as "lines 4, 9: why", or none for no lines."""
    if not numbers:
        return []
    shown = ", ".join(map(str, numbers[:5])) + (", ..." if len(numbers) > 5 else "")
    return [
        f"line{'s' if len(numbers) > 1 else ''} {shown}{f' ({len(numbers)} in all)' if len(numbers) > 5 else ''}: {why}"
    ]
