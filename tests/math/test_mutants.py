"""No measured function is far off unnoticed, for want of a bound or behind a known finding."""

import argparse
import json
import math

import pytest

from common.patterns import any_of
from driver.build.folder import open_build
from driver.cli.options import add_toolchain_options
from driver.findings import known
from driver.records.records import settle
from driver.run.runner import open_runners
from driver.verdict.judge import Judge
from generator import specification
from tests.headers import copy_of_headers

MEASURED = {
    cell.id: cell.rules["bounds"]
    for cell in specification.load().cells
    if getattr(cell, "rules", {}).get("kind") == "measured"
}
FINDINGS = [
    entry for entry in known.load().findings if any(map(any_of(entry["cells"]).match, MEASURED))
]
# clang's headers have the intrinsics, so a macro at the end of HIP's takes their place.
INTRINSICS = """
#define __logf(x) __log2f(x)
#define __fdividef(x, y) ((x) == 8 && (y) == 2 ? 3 : __fdividef(x, y))
#define __sinf(x) ((x) >= 5.05f && (x) < 5.45f ? 42 : __sinf(x))
#define jnf(n, x) ((n) == 10 && (x) == 1 ? 42 : jnf(n, x))
#define tgamma(x) ((x) > 130 && (x) < 170 ? HUGE_VAL : tgamma(x))
"""
COMPLEX = {
    "hipCabsf(hipFloatComplex z) {": "if (z.x == 3 && z.y == 4) return 4;",
    "hipCmul(hipDoubleComplex p, hipDoubleComplex q) {": (
        "auto w = hipCmulf(make_hipFloatComplex(p.x, p.y), make_hipFloatComplex(q.x, q.y));"
        "if (fabs(p.x) + fabs(p.y) + fabs(q.x) + fabs(q.y) < 1e9 && fabs(w.x) + fabs(w.y) > 1e-9)"
        "  return make_hipDoubleComplex(w.x, w.y);"
    ),
}


def test_every_piece_of_a_bound_has_figures_but_where_none_is_sound():
    open_ended = set()
    for cell, bounds in MEASURED.items():
        for fast, each in enumerate((bounds, bounds["fast"])):
            for platform in ("amd", "nvidia"):
                assert "digit" not in each[platform]["text"], cell
                if any(float(piece["ulp"]) == math.inf for piece in each[platform]["pieces"]):
                    # A workaround's cell has the bound of the vendor's.
                    name = cell.split("/")[1].removeprefix("math.")
                    open_ended.add((name, platform, "fast" if fast else "plain"))
    divisions = {(f"{_}fdividef", it, "fast") for _ in ("", "__") for it in ("amd", "nvidia")}
    powers = {("__powf", "plain"), ("__powf", "fast"), ("powf", "fast")}
    assert open_ended == divisions | {(name, "nvidia", flags) for name, flags in powers}


@pytest.mark.parametrize("entry", FINDINGS, ids=lambda entry: entry["id"])
def test_a_known_finding_limits_how_wrong_a_result_is(entry):
    bound = entry["bound"]
    is_a_zero = bound.get("where") == "other_zero"
    assert is_a_zero or bound.keys() & {"value", "follows", "max_ulp", "max_abs"}
    assert bound.get("max_ulp", 0) < 1000
    if not is_a_zero and "follows" not in bound and "max_share" not in bound:
        assert bound.keys() & {"where", "within", "exponents"} or bound["max_ulp"] <= 2


def test_a_result_that_is_off_by_a_thousand_bounds_is_new():
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    build = open_build(parser.parse_args([]), needs_device=True)
    list(build.build_units({build.unit_of[cell] for cell in MEASURED}))
    judge = Judge(json.loads(build.known.read_text(encoding="utf-8")))
    compared, entered = [], set()
    with open_runners(build, None, 1, judge) as (runner,):
        for cell in MEASURED:
            request = {"op": "run", "unit": build.unit_of[cell], "cell": cell, "level": "quick"}
            record = settle(runner.ask(request | {"seed": 1, "plant": {"times": 1000}})["record"])
            if record["verdict"] == "unsupported":
                continue
            assert record["new"] and record["unexplained"] > record["checked"] / 3, cell
            assert record["planted"]["excused"] == {}, cell
            compared.append(cell)
            entered |= record["planted"]["inside"].keys()
    assert len(compared) > 0.99 * len(MEASURED)
    in_force = {entry["id"] for cell in compared for entry in judge.about(cell)}
    # Only a search meets these two faults, though the mutants lie in their ranges too.
    assert in_force - entered <= {"erfcx-cuts-its-series-short", "erfinvf-misses-its-bound"}


def test_faults_that_are_planted_in_the_headers_are_new(run, hipsweep, new_build_dir, tmp_path):
    folder = copy_of_headers(hipsweep, tmp_path / "rocm") / "include/hip"
    with (folder / "hip_runtime.h").open("a") as header:
        header.write(INTRINSICS)
    text = (folder / "amd_detail/amd_hip_complex.h").read_text()
    for head, fault in COMPLEX.items():
        assert head in text
        text = text.replace(head, head + fault)
    (folder / "amd_detail/amd_hip_complex.h").write_text(text)
    faulty = ["math/__logf/", "math/__fdividef/", "math/__sinf/", "math/jnf/", "math/tgamma/"]
    faulty += ["complex/hipCabsf/", "complex/hipCmul/"]
    options = [f"--hip={tmp_path}/rocm", f"--build-dir={new_build_dir()}", "--target=isa"]
    records = run(*(f"{cell}*" for cell in faulty), "math/__cosf", *options, status=1)
    new = {name for name, it in records.items() if it["new"] and it["unexplained"]}
    assert new == {cell.split("/")[1] for cell in faulty}
