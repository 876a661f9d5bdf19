"""Reads clang's AST through libclang: the functions that headers declare, and which a cell calls.

Only `coverage` imports it, so only that needs python3-clang.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clang import cindex  # type: ignore[import]

from common.errors import UsageError

_SOURCE = "audit.hip"
VISIT_IMPLICIT_ATTRIBUTES = 0x2000  # A constexpr function is __device__ implicitly.
_ALL_ERRORS = ("-w", "-ferror-limit=0", "-ftemplate-backtrace-limit=0", "-fno-spell-checking")

_Kind = cindex.CursorKind
_FUNCTIONS = {
    _Kind.FUNCTION_DECL,
    _Kind.FUNCTION_TEMPLATE,
    _Kind.CXX_METHOD,
    _Kind.CONSTRUCTOR,
    _Kind.CONVERSION_FUNCTION,
}
_NAMED_SCOPES = {
    _Kind.NAMESPACE,
    _Kind.STRUCT_DECL,
    _Kind.CLASS_DECL,
    _Kind.CLASS_TEMPLATE,
    _Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
}
_SCOPES = {*_NAMED_SCOPES, _Kind.LINKAGE_SPEC, _Kind.FRIEND_DECL}
_HIDDEN = (cindex.AccessSpecifier.PRIVATE, cindex.AccessSpecifier.PROTECTED)


@dataclass
class Overload:
    """One function or function template, however often it is declared."""

    name: str
    signature: str  # qualified, with parameter types
    file: str  # the base name
    line: int
    is_generated: bool  # `= default` or `= delete`
    is_hidden: bool  # private or protected
    on_device: bool = False

    @property
    def key(self) -> tuple[str, int, str]:
        """The same in every source that includes its header."""
        return self.file, self.line, self.signature


class BrokenPrologue(UsageError):
    """An error in what the prologue includes, on this line of it."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


class ParsedSource:
    """`prologue`, and then one function on each line."""

    def __init__(self, prologue: str, functions: Sequence[str], arguments: Sequence[str]) -> None:
        self._first_line = prologue.count("\n") + 1
        try:
            self._unit = cindex.Index.create().parse(
                _SOURCE,
                args=[*arguments, *_ALL_ERRORS],
                unsaved_files=[(_SOURCE, prologue + "\n".join(functions))],
                options=VISIT_IMPLICIT_ATTRIBUTES,
            )
        except cindex.TranslationUnitLoadError:
            raise UsageError(f"libclang refuses the options {' '.join(arguments)}") from None
        self._by_key: dict[object, Overload] = {}
        self._failed = set(self._failed_lines())

    def overloads(self, files: Collection[str]) -> list[Overload]:
        """Those declared in files of these base names. Call it before `calls_in`."""
        found = []
        for cursor in self._unit.cursor.get_children():
            if _file_name(cursor) not in files:
                continue
            for function in _functions_in(cursor):
                if function.get_usr() not in self._by_key:
                    found.append(_describe(function))
                    self._by_key[function.get_usr()] = found[-1]
                overload = self._by_key[function.get_usr()]
                self._by_key[_position(function)] = overload
                overload.on_device |= any(
                    child.kind == _Kind.CUDADEVICE_ATTR for child in function.get_children()
                )
        return found

    def folder_of(self, file: str) -> Path | None:
        """Where the included file of this base name lies."""
        paths = (Path(each.include.name) for each in self._unit.get_includes())
        return next((path.parent for path in paths if path.name == file), None)

    def functions(self) -> Iterator[tuple[int, Any]]:
        """The cursors of the functions that compile, numbered from 0."""
        for cursor in self._unit.cursor.get_children():
            line = cursor.location.line
            if _file_name(cursor) == _SOURCE and line not in self._failed:
                yield line - self._first_line, cursor

    def calls_in(self, function: Any) -> Iterator[Overload]:
        for node in function.walk_preorder():
            if node.kind == _Kind.CALL_EXPR and (callee := node.referenced) is not None:
                # An instantiation has a USR of its own, but stands where its template does.
                overload = self._by_key.get(callee.get_usr()) or self._by_key.get(_position(callee))
                if overload:
                    yield overload

    def _failed_lines(self) -> Iterator[int]:
        for error in self._unit.diagnostics:
            if error.severity < cindex.Diagnostic.Error:
                continue
            places = [error.location, *(note.location for note in error.children)]
            lines = [place.line for place in places if place.file and place.file.name == _SOURCE]
            if max(lines, default=0) >= self._first_line:
                yield from lines
            elif not self._is_a_call(error.location):
                message = f"libclang cannot read these headers: {error.format()}"
                raise BrokenPrologue(message, max(lines, default=0))

    def _is_a_call(self, location: Any) -> bool:
        """An old header may call a builtin that this clang has dropped; its declarations stand."""
        cursor = cindex.Cursor.from_location(self._unit, location)
        return cursor is not None and cursor.kind == _Kind.OVERLOADED_DECL_REF


def probe_function(number: int, probe: tuple[Sequence[str], Sequence[str]]) -> str:
    """A cell's probe, on one line."""
    parameters, statements = probe
    return f"__device__ void probe_{number}({', '.join(parameters)}) {{ {' '.join(statements)} }}"


def _functions_in(cursor: Any) -> Iterator[Any]:
    if cursor.kind in _FUNCTIONS:
        yield cursor
    elif cursor.kind in _SCOPES:
        for child in cursor.get_children():
            yield from _functions_in(child)


def _describe(function: Any) -> Overload:
    signature = function.displayname
    if "volatile" in function.type.spelling.rpartition(")")[2]:
        signature += " volatile"
    scope = function.semantic_parent
    while scope.kind in _NAMED_SCOPES:
        if scope.spelling:
            signature = f"{scope.displayname}::{signature}"
        scope = scope.semantic_parent
    return Overload(
        name=function.spelling,
        signature=signature,
        file=_file_name(function),
        line=function.location.line,
        is_generated=function.is_default_method() or function.is_deleted_method(),
        is_hidden=function.access_specifier in _HIDDEN,
    )


def _file_name(cursor: Any) -> str:
    file = cursor.location.file
    return Path(file.name).name if file else ""


def _position(cursor: Any) -> tuple[str, int]:
    return _file_name(cursor), cursor.location.offset
