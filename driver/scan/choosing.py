"""Chooses the cells that some code may match, so that only a few hundred need be compiled.

A cell too many costs time, and a cell too few is a call with no cell, never a sound one.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from driver.scan.code import Code
from driver.scan.text import Text
from generator import workarounds
from generator.cells import Cell

PLATFORM = "amd"
_NOT_CALLS = ("mma", "program")
_BUILTIN = re.compile(r"\b__(?:builtin|hip_atomic|scoped_atomic|atomic)_\w+")
_CLASS = re.compile(r"__half2?(_raw)?|_*hip(ext_ocp)?_(bfloat16|fp[468])\w*(?<!_t)")
_HIP_VECTOR = re.compile(r"([a-z]+)([1-4])")
# How the C++ ABI writes the elements of HIP's vectors in a symbol.
_MANGLED = {"char": "c", "uchar": "h", "short": "s", "ushort": "t", "int": "i", "uint": "j"}
_MANGLED |= {"long": "l", "ulong": "m", "longlong": "x", "ulonglong": "y"}
_MANGLED |= {"float": "f", "double": "d"}
_FLOATS = {"_Float16": "half", "__bf16": "bfloat", "float": "float", "double": "double"}


class Chooser:
    def __init__(self, cells: Sequence[Cell]) -> None:
        self._by_name: dict[str, list[Cell]] = defaultdict(list)
        for cell in cells:
            if cell.family not in _NOT_CALLS and "const" not in cell.id.split("/")[4:]:
                self._by_name[function_of(cell)].append(cell)

    def named(self, name: str) -> list[Cell]:
        return [cell for cell in self._by_name.get(name, ()) if cell.family != "promote"]

    def choose(self, code: Code, text: Text, is_faulty: Callable[[Cell], bool]) -> list[Cell]:
        functions = [*code.written, *code.vendors.values()]
        operations = [*code.addressed, *(it for each in functions for it in each.operations)]
        callees = {it.detail: it.callee for it in operations if it.callee}
        names = {it.name for it in callees.values()}
        names |= set(_BUILTIN.findall(text.of_the_user))
        symbols = " ".join(callees)
        types = " ".join({it.type for each in operations for it in (each, *each.operands)})
        included = {Path(file).name for file in text.files}

        @functools.cache
        def is_used(word: str) -> bool:
            if (vector := _HIP_VECTOR.fullmatch(word)) and vector[1] in _MANGLED:
                return f"I{_MANGLED[vector[1]]}Lj{vector[2]}E" in symbols
            if word.startswith("ext_vector_type"):
                return f"<{word.partition('(')[2]} x " in types
            return not _CLASS.fullmatch(word) or f"{len(word)}{word}" in symbols

        def may_match(cell: Cell, name: str) -> bool:
            words = _words(cell)
            if not all(map(is_used, words)):
                return False
            floats = [_FLOATS[word] for word in words if word in _FLOATS]
            has_a_class = any(_CLASS.fullmatch(it) or _HIP_VECTOR.fullmatch(it) for it in words)
            if not name and not has_a_class and not all(each in types for each in floats):
                return False
            if cell.family == "promote":  # it adds nothing to the cells of its parts but a fault
                is_uniform = len(set(cell.id.split("/")[2].split("."))) == 1
                return bool(name and is_uniform) or is_faulty(cell)
            needs = (Path(header).name for header in cell.header_names(PLATFORM))
            is_counted = cell.family != "expr" and bool(name or floats or has_a_class)
            return included.issuperset(needs) and (is_counted or is_faulty(cell))

        every = ((cell, name) for name in {"", *names} for cell in self._by_name.get(name, ()))
        return [cell for cell, name in every if may_match(cell, name)]


def statements(cell: Cell) -> list[str]:
    return [each for each in cell.probe(PLATFORM)[1] if not each.startswith("static_assert")]


@functools.cache
def function_of(cell: Cell) -> str:
    """The function that a cell is about; nothing for an operator, a conversion or several steps."""
    name = cell.id.split("/")[1].removeprefix("std_")
    if cell.family == "expr" or name.startswith("op_"):
        return ""
    text = " ".join(statements(cell))
    if cell.family == workarounds.FAMILY:
        return next(iter(re.findall(r"hipfix::\w+", text)), "hipfix::")
    return name if name in _WORD.findall(text) else ""


_WORD = re.compile(r"ext_vector_type\(\d+|\w+")


@functools.cache
def _words(cell: Cell) -> frozenset[str]:
    text = " ".join([*cell.probe(PLATFORM)[0], *statements(cell)])
    return frozenset(_WORD.findall(text))
