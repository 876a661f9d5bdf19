"""`scan`, as a user runs it."""

import json
import re
from pathlib import Path

import pytest

KERNEL = """\
#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>
#include <hip/hip_fp8.h>
#include "mine.hpp"

__global__ void plain(__half* h, __hip_bfloat162* b, int* n, float* f, signed char* c) {
  n[0] = __half2int_rn(h[0]);  // half-to-integer-truncates
  n[1] = __half2int_rz(h[0]);
  h[1] = __hadd(h[0], h[2]);
  h[2] = __float2half(f[0] + f[1]);
  b[0] = __hgt2(b[1], b[2]);  // bf162-high-lane-always-true
  n[2] = b[1] < b[2];  // bf162-order-reads-low-lane-twice
  n[3] = max(h[0], 0);  // max-of-half-and-integer-is-int
  n[4] = max(n[0], 0);
  c[0] = static_cast<signed char>(h[0]);  // half-to-8-bits-does-not-clamp
  n[5] = c[1] / c[2];  // narrow-quotient-is-cut-back
  n[6] = n[1] / n[2];
  float4 ones(f[0]);  // vector-of-one-scalar-fills-one-lane
  __hip_bfloat16 rounded = n[0];  // int-to-bf16-is-lowered-through-float
  __hip_bfloat16 zero = 0;
  const float product = __fmul_rn(f[0], f[1]);
  f[2] = __fadd_rn(product, f[2]);  // rn-intrinsics-fuse
  f[3] = __fadd_rn(f[0], f[2]) + 1.0 / 3.0;
  n[7] = ROUND(h[3]);  // half-to-integer-truncates
#ifdef MORE
  h[4] = __int2half_rd(n[0]);  // integer-to-half-rounds-to-nearest
#endif
  n[8] = __ockl_clz_u8(n[0]);
}

template <class T>
__global__ void launched(T* p) { p[0] = p[1] <= p[2]; }  // half-le-negates-gt
template <class T>
__global__ void named(T* p, bool* r) { *r = p[1] >= p[2]; }  // half-le-negates-gt
template __global__ void named<__half>(__half*, bool*);
template <class T>
__global__ void only_floats(T* p) { p[0] = p[1] <= p[2]; }
template <class T>
__device__ bool never_used(T a) { return a <= a; }

template <__hip_saturation_t kHow>
__device__ int narrow(float2 x) { return __hip_cvt_float2_to_fp8x2(x, kHow, __HIP_E4M3_FNUZ); }
__device__ int wraps(float2 x) { return narrow<__HIP_NOSAT>(x); }
__device__ int clamps(float2 x) {
  constexpr auto kHow = __HIP_SATFINITE;
  return __hip_cvt_float2_to_fp8x2(x, kHow, __HIP_E4M3_FNUZ);  // fp8x2-discards-the-clamp
}

double on_the_host(double a, double b) {
  launched<<<1, 1>>>(static_cast<__half*>(nullptr));
  only_floats<<<1, 1>>>(static_cast<float*>(nullptr));
  return a / b;
}
"""
NOTED = (
    "vector-of-one-scalar-fills-one-lane",  # a documented limit
    "integer-to-half-rounds-to-nearest",  # the last bits
    "half-le-negates-gt",  # NaN alone
)
SOUND = """\
#include <hip/hip_fp16.h>
__global__ void add(__half* h) { h[0] = __hadd(h[1], h[2]); }
"""
SLIGHT = """\
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
__global__ void slight(__half* h, int* n, float4* v) {
  h[0] = __int2half_rd(n[0]);
  n[1] = __hne(h[1], h[2]);
  v[0] = float4(v[1].x);
  v[2].x = __sinf(v[3].x);
}
"""
SITE = """\
[[finding]]
id = "ours"
cells = ["arith/__hadd/half.half/x1"]
platform = "amd"
since = "7.2.4"
cause = "Ours."
witness = { cell = "arith/__hadd/half.half/x1", in = ["0x0001", "0x0001"], got = "0x0000" }
bound = { gives = "flushes_operands" }
"""
EACH = """\
#include <hip/hip_fp16.h>
#ifdef __gfx1201__
#error "no kernel for this one"
#elif !defined(__gfx950__)
__device__ int f(__half h) {
  return __half2int_rn(h);
}
#endif
"""
ROUNDS = "#include <hip/hip_fp16.h>\n__device__ int f(__half h) { return CALL(h); }\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("my kernels")
    (path / "include").mkdir()
    (path / "include/mine.hpp").write_text("#define ROUND(h) __half2int_rd(h)\n")
    (path / "kernel.hip").write_bytes(("\ufeff" + KERNEL.replace("\n", "\r\n")).encode())
    (path / "sound.hip").write_text(SOUND)
    (path / "rounds.cpp").write_text(ROUNDS)
    return path


@pytest.fixture(scope="module")
def scanned(hipsweep, folder):
    options = ["-I", "include", "-DMORE", "--hip", "7.2.4", "--arch", "gfx942"]
    return hipsweep("scan", "kernel.hip", *options, "--sarif", "out.sarif", cwd=folder)


def test_each_affected_call_and_no_other_gets_a_warning_or_a_note(scanned, remarks, marks):
    expected = marks({"kernel.hip": KERNEL})
    notes = {it for it in expected if it[2] in NOTED}
    assert (scanned.returncode, remarks(scanned, "warning")) == (1, expected - notes), (
        scanned.stderr
    )
    assert remarks(scanned, "note") == notes


