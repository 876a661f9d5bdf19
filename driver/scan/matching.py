"""Finds the cells that make the same call as an operation in a user's code.

The cells' own calls are compiled with the same headers and read alike, so no index need be kept.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from common import ROOT
from driver.scan import choosing, llvm
from driver.scan.choosing import PLATFORM
from driver.scan.code import Code
from driver.scan.compiler import STDIN, Compiler, Refused
from driver.scan.operations import FLOAT_ARITHMETIC, Function, Operation
from generator.cells import Cell

_PLUMBING = {
    "alloca",
    "load",
    "store",
    "getelementptr",
    "bitcast",
    "phi",
    "extractvalue",
    "ret",
    "other",
}
# `x, Kept()` passes a result on, so that no pass drops it. It takes a call with no result too.
_KEEP = "struct Kept {}; template <class T> __device__ void operator,(T&&, Kept);"
_KEEPS = "_Zcm"  # how its symbol starts
_COMMUTATIVE = {"add", "mul", "fadd", "fmul", "and", "or", "xor"}


@dataclass(frozen=True)
class Match:
    cell: Cell
    steps: Sequence[Operation]  # the operation, and those before it that the cell has too


class Patterns:
    """It grows by what each source needs. A cell of several steps is held as it is compiled."""

    def __init__(self) -> None:
        self._by_key: dict[tuple[bool, str], list[tuple[Operation, Cell]]] = defaultdict(list)
        self._read: set[Cell] = set()
        self._refused: set[tuple[str, Cell]] = set()

    def add(self, cells: Sequence[Cell], included: Collection[str], compiler: Compiler) -> None:
        arch = compiler.toolchain.arch
        cells = [it for it in cells if it not in self._read and (arch, it) not in self._refused]
        needed = (name for cell in cells for name in cell.header_names(PLATFORM))
        names = sorted({name for name in needed if os.path.basename(name) in included})
        prologue = [f"#include <{name}>" for name in ["type_traits", *names]] + [_KEEP]
        macros = {f"-D{name}" for cell in cells for name in cell.defines}
        options = ["-std=c++17", f"-I{ROOT / 'src'}", *macros]  # C++20's library is slower to read
        while cells:
            source = "\n".join([*prologue, *(_probe(*each) for each in enumerate(cells))])
            try:
                return self._take(compiler.emit_text(source, options), cells)
            except Refused as refusal:
                lines = set(map(int, re.findall(rf"(?m)^{STDIN}:(\d+):", str(refusal))))
                bad = {it for line, it in enumerate(cells, len(prologue) + 1) if line in lines}
                if not bad:
                    raise
                self._refused |= {(arch, cell) for cell in bad}
                cells = [cell for cell in cells if cell not in bad]

    def _take(self, module: llvm.Module, cells: Sequence[Cell]) -> None:
        by_symbol = {f"probe_{number}": cell for number, cell in enumerate(cells)}
        code = Code(module, {it for it in module.functions() if llvm.symbol(it) in by_symbol})
        for is_compiled, functions in ((False, code.written), (True, code.compiled)):
            for function in functions:
                cell = by_symbol.get(function.symbol)
                is_its_form = cell and is_compiled == (cell.family == "expr")
                if cell and is_its_form and (pattern := _subject(cell, function)):
                    self._by_key[is_compiled, pattern.key].append((pattern, cell))
        self._read.update(cells)

    def matches(self, operation: Operation, *, is_compiled: bool = False) -> list[Match]:
        patterns = self._by_key.get((is_compiled, operation.key), ())
        fitting = ((cell, _steps(pattern, operation)) for pattern, cell in patterns)
        return [Match(cell, steps) for cell, steps in fitting if steps]

    def of_any_call(self, operation: Operation) -> list[Match]:
        """The cells of a function on whatever operands, but for those of a promotion."""
        patterns = self._by_key.get((False, operation.key), ())
        return [
            Match(cell, [operation])
            for pattern, cell in patterns
            if not any(each.opcode for each in pattern.operands)
        ]


def _probe(number: int, cell: Cell) -> str:
    """On one line."""
    body = " ".join(
        re.sub(r"^\(void\)(.*);$", r"\1, Kept();", it) for it in choosing.statements(cell)
    )
    parameters = ", ".join(cell.probe(PLATFORM)[0])
    return f'extern "C" __device__ void probe_{number}({parameters}) {{ {body} }}'


def _subject(cell: Cell, function: Function) -> Operation | None:
    """What else a cell does is only to get its operands in and its result out."""
    every = (each for each in function.operations if not each.detail.startswith(_KEEPS))
    steps = [each for each in every if each.opcode not in _PLUMBING]
    if steps and re.fullmatch(r"[sz]ext  (<\d+ x )?i1\b.*", steps[-1].key):
        steps.pop()  # a truth value is widened to be kept
    name = choosing.function_of(cell)
    calls = [each for each in steps if each.callee and each.callee.name == name]
    if not calls or cell.family == "promote":
        last = _without_plumbing((calls or steps)[-1]) if steps else None
        # If an exact conversion followed, only the widening of its operand is left.
        is_left_over = last and last.opcode in ("sext", "zext") and not last.operands[0].opcode
        return None if is_left_over else last
    operands = [
        it if it.constant or it.opcode in FLOAT_ARITHMETIC else Operation(it.type)
        for it in calls[-1].operands
    ]
    return _without_plumbing(replace(calls[-1], operands=operands))


def _without_plumbing(pattern: Operation) -> Operation:
    if pattern.opcode in _PLUMBING:
        return Operation(pattern.type)
    return replace(pattern, operands=[*map(_without_plumbing, pattern.operands)])


def _steps(pattern: Operation, operation: Operation) -> list[Operation] | None:
    """Those that the pattern's own stand for, or None if it does not fit."""
    if pattern.constant:
        return [operation] if repr(pattern.constant) == repr(operation.constant) else None
    if not pattern.opcode:
        return []
    if not operation.opcode or pattern.key != operation.key:
        return None
    for operands in _orders(operation):
        found = [
            # An enumerator that only the run decides may be any.
            [] if pattern.callee and ours.constant and not theirs.constant else _steps(ours, theirs)
            for ours, theirs in zip(pattern.operands, operands, strict=False)
        ]
        if None not in found:
            return [operation, *(step for steps in found for step in steps or ())]
    return None


def _orders(operation: Operation) -> Iterator[Sequence[Operation]]:
    yield operation.operands
    if operation.opcode in _COMMUTATIVE:
        yield operation.operands[::-1]
