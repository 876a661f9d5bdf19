"""What runs cells. Each module here is one target, and defines `TARGET`.

Other code asks a target what it can do, and never compares its name.
"""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from common import architectures
from driver.setup import system
from driver.toolchain import headers
from driver.toolchain.commands import Command, Linking, Recipe
from driver.toolchain.model import Request, Toolchain

NAMES = tuple(module.name for module in pkgutil.iter_modules(__path__))
EMULATOR, SIMULATOR = "emu", "isa"  # of AMD's IR, and of the machine code that is made from it
FEATURES = "(:(xnack|sramecc)[+-])*"  # after the name of an architecture


class Target(ABC):
    """The defaults are those of AMD's headers on the CPU."""

    name: str
    platform = "amd"  # whose headers are under test
    runtime = "emu"  # whose HIP runtime the runner calls: emu, isa, amd or nvidia
    on_gpu = False
    device_code = True  # else it calls the headers' host overloads
    machine_code = False  # AMD's back end makes what it runs, so a ROCm's own compiler serves
    compiles_apart = False  # the steps of a `program` before its last may run side by side
    caveat = ""  # what a reader of its results must know, where no GPU ran them
    trap_words: tuple[str, ...] = ()  # one is in the reason of a crash that is a kernel's trap
    libraries: tuple[system.Package, ...] = ()  # that its runtime is built with
    default_arch = "gfx942"  # where no GPU says which
    arch_form = f"(gfx[0-9a-f]{{3,4}}|{'|'.join(architectures.GENERICS)}){FEATURES}"
    archs: tuple[str, ...] = ()  # all that it has, if it does not take whatever compiles

    @property
    def emulated(self) -> bool:
        return self.device_code and not self.on_gpu

    @property
    def simulates(self) -> bool:
        """Whether it can trace instructions, and play other hardware that the manuals allow."""
        return self.machine_code and not self.on_gpu

    @property
    def uses_rocm(self) -> bool:
        """Whether it takes an installed ROCm whole: headers, compiler and runtime."""
        return self.runtime == "amd"

    def gpus(self) -> list[str]:
        """The architecture of each that this process may use, as its runtime numbers them."""
        return []

    def obstacle(self) -> str:
        """Why GPUs that are there cannot be used, and the mend; or nothing."""
        return ""

    def lacks(self, hip: str) -> str:
        """Why a GPU that answers is not the default, and the mend; or nothing."""
        return ""

    def lacks_matrix(self, globs: Sequence[str], archs: str) -> str:
        """Why a matrix instruction of these architectures cannot exist here, or nothing.

        The compiler is not asked, since clang accepts some that its back end then crashes on.
        """
        if not self.on_gpu and not self.machine_code:
            return f"{self.name} has no matrix unit; use the target isa"
        names = (arch.partition(":")[0] for arch in archs.split(","))
        lacking = [name for name in names if not any(fnmatchcase(name, glob) for glob in globs)]
        return f"the instruction is for {', '.join(globs)}, not {lacking[0]}" if lacking else ""

    def loads(self, gpu: str, arch: str) -> bool:
        return architectures.runs_on(arch.partition(":")[0], gpu)

    def needs(self, request: Request) -> list[system.Package]:
        """What building takes, besides the vendor's files."""
        return [*system.BUILD, *system.COMPILER, *self.libraries]

    def toolchain(self, request: Request, set_up: bool) -> Toolchain:
        """For a request that names its architecture; of `options`, it gives --hip alone."""
        return headers.toolchain(request, self.uses_rocm, self.machine_code, set_up)

    def linking(self, toolchain: Toolchain) -> Linking | None:
        """How modules that were compiled apart become one, if they can."""
        return None

    @abstractmethod
    def module(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> Recipe:
        """The recipe, with the commands that make its module."""

    @abstractmethod
    def program(self, toolchain: Toolchain, recipe: Recipe, flags: Sequence[str]) -> list[Command]:
        """Compiles and links the sources as a whole HIP program, in the place of the module."""


def named(name: str) -> Target:
    target: Target = importlib.import_module(f"{__name__}.{name}").TARGET
    return target


def of(header: Mapping[str, object]) -> Target:
    """The target of a result file. One that names none is taken for AMD's hardware."""
    return named(str(header.get("target") or "amd"))


def with_gpus() -> list[Target]:
    return [target for target in map(named, NAMES) if target.on_gpu]
