"""What the audit makes of one call on one architecture."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Breach:
    """A broken promise."""

    kind: str  # one of faults.BREACHES
    text: str


@dataclass(frozen=True)
class Reading:
    form: str  # such as "CAS loop, agent relaxed" or "packed, fused in f16"
    instructions: tuple[str, ...]
    breaches: tuple[Breach, ...] = ()
    length: int = 0  # of the whole call, as `Listing.length` counts


@dataclass(frozen=True)
class Refusal:
    """The compiler gave no code."""

    verdict: str  # unsupported, crash or timeout
    reason: str
