"""The amd runner finds whichever HIP runtime is there, and stops at code that the GPU refuses."""

import ctypes.util
import shutil
import subprocess
from pathlib import Path

import pytest

from driver.records import files, hunts
from tests.run.samples import refusal

VALUE = "arith/mock_add/uint.uint/x1"
ATOMIC = "atomic/mock_Add/uint/x1/pinned"

without_rocm = pytest.mark.skipif(
    any(Path("/opt/rocm/lib").glob("libamdhip64.so*"))
    or bool(ctypes.util.find_library("amdhip64")),
    reason="a real HIP runtime would be found",
)


def test_a_checkout_runs_on_the_runtime_of_its_rocm(hipsweep, mock, tmp_path):
    out = tmp_path / "out.jsonl"
    done = hipsweep("run", VALUE, ATOMIC, *mock.options, "--out", out, env=mock.env)
    assert done.returncode == 0, done.stdout + done.stderr
    run = files.read(out)
    assert (run.header["target"], run.header["device"]) == ("amd", "Mock 7")
    for cell in (VALUE, ATOMIC):
        record, simulated = run.records[cell], mock.simulated[cell]
        assert (record["verdict"], record["checked"]) == ("pass", simulated["checked"])


def test_the_runner_links_no_runtime(bundle):
    runner = bundle.build / "src/runner/hipsweep-runner"
    needed = subprocess.check_output(["ldd", runner], text=True)
    assert "libc.so" in needed and "amdhip" not in needed


@pytest.mark.parametrize(
    ("major", "variable", "folder"),
    [
        (5, "ROCM_PATH", "."),
        (6, "ROCM_PATH", "."),
        pytest.param(7, "LD_LIBRARY_PATH", "lib", marks=without_rocm),
    ],
)
def test_a_bundle_runs_on_each_major_release(bundle, mock, tmp_path, major, variable, folder):
    bundle.claim(runtime_dir=str(tmp_path / "on another machine"))
    (tmp_path / "lib").mkdir()
    shutil.copy(mock.library, tmp_path / f"lib/libamdhip64.so.{major}")
    env = {"ROCM_PATH": "", variable: str(tmp_path / folder)}
    assert "it is a gfx90a:sramecc+:xnack-," in refusal(bundle.run(MOCK_REFUSES="module", **env))
    done = bundle.run(ATOMIC, **env)
    assert done.returncode == 0, done.stdout + done.stderr
    assert files.read(bundle.out).header["device"] == f"Mock {major}"


@without_rocm
def test_with_no_runtime_one_line_says_why(bundle, tmp_path):
    bundle.claim(runtime_dir="")
    line = refusal(bundle.run(ROCM_PATH=str(tmp_path)))
    assert f"no libamdhip64.so in {tmp_path}/lib" in line and "ROCM_PATH" in line
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libamdhip64.so.6").write_text("not a library")
    assert f"does not load ({tmp_path}/lib/" in refusal(bundle.run(ROCM_PATH=str(tmp_path)))
    assert not bundle.out.exists()


def test_a_runtime_that_sees_no_gpu_is_named(bundle):
    line = refusal(bundle.run(MOCK_DEVICES="0"))
    assert "HIP 7.1" in line and "no ROCm-capable device" in line


@pytest.mark.parametrize(
    ("actual", "built", "words"),
    [
        ("gfx1100", "gfx90a", ["is a gfx1100", "built for gfx90a;", "--arch gfx1100"]),
        ("gfx90a:xnack-", "gfx90a:xnack+", ["built for gfx90a:xnack+;", "--arch gfx90a,"]),
        ("gfx90a:xnack-", "gfx942,gfx90a", ["HIP 7.1", "code-object version", "--hip"]),
        ("", "gfx90a", ["for gfx90a", "check that --arch"]),
    ],
)
def test_refused_code_ends_the_run_with_its_cause(bundle, actual, built, words):
    bundle.claim(arch=built)
    line = refusal(bundle.run(MOCK_REFUSES="module", MOCK_ARCH=actual))
    assert all(word in line for word in ["Mock 7", *words]), line
    assert not bundle.out.exists()


def test_results_before_a_refused_unit_are_kept_and_resumed(bundle):
    assert "refuses the code" in refusal(bundle.run(VALUE, ATOMIC, MOCK_REFUSES="atomic_own"))
    first = bundle.records()
    assert {cell: record["verdict"] for cell, record in first.items()} == {VALUE: "pass"}
    assert bundle.run(VALUE, ATOMIC, "--resume").returncode == 0
    assert bundle.records()[VALUE] == first[VALUE]
    assert bundle.records()[ATOMIC]["verdict"] == "pass"


def test_refused_code_fails_under_meson_test(hipsweep, mock):
    done = hipsweep("test", VALUE, *mock.options, env=mock.env | {"MOCK_REFUSES": "module"})
    assert done.returncode == 1 and "Mock 7 refuses" in done.stdout


def test_programs_share_the_one_runner_with_the_other_cells(hipsweep, mock, tmp_path):
    out, programs = tmp_path / "out.jsonl", "program/perm_loses_the_sign/*"
    done = hipsweep("run", VALUE, programs, *mock.options, "--out", out, env=mock.env)
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = [record["verdict"] for _, record in sorted(files.read(out).records.items())]
    assert verdicts == ["pass", "fail", "pass"]  # the last is the program's remedy


def test_a_bundle_hunts_on_the_runtime_with_the_matrix_that_it_holds(hipsweep, mock, bundle):
    options = [it.replace("cells.toml", "gone.toml") for it in mock.options[:2]]
    bundle.claim(options=options)
    env = mock.env | {"LD_LIBRARY_PATH": str(mock.library.parent)}
    words = ["hunt", "--programs=30", "--jobs=1", "--out", bundle.out.parent / "hunt"]
    done = hipsweep(*words, root=bundle.root, env=env)
    assert done.returncode in (0, 1), done.stderr
    hunt = files.read(bundle.out.parent / "hunt/gfx90a.jsonl")
    assert hunt.header["target"] == "amd"
    assert hunt.records[hunts.ALL]["programs"]["outcomes"]["right"] > 20
