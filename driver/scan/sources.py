"""Which files to scan, and with which options: from the command line or a compilation database."""

import json
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common.errors import UsageError
from driver.toolchain.flags import relaxations

DATABASE = "compile_commands.json"

_WITH_PATH = ("-isystem", "-iquote", "-idirafter", "-include", "-imacros", "-I")
_WITH_VALUE = (*_WITH_PATH, "-D", "-U")
_LONG = {"--include-directory": "-I", "--include": "-include", "--define-macro": "-D"}
# The word after each of these is not for the device's compiler, or names a file that it writes.
_SKIPS = re.compile(r"-(Xarch_host|Xlinker|Xcompiler|mllvm|include-pch|o|M[FTQ])")
# Others that change what a source means. The rest of a command is never passed on, or run.
_OF_THE_LANGUAGE = re.compile(
    r"-std=.+|-m(no-)?wavefrontsize64|-f(no-)?(gpu-rdc|ms-extensions|declspec|(un)?signed-char"
    r"|char8_t|exceptions|rtti|operator-names|gpu-defer-diag|cuda-host-device-constexpr)"
    r"|-f(template|constexpr|bracket)-(depth|steps)=\d+|-ffp-contract=.+"
)
_ARCH = re.compile(r"--(no-)?(?:offload-arch|amdgpu-target|cuda-gpu-arch)=(.*)")
_HIP_SUFFIXES = (".hip", ".cu")
_CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
FAST_MATH, UNSAFE_ATOMICS = "-ffast-math", "-munsafe-fp-atomics"
_DEEPEST_RESPONSE_FILE = 16


@dataclass(frozen=True)
class Source:
    path: Path
    # Each flag of the device's compiler with its value, after the one architecture that it is for.
    given: tuple[tuple[str, ...], ...] = ()
    archs: tuple[str, ...] = ()
    fault: str = ""  # why its command cannot be read
    default_level: str = "-O3"  # empty for a build that chose none, which may later choose any

    def options(self, arch: str) -> list[str]:
        """For the preprocessor, and the language."""
        kept = (it for it in self._for(arch) if it[1:] or _OF_THE_LANGUAGE.fullmatch(it[0]))
        return [word for option in kept for word in option]

    def flags(self, arch: str) -> str:
        """Those on which a known finding may depend, less any that a later one takes back."""
        words = [each[0] for each in self._for(arch) if not each[1:]]
        relaxed = set(relaxations(shlex.join(words)))
        kept = [it for it in words if (own := relaxations(shlex.quote(it))) and relaxed >= set(own)]
        # The findings name one spelling, and none of them needs NaN or infinity assumed away.
        if relaxed >= set(relaxations("-funsafe-math-optimizations")):
            kept.append(FAST_MATH)
        atomics = [word for word in words if word.endswith("unsafe-fp-atomics")]
        return " ".join(
            dict.fromkeys([*kept, *[UNSAFE_ATOMICS] * (atomics[-1:] == [UNSAFE_ATOMICS])])
        )

    def fuses(self, arch: str) -> bool:
        """Whether a product may be contracted with a sum in another function."""
        modes = [it for it in self.options(arch) if it.startswith("-ffp-contract=")]
        return not modes or "fast" in modes[-1] or bool(relaxations(self.flags(arch)))

    def level(self, arch: str) -> str:
        levels = (each[0] for each in self._for(arch) if each[0].startswith("-O"))
        return [self.default_level, *levels][-1]

    def _for(self, arch: str) -> list[tuple[str, ...]]:
        return [each[1:] for each in self.given if each[0] in ("", arch.partition(":")[0])]


