"""The options that choose a toolchain, a specification and known findings.

Every command that builds shares them.
"""

import argparse
from pathlib import Path

from common.targets import TARGETS
from toolchain.model import Request


def add_toolchain_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("toolchain options").add_argument
    add("--target", choices=TARGETS, help="what runs the cells (default: a GPU, else emu)")
    add("--arch", help="such as gfx942 or sm_90; amd takes several, joined by commas")
    add("--hip", metavar="VERSION|PATH", help="such as 6.4.3 or latest; or a ROCm or header folder")
    add("--compiler", metavar="PROGRAM", help="the device compiler, such as clang++-22 or nvcc")
    add("--flags", default="", help="more compiler flags for the cells, as one argument")
    add("--build-dir", metavar="DIR", type=Path, help="default: one for each toolchain")
    add("--matrix", metavar="FILE", type=Path, help="a specification of your own")
    add("--known", metavar="FILE", type=Path, help="known findings of your own")


def request_of(args: argparse.Namespace) -> Request:
    """The toolchain that the options ask for."""
    return Request(
        target=args.target or "",
        arch=args.arch or "",
        hip=args.hip or "",
        compiler=args.compiler or "",
        flags=args.flags or "",
        newest=getattr(args, "newest", False),
        device=getattr(args, "device", None) or 0,
    )
