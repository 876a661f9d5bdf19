"""Compiles the kernels of the fast path that a probed unit's cells want.

As a program, `BUILD_DIR UNIT.hip ORDER.json`, it writes the modules `streams` and `judges` into
UNIT.fast, or both as `linked` where the target can join them. If either does not compile it leaves
a note in their place, and the runner does without.
"""

import json
import shutil
import sys
from pathlib import Path

from driver.compile import cache, module, probe, shared
from driver.compile.module import Failure
from driver.toolchain import targets
from driver.toolchain.model import Toolchain

NOTE = "failure.txt"
Kernels = dict[str, tuple[str, str, str]]  # by name: its module, a cell that wants it, its source


def folder_of(build_dir: Path, unit: str) -> Path:
    return build_dir / "generated" / f"{unit}.fast"


def _modules(build_dir: Path, unit: Path, kernels: Kernels, work: Path) -> list[Path] | Failure:
    toolchain = Toolchain.load(build_dir)
    linking = targets.named(toolchain.target).linking(toolchain)
    flags = [*linking.flags, "-DHIPSWEEP_LINKED"] if linking else []
    made = []
    # Where both define an inline function, a linker keeps the first, which has no user's flags.
    for name in ("judges", "streams"):
        rows = [row for _, row in sorted(kernels.items()) if row[0] == name]
        cells, text = [row[1] for row in rows], "".join(row[2] for row in rows)
        if not rows:
            continue
        if name == "streams":  # They hold the cells' calls, so they are compiled as the unit is.
            probing = probe.Probe(build_dir, unit, work, "-DHIPSWEEP_STREAMING", *flags)
            recipe, failure = probing.recipe, probing.attempt(cells, text)
        else:
            (work / unit.name).write_text(text, encoding="utf-8")
            recipe = shared.own_recipe(build_dir, work / unit.name, work, flags)
            failure = cache.build(toolchain, recipe, probe.allowance(len(cells)))
        if failure:
            return failure
        made.append(recipe.module.rename(work / f"{name}.cubin"))  # nvcc goes by the suffix
    if not linking or not made:
        return made
    linked = work / "linked"
    return module.run([[*linking.linker, *map(str, made), "-o", str(linked)]], work) or [linked]


def _build(build_dir: Path, unit: Path, order: Path, work: Path) -> None:
    folder = folder_of(build_dir, unit.stem)
    made = _modules(build_dir, unit, json.loads(order.read_bytes())["kernels"], work)
    if isinstance(made, Failure) and made.machine_trouble:
        raise probe.BrokenBuild(made.machine_trouble)
    if isinstance(made, Failure):
        (work / NOTE).write_text(probe.gist(made, unit.name), encoding="utf-8")
        files = {folder / NOTE: work / NOTE}
    else:
        files = {folder / f"{each.stem}.module": each for each in made}
    for old in {folder / NOTE, *folder.glob("*.module")} - files.keys():
        old.unlink(missing_ok=True)
    for place, new in files.items():
        # A new file, since a runner may have the old one mapped.
        Path(shutil.copy(new, place.with_suffix(".partial"))).replace(place)


if __name__ == "__main__":
    sys.exit(probe.as_program(_build))
