"""Describes the torch build and the hardware that a worker runs on."""

from __future__ import annotations

import os
import platform
import re
import subprocess
from pathlib import Path

import torch

# Variables that change speed. A list, not every variable, so that no secret reaches a run file.
TUNING_VARIABLES = re.compile(
    r"(ATEN_CPU_CAPABILITY|LD_PRELOAD|GLIBC_TUNABLES|NVIDIA_TF32_OVERRIDE|CUDA_LAUNCH_BLOCKING"
    r"|(OMP|KMP|GOMP|MKL|DNNL|ONEDNN|MALLOC)_\w+|PYTORCH_(\w+_)?ALLOC_CONF|THP_MEM_ALLOC_ENABLE)"
)


def accelerator() -> str | None:
    for name in ("cuda", "xpu"):
        if hasattr(torch, name) and getattr(torch, name).is_available():
            return name
    return "mps" if torch.backends.mps.is_available() else None


def describe(devices: list[torch.device]) -> dict[str, object]:
    cpu_backend = getattr(torch.backends, "cpu", None)
    facts = {
        "torch": str(torch.__version__),
        "torch_commit": torch.version.git_version,
        "torch_build": torch.__config__.show(),
        "torch_file": torch.__file__,
        "cuda": torch.version.cuda,
        "hip": torch.version.hip,
        "python": platform.python_version(),
        "os": f"{platform.system()} {platform.machine()}",
        "cpu": _cpu_model(),
        "cpu_capability": cpu_backend.get_cpu_capability() if cpu_backend else None,
        "cores": os.cpu_count(),
        "gpu": _gpu_model(devices),
        "threads": torch.get_num_threads(),
        **{f"${name}": value for name, value in sorted(os.environ.items()) if TUNING_VARIABLES.fullmatch(name)},
    }
    return {key: value for key, value in facts.items() if value is not None}


def _cpu_model() -> str:
    if platform.system() == "Darwin":
        command = ["sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    if name := re.search(r"^model name\s*: (.+)", text, re.MULTILINE):
        return " ".join(name[1].split())
    if part := re.search(r"^CPU part\s*: (.+)", text, re.MULTILINE):  # Arm prints no name
        return f"{platform.machine()} part {part[1]}"
    return platform.processor() or platform.machine()


def _gpu_model(devices: list[torch.device]) -> str | None:
    """The GPUs in use, else the first one present: a CPU-only run is still on the same machine."""
    kind = accelerator()
    if kind is None:
        return None
    if kind == "mps":
        return "Apple GPU"
    used = [device for device in devices if device.type == kind] or [torch.device(kind)]
    return " + ".join(sorted({getattr(torch, kind).get_device_name(device) for device in used}))
