"""Unpacks one version of a package, from Debian or from conda-forge, in the deps folder.

A folder counts only once its record is written, and only if that names the version asked for.
"""

import contextlib
import io
import json
import re
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from common import places
from common.errors import UsageError
from common.releases import order
from driver.setup import apt, conda, mirror

# Packages migrate from each of these to the next.
SUITES = ("experimental", "sid", "forky", "trixie", "bookworm")
_RECORD = "fetched.json"
_NAME_A_MIRROR = f"set {mirror.VARIABLE} to the address of a Debian mirror"

_Archive = apt.Suite | mirror.Suite | mirror.Snapshot


class Unavailable(UsageError):
    """No source that is known here has the parcel. A source that fails is another error."""


@dataclass(frozen=True)
class Parcel:
    name: str
    version: str = ""  # upstream's; empty for one that it `likes`, or else the newest
    debian: str = ""  # the package's name there
    suites: tuple[str, ...] = ()
    conda: str = ""  # the package's name on conda-forge
    with_dependencies: bool = False
    mend: str = "install it yourself"
    likes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # other names in Debian that will do

    @property
    def folder(self) -> Path:
        return places.deps() / self.name

    @property
    def prefix(self) -> Path:
        """The folder that holds its include and lib."""
        return self.folder if (self.folder / "conda-meta").exists() else self.folder / "usr"

    def versions(self) -> dict[str, str]:
        """The package that was fetched, with its version; empty if the parcel is not there."""
        record = self.folder / _RECORD
        fetched = json.loads(record.read_text(encoding="utf-8")) if record.exists() else {}
        return {name: it for name, it in fetched.items() if self.version in ("", upstream(it))}

    def release(self) -> str:
        """Upstream's version of what was fetched."""
        return upstream(next(iter(self.versions().values()), ""))


class _Offer(NamedTuple):
    archive: _Archive
    package: str
    version: str


def upstream(package_version: str) -> str:
    """`7.0.2` of `7.0.2+dfsg-3`."""
    return re.split(r"[+~-]", package_version.rpartition(":")[2])[0]


def suites_from(likeliest: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([likeliest, *SUITES]))


def catch2() -> Parcel:
    # Its static library must match this system's libstdc++.
    release = apt.debian_release() or "bookworm"
    suite = "bookworm-backports" if release == "bookworm" else release
    return Parcel(f"catch2-{release}", debian="libcatch2-dev", suites=(suite,))


HIP_RUNTIME = Parcel(
    "hip-runtime-amd", "6.3.3", conda="hip-runtime-amd", with_dependencies=True, mend="install ROCm"
)


def present(parcel: Parcel) -> Path:
    """Its prefix, as `fetched` gives it, for a command that may fetch nothing."""
    if not parcel.versions():
        raise UsageError(f"{parcel.name} is not fetched; run `hipsweep setup` with these options")
    return parcel.prefix


def fetched(parcel: Parcel) -> Path:
    if not parcel.versions():
        with places.locked(places.deps(), "setting up"):
            if not parcel.versions():
                shutil.rmtree(parcel.folder, ignore_errors=True)
                if not (versions := _obtained(parcel)):
                    raise Unavailable(_not_found(parcel))
                places.write_if_changed(parcel.folder / _RECORD, json.dumps(versions))
    return parcel.prefix


def unpack_all(packages: Sequence[str], suites: Sequence[str], folder: Path) -> None:
    """Each from the first of these suites of Debian that has it. The caller holds the lock."""
    if not _debian_is_known():
        raise Unavailable(f"{packages[0]} is missing; {_NAME_A_MIRROR}")
    places.say(f"fetching {packages[0]} and what it needs from Debian into {folder}")
    with _opened(suites) as archives:
        for package in packages:
            offers = (_Offer(it, package, each) for it in archives for each in it.versions(package))
            if not (offer := next(offers, None)):
                raise Unavailable(f"{package} is not in Debian {' or '.join(suites)}")
            _take(offer, folder)


def _debian_is_known() -> bool:
    return bool(mirror.named()) or apt.debian_release() is not None


