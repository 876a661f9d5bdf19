"""Fixtures that compile the programs in programs/ with the default emu toolchain.

They ask the target for its commands, so that one retargeter serves every architecture.
"""

import argparse
import dataclasses
import functools
import subprocess
from pathlib import Path

import pytest

from driver.build.folder import open_checkout_build
from driver.cli.options import add_toolchain_options
from driver.toolchain.commands import Recipe
from driver.toolchain.targets.emu import TARGET as EMU

PROGRAMS = Path(__file__).parent / "programs"


def run_all(commands):
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def build():
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    build = open_checkout_build(parser.parse_args(["--target", "emu"]), needs_device=False)
    build.make(["emu-tools"])
    return build


@pytest.fixture(scope="session")
def program(build, tmp_path_factory):
    """`program(name, arch, *flags, retarget=(...))` is an executable. clang runs once for each."""

    @functools.cache
    def compiled(name, arch, flags):
        path = tmp_path_factory.mktemp("a program") / name
        toolchain = dataclasses.replace(build.toolchain, arch=arch)
        steps = EMU.program(
            toolchain, Recipe(build.directory, PROGRAMS / f"{name}.hip", path), flags
        )
        device, retargeting, host, link = steps
        run_all([device, host])
        return path, retargeting, link

    def linked(name, arch="gfx90a", *flags, retarget=()):
        path, retargeting, link = compiled(name, arch, flags)
        run_all([[*retargeting, *retarget], link])
        return path

    return linked


@pytest.fixture(scope="session")
def compile_module(build):
    """Makes a module, with OUTPUT.bc, OUTPUT.json and OUTPUT.ll beside it."""

    def made(source, path, flags=(), retarget=()):
        recipe = EMU.module(build.toolchain, Recipe(build.directory, source, path), flags)
        retargeting, link = recipe.retarget
        run_all([*recipe.compile, [*retargeting, *retarget, "--dump-ir", f"{path}.ll"], link])
        return path

    return made


@pytest.fixture(scope="session")
def module(compile_module, tmp_path_factory):
    path = tmp_path_factory.mktemp("a module") / "kernels"
    return compile_module(PROGRAMS / "module.hip", path, retarget=["--cpu", "x86-64-v3"])
