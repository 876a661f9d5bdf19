"""AMD's machine code on the CPU: the amd target's code objects, which src/sim/isa executes."""

from collections.abc import Sequence

from common import architectures
from driver.setup import system
from driver.toolchain.commands import Command, Recipe
from driver.toolchain.model import Toolchain
from driver.toolchain.targets import FEATURES, Target, amd, emu

RUNTIME = "src/sim/isa/libamdhip64.so"
LINE_TABLES = "-gline-tables-only"  # from which the simulator names a finding's place


class Isa(Target):
    name = runtime = "isa"
    machine_code = compiles_apart = True
    caveat = "simulated: AMD's machine code ran on a model of the GPU, not on a GPU"
    trap_words = emu.TARGET.trap_words
    libraries = (system.LLVM,)
    archs = architectures.SIMULATED
    arch_form = f"({'|'.join(archs)}){FEATURES}"

    def module(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> Recipe:
        return amd.TARGET.module(toolchain, recipe, flags)

    def program(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
        return amd.linked_with(recipe.build_dir / RUNTIME, toolchain, recipe, [LINE_TABLES, *flags])


TARGET = Isa()
