"""Writes a bundle: the Python commands, and a copy of a build folder's runner and chosen units."""

import io
import json
import os
import subprocess
import tarfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from common import places
from driver.build import fast
from driver.build.builds import INDEX, KNOWN, RARE_UNIT_FILES, UNIT_FILES, Build
from driver.records.writer import replacing
from driver.setup import system
from driver.toolchain.model import RECORD

FOLDER = Path("hipsweep-bundle")
_SOURCES = (
    "hipsweep",
    "VERSION",
    "LICENSE",
    "generated/cells.txt",
    "matrix/**/*.toml",
    "matrix/known/*.json",
    "src/oracle/faults/*",
    "src/workarounds/*",
    "templates/**/*",
    "driver/**/*.py",
    "generator/**/*.py",
    "common/*.py",
)
# Python's own levels take four or five times as long, for a tenth fewer bytes at best.
_XZ: dict[str, Any] = {"mode": "w:xz", "preset": 2}
_GZIP: dict[str, Any] = {"mode": "w:gz", "compresslevel": 6}
_MODES = {".tar": {"mode": "w"}, ".gz": _GZIP, ".tgz": _GZIP}


def write(build: Build, cells: list[str], levels: Sequence[str], out: Path) -> None:
    """It holds the fast kernels that these levels repay."""
    units: dict[str, list[str]] = {}
    for cell in cells:
        units.setdefault(build.unit_of[cell], []).append(cell)
    list(build.build_units(units, cells, levels))

    with replacing(out) as draft, tarfile.open(draft, **_MODES.get(out.suffix, _XZ)) as archive:
        for name, content in _members(build, units, has_fast=bool(levels)):
            _add(archive, FOLDER / name, content)


def _members(
    build: Build, units: dict[str, list[str]], has_fast: bool
) -> Iterator[tuple[Path, Path | bytes]]:
    for pattern in _SOURCES:
        for path in sorted(filter(Path.is_file, places.ROOT.glob(pattern))):
            yield path.relative_to(places.ROOT), path
    # The one library that a command on result files needs.
    locate = [str(system.TOMLI_W.found()), "-c", "import tomli_w; print(*tomli_w.__path__)"]
    library = Path(subprocess.check_output(locate, text=True).strip())
    yield from ((path.relative_to(library.parent), path) for path in sorted(library.glob("*.py")))
    inside = Path(places.BUNDLED_BUILD.name)
    every = build.index["units"]
    index = build.index | {"units": {u: every[u] | {"cells": cells} for u, cells in units.items()}}
    yield inside / INDEX, json.dumps(index).encode()
    yield inside / KNOWN, build.known
    if matrix := build.toolchain.chosen.get("matrix"):
        yield inside / places.PACKED_MATRIX, Path(matrix)
    names: list[str | Path] = [RECORD, places.RUNNER]
    names += [places.stamp(Path(), part) for part in build.fingerprint]
    names += [path.relative_to(build.directory) for path in build.directory.glob("src/**/*.module")]
    # Like files side by side compress best.
    names += [f"generated/{unit}{end}" for end in UNIT_FILES for unit in units]
    if has_fast:  # else any that are there may be stale
        names += [name for unit in units for name in fast.files(build.directory, unit)]
    rare = (f"generated/{unit}{end}" for unit in units for end in RARE_UNIT_FILES)
    for name in [*names, *(name for name in rare if (build.directory / name).exists())]:
        yield inside / name, build.directory / name


def _add(archive: tarfile.TarFile, name: Path, content: Path | bytes) -> None:
    """Adds a file that belongs to nobody in particular and that everyone may read."""
    data = content if isinstance(content, bytes) else content.read_bytes()
    member = tarfile.TarInfo(str(name))
    member.size = len(data)
    member.mtime = int(time.time())
    member.mode = 0o755 if isinstance(content, Path) and os.access(content, os.X_OK) else 0o644
    archive.addfile(member, io.BytesIO(data))
