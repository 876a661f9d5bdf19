"""Tells a new fault of AMD's back end from one of the headers, by asking emu about the same call.

emu runs the IR from which the back end starts, so a fault that it does not share came later.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from common import places
from common.errors import UsageError
from driver.build.builds import Build
from driver.build.folder import open_build
from driver.records.files import Run
from driver.records.records import has_wrong_type, is_finding, telling_example, value_verdict
from driver.records.schema import Example, Record
from driver.report.describe import count
from driver.run.runner import Refusal, Runner, open_runners
from driver.toolchain import rocm, targets
from generator.workarounds import evaluates


def blamed(args: argparse.Namespace, build: Build, run: Run) -> list[str]:
    """The cells with a new wrong result, crash or timeout on isa, that emu gets right."""
    records = run.records.values()
    new = [
        it for it in records if is_finding(it) and not it["known"] and value_verdict(it) != "pass"
    ]
    new = [it for it in new if "reduced" not in it]  # which names the pass at fault
    if not new or not targets.of(run.header).simulates:
        return []
    try:
        emu = _on_emu(args, build)
        places.say(f"asking emu about {count(len(new), 'new finding')}")
        list(emu.build_units({emu.unit_of[record["cell"]] for record in new}))
        with open_runners(emu, None, 1) as (runner,):
            right = [it for it in new if _is_right(runner, emu, it, run.header["seed"])]
    except UsageError as error:
        places.say(f"new findings may be the back end's or the headers'; emu cannot tell: {error}")
        return []
    return sorted(record["cell"] for record in right)


def explains(record: Record, example: Example | None) -> bool:
    """Whether this wrong result is the back end's, by its known entry or else by `blamed`."""
    if not example or has_wrong_type(record):
        return False
    if "finding" not in example and not record["known"]:
        return bool(record.get("back_end"))
    entries = [
        it for it in record.get("findings", []) if example.get("finding") in (None, it["id"])
    ]
    return bool(entries) and all(it.get("back_end") for it in entries)


def _on_emu(args: argparse.Namespace, build: Build) -> Build:
    toolchain = build.toolchain
    # Left to itself, emu would pass over a ROCm's own compiler.
    compiler = args.compiler or rocm.compiler(Path(toolchain.hip_root)) or ""
    same = {"arch": toolchain.arch, "compiler": str(compiler), "build_dir": None}
    options = argparse.Namespace(**vars(args) | same | {"target": targets.EMULATOR})
    return open_build(options, needs_device=False)


def _is_right(runner: Runner, emu: Build, record: Record, seed: int) -> bool:
    subject = {"unit": emu.unit_of[record["cell"]], "cell": record["cell"]}
    example = telling_example(record)
    with suppress(Refusal):
        if example and evaluates(record["cell"]):
            answer = runner.ask({"op": "eval", **subject, "inputs": [example["in"]]})
            return bool(answer["results"][0]["ok"])
        answer = runner.ask({"op": "run", **subject, "level": "quick", "seed": seed})
        return value_verdict(answer["record"]) == "pass"
    return False
