"""Asks apt to install system packages, or to download one from a suite of Debian's archive.

The system's sources stay as they are.
"""

import functools
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from common import places, programs
from common.errors import UsageError

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def debian_release() -> str | None:
    """This Debian's code name, or None on another system."""
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return None
    on_debian = release["ID"] == "debian" and shutil.which("apt-get")
    return release.get("VERSION_CODENAME", "") if on_debian else None


def install(names: list[str]) -> str:
    """Gives what stood in the way, with its mend; nothing if the packages were installed."""
    if not shutil.which("apt-get"):
        return "install this system's equivalents"
    listed = " ".join(names)
    by_hand = f"as root, run `apt-get install {listed}`"
    become_root = []
    if os.geteuid() != 0:
        become_root = ["sudo"] if sys.stdin.isatty() else ["sudo", "--non-interactive"]
        if sys.stdin.isatty() and shutil.which("sudo"):
            places.say(f"asking sudo for the rights to install {listed}; Ctrl-D declines")
        if not shutil.which("sudo") or _run([*become_root, "true"]).returncode != 0:
            return by_hand
    places.say(f"installing with {'sudo ' if become_root else ''}apt-get: {listed}")
    quietly = [*become_root, "env", "DEBIAN_FRONTEND=noninteractive"]
    apt = [*quietly, "apt-get", "-q", "-o", "DPkg::Lock::Timeout=600"]
    # These two may fail harmlessly: one finishes an interrupted installation, and the other
    # objects to any broken source, even one that has nothing we need.
    _run([*quietly, "dpkg", "--configure", "--pending"])
    _run([*apt, "update"])
    done = _run([*apt, "install", "--yes", "--no-install-recommends", *names])
    return f"apt-get failed ({_cause(done.stderr)}); {by_hand}" if done.returncode else ""


class Suite:
    """One of Debian's archive, whose lists are kept in the folder `work`."""

    def __init__(self, name: str, work: Path) -> None:
        self.name, self._work = name, work
        settings = {
            "Dir::Etc::SourceList": work / "sources.list",
            "Dir::Etc::SourceParts": work / "none",
            "Dir::Etc::PreferencesParts": work / "none",
            "Dir::State::Lists": work / "lists",
            "Dir::State::status": "/dev/null",
            "Dir::Cache": work / "cache",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Acquire::Languages": "none",
            "Acquire::Retries": 3,
        }
        self._options = [f"-o{key}={value}" for key, value in settings.items()]

    def versions(self, package: str) -> list[str]:
        done = self._update
        if "does not have a Release file" in done.stderr and "404" in done.stdout:
            return []  # the suite has left this mirror
        _check(done, package)
        rows = _run(["apt-cache", *self._options, "madison", package]).stdout.splitlines()
        return [row.split("|")[1].strip() for row in rows]

    def download(self, package: str, version: str, folder: Path) -> None:
        command = ["apt-get", "-q", *self._options, "download", f"{package}={version}"]
        _check(_run(command, folder), package)

    @functools.cached_property
    def _update(self) -> "subprocess.CompletedProcess[str]":
        for name in ("lists/partial", "cache/archives/partial", "none"):
            (self._work / name).mkdir(parents=True)
        source = f"deb [signed-by={_KEYRING}] {_mirror()} {self.name} main\n"
        (self._work / "sources.list").write_text(source, encoding="utf-8")
        return _run(["apt-get", "-q", *self._options, "update", "--error-on=any"])


def _check(done: "subprocess.CompletedProcess[str]", package: str) -> None:
    if done.returncode != 0:
        raise UsageError(
            f"cannot fetch {package} ({_cause(done.stderr)}); "
            "check the network and free space, then run this again"
        )


def version_of(file: Path) -> str:
    """The version of the installed package that holds a file; empty if none does."""
    if not shutil.which("dpkg-query"):
        return ""
    owner = _run(["dpkg-query", "--search", str(file)]).stdout.partition(": ")[0]
    return owner and _run(["dpkg-query", "--show", "--showformat=${Version}", owner]).stdout


def _mirror() -> str:
    """The Debian archive that this system's apt uses."""
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    # Without downloaded lists apt knows no labels, and a source is known by its suite alone.
    for narrowing in (["Label: Debian"], ["--no-release-info", f"Release: {debian_release()}"]):
        if found := _run([*listing, *narrowing]).stdout.split():
            return found[0]
    raise UsageError("apt has no Debian mirror among its sources; add one, then `apt-get update`")


def _cause(stderr: str) -> str:
    lines = stderr.strip().splitlines() or ["no message"]
    return next((line[3:] for line in lines if line.startswith("E: ")), lines[-1])


def _run(command: list[str], folder: Path | None = None) -> "subprocess.CompletedProcess[str]":
    return programs.ask(command, cwd=folder, env=os.environ | {"LC_ALL": "C"})
