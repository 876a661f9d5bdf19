"""`hipsweep coverage`: what passes and what is lacking, and the audit against the headers."""

import argparse
import re
import shutil
import textwrap
from collections.abc import Callable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from common import places, releases
from common.errors import UsageError
from common.patterns import select
from driver.cli.options import add_toolchain_options, add_type_option
from driver.cli.terminal import styled
from driver.findings import known
from driver.records import files
from driver.report import coverage
from driver.setup import catalog, system
from driver.toolchain import devices, headers, resolve, targets
from driver.toolchain.model import Request, Toolchain, request_of
from generator import specification
from generator.cells import Cell
from generator.families import FAMILIES
from generator.tables import coverage_markdown

HELP = "show what the cells cover, what a toolchain lacks and why"
EXAMPLES = """examples:
  ./hipsweep coverage
  ./hipsweep coverage convert --hip 5.7.1
  ./hipsweep coverage --from hipsweep-results/gfx942.jsonl
  ./hipsweep coverage --audit atomic
  ./hipsweep coverage --check"""

_FURTHER = {
    "PATTERN": f"such a table for other cells, or for a family: {', '.join(FAMILIES)}",
    "--check": "whether every overload in the vendor's headers has a cell",
    "--audit WORD": "the overloads that have this word, each with its cell or why it has none",
    "--widths": "the vector widths at which each operation meets each type",
    "--from FILE": "what a run found",
}
_STYLES = {coverage.PASSES: "green", coverage.WRONG: "red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "cells (default: fma of halves and an integer, and atomics); with --audit, words"
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help=text)
    add_type_option(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    text = "take the verdicts from this result file, and not from the known findings"
    add("--from", dest="results", type=Path, metavar="FILE", help=text)
    add("--widths", action="store_true", help="show each operation's types and vector widths")
    add("--audit", action="store_true", help="list every overload in the headers, with its cell")
    add("--check", action="store_true", help="show the audit's totals and gaps; exit 1 on a gap")
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.audit or args.check:
        if args.type or (args.check and args.patterns):
            raise UsageError("this reads all the headers; leave out the pattern or the type")
        return _audit(args)
    if args.widths:
        loaded = specification.load([args.matrix])
        ids = select((cell.id for cell in loaded.cells), args.patterns)
        print(coverage_markdown(ids, loaded.catalog), end="")
        return 0

    cells = _cells(args.matrix, args.patterns)
    chosen = select(cells, args.patterns)
    heading, status = _statuses(args, cells)
    tables = (coverage.family_tables if args.patterns else coverage.first_tables)(chosen, status)
    width = max(shutil.get_terminal_size((120, 0)).columns, 60)
    print(textwrap.fill(heading, width))
    for table in tables:
        print("", *_lines(table, width), sep="\n")
    if not args.patterns:
        print(
            "\nFor more, give `hipsweep coverage` one of these. `hipsweep explain` takes a fault."
        )
        for option, words in _FURTHER.items():
            print(*_beside(f"  {option}", 16, words, width), sep="\n")
    return 0


def _cells(matrix: Path | None, patterns: list[str]) -> dict[str, Cell]:
    if patterns:
        return {cell.id: cell for cell in specification.load([matrix]).cells}
    return {cell.id: cell for cell in specification.cells_of(coverage.FAMILIES, [matrix])}


def _statuses(
    args: argparse.Namespace, cells: Mapping[str, Cell]
) -> tuple[str, Callable[[str], coverage.Status]]:
    entries = known.load(args.known)
    if not args.results:
        toolchain = _toolchain(request_of(args))
        shipped = set(places.cell_ids()) if args.matrix else None
        foretold = coverage.Statuses(entries, toolchain, shipped).foretold
        heading = _heading(toolchain, "by the known findings; no cell was run")
        return heading, lambda cell: foretold(cells[cell])
    result = files.read(args.results, without=files.METHOD)
    target = targets.of(result.header)
    toolchain = {"target": target.name, "platform": target.platform, "hip": "0", **result.header}
    toolchain["device_libs_version"] = result.header.get("device_libs")
    found = coverage.Statuses(entries, toolchain).found
    heading = _heading(result.header, f"as in {args.results}")
    return heading, lambda cell: found(result.records.get(cell))


def _heading(toolchain: Mapping[str, Any], source: str) -> str:
    hip, arch, compiler, target = (
        toolchain.get(key) or "?" for key in ("hip", "arch", "compiler", "target")
    )
    return f"Coverage of {releases.title(hip)} on {arch} ({compiler}, target {target}), {source}."


def _toolchain(request: Request) -> dict[str, Any]:
    """Nothing is installed or fetched for a triaged release, since the tables say all about it."""
    if places.BUNDLED_BUILD.is_dir() and request == Request():
        return Toolchain.load(places.BUNDLED_BUILD).as_dict()
    request = resolve.with_target(request)
    target = targets.named(request.target)
    hip = releases.LATEST if request.hip in ("", "latest") else catalog.release_named(request.hip)
    is_own = target.platform != "amd" or request.compiler or headers.tree(request)
    if is_own or hip not in releases.RELEASES:
        return _set_up(request).as_dict()
    arch = request.arch or devices.arch(target.name) or target.default_arch
    return coverage.triaged(hip, target.name, arch, request.flags)


def _set_up(request: Request, *also: system.Package) -> Toolchain:
    from driver.build.folder import set_up  # which is slow to import

    return set_up(request, also)


def _lines(table: coverage.Table, width: int) -> Iterator[str]:
    yield f"{styled(table.title, 'bold')}, {table.totals}"
    yield from textwrap.wrap(table.note, width)
    names = (len(", ".join(functions)) for it in table.groups for functions, _ in it.rows)
    column = min(max(names) + 6, width * 3 // 5)
    for group in table.groups:
        mark, reason = group.status
        head = f"  {mark.capitalize()} ({group.cells:,}). {reason}".rstrip(". " * (not reason))
        for line in textwrap.wrap(head, width, subsequent_indent="  ", break_on_hyphens=False):
            yield styled(line, _STYLES.get(mark, "yellow"))
        for functions, types in group.rows:
            yield from _beside(f"    {', '.join(functions)}", column, types, width)


def _beside(left: str, column: int, right: str, width: int) -> Iterator[str]:
    """Two texts side by side, each wrapped."""
    lefts, rights = _wrapped(left, column - 2, " " * 6), _wrapped(right, width - column, "")
    for one, other in zip_longest(lefts, rights, fillvalue=""):
        yield (one.ljust(column) + other).rstrip()


def _wrapped(text: str, width: int, indent: str) -> list[str]:
    """A line may end after any comma or space, but not within parentheses."""
    lines = [""]
    for piece in re.findall(r" *(?:\(.*?\)|[^, ])+,?", text):
        if lines[-1] and len(lines[-1] + piece) > width:
            lines.append(indent + piece.lstrip())
        else:
            lines[-1] += piece
    return lines


def _audit(args: argparse.Namespace) -> int:
    loaded = specification.load([args.matrix])
    toolchain = _set_up(request_of(args), *system.COMPILER, system.LIBCLANG)
    from driver.audit import audit  # Only this needs libclang.

    print(f"# Audit of {toolchain.release} for {toolchain.arch}\n", flush=True)
    lines = audit.audit(loaded, toolchain.platform, toolchain.cxx, resolve.parse_options(toolchain))
    if args.patterns:
        words = [word.strip("*").lower() for word in args.patterns]
        lines = [it for it in lines if any(word in str(it).lower() for word in words)]
        if not lines:
            raise UsageError(f"no line of the audit has {' or '.join(map(repr, args.patterns))}")
    missing = [line for line in lines if line.status == "missing"]
    if shown := missing if args.check else lines:
        print(*shown, "", sep="\n")
    print(*audit.summary(lines), sep="\n")
    if missing:
        print("\nGive each missing overload a cell, or an [[exclude]] with a reason.")
    return 1 if missing and args.check else 0
