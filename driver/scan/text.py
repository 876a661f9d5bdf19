"""A source after preprocessing, for what its IR cannot tell: the code that was never emitted."""

import bisect
import codecs
import functools
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from driver.scan import headers
from driver.scan.operations import Place

_MARKER = re.compile(rb'\n# (\d+) "(.*)"(.*)')
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_DEVICE_CODE = re.compile(r"__attribute__\(\((?:device|global)\)\)[^;{]*\{")
_SIDE = re.compile(r"__attribute__\(\((device|host)\)\)")
# What a file that mentions these compiles to depends on the architecture, whatever its text is.
_OF_THE_TARGET = re.compile(r"__builtin_amdgcn_")


@dataclass(frozen=True)
class Definition:
    name: str
    head: range  # the lines from its `__device__` to its opening brace
    calls: Sequence[tuple[str, int]]  # each name in its body that is called, and the line


class Text:
    def __init__(self, preprocessed: bytes) -> None:
        parts = _MARKER.split(b"\n" + preprocessed)
        self._pieces: dict[str, list[tuple[int, bytes]]] = defaultdict(list)
        self.projects_files: set[str] = set()  # those that no system folder gave
        for line, name, marks, piece in zip(*(parts[it::4] for it in (1, 2, 3, 4)), strict=True):
            if not name.startswith(b"<"):
                self._pieces[_path(name)].append((int(line), piece[1:]))
                if b"3" not in marks:
                    self.projects_files.add(_path(name))
        self.files = list(self._pieces)
        self.lines = functools.cache(self._lines)

    def _lines(self, file: str) -> dict[int, str]:
        lines: dict[int, str] = defaultdict(str)
        for first, piece in self._pieces.get(file, ()):
            for number, line in enumerate(piece.decode("utf-8", "replace").split("\n"), first):
                if line.strip():
                    lines[number] += line
        return dict(lines)

    @functools.cached_property
    def of_the_user(self) -> str:
        """The C library's headers are in it too, and do no harm."""
        pieces = (self._pieces[file] for file in self.files if headers.is_users(file))
        return b"\n".join(text for each in pieces for _, text in each).decode("utf-8", "replace")

    def compiles_like(self, other: "Text", emitted: Mapping[str, Sequence[range]]) -> bool:
        """Whether two architectures differ only inside functions of HIP's that neither needs.

        `emitted` has the lines of those that this one needs.
        """
        if self.files != other.files or _OF_THE_TARGET.search(self.of_the_user):
            return False
        for file in self.files:
            if self._pieces[file] != other._pieces[file]:
                for number, line in self.lines(file).items() ^ other.lines(file).items():
                    is_needed = any(number in lines for lines in emitted.get(file, ()))
                    is_a_functions = line.startswith(" ") or _SIDE.search(line)
                    if is_needed or not is_a_functions or not headers.is_vendors(file):
                        return False
        return True

    def has_a_kernel(self, file: str) -> bool:
        return any(b"__attribute__((global))" in piece for _, piece in self._pieces.get(file, ()))

    def definitions(self, file: str) -> Iterator[Definition]:
        """The functions of a file that are marked for the device."""
        numbered = sorted(self.lines(file).items())
        text = "\n".join(line for _, line in numbered)
        ends = list(itertools.accumulate(len(line) + 1 for _, line in numbered))

        def line_at(offset: int) -> int:
            return numbered[bisect.bisect(ends, offset)][0]

        for head in _DEVICE_CODE.finditer(text):
            declared = _ATTRIBUTE.sub("", head[0])
            if declared[:-1].rstrip().endswith("="):  # a variable
                continue
            if name := re.match(
                r"[^=(]*?(operator\s*(?:\(\))?[^(]*|\w*)\s*(<[^(]*>\s*)?\(", declared
            ):
                called = re.compile(r"(\w+)\s*\(").finditer(
                    text, head.end(), _end(text, head.end())
                )
                yield Definition(
                    name[1].strip() or "a lambda",
                    range(line_at(head.start()), line_at(head.end() - 1) + 1),
                    [(each[1], line_at(each.start())) for each in called],
                )

    def mentions(self, name: str) -> list[Place]:
        """Where the user's code names a function and does not call it."""
        uncalled = re.compile(rf"(?<![\w.\"]){re.escape(name)}\s*([,;:)}}>]|$)", re.MULTILINE)
        if not uncalled.search(self.of_the_user):
            return []
        return [
            place_of(name, file, number)
            for file in filter(headers.is_users, self.files)
            for number, line in self.lines(file).items()
            if uncalled.search(line) and not line.lstrip().startswith("using ")
        ]


def place_of(name: str, file: str, line: int) -> Place:
    """The line's start, if a macro spells the name."""
    return Place(file, line, max(source_line(file, line).find(os.fsencode(name)), 0) + 1)


def source_line(file: str, line: int) -> bytes:
    """As it is saved, or nothing if a `#line` names what is not there."""
    return b"".join(_saved(file)[line - 1 : line])


@functools.lru_cache(maxsize=64)
def _saved(file: str) -> list[bytes]:
    return Path(file).read_bytes().splitlines() if os.path.isfile(file) else []


@functools.cache
def _path(quoted: bytes) -> str:
    return os.path.abspath(os.fsdecode(codecs.decode(quoted, "unicode_escape").encode("latin-1")))


def _end(text: str, start: int) -> int:
    """Where the block closes that is open at `start`."""
    depth = 1
    for brace in re.compile(r"[{}]").finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.start()
    return len(text)
