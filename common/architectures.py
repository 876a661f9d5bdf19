"""AMD's architectures, from matrix/toolchains/architectures.toml."""

import re
from dataclasses import dataclass, field, replace

from common import ROOT
from common.errors import UsageError, check_choice
from common.toml_file import read_toml


@dataclass(frozen=True)
class Architecture:
    matches: str  # a pattern that reads the same as a glob and as a regular expression
    wave_size: int
    has: list[str]
    triaged: list[str] = field(default_factory=list)
    untriaged: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name in self.has:
            check_choice(f"{_FILE}: {self.matches}", "property", name, PROPERTIES)
        if not all(re.fullmatch(self.matches, it) for it in (*self.triaged, *self.untriaged)):
            raise UsageError(
                f"{_FILE}: {self.matches}: triaged and untriaged are lists of names that it matches"
            )


@dataclass(frozen=True)
class Generic:
    like: str
    runs_on: str  # a regular expression
    triaged: bool = False


_FILE = ROOT / "matrix/toolchains/architectures.toml"
_TABLE = read_toml(_FILE)
PROPERTIES: dict[str, str] = _TABLE["properties"]
ROWS = [Architecture(**row) for row in _TABLE["architecture"]]
GENERICS = {name: Generic(**row) for name, row in _TABLE["generic"].items()}
ROWS += [
    replace(row, matches=name, triaged=[name], untriaged=[])
    if generic.triaged
    else replace(row, matches=name, triaged=[], untriaged=[name])
    for name, generic in GENERICS.items()
    for row in ROWS
    if re.fullmatch(row.matches, generic.like)
]
ARCHITECTURES: tuple[str, ...] = tuple(_TABLE["defaults"])  # for a command that is given none
TRIAGED_ARCHITECTURES = tuple(name for row in ROWS for name in row.triaged)
SIMULATED = tuple(
    name for row in ROWS if "simulated" in row.has for name in (*row.triaged, *row.untriaged)
)
# With this macro, the nvidia target compiles a unit for one architecture's own instructions.
OWN_ARCHITECTURE = "HIPSWEEP_OWN_ARCHITECTURE"


def wave_size(name: str) -> int:
    return next((row.wave_size for row in ROWS if re.fullmatch(row.matches, name)), 64)


def has(name: str, what: str) -> bool:
    return any(what in row.has for row in ROWS if re.fullmatch(row.matches, name))


def chip(name: str) -> str:
    """That which stands for a generic target; any other name stands for itself."""
    return GENERICS[name].like if name in GENERICS else name


def runs_on(name: str, gpu: str) -> bool:
    return bool(re.fullmatch(GENERICS[name].runs_on, gpu)) if name in GENERICS else name == gpu
