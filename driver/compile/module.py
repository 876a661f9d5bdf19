"""Runs a recipe's commands and installs the module with its depfile.

It runs under Ninja, in the build folder.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from common import places
from driver.compile import diagnostics
from driver.toolchain import commands, targets
from driver.toolchain.commands import Command, Recipe
from driver.toolchain.model import RECORD, Toolchain

# The code that makes command lines.
SCRIPTS = [commands.__file__, *map(str, sorted(Path(targets.__path__[0]).glob("*.py")))]
TOOLCHAIN_PARTS = ("headers", "device_libs", "compiler")  # of the fingerprint


@dataclass(frozen=True)
class Failure:
    output: str
    status: int | None  # negative for a signal; None if the command ran out of time

    @property
    def machine_trouble(self) -> str | None:
        """What went wrong with the machine, if the failure says nothing about the source."""
        if self.status == -signal.SIGKILL:
            return "the compiler was killed; is there enough memory?"
        return diagnostics.machine_trouble(self.output)


def recipe(
    toolchain: Toolchain, build_dir: Path, source: Path, work: Path, flags: Sequence[str]
) -> Recipe:
    """Compiles a source for the toolchain's target, with its outputs in `work`."""
    planned = Recipe(build_dir, source, work / "module")
    return targets.named(toolchain.target).module(toolchain, planned, flags)


def run(
    steps: Sequence[Command], work: Path, seconds: float | None = None, cwd: Path | None = None
) -> Failure | None:
    """Runs commands until one fails. Each has a process group, so that all of it can be killed."""
    for command in steps:
        with subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": str(work)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        ) as process:
            try:
                output, _ = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired:
                return Failure("", None)
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode != 0:
            return Failure(output, process.returncode)
    return None


def headers_read(recipe: Recipe) -> list[str]:
    """From the compiler's depfile, whose first prerequisite is the source."""
    rule = recipe.depfile.read_text(encoding="utf-8").replace("\\\n", " ")
    names = re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])[1:]
    return [re.sub(r"\\([ #])", r"\1", name).replace("$$", "$") for name in names]


def install(recipe: Recipe, module: Path, depfile: Path, more: Iterable[str] = ()) -> None:
    """Moves the module into place. It depends on its headers, its toolchain and these files."""
    stamps = [str(places.stamp(recipe.build_dir, part)) for part in TOOLCHAIN_PARTS]
    files = [*headers_read(recipe), os.path.abspath(RECORD), *stamps, __file__, *SCRIPTS, *more]
    names = " ".join(map(_escaped, files))
    depfile.write_text(f"{_escaped(str(module))}: {names}\n", encoding="utf-8")
    # A new file, since a runner may have the old one mapped.
    partial = module.with_suffix(".partial")
    shutil.copy(recipe.module, partial)
    partial.replace(module)


def _escaped(path: str) -> str:
    return re.sub(r"([ #])", r"\\\1", path).replace("$", "$$")


def exit_on_termination() -> None:
    """Turns Ninja's signals into an exit, which kills the compiler and clears its files."""
    for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
