"""Runs clang for `scan`: its preprocessor, its front end, and on a few functions its back end."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from driver.scan import llvm
from driver.scan.machine_code import Listing
from driver.scan.sources import FAST_MATH, UNSAFE_ATOMICS
from driver.scan.text import Text
from driver.setup import system
from driver.toolchain import commands, compilers
from driver.toolchain.model import Toolchain

_PASSED_ON = (FAST_MATH, UNSAFE_ATOMICS)  # the cells have run with these
STDIN = "<stdin>"
# The IR as the front end leaves it, with a place for each instruction.
_EMIT = ("-c", "-emit-llvm", "-gline-tables-only", "-Xclang", "-disable-llvm-passes")


class Refused(Exception):
    """clang's errors."""

    @property
    def cause(self) -> str:
        lines = str(self).splitlines() or ["clang stopped and did not say why"]
        errors = [line for line in lines if "error: " in line] or lines
        missing = next((line for line in errors if "file not found" in line), "")
        hint = "; add its folder with -I" if missing else ""
        hint += ", or hipify the source first" if "'cuda" in missing else ""
        return f"{missing or errors[0]}{hint}"


class Compiler:
    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self._command = [*commands.hip(toolchain), "--offload-device-only", "-nogpulib"]
        self._command += ["-include", "hip/hip_runtime.h"]
        self._command += [flag for flag in toolchain.flags.split() if flag in _PASSED_ON]

    def preprocess(self, path: Path, options: Sequence[str]) -> Text:
        return Text(_run([*self._command, *_without_rocm(options), "-E", os.path.abspath(path)]))

    def emit(self, path: Path, options: Sequence[str]) -> llvm.Module:
        command = [*self._command, *_without_rocm(options), *_EMIT, os.path.abspath(path)]
        return llvm.Module.read(_run(command))

    def emit_text(self, source: str, options: Sequence[str]) -> llvm.Module:
        command = [*self._command, *options, *_EMIT, "-ferror-limit=0", "-"]
        return llvm.Module.read(_run(command, source.encode()))

    def listing(self, bitcode: bytes) -> Listing:
        """Our own clang's, since no older one reads this bitcode."""
        clang = compilers.find(system.HOST_CXX, set_up=False)
        target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={self.toolchain.arch}", "-nogpulib"]
        # OCKL has the work-item's ids, and so decides which values are the same in all lanes.
        libraries = self.toolchain.device_libs
        ockl = ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"{libraries}/ockl.bc"]
        command = [clang, *target, *(ockl if libraries else ()), "-O3", "-S", "-x", "ir", "-"]
        return Listing(os.fsdecode(_run(command, bitcode)))


def _run(command: Sequence[str], given: bytes = b"") -> bytes:
    quiet = ["-w", "-fno-caret-diagnostics", "-fno-crash-diagnostics", "-o", "-"]
    done = subprocess.run([*command, *quiet], input=given, capture_output=True)
    if done.returncode:
        raise Refused(done.stderr.decode("utf-8", "replace"))
    return done.stdout


def _without_rocm(options: Sequence[str]) -> Iterator[str]:
    """A folder with another HIP is searched last, since it may hold other libraries too."""
    for option, value in zip(options, [*options[1:], ""], strict=False):
        has_hip = option in ("-I", "-isystem") and os.path.exists(f"{value}/hip/hip_runtime.h")
        yield "-idirafter" if has_hip else option
