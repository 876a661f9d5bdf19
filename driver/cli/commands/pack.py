"""`hipsweep pack`: a tar archive that runs cells on a machine with no compiler."""

import argparse
from pathlib import Path

from common.errors import UsageError
from common.patterns import select
from driver.build import bundle
from driver.build.folder import open_checkout_build
from driver.cli.options import add_toolchain_options
from driver.findings.bounds import LEVELS
from driver.records.writer import refuse_existing
from driver.setup import system

HELP = "make a bundle for a machine with no compiler"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="the cells to pack (default: all)")
    add("--out", type=Path, required=True, metavar="FILE", help="a .tar.xz, .tar.gz or .tar")
    add("--force", action="store_true", help="replace FILE if it exists")
    text = "compile fast kernels only for the levels up to this one (default: %(default)s)"
    add("--level", choices=LEVELS, default=LEVELS[-1], help=text)
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    out: Path = args.out
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise UsageError(f"--out {out}: name a file in a folder that exists")
    if not args.force:
        refuse_existing(out, "name another file, or add --force")
    build = open_checkout_build(args, needs_device=False, also=[system.TOMLI_W])
    cells = select(build.unit_of, args.patterns)
    bundle.write(build, cells, LEVELS[1 : LEVELS.index(args.level) + 1], out)
    size = out.stat().st_size / 2**20
    print(f"{out}: {len(cells)} cells for {build.toolchain.target}, {size:.1f} MiB")
    print(f"unpack it with tar -xf, and run {bundle.FOLDER}/hipsweep")
    return 0
