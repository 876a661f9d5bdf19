"""The releases of matrix/toolchains/releases.toml, and the order of version numbers."""

import re
from dataclasses import dataclass

from common import ROOT
from common.toml_file import read_toml


@dataclass(frozen=True)
class Release:
    suite: str
    header_version: str
    device_libs: str
    clang: str


_TABLE = read_toml(ROOT / "matrix/toolchains/releases.toml")
RELEASES = {version: Release(**row) for version, row in _TABLE["hip"].items()}
LIBRARIES = _TABLE["device_libs"]
NEWER_CLANGS: dict[int, str] = {int(major): it for major, it in _TABLE["newer_clangs"].items()}
LATEST: str = [*RELEASES][-1]  # what `--hip latest` means

# By platform and by the toolchain's key that has the version, oldest first. On any other release
# a known finding is decided by its witness.
TRIAGED = {
    ("amd", "hip"): tuple(RELEASES),
    ("amd", "device_libs"): tuple(LIBRARIES),
    ("amd", "compiler"): tuple(dict.fromkeys(release.clang for release in RELEASES.values())),
    ("nvidia", "hip"): tuple(_TABLE["cuda"]),
}
PLATFORMS = tuple(dict.fromkeys(platform for platform, _ in TRIAGED))  # whose headers are tested


def order(version: str) -> tuple[int, ...]:
    """Sorts `6.4` before `6.4.3`, and that before `6.10`.

    A header's version ends in the number of a build. One before a release's own sorts before it.
    """
    numbers = _numbers(version)
    for release, build in _BUILDS:
        if (*build[:2], _LEAST_BUILD) <= numbers < build:
            return (*release[:2], release[2] - 1, *numbers[2:])
    return numbers


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


_LEAST_BUILD = 1000
_BUILDS = [(_numbers(name), _numbers(row.header_version)) for name, row in RELEASES.items()]


def title(release: str) -> str:
    return release if release.startswith("CUDA") else f"HIP {release}"
