"""Each shape is found in its cause's own program, and not in that program's remedy."""

# ruff: noqa: E501 (a mark must stay on its line)

from collections import defaultdict

import pytest

from driver.findings import known
from driver.findings.causes import Lookup
from driver.scan import shapes
from generator import specification
from generator.programs import source
from generator.programs.vocabulary import Vocabulary

KNOWN = known.load()
MATRIX = {
    "matrix.hip": """\
template <class T, int kLanes>
using Vector = T __attribute__((ext_vector_type(kLanes)));
#ifdef __gfx950__
using Operand = Vector<int, 8>;
using Sum = Vector<float, 4>;
#define PRODUCT(m) __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(m, m, Sum{}, 0, 0, 0, n, 0, n)
#else
using Operand = Vector<_Float16, 16>;
using Sum = Vector<float, 8>;
#define PRODUCT(m) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(m, m, Sum{})
#endif
__global__ void some_lanes(const Operand* in, Sum* out, int n) {
  Sum sum = PRODUCT(in[threadIdx.x]);  // scaled-mfma-sinks-into-a-branch wmma-sinks-into-a-branch
  if (threadIdx.x & 1) out[threadIdx.x] = sum;
}
__global__ void all_or_none(const Operand* in, Sum* out, int n) {
  Sum sum = PRODUCT(in[threadIdx.x]);
  if (n & 1) out[threadIdx.x] = sum;
}
"""
}
# Each has the steps of a shape. All but the marked ones are compiled rightly.
NEAR = {
    "near.hip": """\
#include <hip/hip_fp16.h>
#include <hip/hip_bf16.h>
__global__ void dot(const __half2* a, const __half2* b, float* sum) {
  const float2 x = __half22float2(a[threadIdx.x]), y = __half22float2(b[threadIdx.x]);
  sum[threadIdx.x] = fmaf(x.x, y.x, fmaf(x.y, y.y, sum[threadIdx.x]));  // two-fmas-may-become-an-inexact-dot
}
__global__ void apart(const __half* a, float* sum, int n) {
  a += threadIdx.x;
  *sum = fmaf(a[0], a[n], fmaf(a[2 * n], a[3 * n], *sum));
}
__global__ void half_sum(const __hip_bfloat16* b, __half* h) {
  h[0] = __float2half(__bfloat162float(b[0]) + __bfloat162float(b[1]));  // bf16-sum-is-done-in-half
  h[1] = __float2half(__bfloat162float(b[2])) + __float2half(__bfloat162float(b[3]));
}
__global__ void scalar(int* out, int a, int b, unsigned long c) {
  out[0] = a >> 24 | b << 8;
  out[1] = ((unsigned long)(a & 0xFFFFFF) * (b & 0xFFFFFF) + c) >> 32;
}
__global__ void by_lane(unsigned long* v) {
  v += 3 * threadIdx.x;
  v[0] += (v[1] & 0xFFFFFF) * (v[2] & 0xFFFFFF);  // wide-mad-drops-its-masks
}
__global__ void choose(unsigned* v) {
  v += 3 * threadIdx.x;
  v[0] = (v[0] & v[1]) | (~v[0] & v[2]);
}
__global__ void stale(int* out, float x, float y, int p, int q) {
  const bool above = x > y;
  out[0] = above ? p : q;  // select-reads-a-stale-scc
  if (!above) out[1] = 7;
}
__global__ void relu(float* v) { v[threadIdx.x] = v[threadIdx.x] > 0.0f ? v[threadIdx.x] : 0.0f; }
"""
}


def test_each_shape_is_of_a_known_finding():
    assert {entry["id"] for entry in KNOWN.findings} >= shapes.ENTRIES


@pytest.mark.parametrize(
    ("arch", "level"), [("gfx950", "-O3"), ("gfx90a", "-O3"), ("gfx942", "-O0")]
)
def test_a_causes_program_is_found_and_no_remedy_is(hipsweep, project, remarks, arch, level):
    toolchain = {"platform": "amd", "arch": arch, "hip": "7.2.4", "compiler": "clang 22.1"}
    read = specification.load()
    cells, vocabulary = {it.id: it for it in read.cells}, Vocabulary(read.catalog, "amd", arch, 64)
    wanted = {}
    for name, (entry, cause) in Lookup(KNOWN, toolchain).in_force.items():
        if name in shapes.ENTRIES and shapes.reduced(entry):
            witness = entry["witness"]["cell"]
            wanted |= {witness: {cause.id}, f"{witness}/remedy": set()}
    programs = {it: cells[it].program(vocabulary) for it in wanted if it in cells}
    programs = {cell: program for cell, program in programs.items() if program.level == level}

    text, cell_at = source.preamble(programs.values(), "amd", is_bare=False), {}
    for number, (cell, program) in enumerate(programs.items()):
        first = text.count("\n") + 1
        text += source.kernel(program, f"kernel{number}", "amd")
        cell_at |= dict.fromkeys(range(first, text.count("\n") + 1), cell)
    words = ["--hip", "7.2.4", "--arch", arch, f"--flags={level}"]
    done = hipsweep("scan", "programs.hip", *words, cwd=project({"programs.hip": text}))
    found = defaultdict(set)
    for _, line, cause in remarks(done):
        found[cell_at[line]].add(cause)
    assert programs and {it: found[it] for it in programs} == {it: wanted[it] for it in programs}, (
        done.stderr
    )


def test_a_shape_counts_only_where_the_machine_code_has_the_fault(
    hipsweep, project, remarks, marks
):
    done = hipsweep("scan", "near.hip", "--hip", "7.2.4", "--arch", "gfx950", cwd=project(NEAR))
    assert remarks(done) == marks(NEAR), done.stderr


def test_a_matrix_instruction_that_sinks_into_a_branch_is_found(hipsweep, project, remarks, marks):
    words = ["--hip", "7.2.4", "--arch", "gfx950,gfx1100"]
    done = hipsweep("scan", "matrix.hip", *words, cwd=project(MATRIX))
    assert remarks(done) == marks(MATRIX), done.stderr
