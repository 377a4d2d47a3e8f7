import contextlib
import random
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opwatch import OpwatchError, examples
from opwatch.store.rows import Source
from opwatch.store.writes import Prepared
from parsers.records import Options


def head(name, lines):
    return "".join((examples.FOLDER / name).read_text().splitlines(keepends=True)[:lines])


SAMPLES = {
    "opbench-console": head("embedding-cpu-cuda.txt", 17),
    "miopen-table": head("embedding-backward-miopen.txt", 17),
    "gbench-console": head("gemm-stand-in.txt", 16) + "BM_café 1.5 µs 1.5 µs 100\n",
    "lua-cat": head("cat-stand-in.txt", 5),
    "tf-legacy": head("slice-stand-in.txt", 5),
    "tidy-csv": "run,time,name,seconds\nr,2026-01-01,café/n:1,0.5\nr,2026-01-01,b,0.25\n",
    "gbench-json": '{"context": {"num_cpus": 2},\n"benchmarks": [\n{"name": "a/1", "real_time": 1.5}\n]}\n',
    "run-file": (
        '{"opwatch_run":1,"label":"a","time":"2026-01-01","machine":null,"commit":null,"branch":null,"dirty":null,'
        '"settings":{"threads":1},"environment":{"cpu":"Z80"}}\n'
        '{"type":"case","case":0,"device":"cpu","name":"n","op":"o","direction":"forward","dtype":"f32","params":{"M":1},'
        '"layers":{}}\n{"type":"samples","case":0,"process":0,"seconds":[0.5]}\n{"type":"end"}\n'
    ),
}
SAVED_AS = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "coloured": lambda text: "".join(f"\x1b[0;32m{line}\x1b[m\n" for line in text.splitlines()).encode(),
    "in a CI log": lambda text: textwrap.indent(text, "2026-03-04T10:00:00.1234567Z ", lambda _: True).encode(),
    "fenced": lambda text: f"```text\n{text}```\n".encode(),
    "indented": lambda text: textwrap.indent(text, "    ").encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(parse, name, form):
    clean = parse(SAMPLES[name])
    assert clean.format == name
    assert parse(SAVED_AS[form](SAMPLES[name])).runs == clean.runs


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\r\n", "is empty"),
        (random.Random(0).randbytes(3000), "is binary"),
        (bytes(512), "is binary"),
        ("Dear team, the build took 5 s today.", "no format"),
        ("name seconds rocm miopen" + "x" * 200_000, "no format|run together"),
        ('{"benchmarks": 3, "context": {}}', "not well-formed"),
        ('{"context": {}, "benchmarks": [3]}', "not well-formed Google Benchmark JSON"),
        (
            "require 'cutorch'\nfor i = 1, 10 do\n  print('CatArray for', n, '1D Tensors took', t, 'seconds.')\nend",
            "source code",
        ),
        ("import operator_benchmark as op_bench\nprint(f'Forward Execution Time (us) : {t}')", "source code"),
        ("static void BM_SliceFloat(int iters, int size) {\n}\nBENCHMARK(BM_SliceFloat)->Arg(100);", "source code"),
        ("static void MobileNetV1(Benchmark* b) {\n  b->Args({112 * 112, 32, 3 * 3 * 3});\n}", "source code"),
    ],
    ids=lambda value: None if isinstance(value, str) and len(value) < 40 else "input",
)
def test_what_is_no_log_gets_one_clear_message(parse, content, message):
    with pytest.raises(OpwatchError, match=message):
        parse(content)


def test_a_named_format_is_used_in_place_of_the_detected_one(parse):
    with pytest.raises(OpwatchError, match="read as Lua cat"):
        parse(SAMPLES["tf-legacy"], format="lua-cat")


PIECES = st.sampled_from(
    ["", "0", "-", ",", '"', "\n", "\t", "e999", "nan", "null", "[", "(", "/", ":", "9" * 400, "\\ud800"]
)


@settings(derandomize=True, max_examples=600, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(list(SAMPLES.values())), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), PIECES), max_size=3)
)
def test_a_damaged_log_gives_records_that_can_be_stored_or_an_opwatch_error(parse, text, edits):
    for where, length, piece in edits:
        at = int(where * len(text))
        text = text[:at] + piece + text[at + length :]
    with contextlib.suppress(OpwatchError):
        log = parse(text)
        assert all(0 < sample < 1e10 for run in log.runs for found in run.measurements for sample in found.samples)
        assert Prepared([Source("log", b"", Options(), log.runs[0].time, log)]).measurements[0].num_rows > 0
