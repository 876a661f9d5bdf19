"""The round trip of a bug report: a fault is found, reproduced, mended, and seen to be gone."""

import json
import shutil
from pathlib import Path

CELL = "convert/__half2int_rn/half/x1"
TRUNCATES = "int __half2int_rn(__half x) { return static_cast<__half_raw>(x).data; }"
ROUNDS = "int __half2int_rn(__half x) { return __builtin_rintf(static_cast<__half_raw>(x).data); }"


def test_a_mended_fault_passes_is_stale_and_no_longer_reproduces(hipsweep, tmp_path):
    program = tmp_path / "repro.hip"
    program.write_text(hipsweep("repro", CELL, "--target", "emu").stdout)
    assert hipsweep("exec", program, "--target", "emu").returncode == 1

    build = Path(hipsweep("build", "runtime", "--target", "emu").stdout.strip())
    root = Path(json.loads((build / "toolchain.json").read_text())["hip_root"])
    shutil.copytree(root / "include/hip", tmp_path / "mended/include/hip")
    header = tmp_path / "mended/include/hip/amd_detail/amd_hip_fp16.h"
    lines = header.read_text().splitlines()
    (start,) = (n for n, line in enumerate(lines) if "int __half2int_rn(" in line)
    end = next(n for n in range(start, len(lines)) if "}" in lines[n]) + 1
    assert " ".join(" ".join(lines[start:end]).split()) == TRUNCATES
    header.write_text("\n".join([*lines[:start], ROUNDS, *lines[end:]]))

    mended = ("--target", "emu", "--hip", tmp_path / "mended", "--build-dir", tmp_path / "build")
    done = hipsweep("run", CELL, *mended, "--out", tmp_path / "run.jsonl")
    record = json.loads((tmp_path / "run.jsonl").read_text().splitlines()[1])
    assert (record["verdict"], record["wrong"]) == ("pass", 0)
    assert done.returncode == 1
    assert record["stale"]
    assert all(name in done.stdout for name in record["stale"])
    assert hipsweep("exec", program, *mended).returncode == 0
