"""The causes of the known findings and the lossy calls, each with its impact, releases and remedy.

An impact is that which a run measured; matrix/known/impacts.json keeps them. A remedy's cost is
counted in the compiler's output by tools/workaround_costs.py, and kept in costs.json there.
"""

import functools
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from common.architectures import ARCHITECTURES, SIMULATED, TRIAGED_ARCHITECTURES
from common.patterns import GlobIndex
from common.releases import BY_HIP, TRIAGED, order, title
from driver.findings import classes, ranking, standing
from driver.findings.known import PROJECT_FOLDER, Known, Table, load
from driver.records import impact
from driver.toolchain import targets
from generator import workarounds
from generator.table import Table as Document

IMPACTS = PROJECT_FOLDER / "impacts.json"
COSTS = PROJECT_FOLDER / "costs.json"
LOSSY = "Legal, but it loses precision"
EVERY_ARCHITECTURE = "every architecture"

_OLDEST = "gfx700"
# A GPU shows the faults that are listed for any of these.
_DEVICE_CODE = ("amd", targets.SIMULATOR, "lowering")


@dataclass(frozen=True)
class Cost:
    """The instructions of a workaround's call, and of the vendor's call in whose place it is."""

    cell: str  # the vendor's
    on: str  # the architecture, the release and the compiler
    remedy: int
    vendor: int | None  # None where that call only traps

    def __str__(self) -> str:
        kind = "PTX instruction" if self.on.startswith("sm_") else "instruction"
        theirs = "traps" if self.vendor is None else f"takes {self.vendor:,}"
        return (
            f"That takes {self.remedy:,} {kind}{'s' * (self.remedy != 1)} where the vendor's call "
            f"{theirs}, for {self.cell} on {self.on}."
        )


@dataclass(frozen=True)
class Cause:
    id: str  # of its first entry
    text: str = field(compare=False)
    entries: Sequence[Table] = field(compare=False)
    measured: Mapping[str, Any] = field(compare=False)  # `impact`, `share`, `extent`, `case`, `on`
    workaround: workarounds.Workaround | None = field(compare=False)
    cost: Cost | None = field(compare=False, default=None)

    @property
    def is_lossy(self) -> bool:
        return "bound" not in self.entries[0]

    @property
    def class_(self) -> str:
        return classes.of(self.entries[0])

    @property
    def upstream(self) -> list[str] | None:
        """The addresses of the vendor's reports and fixes, or None if nobody has searched."""
        return self.entries[0].get("upstream")

    @property
    def mended_in(self) -> str | None:
        """Where upstream has ended the behaviour: a release that we run, or else a later one."""
        if not all("mended" in entry for entry in self.entries):
            return self.entries[0].get("upstream_mended")
        last = max(self.entries, key=lambda entry: order(entry["mended"]))
        parts = {"compiler": "clang", "device_libs": "device libraries"}
        part = parts.get(last.get("versioned_by", ""))
        return f"{part} {last['mended']}" if part else title(last["mended"])

    @property
    def needs_a_report(self) -> bool:
        return self.class_ == classes.BUG and not self.upstream and not self.mended_in

    @property
    def is_slight(self) -> bool:
        """A documented limit, or one that touches only last bits, NaN, infinity or zero's sign."""
        return self.class_ == classes.LIMIT or self.measured.get("impact") in impact.SLIGHT

    @property
    def witness_cells(self) -> list[str]:
        """The calls that show it most plainly, by which it counts as common or rare."""
        return [entry["witness"]["cell"] for entry in self.entries]

    @property
    def rank(self) -> tuple[ranking.Rank, str]:
        worst, share = self.measured.get("impact"), self.measured.get("share", 0)
        return ranking.rank(self.class_, worst, self.witness_cells, share), self.id

    @property
    def harm(self) -> str:
        worst = impact.worst([self.measured.get("impact")])
        return LOSSY if self.is_lossy else classes.harm(self.class_, worst)

    @property
    def remedy(self) -> str:
        if not self.workaround:
            return "No workaround is listed."
        return f"{self.workaround.advice} {self.cost}" if self.cost else self.workaround.advice

    @property
    def patterns(self) -> list[str]:
        """Any generated program may show a program's cause, but only its witness is sure to."""
        globs = (
            [it["witness"]["cell"]] if "reduces_to" in it.get("bound", ()) else it["cells"]
            for it in self.entries
        )
        return list(dict.fromkeys(pattern for each in globs for pattern in each))

    @property
    def details(self) -> tuple[str, str]:
        return f"{classes.title(self.class_)}: {self.text}", self.remedy

    def entries_in(self, platform: str, release: str) -> list[Table]:
        row = BY_HIP.get(release)
        versions = {
            "hip": release,
            "device_libs_version": row and row.device_libs,
            "compiler": row and row.clang,
        }
        return [
            it
            for it in self.entries
            if it["platform"] == platform and standing.holds_with(it, versions)
        ]

    def releases(self) -> dict[str, list[Table]]:
        """Each triaged release of its platform, oldest first, with the entries that hold in it."""
        platform = self.entries[0]["platform"]
        return {each: self.entries_in(platform, each) for each in TRIAGED[platform, "hip"]}


