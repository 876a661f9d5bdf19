"""The command lines that compile a source to a module, or to a program, for each target.

Nothing here runs a command.
"""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common import releases
from toolchain import conda, emu, places, system
from toolchain.emu import Command
from toolchain.model import Toolchain

_RETARGETER = "src/emu/hipsweep-retarget"
_EMU_RUNTIME = "src/emu/libhipsweep-emu.a"


@dataclass(frozen=True)
class Recipe:
    """Commands that make a module. A failure is the vendor's only in `compile`."""

    compile: list[Command]
    retarget: list[Command]
    module: Path
    depfile: Path
    report: Path  # written by the retargeter, if there is one


def module(
    toolchain: Toolchain,
    build_dir: Path,
    source: Path,
    work: Path,
    flags: Sequence[str],
    unit: bool,
) -> Recipe:
    """Compiles a unit, or one of the project's shared sources, with its outputs in `work`."""
    output, depfile, report = work / "module", work / "deps", work / "report"
    target = "emu" if toolchain.target == "host" and not unit else toolchain.target
    ours = [f"-DHIPSWEEP_TARGET_{target.upper()}", f"-I{places.ROOT / 'src'}"]
    flags = [*ours, *_every_error(toolchain, depfile), *flags]
    files = [str(source), "-o", str(output)]
    tools = _emu_tools(toolchain, build_dir)
    retarget: list[Command] = []
    if target == "emu":
        first, *retarget = emu.module_commands(tools, source, output, flags, report)
        steps = [first]
    elif target == "amd":
        device_only = ["--offload-device-only", "-Xoffload-linker", "--error-limit=0", "-c"]
        steps = [[*_hip(toolchain, tools), *code_object(toolchain), *device_only, *flags, *files]]
    elif target == "nvidia":
        device_only = ["-cubin"] if toolchain.is_nvcc else ["--cuda-device-only", "-c"]
        steps = [[*_cuda(toolchain), *device_only, *flags, *files]]
    else:
        # Only <math.h> promises the float overloads of an unqualified call such as fma. C++ lets
        # x86 keep a _Float16 expression in float, which no device does.
        as_on_a_device = ["-include", "math.h", "-fexcess-precision=16"]
        host_only = [*_hip(toolchain, tools), "--offload-host-only", "-fPIC", "-c"]
        host_only += [*as_on_a_device, *flags]
        # libgcc 12 lacks the bfloat16 conversions that clang calls.
        link = [toolchain.cxx, "-shared", "-fuse-ld=lld", "--rtlib=compiler-rt"]
        steps = [
            [*host_only, str(source), "-o", f"{output}.o"],
            [*link, "-Wl,-z,defs,--error-limit=0", f"{output}.o", "-o", str(output)],
        ]
    return Recipe(steps, retarget, output, depfile, report)


def program(
    toolchain: Toolchain, build_dir: Path, source: Path, output: Path, flags: Sequence[str]
) -> list[Command]:
    """Compiles and links a whole HIP program."""
    tools = _emu_tools(toolchain, build_dir)
    files = [*flags, str(source), "-o", str(output)]
    libraries = f"-L{toolchain.runtime_dir}"
    if toolchain.target == "amd":
        # A ROCm for running alone has only the library's numbered names.
        library = min(filter(Path.exists, Path(toolchain.runtime_dir).glob("libamdhip64.so*")))
        runtime = [f"-Wl,-rpath,{library.parent},--allow-shlib-undefined", f"-l:{library.name}"]
        compiler = [*_hip(toolchain, tools), *code_object(toolchain)]
        return [[*compiler, *files, "-no-hip-rt", libraries, *runtime]]
    if toolchain.target == "nvidia":
        runtime = [] if toolchain.is_nvcc else ["-lcudart_static", "-ldl", "-lrt", "-pthread"]
        return [[*_cuda(toolchain), *files, libraries, *runtime]]
    return emu.program_commands(tools, source, output, flags)


