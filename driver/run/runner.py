"""Talks to `hipsweep-runner`: one JSON request a line, then its progress lines and one answer.

The runner restarts its own worker, so a kernel's crash or hang arrives as an ordinary record.
"""

import json
import os
import signal
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from driver.build.folder import Build
from driver.common.errors import UsageError
from driver.results.verdict import Judge
from driver.toolchain import places, targets

Message = dict[str, Any]


class Refusal(UsageError):
    """The runner could not do what was asked, and can go on with other requests."""

    def __init__(self, answer: Message):
        super().__init__(answer["error"])
        self.input: int | None = answer.get("input")


class Runner:
    """One runner process, which starts with the first request. `judge` makes its records."""

    def __init__(self, build_dir: Path, judge: Judge | None = None, device: int | None = None):
        self._command = [
            str(build_dir / places.RUNNER),
            str(build_dir),
            "--device",
            str(device or 0),
        ]
        self._judge = judge or Judge({"findings": [], "unsupported": None})
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: Message, on_progress: Callable[[float], None] | None = None) -> Message:
        """The answer to a request. `on_progress` is told the fraction done."""
        if request["op"] != "run":
            return self._exchange(request, on_progress)
        tried = {"findings": self._judge.to_try(request["cell"])}
        evidence = self._exchange(request | tried, on_progress)["record"]
        return {"record": self._judge.record(evidence, request["level"], request["seed"])}

    def _exchange(self, request: Message, on_progress: Callable[[float], None] | None) -> Message:
        process = self._process or self._start()
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps(request).encode() + b"\n")
            process.stdin.flush()
        for line in process.stdout:
            answer: Message = json.loads(line)
            if "progress" in answer:
                if on_progress:
                    on_progress(answer["progress"]["done"] / max(answer["progress"]["total"], 1))
            elif answer.get("fatal"):
                raise UsageError(f"a fault of hipsweep, please report it: {answer['error']}")
            elif answer.get("stop"):
                raise UsageError(answer["error"])
            elif "error" in answer:
                raise Refusal(answer)
            else:
                return answer
        raise UsageError(
            f"the runner ended with status {process.wait()} at {request.get('cell', 'its start')}; "
            "finished results are kept, and --resume goes on from them"
        )

    def kill(self) -> None:
        """Ends the runner and its worker. Another thread's `ask` then raises."""
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process = None

    def _start(self) -> "subprocess.Popen[bytes]":
        try:
            # In a group of its own, Ctrl-C cannot reach the worker and pass for a kernel's crash.
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "HIPSWEEP_EMU_THREADS": "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise UsageError(f"cannot start {self._command[0]}: {error.strerror}") from error
        return self._process


def runner_count(target: str, jobs: int | None) -> int:
    """One on a GPU, since each runner's context takes over half a GiB of the device's memory."""
    return jobs or (1 if targets.named(target).on_gpu else len(os.sched_getaffinity(0)))


@contextmanager
def open_runners(
    build: Build, device: int | None, count: int, judge: Judge | None = None
) -> Iterator[list[Runner]]:
    """Runners for a build, each of which keeps one core busy."""
    build.build_runner()
    with ExitStack() as stack:
        runners = (Runner(build.directory, judge, device) for _ in range(count))
        yield [stack.enter_context(closing(runner)) for runner in runners]
