"""How much work a call does, for the ops whose definition is known."""

import math

from opwatch.analysis.timings import Timing
from parsers.values import rank

ELEMENT_BYTES = {"float64": 8, "float32": 4, "float16": 2, "bfloat16": 2, "int64": 8, "int32": 4, "int8": 1, "uint8": 1}


def work(timing: Timing) -> tuple[float, str] | None:
    """The amount and its unit: FLOPs for GEMM, and bytes for the ops that only move data."""
    sizes = {key: size for key, value in timing.params.items() if (size := elements(value))}
    match timing.family, sizes:
        case "gemm", {"M": m, "N": n, "K": k}:
            return 2 * m * n * k, "FLOPs"
        case "embedding", {"input_size": indices, "dim": dim}:
            moved = indices * dim
        case "embedding backward", {"input_size": indices, "dim": dim, "vocab": vocab}:
            moved = (indices + vocab) * dim  # reads the incoming gradient, and writes a dense one
        case "cat", {"inputs": inputs, "shape": each}:
            moved = inputs * each
        case "slice", {"height": height, "width": width}:
            moved = height * width
        case _:
            return None
    element = ELEMENT_BYTES.get(timing.dtype or "")
    return (moved * element, "bytes") if element else None


def elements(value: object) -> float | None:
    """A number as it is, and a shape as its count of elements."""
    if isinstance(value, tuple) and rank(value):
        return float(math.prod(value[:16]))
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None
