"""The parts of command lines that the targets share.

Nothing here runs a command.
"""

from dataclasses import dataclass
from pathlib import Path

from common import architectures, places, releases
from driver.toolchain.model import Toolchain

Command = list[str]
NATIVE = "-march=native"
# As hipcc links. Host code with bf16 calls conversions that libgcc 12 lacks.
BUILTINS = ("--rtlib=compiler-rt", "-unwindlib=libgcc")
_WAVEFRONT = "__AMDGCN_WAVEFRONT_SIZE"


@dataclass(frozen=True)
class Recipe:
    """Commands that make a module. A failure is the vendor's only in `compile`."""

    build_dir: Path
    source: Path
    module: Path
    compile: tuple[Command, ...] = ()
    retarget: tuple[Command, ...] = ()
    more_sources: tuple[Path, ...] = ()  # of a whole program

    @property
    def depfile(self) -> Path:
        return self.module.with_suffix(".deps")

    @property
    def report(self) -> Path:
        """Written by the retargeter, if there is one."""
        return self.module.with_suffix(".json")

    @property
    def files(self) -> list[str]:
        return [*map(str, (self.source, *self.more_sources)), "-o", str(self.module)]


@dataclass(frozen=True)
class Linking:
    """Joins modules with no optimiser, so that each keeps the code that its own flags gave."""

    flags: tuple[str, ...]  # for compiling each
    linker: Command  # which takes them, and then `-o FILE`


def hip(toolchain: Toolchain) -> Command:
    """The start of every compilation with AMD's headers, host or device."""
    command = [toolchain.cxx, "-x", "hip", "-std=c++20", "-O3"]
    # Unless it is told or finds a version file, clang takes HIP for 3.5, which has no device math.
    command += [f"--rocm-path={toolchain.hip_root}", f"--hip-version={toolchain.hip}"]
    command += [f"--rocm-device-lib-path={toolchain.device_libs}"]
    # A system folder named again would come before the C++ library and break it.
    if toolchain.hip_root != "/usr":
        command += ["-isystem", f"{toolchain.hip_root}/include"]
    if toolchain.overlay and Path(toolchain.overlay).exists():  # a bundle leaves it behind
        command += ["-ivfsoverlay", toolchain.overlay]
    for position, arch in enumerate(toolchain.arch.split(",")):
        command.append(f"--offload-arch={arch}")
        # HIP 6 and older need a macro that clang no longer defines.
        name = arch.partition(":")[0]
        size = f"-D{_WAVEFRONT}={architectures.wave_size(name)}"
        if releases.order(toolchain.hip) < (7,):
            only = f"-Xarch_{name}"
            command += [only, f"-U{_WAVEFRONT}", only, size] if position else [size]
    # Without a compilation id, host code finds its device code under a fixed name.
    return [*command, "-fuse-cuid=none"]


def native(cxx: str, recipe: Recipe) -> Command:
    """Compiles shared kernels as host C++, with all that this CPU has and with plain rounding."""
    speed = ["-O3", NATIVE, "-mprefer-vector-width=512", "-fno-unroll-loops", "-fno-math-errno"]
    library = ["-shared", "-fPIC", "-fvisibility=hidden", "-nostdlib++", "-Wl,-z,defs", "-lm"]
    ours = ["-DHIPSWEEP_TARGET_NATIVE", f"-I{places.ROOT / 'src'}", "-MD", f"-MF{recipe.depfile}"]
    return [cxx, "-x", "c++", "-std=c++20", "-ffp-contract=off", *speed, *library, *ours]


def for_probing(toolchain: Toolchain, recipe: Recipe, dialect: str) -> list[str]:
    """Asks for all errors, tersely and with no warnings, and for the headers that were read.

    The project's own sources choose their spellings by the `dialect`.
    """
    ours = [f"-DHIPSWEEP_TARGET_{dialect}", f"-I{places.ROOT / 'src'}"]
    if toolchain.is_nvcc:
        return [*ours, "-w", "-Xcudafe", "--error_limit=1000000", "-MD", "-MF", str(recipe.depfile)]
    # With --offload-device-only the driver ignores -MD.
    depend = ["-dependency-file", str(recipe.depfile), "-MT", "module", "-sys-header-deps"]
    return [
        *(*ours, "-Wno-everything"),
        *("-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fno-caret-diagnostics"),
        *("-fno-spell-checking", "-fshow-overloads=best", "-fno-crash-diagnostics"),
        *(word for option in depend for word in ("-Xclang", option)),
    ]
