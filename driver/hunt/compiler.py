"""Compiles a batch of programs with the toolchain under test, and says which one broke it."""

import math
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common.errors import UsageError
from driver.compile import cache, diagnostics, module
from driver.compile.module import Failure
from driver.lowering import listing
from driver.toolchain import flags
from driver.toolchain.commands import Command, Recipe
from driver.toolchain.model import Toolchain
from generator.programs import source
from generator.programs.program import Program

HANG = "the compiler does not finish"
# CPU time, which a busy machine does not stretch. Stopped by that limit, clang says where it was.
_SECONDS, _SECONDS_A_PROGRAM = 2, 0.05
_SECONDS_WITH_HEADERS = 10
_LIMITED = 'ulimit -c 0; ulimit -S -t "$0"; LLVM_DISABLE_SYMBOLIZATION=1 exec "$@"'
_FRONT_END = ("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes")
_RUNNING = re.compile(r"""Running pass ['"](.+?)['"] on (?:function|loop|module) """)


@dataclass(frozen=True)
class Breakage:
    """Why a batch has no module."""

    culprit: int | None  # its position, if the compiler names one
    reason: str
    is_refusal: bool = False  # of the source, by the front end; else the compiler crashed or hung
    in_pass: str = ""


def kernel_name(position: int) -> str:
    return f"program{position}"


class Compiler:
    def __init__(self, toolchain: Toolchain, build_dir: Path, work: Path) -> None:
        self.toolchain, self.work = toolchain, work
        self._build_dir = build_dir
        self._source = work / "programs.hip"
        self.module = work / "module"
        self.is_cached = False  # in a hunt, no batch comes twice

    def options(self, level: str) -> list[str]:
        """nvcc's own level is that of the host's code."""
        own = ["-Xptxas", level] if self.toolchain.is_nvcc else [level]
        return [*own, *flags.split(self.toolchain.flags)]

    def command(self, programs: Sequence[Program]) -> Command:
        """Writes the source. The programs share their level."""
        platform = self.toolchain.platform
        opening = source.preamble(programs, platform)
        kernels = [source.kernel(it, kernel_name(k), platform) for k, it in enumerate(programs)]
        self._source.write_text("".join([opening, *kernels]), encoding="utf-8")
        bare = ["-nogpuinc", "-nogpulib"] * (source.WITHOUT_RUNTIME in opening)
        options = [*bare, *self.options(programs[0].level)]
        recipe = module.recipe(self.toolchain, self._build_dir, self._source, self.work, options)
        return recipe.compile[0]

    def build(self, programs: Sequence[Program]) -> list[Breakage]:
        command = self.command(programs)
        failure = self.run(command, len(programs))
        return self._breakages(command, failure) if failure else []

    def text(self, command: Command, count: int = 1, *, ir: bool = False) -> str:
        """The assembly or the IR that a module's command makes; nothing if it fails."""
        failure = self.run(listing.to_text(command, ir), count)
        return "" if failure else self.module.read_text(encoding="utf-8", errors="replace")

    def instructions(self, programs: Sequence[Program]) -> list[Sequence[str]]:
        """The mnemonics of each. They share their level, and each has been compiled before."""
        text = self.text(self.command(programs), len(programs))
        is_amd = self.toolchain.platform == "amd"
        found = (
            listing.from_assembly(text, keeps=("sdwa", "dpp")) if is_amd else listing.from_ptx(text)
        )
        names = map(kernel_name, range(len(programs)))
        return [found[name].mnemonics if name in found else () for name in names]

    def run(self, command: Command, count: int = 1) -> Failure | None:
        """The command compiles one file of the work folder into `module`."""
        seconds = _SECONDS + _SECONDS_A_PROGRAM * count
        if "-nogpulib" not in command:
            seconds = _SECONDS_WITH_HEADERS + 5 * _SECONDS_A_PROGRAM * count
        limited = ["sh", "-c", _LIMITED, str(math.ceil(seconds)), *command]
        if self.is_cached:
            compiled = Path(command[command.index(str(self.module)) - 2])  # SOURCE -o MODULE
            recipe = Recipe(self._build_dir, compiled, self.module, (limited,))
            failure = cache.build(self.toolchain, recipe, 30 * seconds)
        else:
            failure = module.run([limited], self.work, 30 * seconds)
        if failure and (trouble := failure.machine_trouble):
            raise UsageError(trouble)
        return failure

    def _breakages(self, command: Command, failure: Failure) -> list[Breakage]:
        output = failure.output
        errors = diagnostics.errors(output, self._source.name)
        passes = _RUNNING.findall(output)
        in_pass = passes[-1] if passes else ""
        named = re.search(r"(?:[Ff]unction:? ['\"]?@?|declaration ')program(\d+)", output)
        culprit = int(named[1]) if named else None
        if failure.status in (None, -signal.SIGXCPU) or "CPU time limit" in output:
            return [Breakage(culprit, HANG, in_pass=in_pass)]
        if not diagnostics.crashed(output) and (placed := [it for it in errors if it.lines]):
            # clang's back end reports its own failures as errors of the source.
            is_refusal = self.toolchain.is_nvcc or bool(self.run([*command, *_FRONT_END]))
            found = (self._at_its_line(error, is_refusal) for error in reversed(placed))
            return list({each.culprit: each for each in found}.values())
        said = next((it.message for it in errors if "command failed" not in it.message), "")
        return [Breakage(culprit, _plain(said) + _place(output), in_pass=in_pass)]

    def _at_its_line(self, error: diagnostics.Error, is_refusal: bool) -> Breakage:
        lines = self._source.read_text(encoding="utf-8").splitlines()[: error.lines[0]]
        if not (kernels := sum(line.startswith('extern "C"') for line in lines)):
            raise UsageError(f"no program compiles: {error.message}")
        return Breakage(
            kernels - 1, error.message if is_refusal else _plain(error.message), is_refusal
        )


def _plain(message: str) -> str:
    """What the crashes of one cause have in common."""
    message = re.sub(r"<unknown>[\d:]* in function \w+ .*?\): ", "", message)
    message = re.sub(r"unable to execute command: |\(core dumped\)|error in backend: ", "", message)
    message = re.sub(r"(0x[0-9a-f]+|\bt\d+|%\d+)[:,]? ?|program\d+| : <MCInst .*", "", message)
    return f"the compiler crashes: {message.strip()}".rstrip(": ")


def _place(output: str) -> str:
    """The first functions of a crash's stack, where the compiler's build has their names."""
    frames = re.findall(
        r"(?m)^ *#?\d+ .*?0x[0-9a-f]+ llvm::(?!sys::|report_|Crash)([\w:]+)\(", output
    )
    return f" in {', '.join(frames[:2])}" if frames else ""
