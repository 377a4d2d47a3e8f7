"""How much work a call does, for the ops whose definition is known."""

import math

from opwatch.analysis.timings import Timing
from parsers.values import rank

ELEMENT_BYTES = {"float64": 8, "float32": 4, "float16": 2, "bfloat16": 2, "int64": 8, "int32": 4, "int8": 1, "uint8": 1}


def work(timing: Timing) -> tuple[float, str] | None:
    """The amount and its unit: FLOPs for the matrix products, and bytes for the ops that mostly move data."""
    if product := _product(timing):
        return product[0], "FLOPs"
    match timing.family, _sizes(timing):
        case "embedding", {"input_size": indices, "dim": dim}:
            moved = indices * dim
        case "embedding backward", {"input_size": indices, "dim": dim, "vocab": vocab}:
            moved = (indices + vocab) * dim  # reads the incoming gradient, and writes a dense one
        case "embedding_bag", {"bags": bags, "bag_size": size, "dim": dim}:
            moved = bags * size * dim
        case "cat", {"inputs": inputs, "shape": each}:
            moved = inputs * each
        case "slice", {"height": height, "width": width}:
            moved = height * width
        case "softmax" | "layer_norm" | "add" | "sum" | "topk", {"shape": moved}:
            pass
        case _:
            return None
    element = ELEMENT_BYTES.get(timing.dtype or "")
    return (moved * element, "bytes") if element else None


def flops_and_bytes(timing: Timing) -> tuple[float, float] | None:
    """For a roofline. The bytes are the least that it can move: each input and its output once."""
    product, element = _product(timing), ELEMENT_BYTES.get(timing.dtype or "")
    return (product[0], product[1] * element) if product and element else None


def elements(value: object) -> float | None:
    """A number as it is, and a shape as its count of elements."""
    if isinstance(value, tuple) and rank(value):
        return float(math.prod(value[:16]))
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def _sizes(timing: Timing) -> dict[str, float]:
    return {key: size for key, value in timing.params.items() if (size := elements(value)) and size > 0}


def _product(timing: Timing) -> tuple[float, float] | None:
    """Its FLOPs, and the elements of its inputs and output."""
    match timing.family, _sizes(timing):
        case ("gemm", {"M": m, "N": n, "K": k}) | ("linear", {"tokens": m, "out_features": n, "in_features": k}):
            return 2 * m * n * k, m * k + k * n + m * n
        case "bmm", {"batch": batch, "M": m, "N": n, "K": k}:
            return 2 * batch * m * n * k, batch * (m * k + k * n + m * n)
        case "scaled_dot_product_attention", {"batch": b, "heads": h, "queries": q, "keys": k, "head_dim": d}:
            seen = min(q, k)
            scores = q * k if timing.params.get("causal") is not True else seen * (seen + 1) / 2 + (q - seen) * k
            return 4 * b * h * scores * d, 2 * b * h * (q + k) * d
        case "conv2d", {"shape": size, "out_channels": out, "kernel": kernel, "stride": stride, "groups": groups} if (
            rank(timing.params["shape"]) == 4 and type(timing.params.get("padding")) is int
        ):
            batch, channels, *sides = timing.params["shape"]
            places = batch * math.prod(max(1, (s + 2 * timing.params["padding"] - kernel) // stride + 1) for s in sides)
            filters = out * channels / groups * kernel**2
            return 2 * places * filters, size + filters + places * out
    return None
