"""Toolchains made from a folder of AMD's files, and the versions that are read from it."""

from dataclasses import replace
from pathlib import Path

import pytest

from common import releases
from driver.compile import module
from driver.setup import apt, catalog, system
from driver.toolchain import resolve, rocm, targets
from driver.toolchain.model import Request

HEADER = "".join(
    f"#define HIP_VERSION_{part} {number}\n"
    for part, number in (("MAJOR", 6), ("MINOR", 4), ("PATCH", 43482))
)
ROCM = {
    "lib/libamdhip64.so.7": "",
    "amdgcn/bitcode/ocml.bc": "bitcode of a later LLVM",
    ".info/version": "6.4.1-42\n",
    "llvm/bin/clang++": "#!/bin/sh\necho 'AMD clang version 20.0.0git'\n",
}


@pytest.fixture
def tree(tmp_path, shared_deps):
    def make(files):
        for name, content in {"include/hip/hip_version.h": HEADER, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
            (tmp_path / name).chmod(0o755)
        return tmp_path

    return make


def resolved(target="emu", **options):
    return resolve.resolve(Request(target, **options), set_up=False)


def test_an_installed_rocm_is_used_whole(tree, monkeypatch):
    root = tree(ROCM)
    monkeypatch.setenv("ROCM_PATH", str(root))
    toolchain = resolved("amd", arch="gfx942")
    assert (toolchain.hip, toolchain.compiler, toolchain.packages) == ("6.4.1", "clang 20.0.0", {})
    assert toolchain.device_libs == str(root / "amdgcn/bitcode")
    assert (toolchain.device_libs_version, toolchain.runtime_dir) == ("6.4.1", str(root / "lib"))
    assert resolve.host_compiler(toolchain) == toolchain.cxx
    assert targets.named("amd").needs(Request("amd")) == system.BUILD


def test_the_default_is_the_installed_rocm_and_else_the_latest(tree, monkeypatch):
    root = tree(ROCM)
    monkeypatch.setattr(rocm, "_USUAL_ROOTS", ())
    monkeypatch.setenv("ROCM_PATH", str(root))
    resolve.resolve(Request("emu"), set_up=True)
    toolchain = resolved()
    assert toolchain.options == ["--target", "emu", "--arch", "gfx942", "--hip", str(root)]
    # Our clang cannot read this tree's device libraries, so even emu takes the tree's.
    assert (toolchain.compiler, toolchain.device_libs_version) == ("clang 20.0.0", "6.4.1")
    monkeypatch.delenv("ROCM_PATH")
    latest = resolve.resolve(Request("emu"), set_up=True)
    assert latest == resolved(hip="latest", arch="gfx942")
    assert latest.options[-1] == latest.hip == latest.device_libs_version == "7.2.4"


@pytest.mark.parametrize(
    ("folder", "labels", "hip", "libs"),
    [
        ("amdgcn", {".info/version": "6.4.2-120"}, "6.4.2", "6.4.2"),
        ("lib/amdgcn", {"conda-meta/rocm-device-libs-6.4.1-h_0.json": ""}, "6.4.43482", "6.4.1"),
        ("lib/llvm-21/lib/clang/21/amdgcn", {}, "6.4.43482", "6.1.2"),
    ],
)
def test_emu_uses_a_trees_own_device_libraries(tree, monkeypatch, folder, labels, hip, libs):
    monkeypatch.setattr(apt, "version_of", lambda file: "6.1.2+dfsg-3")
    bitcode = Path(resolved().device_libs, "ocml.bc").read_bytes()
    root = tree({f"{folder}/bitcode/ocml.bc": bitcode, **labels})
    toolchain = resolved(hip=str(root))
    assert (toolchain.hip, toolchain.device_libs_version) == (hip, libs)
    assert toolchain.device_libs == str(root / folder / "bitcode")


def test_code_objects_are_of_the_oldest_version_unless_flags_say(shared_deps, tmp_path):
    def version(**changes):
        toolchain = replace(resolved(), target="amd", **changes)
        recipe = module.recipe(toolchain, tmp_path, Path("a.hip"), tmp_path, [])
        return [word[-1] for word in recipe.compile[0] if word.startswith("-mcode-object-version")]

    assert version() == ["4"]
    assert version(flags="-O1 -mcode-object-version=6") == ["6"]
    (tmp_path / "oclc_abi_version_500.bc").touch()
    assert version(device_libs=str(tmp_path)) == ["5"]


def test_each_release_gets_the_device_libraries_that_it_was_triaged_with():
    triaged = {hip: row.device_libs for hip, row in releases.RELEASES.items()}
    paired = {hip: catalog.device_libs(hip, catalog.clang_for(hip)) for hip in releases.RELEASES}
    assert {hip: parcel.version for hip, parcel in paired.items()} == triaged
