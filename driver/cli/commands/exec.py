"""`hipsweep exec`: compiles a HIP program for the target and runs it, or runs one that is built.

The exit status is the program's. Where that is 0, a finding gives 1, and a kernel that the
simulator could not run gives 2, as does a program that does not compile.
"""

import argparse
import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import places, programs, releases
from common.errors import UsageError
from driver.build.folder import open_checkout_build, set_up
from driver.cli.options import add_toolchain_options
from driver.compile import module
from driver.toolchain import cmake, flags, targets
from driver.toolchain.commands import Recipe
from driver.toolchain.model import request_of
from driver.toolchain.targets import isa

HELP = "run a HIP program, from its sources or already built"
EXAMPLES = """examples:
  ./hipsweep exec bug.hip --check
  ./hipsweep exec main.hip kernels.hip -I include -DN=4 -ffast-math -- -v input.txt
  ./hipsweep exec build/my_tests -- --gtest_filter='Gemm*'
  ./hipsweep exec ctest -- --test-dir build

A word with one dash goes to the compiler; give any other in --flags."""
_ARCHITECTURE = "HIPSWEEP_ARCH"  # which of a program's several the simulator runs
_MOST_BYTES = 1 << 26
_SOURCE_SUFFIXES = (".hip", ".cu", ".cpp", ".cc", ".cxx")
_TAKES_A_WORD = re.compile(r"-([IDULl]|include|isystem|iquote|mllvm|X\w+)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "a source file, or an executable, which runs on the simulator with all that it starts"
    add("source", metavar="FILE.hip|PROGRAM", help=text)
    text = f"more files ({', '.join(_SOURCE_SUFFIXES)}), then the program's arguments"
    add("words", nargs="*", metavar="FILE|ARGUMENT", help=f"{text}; all after -- are arguments")
    text = "on isa, also find uninitialised reads, races, and where each NaN or infinity was made"
    add("--check", action="store_true", help=text)
    for name in ("--for-compiler", "--for-program"):
        add(name, action="append", default=[], help=argparse.SUPPRESS)
    add_toolchain_options(parser)


def respell(words: list[str]) -> Iterator[str]:
    """argparse cannot pass on words that begin with a dash, so each becomes an option's value."""
    rest = iter(words)
    for word in rest:
        if word == "--":
            yield from (f"--for-program= {each}" for each in rest)
        elif re.match(r"-(?!h$)[A-Za-z]", word):
            value = itertools.islice(rest, 1 if _TAKES_A_WORD.fullmatch(word) else 0)
            yield from (f"--for-compiler={each}" for each in (word, *value))
        else:
            yield word


def run(args: argparse.Namespace) -> int:
    built = _executable(args.source)
    if built or args.check:
        args.target = args.target or targets.SIMULATOR
        if not targets.named(args.target).simulates:
            what = "a program that is already built" if built else "--check"
            raise UsageError(f"{what} needs the simulator; give --target isa, not {args.target}")
    args.matrix = None
    # The loader splits its lists at a space or a colon, so the scratch folder's name may have none.
    parent = "/tmp" if re.search("[ :]", tempfile.gettempdir()) else None
    with tempfile.TemporaryDirectory(prefix="hipsweep-", dir=parent) as scratch:
        if built:
            command, settings = [built, *args.words], _in_place_of_amds(args, built, Path(scratch))
        else:
            command, settings = _compiled(args, Path(scratch))
        # The space before each keeps argparse from dropping a second `--`.
        command += [word[1:] for word in args.for_program]
        checking = {"HIPSWEEP_CHECK": "1"} if args.check else {}
        outcomes = Path(scratch, "outcomes")
        outcomes.touch()
        settings["HIPSWEEP_OUTCOMES"] = str(outcomes)
        try:
            status = subprocess.run(command, env=os.environ | settings | checking).returncode
        except OSError as error:
            raise UsageError(f"{args.source} does not start: {error.strerror}") from None
        if status == 0:
            return _status_after(outcomes.read_text("utf-8", "replace").split("\n")[:-1], args)
    if status < 0:
        places.say(f"{args.source}: {signal.strsignal(-status)}")
        return 128 - status
    return status


def _status_after(outcomes: list[str], args: argparse.Namespace) -> int:
    """Of a program that gave 0. Each line begins with a status: see `tell_exec` in findings.hpp."""
    for status in "12":
        if texts := [line[1:] for line in outcomes if line.startswith(status)]:
            places.say(f"{args.source} gave status 0 in spite of this: {texts[0]}")
            return int(status)
    if args.check and not outcomes:
        places.say(f"{args.source} ran no kernel on the simulator, so --check had nothing to check")
    return 0


def _executable(name: str) -> str | None:
    """The program of this name, here or on PATH, unless the name is that of a source file."""
    if name.endswith(_SOURCE_SUFFIXES):
        return None
    if not os.path.isfile(name):
        return shutil.which(name)
    with open(name, "rb") as file:
        return os.path.abspath(name) if file.read(4).startswith((b"\x7fELF", b"#!")) else None


def _compiled(args: argparse.Namespace, scratch: Path) -> tuple[list[str], dict[str, str]]:
    """The start of the command that runs it, and what its environment gains."""
    more = list(itertools.takewhile(lambda word: word.endswith(_SOURCE_SUFFIXES), args.words))
    source, *others = (_checked(Path(name)) for name in (args.source, *more))
    # No cell is built, so the flags need neither a check nor a build folder of their own.
    options, args.flags = [*flags.split(args.flags), *args.for_compiler], ""
    build = open_checkout_build(args, needs_device=True, whole_program=True)
    toolchain = build.toolchain
    target = targets.named(toolchain.target)
    if not target.on_gpu:
        build.make(["emu-tools"])
    recipe = Recipe(build.directory, source, scratch / "program", more_sources=tuple(others))
    *steps, last = target.program(toolchain, recipe, options)
    chains = [[step] for step in steps] if target.compiles_apart else [steps]
    with ThreadPoolExecutor(programs.cores()) as pool:
        failures = list(filter(None, pool.map(module.run, chains, itertools.repeat(scratch))))
    if failures := failures or list(filter(None, [module.run([last], scratch)])):
        sys.stderr.write("".join(failure.output for failure in failures))
        raise UsageError(f"{args.source} does not compile for {toolchain.target}")
    return [str(recipe.module), *args.words[len(more) :]], {_ARCHITECTURE: toolchain.arch}


def _in_place_of_amds(args: argparse.Namespace, program: str, scratch: Path) -> dict[str, str]:
    """The environment in which a program, and those that it starts, get the simulator."""
    if unused := [*args.for_compiler, *flags.split(args.flags)]:
        raise UsageError(
            f"{args.source} is already built; put '{unused[0]}' after -- to pass it on"
        )
    args.hip = _release_for(args, program)
    build = open_checkout_build(args, needs_device=False)
    build.make(["emu-tools"])
    # The build folder's name may have a space or a colon, and the link's has neither.
    library = build.directory / isa.RUNTIME
    (scratch / "lib").symlink_to(library.parent)
    # Only a preloaded library comes before the folders that a program itself names.
    first = {"LD_PRELOAD": scratch / "lib" / library.name, "LD_LIBRARY_PATH": scratch / "lib"}
    settings = {name: f"{it}:{os.environ.get(name, '')}".rstrip(":") for name, it in first.items()}
    if not os.environ.get("CMAKE_TOOLCHAIN_FILE"):
        settings["CMAKE_TOOLCHAIN_FILE"] = str(
            cmake.toolchain_file(build.toolchain, build.directory)
        )
    return settings | ({_ARCHITECTURE: build.toolchain.arch} if args.arch else {})


def _release_for(args: argparse.Namespace, program: str) -> str:
    """The --hip whose structures are those of the runtime that the program is linked with."""
    asked: str = args.hip or ""
    linked = re.search(r"libamdhip64\.so\.(\d+)", programs.output(["ldd", program]))
    if not linked or set_up(request_of(args)).hip.startswith(f"{linked[1]}."):
        return asked
    suiting = [it.rocm for it in releases.RELEASES.values() if it.hip.startswith(f"{linked[1]}.")]
    if asked or not suiting:
        raise UsageError(
            f"{args.source} needs {linked[0]}; give --hip a release of HIP {linked[1]}"
        )
    return suiting[-1]


def _checked(source: Path) -> Path:
    if not source.is_file():
        raise UsageError(f"{source}: no such file; name a HIP source file or a program")
    if source.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{source} is over {_MOST_BYTES >> 20} MiB, a source file's limit")
    return source.absolute()
