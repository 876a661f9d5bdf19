"""Set-up, against stand-ins for apt, sudo and conda that record what they are asked."""

import hashlib
import lzma
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from common import places
from common.errors import UsageError
from driver.setup import apt, catalog, conda, fetch, mirror, python, system

PARCEL = catalog.headers("6.4.3")
THING = system.Package("thing", "thing=2", program="hipsweep-thing")
SHELL = system.Package("dash", "dash", program="sh")
# It offers hip-devel 6.3.3, and any program.
CONDA = """
case "$*" in *hip-devel==6.3.3|*hip-devel) ;; *hip-devel*) echo "it does not exist"; exit 1;; esac
mkdir -p "$4/conda-meta"; touch "$4/conda-meta/hip-devel-6.3.3-h1_2.json"
"""


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Puts shell scripts first on PATH. `tools.calls()` lists the calls that they had."""
    folder, log = tmp_path / "bin", tmp_path / "calls"
    folder.mkdir()
    log.touch()
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("HIPSWEEP_DEPS", str(tmp_path / "my deps"))
    for variable in (mirror.VARIABLE, mirror.SNAPSHOT_VARIABLE):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(apt, "debian_release", lambda: "bookworm")
    monkeypatch.setattr(conda, "manager", lambda: next(folder.glob("conda"), None))

    def add(name, body=""):
        (folder / name).write_text(f'#!/bin/sh\necho "{name} $*" >>"{log}"\n{body}\n')
        (folder / name).chmod(0o755)

    add.calls = lambda: log.read_text().splitlines()
    add.folder = folder
    for name in ("apt-get", "dpkg", "sudo"):
        add(name, "exit 1")
    return add


@pytest.fixture
def archive(tools, deb, tmp_path, monkeypatch):
    """A Debian mirror on which HIP 6.4.3 has passed from forky to trixie."""
    for suite, version in (("forky", "7.0.0-1"), ("sid", "6.4.30-1"), ("trixie", "6.4.3-5")):
        (tmp_path / f"{suite}.deb").write_bytes(package := deb(f"{suite}.h"))
        fields = f"Package: libamdhip64-dev\nVersion: {version}\nFilename: {suite}.deb\n"
        fields += f"SHA256: {hashlib.sha256(package).hexdigest()}\n"
        index = tmp_path / f"dists/{suite}/main/binary-amd64/Packages.xz"
        index.parent.mkdir(parents=True)
        index.write_bytes(lzma.compress(f"Package: other\n\n{fields}".encode()))
    monkeypatch.setenv(mirror.VARIABLE, tmp_path.as_uri())
    return tmp_path


def test_nothing_runs_when_all_is_there(tools):
    system.ensure([SHELL])
    assert tools.calls() == []


@pytest.mark.parametrize("user", [0, 1000])
def test_only_what_is_missing_is_installed(tools, monkeypatch, capsys, user):
    monkeypatch.setattr(os, "geteuid", lambda: user)
    tools("conda")
    tools("sudo", '[ "$1" = --non-interactive ] && shift; exec "$@"')
    tools("apt-get", f'case "$*" in *" install "*) cp "$0" "{tools.folder}/hipsweep-thing";; esac')
    system.ensure([THING, SHELL])
    assert tools.calls()[-1].endswith("--no-install-recommends thing")
    assert any(call.startswith("sudo") for call in tools.calls()) == (user != 0)
    assert capsys.readouterr().err.endswith("apt-get: thing\n")


def test_without_rights_or_conda_it_names_both_mends(tools, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(UsageError, match="as root, run `apt-get install thing`, or put micromamba"):
        system.ensure([THING, SHELL])
    assert not any("apt-get" in call for call in tools.calls())


def test_without_rights_conda_forge_supplies_the_whole_kit_once(tools, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    tools("conda", CONDA)
    for _ in range(2):
        system.ensure([THING, SHELL])
    system.ensure([system.MPFR])
    created, extended = (call for call in tools.calls() if call.startswith("conda"))
    assert created.startswith("conda create") and created.endswith("conda-forge dash thing=2")
    assert extended.startswith("conda install") and extended.endswith(" mpfr")
    assert SHELL.found() == str(conda.prefix(system.CXX_KIT) / "bin/sh")


def test_an_old_meson_is_replaced_or_named(tools):
    tools("meson", "echo 0.61.2")
    with pytest.raises(UsageError, match="Meson 0.61.2 is too old"):
        system.ensure_recent_meson()
    tools("conda", CONDA)
    system.ensure_recent_meson()
    assert system.MESON.found().startswith(str(places.deps()))


def test_modules_are_looked_for_in_one_python(tools):
    for name, module in (("python3", "hipsweep_a"), ("python3.12", "hipsweep_b")):
        (tools.folder / module / module).mkdir(parents=True)
        tools(name, f'PYTHONPATH="{tools.folder / module}" exec "{sys.executable}" "$@"')
    first, second = (system.Package(name, module=name) for name in ("hipsweep_a", "hipsweep_b"))
    assert first.found() == str(tools.folder / "python3")
    assert second.found() == str(tools.folder / "python3.12")
    assert system.missing([first, second]) == [first, second]


def test_an_old_python_hands_over_to_a_newer(tools):
    start = (
        "import runpy, sys; sys.version_info = (3, 9); sys.argv.pop(0); runpy.run_path(sys.argv[0])"
    )
    newer = conda.prefix(python.KIT) / "bin/python3"
    newer.parent.mkdir(parents=True)
    (newer.parent.parent / "installed.txt").write_text(python.SPEC)
    tools("newer", f'exec "{sys.executable}" "$@"')
    newer.symlink_to(tools.folder / "newer")
    command = [sys.executable, "-c", start, places.ROOT / "hipsweep", "--version"]
    assert subprocess.check_output(command, text=True) == f"hipsweep {places.version()}\n"
    assert tools.calls()[-1] == f"newer {places.ROOT}/hipsweep --version"


def test_a_release_is_followed_to_its_new_suite_and_fetched_once(archive, capsys):
    with ThreadPoolExecutor() as pool:
        prefixes = list(pool.map(fetch.fetched, [PARCEL] * 4))
    assert {path.name for prefix in prefixes for path in prefix.iterdir()} == {"trixie.h"}
    assert capsys.readouterr().err.count("in Debian trixie") == 1
    assert PARCEL.versions() == {"libamdhip64-dev": "6.4.3-5"}


def test_apt_is_asked_for_the_very_version(tools, deb, tmp_path):
    (tmp_path / "p.deb").write_bytes(deb("thing.h"))
    cases = f'*indextargets*) echo file:/m;; *download*=6.4.3-5) cp "{tmp_path}/p.deb" .;;'
    tools("apt-get", f'case "$*" in {cases} esac')
    tools("apt-cache", "echo 'p | 7.0.0-1 | m'; echo 'p | 6.4.3-5 | m'")
    assert (fetch.fetched(PARCEL) / "thing.h").exists()


def test_a_release_that_is_gone_is_never_replaced(archive, tools):
    tools("conda", CONDA)
    with pytest.raises(
        UsageError, match="6.4.2 is not in Debian .* or conda-forge; give --hip the"
    ):
        fetch.fetched(catalog.headers("6.4.2"))
    assert fetch.fetched(catalog.headers("6.3.3")) == places.deps() / "hip-6.3.3"


def test_off_debian_a_default_gives_way_to_conda_forges_newest(tools, monkeypatch, capsys):
    monkeypatch.setattr(apt, "debian_release", lambda: None)
    with pytest.raises(
        UsageError, match="7.2.4 is missing; .* set HIPSWEEP_DEBIAN_MIRROR .* conda"
    ):
        catalog.latest(set_up=True)
    tools("conda", CONDA)
    assert catalog.latest(set_up=True) == "6.3.3"
    assert "the newest that could, 6.3.3, which is not triaged" in capsys.readouterr().err


@pytest.mark.parametrize("record", [None, '{"libamdhip64-dev": "7.0.0-1"}'])
def test_an_interrupted_fetch_or_another_version_does_not_count(archive, record):
    (PARCEL.folder / "usr").mkdir(parents=True)
    (PARCEL.folder / "usr/stale.h").touch()
    if record:
        (PARCEL.folder / "fetched.json").write_text(record)
    with pytest.raises(UsageError, match="not fetched"):
        fetch.present(PARCEL)
    assert {path.name for path in fetch.fetched(PARCEL).glob("*.h")} == {"trixie.h"}


def test_a_damaged_download_is_refused(archive, deb):
    (archive / "trixie.deb").write_bytes(deb("other.h"))
    with pytest.raises(UsageError, match="not what the index describes"):
        fetch.fetched(PARCEL)


def test_a_failed_fetch_gives_apts_reason(tools):
    tools("apt-get", '[ $1 = indextargets ] && exec echo file:/m; echo "E: No route" >&2; exit 100')
    with pytest.raises(UsageError, match=r"cannot fetch libamdhip64-dev \(No route\)"):
        catalog.latest(set_up=True)
    assert not list(places.deps().iterdir())


def test_doctor_says_what_is_missing_and_fetches_nothing(hipsweep, shared_deps, tmp_path):
    assert hipsweep("doctor").returncode == 0
    done = hipsweep("doctor", env={"HIPSWEEP_DEPS": str(tmp_path)})
    assert done.returncode == 2
    assert "not ready: " in done.stderr and "run `hipsweep setup`" in done.stderr
    assert not list(tmp_path.iterdir())
