"""A unit's source as the probe sees it: a block of lines for each cell, between marker comments.

Blocks are blanked rather than cut, so a line has the same number in every attempt.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from toolchain import optional_flags
from toolchain.model import Toolchain

CONTROL = "control"


@dataclass(frozen=True)
class Unit:
    lines: tuple[str, ...]
    owners: tuple[str | None, ...]  # the cell of each line

    @staticmethod
    def parse(text: str) -> "Unit":
        lines = tuple(text.split("\n"))
        owners = []
        owner = None
        for line in lines:
            if opening := re.fullmatch(r"\s*// cell (\S+)", line):
                owner = opening[1]
            owners.append(owner)
            if line.strip() == "// end":
                owner = None
        return Unit(lines, tuple(owners))

    @property
    def blocks(self) -> list[str]:
        return [owner for owner in dict.fromkeys(self.owners) if owner]

    @property
    def flags(self) -> list[str]:
        """What a `// flags:` line asks for: macros, and any other flags that the compiler has.

        The compiler is that of the current folder, since Ninja runs the probe in the build's.
        """
        asked = (line for line in self.lines if line.startswith("// flags: "))
        words = [flag for line in asked for flag in line.split()[2:]]
        macros = [word for word in words if word.startswith("-D")]
        others = [word for word in words if word not in macros]
        return macros + (optional_flags.accepted(others, Toolchain.load(Path())) if others else [])

    def owner(self, line_number: int) -> str | None:
        return self.owners[line_number - 1] if 0 < line_number <= len(self.owners) else None

    def text(self, cells: Collection[str]) -> str:
        """The source with only the control and these cells."""
        kept = {None, CONTROL, *cells}
        pairs = zip(self.lines, self.owners, strict=True)
        return "\n".join(line if owner in kept else "" for line, owner in pairs)
