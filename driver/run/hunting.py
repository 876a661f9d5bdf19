"""One hunt on one build, into one result file.

Its programs are numbered, and dealt in parts to processes that each have a runner of their own.
"""

import argparse
import itertools
import multiprocessing
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

from common import places, programs
from common.errors import UsageError
from driver.build.builds import Build
from driver.compile import module
from driver.findings.known import Known
from driver.hunt import local, own_code
from driver.records import hunts
from driver.records.files import Run
from driver.records.merge import Shard
from driver.records.schema import Record
from driver.records.writer import Writer
from driver.report import describe
from driver.report.describe import count
from driver.run import sweep
from driver.run.progress import Progress, duration
from driver.run.runner import Runner, open_runners
from driver.toolchain import resolve, targets
from driver.toolchain.model import Toolchain, request_of
from driver.verdict.judge import Judge
from driver.verdict.listed import Listed

_PART = 1000  # programs; the wrong ones among them are reduced together
_LEAST_PART = 100
_PROGRAMS_A_SECOND = 100  # roughly, in one job
_MOST_PARTS = 1 << 30
_MOST_JOBS_ON_A_GPU = 8  # each takes over half a GiB of it
_workers_runner: Runner


def require_hunting(args: argparse.Namespace) -> None:
    """Refuses a target that cannot hunt, or a bundle with no compiler, before anything is built."""
    if places.BUNDLED_BUILD.is_dir():
        local.toolchain(Toolchain.load(places.BUNDLED_BUILD))
    else:
        require_machine_code(resolve.with_target(request_of(args)).target)


def require_machine_code(name: str) -> None:
    target = targets.named(name)
    if not (target.machine_code or target.on_gpu):
        mend = "give --target isa, amd or nvidia"
        raise UsageError(f"a hunt tests machine code, which the target {name} does not run; {mend}")


class Hunt:
    """It ends after `args.programs`, or else after `seconds`."""

    def __init__(
        self,
        args: argparse.Namespace,
        build: Build,
        entries: Known,
        shard: Shard | None,
        seconds: float,
    ) -> None:
        self._args, self._build = args, build
        self._shard, self._seconds = shard or Shard(), seconds
        used = local.toolchain(build.toolchain)
        self._listed = entries.for_toolchain(used.as_dict(), fixes_are_new=False)
        chosen = [str(args.programs or seconds)]
        self.header = header = sweep.header_of(args, build, self._listed, shard, chosen)
        del header["cells"]
        header["hunt"] = count(args.programs, "program") if args.programs else duration(seconds)
        if used != build.toolchain:
            header.update({"compiler": used.compiler, "hip": used.hip, "rocm": used.rocm or None})
            header["device_libs"] = used.device_libs_version or None
            # The bundle's digests are those of the files that stayed behind.
            parts = build.fingerprint.items()
            header["fingerprint"] = {k: it for k, it in parts if k not in module.TOOLCHAIN_PARTS}

    def run(self, path: Path) -> Run:
        """Goes on from what the file holds."""
        with sweep.resumable(path, ""):
            with open_runners(self._build, self._args.device, 1) as (runner,):
                self.header["device"] = runner.ask({"op": "device"})["device"]
                if local.matrix(self._build.toolchain):
                    own_code.require(runner.hunter.trials, runner.hunter.files)
            with Writer(path, self.header, resume=True) as writer:
                if not writer.run.complete:
                    for record in self._records(writer):
                        if record["cell"] not in writer.run.records:
                            writer.add(record)
                    self._build.require_unchanged()
                    writer.close_run({})
                return writer.run

    def _records(self, writer: Writer) -> list[Record]:
        on_gpu = targets.named(self.header["target"]).on_gpu
        jobs = self._args.jobs or min(programs.cores(), _MOST_JOBS_ON_A_GPU if on_gpu else 4096)
        saved = writer.saved_parts(hunts.ALL, _MOST_PARTS)
        found = hunts.added(it for part in saved.values() for it in _unpacked(part))
        spent = sum(part.get("seconds", 0) for part in saved.values()) / jobs
        deadline = time.monotonic() + self._seconds - spent
        numbers = itertools.count(self._shard.number - 1, self._shard.count)
        parts = (number for number in numbers if number not in saved)
        number, last_saved = next(parts), max(saved, default=self._shard.number - 1)

        def is_due() -> bool:
            """Past its time it still runs its first part, and those that an interrupt cut off."""
            has_time = self._args.programs or time.monotonic() < deadline
            return bool(self._share(number) and (has_time or number <= last_saved))

        running: dict[Future[Record], int] = {}
        progress, told = Progress(announce=False), set[str]()
        with self._workers(jobs) as workers:
            while running or is_due():
                while len(running) < jobs and is_due():
                    running[workers.submit(_hunt, self._args.seed, self._share(number))] = number
                    number = next(parts)
                for done in sorted(wait(running, 1, FIRST_COMPLETED).done, key=running.__getitem__):
                    writer.add_part(running.pop(done), _MOST_PARTS, done.result())
                    found = hunts.added([*found, *_unpacked(done.result())])
                causes = hunts.causes(hunts.grouped(found))
                for cause in (each for each in causes if each["cell"] not in told):
                    told.add(cause["cell"])
                    progress.clear()
                    places.say(f"found {describe.cause_in_a_line(cause)}")
                progress.say(self._line(found, causes, deadline), time.monotonic())
        progress.clear()
        return hunts.grouped(found) or [hunts.counting(hunts.ALL, {"outcomes": {}})]

    def _share(self, part: int) -> range:
        """A short hunt has smaller parts, so that it spreads over jobs and ends on time."""
        wanted = self._args.programs or int(self._seconds * _PROGRAMS_A_SECOND)
        size = min(max(-(-wanted // 16), _LEAST_PART), _PART)
        return range(part * size, min((part + 1) * size, self._args.programs or 2**63))

    def _line(self, found: list[Record], causes: list[Record], deadline: float) -> str:
        done = sum(hunts.count(each) for each in found if each["cell"] == hunts.ALL)
        known = sum(each["known"] for each in causes)
        line = f"{count(done, 'program')}, {count(known, 'known cause')}, {len(causes) - known} new"
        left = max(deadline - time.monotonic(), 0)
        return line if self._args.programs else f"{line}, {duration(left)} left"

    @contextmanager
    def _workers(self, jobs: int) -> Iterator[ProcessPoolExecutor]:
        with tempfile.TemporaryDirectory(prefix="hipsweep-", ignore_cleanup_errors=True) as scratch:
            start = self._build.directory, self._listed, self._args.device, scratch
            # A fork would share the result file's lock, and the driver of a GPU.
            context = multiprocessing.get_context("spawn")
            with ProcessPoolExecutor(jobs, context, _start, start) as workers:
                try:
                    yield workers
                except BrokenProcessPool:
                    raise UsageError("a job was stopped from outside; repeat the command") from None
                finally:
                    for child in multiprocessing.active_children():
                        child.terminate()


def _unpacked(part: Record) -> list[Record]:
    own = part.copy()
    return [*own.pop("causes", []), own]


def _start(build_dir: Path, listed: Listed, device: int | None, scratch: str) -> None:
    global _workers_runner
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_parent, args=[scratch], daemon=True).start()
    tempfile.tempdir = scratch
    _workers_runner = Runner(build_dir, Judge(listed), device)


def _end_with_the_parent(scratch: str) -> None:
    """A job whose hunt was killed would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def _hunt(seed: int, numbers: range) -> Record:
    return _workers_runner.hunter.hunt(seed, numbers)
