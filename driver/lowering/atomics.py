"""Reads an atomic cell's code: a native instruction or a CAS loop, and its scope and order.

Scope and order come from LLVM IR or PTX, which state them. More than was asked for is allowed.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from driver.lowering.listing import Listing
from driver.lowering.reading import Breach, Reading

SCOPES = ("singlethread", "wavefront", "workgroup", "cluster", "agent", "system")

# What each order guarantees.
_ORDERS = {
    "relaxed": frozenset[str](),
    "acquire": frozenset({"acquire"}),
    "release": frozenset({"release"}),
    "acq_rel": frozenset({"acquire", "release"}),
    "seq_cst": frozenset({"acquire", "release", "total"}),
}
_IR_ACCESS = re.compile(
    r"\b(?P<kind>atomicrmw|cmpxchg|load atomic|store atomic)\b.*?"
    r'(?: syncscope\("(?P<scope>[\w-]*)"\))? '
    r"(?P<order>monotonic|acquire|release|acq_rel|seq_cst)\b"
)
_IR_KINDS = {"load atomic": "load", "store atomic": "store"}
_PTX_KINDS = {"atom": "update", "red": "update", "ld": "load", "st": "store"}
_PTX_SCOPES = {"cta": "workgroup", "cluster": "cluster", "gpu": "agent", "sys": "system"}
_SHOWN = re.compile(
    r"atomic|^ds_|^buffer_(wb|inv|gl)|^global_(wb|inv)|^(atom|red|fence|membar)\."
    r"|^(ld|st)\..*(relaxed|acquire|release|volatile)"
)
_PLAIN_ACCESS = re.compile(r"^(global|flat)_(load|store)")
_COMPARE_AND_SWAP = re.compile(r"cmpswap|cmpst|\.cas\.")


@dataclass(frozen=True)
class Promise:
    kind: str  # "load", "store", "cas", or "update" for any other read-modify-write
    scope: str
    order: str
    in_shared_memory: bool


@dataclass(frozen=True)
class Access:
    kind: str  # "load", "store" or "update"
    scope: str
    order: str


def ir_accesses(function: str) -> list[Access]:
    return [
        Access(
            _IR_KINDS.get(found["kind"], "update"),
            (found["scope"] or "").removesuffix("one-as").rstrip("-") or "system",
            found["order"].replace("monotonic", "relaxed"),
        )
        for found in _IR_ACCESS.finditer(function)
    ]


def ptx_accesses(listing: Listing) -> list[Access]:
    """The accesses, each with the order that the fences around it add."""
    instructions = [mnemonic.split(".") for mnemonic in listing.mnemonics]
    accesses = []
    for position, (name, *marks) in enumerate(instructions):
        kind = _PTX_KINDS.get(name)
        stated = next((mark for mark in marks if mark in _ORDERS), None)
        if not kind or not (kind == "update" or stated or "volatile" in marks):
            continue
        scope = _ptx_scope(marks, "system" if "volatile" in marks else "agent")
        before = _fences(instructions[:position], scope)
        acquires = "acquire" in _ORDERS[stated or "relaxed"]
        acquires |= bool(_fences(instructions[position + 1 :], scope))
        releases = "release" in _ORDERS[stated or "relaxed"] or bool(before)
        if "sc" in before and (acquires or kind == "store"):
            order = "seq_cst"
        else:
            order = ("relaxed", "acquire", "release", "acq_rel")[acquires + 2 * releases]
        accesses.append(Access(kind, scope, order))
    return accesses


def read(listing: Listing, accesses: Iterable[Access], promise: Promise) -> Reading:
    # A CAS loop opens with a load, whose scope and order do not matter.
    kind = "update" if promise.kind == "cas" else promise.kind
    deciding = [access for access in accesses if access.kind in (kind, "update")]
    instructions = tuple(filter(_SHOWN.search, listing.mnemonics))
    if kind != "update" and not any(name.startswith("ds_") for name in instructions):
        plain = [name for name in listing.mnemonics if _PLAIN_ACCESS.match(name) and kind in name]
        instructions = (*plain[:1], *instructions)
    if not deciding:
        breach = Breach("atomicity", "no atomic access is left in the code")
        alone = promise.scope == "singlethread"
        return Reading("not atomic", instructions, () if alone else (breach,))

    swaps = any(map(_COMPARE_AND_SWAP.search, instructions))
    loops = swaps and (promise.kind != "cas" or listing.branches_back)
    found = sorted({f"{access.scope} {access.order}" for access in deciding})
    breaches = {breach for access in deciding for breach in _breaches(access, promise)}
    return Reading(
        f"{'CAS loop' if loops else 'native'}, {' and '.join(found)}",
        instructions,
        tuple(sorted(breaches, key=lambda breach: breach.text)),
    )


def _breaches(access: Access, promise: Promise) -> Iterable[Breach]:
    needed = SCOPES.index(promise.scope)
    if promise.in_shared_memory:
        needed = min(needed, SCOPES.index("workgroup"))
    if SCOPES.index(access.scope) < needed:
        yield Breach("scope", f"{access.scope} scope, where {promise.scope} scope was asked for")
    if not _ORDERS[access.order] >= _ORDERS[promise.order]:
        yield Breach("order", f"{access.order} order, where {promise.order} was asked for")


def _ptx_scope(marks: list[str], default: str) -> str:
    return next((_PTX_SCOPES[mark] for mark in marks if mark in _PTX_SCOPES), default)


def _fences(instructions: list[list[str]], scope: str) -> set[str]:
    """The strengths, "sc" or "acq_rel", of the fences that reach as far as `scope`."""
    return {
        "sc" if name == "membar" or "sc" in marks else "acq_rel"
        for name, *marks in instructions
        if name in ("fence", "membar")
        and SCOPES.index(_ptx_scope(marks, "agent")) >= SCOPES.index(scope)
    }
