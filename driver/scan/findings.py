"""What a scan has found, of one source or of many."""

from dataclasses import dataclass, field

from driver.findings.causes import Cause
from driver.scan.operations import Place
from driver.scan.sources import Source

Call = tuple[Place, str]  # a template's line makes one for each overload that it resolves to
WARNING, NOTE = "warning", "note"  # as compilers and SARIF spell them


@dataclass(frozen=True)
class Remark:
    place: Place
    cause: Cause
    level: str
    message: str  # the harm and the architectures, which the cause's details follow
    name: str  # of the function or the operation


@dataclass
class Findings:
    """A call counts in the first of `affected`, `unjudged`, `unmatched` and `matched` with it."""

    hits: dict[tuple[Place, Cause], set[str]] = field(default_factory=dict)
    affected: dict[Call, str] = field(default_factory=dict)  # with the function's name
    unjudged: dict[Call, tuple[str, str]] = field(default_factory=dict)  # why, and the name
    unmatched: dict[Call, str] = field(default_factory=dict)
    matched: set[Call] = field(default_factory=set)

    errors: dict[Source, str] = field(default_factory=dict)
    # The default architectures for which a source does not compile, though it does for another.
    passed_over: dict[Source, list[str]] = field(default_factory=dict)
    archs: set[str] = field(default_factory=set)
    functions: set[Place] = field(default_factory=set)
    idle: dict[Place, str] = field(default_factory=dict)  # the named files' unread functions
    skimmed: dict[Place, str] = field(default_factory=dict)  # templates, read by names alone
    untested: set[str] = field(default_factory=set)  # headers
    untested_flags: set[str] = field(default_factory=set)  # each those of one command
    unsought: set[Cause] = field(default_factory=set)  # miscompiles that have no shape

    def update(self, other: "Findings") -> None:
        for key, archs in other.hits.items():
            self.hits.setdefault(key, set()).update(archs)
        for name, part in vars(other).items():
            if name != "hits":
                getattr(self, name).update(part)

    def settle(self) -> None:
        """Leaves each call and each function in one class."""
        judged = set(self.affected)
        self.unjudged = {call: it for call, it in self.unjudged.items() if call not in judged}
        judged.update(self.unjudged)
        self.unmatched = {call: it for call, it in self.unmatched.items() if call not in judged}
        self.matched -= judged.union(self.unmatched)
        self.idle = {at: it for at, it in self.idle.items() if at not in self.functions}
        self.skimmed = {at: it for at, it in self.skimmed.items() if at not in self.functions}

    def remarks(self, *, strict: bool) -> list[Remark]:
        """In the order of the source."""
        names = {place: name for (place, _), name in self.affected.items()}
        remarks = []
        for place, cause in sorted(self.hits, key=lambda it: (it[0], it[1].rank)):
            level = NOTE if cause.is_slight and not strict else WARNING
            message = f"{cause.harm}, on {', '.join(by_age(self.hits[place, cause]))}."
            remarks.append(Remark(place, cause, level, message, names[place]))
        return remarks


def by_age(archs: set[str]) -> list[str]:
    return sorted(archs, key=lambda arch: (arch.startswith("gfx1"), arch))
