"""Writes docs/findings.md from the known findings: what each release broke, kept and fixed.

Run `python3 -m driver.results.findings_page` after editing matrix/known/.
"""

from collections import defaultdict
from collections.abc import Iterator

from driver.common import ROOT
from driver.common.releases import CLANG_OF, DEVICE_LIBS_OF, TRIAGED
from driver.results import describe, known, standing
from driver.results.known import Known, Table
from driver.results.markdown import code, table, text

PAGE = ROOT / "docs" / "findings.md"

_PATTERNS_SHOWN = 3
_OPENING = """\
<!-- Generated from matrix/known/ by `python3 -m driver.results.findings_page`. Do not edit. -->
# Known findings

The faults found in each release, by cause, set against the release before it on this page. What a
release *broke* includes the faults of functions that it added. A witness is one call and the wrong
bits that it gave; `./hipsweep eval CELL OPERAND... --hip RELEASE` replays it and prints the right
bits too. Findings in HIP on AMD come from the `isa`, `emu` and `host` targets and from the
compiler's output: none has been run on an AMD GPU. HIP 5 is built with clang 19, and later releases
with clang 22. A cause that holds with `isa` and not with `emu` lies [in the back end](isa.md).
"""

Causes = dict[str, list[Table]]


def render(entries: Known) -> str:
    lines = [_OPENING]
    for platform in ("amd", "nvidia"):
        releases = TRIAGED[platform, "hip"]
        causes = [_causes(entries, platform, release) for release in releases]
        for position in reversed(range(len(releases))):
            before = causes[position - 1] if position else None
            lines += _section(releases[position], causes[position], before)
    return "\n".join(lines)


def _causes(entries: Known, platform: str, release: str) -> Causes:
    versions = {
        "hip": release,
        "device_libs_version": DEVICE_LIBS_OF.get(release),
        "compiler": CLANG_OF.get(release),
    }
    by_cause: Causes = defaultdict(list)
    for entry in entries.findings:
        if entry["platform"] == platform and standing.holds_with(entry, versions):
            by_cause[entry["cause"]].append(entry)
    return by_cause


def _section(release: str, now: Causes, before: Causes | None) -> Iterator[str]:
    """A fault is kept if its cause is, or if an entry is `like` one of the release before."""
    yield f"## {text(describe.release({'hip': release}))}: {describe.count(len(now), 'cause')}\n"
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
        "fixed": {cause: before[cause] for cause in gone},
        "broke": {cause: now[cause] for cause in now if not heirs[cause]},
        "kept": {cause: now[cause] for cause in now if heirs[cause]},
    }
    for verb, causes in parts.items():
        yield f"### What {release} {verb}: {describe.count(len(causes), 'cause')}\n"
        yield from _table(causes)


def _table(causes: Causes) -> list[str]:
    rows = sorted(_row(cause, group) for cause, group in causes.items())
    return table(["Cells", "Cause", "Witness"], rows) if rows else []


def _row(cause: str, group: list[Table]) -> list[str]:
    patterns = list(dict.fromkeys(pattern for entry in group for pattern in entry["cells"]))
    cells = [code(pattern) for pattern in patterns[:_PATTERNS_SHOWN]]
    if len(patterns) > _PATTERNS_SHOWN:
        cells.append(f"and {len(patterns) - _PATTERNS_SHOWN} more")
    witness = group[0]["witness"]
    shown = code(witness["cell"])
    if witness.get("in") and "got" in witness:
        shown += f"<br>{code(' '.join(witness['in']))} gives {code(witness['got'])}"
    return ["<br>".join(cells), text(cause + _narrowing(group)), shown]


def _narrowing(group: list[Table]) -> str:
    """The targets, architectures, compilers and flags to which a cause is held, if it is."""
    limits = [
        ", ".join(sorted({value for entry in group for value in entry[key]})) or f"no {key}"
        for key in ("targets", "archs", "compilers", "flags")
        if all(entry.get(key, ["*"]) != ["*"] for entry in group)
    ]
    return f" (With {'; '.join(limits)}.)" if limits else ""


if __name__ == "__main__":
    PAGE.write_text(render(known.load()), encoding="utf-8")
