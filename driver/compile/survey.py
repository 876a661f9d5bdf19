"""The files of a build folder's last fingerprint, and a quick look at whether they have changed."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from common import places


def saved(build_dir: Path) -> tuple[Path, dict[str, Any]]:
    file = build_dir / places.STAMPS / "survey.json"
    return file, json.loads(file.read_bytes()) if file.exists() else {}


def identities(groups: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    """Only the kernel sets a ctime, and it does so at every write."""
    files = {name: os.stat(name) for names in groups for name in names if os.path.isfile(name)}
    return {name: [s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns] for name, s in files.items()}


def is_touched(build_dir: Path) -> bool:
    files = saved(build_dir)[1].get("files", {})
    return identities([files]) != {name: file["identity"] for name, file in files.items()}
