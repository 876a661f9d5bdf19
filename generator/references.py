"""The table of references, which is the `[references]` sections of the project's specification.

generated/names.hpp is derived from it, and gives the oracles one switch to fill for each kind.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from driver.common import ROOT
from generator.shapes import Shape
from generator.table import Table

SECTION = "references"
KINDS = (
    *("transfer", "floating", "integer", "extremum", "predicate"),
    *("bitwise", "whole", "scaling", "math", "general", "complex", "warp", "composing"),
)
MEASURED = ("math", "general", "complex")
EXTRAS = ("seed", "scale")
TABLE_BITS = 16


@dataclass(frozen=True)
class Reference:
    name: str
    operands: int
    kinds: Sequence[str]
    takes: Sequence[str]  # its last operands, where they are a seed or a scale


@cache
def read() -> Mapping[str, Reference]:
    found: dict[str, Reference] = {}
    for file in sorted(ROOT.glob("matrix/*.toml")):
        section = Table.read(file).table(SECTION)
        for name in section:
            row = section.table(name)
            row.allow(("operands", "kinds", "takes"))
            if name in found or not name.isidentifier() or not row.array("kinds", str):
                raise section.error(name, "needs a name of its own, and one or more `kinds`")
            kinds, takes = (
                [row.check_choice(key, word, choices, "word") for word in row.array(key, str)]
                for key, choices in (("kinds", KINDS), ("takes", EXTRAS))
            )
            found[name] = Reference(name, row.integer("operands", 1, 4), kinds, takes)
    return found


@cache
def of_kinds(*kinds: str) -> Sequence[str]:
    return [name for name, each in read().items() if not set(kinds).isdisjoint(each.kinds)]


def has_table(name: str, operands: Sequence[Shape], result: Shape) -> bool:
    """Whether the right results of a math function can be listed, for a kernel to read."""
    elements = [shape.element for shape in (*operands, result)]
    is_narrow = all(each.is_float and each.bits <= TABLE_BITS for each in elements)
    return is_narrow and "math" in read()[name].kinds


def check_fit(entry: Table, name: str, operands: Sequence[Shape], result: Shape) -> None:
    """Refuses a signature that the reference cannot judge."""
    reference = read()[entry.check_choice("reference", name, read(), "reference")]
    elements = [operand.element for operand in operands]
    if "composing" in reference.kinds:
        raise entry.error("reference", f"'{name}' belongs to the steps of an [[expr]] entry")
    if "warp" in reference.kinds:
        raise entry.error("reference", f"'{name}' belongs to a [[warp]] entry")
    if name in of_kinds(*MEASURED) and not has_table(name, operands, result):
        raise entry.error("reference", f"'{name}' on these types belongs to a [[math]] entry")
    if reference.kinds == ["integer"] and any(element.is_float for element in elements):
        raise entry.error("reference", f"'{name}' takes integers")
    if name == "bits" and elements[0].bits != result.element.bits:
        raise entry.error("reference", "'bits' needs operand and result elements of one size")
    if "route" in entry:
        _check_route(entry, reference, operands, result)
        return
    if len(operands) != reference.operands:
        raise entry.error(
            "signature", f"'{name}' takes {reference.operands} operands, not {len(operands)}"
        )
    if reference.takes:
        _check_scaled(entry, reference, operands, result)
    if "whole" not in reference.kinds:
        widest = max(operand.lanes for operand in operands)
        if any(operand.lanes not in (1, widest) for operand in operands):
            raise entry.error("signature", "vector operands must have the same lanes")
        if result.lanes != (1 if "reduce" in entry else widest):
            raise entry.error(
                "signature", "the result's lanes do not fit; see `route` and `reduce`"
            )


def _check_scaled(
    entry: Table, reference: Reference, operands: Sequence[Shape], result: Shape
) -> None:
    roles = ["value", *reference.takes][-len(operands) :]
    for role, operand in zip(roles, operands, strict=True):
        form = operand.element.format
        fits = {
            "value": operand.element.is_float,
            "seed": form["kind"] == "int" and operand.element.bits <= 32 and operand.lanes == 1,
            "scale": form == {"kind": "int", "bits": 8, "signed": True} and operand.lanes == 1,
        }
        if not (fits[role] and result.element.is_float):
            raise entry.error(
                "signature",
                f"'{reference.name}' converts between floats; a seed is one integer of up to "
                "32 bits, and a scale is one signed byte",
            )


def _check_route(
    entry: Table, reference: Reference, operands: Sequence[Shape], result: Shape
) -> None:
    route = entry.array("route", int)
    slots = sum(operand.lanes for operand in operands)
    if reference.operands != 1 or len({operand.element for operand in operands}) != 1:
        raise entry.error("route", "needs a unary reference and operands of one element type")
    if len(route) != result.lanes or not all(0 <= slot < slots for slot in route):
        raise entry.error("route", f"must give {result.lanes} lane numbers from 0 to {slots - 1}")
