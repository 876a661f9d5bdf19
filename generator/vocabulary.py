"""The references and rules that a value entry may name, and the signatures that they fit.

src/oracle implements them; the generator only checks names and shapes.
"""

from collections.abc import Sequence

from generator.shapes import Shape
from generator.table import Table

TABLE_BITS = 16

_BY_TABLE = (
    *("sin", "cos", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt"),
    *("ceil", "floor", "trunc", "rint"),
)
_WHOLE_OPERAND = ("cmadd", "dot", "dot_low", "dot_high")
_ON_INTEGERS = ("rem", "and", "or", "xor", "shl", "shr", "halving_add", "halving_add_up")
# The operands that follow the value: each is one integer.
_SCALED = {
    "scale_up": ("scale",),
    "scale_down": ("scale",),
    "stochastic": ("seed",),
    "stochastic_scale_down": ("seed", "scale"),
}

# The number of operands that each reference takes.
REFERENCES: dict[str, int] = {
    **dict.fromkeys(("convert", "bits", "neg", "abs", "increment", "decrement", "not"), 1),
    **{name: 1 + len(more) for name, more in _SCALED.items()},
    "scale_field": 1,
    **dict.fromkeys(("isnan", "isinf", "isinf_signed", "iszero", "sqrt", "rcp", *_BY_TABLE), 1),
    **dict.fromkeys(("add", "sub", "mul", "div", *_ON_INTEGERS), 2),
    **dict.fromkeys(("max", "min", "max_nan", "min_nan", "fmax", "fmin"), 2),
    **dict.fromkeys(("eq", "ne", "lt", "le", "gt", "ge"), 2),
    **dict.fromkeys(("equ", "neu", "ltu", "leu", "gtu", "geu"), 2),
    **dict.fromkeys(("fma", "mul_add", "mul_then_add", *_WHOLE_OPERAND), 3),
}

RULES: dict[str, tuple[str, ...]] = {
    "contract": ("standard", "cuda_edges", "cuda"),
    "rounding": ("rn", "rz", "rd", "ru"),
    "overflow": ("default", "saturate", "undefined", "either"),
    "clamp": ("unit", "relu"),
    "truth": ("one", "mask"),
    "reduce": ("all", "any"),
}


def check_fit(entry: Table, reference: str, operands: Sequence[Shape], result: Shape) -> None:
    """Refuses a signature that the reference cannot judge."""
    elements = [operand.element for operand in operands]
    if reference in _BY_TABLE and not (elements[0].is_float and elements[0].bits <= TABLE_BITS):
        raise entry.error("reference", f"'{reference}' takes floats of {TABLE_BITS} bits or fewer")
    if reference in (*_ON_INTEGERS, "not") and any(element.is_float for element in elements):
        raise entry.error("reference", f"'{reference}' takes integers")
    if reference == "bits" and elements[0].bits != result.element.bits:
        raise entry.error("reference", "'bits' needs operand and result elements of one size")
    if "route" in entry:
        _check_route(entry, reference, operands, result)
        return
    if len(operands) != REFERENCES[reference]:
        raise entry.error(
            "signature",
            f"'{reference}' takes {REFERENCES[reference]} operands, not {len(operands)}",
        )
    _check_scaled(entry, reference, operands, result)
    if reference not in _WHOLE_OPERAND:
        widest = max(operand.lanes for operand in operands)
        if any(operand.lanes not in (1, widest) for operand in operands):
            raise entry.error("signature", "vector operands must have the same lanes")
        if result.lanes != (1 if "reduce" in entry else widest):
            raise entry.error(
                "signature", "the result's lanes do not fit; see `route` and `reduce`"
            )


def _check_scaled(entry: Table, reference: str, operands: Sequence[Shape], result: Shape) -> None:
    roles = ("value", *_SCALED[reference]) if reference in _SCALED else ()
    for role, operand in zip(
        ("scale",) if reference == "scale_field" else roles, operands, strict=False
    ):
        form = operand.element.format
        fits = {
            "value": operand.element.is_float,
            "seed": form["kind"] == "int" and operand.element.bits <= 32 and operand.lanes == 1,
            "scale": form == {"kind": "int", "bits": 8, "signed": True} and operand.lanes == 1,
        }
        if not (fits[role] and result.element.is_float):
            raise entry.error(
                "signature",
                f"'{reference}' converts between floats; a seed is one integer of up to 32 bits, "
                "and a scale is one signed byte",
            )


def _check_route(entry: Table, reference: str, operands: Sequence[Shape], result: Shape) -> None:
    route = entry.array("route", int)
    slots = sum(operand.lanes for operand in operands)
    if REFERENCES[reference] != 1 or len({operand.element for operand in operands}) != 1:
        raise entry.error("route", "needs a unary reference and operands of one element type")
    if len(route) != result.lanes or not all(0 <= slot < slots for slot in route):
        raise entry.error("route", f"must give {result.lanes} lane numbers from 0 to {slots - 1}")
