"""Program cells: a share of generated programs, or the reduced program of a known cause.

The driver compiles them as they run, so their unit holds only the control. See docs/hunt.md.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from generator.catalog import Catalog
from generator.cells import Cell, Entry, Family
from generator.programs import notation
from generator.programs.program import LEVELS, Program
from generator.programs.vocabulary import Vocabulary
from generator.table import Table

NAME = "program"
REMEDY = "remedy"  # the variant of a cell that has it applied


def cell_id(name: str, *variants: str) -> str:
    """A program may have any types, at any widths."""
    return "/".join((NAME, name, "any", "x1", *variants))


@dataclass(frozen=True, eq=False)
class ProgramCell(Cell):
    share: range = range(0)  # the numbers of the programs that it draws at `quick`
    remedy: Sequence[str] = ()  # values to hide from the optimiser, or another level
    instead: str = ""  # or else other steps

    @property
    def text(self) -> str:
        return self.instead or self.entry.get("steps", str, "").strip()

    def program(self, vocabulary: Vocabulary) -> Program:
        read = self._read(vocabulary, ())
        for word in self.remedy:
            if word == self.entry.get("level", str, LEVELS[0]):
                raise self.entry.error("remedy", f"the program has the level {word} already")
            if word not in LEVELS and len(self._read(vocabulary, [word]).steps) == len(read.steps):
                mend = f"name one that `steps` assigns and uses, or {' or '.join(LEVELS)}"
                raise self.entry.error("remedy", f"'{word}' is no value of the program; {mend}")
        read = self._read(vocabulary, self.remedy)
        levels = [word for word in self.remedy if word in LEVELS]
        level = levels[0] if levels else self.entry.get("level", str, LEVELS[0])
        return replace(read, level=level, contracts=self.entry.get("contracts", bool, True))

    def _read(self, vocabulary: Vocabulary, hidden: Sequence[str]) -> Program:
        try:
            return notation.read(vocabulary, self.text, hidden)
        except notation.BadText as error:
            raise self.entry.error("remedy" if hidden else "steps", str(error)) from None

    def source(self, platform: str) -> object:
        return self

    def describe(self) -> dict[str, Any]:
        return {"kind": NAME, "steps": self.text, "programs": len(self.share)}

    def probe(self, platform: str) -> tuple[Sequence[str], Sequence[str]]:
        return (), ()


class ProgramEntry(Entry):
    keys = ("name", "steps", "level", "contracts", "remedy", "programs", "shares")

    def __init__(self, family: str, entry: Table, catalog: Catalog) -> None:
        entry.allow(self.keys)
        entry.choice("level", LEVELS, LEVELS[0])
        self._entry, self._name = entry, entry.get("name", str)
        if not (self._name.isidentifier() and self._name.isascii()):
            raise entry.error("name", "takes letters, digits and _")
        if ("steps" in entry) == ("programs" in entry):
            raise entry.error("steps", "give either these, or a number of `programs` to draw")
        kind = "programs" if "programs" in entry else "steps"
        for key in ("level", "contracts", "remedy") if "programs" in entry else ("shares",):
            if key in entry:
                raise entry.error(key, f"it means nothing beside `{kind}`")
        self.count = entry.integer("shares", 1, 100, 1) + ("remedy" in entry)

    def __iter__(self) -> Iterator[ProgramCell]:
        entry = self._entry
        cell = ProgramCell(cell_id(self._name), entry, NAME, (), ())
        if "programs" in entry:
            size = entry.integer("programs", 1, 10_000)
            for k in range(self.count):
                share = range(k * size, (k + 1) * size)
                yield replace(cell, id=cell_id(self._name, str(k + 1)), share=share)
            return
        yield cell
        if remedy := entry.array("remedy", str):
            cell = replace(cell, id=cell_id(self._name, REMEDY))
            is_a_program = "out(" in remedy[0]
            yield replace(cell, instead=remedy[0]) if is_a_program else replace(cell, remedy=remedy)


def cells(files: Sequence[Table], catalog: Catalog) -> dict[str, ProgramCell]:
    """This family's alone, without expanding the rest of the specification."""
    entries = (ProgramEntry(NAME, entry, catalog) for file in files for entry in file.tables(NAME))
    return {cell.id: cell for entry in entries for cell in entry}


FAMILY = Family(ProgramEntry, "units/unit.hip.j2", evaluates=False)


def is_program(cell: str) -> bool:
    return cell.startswith(f"{NAME}/")
