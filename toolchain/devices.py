"""Asks the drivers which GPUs answer, before anything is built.

Each function gives the first GPU's architecture, or None.
"""

import ctypes
import functools
import os
from pathlib import Path

_COMPUTE_CAPABILITY = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


def amd() -> str | None:
    root = Path(os.environ.get("HIPSWEEP_SYSROOT", "/"))
    topology = root / "sys/class/kfd/kfd/topology"
    if not os.access(root / "dev/kfd", os.R_OK | os.W_OK):
        return None
    for path in sorted(topology.glob("nodes/*/properties"), key=lambda p: int(p.parent.name)):
        try:
            lines = path.read_text(encoding="utf-8").splitlines()
        except PermissionError:  # a GPU that a scheduler keeps from this job
            continue
        version = int(dict(line.split() for line in lines).get("gfx_target_version", 0))
        if version:  # a CPU's node has none
            return f"gfx{version // 10000}{version // 100 % 100:x}{version % 100:x}"
    return None


@functools.cache
def nvidia() -> str | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    if driver.cuInit(0) != 0:
        return None
    digits = ""
    for attribute in _COMPUTE_CAPABILITY:
        value = ctypes.c_int()
        if driver.cuDeviceGetAttribute(ctypes.byref(value), attribute, 0) != 0:
            return None
        digits += str(value.value)
    return f"sm_{digits}"


def answering(target: str) -> bool:
    """Whether something here can run a target's code."""
    if target == "amd":
        return amd() is not None
    return target != "nvidia" or nvidia() is not None


def default_target() -> str:
    return next(target for target in ("amd", "nvidia", "emu") if answering(target))
