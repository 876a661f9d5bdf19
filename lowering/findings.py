"""Sets the audit's broken promises against the known findings.

An entry for the audit has `targets = ["lowering"]`, and `bound = { breaks = KIND }`.
"""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from common.errors import UsageError
from lowering.reading import KINDS, Breach, Reading, Refusal
from results.known import Known, Table
from toolchain.model import Toolchain

TARGET = "lowering"


@dataclass
class Findings:
    """Each list holds a cell and an architecture for every broken promise."""

    new: list[tuple[str, str, Breach]] = field(default_factory=list)
    known: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by the entry's id
    causes: dict[str, str] = field(default_factory=dict)
    stale: list[tuple[str, str]] = field(default_factory=list)  # an entry's id and an architecture
    fixed: list[tuple[str, str]] = field(default_factory=list)  # the same, in an untriaged release

    def add(self, entries: list[Table], cell: str, arch: str, outcome: Reading | Refusal) -> None:
        breaches = breaches_of(outcome)
        for breach in breaches:
            entry = next((each for each in entries if _explains(each, cell, breach)), None)
            if entry:
                self.known.setdefault(entry["id"], []).append((cell, arch))
                self.causes[entry["id"]] = entry["cause"]
            else:
                self.new.append((cell, arch, breach))
        for entry in entries:
            witnessed = entry["witness"]["cell"] == cell and isinstance(outcome, Reading)
            if witnessed and not any(_explains(entry, cell, breach) for breach in breaches):
                lists = {"stale": self.stale, "fixed": self.fixed}
                lists.get(entry["passing"], []).append((entry["id"], arch))


def entries_for(known: Known, toolchain: Toolchain) -> list[Table]:
    chosen = known.for_runner({**toolchain.as_dict(), "target": TARGET})["findings"]
    entries = [entry for entry in chosen if "breaks" in entry["bound"]]
    for entry in entries:
        if entry["bound"]["breaks"] not in KINDS:
            place = f"{entry['source']}: finding '{entry['id']}'"
            raise UsageError(f"{place}: bound.breaks must be one of {', '.join(KINDS)}")
    return entries


def breaches_of(outcome: Reading | Refusal) -> tuple[Breach, ...]:
    if isinstance(outcome, Reading):
        return outcome.breaches
    if outcome.verdict == "unsupported":
        return ()
    return (Breach(outcome.verdict, f"{outcome.verdict} of the compiler: {outcome.reason}"),)


def _explains(entry: Table, cell: str, breach: Breach) -> bool:
    named = any(fnmatchcase(cell, pattern) for pattern in entry["cells"])
    return named and entry["bound"]["breaks"] == breach.kind
