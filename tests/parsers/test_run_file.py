import pytest

from opwatch import OpwatchError

# Version 1, written out: every later opwatch must read it so.
VERSION_1 = """\
{"opwatch_run":1,"label":"nightly","time":"2026-12-25T11:14:07+00:00","machine":null,"commit":"abc","branch":"main",\
"dirty":false,"settings":{"mode":"eager","threads":2},"environment":{"cpu":"Z80","cores":4,"gpu":"G1"},"cases":3,"rounds":2}
{"type":"case","case":0,"device":"cuda","name":"gemm/M:1","op":"gemm","direction":"forward","dtype":"float32",\
"params":{"M":1,"shape":[2,3]},"layers":{"vgg":[0,4]}}
{"type":"case","case":1,"device":"cpu","name":"big","op":"cat","direction":"forward","dtype":"float32","params":{},"layers":{}}
{"type":"samples","case":0,"round":0,"process":0,"calls":10,"seconds":[0.001,0.002]}
{"type":"failure","case":1,"round":0,"process":0,"reason":"too big"}
{"type":"samples","case":0,"round":1,"process":1,"calls":10,"seconds":[0.003]}
{"type":"end"}
"""


def test_version_1_is_read_whole(parse):
    [run] = parse(VERSION_1).runs
    assert (run.label, run.machine, run.commit, run.branch, run.partial) == (
        "nightly",
        "Z80, 4 cores, G1",
        "abc",
        "main",
        False,
    )
    timed, failed = run.measurements
    assert (timed.samples, timed.processes, timed.layers) == ([0.001, 0.002, 0.003], [0, 0, 1], {"vgg": [0, 4]})
    assert (timed.case.params, timed.settings) == ({"M": 1, "shape": (2, 3)}, {"mode": "eager", "threads": 2})
    assert failed.failure == "too big"


def test_a_file_cut_in_mid_line_keeps_its_whole_records(parse):
    log = parse(VERSION_1[: VERSION_1.index("0.003")])
    assert log.runs[0].partial
    assert log.runs[0].measurements[0].samples == [0.001, 0.002]
    assert log.skipped == ["line 6: cut short or damaged"]


def test_a_newer_version_is_refused(parse):
    with pytest.raises(OpwatchError, match=r"version 2.*Upgrade"):
        parse(VERSION_1.replace('"opwatch_run":1', '"opwatch_run":2'))
