"""An NVIDIA GPU, with CUDA's own headers under HIP's names."""

import ctypes
import functools
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from common import places, programs
from common.architectures import OWN_ARCHITECTURE
from common.errors import UsageError
from driver.toolchain import commands, compilers
from driver.toolchain.commands import Command, Linking, Recipe
from driver.toolchain.model import Request, Toolchain
from driver.toolchain.targets import Target

_COMPUTE_CAPABILITY = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


class Nvidia(Target):
    name = platform = runtime = "nvidia"
    on_gpu = True
    default_arch = "sm_90"
    arch_form = r"sm_\d{2,3}[af]?"

    def gpus(self) -> list[str]:
        return list(_architectures())

    def loads(self, gpu: str, arch: str) -> bool:
        """A cubin runs on the later minor versions of its architecture, unless it ends in `a`."""
        number = arch.rstrip("af")
        return gpu == number if arch.endswith("a") else gpu[:-1] == number[:-1] and gpu >= number

    def toolchain(self, request: Request, set_up: bool) -> Toolchain:
        cxx = compilers.find(request.compiler, set_up) if request.compiler else compilers.nvcc()
        compiler = compilers.identify(cxx) if cxx else ""
        nvcc = cxx if compiler.startswith("nvcc") else compilers.nvcc()
        if not cxx or not nvcc:
            raise UsageError("the nvidia target needs the CUDA toolkit; put its nvcc on PATH")
        root, runtime = _folders(nvcc)
        version = (compiler if nvcc == cxx else compilers.identify(nvcc)).split()[1]
        return Toolchain(
            target=self.name,
            platform=self.platform,
            arch=request.arch,
            compiler=compiler,
            hip=f"CUDA {version.rpartition('.')[0]}",
            flags=request.flags,
            options=[],
            cxx=cxx,
            hip_root=str(root),
            runtime_dir=str(runtime),
        )

    def module(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> Recipe:
        device_only = ["-cubin"] if toolchain.is_nvcc else ["--cuda-device-only", "-c"]
        flags = [*device_only, *commands.for_probing(toolchain, recipe, "NVIDIA"), *flags]
        return replace(
            recipe, compile=([*cuda(_for_flags(toolchain, flags)), *flags, *recipe.files],)
        )

    def linking(self, toolchain: Toolchain) -> Linking | None:
        # A kernel cannot call a function that has more registers than its launch bounds allow.
        flags = ("-rdc=true", "-maxrregcount=64")
        linker = [toolchain.cxx, f"-arch={toolchain.arch}", "-dlink", "-cubin"]
        return Linking(flags, linker) if toolchain.is_nvcc else None

    def program(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
        runtime = [] if toolchain.is_nvcc else ["-lcudart_static", "-ldl", "-lrt", "-pthread"]
        return [[*cuda(toolchain), *flags, *recipe.files, f"-L{toolchain.runtime_dir}", *runtime]]


def cuda(toolchain: Toolchain) -> Command:
    common = [toolchain.cxx, "-std=c++20", "-O3", f"-I{places.ROOT / 'src/hip_on_cuda'}"]
    if toolchain.is_nvcc:
        return [*common, "-x", "cu", f"-arch={toolchain.arch}", "--expt-relaxed-constexpr"]
    toolkit = [f"--cuda-path={toolchain.hip_root}", "-Wno-unknown-cuda-version"]
    return [*common, "-x", "cuda", f"--offload-arch={toolchain.arch}", *toolkit]


def _for_flags(toolchain: Toolchain, flags: Sequence[str]) -> Toolchain:
    """wgmma exists only in code that is for one architecture alone, such as sm_90a."""
    if f"-D{OWN_ARCHITECTURE}" in flags and toolchain.arch == "sm_90":
        return replace(toolchain, arch="sm_90a")
    return toolchain


def _folders(nvcc: str) -> tuple[Path, Path]:
    """The toolkit and its libraries. nvcc is asked, since the one on PATH may be a wrapper."""
    steps = programs.output([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull])
    here = re.search(r"_HERE_=(.*)", steps)
    root = Path(here[1] if here else Path(nvcc).resolve().parent).resolve().parent
    for pattern in ("lib64", "lib", "targets/*/lib", "../*-linux-gnu"):
        for library in root.glob(f"{pattern}/libcudart_static.a"):
            return root, library.parent.resolve()
    raise UsageError(f"no libcudart_static.a under {root}; install CUDA's runtime libraries")


@functools.cache
def _architectures() -> tuple[str, ...]:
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


TARGET = Nvidia()
