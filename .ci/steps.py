"""The steps of continuous integration, in the order in which they run.

A step yields the outcome of each of its checks.
"""

import collections
import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import layers
import tidy

from common import places, releases
from common.architectures import ARCHITECTURES
from common.errors import UsageError, nearest
from driver.build import ninja
from driver.build.builds import Build
from driver.build.folder import set_up
from driver.run.runner import open_runners
from driver.setup import conda, system
from driver.setup.system import Package
from driver.toolchain import compilers, targets
from driver.toolchain.model import Request

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"
Outcomes = Iterator[str]

HIPSWEEP = ("./hipsweep",)  # as a user types it, under whichever python3 is first on PATH
RUFF = "0.16.9"  # pinned, since its formatting changes between releases

# What the tests of the report page need, and those of clusters; without it they would skip.
BROWSER = [
    Package("chromium", program="chromium"),
    Package("chromium-driver", program="chromedriver"),
    Package("python3-selenium", module="selenium"),
]
SLURM = [
    Package("slurmctld", file="sbin/slurmctld"),
    Package("slurmd", file="sbin/slurmd"),
    Package("slurm-client", program="sbatch"),
    Package("munge", program="munge"),
]
VECTORS = places.ROOT.parent / "shared/vectors"  # Berkeley TestFloat's output, if it is there

# A unit of arithmetic and one of atomics: small, and between them they reach every shared kernel.
SLICE = ("arith/__hadd/half.half/x1", "atomic/atomicMin/float/x1/global")

# Each of these architectures converts to fp8 by instructions of its own.
FP8_ARCHITECTURES = ("gfx942", "gfx950", "gfx1201")
FP8_SLICE = ("convert/__hip_cvt_float_to_fp8/*", "convert/__amd_cvt_float_to_fp8_sr*")
# Beside the default ones. The others that are triaged have the instructions of one of these.
MORE_ARCHITECTURES = ("gfx1030", "gfx1151", "gfx1250", "gfx11-generic")
# What only one architecture has: gfx1250's packed bf16, and a known fault of its constants.
OWN_SLICES = {"gfx1250": ("arith/__h???2/bf16.bf16/x2/vs/const",)}


def check(*command: object, status: int = 0) -> str:
    words = list(map(str, command))
    done = subprocess.run(words, stdin=subprocess.DEVNULL)
    if done.returncode != status:
        print(f"exit status {done.returncode}, not {status}: {' '.join(words)[:200]}", flush=True)
    return PASSED if done.returncode == status else FAILED


def meson_tests(folder: Path, *command: object) -> Outcomes:
    """Runs a command that ends in `meson test`, and counts the tests in its log."""
    log = folder / "meson-logs/testlog.json"
    log.unlink(missing_ok=True)
    overall = check(*command)
    lines = log.read_text(encoding="utf-8").splitlines() if log.exists() else []
    results = [json.loads(line)["result"] for line in lines]
    outcomes = [{"OK": PASSED, "SKIP": SKIPPED}.get(result, FAILED) for result in results]
    yield from outcomes
    if FAILED not in outcomes and (overall == FAILED or PASSED not in outcomes):
        yield FAILED


