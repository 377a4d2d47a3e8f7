"""The built-in operators. Each does its set-up and returns the call to time."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch

from collector.inputs import Inputs

Call = Callable[[], torch.Tensor]


def embedding(make: Inputs, vocab: int, dim: int, padding: int | None, input_size: int) -> Call:
    make.reserve((vocab + input_size) * dim)
    weight, indices = make.uniform([vocab, dim]), make.indices([input_size], vocab)
    return lambda: torch.nn.functional.embedding(indices, weight, padding)


def embedding_backward(make: Inputs, input_size: list[int], vocab: int, dim: int, contiguous: bool) -> Call:
    """The weight gradient alone. Non-contiguous: the incoming gradient takes every other column."""
    step = 1 if contiguous else 2
    make.reserve((vocab + (step + 1) * math.prod(input_size)) * dim)
    gradient = make.uniform([*input_size, dim * step])[..., ::step]
    indices = make.indices(input_size, vocab)
    kernel = torch.ops.aten.embedding_dense_backward.default
    return lambda: kernel(gradient, indices, vocab, -1, False)


def gemm(make: Inputs, M: int, N: int, K: int) -> Call:
    make.reserve(M * K + K * N + M * N)
    a, b = make.uniform([M, K]), make.uniform([K, N])
    return lambda: torch.mm(a, b)


def cat(make: Inputs, inputs: int, shape: list[int], dim: int) -> Call:
    make.reserve((2 * inputs + 1) * math.prod(shape))
    first = make.uniform(shape)
    tensors = [first, *(first.clone() for _ in range(inputs - 1))]
    return lambda: torch.cat(tensors, dim)


def slice_copy(make: Inputs, shape: list[int], begin: list[int], height: int, width: int) -> Call:
    """Copies, as TensorFlow's Slice does. A view would measure nothing."""
    make.reserve(math.prod(shape) + height * width)
    source = make.uniform(shape)
    window = (slice(begin[0], begin[0] + height), slice(begin[1], begin[1] + width))
    return lambda: source[window].clone(memory_format=torch.contiguous_format)


OPS: dict[tuple[str, str], Callable[..., Call]] = {
    ("embedding", "forward"): embedding,
    ("embedding", "backward"): embedding_backward,
    ("gemm", "forward"): gemm,
    ("cat", "forward"): cat,
    ("slice", "forward"): slice_copy,
}
