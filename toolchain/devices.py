"""Asks the drivers which GPUs answer, before anything is built.

GPUs are numbered as their runtime numbers them, and each is known by its architecture.
"""

import ctypes
import functools
import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

from common.errors import UsageError
from toolchain import places, rocm

_COMPUTE_CAPABILITY = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR
_ROCR_FILTER = "ROCR_VISIBLE_DEVICES"
_HIP_FILTERS = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")  # the first that is set counts

_say_once = functools.cache(places.say)


def gpus(target: str) -> list[str]:
    """Those that this process may use."""
    if target == "amd":
        return [] if amd_obstacle() else [_gfx(node) for node in _visible(_kfd_nodes())]
    return list(_nvidia()) if target == "nvidia" else []


def arch(target: str, device: int = 0) -> str | None:
    return next(iter(gpus(target)[device:]), None)


def amd(device: int = 0) -> str | None:
    return arch("amd", device)


def answering(target: str) -> bool:
    """Whether something here can run a target's code."""
    return target not in ("amd", "nvidia") or bool(gpus(target))


def default_target(hip: str = "") -> str:
    """A GPU if one can be used, else emu. It says why an AMD GPU is passed over."""
    obstacle = amd_obstacle()
    if answering("amd"):
        if rocm.runtime(*([rocm.root_of(Path(hip).resolve())] if os.path.isdir(hip) else [])):
            return "amd"
        obstacle = (
            f"the AMD GPU ({amd()}) has no HIP runtime; install ROCm or set ROCM_PATH, or "
            "give --target amd to fetch conda-forge's"
        )
    target = "nvidia" if answering("nvidia") else "emu"
    if obstacle:
        _say_once(f"using {target}, since {obstacle}")
    return target


def require(target: str, device: int, archs: str = "", mend: str = "") -> None:
    """Refuses a GPU that is not there, or that cannot load code for these architectures."""
    if target not in ("amd", "nvidia"):
        return
    present = gpus(target)
    if not present:
        absent = f"no {target.upper()} GPU answers here"
        if target == "amd" and amd_obstacle():
            raise UsageError(f"{absent}, since {amd_obstacle()}")
        raise UsageError(
            f"{absent}; use --target emu, or `hipsweep pack --target {target}` to run on another "
            "machine"
        )
    if device >= len(present):
        listed = ", ".join(f"{number} ({name})" for number, name in enumerate(present))
        raise UsageError(f"there is no --device {device}; the visible GPUs are {listed}")
    if archs and not any(_loads(present[device], each) for each in archs.split(",")):
        raise UsageError(
            f"device {device} is a {present[device]}, which cannot run code for {archs}; "
            f"{mend} --arch {present[device]}, or choose another GPU with --device"
        )


def amd_obstacle() -> str:
    """Why the AMD GPUs that the kernel lists cannot be used, and the mend; or nothing."""
    nodes, driver = _kfd_nodes(), _sysroot() / "dev/kfd"
    if not nodes:
        return ""
    if not driver.exists():
        return "the AMD GPU has no /dev/kfd; give a container --device /dev/kfd --device /dev/dri"
    if not os.access(driver, os.R_OK | os.W_OK):
        return (
            "you may not write /dev/kfd; join the render and video groups "
            "(`sudo usermod -aG render,video $USER`) and log in again"
        )
    if not _visible(nodes):
        settings = " ".join(f"{name}={value}" for name, value in _filters().items())
        return f"{settings} hides every AMD GPU; change that"
    return ""


def _loads(gpu: str, compiled: str) -> bool:
    """A cubin also runs on the later minor versions of its architecture, unless it ends in `a`."""
    if cubin := re.fullmatch(r"(sm_\d+)(\d)([af]?)", compiled):
        family, minor, suffix = cubin.groups()
        return gpu[:-1] == family and (gpu[-1] == minor if suffix == "a" else gpu[-1] >= minor)
    return gpu == compiled.partition(":")[0]


def _sysroot() -> Path:
    return Path(os.environ.get("HIPSWEEP_SYSROOT", "/"))


Node = Mapping[str, str]


def _kfd_nodes() -> list[Node]:
    nodes: list[Node] = []
    paths = _sysroot().glob("sys/class/kfd/kfd/topology/nodes/*/properties")
    for path in sorted(paths, key=lambda path: int(path.parent.name)):
        try:
            node = dict(re.findall(r"(\S+) (\S+)", path.read_text(encoding="utf-8")))
        except PermissionError:  # a GPU that a scheduler keeps from this job
            continue
        if int(node.get("gfx_target_version", 0)):  # a CPU's node has none
            nodes.append(node)
    return nodes


def _filters() -> dict[str, str]:
    """ROCr hides GPUs first, and HIP chooses among what is left."""
    of_hip = [name for name in _HIP_FILTERS if name in os.environ][:1]
    return {name: os.environ[name] for name in (_ROCR_FILTER, *of_hip) if name in os.environ}


def _visible(nodes: list[Node]) -> list[Node]:
    """A list of numbers and UUIDs ends at its first word that names no GPU."""
    for words in _filters().values():
        named = (_number(word.strip(), nodes) for word in words.split(","))
        numbers = itertools.takewhile(lambda number: number >= 0, named)
        nodes = [nodes[number] for number in dict.fromkeys(numbers)]
    return nodes


def _number(word: str, nodes: list[Node]) -> int:
    """-1 unless the word is one GPU's number, or the start of its UUID."""
    if word.isdecimal():
        return int(word) if int(word) < len(nodes) else -1
    uuids = [f"gpu-{int(node.get('unique_id', 0)):016x}" for node in nodes]
    matches = [number for number, uuid in enumerate(uuids) if uuid.startswith(word.lower())]
    return matches[0] if len(matches) == 1 and len(word) > len("GPU-") else -1


def _gfx(node: Node) -> str:
    version = int(node["gfx_target_version"])
    parts = [version // 10000, version // 100 % 100, version % 100]
    override = os.environ.get("HSA_OVERRIDE_GFX_VERSION", "")
    if re.fullmatch(r"\d+\.\d+\.\d+", override):
        parts = list(map(int, override.split(".")))
    return "gfx{}{:x}{:x}".format(*parts)


@functools.cache
def _nvidia() -> tuple[str, ...]:
    """The driver itself applies CUDA_VISIBLE_DEVICES."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return ()
    count = ctypes.c_int()
    if driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return ()

    def attribute(name: int, device: int) -> str:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), name, device)
        return str(value.value)

    return tuple(
        "sm_" + "".join(attribute(name, device) for name in _COMPUTE_CAPABILITY)
        for device in range(count.value)
    )