@contextlib.contextmanager
def _opened(suites: Sequence[str]) -> Iterator[list[_Archive]]:
    with tempfile.TemporaryDirectory(prefix="hipsweep-debian-") as scratch:
        yield [
            mirror.Suite(name) if mirror.named() else apt.Suite(name, Path(scratch, name))
            for name in (suites if _debian_is_known() else ())
        ]


def _obtained(parcel: Parcel) -> dict[str, str]:
    snapshot = (
        [mirror.Snapshot()] if parcel.debian and mirror.named(mirror.SNAPSHOT_VARIABLE) else []
    )
    with _opened(parcel.suites) as suites:
        for wanted in [parcel.version] if parcel.version else [*parcel.likes, ""]:
            if wanted:
                offers = _offers(parcel, [*suites, *snapshot], wanted)
                offers = (it for it in offers if upstream(it.version) == wanted)
            else:
                offers = iter(sorted(_offers(parcel, suites, wanted), key=_rank, reverse=True))
            offer = next(offers, None)
            if taken := _take(offer, parcel.folder) if offer else _from_conda_forge(parcel, wanted):
                return taken
    return {}


def _rank(offer: _Offer) -> tuple[int, ...]:
    return order(upstream(offer.version))


def _offers(parcel: Parcel, archives: Sequence[_Archive], wanted: str) -> Iterator[_Offer]:
    what = f"{parcel.debian} {wanted}".strip()
    for archive in archives:
        places.say(f"fetching {parcel.name}: looking for {what} in Debian {archive.name}")
        for package in (parcel.debian, *parcel.aliases):
            yield from (_Offer(archive, package, it) for it in archive.versions(package))


def _take(offer: _Offer, folder: Path) -> dict[str, str]:
    with tempfile.TemporaryDirectory(prefix="hipsweep-debian-") as scratch:
        offer.archive.download(offer.package, offer.version, Path(scratch))
        _unpack(next(Path(scratch).glob("*.deb")), folder)
    return {offer.package: offer.version}


def _unpack(package: Path, folder: Path) -> None:
    """A .deb is an `ar` archive whose third member is a tar archive of its files."""
    rest = package.read_bytes()[len("!<arch>\n") :]
    for _ in range(3):
        size = int(rest[48:58])
        member, rest = rest[60 : 60 + size], rest[60 + size + size % 2 :]
    with tarfile.open(fileobj=io.BytesIO(member)) as archive:
        # Both names came with Python 3.11.4.
        vars(archive)["extraction_filter"] = getattr(tarfile, "tar_filter", None)
        archive.extractall(folder)


def _from_conda_forge(parcel: Parcel, wanted: str) -> dict[str, str]:
    if parcel.conda and conda.manager():
        places.say(f"fetching {parcel.name}: looking for {parcel.conda} on conda-forge")
        spec = f"{parcel.conda}=={wanted}" if wanted else parcel.conda
        alone = [] if parcel.with_dependencies else ["--no-deps"]
        with contextlib.suppress(conda.NotOffered):
            conda.run("create", parcel.folder, [*alone, spec])
            return {parcel.conda: conda.version_in(parcel.folder, parcel.conda)}
        shutil.rmtree(parcel.folder, ignore_errors=True)
    return {}


def _not_found(parcel: Parcel) -> str:
    asked, mends = [], [parcel.mend]
    if parcel.suites and _debian_is_known():
        asked.append(f"Debian {', '.join(parcel.suites)}")
    elif parcel.suites:
        mends.append(_NAME_A_MIRROR)
    if parcel.debian and parcel.version and mirror.named(mirror.SNAPSHOT_VARIABLE):
        asked.append("Debian's snapshot archive")
    elif parcel.debian and parcel.version:
        mends.append(f"set {mirror.SNAPSHOT_VARIABLE} to the address of Debian's snapshot archive")
    if parcel.conda and conda.manager():
        asked.append("conda-forge")
    elif parcel.conda:
        mends.append(conda.MEND)
    what = f"{parcel.debian or parcel.conda} {parcel.version}".strip()
    where = f"is not in {' or '.join(asked)}" if asked else "is missing"
    return f"{what} {where}; {', or '.join(mends)}"
