"""`hipsweep exec`: compiles a small HIP program for the target and runs it.

The exit status is the program's; a program that does not compile gives 2.
"""

import argparse
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from driver.build.folder import open_checkout_build
from driver.cli.options import add_toolchain_options
from driver.common.errors import UsageError
from driver.toolchain import flags, module, places, targets
from driver.toolchain.commands import Recipe

HELP = "compile a HIP program for the target and run it"
_MOST_BYTES = 1 << 26


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="FILE.hip")
    parser.add_argument(
        "arguments",
        nargs="*",
        metavar="ARGUMENT",
        help="for the program; put -- before any with a dash",
    )
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    if not args.source.is_file():
        raise UsageError(f"{args.source}: no such file; name a HIP source file")
    if args.source.stat().st_size > _MOST_BYTES:
        raise UsageError(f"{args.source} is over {_MOST_BYTES >> 20} MiB, a source file's limit")
    build = open_checkout_build(args, needs_device=True, whole_program=True)
    toolchain = build.toolchain
    target = targets.named(toolchain.target)
    if not target.on_gpu:
        build.make(["emu-tools"])
    with tempfile.TemporaryDirectory(prefix="hipsweep-") as scratch:
        program = Path(scratch, "program")
        source, options = args.source.absolute(), flags.split(toolchain.flags)
        steps = target.program(toolchain, Recipe(build.directory, source, program), options)
        if failure := module.run(steps, Path(scratch)):
            sys.stderr.write(failure.output)
            raise UsageError(f"{args.source} does not compile for {toolchain.target}")
        status = subprocess.run([program, *args.arguments]).returncode
    if status < 0:
        places.say(f"{args.source}: {signal.strsignal(-status)}")
        return 128 - status
    return status
