"""Checks that includes and imports point one way.

Each folder names the others that it may use. One that is not listed may use none.
"""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

INCLUDES = {
    "inputs": {"numeric"},
    "oracle": {"numeric"},
    "sweep": {"numeric", "inputs", "oracle"},
    "runner": {"numeric", "inputs", "oracle", "sweep", "emu"},
}
IMPORTS = {
    "generator": {"common"},
    "results": {"common"},
    "toolchain": {"common"},
    "repro": {"common", "generator", "results"},
    "lowering": {"common", "generator", "results", "toolchain"},
    "cli": {"common", "generator", "lowering", "repro", "results", "toolchain"},
}

# The references must stand without the code under test and without the test framework.
_STANDALONE = ("numeric", "inputs", "oracle")
_FOREIGN = re.compile(r"hip/|cuda|catch2/")


def faults(root: Path, files: Iterable[str]) -> list[str]:
    """One line for each include or import that points the wrong way."""
    found = []
    packages = {path.parent.name for path in root.glob("*/__init__.py")} | IMPORTS.keys()
    for name in files:
        parts = Path(name).parts
        text = (root / name).read_text(encoding="utf-8")
        if parts[0] == "src" and not name.endswith(".py"):
            found += [f"{name} includes {header}" for header in _bad_includes(parts[1], text)]
        elif parts[0] in packages and name.endswith(".py"):
            barred = packages - {parts[0], *IMPORTS.get(parts[0], ())}
            found += [f"{name} imports {used}" for used in _imports(text) if used in barred]
    return found


def _bad_includes(folder: str, text: str) -> Iterator[str]:
    allowed = {folder, *INCLUDES.get(folder, ())}
    for bracket, header in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.M):
        wrong_way = bracket == '"' and "/" in header and header.split("/")[0] not in allowed
        if wrong_way or (folder in _STANDALONE and _FOREIGN.match(header)):
            yield header


def _imports(text: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
