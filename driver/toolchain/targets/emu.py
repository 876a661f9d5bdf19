"""AMD's device code on the CPU: clang's gfx bitcode, which src/sim/emu retargets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from driver.setup import system
from driver.toolchain import commands
from driver.toolchain.commands import Command, Recipe
from driver.toolchain.model import Toolchain
from driver.toolchain.targets import Target

RETARGETER = "src/sim/emu/hipsweep-retarget"
RUNTIME = "src/sim/emu/libhipsweep-emu.a"
# Some releases of clang end these names in an underscore.
_DEVICE_CODE_SYMBOLS = [
    name + end
    for name in ("__hip_fatbin", "__hip_gpubin_handle", "__hip_cuid")
    for end in ("", "_")
]

# The device pass leaves loops and scalars whole, so that the CPU's vectoriser can have them.
# The rest keeps printf, assert, malloc and block votes as plain calls, for src/sim/emu to define.
_DEVICE_FLAGS = (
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


class Emu(Target):
    name = "emu"
    caveat = "emulated: AMD's headers and device libraries ran on the CPU, not on a GPU"
    trap_words: tuple[str, ...] = ("Trace/breakpoint trap",)
    libraries = (system.LLVM, system.BOOST)

    def module(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> Recipe:
        flags = [*commands.for_probing(toolchain, recipe, "EMU"), *flags]
        bitcode, retarget = _to_object(toolchain, recipe, flags)
        link = [toolchain.cxx, "-shared", "-nostdlib++", "-Wl,-z,defs", f"{recipe.module}.o", "-lm"]
        steps = [*retarget, "--report", str(recipe.report)], [*link, "-o", str(recipe.module)]
        return replace(recipe, compile=(bitcode,), retarget=steps)

    def program(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
        output = recipe.module
        steps, objects = [], []
        for number, source in enumerate((recipe.source, *recipe.more_sources)):
            stem = Path(f"{output}.{number}") if number else output
            host = [*commands.hip(toolchain), "--offload-host-only", "-c", *flags, str(source)]
            steps += _to_object(toolchain, replace(recipe, source=source, module=stem), flags)
            steps.append([*host, "-o", f"{stem}.host.o"])
            objects += [f"{stem}.host.o", f"{stem}.o"]
            # Each file's host code must find its own device code.
            rename = [f"--redefine-sym={name}={name}_{number}" for name in _DEVICE_CODE_SYMBOLS]
            steps += [[system.objcopy(), *rename, each] for each in objects[-2:] if number]
        # libgcc comes first, since only its conversions to half heed the rounding mode.
        libraries = [str(recipe.build_dir / RUNTIME), "-lgcc", *commands.BUILTINS]
        link = [toolchain.cxx, *objects, *libraries, *flags]
        return [*steps, [*link, "-lboost_context", "-pthread", "-o", str(output)]]


def _to_object(toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
    """Compiles the device side and its libraries to MODULE.bc, and retargets it to MODULE.o."""
    bitcode = f"{recipe.module}.bc"
    device = ["--offload-device-only", "--no-gpu-bundle-output", "-emit-llvm", "-c", *_DEVICE_FLAGS]
    retargeter = str(recipe.build_dir / RETARGETER)
    return [
        [*commands.hip(toolchain), *device, *flags, str(recipe.source), "-o", bitcode],
        [retargeter, bitcode, "--arch", toolchain.arch, "-o", f"{recipe.module}.o"],
    ]


TARGET = Emu()
