"""Cuts a compiler's output into functions: AMD assembly, LLVM IR or PTX.

Only mnemonics are kept of instructions, since their operands say nothing that is audited.
"""

import re
from dataclasses import dataclass

_ASSEMBLY_FUNCTION = re.compile(r"^(\w+):.*?^\.Lfunc_end", re.MULTILINE | re.DOTALL)
_IR_FUNCTION = re.compile(r"^define [^@\n]*@(\w+)\(.*?^}", re.MULTILINE | re.DOTALL)
_PTX_HEAD = re.compile(r"^[\w. \t]*\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)", re.MULTILINE)
_PTX_INSTRUCTION = re.compile(r"(?:@!?%?\w+\s+)?([a-z][\w.:]*)(?:\s+(\S+)|$)")
_PTX_LABEL = re.compile(r"([\w$]+):(?!:)")
_ENCODING = re.compile(r"_(e32|e64|sdwa|dpp)$")


@dataclass(frozen=True)
class Listing:
    """A function's instructions in order, and whether any branch leads backwards."""

    mnemonics: tuple[str, ...]
    branches_back: bool


def from_assembly(text: str) -> dict[str, Listing]:
    return {found[1]: _assembly(found[0]) for found in _ASSEMBLY_FUNCTION.finditer(text)}


def from_ptx(text: str) -> dict[str, Listing]:
    _, *pieces = _PTX_HEAD.split(re.sub(r"//.*", "", text))
    return {name: _ptx(body) for name, body in zip(pieces[::2], pieces[1::2], strict=True)}


def ir_functions(text: str) -> dict[str, str]:
    return {found[1]: found[0] for found in _IR_FUNCTION.finditer(text)}


def _assembly(body: str) -> Listing:
    mnemonics: list[str] = []
    labels: set[str] = set()
    branches_back = False
    # A dual-issue line holds two instructions, joined by `::`.
    for statement in re.split(r"\n|::", re.sub(r";.*", "", body)):
        words = statement.split()
        if words and words[0].endswith(":"):
            labels.add(words[0][:-1])
        elif words and not words[0].startswith("."):
            mnemonics.append(_ENCODING.sub("", words[0]))
            branches_back |= "branch" in words[0] and words[-1] in labels
    return Listing(tuple(mnemonics), branches_back)


def _ptx(function: str) -> Listing:
    mnemonics: list[str] = []
    labels: set[str] = set()
    branches_back = False
    for piece in function.partition("{")[2].split(";"):
        labels.update(_PTX_LABEL.findall(piece))
        statement = re.sub(r"^(?:[\s{}]|[\w$]+:(?!:))*", "", piece).strip()
        if found := _PTX_INSTRUCTION.match(statement):
            mnemonics.append(found[1])
            branches_back |= found[1].startswith("bra") and found[2] in labels
    return Listing(tuple(mnemonics), branches_back)
