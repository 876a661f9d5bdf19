"""Which cells get the kernels of src/sweep/stream_cell.hpp.

The runner decides which of them it may use, so a kernel too many costs only its compilation.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from generator.shapes import Shape

_LINEAR = ("add", "sub", "mul", "fma")  # in the second operand


def is_streamed(operands: Sequence[Shape], rules: Mapping[str, Any]) -> bool:
    """A stream numbers its inputs in 32 bits, and 2^24 are quick enough without one."""
    columns = operands[:1] if "route" in rules else operands
    return 24 < sum(operand.element.bits for operand in columns) <= 32


def is_fused(operands: Sequence[Shape], result: Shape, rules: Mapping[str, Any]) -> bool:
    """A scalar sum or product in one 16-bit format of IEEE's kind."""
    form = result.element.format
    return (
        rules.get("reference") in _LINEAR
        and "clamp" not in rules
        and result.element.bits == 16
        and form.get("specials") == "ieee"
        and all(shape.lanes == 1 and shape.element.format == form for shape in (*operands, result))
    )
