"""Says of some cells which work, which are wrong and which a toolchain lacks, and why.

Thousands of cells fit a screen, since a row holds all the functions that fare alike on the same
types. `coverage` prints the tables, and generated/coverage.md opens with them.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from common import markdown
from common.patterns import GlobIndex
from common.releases import LATEST, RELEASES, title
from driver.findings import causes, known, standing
from driver.records.records import is_finding, is_new
from driver.records.schema import Record
from driver.report import glance
from driver.toolchain import targets
from generator import workarounds
from generator.cells import Cell
from generator.families.atomic import MEMORIES, ORDERS, SCOPES
from generator.families.mma import MatrixCell
from generator.families.program import ProgramCell

FAMILIES = ("promote", "atomic")  # those of the two tables
PASSES, WRONG, LACKING, NOT_RUN = MARKS = ("pass", "wrong", "lacking", "not run")
_NAME = re.compile(r"(.*[aA]tomic_?(?:fetch_)?|)(.+?)(_block|_system|)")
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class Status(NamedTuple):
    mark: str
    reason: str = ""


_ONLY_A_RUN = Status(NOT_RUN, "The known findings say nothing of these. Run them, and use --from.")


class Variant(NamedTuple):
    """A cell, as a table names it."""

    function: str
    type: str
    rest: tuple[str, ...]  # such as a memory, a scope and an order


@dataclass(frozen=True)
class Group:
    """The cells of one status. A row names some functions, and the types on which they have it."""

    status: Status
    cells: int
    rows: list[tuple[list[str], str]]


@dataclass(frozen=True)
class Table:
    title: str
    note: str
    groups: list[Group]

    @property
    def totals(self) -> str:
        counts = Counter[str]()
        for group in self.groups:
            counts[group.status.mark] += group.cells
        parts = (f"{cells:,} {mark}" for mark, cells in counts.items())
        return f"{counts.total():,} cell{'s' * (counts.total() != 1)}: {', '.join(parts)}"


def triaged(release: str, target: str, arch: str, flags: str = "") -> dict[str, Any]:
    """The toolchain with which a release was triaged, whether or not this machine has it."""
    row = RELEASES[release]
    facts = {"platform": "amd", "target": target, "arch": arch, "hip": row.hip, "flags": flags}
    return facts | {"compiler": f"clang {row.clang}.x", "device_libs_version": row.device_libs}


class Statuses:
    """A cell's status on a toolchain: as its known findings foretell, or as a run found it.

    Where a user's file adds cells, `shipped` has the ids of the project's own.
    """

    def __init__(
        self, entries: known.Known, toolchain: Mapping[str, Any], shipped: set[str] | None = None
    ) -> None:
        def listed(tables: list[known.Table]) -> list[tuple[list[str], str]]:
            return [
                ([*it["cells"], *map(workarounds.renamed, it["cells"])], it["reason"])
                for it in tables
                if standing.lists_cells(it, toolchain)
            ]

        target = targets.named(toolchain["target"])
        self._lacks_matrix = partial(target.lacks_matrix, archs=toolchain.get("arch", ""))
        self._shipped = shipped
        lacking = listed(entries.unsupported)
        self._has_list = any(globs for globs, _ in lacking)
        self._platform = toolchain["platform"]
        self._broken = {
            name: it["reason"]
            for it in entries.unsupported
            if standing.lists_cells(it, toolchain) and standing.is_traced(it, toolchain)
            for name in it.get("headers", ())
        }
        self._lacking, self._not_run = GlobIndex(lacking), GlobIndex(listed(entries.not_run))
        self._faults = GlobIndex(
            ([it["witness"]["cell"]] if "reduces_to" in it["bound"] else it["cells"], it)
            for it in entries.for_toolchain(toolchain)["findings"]
        )

    def foretold(self, cell: Cell) -> Status:
        if isinstance(cell, MatrixCell) and (why := self._lacks_matrix(cell.archs)):
            return Status(LACKING, why)
        if self._shipped is not None and cell.id not in self._shipped:
            return _ONLY_A_RUN
        if broken := self._broken.keys() & cell.header_names(self._platform):
            return Status(LACKING, self._broken[min(broken)])
        if reasons := self._lacking.of(cell.id):
            # A workaround may do without what the vendor's call lacks.
            return _ONLY_A_RUN if cell.family == workarounds.FAMILY else Status(LACKING, reasons[0])
        if reasons := self._not_run.of(cell.id):
            return Status(NOT_RUN, reasons[0])
        if faults := self._faults.of(cell.id):
            return Status(WRONG, _named(faults))
        is_drawn = isinstance(cell, ProgramCell) and cell.share
        return _ONLY_A_RUN if is_drawn or not self._has_list else Status(PASSES)

    def found(self, record: Record | None) -> Status:
        if record is None:
            return Status(NOT_RUN, "The result file does not have these cells.")
        if record["verdict"] == "pass":
            return Status(PASSES)
        if is_finding(record):
            is_named = record.get("findings") and not is_new(record)
            return Status(WRONG, _named(record["findings"]) if is_named else "A new finding.")
        is_lacking = record["verdict"] == "unsupported"
        reasons = (self._lacking if is_lacking else self._not_run).of(record["cell"])
        said = record.get("reason", "").partition("\n")[0] or "The result file gives no reason."
        return Status(LACKING if is_lacking else NOT_RUN, reasons[0] if reasons else said)


def _named(findings: Iterable[Mapping[str, Any]]) -> str:
    ids = sorted(set(map(causes.id_of, findings)))
    return f"Known fault{'s' * (len(ids) > 1)}: {', '.join(ids)}."


def first_tables(ids: Sequence[str], status: Callable[[str], Status]) -> list[Table]:
    """`fma` of two halves and an integer, and the atomics."""
    fma = glance.fma(ids)
    calls = {
        cell: Variant(call, integer, ())
        for call, row in fma.rows.items()
        for integer, cells in row.items()
        for cell in cells
    }
    atomics = {cell: _variant(cell) for cell in ids if cell.startswith("atomic/")}
    tried = {word for variant in atomics.values() for word in variant.rest}
    memories, scopes, orders = (
        ", ".join(filter(tried.__contains__, each)) for each in (MEMORIES, SCOPES, ORDERS)
    )
    where = f"Memories: {memories}. The builtins' scopes: {scopes}; and orders: {orders}."
    mixed = (
        "A call that mixes types compiles only if one overload fits best. half is HIP's __half, "
        f"f16 is _Float16, and T is one of {', '.join(fma.columns)}."
    )
    tables = (
        _table(fma.title, mixed, calls, status, "every T"),
        _table("Atomics", where, atomics, status),
    )
    return [table for table in tables if table.groups]


def family_tables(ids: Iterable[str], status: Callable[[str], Status]) -> list[Table]:
    families = _grouped((cell.partition("/")[0], cell) for cell in ids)
    return [
        _table(name, "", {cell: _variant(cell) for cell in cells}, status)
        for name, cells in families.items()
    ]


def opening(cells: Sequence[Cell]) -> str:
    """The first tables in Markdown, for the default toolchain."""
    arch = targets.named(targets.SIMULATOR).default_arch
    statuses = Statuses(known.load(), triaged(LATEST, targets.SIMULATOR, arch))
    release = title(RELEASES[LATEST].hip)
    lines = [
        f"The first two tables are for {release} on {arch}, by its known findings.",
        "`./hipsweep coverage` prints them for any toolchain.",
        "",
    ]
    by_id = {cell.id: cell for cell in cells}
    for table in first_tables(list(by_id), lambda name: statuses.foretold(by_id[name])):
        lines += [f"## {table.title}", "", f"{table.totals}. {markdown.text(table.note)}", ""]
        rows = [
            [it.status.mark, ", ".join(map(markdown.code, functions)), types, why]
            for it in table.groups
            for why in [markdown.text(it.status.reason)]
            for functions, types in it.rows
        ]
        lines += markdown.table(["Status", "Functions", "Types", "Reason"], rows)
    return "\n".join(lines)


def _variant(cell: str) -> Variant:
    family, function, types, lanes, *rest = cell.split("/")
    if family != "atomic":
        left, _, result = types.partition(".to.")
        operands = left.split(".")
        shown = f"({', '.join(operands)})" if len({*operands}) > 1 else operands[0]
        rest = [lanes, *rest, f"{len(operands)} operands"]
        return Variant(function, f"{shown} to {result}" if result else shown, tuple(rest))
    # Two or four lanes are one packed operand. More are so many calls by one work-item.
    if lanes in ("x2", "x4"):
        return Variant(function, types + lanes, tuple(rest))
    return Variant(function, types, (*rest, lanes))


def _table(
    name: str,
    note: str,
    variants: Mapping[str, Variant],
    status: Callable[[str], Status],
    every: str = "",
) -> Table:
    """`every` stands for all the types of a function, where the note has named them."""
    whole = _by_function(variants.values())
    by_status = _grouped((status(cell), variant) for cell, variant in variants.items())
    groups = []
    for each in sorted(by_status, key=lambda it: MARKS.index(it.mark)):
        rows = []
        for function, types in _by_function(by_status[each]).items():
            is_brief = every or (each.mark == LACKING and len(types) > 1)
            is_whole = is_brief and types == whole[function]
            shown = (every or "any type") if is_whole else _types(types, whole[function])
            rows.append((shown, function))
        named = [(list(_braced(functions)), types) for types, functions in _grouped(rows).items()]
        groups.append(Group(each, len(by_status[each]), named))
    return Table(name, note, groups)


def _by_function(variants: Iterable[Variant]) -> dict[str, dict[str, list[tuple[str, ...]]]]:
    functions = _grouped((it.function, (it.type, it.rest)) for it in variants)
    return {function: _grouped(pairs) for function, pairs in functions.items()}


def _types(
    some: Mapping[str, list[tuple[str, ...]]], whole: Mapping[str, list[tuple[str, ...]]]
) -> str:
    """The types, each with its variants unless all of those are meant."""
    alike = _grouped((_which(rests, whole[name]), name) for name, rests in some.items())
    return "; ".join(
        ", ".join(names) + f" [only {which}]" * bool(which) for which, names in alike.items()
    )


def _which(some: list[tuple[str, ...]], whole: list[tuple[str, ...]]) -> str:
    """Names some variants by the words that no other has, or else one by one."""
    if len(some) == len(whole):
        return ""
    others = {word for rest in {*whole} - {*some} for word in rest}
    for position in range(max(map(len, some))):
        words = dict.fromkeys(word for rest in some for word in rest[position : position + 1])
        if others.isdisjoint(words) and all(rest[position:] for rest in some):
            return ", ".join(words)
    shared = set(whole[0]).intersection(*whole)
    return ", ".join("/".join(it for it in rest if it not in shared) or "plain" for rest in some)


def _braced(names: Iterable[str]) -> Iterator[str]:
    """Atomic functions as a shell would write them: atomic{Add,Sub}{,_system}."""
    parts = [it.groups() for it in map(_NAME.fullmatch, names) if it]
    suffixes = _grouped(((prefix, stem), suffix) for prefix, stem, suffix in parts)
    stems = _grouped(((prefix, *ends), stem) for (prefix, stem), ends in suffixes.items())
    for (prefix, *ends), middles in stems.items():
        for some in [middles] if prefix else ([it] for it in middles):
            yield prefix + "".join(
                f"{{{','.join(it)}}}" if it[1:] else it[0] for it in (some, ends)
            )


def _grouped(pairs: Iterable[tuple[_Key, _Value]]) -> dict[_Key, list[_Value]]:
    groups: dict[_Key, list[_Value]] = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
