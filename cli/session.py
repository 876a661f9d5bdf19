"""What the commands that run cells share: their options, and the runners of a build."""

import argparse
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from cli.build import Build
from cli.runner import Runner
from common.targets import CPU_TARGETS
from results.known import LEVELS


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argparse type for an integer in a range, in decimal or with 0x."""

    def parse(text: str) -> int:
        try:
            number = int(text, 16 if text.lower().startswith("0x") else 10)
        except ValueError:
            number = least - 1
        if not least <= number <= most:
            raise argparse.ArgumentTypeError(
                f"'{text}' is not a whole number from {least} to {most}"
            )
        return number

    return parse


def add_selection_options(parser: argparse.ArgumentParser) -> None:
    """The options that say what a run checks and how its findings count."""
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="globs or prefixes of ids (default: all)")
    add_input_options(parser)
    add_strict_option(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--level", choices=LEVELS, default="quick", help="how many inputs (default: quick)")
    add("--seed", type=whole_number(0, 2**63 - 1), default=1, help="of the samples (default: 1)")


def add_strict_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--strict", action="store_true", help="exit 1 on known findings too")


def add_jobs_option(parser: argparse.ArgumentParser) -> None:
    text = "runners (default: a core each; 1 on a GPU)"
    parser.add_argument("--jobs", "-j", type=whole_number(1, 4096), metavar="N", help=text)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", type=whole_number(0, 1023), metavar="N", help="which GPU to use, from 0"
    )


def units_by_cell(build: Build) -> dict[str, str]:
    return {cell: name for name, unit in build.index["units"].items() for cell in unit["cells"]}


def runner_count(target: str, jobs: int | None) -> int:
    """One on a GPU, since each runner's context takes over half a GiB of the device's memory."""
    return jobs or (len(os.sched_getaffinity(0)) if target in CPU_TARGETS else 1)


@contextmanager
def open_runners(
    build: Build, device: int | None, count: int, listed: Mapping[str, Any] | None = None
) -> Iterator[list[Runner]]:
    """Runners for a build, each of which keeps one core busy. `listed` replaces its findings."""
    build.build_runner()
    with ExitStack() as stack:
        known = build.known
        if listed:
            known = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="hipsweep-")), "known"
            )
            known.write_text(json.dumps(listed), encoding="utf-8")
        command = [str(build.runner), str(build.directory), "--known", str(known)]
        if device is not None:
            command += ["--device", str(device)]
        runners = (Runner(command, {"HIPSWEEP_EMU_THREADS": "1"}) for _ in range(count))
        yield [stack.enter_context(closing(runner)) for runner in runners]
