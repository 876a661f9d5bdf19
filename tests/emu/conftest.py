"""Fixtures that compile the programs in programs/ with the default emu toolchain.

They call toolchain/emu.py directly, so that one retargeter serves every architecture.
"""

import argparse
import dataclasses
import functools
import subprocess
from pathlib import Path

import pytest

from cli.build import open_checkout_build
from cli.options import add_toolchain_options
from toolchain import emu

PROGRAMS = Path(__file__).parent / "programs"


def run_all(commands):
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def tools():
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    build = open_checkout_build(parser.parse_args(["--target", "emu"]), needs_device=False)
    build.make(["emu-tools"])
    return emu.Tools(
        compiler=build.toolchain.cxx,
        hip_include=Path(build.toolchain.hip_root) / "include",
        device_libs=Path(build.toolchain.device_libs),
        arch=build.toolchain.arch,
        retargeter=build.directory / "src/emu/hipsweep-retarget",
        runtime=build.directory / "src/emu/libhipsweep-emu.a",
    )


@pytest.fixture(scope="session")
def program(tools, tmp_path_factory):
    """`program(name, arch, *flags, retarget=(...))` is an executable. clang runs once for each."""

    @functools.cache
    def compiled(name, arch, flags):
        path = tmp_path_factory.mktemp("a program") / name
        source, for_arch = PROGRAMS / f"{name}.hip", dataclasses.replace(tools, arch=arch)
        steps = functools.partial(emu.program_commands, for_arch, source, path, flags)
        device, _, host, _ = steps()
        run_all([device, host])
        return path, steps

    def build(name, arch="gfx90a", *flags, retarget=()):
        path, steps = compiled(name, arch, flags)
        _, retargeting, _, link = steps(retarget)
        run_all([retargeting, link])
        return path

    return build


@pytest.fixture(scope="session")
def module(tools, tmp_path_factory):
    """programs/module.hip as a module, with OUTPUT.bc, OUTPUT.json and OUTPUT.ll beside it."""
    path = tmp_path_factory.mktemp("a module") / "kernels"
    dump = ["--cpu", "x86-64-v3", "--dump-ir", f"{path}.ll"]
    report = Path(f"{path}.json")
    run_all(emu.module_commands(tools, PROGRAMS / "module.hip", path, (), report, dump))
    return path
