"""The families of cells, in the order in which they are listed and run.

A family's name is also the key of its entries in the specification: `[[arith]]`.
"""

from generator.atomic import AtomicEntry
from generator.cells import Family
from generator.expression import ExpressionEntry
from generator.measured import MeasuredEntry
from generator.promote import PromotionEntry
from generator.value import ValueEntry
from generator.warp import WarpEntry

_VALUE = Family(ValueEntry, "units/value_unit.hip.j2")
_MEASURED = Family(MeasuredEntry, _VALUE.template)

FAMILIES: dict[str, Family] = {
    "arith": _VALUE,
    "compare": _VALUE,
    "convert": _VALUE,
    "math": _MEASURED,
    "complex": _MEASURED,
    "lanes": _VALUE,
    "expr": Family(ExpressionEntry, _VALUE.template),
    "promote": Family(PromotionEntry, "units/promotion_unit.hip.j2"),
    "warp": Family(WarpEntry, "units/warp_unit.hip.j2"),
    "atomic": Family(AtomicEntry, "units/atomic_unit.hip.j2"),
}
