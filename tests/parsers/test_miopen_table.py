import pytest

from opwatch import OpwatchError

HEADER = [
    "op_name",
    "dtype",
    "input size",
    "weight size",
    "contiguous",
    "direction",
    "ROCm",
    "MIOpen",
    "MIOpen vs ROCm",
]
ROW = ["Embedding", "fp16", "[4 8]", "[100 16]", "noncont", "bwd", "3000", "1500", "2.00"]


@pytest.mark.parametrize("separator", ["\t", " | ", ",", ";", "   "])
def test_a_row_is_two_implementations_of_one_case(parse, separator):
    rocm, miopen = (
        parse(f"type\tbwd\nfloat16\t2.0\n\n{separator.join(HEADER)}\n{separator.join(ROW)}").runs[0].measurements
    )
    assert (rocm.impl, rocm.samples, miopen.impl, miopen.samples) == ("ROCm", [3e-6], "MIOpen", [1.5e-6])
    assert rocm.case == miopen.case
    assert (rocm.case.op, rocm.case.direction, rocm.case.dtype) == ("embedding", "backward", "float16")
    assert rocm.case.params == {"input_size": (4, 8), "vocab": 100, "dim": 16, "contiguous": False}
    assert rocm.assumed["unit"] == "ns"


def test_captions_give_what_the_columns_leave_out(parse):
    table = "| size | imporvement | rocm pytorch | miopen kernel time |\n|--|--|--|--|\n"
    table += "| 2x3 | 1,5 | 1,500,000 | 1,000,000 |\n"
    log = parse(
        f"Implement Kthvalue\n<summary>float32 fwd</summary>\n\n{table}<summary>bfloat16 fwd</summary>\n{table}"
    )
    found = log.runs[0].measurements
    assert [(m.case.op, m.case.dtype, m.samples[0]) for m in found[::2]] == [
        ("Kthvalue", "float32", 1.5e-3),
        ("Kthvalue", "bfloat16", 1.5e-3),
    ]
    assert found[0].case.params == {"size": (2, 3)}
    assert not log.warnings


def test_a_stated_unit_wins_over_the_option_and_the_convention(parse):
    found = parse("size;ROCm (us);MIOpen\n8;2,5;1,250 ms\n9;2;4", unit="s").runs[0].measurements
    assert [m.samples[0] for m in found] == [2.5e-6, 1.25e-3, 2e-6, 4.0]


def test_a_ratio_that_disagrees_and_a_missing_time_are_reported(parse):
    log = parse("size\tROCm\tMIOpen\tImprovement\n1\t3000\t1000\t1.50\n2\t3000\t-\t-")
    assert log.warnings == ["line 2: the printed ratio is not ROCm / MIOpen. The times were kept"]
    assert "line 3: a cell holds no time" in log.skipped


def test_columns_that_run_together_are_refused(parse):
    with pytest.raises(OpwatchError, match="columns run together"):
        parse(f"{' '.join(HEADER)}\n{' '.join(ROW)}")


@pytest.mark.parametrize(
    "row", ["600548;300274;2.00", "600,548;300,274;2.00", "600.548;300.274;2,00", "600 548;300 274;2,00"]
)
def test_thousands_marks_are_not_decimal_marks_and_a_total_is_no_case(parse, row):
    found = parse(f"size;ROCm;MIOpen;Improvement\n8;{row}\nTotal;{row}").runs[0].measurements
    assert [m.samples for m in found] == [[600548e-9], [300274e-9]]


def test_nanoseconds_are_not_assumed_of_times_that_cannot_be(parse):
    table = "size\tROCm\tMIOpen\n8\t0.06\t0.03"
    with pytest.raises(OpwatchError, match="Give the unit with --unit"):
        parse(table)
    assert parse(table, unit="ms").runs[0].measurements[0].samples == [6e-5]
