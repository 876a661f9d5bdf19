"""Talks to `hipsweep-runner`: one JSON request a line, then its progress lines and one answer.

A runner that dies or falls silent gives its cell a verdict, and the next cell gets a new one.
One that is killed from outside gives none, so that the cell is tried again.
"""

import json
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from common import places, programs
from common.errors import UsageError
from driver.build.builds import Build
from driver.hunt import local
from driver.hunt.hunter import Hunter
from driver.records.schema import Verdict, uncompared
from driver.toolchain import targets
from driver.toolchain.model import Toolchain
from driver.verdict.judge import Judge
from generator.families.program import is_program

Message = dict[str, Any]

# No kernel raises these: they come from a person, a batch system or a lack of memory.
_FROM_OUTSIDE = {signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT}
_FROM_OUTSIDE |= {signal.SIGXCPU, signal.SIGUSR1, signal.SIGUSR2}
_NO_ANSWER: tuple[Verdict, ...] = ("crash", "timeout")
_MOST_COMPILERS = 8  # which bounds the memory that they take together
_LAST_CALL = [2**62 - 1, 2**62]  # as a part of a cell


class Refusal(UsageError):
    """The runner could not do what was asked, and can go on with other requests."""

    def __init__(self, answer: Message):
        super().__init__(answer["error"])
        self.input: int | None = answer.get("input")