def code_object(toolchain: Toolchain) -> list[str]:
    """Asks for the oldest version that the device libraries allow, which most runtimes read.

    One that the user's flags name holds for the shared modules too.
    """
    named = re.findall(r"-mcode-object-version=(\d+)", toolchain.flags)[-1:]
    libraries = Path(toolchain.device_libs)
    allowed = [v for v in "456" if (libraries / f"oclc_abi_version_{v}00.bc").exists()]
    return [f"-mcode-object-version={version}" for version in named or allowed[:1]]


def parse_options(toolchain: Toolchain) -> list[str]:
    """The options with which libclang reads device code as this toolchain's headers declare it."""
    clang = replace(toolchain, compiler="clang", arch=toolchain.arch.partition(",")[0])
    on_cuda = toolchain.platform == "nvidia"
    command = _cuda(clang) if on_cuda else _hip(clang, _emu_tools(clang, places.builds()))
    # libclang does not find its own headers when it is loaded from the system's library folder,
    # nor the C and C++ libraries that come with conda-forge's clang.
    host = system.clang_packages(system.HOST_LLVM)[0]
    asked = subprocess.check_output([str(host.found()), "-print-resource-dir"], text=True)
    folders = [f"-resource-dir={asked.strip()}"]
    if host.from_conda:
        prefix = conda.prefix(host.kit)
        folders += [f"--gcc-toolchain={prefix}", f"--sysroot={prefix}/{conda.SYSROOT}"]
    return [*command[1:], "--offload-device-only", "-nogpulib", *folders]


def _emu_tools(toolchain: Toolchain, build_dir: Path) -> emu.Tools:
    return emu.Tools(
        compiler=toolchain.cxx,
        hip_include=Path(toolchain.hip_root) / "include",
        device_libs=Path(toolchain.device_libs),
        arch=toolchain.arch.partition(",")[0],
        retargeter=build_dir / _RETARGETER,
        runtime=build_dir / _EMU_RUNTIME,
        wavefront_macro=releases.order(toolchain.hip) < (7,),
    )


def _hip(toolchain: Toolchain, tools: emu.Tools) -> Command:
    """The very command that emu starts with, and any further architectures."""
    command = emu.hip_command(tools)
    for arch in toolchain.arch.split(",")[1:]:
        command.append(f"--offload-arch={arch}")
        if tools.wavefront_macro:
            size = emu.WAVEFRONT_MACRO
            for option in (f"-U{size}", f"-D{size}={emu.wavefront_size(arch)}"):
                command += [f"-Xarch_{arch.partition(':')[0]}", option]
    return command


def _cuda(toolchain: Toolchain) -> Command:
    common = [toolchain.cxx, "-std=c++20", "-O3", f"-I{places.ROOT / 'toolchain/hip_on_cuda'}"]
    if toolchain.is_nvcc:
        return [*common, "-x", "cu", f"-arch={toolchain.arch}", "--expt-relaxed-constexpr"]
    toolkit = [f"--cuda-path={toolchain.hip_root}", "-Wno-unknown-cuda-version"]
    return [*common, "-x", "cuda", f"--offload-arch={toolchain.arch}", *toolkit]


def _every_error(toolchain: Toolchain, depfile: Path) -> list[str]:
    """Asks for all errors, tersely and with no warnings, and for the headers that were read."""
    if toolchain.is_nvcc:
        return ["-w", "-Xcudafe", "--error_limit=1000000", "-MD", "-MF", str(depfile)]
    # With --offload-device-only the driver ignores -MD.
    depend = ["-dependency-file", str(depfile), "-MT", "module", "-sys-header-deps"]
    # AMD's back end refuses an oversized atomic without naming a line, which costs a bisection.
    oversized = ["-Werror=atomic-alignment"] if toolchain.target == "amd" else []
    return [
        *("-Wno-everything", *oversized),
        *("-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fno-caret-diagnostics"),
        *("-fno-spell-checking", "-fshow-overloads=best", "-fno-crash-diagnostics"),
        *(word for option in depend for word in ("-Xclang", option)),
    ]
