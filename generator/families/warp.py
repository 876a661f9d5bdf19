"""Warp cells: one call, made together by the lanes of a warp that a mask names.

Expands the `[[warp]]` entries. A call sees `value`, `argument`, `width` and `mask`, and the
cooperative `group` that its entry names.
"""

from collections.abc import Sequence
from typing import Any

from generator import references
from generator.cells import Family
from generator.families.value import ValueEntry
from generator.loops import Scope
from generator.shapes import Shape

_FURTHER = ("int x1", "int x1", "ullong x1")
_KERNEL = {"support": "kinds/warp/kernel.hpp", "guard": "takes_part(d)"}
_TILES = {"coalesced": 0, **{f"tile{lanes}": lanes for lanes in (2, 4, 8, 16, 32)}}
_FAULTS = ("matches_by_value", "reduces_truth_values", "does_not_wrap_the_lane")


class WarpEntry(ValueEntry):
    keys = (
        *("name", "for", "signature", "call", "variant", "reference", "contract"),
        *("header", "include", "defines", "group", "scan"),
    )

    def _shapes_of(self, scope: Scope, text: str, lanes: str) -> tuple[tuple[Shape, ...], Shape]:
        operands, result = super()._shapes_of(scope, text, lanes)
        if len(operands) != 1 or any(s.element.bits * s.lanes > 64 for s in (*operands, result)):
            raise self._entry.error("signature", "write `VALUE -> RESULT`, each of up to 64 bits")
        return (*operands, *map(self._shapes.read, _FURTHER)), result

    def _id(self, scope: Scope, name: str, operands: Sequence[Shape], result: Shape) -> str:
        return super()._id(scope, name, operands[:1], result)

    def _call(
        self, scope: Scope, name: str, operands: Sequence[Shape], result: Shape, platform: str
    ) -> str:
        if self._calls is None:
            raise self._entry.error("call", "missing; write it with `value` and `mask`")
        mask = "unsigned" if platform == "nvidia" else "unsigned long long"
        names = f"const auto value = a; const int argument = b, width = c; const {mask} mask = d"
        if "group" in self._entry:
            names += f"; namespace cg = cooperative_groups; {self._joining(scope, platform)}"
        return f"{names}; {super()._call(scope, name, operands, result, platform)}"

    def _tile(self, scope: Scope) -> int:
        return _TILES[scope.choice("group", _TILES)]

    def _joining(self, scope: Scope, platform: str) -> str:
        if tile := self._tile(scope):
            return f"const auto group = cg::tiled_partition<{tile}>(cg::this_thread_block())"
        # NVIDIA's lanes need not be together until they are told to be.
        together = "__syncwarp(mask); " if platform == "nvidia" else ""
        return f"{together}const auto group = cg::coalesced_threads()"

    def _rules(self, scope: Scope, operands: Sequence[Shape], result: Shape) -> dict[str, Any]:
        reference = scope.choice("reference", references.of_kinds("warp"))
        rules = self._named_rules(scope) | {"kind": "warp", "reference": reference, **_KERNEL}
        if "group" in self._entry:
            rules["tile"] = self._tile(scope)
        if "scan" in self._entry:
            if "group" not in self._entry or not reference.startswith("reduce_"):
                raise self._entry.error("scan", "needs a `group`, and a reduction as its reference")
            rules["scan"] = scope.choice("scan", ("inclusive", "exclusive"))
        return rules


FAMILY = Family(WarpEntry, "units/value_unit.hip.j2", evaluates=False, faults=_FAULTS)
