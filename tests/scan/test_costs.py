"""The kept cost of each workaround is the compiler's, and is shown with its advice."""

import dataclasses

import pytest

from common import markdown
from driver.findings import causes, known
from driver.lowering import listing
from tools import findings_page, workaround_costs

KEPT = causes.kept_costs()
CAUSES = {cause.id: cause for cause in causes.every(known.load())}
STALE = "run `python3 -m tools.workaround_costs`"
SAMPLE = ("half-to-integer-truncates", "fp8x2-discards-the-clamp", "bf16-fma-is-widened")


@pytest.fixture(scope="module")
def examples():
    return workaround_costs.examples()


def test_each_cause_whose_remedy_is_a_call_has_the_cost_of_a_cell_that_shows_it(examples):
    assert KEPT.keys() == examples.keys(), STALE
    assert all(KEPT[name].cell in {it.cell for it in examples[name]} for name in KEPT), STALE


def test_only_a_cause_in_host_code_has_a_call_with_no_cost():
    def is_on_the_host(cause):
        return all(entry.get("targets") == ["host"] for entry in cause.entries)

    with_calls = [it for it in CAUSES.values() if it.workaround and it.workaround.calls]
    assert not [it.id for it in with_calls if not it.cost and not is_on_the_host(it)]


def test_a_sample_of_the_costs_is_what_the_compiler_gives(examples):
    measured = workaround_costs.measure({name: examples[name] for name in SAMPLE})
    assert not workaround_costs.differences(measured, KEPT), STALE
    flattering = {name: dataclasses.replace(it, remedy=it.remedy - 1) for name, it in KEPT.items()}
    assert len(workaround_costs.differences(measured, flattering)) == len(SAMPLE)


def test_a_length_has_moves_and_scalar_instructions_but_no_wait_or_return():
    body = "s_waitcnt vmcnt(0)\ns_mov_b32 s0, 1\ns_nop 0\nv_mov_b32 v0, s0\ns_setpc_b64 s[30:31]"
    assert listing.from_assembly(f"f:\n{body}\n.Lfunc_end0:")["f"].length == 2


def test_the_cost_follows_the_advice_in_scan_explain_and_the_findings_page(hipsweep):
    cause = CAUSES["half-to-integer-truncates"]
    cost = cause.cost
    said = (
        f"{cause.workaround.advice} That takes {cost.remedy} instructions where the vendor's call "
        f"takes {cost.vendor}, for convert/__half2int_rn/half/x1 on gfx942 with HIP 7.2.4 and clang"
    )
    assert said in cause.details[-1]
    assert said in " ".join(hipsweep("explain", cause.id).stdout.split())
    assert markdown.text(said) in findings_page.render(known.load())


def test_a_call_that_traps_has_no_count_and_ptx_is_named():
    assert "the vendor's call traps," in CAUSES["ocp-fp8-functions-trap"].remedy
    assert "PTX instructions" in CAUSES["cuda-rnorm4d-misses-its-bound"].remedy
