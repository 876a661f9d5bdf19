"""Command lines that compile HIP for the `emu` target: to a module, or to a whole program.

Nothing here runs a command or touches a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = list[str]
WAVEFRONT_MACRO = "__AMDGCN_WAVEFRONT_SIZE"

# The device pass leaves loops and scalars whole, so that the CPU's vectoriser can have them.
# The rest keeps printf, assert, malloc and block votes as plain calls, for src/emu to define.
DEVICE_FLAGS = (
    "-fno-unroll-loops",
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-fno-builtin-printf",
    "-D__ockl_fprintf_stderr_begin=hipsweep_emu_message_begin",
    "-D__ockl_fprintf_append_string_n=hipsweep_emu_message_string",
    "-D__ockl_fprintf_append_args=hipsweep_emu_message_numbers",
    "-D__ockl_dm_alloc=hipsweep_emu_allocate",
    "-D__ockl_dm_dealloc=hipsweep_emu_release",
    "-D__ockl_wgred_add_i32=hipsweep_emu_block_count",
    "-D__ockl_wgred_and_i32=hipsweep_emu_block_all",
    "-D__ockl_wgred_or_i32=hipsweep_emu_block_any",
)


@dataclass(frozen=True)
class Tools:
    """The programs and folders that one `emu` toolchain is made of."""

    compiler: str
    hip_include: Path
    device_libs: Path
    arch: str
    retargeter: Path
    runtime: Path  # the static library; only whole programs need it to exist
    wavefront_macro: bool = True  # HIP 6 and older need one that clang no longer defines


def wavefront_size(arch: str) -> int:
    """Lanes in a wavefront: 32 from gfx10 on, whose names have four digits."""
    return 32 if len(arch.partition(":")[0].removeprefix("gfx")) > 3 else 64


def hip_command(tools: Tools) -> Command:
    """The start of every HIP compilation, host or device."""
    return [
        tools.compiler,
        *("-x", "hip", "-std=c++20", "-O3"),
        f"--offload-arch={tools.arch}",
        f"--rocm-path={tools.hip_include.parent}",
        f"--rocm-device-lib-path={tools.device_libs}",
        # A system folder named again would come before the C++ library and break it.
        *(
            ()
            if tools.hip_include == Path("/usr/include")
            else ("-isystem", str(tools.hip_include))
        ),
        *([f"-D{WAVEFRONT_MACRO}={wavefront_size(tools.arch)}"] if tools.wavefront_macro else []),
        # Without a compilation id, host code finds its device code under a fixed name.
        "-fuse-cuid=none",
    ]


def bitcode_command(tools: Tools, source: Path, output: Path, flags: Sequence[str] = ()) -> Command:
    """Compiles the device side of `source` to gfx bitcode, with the device libraries in it."""
    return [
        *hip_command(tools),
        *("--offload-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-c"),
        *DEVICE_FLAGS,
        *flags,
        *(str(source), "-o", str(output)),
    ]


def retarget_command(
    tools: Tools,
    bitcode: Path,
    output: Path,
    report: Path | None = None,
    flags: Sequence[str] = (),
) -> Command:
    """Turns gfx bitcode into an object file for this CPU."""
    return [
        *(str(tools.retargeter), str(bitcode), "--arch", tools.arch, "-o", str(output)),
        *(("--report", str(report)) if report else ()),
        *flags,
    ]


def link_module_command(tools: Tools, retargeted: Path, output: Path) -> Command:
    """Links a retargeted object into a module that hipModuleLoad opens."""
    return [
        *(tools.compiler, "-shared", "-nostdlib++", "-Wl,-z,defs"),
        *(str(retargeted), "-lm", "-o", str(output)),
    ]


def module_commands(
    tools: Tools,
    source: Path,
    output: Path,
    flags: Sequence[str] = (),
    report: Path | None = None,
    retarget_flags: Sequence[str] = (),
) -> list[Command]:
    """Compiles `source` to the module `output`, by way of OUTPUT.bc and OUTPUT.o."""
    bitcode, retargeted = Path(f"{output}.bc"), Path(f"{output}.o")
    return [
        bitcode_command(tools, source, bitcode, flags),
        retarget_command(tools, bitcode, retargeted, report, retarget_flags),
        link_module_command(tools, retargeted, output),
    ]


def program_commands(
    tools: Tools,
    source: Path,
    output: Path,
    flags: Sequence[str] = (),
    retarget_flags: Sequence[str] = (),
) -> list[Command]:
    """Compiles a whole HIP program to `output`, by way of OUTPUT.bc, OUTPUT.o and OUTPUT.host.o."""
    bitcode, device, host = (Path(f"{output}{suffix}") for suffix in (".bc", ".o", ".host.o"))
    return [
        bitcode_command(tools, source, bitcode, flags),
        retarget_command(tools, bitcode, device, None, retarget_flags),
        [*hip_command(tools), "--offload-host-only", "-c", *flags, str(source), "-o", str(host)],
        [
            *(tools.compiler, str(host), str(device), str(tools.runtime)),
            *("-lboost_context", "-pthread", "-o", str(output)),
        ],
    ]
