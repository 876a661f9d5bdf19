"""`hipsweep exec`: compiles a HIP program for the target and runs it.

The exit status is the program's; a program that does not compile gives 2.
"""

import argparse
import itertools
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import places
from common.errors import UsageError
from driver.build.folder import open_checkout_build
from driver.cli.options import add_toolchain_options
from driver.compile import module
from driver.toolchain import flags, targets
from driver.toolchain.commands import Recipe

HELP = "compile a HIP program for the target and run it"
EXAMPLES = """examples:
  ./hipsweep exec bug.hip
  ./hipsweep exec main.hip kernels.hip -I include -DN=4 -ffast-math -- -v input.txt

A word with one dash goes to the compiler; give any other in --flags."""
_MOST_BYTES = 1 << 26
_SOURCE_SUFFIXES = (".hip", ".cu", ".cpp", ".cc", ".cxx")
_TAKES_A_WORD = re.compile(r"-([IDULl]|include|isystem|iquote|mllvm|X\w+)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="FILE.hip")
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
    more = list(itertools.takewhile(lambda word: word.endswith(_SOURCE_SUFFIXES), args.words))
    # The space before each keeps argparse from dropping a second `--`.
    arguments = [*args.words[len(more) :], *(word[1:] for word in args.for_program)]
    source, *others = map(_checked, [args.source, *map(Path, more)])
    if args.check:
        args.target = args.target or targets.SIMULATOR
        if not targets.named(args.target).simulates:
            raise UsageError(f"--check needs the simulator; give --target isa, not {args.target}")
    # No cell is built, so the flags need neither a check nor a build folder of their own.
    args.matrix = None
    options, args.flags = [*flags.split(args.flags), *args.for_compiler], ""
    build = open_checkout_build(args, needs_device=True, whole_program=True)
    toolchain = build.toolchain
    target = targets.named(toolchain.target)
    if not target.on_gpu:
        build.make(["emu-tools"])
    with tempfile.TemporaryDirectory(prefix="hipsweep-") as scratch:
        program = Path(scratch, "program")
        recipe = Recipe(build.directory, source, program, more_sources=tuple(others))
        if failure := module.run(target.program(toolchain, recipe, options), Path(scratch)):
            sys.stderr.write(failure.output)
            raise UsageError(f"{args.source} does not compile for {toolchain.target}")
        checking = {"HIPSWEEP_CHECK": "1"} if args.check else {}
        status = subprocess.run([program, *arguments], env=os.environ | checking).returncode
    if status < 0:
        places.say(f"{args.source}: {signal.strsignal(-status)}")
        return 128 - status
    return status


def _checked(source: Path) -> Path:
    if not source.is_file():
        raise UsageError(f"{source}: no such file; name a HIP source file")
    if source.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{source} is over {_MOST_BYTES >> 20} MiB, a source file's limit")
    return source.absolute()
