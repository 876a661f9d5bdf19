"""An AMD GPU, with an installed ROCm whole, or with fetched headers and our clang."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from common import architectures
from driver.setup import system
from driver.toolchain import commands, headers, kfd, rocm
from driver.toolchain.commands import Command, Recipe
from driver.toolchain.model import Request, Toolchain
from driver.toolchain.targets import Target

# The runtime is named by its path, and not left to clang.
LINKING = ("-no-hip-rt", *commands.BUILTINS)


class Amd(Target):
    name = runtime = "amd"
    on_gpu = machine_code = compiles_apart = True
    trap_words = ("Aborted", "launch failure")  # older runtimes end the process, newer ones return
    default_arch = "gfx90a,gfx942,gfx1100"
    arch_form = f"{Target.arch_form}(,{Target.arch_form})*"

    def gpus(self) -> list[str]:
        return kfd.gpus()

    def obstacle(self) -> str:
        return kfd.obstacle()

    def lacks(self, hip: str) -> str:
        if rocm.runtime(*([rocm.root_of(Path(hip).resolve())] if os.path.isdir(hip) else [])):
            return ""
        return (
            f"the AMD GPU ({self.gpus()[0]}) has no HIP runtime; install ROCm or set ROCM_PATH, or "
            "give --target amd to fetch conda-forge's"
        )

    def needs(self, request: Request) -> list[system.Package]:
        tree = headers.tree(request)
        return system.BUILD if tree and rocm.compiler(tree) else super().needs(request)

    def module(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> Recipe:
        device_only = ["--offload-device-only", "-Xoffload-linker", "--error-limit=0", "-c"]
        # The back end refuses an oversized atomic without naming a line, which costs a bisection.
        ours = [*commands.for_probing(toolchain, recipe, "AMD"), "-Werror=atomic-alignment"]
        command = [*compiler(toolchain), *device_only, *ours, *flags, *recipe.files]
        return replace(recipe, compile=(command,))

    def program(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
        # A ROCm for running alone has only the library's numbered names.
        library = min(filter(Path.exists, Path(toolchain.runtime_dir).glob("libamdhip64.so*")))
        return linked_with(library, toolchain, recipe, flags)


def linked_with(
    library: Path, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]
) -> list[Command]:
    """Builds a whole program that calls this HIP runtime."""
    runtime = [f"-L{library.parent}", f"-l:{library.name}"]
    runtime += [f"-Wl,-rpath,{library.parent},--allow-shlib-undefined", *LINKING]
    # Each file needs an id of its own, under which its host code finds its device code.
    start = [*compiler(toolchain), "-fuse-cuid=hash"]
    if not recipe.more_sources:
        return [[*start, *flags, *recipe.files, *runtime]]
    start += ["-Qunused-arguments", *flags]  # both kinds of step get all of the user's flags
    sources = recipe.source, *recipe.more_sources
    objects = {f"{recipe.module}.{number}.o": source for number, source in enumerate(sources)}
    link = [*start, "--hip-link", "-x", "none", *objects, "-o", str(recipe.module), *runtime]
    return [*([*start, "-c", str(source), "-o", made] for made, source in objects.items()), link]


def compiler(toolchain: Toolchain) -> Command:
    """Asks for the oldest code object that the device libraries allow, which most runtimes read.

    A version that the user's flags name holds for the shared modules too.
    """
    named = re.findall(r"-mcode-object-version=(\d+)", toolchain.flags)[-1:]
    libraries = Path(toolchain.device_libs)
    # Only version 6 can name a generic target, or say that a kernel's blocks form clusters.
    names = [arch.partition(":")[0] for arch in toolchain.arch.split(",")]
    needs_6 = any("-generic" in it or architectures.has(it, "block_clusters") for it in names)
    usable = "6" if needs_6 else "456"
    allowed = [v for v in usable if (libraries / f"oclc_abi_version_{v}00.bc").exists()]
    versions = [f"-mcode-object-version={version}" for version in named or allowed[:1]]
    return [*commands.hip(toolchain), *versions]


TARGET = Amd()
