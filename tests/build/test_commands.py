"""`pack` and `exec`, on the default build."""

import shutil
import subprocess
import sys

import pytest

CELL = "arith/__hadd/half.half/x1"


@pytest.fixture(scope="module")
def bundle(hipsweep, tmp_path_factory):
    """Runs an unpacked bundle with nothing on PATH, and a Python without site packages."""
    folder = tmp_path_factory.mktemp("a bundle")
    packed = hipsweep("pack", "arith/__hadd/half.*", "--out", folder / "b.tar.gz")
    assert packed.returncode == 0, packed.stderr
    shutil.unpack_archive(folder / "b.tar.gz", folder / "un packed")
    launcher = folder / "un packed/hipsweep-bundle/hipsweep"

    def run(*arguments, **variables):
        command = [sys.executable, "-S", launcher, *arguments]
        environment = {"PATH": "", **variables}
        return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)

    run.folder = launcher.parent
    return run


def test_a_bundle_runs_and_evaluates_with_no_tools(bundle):
    done = bundle("run")
    assert done.returncode == 0, done.stderr
    assert bundle("eval", CELL, "1.0", "2.0").stdout == "0x4200 0x4200 ok\n"


def test_a_bundle_holds_only_the_cells_that_were_packed(bundle, refused):
    listed = bundle("list").stdout.split()
    assert CELL in listed and all(cell.startswith("arith/__hadd/half.") for cell in listed)
    refused(bundle("run", "math"), "no cell matches")


def test_a_bundle_for_quick_has_no_fast_kernels(bundle, hipsweep, tmp_path):
    """Not even those of an earlier build, which it has not brought up to date."""
    assert list(bundle.folder.glob("bundle/generated/*.fast/*.module"))
    assert hipsweep("pack", CELL, "--level=quick", "--out", tmp_path / "b.tar").returncode == 0
    shutil.unpack_archive(tmp_path / "b.tar", tmp_path)
    assert [path.suffix for path in tmp_path.glob("*/bundle/generated/*.[mf]*")] == [".module"]


def test_a_bundle_refuses_what_needs_a_compiler(bundle, refused):
    refused(bundle("run", "--hip", "5.7.1"), "not packed with --hip 5.7.1")
    refused(bundle("test"), "a bundle compiles nothing")


def test_a_bundle_for_another_gpu_is_refused_at_once(bundle, refused, tmp_path):
    node = tmp_path / "sys/class/kfd/kfd/topology/nodes/1"
    for folder in (node, tmp_path / "dev/kfd"):
        folder.mkdir(parents=True)
    (node / "properties").write_text("gfx_target_version 120001\n")
    record = bundle.folder / "bundle/toolchain.json"
    packed = record.read_text()
    record.write_text(packed.replace('"isa"', '"amd"'))
    done = bundle("run", HIPSWEEP_SYSROOT=str(tmp_path))
    record.write_text(packed)
    refused(done, "cannot run code for gfx942; pack a bundle with --arch gfx1201")


def test_exec_passes_arguments_and_status(hipsweep, tmp_path):
    source = tmp_path / "my program.hip"
    source.write_text(
        "#include <hip/hip_runtime.h>\n"
        '__global__ void greet() { printf("device\\n"); }\n'
        "int main(int count, char**) { greet<<<1, 1>>>(); return hipDeviceSynchronize() + count; }"
    )
    done = hipsweep("exec", source, "a", "b")
    assert (done.returncode, done.stdout) == (3, "device\n")


def test_exec_shows_the_compilers_errors(hipsweep, tmp_path):
    (tmp_path / "bad.hip").write_text("int main() { return typo; }")
    done = hipsweep("exec", tmp_path / "bad.hip")
    assert done.returncode == 2
    assert "bad.hip:1:" in done.stderr and done.stderr.endswith("does not compile for isa\n")
