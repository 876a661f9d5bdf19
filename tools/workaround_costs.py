"""Counts the instructions of each cause's workaround, and of the vendor's call that it replaces.

Run `python3 -m tools.workaround_costs` after editing a workaround or hipfix.hpp. It rewrites
matrix/known/costs.json and the findings page. With `--check` it only compares, and exits 1 if a
kept count is not the compiler's. Either way it takes the ids of some causes, and by default all.
"""

import argparse
import itertools
import json
import sys
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from common.errors import UsageError, check_choice
from common.patterns import any_of, select
from common.places import cell_ids
from driver.findings import causes, known
from driver.findings.causes import Cause, Cost
from driver.findings.known import Table
from driver.lowering import compiler
from driver.lowering.calls import Call
from driver.lowering.reading import Reading
from driver.toolchain import targets
from driver.toolchain.model import Request, Toolchain
from generator import specification, workarounds
from tools import findings_page

_USUAL_ARCH = "gfx942"
_NVIDIA_ARCH = "sm_90"


@dataclass(frozen=True)
class Example:
    """A vendor's cell that shows a cause and has a workaround's cell, and where it shows it."""

    cell: str
    request: Request
    traps: bool


def examples() -> dict[str, list[Example]]:
    """Of each cause in device code whose remedy is another call."""
    ids = [cell for cell in cell_ids() if not cell.startswith(workarounds.FAMILY)]
    found = {cause.id: list(_examples(cause, ids)) for cause in causes.every(known.load())}
    return {name: each for name, each in found.items() if each}


def _examples(cause: Cause, ids: list[str]) -> Iterator[Example]:
    """The newest release first, then an entry's witness, and then the usual architecture."""
    if not cause.workaround or not cause.workaround.calls:
        return
    replaced = select(ids, list(cause.workaround.calls))
    for release, entries in reversed(cause.releases().items()):
        found = [
            (cell != entry["witness"]["cell"], place, Example(cell, request, _traps(entry)))
            for entry in entries
            if entry.get("targets") != ["host"]
            for place, request in _requests(entry, release)
            for cell in filter(any_of(entry["cells"]).match, replaced)
        ]
        yield from (example for *_, example in sorted(found, key=lambda each: each[:2]))


def _requests(entry: Table, release: str) -> list[tuple[int, Request]]:
    if entry["platform"] == "nvidia":
        return [(0, Request(arch=_NVIDIA_ARCH))]
    archs = causes.architectures(entry)
    return [(it != _USUAL_ARCH, Request(targets.EMULATOR, it, release)) for it in archs]


def _traps(entry: Table) -> bool:
    return bool(entry.get("bound", {}).get("verdict") == "trap")


def measure(chosen: Mapping[str, Sequence[Example]]) -> dict[str, Cost]:
    """Each cause's first example that compiles to a call that works, unless it is meant to trap."""
    loaded = specification.load()
    calls = {cell.id: Call(cell, loaded.catalog) for cell in loaded.cells}
    costs: dict[str, Cost] = {}
    for turn in itertools.count():
        by_request: dict[Request, dict[str, Example]] = defaultdict(dict)
        for name in sorted(chosen.keys() - costs.keys()):
            if not chosen[name][turn:]:
                raise UsageError(f"no cell of {name} compiles together with its workaround")
            by_request[chosen[name][turn].request][name] = chosen[name][turn]
        if not by_request:
            break
        for request, group in by_request.items():
            costs.update(_counted(group, calls, compiler.toolchain_for(request)))
    return costs


def _counted(
    group: Mapping[str, Example], calls: Mapping[str, Call], toolchain: Toolchain
) -> Iterator[tuple[str, Cost]]:
    on = f"{toolchain.arch} with {toolchain.release} and {toolchain.compiler}"
    cells = [each for it in group.values() for each in (it.cell, workarounds.renamed(it.cell))]
    lengths = {
        cell: outcome.length
        for cell, by_arch in compiler.lowered({cell: calls[cell] for cell in cells}, [toolchain])
        if isinstance(outcome := by_arch[toolchain.arch], Reading)
    }
    in_force = known.load().in_force(toolchain.as_dict())
    trapping = [any_of(entry["cells"]) for entry in in_force if _traps(entry)]
    for name, it in group.items():
        remedy = lengths.get(workarounds.renamed(it.cell))
        traps = any(pattern.match(it.cell) for pattern in trapping)
        if remedy is not None and it.cell in lengths and traps == it.traps:
            yield name, Cost(it.cell, on, remedy, None if traps else lengths[it.cell])


def differences(measured: Mapping[str, Cost], kept: Mapping[str, Cost]) -> list[str]:
    """Another build of the compiler that gives the same counts makes none."""

    def counts(cost: Cost | None) -> object:
        return cost and (cost.cell, cost.remedy, cost.vendor)

    return [
        f"{name}: kept {counts(kept.get(name))}, but compiled {counts(cost)}"
        for name, cost in measured.items()
        if counts(cost) != counts(kept.get(name))
    ]


def _save(costs: Mapping[str, Cost], names: Collection[str]) -> None:
    lines = (
        f"{json.dumps(it)}: {json.dumps(asdict(costs[it]))}" for it in sorted(costs.keys() & names)
    )
    causes.COSTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    findings_page.PAGE.write_text(findings_page.render(known.load()), encoding="utf-8")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="a cause (default: all)")
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    args = parser.parse_args(arguments)
    every, kept = examples(), causes.kept_costs()
    for name in args.ids:
        check_choice("ID", "cause with a cost", name, every)
    measured = measure({name: every[name] for name in args.ids or every})
    changed = differences(measured, kept)
    print(*changed, f"{len(measured)} counted, {len(changed)} changed", sep="\n")
    if not args.check:
        _save(kept | measured, every)
    return int(args.check and bool(changed))


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except UsageError as error:
        sys.exit(f"error: {error}")
