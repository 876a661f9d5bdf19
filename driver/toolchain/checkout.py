"""Lays out the headers of a checkout of ROCm/rocm-systems as an installation has them.

The layout is links in the deps folder, so an edit is tested at once and the checkout stays clean.
"""

import os
import re
from pathlib import Path

from common import places
from common.errors import UsageError

_VERSION = "projects/hip/VERSION"
_INCLUDES = ("projects/hip/include", "projects/clr/hipamd/include")
# AMD's build writes this header.
_VERSION_HEADER = """\
#pragma once
#define HIP_VERSION_MAJOR {}
#define HIP_VERSION_MINOR {}
#define HIP_VERSION_PATCH {}
#define HIP_VERSION_GITHASH ""
#define HIP_VERSION_BUILD_ID 0
#define HIP_VERSION_BUILD_NAME ""
#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000 + HIP_VERSION_MINOR * 100000 + HIP_VERSION_PATCH)
"""


def around(path: Path) -> Path | None:
    """The checkout, given it or one of its two projects that hold HIP's headers."""
    root = path.parents[1] if path.match("projects/hip") or path.match("projects/clr") else path
    return root if (root / _VERSION).exists() else None


def laid_out(root: Path, set_up: bool) -> Path:
    """The prefix that stands for a checkout."""
    prefix = places.deps() / f"checkout-{places.short_hash(str(root))}"
    header = prefix / "include/hip/hip_version.h"
    if set_up:
        links, text = _links(root, prefix), _version_header(root)
        with places.locked(prefix, "laying out a checkout"):
            for link in filter(Path.is_symlink, [*prefix.rglob("*")]):
                if links.get(link) != link.readlink():
                    link.unlink()
            for link in links.keys() - {header}:
                if not link.is_symlink():
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(links[link])
            places.write_if_changed(header, text)
    elif not header.exists():
        raise UsageError(f"{root} is not laid out; run `hipsweep setup` with these options")
    return prefix


def _links(root: Path, prefix: Path) -> dict[Path, Path]:
    links = {}
    for include in (root / name for name in _INCLUDES):
        if not (include / "hip").is_dir():
            raise UsageError(f"--hip {root}: no {include}/hip; check out projects/hip and clr")
        for folder, _, names in os.walk(include / "hip", followlinks=True):
            for file in (Path(folder, name) for name in names):
                links[prefix / "include" / file.relative_to(include)] = file
    return links


def _version_header(root: Path) -> str:
    text = (root / _VERSION).read_text(encoding="utf-8-sig", errors="replace")
    numbers = re.findall(r"(?m)^\d+", text)
    if len(numbers) < 3:
        raise UsageError(f"{root / _VERSION} should have HIP's three numbers, each on a line")
    return _VERSION_HEADER.format(*numbers)
