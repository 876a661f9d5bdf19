"""The audit: each overload in the vendor's headers is covered, excluded for a reason, or missing.

Covered means that clang resolves a cell's own call to it. A call from vendor code is not enough.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from common.errors import UsageError
from common.patterns import matcher
from generator.audit_rules import AuditRules
from generator.cells import Cell
from generator.clang_ast import Overload, ParsedSource
from generator.specification import Specification

_BUILTIN = "(builtin)"


@dataclass(frozen=True)
class Line:
    status: str  # covered, excluded or missing
    overload: Overload
    detail: str  # the cell that covers it, or the reason

    def __str__(self) -> str:
        place = f"{self.overload.file}:{self.overload.line}".removesuffix(":0")
        return f"{self.status:8}  {place}  {self.overload.signature}  {self.detail}".rstrip()


def audit(specification: Specification, platform: str, arguments: Sequence[str]) -> list[Line]:
    """`arguments` are clang's, for the device code of the toolchain in use."""
    rules = specification.audit_rules
    patterns = dict.fromkeys(pattern for subject in rules.subjects for pattern in subject.cells)
    wanted = re.compile("|".join(matcher(pattern).pattern for pattern in patterns))
    cells = [cell for cell in specification.cells if wanted.match(cell.id)]
    functions = [_function(number, cell, platform) for number, cell in enumerate(cells)]
    source = ParsedSource(_prologue(rules, cells, platform), functions, arguments)

    declared = [
        overload
        for overload in source.overloads({file for s in rules.subjects for file in s.files})
        if any(subject.holds(overload.file, overload.name) for subject in rules.subjects)
    ]
    if not declared:
        raise UsageError("the audit found no declaration; check the `files` of [[audit]]")
    builtins = {
        name: Overload(name, name, _BUILTIN, 0, is_generated=False, is_hidden=False, on_device=True)
        for subject in rules.subjects
        for name in subject.builtins
        if platform == "amd"
    }

    # The cell with the fewest calls is the one that is about this overload.
    covering: dict[int, str] = {}
    for probe in sorted(source.probes(), key=lambda probe: len(probe.calls)):
        named = builtins.keys() & re.findall(r"\w+", functions[probe.line])
        for overload in (*probe.calls, *(builtins[name] for name in named)):
            covering.setdefault(id(overload), cells[probe.line].id)
    return [
        _classify(overload, covering.get(id(overload)), rules)
        for overload in (*declared, *builtins.values())
    ]


def summary(lines: Sequence[Line]) -> Iterator[str]:
    counts = Counter((line.overload.file, line.status) for line in lines)
    totals = Counter(line.status for line in lines)
    statuses = ("covered", "excluded", "missing")
    yield f"{'':32}" + "".join(f"{status:>10}" for status in statuses)
    for file in dict.fromkeys(line.overload.file for line in lines):
        yield f"{file:32}" + "".join(f"{counts[file, status]:10}" for status in statuses)
    yield f"{'all':32}" + "".join(f"{totals[status]:10}" for status in statuses)


def _classify(overload: Overload, cell: str | None, rules: AuditRules) -> Line:
    if cell:
        return Line("covered", overload, cell)
    if overload.is_generated:
        return Line("excluded", overload, "The compiler writes it.")
    if overload.is_hidden:
        return Line("excluded", overload, "Not public.")
    if not overload.on_device:
        return Line("excluded", overload, "Host code on this architecture.")
    for exclusion in rules.exclusions:
        if exclusion.holds(overload.signature):
            return Line("excluded", overload, exclusion.reason)
    return Line("missing", overload, "")


def _prologue(rules: AuditRules, cells: Sequence[Cell], platform: str) -> str:
    asked = [subject.headers for subject in rules.subjects] + [cell.headers for cell in cells]
    headers = dict.fromkeys(h for group in asked for h in group if h.platform == platform)
    lines = ["#include <type_traits>"]
    if platform == "amd":
        lines.append("#include <hip/hip_runtime.h>")
    lines += [header.directive for header in sorted(headers, key=lambda header: header.own)]
    return "\n".join(lines) + "\n"


def _function(number: int, cell: Cell, platform: str) -> str:
    parameters, statements = cell.probe(platform)
    return f"__device__ void probe_{number}({', '.join(parameters)}) {{ {' '.join(statements)} }}"
