"""Writes docs/miscompiles.md: the known causes that generated programs reduce to.

`python3 -m tools.findings_page` runs it too.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from common import ROOT
from common.architectures import ARCHITECTURES
from common.markdown import code, table, text
from common.releases import TRIAGED
from driver.findings import causes, classes, standing
from driver.findings.causes import Cause
from driver.findings.known import Known, Table
from driver.report.describe import count
from generator import specification
from generator.families.program import ProgramCell

PAGE = ROOT / "docs" / "miscompiles.md"

_OPENING = """\
<!-- Generated from matrix/ by `python3 -m tools.findings_page`. Do not edit. -->
# Miscompiles that generated programs have found

Each row is one cause that [`hunt`](hunt.md) found, with a small program that shows it, in the
[notation](hunt.md#the-notation) of programs. `./hipsweep repro program/NAME/any/x1` prints that
program in HIP, and `./hipsweep explain ID` gives the cause's remedy.

The causes on AMD were seen on the simulator, and confirmed by reading the assembly. None has run on
an AMD GPU. Those on NVIDIA were seen on an H100. A cause counts as unreported if a search of public
issues and pull requests found nothing; NVIDIA's own tracker is not public.
"""


def render(entries: Known) -> str:
    kept = {it.id: it for it in specification.load().cells if isinstance(it, ProgramCell)}
    lines = [_OPENING]
    for platform, name in (("amd", "clang for AMD"), ("nvidia", "nvcc and ptxas")):
        found = [it for it in causes.every(entries) if _held(it, platform)]
        bugs = [cause for cause in found if cause.class_ == classes.BUG]
        parts = {
            "Bugs that nobody has reported": [it for it in bugs if not it.upstream],
            "Bugs that are reported or mended upstream": [it for it in bugs if it.upstream],
            "Not settled without hardware, or not bugs": [it for it in found if it not in bugs],
        }
        lines.append(f"## {name}: {count(len(found), 'cause')}\n")
        for title, part in (each for each in parts.items() if each[1]):
            lines.append(f"### {title}: {len(part)}\n")
            rows = [_row(cause, _held(cause, platform), kept) for cause in part]
            lines += table(["Cause", "Program", "Where"], rows)
    return "\n".join(lines)


def _held(cause: Cause, platform: str) -> list[Table]:
    own = (it for it in cause.entries if it["platform"] == platform)
    return [entry for entry in own if "reduces_to" in entry.get("bound", ())]


def _row(cause: Cause, entries: Sequence[Table], kept: dict[str, ProgramCell]) -> list[str]:
    links = ", ".join(f"[{it.rpartition('/')[2]}]({it})" for it in cause.upstream or ())
    mended = cause.mended_in and f"Mended in {text(cause.mended_in)}."
    cell = kept[entries[0]["witness"]["cell"]]
    steps = [code(step) for line in cell.text.splitlines() for step in line.split("; ")]
    level = cell.entry.get("level", str, "")
    program = [cell.id.split("/")[1] + f", at {level}" * bool(level), *steps]
    return [
        "<br>".join(filter(None, (code(cause.id), _with_code(cause.text), links, mended))),
        "<br>".join(program),
        "<br>".join(_where(entries)),
    ]


def _with_code(sentence: str) -> str:
    """`text` drops the spaces at the ends of its words, so they are kept apart from it."""
    pieces = re.split(r"( ?)`([^`]*)`( ?)", sentence)
    marks: list[Callable[[str], str]] = [text, str, code, str]
    return "".join(marks[number % 4](piece) for number, piece in enumerate(pieces))


def _where(entries: Sequence[Table]) -> Iterator[str]:
    """The triaged compilers and architectures with which its program is wrong."""
    if entries[0]["platform"] != "amd":
        yield f"{entries[0]['since']}, sm_90"
        return
    for version in reversed(TRIAGED["amd", "compiler"]):
        held = [
            {"archs": it.get("archs", ["*"])} for it in entries if standing.holds_in(it, version)
        ]
        archs = [
            arch
            for arch in ARCHITECTURES
            if any(standing.is_narrowed_to(each, {"arch": arch}) for each in held)
        ]
        if archs:
            where = "all" if len(archs) == len(ARCHITECTURES) else ", ".join(archs)
            yield f"clang {version.partition('.')[0]}: {where}"
