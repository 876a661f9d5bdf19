"""The simulator's checks name each planted bug by its line, and say nothing of sound programs."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.emu.test_programs import assert_all_hold

OWN = Path(__file__).parent / "programs"
BUILDS = [("gfx942", "-O3"), ("gfx1201", "-O3"), ("gfx90a", "-O0"), ("gfx1100", "-O0")]
ERROR = re.compile(r"^(\S+): error: .* \[([a-z-]+)\]$", re.MULTILINE)


def _planted():
    bugs = {}
    for number, line in enumerate((OWN / "planted.hip").read_text().splitlines(), 1):
        if found := re.search(r"  // (\w+) ([a-z-]+): (.*)", line):
            name, kind, words = found.groups()
            bugs.setdefault(name, (kind, words, []))[2].append(number)
    return bugs


BUGS = _planted()


def run(*command, check="1"):
    env = {**os.environ, "HIPSWEEP_CHECK": check, "HIPSWEEP_EMU_THREADS": "2"}
    return subprocess.run(command, env=env, cwd=OWN, capture_output=True, text=True, timeout=300)


@pytest.fixture(scope="module", params=BUILDS, ids="".join)
def planted(request, program):
    return program(OWN / "planted.hip", *request.param)


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_named_once_by_its_line(planted, bug):
    kind, words, lines = BUGS[bug]
    done = run(planted, bug, check="0" if kind == "bad-address" else "1")
    # A read that comes before its write is also a read of what was never written.
    places = [place for place, found in ERROR.findall(done.stderr) if found == kind]
    assert len(places) == 1, done.stderr
    file, line, column = places[0].split(":")
    assert (file, int(line) in lines, int(column) > 0) == ("planted.hip", True, True), done.stderr
    assert words in done.stderr
    assert done.returncode == 1


def test_a_freed_allocation_is_named_by_where_it_was_made_and_freed(planted):
    source = (OWN / "planted.hip").read_text().splitlines()
    notes = re.findall(r"planted.hip:(\d+):\d+: note: it was (\w+)", run(planted, "freed").stderr)
    [(made, first), (freed, second)] = notes
    assert (first, second) == ("allocated", "freed")
    assert "hipMalloc(each" in source[int(made) - 1] and "hipFree(y)" in source[int(freed) - 1]


def test_a_plain_run_checks_only_addresses(planted):
    for bug in ("unset_input", "early_read", "quotient"):
        done = run(planted, bug, check="")
        assert (done.returncode, done.stderr) == (0, "")


def test_the_programs_own_failure_outranks_a_finding(planted):
    done = run(planted, "quotient", "7")
    assert (done.returncode, "[nan]" in done.stderr) == (7, True)


def test_a_mistyped_setting_is_refused(planted):
    done = run(planted, "quotient", check="yes")
    assert (done.returncode, "set it to 1 or 0" in done.stderr) == (2, True)


def test_without_line_tables_the_place_is_a_kernel_and_an_offset(program):
    bare = program(OWN / "planted.hip", "gfx950", "-g0")
    for bug in ("past", "unset_input", "early_write", "softmax"):
        [(place, kind)] = ERROR.findall(run(bare, bug).stderr)
        assert re.fullmatch(rf"{bug}\+0x[0-9a-f]+", place) and kind == BUGS[bug][0]


@pytest.mark.parametrize("build", BUILDS, ids="".join)
def test_a_sound_program_gets_no_report(program, build):
    done = run(program(OWN / "sound.hip", *build))
    assert done.stderr == ""
    assert_all_hold(done)
