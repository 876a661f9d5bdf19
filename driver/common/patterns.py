"""Cell patterns: shell-style globs in which `*` also crosses `/`, or prefixes of ids."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Sequence

from driver.common.errors import UsageError, nearest


def matcher(pattern: str) -> re.Pattern[str]:
    """Matches the ids that a pattern names: by itself, or as their leading parts.

    A whole id that ends in its lane count also selects its variants; `select` narrows that.
    """
    stem = pattern.rstrip("/")
    return re.compile(f"{fnmatch.translate(stem)}|{fnmatch.translate(stem + '/*')}")


def select(ids: Iterable[str], patterns: Sequence[str]) -> list[str]:
    """The ids that any pattern names, in their own order; all of them for no pattern.

    A pattern that is a whole id names that cell alone, and not its variants.
    """
    every = list(ids)
    if not patterns:
        return every
    exact = set(every)
    chosen: set[str] = set()
    for pattern in patterns:
        found = [pattern] if pattern in exact else _matches(every, pattern)
        if not found:
            raise UsageError(f"no cell matches '{pattern}'{_hint(pattern, every)}")
        chosen.update(found)
    return [cell for cell in every if cell in chosen]


def _matches(ids: Sequence[str], pattern: str) -> list[str]:
    whole_parts = list(filter(matcher(pattern).match, ids))
    return whole_parts or [cell for cell in ids if cell.startswith(pattern)]


def require(ids: Collection[str], cell: str) -> None:
    """Refuses a name that is not a whole id."""
    if cell not in ids:
        raise UsageError(f"no cell is named '{cell}'{_hint(cell, ids)}")


def _hint(name: str, ids: Iterable[str]) -> str:
    return nearest(name, ids) or "; `hipsweep list` shows the ids"
