"""Parses one of a user's files as device code, and lists the operations of its functions."""

import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clang import cindex  # type: ignore[import]

from driver.audit import clang_ast
from driver.scan.operations import Operation, Place, Reader, place_of
from generator import workarounds

_Kind = cindex.CursorKind
_DEVICE_CODE = (_Kind.CUDADEVICE_ATTR, _Kind.CUDAGLOBAL_ATTR)
_TEMPLATES = (
    _Kind.FUNCTION_TEMPLATE,
    _Kind.CLASS_TEMPLATE,
    _Kind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
)
_DEEPEST_EXPRESSION = 20_000


@dataclass
class Parsed:
    error: str = ""
    operations: list[tuple[Place, Operation]] = field(default_factory=list)
    included: frozenset[str] = frozenset()  # base names of the vendor's headers
    functions: set[Place] = field(default_factory=set)  # of device code, read with their types
    templates: set[Place] = field(default_factory=set)


def vendor_test(hip_root: str) -> Callable[[Any], bool]:
    """Whether a declaration is HIP's, or in one of clang's own headers for it."""

    @functools.cache
    def holds(name: str) -> bool:
        # A wheel's headers and a checkout's are links, one for each file.
        path = os.path.join(os.path.realpath(os.path.dirname(name)), os.path.basename(name))
        is_clangs = os.path.basename(path).startswith("__clang_")
        return is_clangs or path.startswith(os.path.realpath(f"{hip_root}/include/hip") + os.sep)

    return lambda cursor: holds(place_of(cursor).file)


def parse(path: Path, options: Sequence[str], hip_root: str) -> Parsed:
    sys.setrecursionlimit(_DEEPEST_EXPRESSION)
    # Such an index lists each instantiated function at the top level.
    index = cindex.Index.create(excludeDecls=True)
    arguments = [*options, "-include", "hip/hip_runtime.h", "-w"]
    try:
        unit = index.parse(str(path), arguments, options=clang_ast.VISIT_IMPLICIT_ATTRIBUTES)
    except cindex.TranslationUnitLoadError:
        return Parsed(f"{path}: libclang cannot read it with the options {' '.join(options)}")
    if errors := [it for it in unit.diagnostics if it.severity >= cindex.Diagnostic.Error]:
        missing = next((it for it in errors if "file not found" in it.spelling), None)
        hint = "; add its folder with -I" if missing else ""
        hint += ", or hipify the source first" if missing and "'cuda" in missing.spelling else ""
        return Parsed(f"{(missing or errors[0]).format()}{hint}")

    is_vendors = vendor_test(hip_root)
    names = (Path(each.include.name).name for each in unit.get_includes())
    parsed = Parsed(included=frozenset(names))
    in_templates = {}
    for cursor in unit.cursor.get_children():
        where = cursor.location
        if where.file and not _is_library(where) and not is_vendors(cursor):
            for function, is_template in _device_functions(cursor, False):
                if is_template:
                    in_templates[place_of(function)] = function
                else:
                    parsed.functions.add(place_of(function))
                    parsed.operations += Reader(function, is_vendors).found
    # With no instantiation to read, those calls that depend on no type are still resolved.
    parsed.templates = in_templates.keys() - parsed.functions
    for place in parsed.templates:
        parsed.operations += Reader(in_templates[place], is_vendors).found
    return parsed


def _is_library(where: Any) -> bool:
    return where.is_in_system_header or Path(where.file.name).name == workarounds.HEADER_FILE.name


def _device_functions(cursor: Any, in_template: bool) -> Iterator[tuple[Any, bool]]:
    """Host code is searched too, for its lambdas that ask for the device."""
    in_template |= cursor.kind in _TEMPLATES
    children = list(cursor.get_children())
    has_body = any(child.kind == _Kind.COMPOUND_STMT for child in children)
    is_lambda = cursor.kind == _Kind.LAMBDA_EXPR
    on_device = any(child.kind in _DEVICE_CODE for child in children)
    if has_body and (on_device or (is_lambda and _asks_for_the_device(cursor, children[-1]))):
        yield cursor, in_template
    else:
        for child in children:
            yield from _device_functions(child, in_template)


def _asks_for_the_device(function: Any, body: Any) -> bool:
    head = cindex.SourceRange.from_locations(function.extent.start, body.extent.start)
    return any(
        "device" in it.spelling.lower() for it in function.translation_unit.get_tokens(extent=head)
    )
