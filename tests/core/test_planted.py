"""Deliberately wrong kernels fail with the right example, through the path of real cells."""

import argparse
import json
import shlex
import struct
import subprocess
from pathlib import Path

import pytest

from driver.build.folder import open_build
from driver.cli.options import add_toolchain_options

MATRIX = Path(__file__).parent / "planted" / "faults.toml"
TOOLCHAIN = ("--target", "emu", "--matrix", MATRIX)
TRUNCATING = "arith/planted_truncating_add/half.half/x1"

PLANTED, STEP = 0xB2E74D19, 0x7F4A7C15  # an input's index; the step of src/inputs/dealing.hpp
SPREAD = PLANTED * pow(STEP, -1, 2**32) % 2**32  # its place among the lanes of all calls
# The share of each cell's calls that come before the wrong one, times 2^32.
WRONG_ONCE = {
    "arith/planted_add_wrong_once/half.half/x1": PLANTED,
    "arith/planted_mul_wrong_once/half.half/x1": PLANTED,
    "arith/planted_div_wrong_once/half.half/x1": PLANTED,
    "arith/planted_less_wrong_once/half.half/x1": PLANTED,
    "arith/planted_mul_wrong_once/half.half/x2": PLANTED - STEP,
    "arith/planted_sub_wrong_once/short.short/x4/hipvec": SPREAD,
    "arith/planted_sub_wrong_once/short.short/x3/hipvec": SPREAD // 3 * 2,
    "arith/planted_sub_wrong_once/short.short/x16": SPREAD,
    "arith/planted_narrowing_wrong_once/float/x1": PLANTED,
    "arith/planted_widening_wrong_once/float/x1": PLANTED,
    "arith/planted_mixed_sum_wrong_once/short.half/x1": PLANTED,
    "arith/planted_swap_wrong_once/float/x2/hipvec": PLANTED,
}


def half(text):
    return struct.unpack("<e", struct.pack("<H", int(text, 16)))[0]


def bits(value):
    return f"0x{struct.unpack('<H', struct.pack('<e', value))[0]:04X}"


@pytest.fixture
def run(hipsweep, tmp_path):
    def records(*arguments, env=None, status=1):
        out = tmp_path / "run.jsonl"
        done = hipsweep("run", *arguments, *TOOLCHAIN, "--out", out, "--force", env=env)
        assert done.returncode == status, done.stderr
        lines = map(json.loads, out.read_text().splitlines())
        return [line for line in lines if "cell" in line]

    return records


@pytest.fixture(scope="module")
def ask():
    """Sends a request straight to the runner, for what the command line does not offer."""
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    opened = open_build(parser.parse_args(map(str, TOOLCHAIN)), needs_device=False)
    build, unit_of = opened.directory, opened.unit_of
    cells = [cell for cell in unit_of if cell.startswith(("arith/planted", "expr/planted"))]
    list(opened.build_units({unit_of[cell] for cell in cells}, cells, ["extreme"]))

    def record(cell, op="run", **keys):
        request = json.dumps({"op": op, "unit": unit_of[cell], "cell": cell, **keys})
        runner = [build / "src/runner/hipsweep-runner", build]
        answers = subprocess.run(runner, input=request, stdout=subprocess.PIPE, text=True).stdout
        answer = json.loads(answers.splitlines()[-1])
        return answer["record"] | {"seconds": 0} if "record" in answer else answer

    return record


def test_a_truncating_add_fails(run):
    (record,) = run(TRUNCATING)
    assert (record["verdict"], record["known"]) == ("fail", False)
    assert 0 < record["wrong"] == record["unexplained"] < record["checked"]
    for example in record["examples"]:
        assert example["want"] == bits(sum(map(half, example["in"])))
        assert int(example["got"], 16) == int(example["want"], 16) - 1


def test_a_failure_shows_values_and_replays(run, hipsweep):
    (record,) = run(TRUNCATING)
    example = record["examples"][0]
    assert all(word in example["text"] for word in (*example["in"], example["got"], "to nearest"))
    assert " ".join(["eval", TRUNCATING, *example["in"]]) in example["replay"]
    replayed = hipsweep(*shlex.split(example["replay"])[1:])
    assert replayed.stdout == f"{example['got']} {example['want']} wrong\n"
    assert replayed.returncode == 1


