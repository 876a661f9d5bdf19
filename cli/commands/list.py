"""`hipsweep list`: the ids of the cells, one a line.

It reads only the specification or a bundle's index, so it needs no set-up, build or Jinja2.
"""

import argparse

from cli.build import open_build
from cli.options import add_toolchain_options
from cli.session import units_by_cell
from common.patterns import select
from generator.specification import load
from toolchain import places

HELP = "print the ids of the cells, one a line"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="a glob or prefix of ids")
    parser.epilog = "example: hipsweep list 'arith/__hfma*' convert/ctor"
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    if places.BUNDLED_BUILD.is_dir():
        ids = list(units_by_cell(open_build(args, needs_device=False)))
    else:
        ids = [cell.id for cell in load([args.matrix] if args.matrix else []).cells]
    print("\n".join(select(ids, args.patterns)))
    return 0
