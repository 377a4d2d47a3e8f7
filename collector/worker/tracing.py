"""What one call dispatches, and the most memory that it holds."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable
from typing import Any

from torch.autograd import profiler

from collector.worker.devices import Host

LONGEST_NAME = 200  # a templated kernel's name can run to thousands of characters


def trace(call: Callable[[], object], device: Host) -> dict[str, Any]:
    """`dispatch` counts the operators, nested ones too, and the device's kernels. Inputs are not in `peak_bytes`."""
    kind = device.device.type
    options: dict[str, Any] = {"use_device": kind} if kind in ("cuda", "xpu") else {}
    try:
        with profiler.profile(use_kineto=True, profile_memory=True, **options) as profile:
            call()
            device.synchronize()
        events = profile.kineto_results.events()
    except Exception:
        call()  # raises if the fault is the call's. A build whose profiler fails can still be timed
        return {}
    names = [event.name()[:LONGEST_NAME] for event in events if _is_work(event)]
    own = [e for e in events if e.name() == "[memory]" and _is_on_host(e) == (kind == "cpu")]
    own.sort(key=lambda event: event.start_ns() if hasattr(event, "start_ns") else event.start_us())
    peak = max(itertools.accumulate((event.nbytes() for event in own), initial=0))
    return {"dispatch": dict(Counter(names)), "peak_bytes": peak}


def _is_on_host(event: Any) -> bool:
    return bool(event.device_type().name == "CPU")


def _is_work(event: Any) -> bool:
    name = event.name()
    if not _is_on_host(event):
        return not name.startswith("[")
    return "::" in name and " " not in name and not name.startswith(("torch::", "autograd::"))
