"""Makes a case's input tensors, and refuses those that would not fit in memory."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

import torch

from collector import memory

POOL_ELEMENTS = 1 << 20


class Inputs:
    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        self._generator = torch.Generator().manual_seed(0)

    def reserve(self, elements: int) -> None:
        """Raise MemoryError unless this many elements, inputs and outputs together, fit."""
        needed = elements * torch.empty(0, dtype=self.dtype).element_size()
        memory.require(needed, self.device)

    def uniform(self, shape: Sequence[int]) -> torch.Tensor:
        """Values in [0, 1), copied from one pool: drawing them afresh takes longer than the op."""
        pool = _pool(self.device, self.dtype)
        tensor = torch.empty(tuple(shape), device=self.device, dtype=self.dtype)
        flat, size = tensor.view(-1), math.prod(shape)
        for start in range(0, size, POOL_ELEMENTS):
            flat[start : start + POOL_ELEMENTS] = pool[: size - start]
        return tensor

    def indices(self, shape: Sequence[int], below: int) -> torch.Tensor:
        return torch.randint(below, tuple(shape), generator=self._generator).to(self.device)


@functools.cache
def _pool(device: torch.device, dtype: torch.dtype) -> torch.Tensor:
    return torch.rand(POOL_ELEMENTS, generator=torch.Generator().manual_seed(0)).to(device, dtype)