def test_an_fma_through_float_fails(run):
    (record,) = run("arith/planted_fma_through_float")
    assert (record["verdict"], record["max_ulp"]["value"]) == ("fail", 1)
    for example in record["examples"]:
        a, b, c = map(half, example["in"])
        (single,) = struct.unpack("f", struct.pack("f", a * b + c))
        assert (example["got"], example["want"]) == (bits(single), bits(a * b + c))


def test_swapped_lanes_fail(run):
    (record,) = run("arith/planted_add_with_swapped_lanes")
    example = record["examples"][0]
    assert record["verdict"] == "fail"
    assert example["got"][2:] == example["want"][6:] + example["want"][2:6]
    assert example["text"].startswith("lane 0: ")


def test_a_lost_sign_of_zero_fails(run):
    (record,) = run("arith/planted_mul_without_negative_zero")
    assert record["verdict"] == "fail"
    assert {(e["got"], e["want"]) for e in record["examples"]} == {("0x0000", "0x8000")}


def test_an_ignored_lane_of_a_reduction_fails(run):
    (record,) = run("arith/planted_equal_in_first_lane")
    assert record["verdict"] == "fail"
    assert record["wrong"] > record["checked"] // 4


def test_one_wrong_pair_among_all_is_found(run):
    (record,) = run("arith/planted_add_wrong_once", "--level", "full")
    assert (record["checked"], record["wrong"], record["exhaustive"]) == (2**32, 1, True)
    (example,) = record["examples"]
    assert example["in"] == ["0xB2E7", "0x4D19"]
    assert example["want"] == bits(half("B2E7") + half("4D19"))


def test_one_wrong_triple_is_found(ask):
    cell = "arith/planted_fma_wrong_once/half.half.half/x1"
    record = ask(cell, level="extreme", part=[0x2F0B3A, 2**24])
    assert (record["checked"], record["wrong"]) == (2**24, 1)
    assert record["examples"][0]["in"] == ["0x3A71", "0xC5D3", "0x2F0B"]


def test_a_wrong_result_that_does_not_repeat_is_no_pass(ask):
    record = ask("arith/planted_add_wrong_at_first/half.half/x1", level="full", part=[0xB2E, 4096])
    assert (record["verdict"], record["examples"][0]["in"]) == ("fail", ["0xB2E7", "0x4D19"])


@pytest.mark.parametrize("cell", WRONG_ONCE)
def test_one_wrong_input_is_found_on_the_fast_path_as_on_the_plain(ask, cell):
    part = {"level": "full", "part": [WRONG_ONCE[cell] >> 20, 4096]}
    plain = ask(cell, plain=True, **part)
    assert plain["wrong"] == 1
    assert [ask(cell, "time", plain=each, **part)["way"] for each in (True, False)] == [
        "plain",
        "compiled",
    ]
    assert ask(cell, **part) == plain


