"""Compiles some cells' calls for one architecture, and reads what each became.

The probe that builds units finds the calls that the toolchain refuses; here it stops at assembly.
"""

import dataclasses
import json
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import programs
from common.errors import UsageError
from driver.compile.probe import BrokenBuild, Probe
from driver.lowering import arithmetic, atomics, listing
from driver.lowering.calls import Call
from driver.lowering.reading import Reading, Refusal
from driver.toolchain import resolve, rocm, targets
from driver.toolchain.model import RECORD, Request, Toolchain
from generator import units
from generator.units import Unit

_CONTROLS = {
    "control": {"operands": ["int"], "result": "int", "statements": [], "value": "a"},
    "control_kernel": {"type": "int", "statements": [], "value": "atomicAdd(p, v)"},
}


def toolchain_for(request: Request) -> Toolchain:
    """For one architecture. Without a ROCm, AMD's is emu's, which needs no runtime."""
    if request.arch.startswith("sm_"):
        return resolve.resolve(dataclasses.replace(request, target="nvidia", hip=""), set_up=True)
    with_rocm = (not request.target or targets.named(request.target).on_gpu) and rocm.installed()
    wanted = dataclasses.replace(request, target="amd" if with_rocm else targets.EMULATOR)
    return dataclasses.replace(resolve.resolve(wanted, set_up=True), target="amd")


def lowered(
    calls: dict[str, Call], toolchains: Sequence[Toolchain]
) -> Iterator[tuple[str, dict[str, Reading | Refusal]]]:
    """Each cell's outcome by architecture, a unit at a time while the others compile."""
    pool = ThreadPoolExecutor(programs.cores())
    try:
        jobs = []
        for unit in units.partition([call.cell for call in calls.values()]):
            members = [calls[cell.id] for cell in unit.cells]
            started = {t.arch: pool.submit(lower, unit, members, t) for t in toolchains}
            jobs.append((members, started))
        for members, started in jobs:
            for call in members:
                yield call.id, {arch: job.result()[call.id] for arch, job in started.items()}
    finally:
        pool.shutdown(cancel_futures=True)


def lower(unit: Unit, calls: Sequence[Call], toolchain: Toolchain) -> dict[str, Reading | Refusal]:
    """What became of each of a unit's calls, by cell id."""
    # Jinja2 is loaded late, since a bundle shows this command's help without it.
    from generator.render import render_text

    platform = toolchain.platform
    context = {"unit": unit, "calls": calls, "platform": platform}
    rows = [{"cell": call.id, "kernel": call.cell.kernel} for call in calls]
    headers = [header.name for header in unit.headers(platform) if not header.own]
    files = {
        RECORD: toolchain.as_json(),
        "calls.hip": render_text("units/lowering.hip.j2", **context, **_CONTROLS),
        "calls.json": json.dumps({"cells": rows, "headers": {platform: headers}}),
    }
    with tempfile.TemporaryDirectory(prefix="hipsweep-") as scratch:
        folder, work = Path(scratch), Path(scratch, "work")
        work.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        probe = Probe(folder, folder / "calls.hip", work)
        assembly, ir = probe.recipe.module, work / "module.ll"
        steps = [listing.to_text(probe.recipe.compile[0])]
        if platform == "amd" and calls[0].row["kind"] == "atomic":
            steps.append([*listing.to_text(steps[0], ir=True), "-o", str(ir)])
        probe.recipe = dataclasses.replace(probe.recipe, compile=tuple(steps))
        try:
            outcomes = probe.outcomes()
        except BrokenBuild as error:
            raise UsageError(f"cannot compile for {toolchain.arch}: {error}") from None
        text = assembly.read_text(encoding="utf-8")
        listings = listing.from_assembly(text) if platform == "amd" else listing.from_ptx(text)
        accesses = atomics.accesses_by_function(
            ir.read_text("utf-8") if ir.exists() else text, platform
        )
    return {
        call.id: _read(call, platform, listings, accesses)
        if outcomes[call.id]["status"] == "built"
        else Refusal(outcomes[call.id]["status"], outcomes[call.id]["reason"])
        for call in calls
    }


def _read(
    call: Call, platform: str, listings: dict[str, listing.Listing], accesses: atomics.Accesses
) -> Reading | Refusal:
    if missing := [name for name in call.functions if name not in listings]:
        raise UsageError(f"a fault of hipsweep, please report it: no code for {missing[0]}")
    if undefined := [symbol for name in call.functions for symbol in listings[name].undefined]:
        return Refusal("unsupported", f"undefined symbol: {undefined[0]}")
    if call.row["kind"] == "atomic":
        kernel = call.cell.kernel
        reading = atomics.read(listings[kernel], accesses[kernel], atomics.Promise.of(call.row))
    else:
        mnemonics = [mnemonic for name in call.functions for mnemonic in listings[name].mnemonics]
        reading = arithmetic.read(mnemonics, call.arithmetic_promise(platform))
    return dataclasses.replace(reading, length=sum(listings[it].length for it in call.functions))
