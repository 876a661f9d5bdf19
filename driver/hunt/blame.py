"""Names the first pass after which a kernel is wrong, and gives its IR for a report.

LLVM's -opt-bisect-limit leaves out the optional passes after the n-th. The back end is searched
first, on the optimised IR, since an early pass often only exposes a later one's fault.
"""

import bisect
import itertools
import re
import shlex
from collections.abc import Callable

from common import programs
from driver.hunt.compiler import Compiler
from driver.toolchain import flags
from driver.toolchain.commands import Command

# These stand for all the passes that cannot be left out.
SELECTION, GLOBAL_SELECTION = "amdgpu-isel", "global-isel"
# Some passes visit a value's uses in their order, which IR as text loses unless it is told.
_IN_ORDER = ("-Xclang", "-emit-llvm-uselists")
_PASS = re.compile(r"BISECT: running pass \(\d+\) (.+?) on ")


class Blame:
    """`command` makes the compiler's module, and `is_right` judges that."""

    def __init__(self, compiler: Compiler, command: Command, is_right: Callable[[], bool]) -> None:
        self._compiler, self._command, self._is_right = compiler, command, is_right
        self._toolchain = toolchain = compiler.toolchain
        self._file = compiler.work / "kernel.ll"
        self._arch = toolchain.arch.partition(",")[0]
        self._level = [word for word in command if re.fullmatch(r"-O\w", word)][-1]
        words = flags.split(toolchain.flags)
        self._options = [
            word for before, word in zip(words, words[1:], strict=False) if before == "-mllvm"
        ]
        self._options += ["-global-isel"] * ("-fglobal-isel" in words)
        self.is_optimisers = False  # `first_pass` has named one that comes before the back end

    def first_pass(self) -> str:
        if self._toolchain.platform != "amd":
            plain = ["-Xptxas" if self._toolchain.is_nvcc else "-Xcuda-ptxas", "-O0"]
            return "ptxas" if self._passes([*self._command, *plain]) else "before ptxas optimises"
        is_global = any(re.fullmatch(r"--?global-isel(=1|=true)?", it) for it in self._options)
        selection = GLOBAL_SELECTION if is_global else SELECTION
        self._optimise()
        if self._lowers_rightly(0):
            return _first(self._lowering(-1), self._lowers_rightly) or selection

        def is_sound(limit: int) -> bool:
            """Whether that IR gives right code with either selector, or with no steps combined."""
            self._optimise(limit)
            other = f"-global-isel={int(not is_global)}"
            if self._lowers_rightly(0) or self._lowers_rightly(0, other):
                return True
            self._file.write_text(_kept_apart(self._file.read_text("utf-8")), encoding="utf-8")
            # At any other level the blocks are joined again.
            return self._passes([*self._lowering(0, "-global-isel=0"), "-O0"])

        if is_sound(-1) or not is_sound(0):
            return selection
        name = _first([*self._command, "-S", "-emit-llvm", *_limit(-1)], is_sound)
        self.is_optimisers = bool(name)
        return name or selection

    def ir(self, is_optimisers: bool = False) -> str:
        """With the command that goes on from it. It is unoptimised if the optimiser is at fault."""
        if self._toolchain.is_nvcc:
            return f"// ptxas -arch={self._arch} THIS_FILE\n{self._compiler.text(self._command)}"
        level = self._level if self._level[2].isdigit() else "-O2"
        options = shlex.join([f"-mcpu={self._arch.partition(':')[0]}", level, *self._options])
        command = f"llc {options} THIS_FILE -o -"
        if is_optimisers or not (text := self._ir()):
            command = f"opt -S {options} THIS_FILE | llc {options}"
            text = self._ir("-Xclang", "-disable-llvm-passes")
        return f"; {command}\n{text}"

    def _ir(self, *options: str) -> str:
        text = self._compiler.text([*self._command, *_IN_ORDER, *options], ir=True)
        return re.sub(r"(?m)^(; ModuleID|source_filename).*\n", "", text)  # a temporary path

    def _optimise(self, limit: int = -1) -> None:
        text = self._ir("-fno-discard-value-names", *(_limit(limit) if limit >= 0 else []))
        self._file.write_text(text, encoding="utf-8")

    def _lowering(self, limit: int, *more: str) -> Command:
        command = [self._toolchain.cxx, "--target=amdgcn-amd-amdhsa", f"-mcpu={self._arch}"]
        command += [self._level, "-nogpulib", "-nostdlib", "-w", "-fno-crash-diagnostics"]
        command += ["-Xclang", "-disable-llvm-optzns", *_limit(limit)]
        options = [it for it in self._options if not more or "global-isel" not in it]
        command += [word for option in (*options, *more) for word in ("-mllvm", option)]
        return [*command, str(self._file), "-o", str(self._compiler.module)]

    def _lowers_rightly(self, limit: int, *more: str) -> bool:
        return self._passes(self._lowering(limit, *more))

    def _passes(self, command: Command) -> bool:
        return not self._compiler.run(command) and self._is_right()


def _kept_apart(ir: str) -> str:
    """Gives each instruction a block of its own, since the selector combines only within one.

    A block's last piece keeps its name, which the phis use, and branches go to its first.
    """
    pieces = itertools.count()

    def cut(block: re.Match[str]) -> str:
        def end(line: re.Match[str]) -> str:
            number = next(pieces)
            return f"{line[0]}\n  br label %piece.{number}\npiece.{number}:"

        body = re.sub(r"(?m)^  %\S+ = (?!phi|alloca).*", end, block[2])
        return f"first.{block[1]}:{body}\n  br label %{block[1]}\n{block[1]}:"

    ir = re.sub(r"(?m)^ *uselistorder.*", "", ir).replace("label %", "label %first.")
    return re.sub(r"(?ms)^([\w.]+):(.*?)(?=\n  (?:br|ret|switch|unreachable)\b)", cut, ir)


def _limit(limit: int) -> list[str]:
    return ["-mllvm", f"-opt-bisect-limit={limit}"]


def _first(listing: Command, is_right: Callable[[int], bool]) -> str:
    """Of the passes that a command lists. The kernel is right with none of them."""
    names: list[str] = _PASS.findall(programs.output(listing))
    place = bisect.bisect(range(1, len(names) + 1), False, key=lambda limit: not is_right(limit))
    return names[place] if place < len(names) else ""
