"""Names the bytes that a build tests, by their content, and rebuilds what rests on a changed part.

Ninja trusts time stamps, which packages and `cp -a` keep old. So each part has a stamp file that is
rewritten when its digest changes. As a program, `BUILD_DIR`, it writes the stamps for Meson.
"""

import dataclasses
import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from common import places, programs
from common.errors import UsageError
from driver.compile import module, survey
from driver.toolchain import flags
from driver.toolchain.commands import Recipe
from driver.toolchain.model import Toolchain
from generator import specification

Digests = dict[str, str]
Files = dict[str, set[str]]
Source = tuple[str, list[str], Sequence[str]]  # a part, the lines that read its headers, and macros

_OWN_SOURCES = (
    *("src/**/*.*", "templates/units/*", "matrix/*/*.toml"),
    *("generator/**/*.py", "common/*.py", "driver/toolchain/**/*.py"),
    *("driver/setup/*.py", "driver/compile/*.py", "driver/lowering/*.py"),
)
# A compiler that is linked dynamically keeps its code generator in these.
_COMPILER_LIBRARY = re.compile(r"=> (/.*/lib(?:LLVM|clang|lld)[^/]*) \(0x")
_NVCC_PARTS = ("bin/nvcc", "bin/cudafe++", "bin/ptxas", "nvvm/bin/cicc", "nvvm/libdevice/*.bc")
_SECONDS = 120


def take(directory: Path, toolchain: Toolchain) -> Digests:
    """Today's digests. A file is read again only once its inode has changed.

    The compiler is asked each time what it would read, since a new file or a variable such as
    CPATH can hide a header without changing it.
    """
    cache, saved = survey.saved(directory)
    known = saved.get("files", {})
    listed = _listed(directory, toolchain)
    basis = [toolchain.platform, survey.identities([listed["specification"], listed["hipsweep"]])]
    sources = saved["sources"] if saved.get("basis") == basis else _sources(toolchain)
    asked, plan = _asked(directory, toolchain, sources)
    parts: Files = {}
    for part, names in listed.items():
        parts[part] = (names | asked.get(part, set())).difference(*parts.values())
    files = {
        name: known[name]
        if known.get(name, {}).get("identity") == identity
        else {"identity": identity, "digest": _digest_of(name)}
        for name, identity in survey.identities(parts.values()).items()
    }
    # Ninja follows our own sources one by one, but not past an upgrade that kept old time stamps.
    for name in parts["hipsweep"] & known.keys() & files.keys():
        is_changed = files[name]["digest"] != known[name]["digest"]
        if is_changed and os.stat(name).st_mtime_ns <= cache.stat().st_mtime_ns:
            (directory / ".ninja_log").unlink(missing_ok=True)
    # Folders are left out, so that shards may find the same bytes in different places.
    lines = {
        part: sorted(f"{Path(name).name} {files[name]['digest']}" for name in names & files.keys())
        for part, names in parts.items()
    }
    lines["compiler"] += plan
    digests = {part: hashlib.sha256(repr(lines[part]).encode()).hexdigest()[:16] for part in parts}
    cache.parent.mkdir(exist_ok=True)
    surveyed = {"basis": basis, "sources": sources, "files": files}
    places.write_if_changed(cache, json.dumps(surveyed, sort_keys=True))
    return digests


def stamped(directory: Path) -> Digests:
    """The digests from which the folder builds."""
    stamps = sorted((directory / places.STAMPS).glob("*.stamp"))
    return {path.stem: path.read_text(encoding="utf-8") for path in stamps}


def stamp(directory: Path, digests: Mapping[str, str]) -> None:
    before = stamped(directory)
    for part, digest in digests.items():
        places.write_if_changed(places.stamp(directory, part), digest)
    # Meson lists the units as it configures, and will not depend on a file in its own folder.
    ninja_file = directory / "build.ninja"
    if before.get("specification") != digests["specification"] and ninja_file.exists():
        os.utime(ninja_file, (1, 1))


def _listed(directory: Path, toolchain: Toolchain) -> Files:
    """The parts, each with those of its files that are found without asking the compiler."""
    root, libraries = Path(toolchain.hip_root), toolchain.device_libs
    headers = os.walk(root / "include/hip", followlinks=True) if toolchain.platform == "amd" else ()
    nvcc = _under(root, *_NVCC_PARTS) if toolchain.platform == "nvidia" else set()
    words = flags.split(toolchain.flags)
    responses = {str(directory / word[1:]) for word in words if word.startswith("@")}
    return {
        "hipsweep": _under(places.ROOT, *_OWN_SOURCES),
        "headers": {f"{folder}/{name}" for folder, _, names in headers for name in names},
        "device_libs": _under(Path(libraries), "*.bc") if libraries else set(),
        "specification": set(
            map(str, specification.source_files([toolchain.chosen.get("matrix")]))
        ),
        "includes": set(),
        "compiler": {toolchain.cxx, *nvcc, *responses},
    }


