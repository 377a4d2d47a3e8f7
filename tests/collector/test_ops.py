import pytest
import torch

from collector import memory, ops, timing
from collector.inputs import Inputs


@pytest.fixture
def make():
    return Inputs(torch.device("cpu"), torch.float32)


def test_each_op_gives_the_shape_that_its_parameters_say(make):
    assert ops.gemm(make, M=2, N=3, K=5)().shape == (2, 3)
    assert ops.cat(make, inputs=3, shape=[2, 4], dim=1)().shape == (2, 12)
    assert ops.embedding(make, vocab=9, dim=4, padding=2, input_size=5)().shape == (5, 4)


def test_slice_copies(make):
    result = ops.slice_copy(make, shape=[20, 50], begin=[10, 10], height=4, width=8)()
    assert result.shape == (4, 8)
    assert result.untyped_storage().nbytes() == 4 * 8 * 4


@pytest.mark.parametrize("contiguous", [True, False])
def test_embedding_backward_times_the_weight_gradient_alone(make, contiguous):
    call = ops.embedding_backward(make, input_size=[2, 3], vocab=7, dim=4, contiguous=contiguous)
    inputs = dict(zip(call.__code__.co_freevars, (cell.cell_contents for cell in call.__closure__), strict=True))
    assert inputs["gradient"].is_contiguous() == contiguous
    weight = torch.zeros(7, 4, requires_grad=True)
    torch.nn.functional.embedding(inputs["indices"], weight).backward(inputs["gradient"])
    call()  # a second call must not accumulate
    torch.testing.assert_close(call(), weight.grad)


def test_inputs_larger_than_the_pool_are_filled_to_the_end(make):
    tail = make.uniform([3, 1 << 19])[-1]
    assert 0.49 < tail.mean() < 0.51


def test_work_that_is_only_queued_is_timed_and_a_sample_is_per_call(monkeypatch):
    clock = {"now": 0.0, "queued": 0}

    def launch():
        clock["queued"] += 1

    def synchronize():
        clock["now"] += 1e-5 * clock["queued"]
        clock["queued"] = 0

    monkeypatch.setattr(timing.time, "perf_counter", lambda: clock["now"])
    calls, seconds = timing.sample(launch, synchronize)
    assert calls >= 50
    assert seconds == pytest.approx([1e-5] * timing.BLOCKS)


def test_a_container_s_limit_counts_as_well_as_the_machine_s(tmp_path):
    (tmp_path / "meminfo").write_text("MemTotal: 99 kB\nMemAvailable: 50 kB\n")
    (tmp_path / "memory.max").write_text("max\n")
    assert memory.free_on_host(tmp_path / "meminfo", tmp_path) == 50 * 1024
    (tmp_path / "memory.max").write_text("9000\n")
    (tmp_path / "memory.stat").write_text("anon 1000\nfile 7000\n")
    assert memory.free_on_host(tmp_path / "meminfo", tmp_path) == 8000
