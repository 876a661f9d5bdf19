"""One run of some cells on one build, into one result file: what `run` and `qualify` share."""

import argparse
import json
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

from common import places
from common.errors import UsageError
from common.patterns import select
from driver.build.builds import Build
from driver.findings import known
from driver.hunt import local
from driver.records import files
from driver.records.checks import checked
from driver.records.files import Run
from driver.records.merge import Shard
from driver.records.schema import Example, Header
from driver.records.writer import CannotWrite, Writer
from driver.report import describe
from driver.run import back_end
from driver.run.progress import Progress
from driver.run.runner import Refusal, Runner, compiler_count, open_runners, runner_count
from driver.run.schedule import Schedule
from driver.verdict.judge import Judge
from driver.verdict.listed import Listed
from generator.families.program import is_program

_STRAYS_SHOWN = 3  # each takes a search for its nearest match


class Sweep:
    """`listed` holds the known findings, of this toolchain."""

    def __init__(
        self,
        args: argparse.Namespace,
        build: Build,
        listed: Listed,
        shard: Shard | None = None,
    ) -> None:
        self._args, self._build, self._listed, self._shard = args, build, listed, shard
        units = build.unit_of
        self._chosen = {cell: units[cell] for cell in select(units, args.patterns)}
        self.cells_by_unit: dict[str, list[str]] = defaultdict(list)
        for cell, unit in self._chosen.items():
            self.cells_by_unit[unit].append(cell)
        if args.known:
            _warn_of_strays(Path(args.known), units)
        self.header = header_of(args, build, listed, shard, self._chosen)
        if any(map(is_program, self._chosen)) and not local.obstacle(build.toolchain):
            found = local.toolchain(build.toolchain).compiler
            if found != build.toolchain.compiler:
                self.header["compiler_of_programs"] = found

    def run(self, path: Path, to_resume: str, *, force: bool = False, resume: bool = False) -> Run:
        with resumable(path, to_resume):
            return self._run(path, force, resume)

    def _run(self, path: Path, force: bool, resume: bool) -> Run:
        args, cells = self._args, self.cells_by_unit
        count = runner_count(self.header["target"], args.jobs)
        judge, first_unit = Judge(self._listed), next(iter(cells), "")
        with open_runners(self._build, args.device, count, judge, first_unit) as runners:
            header = self.header.copy()
            header["device"] = runners[0].ask({"op": "device"})["device"]
            with Writer(path, header, force=force, resume=resume) as writer:
                if not writer.run.complete:
                    progress = Progress(announce=args.level == "extreme")
                    schedule = Schedule(
                        list(self._chosen), self._shard or Shard(), writer, progress
                    )
                    built = self._build.build_units(cells, self._chosen, [args.level])
                    units = ((unit, cells[unit]) for unit in built)
                    with closing(units):
                        schedule.run(units, runners, compiler_count(header["target"]))
                    witnesses = self._witnesses(runners[0], writer.run)
                    blamed = back_end.blamed(args, self._build, writer.run)
                    self._build.require_unchanged()
                    writer.close_run(witnesses, blamed)
                return writer.run

    def _witnesses(self, runner: Runner, result: Run) -> dict[str, Example]:
        """Evaluates each cause's witness, which its author chose as the plainest case of it."""
        shown = {cause.entry for cause in describe.causes(result)}
        examples = {}
        for entry in self._listed["findings"]:
            cell, operands = entry["witness"]["cell"], entry["witness"].get("in")
            if entry["id"] in shown and cell in self._chosen and operands:
                request = {"op": "eval", "unit": self._chosen[cell], "cell": cell}
                # A cell that `eval` cannot take is shown by its first wrong result instead.
                with suppress(Refusal):
                    (answer,) = runner.ask({**request, "inputs": [operands]})["results"]
                    recorded = entry["witness"].get("got", "")
                    if not answer["ok"] and _digits(answer["got"]) == _digits(recorded):
                        facts = {key: answer[key] for key in ("got", "want", "text")}
                        example = {"cell": cell, "in": operands, **facts}
                        examples[entry["id"]] = checked(Example, "the runner's answer", example)
        return examples


@contextmanager
def resumable(path: Path, to_resume: str) -> Iterator[None]:
    """`to_resume` ends the advice to "repeat the command". A signal ends the program."""
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        hint = f"; to go on from {path}, repeat the command{to_resume}" if path.exists() else ""
        print(f"\nhipsweep: interrupted{hint}", file=sys.stderr)
        sys.exit(128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT))
    except CannotWrite as error:
        mend = f"make room, and repeat the command{to_resume}"
        raise UsageError(f"{error}; {mend if path.is_file() else 'name another file'}") from error


def header_of(
    args: argparse.Namespace,
    build: Build,
    listed: Listed,
    shard: Shard | None,
    chosen: Collection[str],
) -> Header:
    toolchain = build.toolchain
    bounds = [json.dumps([each["id"], each["cells"], each["bound"]]) for each in listed["findings"]]
    idle = [f"not-run {glob}" for glob in listed["not_run"]]
    header: Header = {
        "format": files.FORMAT,
        "target": toolchain.target,
        "device": None,
        "platform": toolchain.platform,
        "arch": toolchain.arch,
        "compiler": toolchain.compiler,
        "hip": toolchain.hip,
        "rocm": toolchain.rocm or None,
        "flags": toolchain.flags,
        "device_libs": toolchain.device_libs_version or None,
        "fingerprint": build.fingerprint,
        "level": args.level,
        "seed": args.seed,
        "shard": str(shard) if shard else None,
        "options": list(toolchain.options),
        "cells": len(chosen),
        "matrix_cells": len({*places.cell_ids(), *build.unit_of}),
        "selection": files.fingerprint(chosen),
        "known": files.fingerprint([*bounds, *(listed["unsupported"] or []), *idle]),
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }
    if args.strict:
        header["strict"] = True
    return header


def _digits(bits: str) -> str:
    return bits.lower().lstrip("0x")


def _warn_of_strays(site_file: Path, built: Iterable[str]) -> None:
    """No error, since the file may also serve the cells of another `--matrix`."""
    ids = {*built, *places.cell_ids()}
    every = known.load(site_file)
    lines = chain(every.idle_retirements(), every.from_file(site_file).strays(ids))
    for line in islice(lines, _STRAYS_SHOWN):
        places.say(line)


def _interrupt(number: int, _frame: object) -> None:
    raise KeyboardInterrupt(number)
