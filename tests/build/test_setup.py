"""Set-up, against stand-ins for apt-get and sudo that record what they are asked."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from common.errors import UsageError
from toolchain import fetch, system

PARCEL = fetch.Parcel("parcel", "forky", ("libthing-dev",), expected="6.4.3")
ABSENT = [system.Package("thing", program="hipsweep-thing"), system.Package("dash", program="sh")]


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Puts shell scripts first on PATH. `tools.calls()` lists the calls that they had."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("HIPSWEEP_DEPS", str(tmp_path / "my deps"))
    monkeypatch.setattr(system, "debian_release", lambda: "bookworm")

    def add(name, body=""):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"{log}"\n{body}\n')
        (folder / name).chmod(0o755)

    add.calls = lambda: log.read_text().splitlines()
    add.folder = folder
    for name in ("apt-get", "dpkg", "sudo"):
        add(name, "exit 1")
    return add


@pytest.fixture
def archive(tools, tmp_path):
    """An apt-get that serves one real package, of a newer version than is expected."""
    (tmp_path / "p/DEBIAN").mkdir(parents=True)
    (tmp_path / "p/thing.h").touch()
    fields = "Package: libthing-dev\nVersion: 7.0.0-1\nArchitecture: all\n"
    (tmp_path / "p/DEBIAN/control").write_text(fields + "Maintainer: m\nDescription: d\n")
    subprocess.run(["dpkg-deb", "-b", tmp_path / "p", tmp_path / "p.deb"], check=True)
    cases = f'*indextargets*) echo file:/mirror;; *download*) cp "{tmp_path}/p.deb" .;;'
    tools("apt-get", f'case "$*" in {cases} esac')
    return tools


def test_nothing_runs_when_all_is_there(tools):
    system.ensure(ABSENT[1:])
    assert tools.calls() == []


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed(tools, monkeypatch, capsys, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    tools("sudo", '[ "$1" = --non-interactive ] && shift; exec "$@"')
    tools("apt-get", f'case "$*" in *" install "*) cp "$0" "{tools.folder}/hipsweep-thing";; esac')
    system.ensure(ABSENT)
    assert tools.calls()[-1].endswith("--no-install-recommends thing")
    assert any(call.startswith("sudo") for call in tools.calls()) == (user != 0)
    assert capsys.readouterr().err.endswith("apt-get: thing\n")


def test_without_rights_it_names_the_command(tools, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(UsageError, match="as root, run: apt-get install thing$"):
        system.ensure(ABSENT)
    assert not any("apt-get" in call for call in tools.calls())


def test_elsewhere_it_names_what_is_missing(tools, monkeypatch):
    monkeypatch.setattr(system, "debian_release", lambda: None)
    with pytest.raises(UsageError, match="missing: thing "):
        system.ensure(ABSENT)
    with pytest.raises(UsageError, match="missing: libthing-dev "):
        fetch.fetched(PARCEL)
    assert tools.calls() == []


def test_two_at_once_fetch_once_and_record_the_real_version(archive, capsys):
    with ThreadPoolExecutor() as pool:
        folders = list(pool.map(fetch.fetched, [PARCEL] * 4))
    assert all((folder / "thing.h").exists() for folder in folders)
    assert sum(" download " in call for call in archive.calls()) == 1
    assert PARCEL.versions() == {"libthing-dev": "7.0.0-1"}
    assert "now has libthing-dev 7.0.0-1, not 6.4.3" in capsys.readouterr().err


def test_an_interrupted_fetch_does_not_count(archive):
    PARCEL.folder.mkdir(parents=True)
    (PARCEL.folder / "half-written.h").touch()
    with pytest.raises(UsageError, match="not fetched"):
        fetch.present(PARCEL)
    assert {path.name for path in fetch.fetched(PARCEL).glob("*.h")} == {"thing.h"}


def test_a_failed_fetch_gives_apts_reason(tools):
    tools("apt-get", '[ $1 = indextargets ] && exec echo file:/m; echo "E: No route" >&2; exit 100')
    with pytest.raises(UsageError, match=r"cannot fetch libthing-dev \(No route\)"):
        fetch.fetched(PARCEL)
    assert PARCEL.versions() == {}


def test_doctor_says_what_is_missing_and_fetches_nothing(hipsweep, shared_deps, tmp_path):
    assert hipsweep("doctor", "--target=emu").returncode == 0
    done = hipsweep("doctor", "--target=emu", env={"HIPSWEEP_DEPS": str(tmp_path)})
    assert done.returncode == 2
    assert "not ready: hip-6.4.3 is not fetched" in done.stderr
    assert not list(tmp_path.iterdir())
