"""What a measured cell is held to: a row of `[bounds]`, or the entry's own `max_` figures.

A bound is a list of pieces, and the first that holds an input applies. docs/math.md has the keys.
"""

import math
from typing import Any

from driver.common.releases import PLATFORMS
from generator.table import Table

FIGURES = ("ulp", "abs", "rel")
FAST = "fast"  # the bound under flags that allow approximations
MAX_PIECES = 3

_ANYWHERE = [-math.inf, math.inf]
# CUDA counts from the correctly rounded result, and we from the exact one.
_FROM_ROUNDED = {"nvidia": 0.5}

Bound = dict[str, Any]


def documented(row: Table, operands: str) -> dict[str, Bound]:
    """By platform. A result that must be exact must still be so under any flag."""
    row.allow((*PLATFORMS, FAST))
    values = row.values | ({FAST: 0} if all(row.values.get(p) == 0 for p in PLATFORMS) else {})
    row = Table(row.file, row.path, values | row.values)
    return {key: _bound(row, key, operands) for key in (*PLATFORMS, FAST)}


def given(entry: Table) -> dict[str, Bound]:
    """An entry's own figures hold on every platform, and under every flag."""
    figures = {name: number(entry, f"max_{name}") for name in FIGURES if f"max_{name}" in entry}
    piece = _piece(figures or None)
    bound = {"pieces": [piece], "text": _figures_text(figures or None)}
    return dict.fromkeys((*PLATFORMS, FAST), bound)


def number(table: Table, key: str) -> float:
    value = table.values[key]
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise table.error(key, "must be a finite number, 0 or more")
    return float(value)


def interval(table: Table, key: str, ends: object) -> list[float]:
    if not (isinstance(ends, list) and len(ends) == 2 and {*map(type, ends)} <= {int, float}):
        raise table.error(key, "a range is two numbers, such as [-8.0, 8.0]")
    if not ends[0] <= ends[1]:
        raise table.error(key, f"the range {ends} is empty; give its lower end first")
    return [float(end) for end in ends]


def as_json(value: float) -> float | str:
    return value if math.isfinite(value) else str(value)


def _bound(row: Table, key: str, operands: str) -> Bound:
    if key in row and not isinstance(row.values[key], list):
        tables = [Table(row.file, f"{row.path}.{key}", {"ulp": row.values[key]})]
    else:
        tables = row.tables(key)
    if not tables or "within" in tables[-1]:
        tables.append(Table(row.file, row.path, {}))
    if len(tables) > MAX_PIECES:
        raise row.error(key, f"has more than {MAX_PIECES} pieces, with the one for all the rest")
    pieces, texts = [], []
    for table in tables:
        table.allow((*FIGURES, "ulp_per_unit", "within", "of", "per_order", "gated"))
        figures = {
            name: number(table, name) for name in (*FIGURES, "ulp_per_unit") if name in table
        }
        if figures.get("ulp"):
            figures["ulp"] += _FROM_ROUNDED.get(key, 0)
        if not table.get("gated", bool, True):
            figures = {"ulp": math.inf}
        piece, text = _piece(figures or None), _figures_text(figures or None)
        if "within" in table:
            low, high = interval(table, "within", table.values["within"])
            name = table.choice("of", tuple(operands), operands[-1])
            per_order = table.get("per_order", bool, False)
            piece |= {"within": [as_json(low), as_json(high)], "per_order": per_order}
            piece["of"] = operands.index(name)
            subject = (f"|{name}|" if low >= 0 else name) + "/|a|" * per_order
            text += f" for {subject} in [{low:g}, {high:g}]"
        pieces.append(piece)
        texts.append(text)
    return {"pieces": pieces, "text": "; else ".join(texts)}


def _piece(figures: dict[str, float] | None) -> dict[str, Any]:
    allowed = {"ulp": 1, "rel": 0.5} if figures is None else figures
    piece = {name: as_json(allowed.get(name, 0)) for name in (*FIGURES, "ulp_per_unit")}
    return piece | {"within": list(map(as_json, _ANYWHERE)), "of": 0, "per_order": False}


def _figures_text(figures: dict[str, float] | None) -> str:
    if figures is None:
        return "a correct digit"
    if figures.get("ulp") == math.inf:
        return "any result"
    more = f" + {figures['ulp_per_unit']:g} |a|" if "ulp_per_unit" in figures else ""
    forms = {"ulp": "{:g}" + more + " ULP", "abs": "{:.3g} absolute", "rel": "{:.3g} relative"}
    texts = [form.format(figures[name]) for name, form in forms.items() if figures.get(name)]
    return " or ".join(texts) or "correctly rounded"
