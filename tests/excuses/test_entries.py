"""The project's known findings pin their bits, and excuse none of a seeded share of mutants."""

import pytest

from driver.results import bounds, known
from tests.excuses import measure

# Between them, the toolchains that CI builds anyway.
TOOLCHAINS = [
    "--target=emu",
    "--target=host",
    "--target=emu --hip=5.2.3",
    "--target=emu --hip=5.7.1",
    "--target=emu --hip=7.2.4",
    "--target=emu --hip=7.2.4 --arch=gfx942",
    "--target=emu --hip=7.2.4 --arch=gfx950",
    "--target=emu --hip=7.2.4 --arch=gfx1201",
    "--target=isa --hip=7.2.4",
    "--target=isa --hip=7.2.4 --arch=gfx1100",
    "--target=isa --hip=5.7.1",
]


@pytest.mark.parametrize("entry", known.load().findings, ids=lambda entry: entry["id"])
def test_an_entry_pins_its_bits(entry):
    bound = entry["bound"]
    assert bound.get("verdict", "trap") == "trap" and "perhaps" not in bound
    assert not isinstance(bound.get("value"), list)
    if "max_ulp" in bound and "wrong_set" not in bound:
        assert entry["targets"] == ["amd"] and bound["max_share"] < 0.25
    elif bounds.kind(bound) == "model":
        assert bound.keys() & {"gives", "reference", "compute", "value", "wrong_set"}


@pytest.fixture(scope="module")
def measured():
    """Each entry is tried under the first toolchain that has it."""
    return set()


@pytest.mark.parametrize("options", TOOLCHAINS)
def test_no_mutant_is_excused(options, measured):
    args = measure.parser().parse_args([*options.split(), "--witnesses", "--flips=6"])
    tried, excused = measure.measure(args, without=measured)
    measured.update(tried)
    assert excused == []
    assert [name for name, counts in tried.items() if not counts.keys() & set(measure.KINDS)] == []


def test_the_measure_sees_an_entry_that_is_too_wide(tmp_path):
    cell = "arith/__hmax/half.half/x1"
    (tmp_path / "wide.toml").write_text(f"""
        [[finding]]
        id = "wide"
        cells = ["{cell}"]
        platform = "amd"
        versions = ["6.4.3"]
        cause = "Too wide."
        witness = {{ cell = "{cell}", in = ["0x0000", "0x8000"], got = "0x8000" }}
        bound = {{ gives = "takes_the_second_operand" }}""")
    args = measure.parser().parse_args(
        ["--target=emu", f"--known={tmp_path}/wide.toml", "--only=wide"]
    )
    assert "wide: whole model" in measure.measure(args)[1][0]
