"""The system packages that hipsweep needs, and their installation with apt.

Each is recognised by what it provides, so another distribution passes with its own packages.
"""

import glob
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from common.errors import UsageError
from toolchain import places

HOST_LLVM = 22  # builds the runner and the retargeter, whatever compiler is under test
HOST_CXX = f"clang++-{HOST_LLVM}"
_PREFIXES = ("/usr", "/usr/local")


@dataclass(frozen=True)
class Package:
    """A Debian package, and one program, file (a glob under a prefix) or module that it brings."""

    name: str
    program: str = ""
    file: str = ""
    module: str = ""

    def found(self) -> str | None:
        if self.program:
            return shutil.which(self.program)
        if self.module:
            return python() if _has(python(), self.module) else None
        paths = (path for prefix in _PREFIXES for path in glob.glob(f"{prefix}/{self.file}"))
        return next(paths, None)


def clang_packages(major: int) -> list[Package]:
    return [
        Package(f"clang-{major}", program=f"clang++-{major}"),
        Package(f"clang-tools-{major}", program=f"clang-offload-bundler-{major}"),
        Package(f"lld-{major}", program=f"ld.lld-{major}"),
        Package(
            f"libclang-rt-{major}-dev",
            file=f"lib/llvm-{major}/lib/clang/*/lib/*/libclang_rt.builtins*.a",
        ),
    ]


JINJA2 = Package("python3-jinja2", module="jinja2")
LIBCLANG = Package(f"python3-clang-{HOST_LLVM}", module="clang")
BUILD = [
    *clang_packages(HOST_LLVM),
    Package(f"llvm-{HOST_LLVM}-dev", file=f"lib/llvm-{HOST_LLVM}/include/llvm/IR/Module.h"),
    Package("g++", program="g++"),
    Package("meson", program="meson"),
    Package("ninja-build", program="ninja"),
    Package("ccache", program="ccache"),
    Package("libmpfr-dev", file="include/mpfr.h"),
    Package("libboost-context-dev", file="lib*/*/libboost_context.a"),
    Package("nlohmann-json3-dev", file="include/nlohmann/json.hpp"),
    JINJA2,
]
TEST = [
    LIBCLANG,
    Package("python3-pytest", module="pytest"),
    Package("python3-hypothesis", module="hypothesis"),
]


def _has(interpreter: str, module: str) -> bool:
    """Whether an interpreter has a module. One older than 3.11 refuses -P, and so has none."""
    script = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    return subprocess.run([interpreter, "-P", "-c", script], capture_output=True).returncode == 0


def python() -> str:
    """The python3 that has Jinja2. The system's comes first, since apt installs for that one."""
    candidates = [path for path in ("/usr/bin/python3", sys.executable) if os.path.exists(path)]
    return next((path for path in candidates if _has(path, JINJA2.module)), candidates[0])


def debian_release() -> str | None:
    """This Debian's code name, or None on another system."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    on_debian = release["ID"] == "debian" and shutil.which("apt-get")
    return release.get("VERSION_CODENAME", "") if on_debian else None


def missing(packages: Iterable[Package]) -> list[str]:
    return list(dict.fromkeys(package.name for package in packages if not package.found()))


def ensure(packages: list[Package]) -> None:
    """Installs those that are missing, or names them where it cannot."""
    if not missing(packages):
        return
    with places.locked(places.deps(), "setting up"):
        if names := missing(packages):
            _install(names)
    if names := missing(packages):
        raise UsageError(f"{' '.join(names)}: installed, but not found; is /usr/bin on PATH?")


def _install(names: list[str]) -> None:
    listed = " ".join(names)
    if debian_release() is None:
        raise UsageError(f"missing: {listed} (Debian's names); install this system's equivalents")
    by_hand = f"as root, run: apt-get install {listed}"
    become_root = []
    if os.geteuid() != 0:
        become_root = ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]
    places.say(f"installing with {'sudo ' if become_root else ''}apt-get: {listed}")
    if become_root and not (shutil.which("sudo") and _run([*become_root, "true"]).returncode == 0):
        raise UsageError(f"no rights to install the missing packages; {by_hand}")
    quietly = [*become_root, "env", "DEBIAN_FRONTEND=noninteractive"]
    apt = [*quietly, "apt-get", "-q", "-o", "DPkg::Lock::Timeout=600"]
    # These two may fail harmlessly: one finishes an interrupted installation, and the other
    # objects to any broken source, even one that has nothing we need.
    _run([*quietly, "dpkg", "--configure", "--pending"])
    _run([*apt, "update"])
    installed = _run([*apt, "install", "--yes", "--no-install-recommends", *names])
    if installed.returncode != 0:
        raise UsageError(f"apt-get failed ({apt_error(installed.stderr)}); {by_hand}")


def apt_error(stderr: str) -> str:
    """The line of apt's complaints that names the cause."""
    lines = stderr.strip().splitlines() or ["no message"]
    return next((line[3:] for line in lines if line.startswith("E: ")), lines[-1])


def _run(command: list[str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
