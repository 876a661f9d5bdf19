"""`hipsweep eval`: one value cell on given operands, or on each line of stdin."""

import argparse
import codecs
import os
import re
import sys
from collections.abc import Iterator

from driver.build.folder import open_build
from driver.cli import options
from driver.common.errors import UsageError
from driver.common.patterns import require
from driver.results.describe import count
from driver.run.runner import Message, Refusal, Runner, open_runners

HELP = "evaluate one cell on chosen operands"
_EXAMPLES = """examples:
  ./hipsweep eval convert/__half2int_rn/half/x1 1.75
  ./hipsweep eval arith/__hadd/half.half/x2 0x3C004000 0x3C003C00
  printf '3C00 3C00\\n-0.0 nan\\n' | ./hipsweep eval arith/__hmax/half.half/x1"""

_BYTES_PER_BATCH = 1 << 16

# Each call's operands, after the words that place it in an error message.
Batch = list[tuple[str, list[str]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    # argparse knows -1.5 for a number, but would take -1e-7 and -inf for options.
    parser._negative_number_matcher = re.compile(r"-([\d.]|inf|nan)", re.IGNORECASE)
    parser.add_argument("cell", metavar="CELL", help="a value cell's id")
    parser.add_argument(
        "operands",
        nargs="*",
        metavar="OPERAND",
        help="bits in hex, lane 0 lowest, or a value such as 1.75, -0.0 or nan (default: stdin)",
    )
    options.add_device_option(parser)
    options.add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    build = open_build(args, needs_device=True)
    units = build.unit_of
    require(units, args.cell)
    (unit,) = build.build_units([units[args.cell]])
    request = {"op": "eval", "unit": unit, "cell": args.cell}
    batches = [[("", args.operands)]] if args.operands else _stdin_batches()

    calls = wrong = unjudged = 0
    with open_runners(build, args.device, 1) as (runner,):
        for batch in batches:
            for result in _evaluate(runner, request, batch):
                print(result["got"], result["want"], "ok" if result["ok"] else "wrong")
                calls += 1
                wrong += not result["ok"]
                unjudged += not result["judged"]
                if args.operands and not result["ok"] and sys.stderr.isatty():
                    print(result["text"], file=sys.stderr)
            sys.stdout.flush()
    if not calls:
        raise UsageError("no operands; give them after the cell, or one call a line on stdin")
    if unjudged:
        note = f"{count(unjudged, 'input')} not judged: the contract leaves the result undefined"
        print(f"hipsweep: {note}", file=sys.stderr)
    return 1 if wrong else 0


def _evaluate(runner: Runner, request: Message, batch: Batch) -> Iterator[Message]:
    """The results of a batch, up to a line that the runner refuses."""
    if not batch:
        return
    try:
        yield from runner.ask({**request, "inputs": [operands for _, operands in batch]})["results"]
    except Refusal as refusal:
        if refusal.input is None:
            raise
        yield from _evaluate(runner, request, batch[: refusal.input])
        raise UsageError(f"{batch[refusal.input][0]}{refusal}") from refusal


def _stdin_batches() -> Iterator[Batch]:
    """The lines that have arrived so far, so that a file is batched and a dialogue is answered."""
    chunks = iter(lambda: os.read(sys.stdin.fileno(), _BYTES_PER_BATCH), b"")
    rest, number = "", 1
    for text in codecs.iterdecode(chunks, "utf-8-sig", errors="replace"):
        *lines, rest = (rest + text).split("\n")
        yield _calls(lines, number)
        number += len(lines)
    yield _calls([rest], number)


def _calls(lines: list[str], first_number: int) -> Batch:
    split = (line.partition("#")[0].split() for line in lines)
    numbered = enumerate(split, first_number)
    return [(f"line {number}: ", operands) for number, operands in numbered if operands]
