"""Finds AMD's headers for a request, with device libraries and a compiler that suit them.

Versions are read from what is there, never assumed from what was asked for.
"""

import json
import os
from pathlib import Path

from common import places, programs, releases
from common.errors import UsageError
from common.releases import RELEASES
from driver.setup import catalog, fetch
from driver.setup.fetch import Parcel
from driver.toolchain import checkout, compilers, rocm
from driver.toolchain.model import Request, Toolchain

_SYSTEM_PREFIXES = ("/usr/local", "/usr")  # whose headers a compiler finds by itself


def tree(request: Request) -> Path | None:
    """The folder that the headers come from, unless they are fetched."""
    if not request.hip:
        return rocm.installed()
    hip = catalog.release_named(request.hip)
    return None if catalog.is_release(hip) else rocm.root_of(Path(hip).resolve())


def toolchain(request: Request, uses_rocm: bool, own_compiler: bool, set_up: bool) -> Toolchain:
    packages: dict[str, str] = {}

    def supply(parcel: Parcel) -> Path:
        prefix = fetch.fetched(parcel) if set_up else fetch.present(parcel)
        packages.update(parcel.versions())
        return prefix

    # `hip` is what --hip must say for Meson, or a later command, to find the same headers.
    is_numbered = request.hip not in ("", "latest")
    if folder := tree(request):
        root = checkout.laid_out(folder, set_up) if checkout.around(folder) else folder
        hip = str(folder) if request.hip or not uses_rocm else ""
        release = rocm.release(root) or (_triaged_release(root) if root == folder else "")
    else:
        hip = release = request.hip if is_numbered else catalog.latest(set_up)
        root = supply(catalog.headers(release))
    version = rocm.hip_version(root, release)

    libs = rocm.device_libs(root)
    cxx = _compiler(request, root, version, own_compiler, set_up)
    compiler = compilers.identify(cxx)
    if not compiler.startswith("clang"):
        raise UsageError(f"{compiler} cannot compile for {request.target}; use a clang")

    if libs and (cxx == str(rocm.compiler(root)) or _reads(cxx, libs)):
        libs_version = rocm.device_libs_version(root, libs)
    else:
        why = f"{compiler} cannot read {libs}" if libs else f"{root} has no device libraries"
        is_mixed = libs is not None or rocm.is_whole(root)
        if is_mixed and not request.compiler:
            raise UsageError(
                f"{why}; give --hip another ROCm or latest, or name a --compiler to test these "
                "headers with the device libraries of another release"
            )
        parcel = catalog.device_libs(version, releases.order(compiler)[0])
        if not folder and release not in RELEASES:
            parcel = catalog.closest_libraries(parcel, compiler, release)
        elif folder or not (is_numbered and set_up):  # else its triaged pairing was asked for
            others = [catalog.closest_libraries(parcel, compiler)]
            parcel = catalog.or_newest(parcel, others, set_up)
        libs, libs_version = rocm.device_libs(supply(parcel)), parcel.release()
        if set_up and (is_mixed or not (folder or release in (libs_version, *RELEASES))):
            places.say_once(f"HIP {version} is tested with the device libraries of {libs_version}")

    runtime = rocm.runtime(root) if uses_rocm else None
    if uses_rocm and not runtime and fetch.HIP_RUNTIME.versions():
        runtime = rocm.runtime(supply(fetch.HIP_RUNTIME))
    return Toolchain(
        target=request.target,
        platform="amd",
        arch=request.arch,
        compiler=compiler,
        hip=version,
        flags=request.flags,
        options=["--hip", hip] if hip else [],
        cxx=cxx,
        hip_root=str(root),
        rocm=release,
        device_libs=str(libs),
        device_libs_version=libs_version,
        overlay=_overlay(root, set_up),
        runtime_dir=str(runtime.parent) if runtime else "",
        packages=packages,
    )


def _compiler(request: Request, root: Path, version: str, prefers_own: bool, set_up: bool) -> str:
    """emu prefers ours, whose bitcode its retargeter is sure to read."""
    own, libs = rocm.compiler(root), rocm.device_libs(root)
    if request.compiler or (own and prefers_own):
        return compilers.find(request.compiler or str(own), set_up)
    ours = compilers.find(f"clang++-{catalog.clang_for(version)}", set_up)
    return str(own) if own and libs and not _reads(ours, libs) else ours


def _reads(cxx: str, device_libs: Path) -> bool:
    """Whether a clang can read this bitcode, which a newer one may have written."""
    copy = [cxx, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-emit-llvm", "-c", "-o", os.devnull]
    command = [*copy, "-Xclang", "-disable-llvm-passes", str(device_libs / "ocml.bc")]
    return programs.ask(command).returncode == 0


def _triaged_release(root: Path) -> str:
    read = rocm.header_version(root)
    return next((name for name, row in RELEASES.items() if row.header_version == read), "")


def _overlay(root: Path, set_up: bool) -> str:
    """A file that hides from clang the headers that this release lacks and another has."""
    others = [Path(it, "include") for it in (*_SYSTEM_PREFIXES, os.environ.get("HIP_PATH")) if it]
    strays = [
        {"type": "file", "name": str(header.absolute()), "external-contents": str(ours)}
        for include in others
        for header in sorted(include.glob("hip/*.h"))
        if not (ours := root / "include/hip" / header.name).exists()
    ]
    if not strays:
        return ""
    text = json.dumps({"version": 0, "roots": strays})
    path = places.deps() / f"overlay-{places.short_hash(text)}.json"
    if set_up:
        path.parent.mkdir(parents=True, exist_ok=True)
        places.write_if_changed(path, text)
    return str(path)
