"""`hipsweep list`: the ids of the cells, one a line.

It reads only the specification, so it needs no set-up, no build and no Jinja2.
"""

import argparse

from cli.options import add_toolchain_options
from common.patterns import select
from generator.specification import load

HELP = "print the ids of the cells, one a line"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="a glob or prefix of ids")
    parser.epilog = "example: hipsweep list 'arith/__hfma*' convert/ctor"
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    cells = load([args.matrix] if args.matrix else []).cells
    print("\n".join(select((cell.id for cell in cells), args.patterns)))
    return 0
