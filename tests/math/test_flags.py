"""Under the flags that people ship, a rule allows what the flag does, and nothing more."""

from pathlib import Path

# emu stops before the back end, which is where most approximations are made.
ISA = ("--target=isa", "--hip=7.2.4", f"--matrix={Path(__file__).parent / 'planted.toml'}")
FLAGS = "--flags=-ffast-math -fgpu-flush-denormals-to-zero"
PRODUCT, EXP = "arith/op_mul/float.float/x1", "math/expf/float/x1"


def test_flushing_is_allowed_and_diff_shows_the_cost(run, hipsweep, tmp_path):
    plain = run(PRODUCT, EXP, *ISA, status=0, out="plain.jsonl")
    fast = run(PRODUCT, EXP, *ISA, FLAGS, status=0, out="fast.jsonl")
    assert plain["op_mul"]["differing"] == 0 < fast["op_mul"]["differing"]
    assert fast["expf"]["worst"]["ulp"] > 3 > plain["expf"]["worst"]["ulp"]
    shown = hipsweep("diff", tmp_path / "plain.jsonl", tmp_path / "fast.jsonl").stdout
    assert EXP in shown.partition("Worst error in ULP")[2]


def test_a_fault_is_still_caught(run):
    records = run("arith/flushes_a_normal", "arith/flushes_double", *ISA, FLAGS, status=1)
    assert [each["verdict"] for each in records.values()] == ["fail"] * 2


def test_flags_do_not_reach_a_users_reference(run):
    records = run("math/tells_the_flag", *ISA, FLAGS, status=1)
    assert records["tells_the_flag"]["examples"][0]["got"] == "0x40000000"
