"""Says whose a header is, and whether HIP's are the very ones on which the cells ran."""

import functools
import hashlib
import json
import re
from collections.abc import Iterable
from pathlib import Path

from driver.findings.known import PROJECT_FOLDER
from generator import workarounds

DIGESTS = PROJECT_FOLDER / "headers.json"  # `python3 -m tools.header_digests` writes it

_CLANGS = re.compile(r".*/__clang_\w+\.h")
_STANDARD = re.compile(r".*/include/((\w+(-\w+){2,}/)?c\+\+|cuda_wrappers)/.*")


@functools.cache
def is_vendors(file: str) -> bool:
    """Whether cells judge its functions, which are then not read. Those of hipfix count too."""
    return bool(_name_in_hip(file) or _CLANGS.fullmatch(file)) or is_hipfix(file)


def is_hipfix(file: str) -> bool:
    return Path(file).name == workarounds.HEADER_FILE.name


@functools.cache
def is_users(file: str) -> bool:
    """Whether a remark may point into it, as into any library's but HIP's and C++'s own."""
    return not is_vendors(file) and not _STANDARD.fullmatch(file)


def untested(files: Iterable[str], release: str) -> list[str]:
    """Those of HIP's, and any copy of hipfix, that are not as they were when the cells ran."""
    recorded = tested().get(release, {})
    return [
        file
        for file in files
        if ((name := _name_in_hip(file)) and digest(file) != recorded.get(name))
        or (is_hipfix(file) and digest(file) != digest(workarounds.HEADER_FILE))
    ]


@functools.cache
def digest(file: str | Path) -> str:
    return hashlib.sha256(Path(file).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def _name_in_hip(file: str) -> str:
    """In whichever folder it lies, since a project may put its own copy before the install's."""
    name = file.rpartition("/hip/")[2]
    is_listed = any(name in names for names in tested().values())
    return name if is_listed or name.startswith("amd_detail/") else ""


@functools.cache
def tested() -> dict[str, dict[str, str]]:
    return dict(json.loads(DIGESTS.read_text(encoding="utf-8")))
