"""Reads what the back end made of a shape's steps, to tell whether the fault is really there."""

import functools
import itertools
import operator
import os
import re
from collections import defaultdict
from collections.abc import Sequence

from common.patterns import any_of
from driver.scan.operations import Operation

Steps = Sequence[Operation]

BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_FRAME = re.compile(r"(?:; |@\[ )(.+?):(\d+):(\d+)")
_MATRIX = ("v_mfma", "v_wmma")
_TRUTH_TABLES = (0xF0, 0xCC, 0xAA)  # of v_bitop3's three operands


class Listing:
    """An instruction belongs to its own place, and to that of each call that it came from."""

    def __init__(self, assembly: str) -> None:
        self.lines: list[str] = []
        self._by_place: dict[tuple[str, int, int], list[int]] = defaultdict(list)
        frames: list[tuple[str, str, str]] = []
        for line in assembly.splitlines():
            if line.startswith("\t.loc"):
                frames = _FRAME.findall(line)
            elif re.match(r"\t(?!s_wait|s_nop|s_delay)[a-z]", line):
                for file, row, column in frames:
                    place = os.path.basename(file), int(row), int(column)
                    self._by_place[place].append(len(self.lines))
                self.lines.append(line.strip())

    def of(self, steps: Steps, start: str | tuple[str, ...] = "") -> list[int]:
        """The positions of their instructions, or of those that start so."""
        places = {
            (os.path.basename(at.file), at.line, at.column) for it in steps if (at := it.place)
        }
        found = {position for place in places for position in self._by_place.get(place, ())}
        return sorted(it for it in found if self.lines[it].startswith(start))

    def has(self, steps: Steps, wanted: Sequence[str]) -> bool:
        """Whether the steps have each of these, which are globs that `|` joins."""
        mnemonics = [re.sub(r"(_e32|_e64)?( .*)?$", "", self.lines[it]) for it in self.of(steps)]
        return all(any(map(any_of(each.split("|")).match, mnemonics)) for each in wanted)


def is_a_wide_mad(steps: Steps, listing: Listing) -> bool:
    return listing.has(steps, ["v_mad*_[iu]64_[iu]32"])


def selects_by_a_stale_flag(steps: Steps, listing: Listing) -> bool:
    """A vector comparison reaches a scalar select only through an instruction that sets SCC."""
    for select in listing.of(steps[:1], "s_cselect"):
        if earlier := [it for it in listing.of(steps[1:], "v_cmp") if it < select]:
            between = listing.lines[earlier[-1] : select]
            if not any(
                line.startswith(("s_and", "s_cmp", "s_bitcmp", "s_cbranch")) for line in between
            ):
                return True
    return False


def has_another_truth_table(steps: Steps, listing: Listing) -> bool:
    """Whether the steps became one instruction, which computes them in no order of operands."""
    tables = [re.search(r"bitop3:(\w+)", listing.lines[it]) for it in listing.of(steps)]
    if not tables or not all(tables):
        return False
    leaves = list({each for step in steps for each in step.operands if each not in steps})
    leaves = [each for each in leaves if each.constant != (-1,)]

    def table(value: Operation, given: dict[Operation, int]) -> int:
        if value not in steps:
            return given.get(value, 0xFF)
        return functools.reduce(BITWISE[value.opcode], (table(it, given) for it in value.operands))

    orders = itertools.permutations(_TRUTH_TABLES, len(leaves))
    right = {table(steps[0], dict(zip(leaves, order, strict=True))) for order in orders}
    return len(leaves) == 3 and right.isdisjoint(int(it[1], 0) for it in tables if it)


def runs_inside_the_branch(steps: Steps, listing: Listing) -> bool:
    """The steps are a matrix instruction, and the condition of a branch that must follow it.

    An instruction that is moved into a branch loses its place.
    """
    test = listing.of(steps[1:])
    if not test or listing.of(steps[:1], _MATRIX):
        return False
    is_masked = False
    for line in listing.lines[test[0] :]:
        is_masked |= "saveexec" in line or line.startswith("v_cmpx")
        if line.startswith((*_MATRIX, "s_endpgm")):
            return is_masked and line.startswith(_MATRIX)
    return False