class Runner:
    """One runner process, which starts with the first request. `judge` makes its records.

    Threads may share it. They take turns at the process, and compile programs side by side.
    """

    def __init__(self, build_dir: Path, judge: Judge | None = None, device: int | None = None):
        self._command = [str(build_dir / places.RUNNER), str(build_dir), str(device or 0)]
        self._build_dir = build_dir
        self._judge = judge or Judge({"findings": [], "unsupported": None})
        self._process: subprocess.Popen[bytes] | None = None
        self._killed = False
        self._turn = threading.RLock()
        self._of_thread = threading.local()
        self._built: dict[str, Message] = {}
        patience = os.environ.get("HIPSWEEP_TIMEOUT", "60")
        self._patience = min(int(patience), 10**9) if patience.isdecimal() else 0
        if not self._patience:
            raise UsageError("HIPSWEEP_TIMEOUT must be a whole number of seconds above 0")

    def ask(self, request: Message, on_progress: Callable[[float], None] | None = None) -> Message:
        """The answer to a request. `on_progress` is told the fraction done."""
        runs = request["op"] == "run"
        if is_program(request.get("cell", "")):
            answer = self._about_programs(request)
            self._raise_any_error(answer)
        else:
            with self._turn:
                answer = self._about_others(request, on_progress)
        if runs:
            if answer["record"]["checked"] and not request.get("part", [0])[0]:
                answer["record"] |= self._read_in_the_code(request["unit"], request["cell"])
            answer["record"] = self._judge.record(
                answer["record"], request["level"], request["seed"]
            )
        return answer

    def _about_others(
        self, request: Message, on_progress: Callable[[float], None] | None
    ) -> Message:
        runs = request["op"] == "run"
        tried = {"findings": self._judge.to_try(request["cell"])} if runs else {}
        answer = self._exchange(request | tried, on_progress)
        if verdict := next((key for key in _NO_ANSWER if key in answer), None):
            self.close()
            if not runs:
                raise Refusal({"error": f"{verdict}: {answer[verdict]}"})
            evidence = uncompared(request["cell"], verdict, answer[verdict])
            # A function that traps on some inputs only is not one that always does.
            if self._is_trap(answer) and self._is_trap(
                self._exchange(request | {"part": _LAST_CALL})
            ):
                evidence["traps"] = True
            self.close()
            answer = {"record": evidence}
        self._raise_any_error(answer)
        return answer

    def _raise_any_error(self, answer: Message) -> None:
        if answer.get("fatal"):
            self.close()
            raise UsageError(f"a fault of hipsweep, please report it: {answer['error']}")
        if "error" in answer:
            raise UsageError(answer["error"]) if answer.get("stop") else Refusal(answer)

    @property
    def hunter(self) -> Hunter:
        if not hasattr(self._of_thread, "hunter"):
            self._of_thread.hunter = Hunter(self._build_dir, self._judge, self._ask_for_hunter)
        hunter: Hunter = self._of_thread.hunter
        return hunter

    def _ask_for_hunter(self, request: Message) -> Message:
        with self._turn:
            answer = self._exchange(request)
            self._raise_any_error(answer)
            if not answer.keys().isdisjoint(_NO_ANSWER):
                self.close()
        return answer

    def _about_programs(self, request: Message) -> Message:
        """These cells need the compiler as they run, so the driver answers for them."""
        cell = request["cell"]
        if request["op"] == "size":
            return {"inputs": 1}
        if request["op"] != "run":
            return {"error": f"{cell} is not a value cell; use `run` for it"}
        why = local.obstacle(Toolchain.load(self._build_dir))
        with self._turn:
            why = why or self._exchange({"op": "device"}).get("error", "")
        if why:
            return {"record": uncompared(cell, "not-run", why) | {"beyond_device": True}}
        inputs = request["level"], request["seed"]
        return {"record": self.hunter.evidence(cell, *inputs, is_traced="traces" in request)}

    def _read_in_the_code(self, unit: str, cell: str) -> Message:
        """What the build found of an atomic cell's scope and order."""
        if unit not in self._built:
            path = self._build_dir / f"generated/{unit}.built.json"
            self._built[unit] = json.loads(path.read_bytes())["cells"]
        outcome = self._built[unit].get(cell, {})
        return {key: outcome[key] for key in ("compiled_as", "breaches") if key in outcome}

    def _is_trap(self, answer: Message) -> bool:
        target = targets.named(Toolchain.load(self._build_dir).target)
        return any(words in answer.get("crash", "") for words in target.trap_words)

    def _exchange(
        self, request: Message, on_progress: Callable[[float], None] | None = None
    ) -> Message:
        process = self._process or self._start()
        try:
            self._socket.sendall(json.dumps(request).encode() + b"\n")
            while (line := self._lines.readline()).endswith(b"\n"):
                answer: Message = json.loads(line)
                if "progress" not in answer:
                    return answer
                if on_progress:
                    on_progress(answer["progress"]["done"] / max(answer["progress"]["total"], 1))
        except TimeoutError:
            return {"timeout": f"the kernel made no progress for {self._patience} s"}
        except ConnectionError:
            pass
        if self._killed:
            raise UsageError("the runner was stopped")
        status = process.wait()
        end = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if -status in _FROM_OUTSIDE:
            self.close()
            mend = "repeat the command, with --resume if it is `run`"
            raise Refusal({"error": f"its worker was stopped from outside ({end}); {mend}"})
        return {"crash": f"the worker died: {end}"}

    def kill(self) -> None:
        """Ends the runner for good. Another thread's `ask` then raises."""
        self._killed = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with process, self._socket, self._lines:
                process.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(self._patience)
        self._lines = self._socket.makefile("rb")
        with theirs:
            # In a session of its own, Ctrl-C cannot reach it and pass for a kernel's crash.
            self._process = subprocess.Popen(
                self._command, stdin=theirs.fileno(), stdout=theirs.fileno(), start_new_session=True
            )
        return self._process


def compiler_count(target: str) -> int:
    """Threads for the cells that compile as they run. On a CPU, every core has a runner already."""
    return min(programs.cores(), _MOST_COMPILERS) if targets.named(target).on_gpu else 0


def runner_count(target: str, jobs: int | None) -> int:
    """One on a GPU, since each runner's context takes over half a GiB of the device's memory."""
    return jobs or (1 if targets.named(target).on_gpu else programs.cores())


@contextmanager
def open_runners(
    build: Build, device: int | None, count: int, judge: Judge | None = None, first_unit: str = ""
) -> Iterator[list[Runner]]:
    """Runners for a build, each of which keeps one core busy."""
    build.build_runner(first_unit)
    with ExitStack() as stack:
        runners = (Runner(build.directory, judge, device) for _ in range(count))
        yield [stack.enter_context(closing(runner)) for runner in runners]
