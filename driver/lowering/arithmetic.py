"""Reads a value cell's instructions: packed or lane by lane, and fused at which precision.

An fma promises one rounding, and a product followed by a sum in `_rn` forms promises two.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from driver.lowering.reading import Breach, Reading

# Moves, waits and control flow. A change of the rounding mode is shown.
_PLUMBING = re.compile(
    r"s_(?!setreg|round|denorm)|v_(dual_)?mov_|(buffer|scratch|flat)_(load|store)"
    r"|(ld|st|mov)\.|bra|ret$"
)
_AMD_STEP = re.compile(
    r"v_(?P<packed>pk_)?(?:dual_)?(?P<operation>fma|mad|mac|mul|add|sub)"
    r"(?:c|ak|mk|rev)?(?P<mixed>_mix(?:lo|hi)?)?(?:_legacy)?_(?P<precision>b?f\d+)"
)
_PTX_STEP = re.compile(
    r"(?P<operation>fma|mul|add|sub)(?P<rounding>\.r[nzmp])?[\w.]*?"
    r"\.(?P<precision>b?f\d+)(?P<packed>x2)?$"
)
_PACKED = re.compile(r"^v_pk_|^v_dot|\.(b?f|[su])(16|32)x2\b")

# Double holds every sum of a half and a product of halves that lies near a tie of half, exactly.
_ROUNDS_ONCE = {"f16": {"f16", "f64"}, "bf16": {"bf16"}, "f32": {"f32"}, "f64": {"f64"}}


@dataclass(frozen=True)
class Promise:
    reference: str  # the manifest's name for the operation
    precision: str | None  # of the result as instructions spell it; None if the compiler chooses
    lanes: int


@dataclass(frozen=True)
class _Step:
    """A floating multiplication, addition or both."""

    operation: str
    precision: str
    lanes: int
    may_merge: bool = False  # PTX lets the assembler fuse steps that name no rounding


def read(mnemonics: Iterable[str], promise: Promise) -> Reading:
    instructions = tuple(name for name in mnemonics if not _PLUMBING.match(name))
    steps = [step for step in map(_step, instructions) if step]
    forms: list[str] = []
    breach = None
    if promise.lanes > 1:
        forms.append("packed" if any(map(_PACKED.search, instructions)) else "lane by lane")
    if promise.reference == "fma":
        form, breach = _one_rounding(steps, promise)
        forms.append(form)
    elif promise.reference in ("mul_then_add", "mul_add"):
        form = _two_steps(steps, promise.lanes)
        forms.append(form)
        if promise.reference == "mul_then_add" and form != "two steps":
            breach = Breach("fused", f"the product must be rounded, but the call is {form}")
    return Reading(", ".join(forms), instructions, (breach,) if breach else ())


def _step(mnemonic: str) -> _Step | None:
    if found := _AMD_STEP.match(mnemonic):
        # The mixed forms read and write halves, but work in float.
        precision = "f32" if found["mixed"] else found["precision"]
        return _Step(found["operation"], precision, 2 if found["packed"] else 1)
    if found := _PTX_STEP.match(mnemonic):
        lanes = 2 if found["packed"] else 1
        return _Step(found["operation"], found["precision"], lanes, not found["rounding"])
    return None


def _one_rounding(steps: list[_Step], promise: Promise) -> tuple[str, Breach | None]:
    precisions = sorted({step.precision for step in steps if step.operation == "fma"})
    if not precisions:
        return "not fused", Breach("unfused", "no fused multiply-add: the product is rounded")
    form = f"fused in {' and '.join(precisions)}"
    if promise.precision is None or _ROUNDS_ONCE[promise.precision].intersection(precisions):
        return form, None
    return form, Breach(
        "precision", f"{form} and then narrowed to {promise.precision}: two roundings"
    )


def _two_steps(steps: list[_Step], lanes: int) -> str:
    # Some architectures multiply or add by means of an fma, so it is the steps that are counted.
    fuses = any(step.operation == "fma" for step in steps)
    if fuses and sum(step.lanes for step in steps) < 2 * lanes:
        return "fused"
    loose = {step.operation for step in steps if step.may_merge}
    return "free to be fused" if "mul" in loose and len(loose) > 1 else "two steps"
