"""A function as a graph of plain data: its calls, operators and conversions."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from driver.scan.llvm import Handle

CONVERSIONS = {"trunc", "zext", "sext", "fptoui", "fptosi", "uitofp", "sitofp", "fptrunc", "fpext"}
FLOAT_ARITHMETIC = {"fadd", "fsub", "fmul", "fdiv", "frem", "fneg"}
_NUMERICAL = {*FLOAT_ARITHMETIC, *CONVERSIONS - {"trunc", "zext", "sext"}, "fcmp"}
ATOMICS = {"atomicrmw", "cmpxchg"}
CALL, POINTER_CALL, ASSEMBLY, ADDRESS = "call", "pointer call", "assembly", "address"


@dataclass(frozen=True, order=True)
class Place:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(eq=False, slots=True)
class Operation:
    """An instruction. With no `opcode` it is a constant, or a value whose origin is unknown."""

    type: str  # as LLVM spells it
    opcode: str = ""
    detail: str = ""  # a comparison's predicate, a callee's symbol, or an atomic's kind and order
    operands: Sequence["Operation"] = ()
    constant: tuple[float, ...] = ()  # a number for each lane, or one for all
    callee: "Callee | None" = None
    place: Place | None = None  # the innermost in the user's files
    inside: Handle = 0  # the same for all that one call of the vendor's was inlined into
    block: Handle = 0

    @property
    def key(self) -> str:
        """The same wherever the same overload, operator or conversion is used."""
        if self.callee:
            return self.detail
        types = ", ".join(each.type for each in self.operands)
        return f"{self.opcode} {self.detail} {types} -> {self.type}"

    @property
    def name(self) -> str:
        if self.callee:
            return self.callee.name
        if self.opcode in CONVERSIONS:
            return f"{self.operands[0].type} to {self.type}"
        return f"{self.opcode} of {self.operands[-1].type}"

    @property
    def is_numerical(self) -> bool:
        """Whether a reader expects a verdict on it, as nobody does on a loop counter."""
        return bool(self.callee and self.operands) or self.opcode in _NUMERICAL | ATOMICS


@dataclass(frozen=True)
class Callee:
    name: str  # with no template arguments, and no scope but hipfix's
    file: str  # empty if the module does not define it


@dataclass
class Function:
    symbol: str
    operations: list[Operation] = field(default_factory=list)  # each after its operands
    # For a block that only one branch enters, that branch's condition.
    guards: dict[Handle, Operation | None] = field(default_factory=dict)

    @functools.cached_property
    def users(self) -> dict[Operation, list[Operation]]:
        found = defaultdict(list)
        for operation in self.operations:
            for operand in operation.operands:
                found[operand].append(operation)
        return found
