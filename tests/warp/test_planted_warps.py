"""Faults of width, type, inactive lanes and wave size are caught."""

from pathlib import Path

import pytest

from driver.records import files

MATRIX = f"--matrix={Path(__file__).parent / 'planted.toml'}"


@pytest.fixture
def run(hipsweep, tmp_path):
    def records(*arguments):
        done = hipsweep("run", *arguments, "--out", tmp_path / "run.jsonl", "--force")
        assert done.returncode in (0, 1), done.stderr
        return list(files.read(tmp_path / "run.jsonl").records.values())

    return records


def test_each_fault_is_caught(run):
    records = run("--own", MATRIX)
    assert [(it["verdict"], it["wrong"] < it["checked"]) for it in records] == [("fail", True)] * 6


@pytest.mark.parametrize(("arch", "size"), [("gfx90a", 64), ("gfx1100", 32)])
def test_the_machine_code_passes_on_either_wave(run, arch, size):
    records = run("warp/*/uint/x1", "--target=isa", "--hip=7.2.4", f"--arch={arch}")
    assert not any(it["new"] for it in records)
    assert {it["warp_size"] for it in records if it["verdict"] != "unsupported"} == {size}


def test_a_reproducer_shows_the_fault(hipsweep, tmp_path):
    source = hipsweep("repro", "warp/needs_every_lane/int/x1", MATRIX).stdout
    (tmp_path / "bug.hip").write_text(source)
    done = hipsweep("exec", tmp_path / "bug.hip", MATRIX)
    assert (done.returncode, "want" in done.stdout) == (1, True), done.stdout + done.stderr
