"""Runs a recipe, or takes its outcome from a cache that all build folders share.

An entry is named by content: the preprocessed source, the commands and the toolchain's digests.
"""

import hashlib
import json
import re
import shutil
import tempfile
from pathlib import Path

from common import places
from driver.compile import diagnostics, module, survey
from driver.compile.module import Failure
from driver.toolchain import compilers
from driver.toolchain.commands import NATIVE, Recipe
from driver.toolchain.model import Toolchain

_REFUSAL = "refusal.json"
# The preprocessed text and the digests stand for what these options find.
_SEARCHES = re.compile(r"--rocm-(device-lib-)?path=.*|-isystem|@HIP@/include|-D.*")
_MAY_INCLUDE = re.compile(rb"#(?!define |pragma )")


class NotRetargeted(Failure):
    """The vendor's compiler was content, and emu was not."""


def build(toolchain: Toolchain, recipe: Recipe, seconds: float | None = None) -> Failure | None:
    """Makes the recipe's module and depfile. Each command may take this long."""
    folders = {
        "@WORK@": str(recipe.module.parent),
        "@BUILD@": str(recipe.build_dir),
        "@HIP@/": f"{toolchain.hip_root}/",
        "@ROOT@": str(places.ROOT),
    }
    entry = _entry(toolchain, recipe, folders, seconds)
    if entry and entry.exists():
        return _restore(entry, recipe, folders)
    failure = module.run(recipe.compile, recipe.module.parent, seconds)
    if not failure and (ours := module.run(recipe.retarget, recipe.module.parent, seconds)):
        return NotRetargeted(ours.output, ours.status)
    is_certain = not failure or _would_repeat(failure)
    # The entry's name holds the digests of the last fingerprint, which must still be true.
    if entry and is_certain and not survey.is_touched(recipe.build_dir):
        _keep(entry, recipe, _without(folders, failure.output) if failure else None)
    return failure


def _entry(
    toolchain: Toolchain, recipe: Recipe, folders: dict[str, str], seconds: float | None
) -> Path | None:
    """There is none with nvcc or several architectures, which give no one preprocessed text.

    Preprocessing also writes the depfile.
    """
    command, text = recipe.compile[0], recipe.module.with_suffix(".preprocessed")
    stamps = [places.stamp(recipe.build_dir, part) for part in ("device_libs", "compiler")]
    if toolchain.is_nvcc or not all(map(Path.exists, stamps)):
        return None
    words = [_without(folders, word) for step in recipe.compile + recipe.retarget for word in step]
    # A refusal names lines of the source, which the preprocessed text has lost.
    texts = [recipe.source]
    if _stands_alone(toolchain, recipe):
        # It covers a header that a wrapper or a configuration file of the compiler forces in.
        texts.append(places.stamp(recipe.build_dir, "headers"))
    elif module.run([[*command, "-E", "-P", "-o", str(text)]], text.parent, seconds):
        return None
    else:
        texts.append(text)
        words = [word for word in words if not _SEARCHES.fullmatch(word)]
    facts: list[object] = [*words]
    facts += [_without(folders, file.read_text("utf-8", "replace")) for file in texts]
    if NATIVE in command:
        # It takes nothing from the toolchain under test, so every release shares it.
        facts.append(compilers.identify(command[0]))
    else:
        facts += [toolchain.hip, *map(Path.read_bytes, stamps)]
    digest = hashlib.sha256(repr(facts).encode())
    if recipe.retarget:
        digest.update(Path(recipe.retarget[0][0]).read_bytes())
    if recipe.retarget or NATIVE in command:  # either uses all that this CPU has
        processors = Path("/proc/cpuinfo").read_bytes()
        digest.update(b"".join(re.findall(rb"^flags.*", processors, re.M)[:1]))
    return places.deps() / "compiled" / digest.hexdigest()


def _stands_alone(toolchain: Toolchain, recipe: Recipe) -> bool:
    """IR, or HIP that includes nothing. To preprocess it would take half as long as to compile."""
    if "-nogpuinc" in recipe.compile[0] and not toolchain.flags:
        return not _MAY_INCLUDE.search(recipe.source.read_bytes())
    return recipe.source.suffix == ".ll"


def _would_repeat(failure: Failure) -> bool:
    """A crash or a hang may be the machine's doing, so it is tried again each time."""
    by_chance = diagnostics.crashed(failure.output) or diagnostics.machine_trouble(failure.output)
    return failure.status == 1 and not by_chance


def _without(folders: dict[str, str], text: str) -> str:
    for name, folder in sorted(folders.items(), key=lambda pair: -len(pair[1])):
        text = text.replace(folder, name)
    return text


def _keep(entry: Path, recipe: Recipe, refusal: str | None) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
        partial = Path(scratch, "entry")
        partial.mkdir()
        if refusal is None:
            for made in [recipe.module, *([recipe.report] if recipe.retarget else [])]:
                shutil.copy(made, partial)
        else:
            (partial / _REFUSAL).write_text(json.dumps(refusal), encoding="utf-8")
        try:
            partial.rename(entry)
        except OSError:
            if not entry.exists():  # else another build has kept the same
                raise


def _restore(entry: Path, recipe: Recipe, folders: dict[str, str]) -> Failure | None:
    if (entry / _REFUSAL).exists():
        output: str = json.loads((entry / _REFUSAL).read_bytes())
        for name, folder in folders.items():
            output = output.replace(name, folder)
        return Failure(output, 1)
    for made in entry.iterdir():
        shutil.copy(made, recipe.module.parent)
    return None
