"""Building in a copy of the project, in a folder with a space: what is rebuilt, and faults.

The host target's units need no retargeter, which keeps these quick.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from driver.build import ninja

HALF, OTHER = "generated/compare_half.module", "generated/math_pooled_aa0fd71b.module"


@pytest.fixture(scope="module")
def root(tmp_path_factory, copy_tree):
    """A copy without the promotion cells, which are half of the time that rendering takes."""
    copy = copy_tree(tmp_path_factory.mktemp("project") / "my hipsweep")
    (copy / "matrix/promote.toml").unlink()
    (copy / "matrix/workarounds.toml").unlink()  # some of which stand in for those
    return copy


@pytest.fixture(scope="module")
def build(hipsweep, root, shared_deps):
    def run(*targets):
        return hipsweep("build", "--target=host", *targets, root=root, env=shared_deps)

    done = run(HALF, OTHER)
    assert done.returncode == 0, done.stderr
    run.folder = Path(done.stdout.strip())
    return run


@contextlib.contextmanager
def edited(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(text)


def stamps(build):
    assert build(HALF, OTHER).returncode == 0
    return [(build.folder / module).stat().st_mtime_ns for module in (HALF, OTHER)]


def test_an_edit_rebuilds_only_the_unit_that_it_changes(build, root):
    before = stamps(build)
    with edited(root / "templates/units/unit.hip.j2", "{#", "{# A remark."):
        assert stamps(build) == before
    with edited(root / "matrix/math.toml", "tanh_approx", "tanh_absent"):
        after = stamps(build)
        built = json.loads((build.folder / OTHER).with_suffix(".built.json").read_text())
    assert after[0] == before[0] and after[1] != before[1]
    assert built["cells"]["math/htanh_absent/half/x1"]["status"] == "unsupported"


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("matrix/math.toml", "[[math]]", "[[math]", "math.toml"),
        ("templates/units/unit.hip.j2", "unit.name", "unit.nmae", "nmae"),
        ("templates/units/unit.hip.j2", "using namespace", "usign namespace", "compare_half.hip"),
        ("templates/units/value_cell.j2", "return {{", "retrun {{", "control does not compile"),
    ],
)
def test_a_typo_is_refused_in_one_line(build, root, refused, file, old, new, said):
    with edited(root / file, old, new):
        refused(build(HALF), said)


def test_a_killed_build_is_finished_by_two_commands_at_once(build, root, shared_deps, tmp_path):
    (build.folder / HALF).unlink(missing_ok=True)
    command = [sys.executable, root / "hipsweep", "build", "--target=host", HALF]
    environment = os.environ | shared_deps | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, process_group=0) as first:
        while not list(tmp_path.glob("*/compare_half.hip")):
            assert first.poll() is None
            time.sleep(0.02)
        os.killpg(first.pid, signal.SIGKILL)
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(build, [HALF, HALF]))
    assert [done.returncode for done in both] == [0, 0]
    assert (build.folder / HALF).exists()


def test_an_installed_copy_works_from_any_folder(build, shared_deps, tmp_path):
    install = ["meson", "install", "-C", build.folder, "--no-rebuild", "--destdir", tmp_path]
    subprocess.run(install, check=True, capture_output=True)
    link = tmp_path / "usr/local/bin/hipsweep"
    launcher = tmp_path / link.readlink().relative_to("/")
    (tmp_path / "link").symlink_to(launcher)
    done = subprocess.run(
        [tmp_path / "link", "build", "--target=host", HALF],
        cwd="/",
        env=os.environ | shared_deps | {"XDG_CACHE_HOME": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert list((tmp_path / "cache/hipsweep").glob(f"*/*/{HALF}"))
    assert not (launcher.parent / ".hipsweep").exists()


def test_a_failed_step_is_boiled_down_to_its_first_error():
    output = (
        "[1/9] Compiling a.o\nFAILED: a.o\nc++ -Werror: -c a.cpp\nIn file included from a.cpp:1:\n"
        "a.hpp:3:1: error: unknown type\n1 error generated.\nninja: build stopped\n"
    )
    assert ninja.cause(output) == "a.hpp:3:1: error: unknown type"