def architectures(entry: Table) -> list[str]:
    """The triaged ones where it holds: defaults first, and last one with no half instructions."""
    return _held_on([entry], dict.fromkeys((*ARCHITECTURES, *TRIAGED_ARCHITECTURES, _OLDEST)))


def _held_on(entries: Sequence[Table], names: Iterable[str]) -> list[str]:
    lists = [{"archs": entry.get("archs", ["*"])} for entry in entries]
    return [it for it in names if any(standing.is_narrowed_to(to, {"arch": it}) for to in lists)]


def architectures_in_words(entries: Sequence[Table]) -> str:
    """Where any of these entries holds, such as "every architecture but gfx950".

    It speaks of the triaged architectures, unless the entries hold on none of those.
    """
    held = _held_on(entries, TRIAGED_ARCHITECTURES)
    others = [name for name in TRIAGED_ARCHITECTURES if name not in held]
    if not others:
        return EVERY_ARCHITECTURE
    if len(others) < len(held) and _held_on(entries, [_OLDEST]):
        return f"{EVERY_ARCHITECTURE} but {_listed(others)}"
    if held := held or _held_on(entries, SIMULATED):
        return _listed(held)
    if _held_on(entries, [_OLDEST]) and not _held_on(entries, ["gfx803"]):
        return "architectures older than gfx8"
    return _listed(sorted({glob for entry in entries for glob in entry["archs"]}))


def narrowing(entries: Sequence[Table]) -> str:
    """The targets, architectures, compilers and flags to which all these entries are held."""

    def either(key: str) -> list[str]:
        if not all(key in entry for entry in entries):
            return []
        globs = (glob for entry in entries for glob in entry[key])
        return sorted(
            {" ".join(glob.replace(".*", "").replace("*", " ").split()) for glob in globs}
        )

    only, archs = either("targets"), architectures_in_words(entries)
    usual = not only or {*only} >= {"amd", targets.SIMULATOR, targets.EMULATOR}
    parts = (
        "" if usual else f"the target {_listed(only, 'or')}",
        "" if archs == EVERY_ARCHITECTURE else archs,
        _listed(either("compilers"), "or"),
        _listed(either("flags"), "or"),
    )
    return "; ".join(filter(None, parts))


def _listed(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def projects(finding: Mapping[str, Any]) -> Cause | None:
    """The project's cause that an entry gives: by its words, or by its id if those changed."""
    by_key = _projects()
    return by_key.get(finding.get("cause", "")) or by_key.get(finding["id"])


def id_of(finding: Mapping[str, Any]) -> str:
    """The one id of an entry's cause, whichever release or architecture the entry is for."""
    return cause.id if (cause := projects(finding)) else str(finding["id"])


@functools.cache
def _projects() -> dict[str, Cause]:
    found = every(load())
    return {it[key]: cause for cause in found for it in cause.entries for key in ("id", "cause")}


def every(known: Known) -> list[Cause]:
    """The bugs and the worst first."""
    groups: dict[str, list[Table]] = defaultdict(list)
    for entry in [*known.findings, *known.lossy]:
        groups[entry["cause"]].append(entry)
    impacts, remedies, costs, found = kept_impacts(), _workarounds(), kept_costs(), []
    for text, group in groups.items():
        name = group[0]["id"]
        measured = impacts.get(name, {})
        found.append(Cause(name, text, group, measured, remedies.get(name), costs.get(name)))
    return sorted(found, key=lambda cause: cause.rank)


class Lookup:
    """The causes that bear on a cell's device code under one toolchain."""

    def __init__(self, known: Known, toolchain: Mapping[str, Any]) -> None:
        by_text = {cause.text: cause for cause in every(known)}
        entries = {
            it["id"]: it
            for target in _DEVICE_CODE
            for it in known.in_force({**toolchain, "target": target})
        }
        self.in_force = {name: (it, by_text[it["cause"]]) for name, it in entries.items()}
        self._index = GlobIndex((it["cells"], cause) for it, cause in self.in_force.values())

    def causes_of(self, cell: str) -> set[Cause]:
        return set(self._index.of(cell))


def kept_impacts() -> dict[str, Table]:
    return dict(json.loads(IMPACTS.read_text(encoding="utf-8")))


def kept_costs() -> dict[str, Cost]:
    kept = json.loads(COSTS.read_text(encoding="utf-8"))
    return {name: Cost(**cost) for name, cost in kept.items()}


@functools.cache
def _workarounds() -> dict[str, workarounds.Workaround]:
    listed = workarounds.read([Document.read(PROJECT_FOLDER.parent / "workarounds.toml")])
    return {name: workaround for workaround in listed for name in workaround.mends}