@pytest.mark.parametrize(
    ("name", "a"),
    [
        ("truncating_add", 0xB2E4),
        ("mul_without_negative_zero", 0x0000),
        ("add_always_wrong", 0x7BFC),
        ("add_always_wrong", 0x7C00),
    ],
)
def test_the_fast_path_gives_the_plain_record_of_many_wrong_results(ask, name, a):
    cell, part = f"arith/planted_{name}/half.half/x1", {"level": "full", "part": [a // 4, 2**14]}
    plain = ask(cell, plain=True, **part)
    assert plain["wrong"] > 1000
    assert ask(cell, **part) == plain


@pytest.mark.parametrize(
    "model",
    [
        {"gives": "truncates"},
        {"gives": "rounds_down"},
        {"gives": "truncates", "where": "negative_operand"},
        {"max_ulp": 1},
    ],
)
def test_the_fast_path_gives_the_plain_record_under_a_known_finding(ask, model):
    finding = {"id": "planted", "place": "", "model": model, "witness": {}, "needs_witness": False}
    part = {"level": "full", "part": [0x32E4 // 4, 2**14], "findings": [finding]}
    plain = ask(TRUNCATING, plain=True, **part)
    assert plain["wrong"] > plain["unexplained"]
    assert ask(TRUNCATING, **part) == plain


def test_the_fast_path_allows_a_contraction_and_nothing_else(ask):
    cell = "expr/planted_contracts_and_errs_once/half.half/x1"
    part = {"level": "full", "part": [PLANTED >> 18, 2**14]}
    plain = ask(cell, plain=True, **part)
    assert plain["wrong"] == 1 and plain["differing"] > 1000
    assert ask(cell, **part) == plain


@pytest.mark.parametrize("cell", [TRUNCATING, "arith/planted_equal_in_first_lane/half.half/x2"])
def test_the_fast_path_gives_the_plain_record_of_a_sample(ask, cell):
    assert ask(cell) == ask(cell, plain=True)


def test_the_launch_shape_does_not_change_a_record(ask):
    alone = ask(TRUNCATING)
    assert alone == ask(TRUNCATING, work_items=7) == ask(TRUNCATING, work_items=1024)


def test_a_crash_or_a_hang_costs_one_cell(run):
    records = run(
        *("arith/planted_neg_that_*", "arith/planted_right_neg", "--jobs", "1"),
        env={"HIPSWEEP_TIMEOUT": "3"},
    )
    assert {record["cell"].split("/")[1]: record["verdict"] for record in records} == {
        "planted_neg_that_crashes": "crash",
        "planted_neg_that_hangs": "timeout",
        "planted_right_neg": "pass",
    }


def test_a_compiler_crash_costs_one_cell(run):
    records = run("compare/planted_*", "arith/planted_right_neg")
    assert {record["cell"].split("/")[1]: record["verdict"] for record in records} == {
        "planted_crashes_the_compiler": "crash",
        "planted_beside_the_crash": "pass",
        "planted_right_neg": "pass",
    }


@pytest.fixture
def known(tmp_path):
    def write(bound, witness='["0x3C00", "0x1200"]', cell=TRUNCATING):
        path = tmp_path / "known.toml"
        path.write_text(
            f'[[finding]]\nid = "planted"\ncells = ["{cell}"]\nplatform = "amd"\n'
            f'versions = ["*"]\ncause = "Planted."\nbound = {{ {bound} }}\n'
            f'witness = {{ cell = "{cell}", in = {witness}, got = "0x3C00" }}\n'
        )
        return path

    return write


def test_a_bound_excuses_only_what_it_explains(run, known):
    (exact,) = run(TRUNCATING, "--known", known('gives = "truncates"'), status=0)
    assert (exact["verdict"], exact["known"], exact["unexplained"]) == ("fail", True, 0)
    (narrow,) = run(TRUNCATING, "--known", known('gives = "rounds_down"'))
    assert 0 < narrow["unexplained"] < narrow["wrong"]
    assert all(half(example["want"]) < 0 for example in narrow["unexplained_examples"])


def test_an_entry_whose_witness_passes_is_stale(run, known):
    (record,) = run(TRUNCATING, "--known", known("max_ulp = 1", '["0x3C00", "0x3C00"]'))
    assert (record["stale"], record["unexplained"]) == (["planted"], 0)


@pytest.mark.parametrize(("bound", "status"), [("max_ulp = 1", 0), ('value = "0x0001"', 1)])
def test_a_wrong_witness_that_the_sample_misses_is_held_to_the_bound(run, known, bound, status):
    cell = "arith/planted_add_wrong_once/half.half/x1"
    (record,) = run(cell, "--known", known(bound, '["0xB2E7", "0x4D19"]', cell), status=status)
    assert (record["verdict"], record["wrong"], record["unexplained"]) == ("fail", 1, status)


@pytest.mark.parametrize(
    ("bound", "said"),
    [('gives = "truncate"', "truncates"), ('value = "0x0001", max_ulp = 1', "remove it")],
)
def test_a_faulty_bound_is_refused(hipsweep, known, bound, said):
    done = hipsweep("run", TRUNCATING, *TOOLCHAIN, "--known", known(bound))
    assert done.returncode == 2
    assert "known.toml: finding 'planted': bound." in done.stderr and said in done.stderr