def shown(file: str | Path) -> str:
    """A path from the current folder if it lies there, and otherwise from the root."""
    path = Path(os.path.abspath(file))
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def from_database(given: Path) -> tuple[list[Source], int]:
    """The HIP sources of a build folder, and how many other commands it has."""
    path = given / DATABASE if given.is_dir() else given
    try:
        entries = json.loads(path.read_text(encoding="utf-8-sig"))
        commands = [
            (
                Path(path.parent, it["directory"]),
                Path(it.get("file", "")),
                [*map(str, it.get("arguments") or shlex.split(it["command"]))],
            )
            for it in entries
        ]
    except FileNotFoundError:
        hint = "CMake writes one with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"
        raise UsageError(f"{path}: no such file; {hint}") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UsageError(f"{path} is no compilation database: {error!r:.200}") from None
    sources = []
    for folder, file, given_words in commands:
        faults: list[str] = []
        words = list(_expanded(given_words, folder, faults))
        if _is_hip(file, words):
            found = source(folder, file, ["-std=gnu++17", *words[1:]])  # clang's own default
            level = "-O3" if _is_hipcc(words) else ""
            sources.append(replace(found, fault="; ".join(faults), default_level=level))
    if not sources:
        raise UsageError(f"{path} has no HIP source among its {len(commands)} commands")
    return list(dict.fromkeys(sources)), len(commands) - len(sources)


def _expanded(
    words: Sequence[str], folder: Path, faults: list[str], depth: int = 0
) -> Iterator[str]:
    for word in words:
        if not word.startswith("@"):
            yield word
        elif depth == _DEEPEST_RESPONSE_FILE:
            faults.append(f"the response file {word[1:]} names itself")
        # CMake writes a map of C++ modules only as it builds, and no macro or folder is in one.
        elif not word.endswith(".modmap") and not faults:
            try:
                inner = shlex.split((folder / word[1:]).read_text("utf-8-sig"))
            except (OSError, ValueError) as error:
                faults.append(f"its command's response file {word[1:]} cannot be read: {error}")
            else:
                yield from _expanded(inner, folder, faults, depth + 1)


def _is_hip(file: Path, words: Sequence[str]) -> bool:
    """A command that links has HIP's options too, but no source."""
    languages = re.findall(r"(?:^| )-x ?(\S+)", " ".join(words))
    is_source = file.suffix not in ("", ".o", ".obj", ".a", ".so", ".bc", ".out")
    if languages and languages[-1] != "none":
        return is_source and languages[-1] == "hip"
    says_so = _is_hipcc(words) or any(map(_ARCH.fullmatch, words))
    return file.suffix in _HIP_SUFFIXES or (says_so and file.suffix in _CXX_SUFFIXES)


def _is_hipcc(words: Sequence[str]) -> bool:
    """It may follow a launcher, such as ccache."""
    return any(os.path.basename(word).startswith("hipcc") for word in words[:2])


def source(folder: Path, file: Path, words: Sequence[str]) -> Source:
    given: list[tuple[str, ...]] = []
    archs: list[str] = []
    rest = _unwrapped(words)
    for word in rest:
        only = ""
        if word.startswith("-Xarch_gfx"):
            only, word = word.removeprefix("-Xarch_"), next(rest, "")
        if _SKIPS.fullmatch(word):
            next(rest, None)
        elif option := next((each for each in _WITH_VALUE if word.startswith(each)), None):
            value = word.removeprefix(option) or next(rest, "")
            is_beside = option not in ("-include", "-imacros") or (folder / value).exists()
            is_path = option in _WITH_PATH and is_beside
            given.append((only, option, os.path.abspath(folder / value) if is_path else value))
        elif arch := _ARCH.fullmatch(word):
            named = arch[2].split(",")
            if arch[1]:
                archs = [each for each in archs if each not in named and "all" not in named]
            else:
                archs += [each for each in named if each.startswith("gfx")]
        elif word.startswith(("-f", "-m", "-O", "-std=", "-cl-")):
            given.append((only, word))
    return Source(folder / file, tuple(given), tuple(dict.fromkeys(archs)))


def _unwrapped(words: Sequence[str]) -> Iterator[str]:
    """The words as if each were given to the device's compiler directly, in its short spelling."""
    for word in words:
        name, _, value = word.partition("=")
        if word.startswith("-Wp,"):
            yield from word.split(",")[1:]
        elif name in _LONG:
            yield _LONG[name] + value
        elif word not in ("-Xclang", "-Xarch_device", "-Xpreprocessor"):
            yield word.removeprefix("-") if name == "--std" else word