def _sources(toolchain: Toolchain) -> list[Source]:
    """Short sources that between them include what the units do."""
    vendors: set[str] = set()
    owns: set[tuple[tuple[str, ...], tuple[str, ...]]] = set()
    for cell in specification.load([toolchain.chosen.get("matrix")]).cells:
        headers = [each for each in cell.headers if each.platform == toolchain.platform]
        vendors.update(each.directive for each in headers if not each.own)
        if own := tuple(each.directive for each in headers if each.own):
            owns.add((own, cell.defines))
    start = ['#include "sweep/cell.hpp"', *sorted(vendors)]
    included = (("includes", [*start, *own], defines) for own, defines in sorted(owns))
    return [("headers", start, ()), *included]


def _asked(directory: Path, toolchain: Toolchain, sources: list[Source]) -> tuple[Files, list[str]]:
    """The files that the compiler names, and the options that it would really run with."""
    started, plan = _planned(directory, toolchain)
    found = {"compiler": started}
    for part, lines, defines in sources:
        found.setdefault(part, set()).update(_read_for(directory, toolchain, lines, defines))
    return found, plan


def _read_for(
    directory: Path, toolchain: Toolchain, lines: Sequence[str], defines: Sequence[str]
) -> set[str]:
    """The headers that a unit with these lines reads, or none if one of them is missing."""
    with tempfile.TemporaryDirectory(prefix="hipsweep-") as scratch:
        source = Path(scratch, "survey.hip")
        source.write_text("\n".join([*lines, ""]), encoding="utf-8")
        recipe = _recipe(toolchain, source, [f"-D{name}" for name in defines])
        command = [word for word in recipe.compile[0] if word != "-cubin"]
        only = ["-E"] if toolchain.is_nvcc else ["-E", "-Xclang", "-Eonly"]
        _answer([*command, *only], directory, TMPDIR=scratch)
        read = module.headers_read(recipe) if recipe.depfile.exists() else []
        return {str(directory / name) for name in read}


def _planned(directory: Path, toolchain: Toolchain) -> tuple[set[str], list[str]]:
    """What clang would start or load, behind any wrapper, with the libraries of that; and those
    of its options that name no folder, some of which may come from the environment."""
    if toolchain.is_nvcc:
        return set(), [os.environ.get(f"NVCC_{end}_FLAGS", "") for end in ("PREPEND", "APPEND")]
    command = _recipe(toolchain, Path(os.devnull), []).compile[0]
    plan = _answer([*command, "-###"], directory)
    names = re.findall(r'(?:"|file: |-f[\w-]*plugin=)(/[^"\n]+)', plan)
    found = set(filter(os.path.isfile, names))
    for program in filter(os.path.isfile, set(re.findall(r'^ "(/[^"]+)"', plan, re.M))):
        loaded = _answer([program, "--version"], directory, LD_TRACE_LOADED_OBJECTS="1")
        found.update(_COMPILER_LIBRARY.findall(loaded))
    return found, sorted(set(re.findall(r' "(?!-I|-i|-c-i|-cxx-i)([^"/]+)"', plan)))


def _answer(command: list[str], directory: Path, **variables: str) -> str:
    """What the compiler prints. A refusal is an answer too, but being killed must not look like
    a compiler that has changed."""
    try:
        done = programs.ask(command, cwd=directory, env=os.environ | variables, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise UsageError(f"{command[0]} gave no answer in {_SECONDS} s; check it") from None
    if done.returncode < 0:
        end = signal.strsignal(-done.returncode)
        raise UsageError(f"{command[0]} was killed or crashed ({end}); repeat the command")
    return done.stdout + done.stderr


def _recipe(toolchain: Toolchain, source: Path, defines: Sequence[str]) -> Recipe:
    first = dataclasses.replace(toolchain, arch=toolchain.arch.partition(",")[0])
    options = [*defines, *flags.split(toolchain.flags)]
    return module.recipe(first, source.parent, source, source.parent, options)


def _under(folder: Path, *patterns: str) -> set[str]:
    return {str(path) for pattern in patterns for path in folder.glob(pattern)}


def _digest_of(name: str) -> str:
    with open(name, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    try:
        stamp(folder, take(folder, Toolchain.load(folder)))
    except UsageError as error:
        sys.exit(str(error))
