"""Turns a request into a toolchain, and gives what follows from one."""

import os
import re
import subprocess
from dataclasses import replace
from pathlib import Path

from common import releases
from common.errors import UsageError, nearest
from driver.setup import catalog, conda, system
from driver.toolchain import commands, compilers, devices, flags, rocm, targets
from driver.toolchain.model import Request, Toolchain
from driver.toolchain.targets import nvidia


def with_target(request: Request) -> Request:
    """A request that names its target, and is not wrong on its face."""
    request = replace(request, target=request.target or devices.default_target(request))
    check(request)
    return request


def check(request: Request) -> None:
    """Refuses what is wrong on its face, so that nothing is installed for it."""
    flags.check(request.flags)
    target = targets.named(request.target)
    if request.arch and not re.fullmatch(target.arch_form, request.arch):
        have = ", ".join(target.archs)
        mend = f"it has {have}" if have else f"try --arch {target.default_arch}"
        raise UsageError(f"--arch {request.arch} does not suit {target.name}; {mend}")
    names = [*releases.RELEASES, "latest"]
    hip = catalog.release_named(request.hip)
    if hip and not catalog.is_release(hip) and not os.path.isdir(hip):
        if os.path.isfile(hip):
            raise UsageError(f"--hip {hip} is a file; unpack or install it, and name its folder")
        hint = nearest(request.hip, names) or f"; the releases are {', '.join(names)}"
        raise UsageError(f"--hip {request.hip} is neither a known release nor a folder{hint}")
    if target.platform == "nvidia" and request.hip:
        raise UsageError(f"the {target.name} target tests CUDA's own headers; leave out --hip")


def resolve(request: Request, set_up: bool) -> Toolchain:
    """The toolchain for a request that names its target. With `set_up`, gets what is missing."""
    check(request)
    target = targets.named(request.target)
    arch = request.arch or devices.arch(target.name, request.device) or target.default_arch
    found = target.toolchain(replace(request, arch=arch), set_up)
    compiler = os.path.abspath(request.compiler) if os.sep in request.compiler else request.compiler
    # Defaults are spelled out, since another machine or a later hipsweep may have others.
    options = ["--target", target.name, "--arch", arch, *found.options]
    for name, value in (("--compiler", compiler), ("--flags", request.flags)):
        options += [name, value] if value else []
    return replace(found, options=options)


def host_compiler(toolchain: Toolchain) -> str:
    """The compiler of the runner and the tests."""
    uses_rocm = targets.named(toolchain.target).uses_rocm
    own = rocm.compiler(Path(toolchain.hip_root)) if uses_rocm else None
    return str(own or compilers.find(system.HOST_CXX, set_up=False))


def parse_options(toolchain: Toolchain) -> list[str]:
    """The options with which libclang reads device code as this toolchain's headers declare it."""
    clang = replace(toolchain, compiler="clang", arch=toolchain.arch.partition(",")[0])
    command = nvidia.cuda(clang) if toolchain.platform == "nvidia" else commands.hip(clang)
    # libclang does not find its own headers when it is loaded from the system's library folder,
    # nor the C and C++ libraries that come with conda-forge's clang.
    host = system.clang_packages(system.HOST_LLVM)[0]
    asked = subprocess.check_output([str(host.found()), "-print-resource-dir"], text=True)
    folders = [f"-resource-dir={asked.strip()}"]
    if host.from_conda:
        prefix = conda.prefix(host.kit)
        folders += [f"--gcc-toolchain={prefix}", f"--sysroot={prefix}/{conda.SYSROOT}"]
    return [*command[1:], "--offload-device-only", "-nogpulib", *folders]
