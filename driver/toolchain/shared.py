"""Compiles one of the project's own device sources: `BUILD_DIR SOURCE MODULE DEPFILE [FLAG...]`.

Build folders that would compile the same module get it from a cache.
"""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from driver.toolchain import compilers, module, places
from driver.toolchain.commands import Recipe
from driver.toolchain.model import Toolchain


def _cache_entry(toolchain: Toolchain, recipe: Recipe, flags: list[str], work: Path) -> Path | None:
    """Names a module by all that it is made from. Preprocessing also writes the depfile.

    There is no name with nvcc or several architectures, which give no single preprocessed text.
    """
    text = work / "preprocessed"
    if toolchain.is_nvcc or module.run([[*recipe.compile[0], "-E", "-P", "-o", str(text)]], work):
        return None
    command = recipe.compile[0]
    chosen = [word for word in command if word.startswith(("--offload-arch", "-mcode-object"))]
    files = [text, *map(Path, module.SCRIPTS)]
    facts: list[object] = [chosen, flags]
    if "-nogpulib" in command:
        # It takes nothing from the toolchain under test, so every release shares it.
        facts.append(compilers.identify(command[0]))
    else:
        facts += [toolchain.arch, toolchain.hip]
        files += [places.stamp(recipe.build_dir, part) for part in ("device_libs", "compiler")]
    if recipe.retarget:
        files.append(Path(recipe.retarget[0][0]))
        # The retargeter uses all that this CPU has.
        processors = Path("/proc/cpuinfo").read_text(encoding="utf-8")
        facts.append(re.findall(r"^flags.*", processors, re.M)[:1])
    digest = hashlib.sha256(repr(facts).encode())
    for file in files:
        digest.update(file.read_bytes())
    return places.deps() / "modules" / digest.hexdigest()


def _keep(built: Path, entry: Path) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(built, partial := entry.with_suffix(f".{os.getpid()}.partial"))
    partial.replace(entry)


def main() -> int:
    module.exit_on_termination()
    build_dir, source, output, depfile = map(Path, sys.argv[1:5])
    flags = sys.argv[5:]
    toolchain = Toolchain.load(build_dir)
    with tempfile.TemporaryDirectory(prefix="hipsweep-") as scratch:
        work = Path(scratch)
        recipe = module.recipe(toolchain, build_dir, source, work, flags, unit=False)
        entry = _cache_entry(toolchain, recipe, flags, work)
        if entry and entry.exists():
            shutil.copy(entry, recipe.module)
        elif failure := module.run(recipe.compile + recipe.retarget, work):
            print(failure.output or f"{source}: error: status {failure.status}", file=sys.stderr)
            return 1
        elif entry:
            _keep(recipe.module, entry)
        module.install(recipe, output, depfile)
    return 0


if __name__ == "__main__":
    sys.exit(main())
