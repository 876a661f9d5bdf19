"""Reads a function's calls, operators and conversions from libclang, as trees of plain data.

A user's code and a cell's call are read alike, so one can be matched with the other.
"""

import ctypes
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from clang import cindex  # type: ignore[import]

_Kind, _Type = cindex.CursorKind, cindex.TypeKind
_CONVERSIONS = {
    _Kind.UNEXPOSED_EXPR,
    _Kind.PAREN_EXPR,
    _Kind.CSTYLE_CAST_EXPR,
    _Kind.CXX_STATIC_CAST_EXPR,
    _Kind.CXX_FUNCTIONAL_CAST_EXPR,
    _Kind.INIT_LIST_EXPR,
}
_BINARY = {_Kind.BINARY_OPERATOR, _Kind.COMPOUND_ASSIGNMENT_OPERATOR}
_LITERALS = {_Kind.INTEGER_LITERAL, _Kind.FLOATING_LITERAL, _Kind.CXX_BOOL_LITERAL_EXPR}
_NOT_RUN = {_Kind.STATIC_ASSERT, _Kind.CXX_UNARY_EXPR}  # the second is sizeof
_FLOATING = ("float", "double", "_Float16", "__bf16")
_NUMBERS = {*_FLOATING, "bool", "char", "signed", "unsigned", "short", "int", "long"}
_MINUS = 8  # CXUnaryOperator_Minus
_INTEGER, _FLOAT = 1, 2  # CXEvalResultKind
_BF16_PRECISION = 8


@dataclass(frozen=True)
class Operation:
    """With no `key`, a value whose origin does not matter."""

    type: str
    key: str = ""  # the same wherever the same overload, operator or conversion is used
    name: str = ""
    operands: tuple["Operation", ...] = ()
    constant: float | None = None
    is_enumerator: bool = False

    @property
    def is_call(self) -> bool:
        return self.key.startswith("c:")

    @property
    def is_numerical(self) -> bool:
        """Whether a reader expects a verdict on it, as nobody does on a loop counter."""
        types = (each.type for each in (self, *self.operands))
        return self.is_call or any(name in _FLOATING for each in types for name in each.split())


@dataclass(frozen=True, order=True)
class Place:
    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


def place_of(cursor: Any) -> Place:
    where = cursor.location
    return Place(where.file.name if where.file else "", where.line, where.column)


def type_name(kind: Any) -> str:
    name: str = kind.get_canonical().spelling
    return name.removeprefix("const ").removeprefix("volatile ")


