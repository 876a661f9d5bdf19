"""Writes docs/findings.md from the known findings: what each release brought, kept and ended.

Run `python3 -m tools.findings_page` after editing matrix/known/. Given result files, it
first keeps the impacts that they measured.
"""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from common import ROOT
from common.markdown import code, table, text
from common.releases import TRIAGED, title
from driver.findings import causes, classes, known
from driver.findings.causes import Cause
from driver.findings.known import Known, Table
from driver.records import files, impact
from driver.records.files import Run
from driver.report import describe
from tools import miscompiles_page

PAGE = ROOT / "docs" / "findings.md"

_PATTERNS_SHOWN = 3
_OPENING = """\
<!-- Generated from matrix/known/ by `python3 -m tools.findings_page`. Do not edit. -->
# Known findings

The findings in each release, by cause, set against the release before it on this page. Each has a
[class](formats.md#known-findings), and only a *bug* is the vendor's fault. Bugs come first, and the
worst [impact](accuracy.md#impact) first among them. The links under a class lead to what upstream
has reported or mended. `./hipsweep explain ID` gives a cause's
[workaround](your-code.md#workarounds), and the last section has
[what each costs](#what-the-workarounds-cost).

What a release *brought* includes the findings in functions that it added. A witness is one call and
the bits that it gave; `./hipsweep eval CELL OPERAND... --hip RELEASE` replays it and prints the
reference's bits too. Findings in HIP on AMD come from the `isa`, `emu` and `host` targets and from
the compiler's output: none has been run on an AMD GPU. HIP 5 is built with clang 19, and later
releases with clang 22. A cause that holds with `isa` and not with `emu` lies [in the back
end](isa.md).
"""

_COSTS = """\
## What the workarounds cost

These are the causes in device code whose remedy is another call. Each row counts the instructions
that one cell compiles to, with the vendor's call and with the workaround, in the newest release
that has the cause. [Your own code](your-code.md#cost) says what is counted.
"""

Held = dict[Cause, list[Table]]


def render(entries: Known) -> str:
    every = causes.every(entries)
    lines = [_OPENING]
    for platform in ("amd", "nvidia"):
        releases = TRIAGED[platform, "hip"]
        held = [_held(every, platform, release) for release in releases]
        for position in reversed(range(len(releases))):
            before = held[position - 1] if position else None
            lines += _section(releases[position], held[position], before)
    lines.append("## Legal but lossy calls\n")
    lines += _table({cause: list(cause.entries) for cause in every if cause.is_lossy})
    lines += [_COSTS, *_costs(every)]
    return "\n".join(lines)


def _held(every: Sequence[Cause], platform: str, release: str) -> Held:
    groups = {cause: cause.entries_in(platform, release) for cause in every if not cause.is_lossy}
    return {cause: group for cause, group in groups.items() if group}


def _section(release: str, now: Held, before: Held | None) -> Iterator[str]:
    """A fault is kept if its cause is, or if an entry is `like` one of the release before."""
    yield f"## {text(title(release))}: {describe.count(len(now), 'cause')}\n"
    if now:
        yield f"By class: {classes.tally(cause.class_ for cause in now)}.\n"
    if before is None:
        yield from _table(now)
        return
    earlier = {entry["id"]: cause for cause, group in before.items() for entry in group}
    heirs = {
        cause: {cause} & before.keys()
        | {earlier[entry["like"]] for entry in group if entry.get("like") in earlier}
        for cause, group in now.items()
    }
    gone = before.keys() - set().union(*heirs.values())
    parts = {
        "brought": {cause: now[cause] for cause in now if not heirs[cause]},
        "kept": {cause: now[cause] for cause in now if heirs[cause]},
        "ended": {cause: before[cause] for cause in gone},
    }
    for verb, held in parts.items():
        yield f"### What {release} {verb}: {describe.count(len(held), 'cause')}\n"
        yield from _table(held)


def _table(held: Held) -> list[str]:
    rows = [_row(cause, held[cause]) for cause in sorted(held, key=lambda cause: cause.rank)]
    return table(["Class", "Impact", "Cause", "Cells", "Witness"], rows) if rows else []


def _row(cause: Cause, group: list[Table]) -> list[str]:
    patterns = list(dict.fromkeys(pattern for entry in group for pattern in entry["cells"]))
    cells = [code(pattern) for pattern in patterns[:_PATTERNS_SHOWN]]
    if len(patterns) > _PATTERNS_SHOWN:
        cells.append(f"and {len(patterns) - _PATTERNS_SHOWN} more")
    witness = group[0]["witness"]
    shown = code(witness["cell"])
    if witness.get("in") and "got" in witness:
        shown += f"<br>{code(' '.join(witness['in']))} gives {code(witness['got'])}"
    harm = cause.harm + (f"<br>{cause.measured['extent']}" if cause.measured else "")
    limits = causes.narrowing(group)
    why = text(cause.text + (f" (With {limits}.)" if limits else ""))
    return [_blame(cause), harm, f"{code(cause.id)}<br>{why}", "<br>".join(cells), shown]


def _costs(every: Sequence[Cause]) -> list[str]:
    rows = [
        [
            code(cause.id),
            text(cause.workaround.advice),
            "traps" if cause.cost.vendor is None else f"{cause.cost.vendor:,}",
            f"{cause.cost.remedy:,}",
            f"{code(cause.cost.cell)}<br>{text(cause.cost.on)}",
        ]
        for cause in every
        if cause.workaround and cause.cost
    ]
    return table(["Cause", "Workaround", "Vendor's call", "Its replacement", "Counted for"], rows)


def _blame(cause: Cause) -> str:
    lines = [classes.title(cause.class_)]
    if cause.mended_in:
        lines.append(f"mended in {text(cause.mended_in)}")
    if cause.upstream:
        lines.append(", ".join(f"[{text(_short(it))}]({it})" for it in cause.upstream))
    return "<br>".join(lines)


def _short(address: str) -> str:
    """A report's number, a commit's hash or a file's name."""
    return address.rstrip("/").rpartition("/")[2]


def save_impacts(entries: Known, runs: Iterable[Run]) -> None:
    """Keeps each cause's worst in these runs, and what was kept of the causes that they lack."""
    ids = {cause.text: cause.id for cause in causes.every(entries)}
    seen = [(cause, run) for run in runs for cause in describe.causes(run) if cause.cause in ids]
    kept = {name: value for name, value in causes.kept_impacts().items() if name in ids.values()}
    for cause, run in sorted(seen, key=lambda it: (-impact.rank(it[0].impact), len(it[0].cells))):
        kept[ids[cause.cause]] = {
            "impact": cause.impact,
            "share": float(f"{cause.share:.2g}"),
            "extent": cause.extent(),
            "case": cause.in_a_line(),
            "on": describe.toolchain(run.header),
        }
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in sorted(kept.items()))
    causes.IMPACTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    if sys.argv[1:]:
        save_impacts(known.load(), (files.read(Path(name)) for name in sys.argv[1:]))
    PAGE.write_text(render(known.load()), encoding="utf-8")
    miscompiles_page.PAGE.write_text(miscompiles_page.render(known.load()), encoding="utf-8")