def test_a_warning_has_the_place_the_architecture_and_the_workaround(scanned):
    first, *details = re.split(r"\n(?=\S)", scanned.stdout)[0].split("\n    ")
    assert first.startswith("kernel.hip:7:10: warning: A wrong value on ordinary inputs, on gfx942")
    assert details[0].startswith("Bug: __half2int_rn") and "hipfix::to<int>" in "".join(details)
    assert scanned.stdout.count("Bug: __half2int_rn") == 1


def test_what_was_not_judged_is_counted(scanned):
    assert re.search(r"\d+ calls affected, [1-9]\d* sound, 1 with no cell", scanned.stdout)
    assert "No cell: __ockl_clz_u8" in scanned.stdout
    assert "so not read: 1 function, from kernel.hip:39:1: never_used" in scanned.stdout


def test_sarif_has_the_same_warnings(scanned, folder, remarks):
    (run,) = json.loads((folder / "out.sarif").read_text())["runs"]
    found = {"warning": set(), "note": set()}
    for result in run["results"]:
        at = result["locations"][0]["physicalLocation"]
        place = at["artifactLocation"]["uri"], at["region"]["startLine"]
        found[result["level"]].add((*place, result["ruleId"]))
    assert found == {level: remarks(scanned, level) for level in found}
    rules = {it["id"]: it["properties"]["class"] for it in run["tool"]["driver"]["rules"]}
    assert rules.keys() == {result["ruleId"] for result in run["results"]}
    assert rules["vector-of-one-scalar-fills-one-lane"] == "limit"


def test_notes_alone_exit_0_unless_strict(hipsweep, folder, remarks):
    (folder / "slight.hip").write_text(SLIGHT)
    words = ["scan", "slight.hip", "--hip", "7.2.4", "--arch", "gfx942"]
    done, strict = hipsweep(*words, cwd=folder), hipsweep(*words, "--strict", cwd=folder)
    assert (done.returncode, remarks(done, "warning")) == (0, set()) and "wrong" not in done.stdout
    assert {line for _, line, _ in remarks(done, "note")} >= {4, 5, 6}
    assert (strict.returncode, remarks(strict, "warning")) == (1, remarks(done, "note"))


def test_a_sites_cause_is_a_warning_until_it_is_classed_as_a_limit(hipsweep, folder):
    words = ["scan", "sound.hip", "--hip", "7.2.4", "--arch", "gfx942", "--known", "site.toml"]
    for extra, status, label in (("", 1, "Unclassed"), ('class = "limit"', 0, "Documented limit")):
        (folder / "site.toml").write_text(SITE + extra)
        done = hipsweep(*words, cwd=folder)
        assert done.returncode == status and f"{label}: Ours." in done.stdout


def test_a_sound_file_exits_0(hipsweep, folder):
    done = hipsweep("scan", "sound.hip", "--hip", "6.4.3", "--arch", "gfx90a", cwd=folder)
    assert done.returncode == 0 and "0 calls affected, 1 sound, 0 with no cell" in done.stdout


def test_each_architecture_is_judged_by_its_own_code(hipsweep, folder, remarks):
    (folder / "each.hip").write_text(EACH)
    done = hipsweep("scan", "each.hip", "--hip", "7.2.4", cwd=folder)
    assert remarks(done, "warning") == {("each.hip", 6, "half-to-integer-truncates")}
    assert "on gfx90a, gfx942, gfx1100." in done.stdout
    assert "each.hip does not compile for gfx1201" in done.stdout


def test_a_missing_include_is_never_a_clean_bill(hipsweep, folder):
    done = hipsweep("scan", "kernel.hip", "--hip", "7.2.4", "--arch", "gfx942", cwd=folder)
    assert (done.returncode, done.stdout) == (2, "")
    assert "'mine.hpp' file not found; add its folder with -I" in done.stderr


def test_a_database_gives_the_sources_their_options(hipsweep, folder, remarks):
    (folder / "build").mkdir()
    command = "clang++ -x hip --offload-arch=gfx1100 -D CALL=__half2int_rn -o r.o -c ../rounds.cpp"
    entries = [
        {"directory": str(folder / "build"), "file": "../rounds.cpp", "command": command},
        {"directory": str(folder), "file": "absent.c", "arguments": ["cc", "-c", "absent.c"]},
    ]
    (folder / "build/compile_commands.json").write_text(json.dumps(entries))
    done = hipsweep("scan", "-p", "build", "--hip", "7.2.4", cwd=folder)
    assert remarks(done, "warning") == {("rounds.cpp", 2, "half-to-integer-truncates")}
    assert "on gfx1100." in done.stdout and "leaving out 1 command" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "name a source file"),
        (["absent.hip"], "absent.hip: no such file"),
        (["-p", "include"], "compile_commands.json: no such file"),
        (["-p", "sound.hip"], "is no compilation database"),
        (["sound.hip", "--arch", "sm_90"], "--arch sm_90"),
    ],
)
def test_bad_input_names_its_cause(hipsweep, folder, words, cause):
    done = hipsweep("scan", *words, cwd=folder)
    assert done.returncode == 2 and cause in done.stderr and done.stderr.count("\n") == 1


def test_a_source_that_uses_the_workarounds_is_scanned(hipsweep):
    done = hipsweep("scan", Path(__file__).with_name("relu.hip"), "--arch", "gfx942")
    assert done.returncode == 0 and "0 calls affected" in done.stdout, done.stderr