class Reader:
    """Lists the operations of one function, each after its operands."""

    def __init__(self, function: Any, is_vendors: Callable[[Any], bool]) -> None:
        self.found: list[tuple[Place, Operation]] = []
        self._is_vendors = is_vendors
        # A variable stands for what was last assigned to it in the text.
        self._held: dict[int, Operation] = {}
        self._operands(function)

    def _operands(self, cursor: Any) -> list[Operation]:
        read = (self._read(child) for child in cursor.get_children())
        return [each for each in read if each]

    def _read(self, cursor: Any) -> Operation | None:
        kind = cursor.kind
        if kind in _NOT_RUN:
            return None
        operands = self._operands(cursor)
        if kind == _Kind.VAR_DECL and operands:
            self._held[cursor.hash] = operands[-1]
        if not kind.is_expression():
            return None
        name = type_name(cursor.type)
        if kind == _Kind.MEMBER_REF_EXPR:
            return self._member(cursor, name, operands)
        canonical = cursor.type.get_canonical()
        if _Type.FUNCTIONPROTO in (canonical.kind, canonical.get_pointee().kind):
            return None  # the callee
        if kind == _Kind.CALL_EXPR:
            return self._call(cursor, name, operands)
        if kind in _BINARY:
            return self._binary(cursor, name, operands)
        if (
            kind == _Kind.UNARY_OPERATOR
            and _library().clang_getCursorUnaryOperatorKind(cursor) == _MINUS
        ):
            return self._builtin(cursor, "Minus", name, operands)
        if kind in _CONVERSIONS and len(operands) == 1:
            if operands[0].type == name:
                return operands[0]
            return self._builtin(cursor, "Cast", name, operands)
        if kind == _Kind.DECL_REF_EXPR and (variable := cursor.referenced) is not None:
            held = self._held.get(variable.hash)
            if held and held.key and held.type == name:
                return held
        may_be_constant = kind in _LITERALS or kind in (_Kind.DECL_REF_EXPR, _Kind.UNEXPOSED_EXPR)
        return _value(cursor, name) if may_be_constant else Operation(name)

    def _member(self, cursor: Any, name: str, operands: list[Operation]) -> Operation:
        member = cursor.referenced
        if member is not None and operands:
            if member.kind != _Kind.FIELD_DECL:
                return operands[0]  # the object whose method is called
            if self._is_vendors(member):
                return Operation(name, f"Member {member.get_usr()}")
        return Operation(name)

    def _call(self, cursor: Any, name: str, operands: list[Operation]) -> Operation:
        callee = cursor.referenced
        if callee is None or not operands or not self._is_vendors(callee):
            return Operation(name)
        if callee.is_copy_constructor() or callee.is_move_constructor():
            return operands[0]
        if (
            callee.is_copy_assignment_operator_method()
            or callee.is_move_assignment_operator_method()
        ):
            self._assign(cursor, operands[-1])
            return Operation(name)
        is_narrowing = callee.kind == _Kind.CONSTRUCTOR and cursor.type.get_size() == 2
        if is_narrowing and len(operands) == 1 and _fits_any_format(operands[0].constant):
            return Operation(name, constant=operands[0].constant)
        return self._note(
            cursor, Operation(name, callee.get_usr(), callee.spelling, tuple(operands))
        )

    def _binary(self, cursor: Any, name: str, operands: list[Operation]) -> Operation:
        operator: str = cursor.binary_operator.name
        if operator == "Assign":
            self._assign(cursor, operands[-1] if operands else Operation(name))
        if operator in ("Assign", "Comma", "LAnd", "LOr"):
            return Operation(name)
        result = self._builtin(cursor, operator.removesuffix("Assign"), name, operands)
        if operator.endswith("Assign"):
            self._assign(cursor, result)
        return result

    def _assign(self, assignment: Any, value: Operation) -> None:
        target = next(assignment.get_children())
        if target.kind == _Kind.DECL_REF_EXPR and target.referenced is not None:
            self._held[target.referenced.hash] = value

    def _builtin(
        self, cursor: Any, operator: str, name: str, operands: list[Operation]
    ) -> Operation:
        if all(each.constant is not None for each in operands):
            return _value(cursor, name)
        types = [each.type for each in operands]
        if not all(map(_is_number, [name, *types])):
            return Operation(name)
        key = f"{operator} {', '.join(types)} -> {name}"
        return self._note(cursor, Operation(name, key, key, tuple(operands)))

    def _note(self, cursor: Any, operation: Operation) -> Operation:
        self.found.append((place_of(cursor), operation))
        return operation


def _is_number(name: str) -> bool:
    """A builtin scalar, or a compiler's vector of them."""
    return _NUMBERS.issuperset(name.partition(" __attribute__")[0].split())


def _fits_any_format(constant: float | None) -> bool:
    """No conversion to half or bf16 rounds such a number."""
    return constant is not None and (math.frexp(constant)[0] * 2**_BF16_PRECISION).is_integer()


def _value(cursor: Any, name: str) -> Operation:
    library = _library()
    result = library.clang_Cursor_Evaluate(cursor)
    readers = {
        _INTEGER: library.clang_EvalResult_getAsLongLong,
        _FLOAT: library.clang_EvalResult_getAsDouble,
    }
    read = readers.get(library.clang_EvalResult_getKind(result))
    constant = read(result) if read else None
    library.clang_EvalResult_dispose(result)
    is_enumerator = cursor.type.get_canonical().kind == _Type.ENUM
    return Operation(name, constant=constant, is_enumerator=is_enumerator)


@functools.cache
def _library() -> Any:
    """libclang, with the functions that its bindings leave out."""
    for name, argument, result in (
        ("clang_getCursorUnaryOperatorKind", cindex.Cursor, ctypes.c_int),
        ("clang_Cursor_Evaluate", cindex.Cursor, ctypes.c_void_p),
        ("clang_EvalResult_getKind", ctypes.c_void_p, ctypes.c_int),
        ("clang_EvalResult_getAsLongLong", ctypes.c_void_p, ctypes.c_longlong),
        ("clang_EvalResult_getAsDouble", ctypes.c_void_p, ctypes.c_double),
        ("clang_EvalResult_dispose", ctypes.c_void_p, None),
    ):
        function = getattr(cindex.conf.lib, name)
        function.argtypes, function.restype = [argument], result
    return cindex.conf.lib
