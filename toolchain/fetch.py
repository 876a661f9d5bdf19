"""Unpacks packages of other Debian suites, and conda-forge's HIP runtime, into the deps folder.

The system's apt sources stay as they are. A folder counts only once its record is written.
"""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from common.errors import UsageError
from toolchain import places, system

_RECORD = "fetched.json"
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Parcel:
    """Packages that are fetched together from one suite, or from conda-forge if it has none."""

    name: str
    suite: str
    packages: tuple[str, ...]
    expected: str = ""  # the first package's upstream version, where it matters

    @property
    def folder(self) -> Path:
        return places.deps() / self.name

    def versions(self) -> dict[str, str]:
        """The versions that were fetched; empty if the parcel is not there."""
        record = self.folder / _RECORD
        return dict(json.loads(record.read_text(encoding="utf-8"))) if record.exists() else {}


def catch2() -> Parcel:
    # Its static library must match this system's libstdc++.
    release = system.debian_release() or "bookworm"
    suite = "bookworm-backports" if release == "bookworm" else release
    return Parcel(f"catch2-{release}", suite, ("libcatch2-dev",))


HIP_RUNTIME = Parcel("hip-runtime-amd", "", ("hip-runtime-amd",), "6.3.3")

# Gives a parcel's folder, by fetching it or by insisting that it is there.
Supplier = Callable[[Parcel], Path]


def present(parcel: Parcel) -> Path:
    if not parcel.versions():
        raise UsageError(f"{parcel.name} is not fetched; run `hipsweep setup` with these options")
    return parcel.folder


def fetched(parcel: Parcel) -> Path:
    if not parcel.versions():
        with places.locked(places.deps(), "setting up"):
            if not parcel.versions():
                _fetch(parcel)
    return parcel.folder


def _fetch(parcel: Parcel) -> None:
    origin = f"Debian {parcel.suite}" if parcel.suite else "conda-forge"
    places.say(f"fetching {' '.join(parcel.packages)} from {origin} into {parcel.folder}")
    shutil.rmtree(parcel.folder, ignore_errors=True)
    versions = _from_debian(parcel) if parcel.suite else _from_conda_forge(parcel)
    first = parcel.packages[0]
    if not versions[first].startswith(parcel.expected):
        places.say(f"{origin} now has {first} {versions[first]}, not {parcel.expected}")
    places.write_if_changed(parcel.folder / _RECORD, json.dumps(versions))


def _from_debian(parcel: Parcel) -> dict[str, str]:
    if system.debian_release() is None:
        raise UsageError(
            f"missing: {' '.join(parcel.packages)} of Debian {parcel.suite}; give --hip PATH and "
            "install Catch2 3, or point HIPSWEEP_DEPS at a deps folder made on Debian"
        )
    with tempfile.TemporaryDirectory(prefix="hipsweep-apt-") as scratch:
        work = Path(scratch)
        for name in ("lists/partial", "cache/archives/partial", "none"):
            (work / name).mkdir(parents=True)
        source = f"deb [signed-by={_KEYRING}] {_mirror()} {parcel.suite} main\n"
        (work / "sources.list").write_text(source, encoding="utf-8")
        settings = {
            "Dir::Etc::SourceList": work / "sources.list",
            "Dir::Etc::SourceParts": work / "none",
            "Dir::Etc::PreferencesParts": work / "none",
            "Dir::State::Lists": work / "lists",
            "Dir::State::status": "/dev/null",
            "Dir::Cache": work / "cache",
            "Acquire::Languages": "none",
            "Acquire::Retries": 3,
        }
        apt = ["apt-get", "-q", *(f"-o{key}={value}" for key, value in settings.items())]
        _output(parcel, [*apt, "update", "--error-on=any"])
        _output(parcel, [*apt, "download", *parcel.packages], work)
        versions = {}
        for archive in map(str, work.glob("*.deb")):
            _output(parcel, ["dpkg-deb", "--extract", archive, str(parcel.folder)])
            name, version = _output(parcel, ["dpkg-deb", "--show", archive]).split()
            versions[name.partition(":")[0]] = version
        return versions


def _mirror() -> str:
    """The Debian archive that this system's apt uses."""
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)"]
    # Without downloaded lists apt knows no labels, and a source is known by its suite alone.
    for narrowing in (
        ["Label: Debian"],
        ["--no-release-info", f"Release: {system.debian_release()}"],
    ):
        found = subprocess.run(
            [*listing, *narrowing], capture_output=True, text=True
        ).stdout.split()
        if found:
            return found[0]
    raise UsageError("apt has no Debian mirror among its sources; add one, then `apt-get update`")


def _from_conda_forge(parcel: Parcel) -> dict[str, str]:
    if not shutil.which("micromamba"):
        raise UsageError(
            "the amd target needs a HIP runtime; install ROCm, or put micromamba on PATH to "
            "fetch conda-forge's"
        )
    (name,) = parcel.packages
    cache = ["--root-prefix", str(places.deps() / "micromamba")]
    where = ["--prefix", str(parcel.folder), "--override-channels", "-c", "conda-forge"]
    _output(parcel, ["micromamba", "create", "--yes", *cache, *where, f"{name}={parcel.expected}"])
    meta = next((parcel.folder / "conda-meta").glob(f"{name}-[0-9]*.json"))
    return {name: json.loads(meta.read_text(encoding="utf-8"))["version"]}


def _output(parcel: Parcel, command: list[str], folder: Path | None = None) -> str:
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise UsageError(
            f"cannot fetch {' '.join(parcel.packages)} ({system.apt_error(done.stderr)}); "
            "check the network and free space, then run this again"
        )
    return done.stdout
