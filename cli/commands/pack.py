"""`hipsweep pack`: a tar archive that runs cells on a machine with no compiler.

It holds the Python commands and a copy of the build folder's runner and chosen units.
"""

import argparse
import io
import json
import os
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path

from cli.build import INDEX, KNOWN, RUNNER, Build, open_checkout_build
from cli.options import add_toolchain_options
from cli.session import units_by_cell
from common.errors import UsageError
from common.patterns import select
from toolchain import places
from toolchain.model import RECORD

HELP = "make a bundle for a machine with no compiler"

FOLDER = Path("hipsweep-bundle")
_SOURCES = (
    "hipsweep",
    "VERSION",
    "LICENSE",
    "generated/cells.txt",
    "matrix/**/*.toml",
    "templates/*",
)
_MODES = {".tar": "w", ".gz": "w:gz", ".tgz": "w:gz", ".xz": "w:xz"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="the cells to pack (default: all)")
    add("--out", type=Path, required=True, metavar="FILE", help="a .tar.xz, .tar.gz or .tar")
    add("--force", action="store_true", help="replace FILE if it exists")
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    out: Path = args.out
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise UsageError(f"--out {out}: name a file in a folder that exists")
    if out.exists() and not args.force:
        raise UsageError(f"{out} exists; name another file, or add --force")
    build = open_checkout_build(args, needs_device=False)
    unit_of = units_by_cell(build)
    cells = select(unit_of, args.patterns)
    units: dict[str, list[str]] = {}
    for cell in cells:
        units.setdefault(unit_of[cell], []).append(cell)
    build.build_runner()
    build.make([f"generated/{unit}.module" for unit in units])

    partial = out.with_name(f".{out.name}.{os.getpid()}.partial")
    try:
        with tarfile.open(partial, _MODES.get(out.suffix, "w:xz")) as archive:
            for name, content in _members(build, units):
                _add(archive, FOLDER / name, content)
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
    size = out.stat().st_size / 2**20
    print(f"{out}: {len(cells)} cells for {build.toolchain.target}, {size:.1f} MiB")
    print(f"unpack it with tar -xf, and run {FOLDER}/hipsweep")
    return 0


def _members(build: Build, units: dict[str, list[str]]) -> Iterator[tuple[Path, Path | bytes]]:
    packages = (path.parent.name for path in places.ROOT.glob("*/__init__.py"))
    for pattern in (*_SOURCES, *(f"{name}/**/*.py" for name in packages)):
        for path in sorted(filter(Path.is_file, places.ROOT.glob(pattern))):
            yield path.relative_to(places.ROOT), path
    inside = Path(places.BUNDLED_BUILD.name)
    every = build.index["units"]
    index = build.index | {"units": {u: every[u] | {"cells": cells} for u, cells in units.items()}}
    yield inside / INDEX, json.dumps(index).encode()
    yield inside / KNOWN, build.known
    names = [RECORD, RUNNER]
    names += [str(p.relative_to(build.directory)) for p in build.directory.glob("src/*/*.module")]
    # Like files side by side compress best.
    for suffix in ("module", "json", "built.json"):
        names += [f"generated/{unit}.{suffix}" for unit in units]
    for name in names:
        yield inside / name, build.directory / name


def _add(archive: tarfile.TarFile, name: Path, content: Path | bytes) -> None:
    """Adds a file that belongs to nobody in particular and that everyone may read."""
    data = content if isinstance(content, bytes) else content.read_bytes()
    member = tarfile.TarInfo(str(name))
    member.size = len(data)
    member.mtime = int(time.time())
    member.mode = 0o755 if isinstance(content, Path) and os.access(content, os.X_OK) else 0o644
    archive.addfile(member, io.BytesIO(data))
