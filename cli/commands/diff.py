"""`hipsweep diff`: what changed between two result files, grouped so that it fits a screen."""

import argparse
from collections import defaultdict
from pathlib import Path

from cli.terminal import styled, wrapped
from common.patterns import select
from results import describe, diff, files
from results.describe import count
from results.diff import Change

HELP = "compare two result files"
_EXAMPLES = """examples:
  ./hipsweep diff old.jsonl new.jsonl
  ./hipsweep diff amd.jsonl nvidia.jsonl 'compare/*' --all"""

_EXAMPLES_PER_KIND = 3
_NAMES_PER_KIND = 60
_STYLES = {diff.REGRESSED: "red", diff.NO_LONGER_SUPPORTED: "red", diff.FIXED: "green"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("old", type=Path, metavar="OLD")
    add("new", type=Path, metavar="NEW")
    add("patterns", nargs="*", metavar="PATTERN", help="the cells to compare (default: all)")
    add("--all", action="store_true", help="show every changed cell, each with its example")


def run(args: argparse.Namespace) -> int:
    old, new = files.read(args.old), files.read(args.new)
    chosen = set(select({**old.records, **new.records}, args.patterns))
    for side in (old, new):
        side.records = {cell: record for cell, record in side.records.items() if cell in chosen}
    found = diff.compare(old, new)

    for label, side in (("Old", old), ("New", new)):
        print(f"{label}: {describe.toolchain(side.header)}; {describe.where_it_ran(side.header)}")
    for kind in diff.KINDS:
        if changes := [change for change in found.changes if change.kind == kind]:
            print(styled(f"\n{kind}: {count(len(changes), 'cell')}", _STYLES.get(kind, "bold")))
            _print_changes(changes, every=args.all)
    for label, cells in (("Only in OLD", found.only_old), ("Only in NEW", found.only_new)):
        if cells:
            print(styled(f"\n{label}: {count(len(cells), 'cell')}", "bold"))
            print("\n".join(f"  {cell}" for cell in (cells if args.all else cells[:1])))
    idle = f", {found.run_in_neither:,} not run in either" if found.run_in_neither else ""
    print(f"\n{count(len(found.changes), 'cell')} changed, {found.same:,} the same{idle}")
    return 1 if found.changes or found.only_old or found.only_new else 0


def _print_changes(changes: list[Change], *, every: bool) -> None:
    groups: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        groups[change.cell if every else "/".join(change.cell.split("/")[:2])].append(change)
    # Each family gives an example before any gives two.
    turns: dict[str, int] = defaultdict(int)
    order = {}
    for name in groups:
        family = name.partition("/")[0]
        order[name], turns[family] = turns[family], turns[family] + 1
    shown = list(groups) if every else sorted(groups, key=order.__getitem__)[:_EXAMPLES_PER_KIND]
    for name in shown:
        first, *others = groups.pop(name)
        more = f", and {len(others):,} more of {name}" if others else ""
        print(f"  {first.cell}: {first.old['verdict']} -> {first.new['verdict']}{more}")
        for line in _evidence(first):
            print(f"      {line}")
    if groups:
        ranked = sorted(groups, key=order.__getitem__)
        names = [name.partition("/")[2] or name for name in sorted(ranked[:_NAMES_PER_KIND])]
        rest = f" and {len(ranked) - len(names):,} more" if len(ranked) > len(names) else ""
        print(wrapped(f"also {' '.join(dict.fromkeys(names))}{rest} (--all shows each)", "  "))


def _evidence(change: Change) -> list[str]:
    """For each side that has one, a wrong result that the other does not share, or a reason."""
    lines = []
    for label, mine, theirs in (("old", change.old, change.new), ("new", change.new, change.old)):
        shared = [(example["in"], example["got"]) for example in theirs["examples"]]
        own = [each for each in mine["examples"] if (each["in"], each["got"]) not in shared]
        facts = []
        if mine.get("result_type") not in (None, theirs.get("result_type")):
            facts.append(f"returns {mine['result_type']}")
        if examples := own or mine["examples"]:
            facts.append(f"{describe.call(change.cell, examples[0])} ({mine['wrong']:,} wrong)")
        elif mine.get("reason"):
            facts.append(mine["reason"].splitlines()[0])
        elif change.kind == diff.OTHER_BITS and "differing" in mine:
            facts.append(f"{mine['differing']:,} results are allowed, but not the reference's bits")
        if facts:
            lines.append(f"{label}: {'; '.join(facts)}")
    return lines
