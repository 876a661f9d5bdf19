"""Downloads a package without apt, from a Debian mirror or snapshot archive that the user names.

A package is checked against the archive's index. The index is trusted as the archive gives it.
"""

import contextlib
import functools
import hashlib
import json
import lzma
import os
import re
import urllib.error
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from common.errors import UsageError

VARIABLE = "HIPSWEEP_DEBIAN_MIRROR"
SNAPSHOT_VARIABLE = "HIPSWEEP_DEBIAN_SNAPSHOT"


def named(variable: str = VARIABLE) -> str:
    return os.environ.get(variable, "").rstrip("/")


class Suite:
    def __init__(self, name: str) -> None:
        self.name = name

    def versions(self, package: str) -> list[str]:
        with _fetching(package, VARIABLE):
            return list(self._entries(package))

    def download(self, package: str, version: str, folder: Path) -> None:
        with _fetching(package, VARIABLE):
            fields = self._entries(package)[version]
            _save(_read(VARIABLE, fields["Filename"]), "sha256", fields["SHA256"], folder)

    def _entries(self, package: str) -> dict[str, dict[str, str]]:
        stanzas = (text for text in self._stanzas if text.startswith(f"Package: {package}\n"))
        entries = (dict(re.findall(r"^(\S+): (.*)", text, re.M)) for text in stanzas)
        return {fields["Version"]: fields for fields in entries}

    @functools.cached_property
    def _stanzas(self) -> list[str]:
        index = _read(VARIABLE, f"dists/{self.name}/main/binary-amd64/Packages.xz")
        return lzma.decompress(index).decode().split("\n\n") if index else []


class Snapshot:
    """Every version that Debian ever had, through the archive's machine-readable interface."""

    name = "snapshot"

    def versions(self, package: str) -> list[str]:
        with _fetching(package, SNAPSHOT_VARIABLE):
            return [row["binary_version"] for row in self._rows(f"{package}/")]

    def download(self, package: str, version: str, folder: Path) -> None:
        with _fetching(package, SNAPSHOT_VARIABLE):
            files = self._rows(f"{package}/{quote(version)}/binfiles")
            digests = [row["hash"] for row in files if row["architecture"] in ("amd64", "all")]
            if not digests:
                raise ValueError(f"{version} was not built for amd64")
            _save(_read(SNAPSHOT_VARIABLE, f"file/{digests[0]}"), "sha1", digests[0], folder)

    def _rows(self, path: str) -> list[dict[str, str]]:
        answer = _read(SNAPSHOT_VARIABLE, f"mr/binary/{path}")
        return list(json.loads(answer)["result"]) if answer else []


@contextlib.contextmanager
def _fetching(package: str, variable: str) -> Iterator[None]:
    from http.client import HTTPException  # slow to import, and seldom needed

    try:
        yield
    except (OSError, ValueError, KeyError, HTTPException, lzma.LZMAError) as error:
        raise UsageError(f"cannot fetch {package} ({error}); check {variable}") from None


def _save(package: bytes, algorithm: str, digest: str, folder: Path) -> None:
    if hashlib.new(algorithm, package).hexdigest() != digest:
        raise ValueError("it is not what the index describes")
    (folder / "package.deb").write_bytes(package)


def _read(variable: str, path: str) -> bytes:
    """Nothing if the archive has no such file."""
    from urllib.request import urlopen  # slow to import, and seldom needed

    try:
        with urlopen(f"{named(variable)}/{path}", timeout=60) as answer:
            return bytes(answer.read())
    except urllib.error.URLError as error:
        if getattr(error, "code", None) == 404 or isinstance(error.reason, FileNotFoundError):
            return b""
        raise
