"""Compiles whole programs for the simulator."""

import argparse
import dataclasses
import subprocess

import pytest

from driver.build.folder import open_checkout_build
from driver.cli.options import add_toolchain_options
from driver.toolchain.commands import Recipe
from driver.toolchain.targets import isa


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """One build of the simulator serves every architecture."""
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    build = open_checkout_build(parser.parse_args(["--target=isa"]), needs_device=False)
    build.make([isa.RUNTIME])

    def compiled(source, arch, *flags):
        path = tmp_path_factory.mktemp("a program") / source.stem
        toolchain = dataclasses.replace(build.toolchain, arch=arch)
        (command,) = isa.TARGET.program(toolchain, Recipe(build.directory, source, path), flags)
        subprocess.run(command, check=True)
        return path

    return compiled
