"""The releases whose findings the project has traced, and the order of version numbers."""

import re

# Oldest first. On any other release, a known finding is decided by its witness.
TRIAGED = ("5.2.3", "5.7.1", "6.4.3", "7.2.4", "CUDA 13.0")
LATEST = "7.2.4"  # what `--hip latest` means


def order(version: str) -> tuple[int, ...]:
    """Sorts `6.4` before `6.4.3`, and that before `6.10`."""
    return tuple(map(int, re.findall(r"\d+", version)))
