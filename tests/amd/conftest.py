"""The real amd build of a few cells, and a mock of the HIP runtime that simulates its code."""

import json
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from common import places
from driver.records import files
from driver.toolchain.targets import isa

HERE = Path(__file__).resolve().parent
CELLS = ("*/mock_*", "--matrix", str(HERE / "cells.toml"))


@dataclass(frozen=True)
class Mock:
    library: Path
    options: tuple[str, ...]  # choose the amd toolchain whose ROCm holds the library
    env: dict[str, str]  # gives the launcher one gfx90a
    simulated: dict[str, dict]  # the cells' records


@pytest.fixture(scope="session")
def mock(hipsweep, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("mock")
    ran = hipsweep("run", *CELLS, "--out", scratch / "simulated.jsonl")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    simulator = Path(hipsweep("build", isa.RUNTIME, "--target=isa").stdout.strip())
    toolchain = json.loads((simulator / "toolchain.json").read_text())

    # It keeps its place, so that a later session finds the amd build made.
    rocm = places.builds() / "mock-rocm"
    shutil.rmtree(rocm, ignore_errors=True)
    (rocm / "lib").mkdir(parents=True)
    (rocm / "include").symlink_to(Path(toolchain["hip_root"], "include"))
    link = [toolchain["cxx"], "-std=c++20", "-shared", "-fPIC", "-o"]
    library = rocm / "lib/libamdhip64.so"
    # The simulator has the mock's own name, so the mock links to a copy that has another.
    runtime = rocm / "lib/libsimulator.so"
    original = (simulator / isa.RUNTIME).resolve()
    renamed = runtime.name.encode().ljust(len(original.name), b"\0")
    runtime.write_bytes(original.read_bytes().replace(original.name.encode(), renamed))
    inputs = [HERE / "mock_runtime.cpp", runtime, f"-Wl,-rpath,{runtime.parent}"]
    subprocess.run([*link, library, *inputs], check=True)

    node = scratch / "sys/class/kfd/kfd/topology/nodes/1"
    node.mkdir(parents=True)
    (node / "properties").write_text("gfx_target_version 90010\n")
    (scratch / "dev").mkdir()
    (scratch / "dev/kfd").touch()
    return Mock(
        library,
        (*CELLS[1:], "--target=amd", "--arch=gfx90a", f"--hip={rocm}"),
        {"HIPSWEEP_SYSROOT": str(scratch)},
        files.read(scratch / "simulated.jsonl").records,
    )


@pytest.fixture(scope="session")
def archive(hipsweep, mock, tmp_path_factory):
    path = tmp_path_factory.mktemp("pack") / "amd.tar"
    done = hipsweep("pack", CELLS[0], *mock.options, "--out", path)
    assert done.returncode == 0, done.stderr
    return path


class Bundle:
    """An unpacked bundle, whose record of its toolchain a test may change."""

    def __init__(self, hipsweep, mock, folder):
        self._hipsweep, self._env = hipsweep, mock.env
        self.root, self.out = folder / "hipsweep-bundle", folder / "out.jsonl"
        self.build = self.root / places.BUNDLED_BUILD.name

    def claim(self, **facts):
        record = self.build / "toolchain.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | facts))

    def run(self, *arguments, **env):
        return self._hipsweep(
            "run", *arguments, "--out", self.out, root=self.root, env=self._env | env
        )

    def records(self):
        return files.read_unfinished(self.out).records


@pytest.fixture
def bundle(hipsweep, mock, archive, tmp_path):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path)
    return Bundle(hipsweep, mock, tmp_path)
