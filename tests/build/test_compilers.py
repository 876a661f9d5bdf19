"""A clang that is named by its version, against a stand-in for conda."""

import os
from pathlib import Path

import pytest

from common.errors import UsageError
from driver.setup import conda, system
from driver.toolchain import compilers

CONDA = """#!/bin/sh
echo "$*" >>"$0.calls"
mkdir -p "$4/bin"; touch "$4/bin/clang++"; echo --sysroot=x >"$4/bin/x86_64-clang++.cfg"
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on PATH that may have a clang 23."""
    (tmp_path / "conda").write_text(CONDA)
    (tmp_path / "conda").chmod(0o755)
    monkeypatch.setenv("HIPSWEEP_DEPS", str(tmp_path / "deps"))
    others = [it for it in os.get_exec_path() if not Path(it, "clang++-23").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path), *others]))
    monkeypatch.setattr(conda, "manager", lambda: tmp_path / "conda")
    monkeypatch.setattr(system, "ensure", lambda packages: None)
    return tmp_path


def test_clang_23_is_fetched_once_and_leaves_no_code_to_another_llvm(programs):
    with pytest.raises(UsageError, match="clang-23 is not fetched"):
        compilers.find("23", set_up=False)
    cxx = Path(compilers.find("23", set_up=True))
    assert compilers.find("clang++-23", set_up=True) == str(cxx) and cxx.exists()
    (call,) = (programs / "conda.calls").read_text().splitlines()
    assert " clangxx=23 " in call
    assert cxx.with_name("lld").is_symlink() and cxx.with_name("clang-offload-bundler").is_symlink()
    settings = cxx.with_name("x86_64-clang++.cfg").read_text()
    assert settings.split() == ["--sysroot=x", "--no-offload-new-driver"]


def test_one_on_path_is_not_fetched(programs):
    (programs / "clang++-23").touch(0o755)
    assert compilers.find("23", set_up=True) == str(programs / "clang++-23")
    assert not (programs / "conda.calls").exists()


def test_an_unknown_version_gets_the_list(programs):
    with pytest.raises(UsageError, match="a version of clang to fetch: 19, 22, 23, 24"):
        compilers.find("99", set_up=True)