def sources(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    return list(filter(os.path.exists, subprocess.check_output(command, text=True).split("\0")))


def cpp_sources() -> list[str]:
    return sources("*.cpp", "*.hpp", "*.h", "*.hip", ":!generated")


def built(*arguments: str) -> Path:
    """Builds, and gives the build folder."""
    folder = subprocess.check_output([*HIPSWEEP, "build", *arguments], text=True)
    return Path(folder.strip())


def ruff() -> Path:
    """Debian 12 has no ruff, so it comes from conda-forge, or else through pip."""
    prefix = places.deps() / f"ruff-{RUFF}"
    program = prefix / "bin/ruff"
    if not program.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        if conda.manager():
            conda.run("create", prefix, [f"ruff={RUFF}"])
        else:
            venv = Package("python3-venv", module="ensurepip")
            system.ensure([venv])
            subprocess.check_call([str(venv.found()), "-m", "venv", prefix])
            subprocess.check_call([prefix / "bin/pip", "install", "-q", f"ruff=={RUFF}"])
    return program


def step_format() -> Outcomes:
    formatter = f"clang-format-{system.HOST_LLVM}"
    system.ensure([Package(formatter, program=formatter)])
    yield check(formatter, "--dry-run", "--Werror", *cpp_sources())
    yield check(ruff(), "format", "--check", *sources("*.py"), "hipsweep")


def step_python() -> Outcomes:
    needed = [system.JINJA2, system.TOMLI_W, Package("mypy", module="mypy")]
    system.ensure(needed)
    yield check(ruff(), "check", *sources("*.py"), "hipsweep")
    yield check(system.python_with(needed), "-m", "mypy", *sources("*.py", ":!tests"))


def step_layers() -> Outcomes:
    faults = layers.faults(places.ROOT, cpp_sources() + sources("*.py"))
    print("".join(f"{fault}\n" for fault in faults), end="")
    yield FAILED if faults else PASSED


def step_qualify() -> Outcomes:
    yield check(*HIPSWEEP, "qualify")


def step_test() -> Outcomes:
    system.ensure([system.JINJA2, *system.TEST, *BROWSER])
    if VECTORS.is_dir():
        os.environ.setdefault("HIPSWEEP_VECTORS", str(VECTORS))
    yield from meson_tests(built("build.ninja"), *HIPSWEEP, "test")


def marked_tests(mark: str, *also: Package) -> Outcomes:
    """The Python tests with a mark that `hipsweep test` leaves out."""
    needed = [system.JINJA2, *system.TEST]
    system.ensure([*needed, *also])
    yield check(system.python_with(needed), "-m", "pytest", "-q", "-m", mark)


def step_foreign_root() -> Outcomes:
    yield check(".ci/foreign-root")


def step_tidy() -> Outcomes:
    system.ensure([Package(tidy.PROGRAM, program=tidy.PROGRAM)])
    yield PASSED if tidy.clean(set_up(Request("emu"), [system.CATCH2]), cpp_sources()) else FAILED


def step_releases() -> Outcomes:
    for release in sorted(releases.RELEASES.keys() - {releases.LATEST}):
        yield check(*HIPSWEEP, "run", *SLICE, "--target=emu", f"--hip={release}")
    yield check(*HIPSWEEP, "run", SLICE[0], "--target=host")


def step_architectures() -> Outcomes:
    for arch in FP8_ARCHITECTURES:
        yield check(*HIPSWEEP, "run", *FP8_SLICE, "--target=emu", f"--arch={arch}")
    for arch in sorted({*ARCHITECTURES, *MORE_ARCHITECTURES} - {targets.Target.default_arch}):
        cells = (*SLICE, FP8_SLICE[0], *OWN_SLICES.get(arch, ()))
        yield check(*HIPSWEEP, "run", *cells, "--target=isa", f"--arch={arch}")


def gpu_slice(target: str) -> Outcomes:
    """Compiles and links. With no device, the runner must say so, and no cell may pass."""
    bundle = built("build.ninja", f"--target={target}") / "slice.tar"
    yield check(*HIPSWEEP, "pack", *SLICE, f"--target={target}", "--force", f"--out={bundle}")
    # Fast kernels that do not compile or link leave a note, and only slow a run down.
    with tarfile.open(bundle) as archive:
        fast = {Path(name).suffix for name in archive.getnames() if ".fast/" in name}
    yield PASSED if fast == {".module"} else FAILED
    if targets.named(target).gpus():
        yield check(*HIPSWEEP, "run", *SLICE, f"--target={target}")
        return
    yield check(*HIPSWEEP, "run", *SLICE, f"--target={target}", status=2)
    build = Build(bundle.parent)
    request = {"op": "run", "unit": build.unit_of[SLICE[0]], "cell": SLICE[0], "level": "quick"}
    with open_runners(build, None, 1) as (runner,):
        record = runner.ask({**request, "seed": 1})["record"]
    print(record)
    yield PASSED if record["verdict"] == "not-run" else FAILED


def step_nvidia() -> Outcomes:
    if compilers.nvcc():
        yield from gpu_slice("nvidia")
    else:
        print("no nvcc")
        yield SKIPPED


def step_sanitize() -> Outcomes:
    """The C++ tests and one unit under ASan and UBSan, by plain Meson."""
    os.environ["UBSAN_OPTIONS"] = "halt_on_error=1:print_stacktrace=1"
    # LLVM's allocators poison memory in its headers, and its library never clears that.
    os.environ["ASAN_OPTIONS"] = "allow_user_poisoning=0"
    yield check(*HIPSWEEP, "setup", "--target=emu")
    os.environ.update(ninja.environment() | ninja.compiler_settings(system.HOST_CXX))
    folder = places.builds() / "sanitized"
    options = ["-Dtarget=emu", "-Db_sanitize=address,undefined", "-Doptimization=1"]
    if not (folder / "build.ninja").exists():
        shutil.rmtree(folder, ignore_errors=True)
        yield check("meson", "setup", *options, folder)
    command = ["meson", "test", "-C", folder, "--print-errorlogs", "--timeout-multiplier=5"]
    yield from meson_tests(folder, *command, "--no-suite=python", "--no-suite=matrix")
    yield from meson_tests(folder, *command, "arith_half")


STEPS: dict[str, Callable[[], Outcomes]] = {
    "format": step_format,
    "python": step_python,
    "layers": step_layers,
    "qualify": step_qualify,
    "test": step_test,
    "tidy": step_tidy,
    "releases": step_releases,
    "architectures": step_architectures,
    "amd": partial(gpu_slice, "amd"),
    "nvidia": step_nvidia,
}
# These are slow and seldom break, so they run only when they are named.
NAMED_STEPS: dict[str, Callable[[], Outcomes]] = {
    "old-releases": partial(marked_tests, "releases"),
    "sanitize": step_sanitize,
    "slurm": partial(marked_tests, "slurm", *SLURM),
    "foreign-root": step_foreign_root,
}


def main(names: list[str]) -> int:
    every = STEPS | NAMED_STEPS
    for name in names:
        if name not in every:
            hint = nearest(name, every) or f"; the steps are {', '.join(every)}"
            print(f".ci/run: no step '{name}'{hint}", file=sys.stderr)
            return 2
    os.chdir(places.ROOT)
    totals: collections.Counter[str] = collections.Counter()
    summary = []
    for name in names or STEPS:
        print(f"== {name}", flush=True)
        start = time.monotonic()
        counts: collections.Counter[str] = collections.Counter()
        try:
            for outcome in every[name]():
                counts[outcome] += 1
        except (UsageError, OSError, subprocess.CalledProcessError) as error:
            print(error, flush=True)
            counts[FAILED] += 1
        totals += counts
        state = "FAILED" if counts[FAILED] else "ok" if counts[PASSED] else "skipped"
        summary.append(f"{name:13} {state:8} {time.monotonic() - start:5.0f} s")
    print(*summary, sep="\n")
    print(", ".join(f"{totals[outcome]} {outcome}" for outcome in (PASSED, FAILED, SKIPPED)))
    return 1 if totals[FAILED] else 0
