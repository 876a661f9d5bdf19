"""The GPU forms of the fast path's kernels, run as machine code on the simulator."""

import argparse
import re
from contextlib import closing

import pytest

from driver.build.folder import open_build
from driver.cli.options import add_toolchain_options
from driver.run.runner import Runner
from tests.amd.test_pinned_atomics import disassembly
from tests.core.test_planted import MATRIX, WRONG_ONCE

PARTS = 2**14  # of 2^32 inputs


@pytest.fixture(scope="module")
def build(mock):
    parser = argparse.ArgumentParser()
    add_toolchain_options(parser)
    args = parser.parse_args([*mock.options, f"--matrix={MATRIX}"])
    opened = open_build(args, needs_device=False)
    list(opened.build_units({opened.unit_of[cell] for cell in WRONG_ONCE}, WRONG_ONCE))
    return opened


@pytest.mark.parametrize("cell", WRONG_ONCE)
def test_the_fast_path_finds_the_one_wrong_input(build, cell):
    request = {"unit": build.unit_of[cell], "cell": cell, "level": "full", "seed": 1}
    request["part"] = [WRONG_ONCE[cell] * PARTS >> 32, PARTS]
    with closing(Runner(build.directory)) as runner:
        assert runner.ask({"op": "time", **request})["way"] == "streamed"
        records = [
            runner.ask({"op": "run", **request, "plain": plain})["record"] | {"seconds": 0}
            for plain in (True, False)
        ]
    assert records[0]["wrong"] == 1 and records == [records[0]] * len(records)


def test_a_stream_adds_with_the_cells_own_instruction(build):
    """Left to itself, clang gives a stream's calls the SDWA form, which packs their results."""
    unit = build.directory / "generated" / build.unit_of[next(iter(WRONG_ONCE))]
    plain, streamed = (
        set(re.findall(r"v_\w*add_f16\w*", disassembly(module)))
        for module in (unit.with_suffix(".module"), unit.with_suffix(".fast") / "streams.module")
    )
    assert "v_add_f16_e32" in streamed and streamed <= plain


def test_a_stream_that_does_not_compile_is_named_in_every_run(hipsweep, mock, tmp_path):
    (tmp_path / "own.hpp").write_text(
        "#ifdef HIPSWEEP_STREAMING\n#error no loops here\n#endif\n"
        "__device__ inline float own_neg(float a) { return -a; }\n"
    )
    (tmp_path / "own.toml").write_text(
        '[[arith]]\nname = "own_neg"\nsignature = "float -> float"\n'
        'reference = "neg"\ninclude = "own.hpp"\n'
    )
    options = [*mock.options, "--matrix=own.toml", "--level=full", "--shard=1/16384"]
    for _ in range(2):
        done = hipsweep("run", "arith/own_neg", *options, cwd=tmp_path, env=mock.env)
        assert done.returncode == 0 and "do not compile (no loops here)" in done.stderr
