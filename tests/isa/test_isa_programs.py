"""Whole programs on the simulator: emu's self-checking ones, compiled by AMD's back end."""

from pathlib import Path

import pytest

from tests.emu.test_programs import PROGRAMS, assert_all_hold, run

OWN = Path(__file__).parent / "programs"
BUILDS = [
    ("semantics", "gfx90a"),
    ("flushing", "gfx90a", "-fgpu-flush-denormals-to-zero"),
    ("intrinsics", "gfx90a"),
    ("intrinsics", "gfx1100", "-O0"),
    ("fp8", "gfx942"),
    ("fp8", "gfx1200"),
    ("fp8", "gfx1201"),
    ("microscaling", "gfx950"),
    ("ordinary", "gfx90a", "-O0"),
    ("ordinary", "gfx1030"),
    ("ordinary", "gfx11-generic"),
    ("ordinary", "gfx1201"),
    ("ordinary", "gfx1250"),
    ("cooperation", "gfx950"),
    ("cooperation", "gfx10-3-generic"),
    ("cooperation", "gfx1100"),
    ("interleaving", "gfx942"),
]
MAIN = """#include <hip/hip_runtime.h>
#include <cstdio>
#include "twice.hpp"
__global__ void add(float* x) { *x += ADDEND; }
int main(int, char** words) {
  float* x = nullptr;
  (void)hipMallocManaged(&x, sizeof *x);
  *x = 0x1p-140f;
  add<<<1, 1>>>(x);
  twice(x);
  std::printf("%08X %s %s\\n", __builtin_bit_cast(unsigned, *x), words[1], words[2]);
}
"""
TWICE = """#include <hip/hip_runtime.h>
__global__ void doubled(float* x) { *x += *x; }
void twice(float* x) { doubled<<<1, 1>>>(x); }
"""


@pytest.mark.parametrize("case", BUILDS, ids="-".join)
def test_every_claim_holds(program, case, monkeypatch):
    name, *options = case
    # The others make infinities or races on purpose.
    monkeypatch.setenv("HIPSWEEP_CHECK", "1" if name in ("ordinary", "cooperation") else "0")
    assert_all_hold(run(program(PROGRAMS / f"{name}.hip", *options, "-DON_ISA")))


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100", "gfx1201"])
def test_ordinary_code_under_fast_math_is_modelled(program, arch, monkeypatch):
    monkeypatch.setenv("HIPSWEEP_CHECK", "1")
    assert_all_hold(run(program(OWN / "reached.hip", arch, "-ffast-math")))


@pytest.mark.parametrize("arch", ["gfx950", "gfx1100", "gfx1201"])
def test_a_tuned_matrix_product_is_right(program, arch, monkeypatch):
    monkeypatch.setenv("HIPSWEEP_CHECK", "1")
    assert_all_hold(run(program(OWN / "tuned_product.hip", arch)))


def test_clang_folds_an_offset_into_a_load_whose_shared_address_it_also_moves(program):
    source = OWN / "tuned_product.hip"
    assert "of shared memory [bad-address]" in run(program(source, "gfx90a")).stderr
    assert_all_hold(run(program(source, "gfx90a", "-DPINNED")))


def test_clang_sinks_a_scaled_mfma_and_its_scale_into_a_branch(program):
    source = OWN / "sunk_mfma.hip"
    assert float(run(program(source, "gfx950")).stdout) != 128
    assert run(program(source, "gfx950", "-DPINNED")).stdout == "128\n"


def test_clang_negates_the_addend_of_fp8_by_a_bit_that_gfx1201_ignores(program):
    source = OWN / "negated_fp8_addend.hip"
    assert run(program(source, "gfx1201")).stdout == "17\n"
    assert run(program(source, "gfx1201", "-DPINNED")).stdout == "15\n"


@pytest.mark.parametrize(("arch", "other_half"), [("gfx942", "0000"), ("gfx942:sramecc-", "1234")])
def test_a_load_of_one_half_clears_the_other_only_with_ecc(program, arch, other_half):
    assert run(program(OWN / "half_load.hip", arch)).stdout == f"{other_half}ABCD\n"


def test_gfx1250_reaches_registers_in_further_banks(program, monkeypatch):
    monkeypatch.setenv("HIPSWEEP_CHECK", "1")
    done = run(program(OWN / "many_registers.hip", "gfx1250"))
    assert (done.returncode, done.stdout) == (0, "3 banks, 0 wrong\n"), done.stderr


def test_a_kernel_whose_blocks_form_clusters_is_refused(program, tmp_path):
    source = tmp_path / "clusters.hip"
    source.write_text(
        "#include <hip/hip_runtime.h>\n"
        "__global__ __attribute__((cluster_dims(2, 1, 1))) void paired() {}\n"
        "int main() { paired<<<4, 1>>>(); return hipGetLastError(); }\n"
    )
    done = run(program(source, "gfx1250"))
    assert done.returncode != 0 and "blocks form clusters" in done.stderr


def test_clang_folds_dpp_into_the_wrong_operand_of_a_reversed_subtraction(program):
    """LLVM's pull request 216835 mends this. Lane 0 should give 1000 - 20, and lane 1 3000 - 10."""
    source = OWN / "reversed_dpp.hip"
    assert run(program(source, "gfx942")).stdout == "2990 980\n"
    apart = ("-Xarch_device", "-mllvm=-amdgpu-dpp-combine=false")
    assert run(program(source, "gfx942", *apart)).stdout == "980 2990\n"


def test_exec_reports_a_failed_device_assertion(hipsweep):
    done = hipsweep("exec", PROGRAMS / "failing_assert.hip", "--target=isa")
    assert (done.returncode, done.stdout) == (134, "before\n")
    assert "`threadIdx.x % 100 != forbidden' failed." in done.stderr


@pytest.mark.parametrize("target", ["isa", "emu"])
def test_exec_takes_several_files_and_any_flag(hipsweep, tmp_path, target):
    """Fast math makes the host flush subnormals, and the device must keep them all the same."""
    (tmp_path / "own headers").mkdir()
    files = {"main.hip": MAIN, "twice.cpp": TWICE, "own headers/twice.hpp": "void twice(float*);\n"}
    for name, text in files.items():
        Path(tmp_path, name).write_text(text)
    options = ["-I", "own headers", "-DADDEND=0x1p-141f", "-ffast-math", "--flags", "-O1"]
    words = ["main.hip", "twice.cpp", "a", *options, "--target", target, "--", "-b.hip"]
    done = hipsweep("exec", *words, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "00000600 a -b.hip\n"), done.stderr


def test_exec_links_device_code_across_files_and_reports_each_that_fails(hipsweep, tmp_path):
    sources = {
        "main.hip": "__device__ int twice(int);\n__global__ void k(int* p) { *p = twice(21); }\n"
        "int main() { int* p; (void)hipMallocManaged(&p, 4); k<<<1, 1>>>(p);\n"
        "  (void)hipDeviceSynchronize(); return *p; }",
        "twice.hip": "__device__ int twice(int a) { return 2 * a; }",
    }
    for name, text in sources.items():
        Path(tmp_path, name).write_text(f"#include <hip/hip_runtime.h>\n{text}\n")
    words = ["exec", *sources, "--target=isa", "-fgpu-rdc", "-Werror", "-lm"]
    assert hipsweep(*words, cwd=tmp_path).returncode == 42
    done = hipsweep(*words, "-Dtwice=1", cwd=tmp_path)
    assert done.returncode == 2 and all(f"{name}:2:" in done.stderr for name in sources)
