"""The releases whose findings the project has traced, and the order of version numbers."""

import re

LATEST = "7.2.4"  # what `--hip latest` means

# By platform and by the toolchain's key that has the version, oldest first. On any other release
# a known finding is decided by its witness.
TRIAGED = {
    ("amd", "hip"): ("5.2.3", "5.7.1", "6.4.3", LATEST),
    ("amd", "device_libs"): ("6.0", "7.0.2", LATEST),
    ("nvidia", "hip"): ("CUDA 13.0",),
}


def order(version: str) -> tuple[int, ...]:
    """Sorts `6.4` before `6.4.3`, and that before `6.10`."""
    return tuple(map(int, re.findall(r"\d+", version)))
