"""Writes docs/findings.md, the faults of each release by cause, from the known findings.

Run `python3 -m results.findings_page` after editing matrix/known/.
"""

from collections import defaultdict

from results import describe, known
from results.known import Known, Table
from results.markdown import code, table, text

PAGE = known.PROJECT_FOLDER.parent.parent / "docs" / "findings.md"

_PATTERNS_SHOWN = 3
_OPENING = """\
<!-- Generated from matrix/known/ by `python3 -m results.findings_page`. Do not edit. -->
# Known findings

The faults found in each release, by cause. A witness is one call and the wrong bits that it gave;
`./hipsweep eval CELL OPERAND...` replays it and prints the right bits too. Findings in HIP on
AMD come from the `emu` and `host` targets: none has been run on an AMD GPU.
"""


def render(entries: Known) -> str:
    releases: dict[str, list[Table]] = defaultdict(list)
    for entry in entries.findings:
        for version in entry["versions"]:
            releases[describe.release({"hip": version})].append(entry)
    lines = [_OPENING]
    for release in sorted(releases, reverse=True):
        by_cause: dict[str, list[Table]] = defaultdict(list)
        for entry in releases[release]:
            by_cause[entry["cause"]].append(entry)
        rows = sorted(_row(cause, group) for cause, group in by_cause.items())
        lines += [f"## {text(release)}: {describe.count(len(rows), 'cause')}", ""]
        lines += table(["Cells", "Cause", "Witness"], rows)
    return "\n".join(lines)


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
        if all(key in entry for entry in group)
    ]
    return f" (With {'; '.join(limits)}.)" if limits else ""


if __name__ == "__main__":
    PAGE.write_text(render(known.load()), encoding="utf-8")
