"""What a user asks for (`Request`), and what that comes to on this machine (`Toolchain`).

A build folder records its toolchain in toolchain.json.
"""

import argparse
import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from common import releases
from driver.toolchain.flags import relaxations, with_whole_paths

RECORD = "toolchain.json"


@dataclass(frozen=True)
class Request:
    """The toolchain options as typed; an empty one takes its default."""

    target: str = ""
    arch: str = ""
    hip: str = ""
    compiler: str = ""
    flags: str = ""
    device: int = 0  # the GPU whose architecture is the default


# The fields of a request that are options, of the command line and of Meson alike.
OPTIONS = ("target", "arch", "hip", "compiler", "flags")


def request_of(args: argparse.Namespace) -> Request:
    """The toolchain that the options ask for."""
    given = {name: getattr(args, name) or "" for name in OPTIONS}
    given["flags"] = with_whole_paths(given["flags"])
    return Request(device=getattr(args, "device", None) or 0, **given)


@dataclass(frozen=True)
class Toolchain:
    target: str
    platform: str  # whose headers are under test: "amd" or "nvidia"
    arch: str
    compiler: str  # name and version, such as "clang 22.1.8"
    hip: str  # "6.4.3", or "CUDA 13.0"
    flags: str
    options: list[str]  # the command-line options that choose this toolchain again
    cxx: str  # the device compiler's path
    hip_root: str  # holds include/hip, or CUDA's include
    rocm: str = ""  # the release that the headers came in, if known; 10.1.0 has HIP 7.16
    device_libs: str = ""  # the folder of ocml.bc
    device_libs_version: str = ""  # the ROCm release that they come from, such as "7.0.2"
    overlay: str = ""  # a file that hides the headers of other releases from clang
    runtime_dir: str = ""  # the folder of the vendor's runtime library
    packages: dict[str, str] = field(default_factory=dict)  # the versions really fetched

    @property
    def is_nvcc(self) -> bool:
        return self.compiler.startswith("nvcc")

    @property
    def release(self) -> str:
        return releases.title(self.hip)

    @property
    def chosen(self) -> dict[str, str]:
        """Its `options` by name, as Meson takes them."""
        names = (option.removeprefix("--") for option in self.options[::2])
        return dict.fromkeys(OPTIONS, "") | dict(zip(names, self.options[1::2], strict=True))

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def as_json(self, **can: bool) -> str:
        """`can` is what the runner must know of the target."""
        told = {"can": can, "relaxed": relaxations(self.flags)}
        return json.dumps(self.as_dict() | told, indent=1) + "\n"

    @staticmethod
    def load(build_dir: Path) -> "Toolchain":
        saved = json.loads((build_dir / RECORD).read_text(encoding="utf-8"))
        return Toolchain(**{it.name: saved[it.name] for it in dataclasses.fields(Toolchain)})
