"""`hipsweep run`: runs cells as their units are built, and writes a result file and a report."""

import argparse
import json
import secrets
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from cli import session, summary
from cli.build import Build, open_build
from cli.options import add_toolchain_options
from cli.progress import Progress
from cli.runner import Refusal, Runner
from cli.schedule import Schedule
from common.errors import UsageError
from common.patterns import select
from results import describe, files, known, page
from results.files import Header, Run
from results.merge import Shard
from results.records import Example
from results.writer import CannotWrite, Writer, cannot_resume, refuse_existing, writing
from toolchain import places

HELP = "run cells and say which are wrong"
_STRAYS_SHOWN = 3  # each takes a search for its nearest match
_EXAMPLES = """examples:
  ./hipsweep run 'convert/__half2int_*'
  ./hipsweep run arith/__hadd/half.half/x1 --level full --out hadd.jsonl
  ./hipsweep run --level full --shard 2/4 --out shard-2.jsonl --resume"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    session.add_selection_options(parser)
    add = parser.add_argument
    add("--out", type=Path, metavar="FILE", help="the result file (default: in the build folder)")
    add("--shard", metavar="I/N", help="run the I-th of N even shares, from 1; see `merge`")
    again = parser.add_mutually_exclusive_group().add_argument
    again("--resume", action="store_true", help="go on from what an interrupted run had finished")
    again("--force", action="store_true", help="overwrite the result file")
    jobs = session.whole_number(1, 4096)
    add("--jobs", "-j", type=jobs, metavar="N", help="runners (default: a core each; 1 on a GPU)")
    session.add_device_option(parser)
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    shard = Shard.parse(args.shard, "--shard") if args.shard else None
    if args.out and args.out.is_dir():
        raise UsageError(f"--out {args.out} is a folder; name a file")
    if args.out and not (args.force or args.resume):
        refuse_existing(args.out, "name another file, or add --resume or --force")
    build = open_build(args, needs_device=True)
    units = session.units_by_cell(build)
    chosen = {cell: units[cell] for cell in select(units, args.patterns)}
    listed = json.loads(build.known.read_text(encoding="utf-8"))
    if args.known:
        _warn_of_strays(Path(args.known), units)
    header = _header(args, build.toolchain.as_dict(), list(chosen), listed, shard)
    folder = build.directory / "runs"
    path = args.out or (_last_unfinished(folder, header) if args.resume else _fresh_name(folder))

    signal.signal(signal.SIGTERM, _interrupt)
    try:
        result = _sweep(args, build, chosen, listed, Run(path, header))
    except KeyboardInterrupt as interrupt:
        hint = f"; to go on from {path}, repeat the command with --resume" if path.exists() else ""
        print(f"\nhipsweep: interrupted{hint}", file=sys.stderr)
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    except CannotWrite as error:
        mend = "make room, and repeat the command with --resume"
        raise UsageError(f"{error}; {mend if path.is_file() else 'name another file'}") from error
    summary.print_summary(result)
    if not shard:
        _write_report(result, folder / f"{path.stem}.html")
    return summary.exit_status(result, strict=args.strict)


def _warn_of_strays(site_file: Path, built: Iterable[str]) -> None:
    """No error, since the file may also serve the cells of another `--matrix`."""
    ids = {*built, *places.CELL_LIST.read_text(encoding="utf-8").split()}
    for line in islice(known.load_files([site_file]).strays(ids), _STRAYS_SHOWN):
        places.say(line)


def _interrupt(number: int, _frame: object) -> None:
    raise KeyboardInterrupt(number)


def _sweep(
    args: argparse.Namespace,
    build: Build,
    chosen: Mapping[str, str],
    listed: dict[str, Any],
    planned: Run,
) -> Run:
    cells: dict[str, list[str]] = defaultdict(list)
    for cell, unit in chosen.items():
        cells[unit].append(cell)
    count = session.runner_count(planned.header["target"], args.jobs)
    with session.open_runners(build, args.device, count) as runners:
        header = {**planned.header, "device": runners[0].ask({"op": "device"})["device"]}
        with Writer(planned.path, header, force=args.force, resume=args.resume) as writer:
            if not writer.run.complete:
                shard = Shard.parse(header["shard"] or "1/1", "--shard")
                progress = Progress(announce=args.level == "extreme")
                units = ((unit, cells[unit]) for unit in build.build_units(cells))
                with closing(units):
                    Schedule(list(chosen), shard, writer, progress).run(units, runners)
                writer.close_run(_witnesses(runners[0], writer.run, listed, chosen))
            return writer.run


def _header(
    args: argparse.Namespace,
    toolchain: Mapping[str, Any],
    cells: Sequence[str],
    listed: dict[str, Any],
    shard: Shard | None,
) -> Header:
    bounds = [json.dumps([each["id"], each["cells"], each["bound"]]) for each in listed["findings"]]
    return {
        "format": files.FORMAT,
        "target": toolchain["target"],
        "device": None,
        **{key: toolchain[key] for key in ("platform", "arch", "compiler", "hip", "flags")},
        "level": args.level,
        "seed": args.seed,
        "shard": str(shard) if shard else None,
        "options": toolchain["options"],
        "cells": len(cells),
        "selection": files.fingerprint(cells),
        "known": files.fingerprint([*bounds, *(listed["unsupported"] or [])]),
        "started": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def _fresh_name(folder: Path) -> Path:
    return folder / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"


def _last_unfinished(folder: Path, header: Header) -> Path:
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        with suppress(UsageError):
            started = files.read_header(path)
            if not cannot_resume(started, header) and not files.read_unfinished(path).complete:
                return path
    raise UsageError(
        f"{folder} holds no unfinished run of these cells and options; "
        "name its file with --out, or leave out --resume"
    )


def _witnesses(
    runner: Runner, result: Run, listed: dict[str, Any], chosen: Mapping[str, str]
) -> dict[str, Example]:
    """Evaluates each cause's witness, which its author chose as the plainest case of it."""
    shown = {cause.id for cause in describe.causes(result)}
    examples = {}
    for entry in listed["findings"]:
        cell, operands = entry["witness"]["cell"], entry["witness"].get("in")
        if entry["id"] in shown and cell in chosen and operands:
            request = {"op": "eval", "unit": chosen[cell], "cell": cell, "inputs": [operands]}
            # A cell that `eval` cannot take is shown by its first wrong result instead.
            with suppress(Refusal):
                (answer,) = runner.ask(request)["results"]
                if not answer["ok"]:
                    facts = {key: answer[key] for key in ("got", "want", "text")}
                    examples[entry["id"]] = {"cell": cell, "in": operands, **facts}
    return examples


def _write_report(result: Run, path: Path) -> None:
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(page.render([result]), encoding="utf-8")
    except UsageError as error:
        print(f"No report ({error}); `hipsweep report FILE --out DIR` writes one elsewhere")
    else:
        print(f"Report:  {path}")
