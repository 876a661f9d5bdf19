"""A cell's programs are compiled once, and again whenever what they are made from has changed."""

import json
import shutil
from dataclasses import replace

import pytest

from common import places
from driver.compile import module, survey
from driver.hunt.compiler import Compiler
from generator.programs.program import Program


@pytest.fixture
def compilations(build, monkeypatch, tmp_path):
    """The commands that are run from now on, with an empty cache."""
    commands, run = [], module.run

    def counted(steps, *more):
        commands.extend(step for step in steps if "-E" not in step)
        return run(steps, *more)

    monkeypatch.setattr(module, "run", counted)
    monkeypatch.setenv("HIPSWEEP_DEPS", str(tmp_path / "deps"))
    return commands


@pytest.fixture
def is_compiled(build, compilations, tmp_path):
    """For an empty program, in a folder that has a copy of the build's digests."""
    shutil.copytree(build.directory / places.STAMPS, tmp_path / places.STAMPS)

    def ask(**changes):
        compilations.clear()
        compiler = Compiler(replace(build.toolchain, **changes), tmp_path, tmp_path)
        compiler.is_cached = True
        compiler.module.unlink(missing_ok=True)
        assert not compiler.build([Program(())]) and compiler.module.exists()
        return bool(compilations)

    return ask


def test_cells_use_the_cache_and_hunts_do_not(hunter, compilations):
    hunter.hunt(1, range(2))
    assert compilations and not places.deps().exists()
    cell = next(name for name, cell in hunter.kept.cells.items() if cell.share)
    hunter.kept.cells[cell] = replace(hunter.kept.cells[cell], share=range(2))
    first = hunter.evidence(cell, "quick", 1)
    compilations.clear()
    assert hunter.evidence(cell, "quick", 1) == first and not compilations
    assert hunter.evidence(cell, "quick", 2)["checked"] and compilations


def test_every_part_of_the_toolchain_is_in_the_key(is_compiled, tmp_path):
    assert is_compiled() and not is_compiled()
    for part in module.TOOLCHAIN_PARTS:
        places.stamp(tmp_path, part).write_text("changed")
        assert is_compiled()
    assert is_compiled(arch="gfx1100") and is_compiled(flags="-ffast-math")

    header = tmp_path / "forced.hpp"
    for text in ("using A = int;", "using A = long;"):
        header.write_text(text)
        assert is_compiled(flags=f"-include {header}")
        assert not is_compiled(flags=f"-include {header}")


def test_nothing_is_kept_under_the_digest_of_a_compiler_that_has_changed(is_compiled, tmp_path):
    file, saved = survey.saved(tmp_path)
    next(iter(saved["files"].values()))["identity"] = []
    file.write_text(json.dumps(saved))
    assert is_compiled() and is_compiled()
