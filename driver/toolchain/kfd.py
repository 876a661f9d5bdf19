"""AMD's GPUs, as the files of the kernel's driver list them and as HIP numbers them."""

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path

_ROCR_FILTER = "ROCR_VISIBLE_DEVICES"
_HIP_FILTERS = ("HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")  # the first that is set counts


def gpus() -> list[str]:
    return [] if obstacle() else [_gfx(node) for node in _visible(_kfd_nodes())]


def obstacle() -> str:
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
