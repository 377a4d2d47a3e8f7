"""Times one call, in blocks long enough for the clock."""

from __future__ import annotations

import gc
import itertools
import math
import time
from collections.abc import Callable

BLOCK_SECONDS = 0.001
BLOCKS = 3
VISIT_SECONDS = 0.01  # a slow call gets fewer blocks, and never less than one


def sample(call: Callable[[], object], synchronize: Callable[[], object]) -> tuple[int, list[float]]:
    """Warm the call up, then return the calls in a block and each block's seconds per call."""

    def block(calls: int) -> float:
        synchronize()
        start = time.perf_counter()
        for _ in itertools.repeat(None, calls):
            call()
        synchronize()
        return time.perf_counter() - start

    gc.disable()
    try:
        block(1)  # the first call pays for loading and planning the kernel
        calls, blocks = 1, list[float]()
        while len(blocks) < BLOCKS and sum(blocks) < VISIT_SECONDS:
            seconds = block(calls)
            if seconds < BLOCK_SECONDS / 2:
                calls = math.ceil(calls * min(10, BLOCK_SECONDS / max(seconds, 1e-9)))
                blocks.clear()
            else:
                blocks.append(seconds)
        return calls, [float(f"{seconds / calls:.6g}") for seconds in blocks]
    finally:
        gc.enable()
