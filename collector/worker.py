"""The process that imports torch. It answers JSON requests, one a line, until its input ends.

It may run in the user's own interpreter, so it and its imports stay within Python 3.9.
"""

from __future__ import annotations

import json
import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import torch

from collector import environment, timing
from collector.errors import CollectorError
from collector.inputs import Inputs
from collector.ops import OPS

LARGEST_HEAP_BLOCK = 31 << 20


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor decides when to stop
    for line in sys.stdin:
        request = json.loads(line)
        try:
            reply = _start(**request["start"]) if "start" in request else _measure(**request["measure"])
        except (CollectorError, MemoryError) as error:
            reply = {"error": str(error) or "out of memory"}
        except Exception as error:  # whatever one case raises, the run goes on
            reply = {"error": f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"}
        # On a line of its own, since a kernel may print too.
        os.write(sys.stdout.fileno(), f"\n{json.dumps({'reply': reply})}\n".encode())


def _start(devices: list[str], threads: int) -> dict[str, Any]:
    torch.set_num_threads(threads)
    # glibc raises its mmap threshold to the largest block freed so far. Free one now, so that a
    # case's time does not depend on which cases ran before it.
    torch.empty(LARGEST_HEAP_BLOCK, dtype=torch.uint8)
    found = ["cpu", *filter(None, [environment.accelerator()])]
    chosen = [_device(name, found) for name in devices or found]
    names = dict.fromkeys(str(device).removesuffix(":0") for device in chosen)
    return {"devices": list(names), "environment": environment.describe(chosen)}


def _device(name: str, found: list[str]) -> torch.device:
    try:
        device = torch.device(name.lower())
        if device.type in found:
            torch.empty(1, device=device)
            return device
    except RuntimeError:
        pass
    raise CollectorError(f"torch {torch.__version__} has no --device {name!r}. It finds: {', '.join(found)}.")


def _measure(op: str, direction: str, dtype: str, device: str, params: dict[str, Any]) -> dict[str, Any]:
    target = torch.device(device)
    synchronize = _synchronizer(target)
    call = OPS[op, direction](Inputs(target, getattr(torch, dtype)), **params)
    calls, seconds = timing.sample(call, synchronize)
    return {"calls": calls, "seconds": seconds}


def _synchronizer(device: torch.device) -> Callable[[], object]:
    if device.type == "cpu":
        return lambda: None
    if device.type == "mps":
        return torch.mps.synchronize
    return lambda: getattr(torch, device.type).synchronize(device)
