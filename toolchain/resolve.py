"""Turns a request into a toolchain: headers, device libraries, a compiler that suits them.

Versions are read from what is there, never assumed from what was asked for.
"""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from common import releases
from common.errors import UsageError, nearest
from toolchain import devices, fetch, flags, system
from toolchain.fetch import Parcel
from toolchain.model import Request, Toolchain


@dataclass(frozen=True)
class Release:
    """A HIP release that Debian ships, and the clang that compiles its headers."""

    headers: Parcel
    header_version: str  # as hip_version.h gives it
    clang: int


def _release(version: str, suite: str, header_version: str, clang: int) -> tuple[str, Release]:
    headers = Parcel(f"hip-{version}", suite, ("libamdhip64-dev",), version)
    return version, Release(headers, header_version, clang)


RELEASES = dict(
    [
        _release("5.2.3", "bookworm", "5.2.21153", clang=19),
        _release("5.7.1", "trixie", "5.7.31921", clang=19),
        _release("6.4.3", "forky", "6.4.43484", clang=22),
        _release("7.2.4", "experimental", "7.2.53211", clang=22),
    ]
)
DEFAULT_RELEASE = "6.4.3"

# A clang reads the bitcode of older ones only. Newest first, by the clang that built each.
DEVICE_LIBS = {
    22: Parcel("device-libs-22", "experimental", ("rocm-device-libs-22",)),
    21: Parcel("device-libs-21", "forky", ("rocm-device-libs-21",)),
    17: Parcel("device-libs-17", "trixie", ("rocm-device-libs-17",)),
}
DEFAULT_ARCH = {
    "amd": "gfx90a,gfx942,gfx1100",
    "nvidia": "sm_90",
    "emu": "gfx90a",
    "host": "gfx90a",
}
_GFX = r"gfx[0-9a-f]{3,4}(:(xnack|sramecc)[+-])*"
_ARCH_FORM = {"amd": f"{_GFX}(,{_GFX})*", "nvidia": r"sm_\d{2,3}[af]?", "emu": _GFX, "host": _GFX}


def check(request: Request) -> None:
    """Refuses what is wrong on its face, so that nothing is installed for it."""
    flags.check(request.flags)
    target = request.target
    if request.arch and not re.fullmatch(_ARCH_FORM[target], request.arch):
        example = DEFAULT_ARCH[target]
        raise UsageError(f"--arch {request.arch} does not suit {target}; try --arch {example}")
    names = [*RELEASES, "latest"]
    if request.hip and request.hip not in names and not os.path.isdir(request.hip):
        hint = nearest(request.hip, names) or f"; the releases are {', '.join(names)}"
        raise UsageError(f"--hip {request.hip} is neither a known release nor a folder{hint}")
    if target == "nvidia" and request.hip:
        raise UsageError("the nvidia target tests CUDA's own headers; leave out --hip")


def resolve(request: Request, set_up: bool) -> Toolchain:
    """The toolchain for a request that names its target. With `set_up`, gets what is missing."""
    check(request)
    if request.target == "nvidia":
        return _nvidia(request, set_up)
    request = replace(request, hip=release_named(request.hip))
    if request.newest:
        gpu = devices.amd() if request.target == "amd" else None
        hip = request.hip or str(installed_rocm() or releases.LATEST)
        request = replace(request, hip=hip, arch=request.arch or gpu or "gfx942")
    return _amd(request, set_up)


def release_named(hip: str) -> str:
    return releases.LATEST if hip == "latest" else hip


def catch2_prefix(set_up: bool) -> Path:
    for prefix in (Path("/usr"), Path("/usr/local")):
        if (prefix / "include/catch2/catch_all.hpp").exists():
            return prefix
    return _supplier(set_up)(fetch.catch2()) / "usr"


def installed_rocm() -> Path | None:
    roots = [Path(root) for root in (os.environ.get("ROCM_PATH"), "/opt/rocm", "/usr") if root]
    return next((root for root in roots if _runtime_in(root)), None)


def installed_nvcc() -> str | None:
    roots = [root for root in (os.environ.get("CUDA_PATH"), "/usr/local/cuda") if root]
    folders = [os.environ.get("PATH", ""), *(f"{root}/bin" for root in roots)]
    return shutil.which("nvcc", path=os.pathsep.join(folders))


def _supplier(set_up: bool) -> fetch.Supplier:
    return fetch.fetched if set_up else fetch.present


def _amd(request: Request, set_up: bool) -> Toolchain:
    packages: dict[str, str] = {}

    def supply(parcel: Parcel) -> Path:
        folder = _supplier(set_up)(parcel)
        packages.update(parcel.versions())
        return folder

    on_gpu = request.target == "amd"
    rocm = installed_rocm() if on_gpu else None
    if request.hip in RELEASES or not (request.hip or rocm):
        root = supply(RELEASES[request.hip or DEFAULT_RELEASE].headers) / "usr"
    else:
        root = _header_root(Path(request.hip or str(rocm)).resolve())
    version = _hip_version(root)

    # ROCm's own clang may be newer than the LLVM that emu's retargeter reads.
    own_clang = root / "llvm/bin/clang++"
    use_own = on_gpu and own_clang.exists()
    suited = RELEASES[version].clang if version in RELEASES else system.HOST_LLVM
    cxx = _program(request.compiler or (str(own_clang) if use_own else f"clang++-{suited}"), set_up)
    compiler = _identify(cxx)
    if not compiler.startswith("clang"):
        raise UsageError(f"{compiler} cannot compile for {request.target}; use a clang")
    major = int(compiler.split()[1].partition(".")[0])

    device_libs = _device_libs_in(root) if use_own else None
    device_libs_version = version
    if not device_libs:
        newest = min(major, 22 if releases.order(version) >= (7, 1) else 21)
        parcel = next((p for built_by, p in DEVICE_LIBS.items() if built_by <= newest), None)
        if not parcel:
            raise UsageError(f"{compiler} is too old for the device libraries; use clang++-19")
        device_libs = _device_libs_in(supply(parcel) / "usr")
        device_libs_version = re.split(r"[+~-]", packages[parcel.packages[0]])[0]

    runtime = None
    if on_gpu:
        runtime = _runtime_in(root) or _runtime_in(rocm or supply(fetch.HIP_RUNTIME))
    arch = request.arch or (on_gpu and devices.amd()) or DEFAULT_ARCH[request.target]
    return Toolchain(
        target=request.target,
        platform="amd",
        arch=arch,
        compiler=compiler,
        hip=version,
        flags=request.flags,
        options=_options(request, arch),
        cxx=cxx,
        hip_root=str(root),
        device_libs=str(device_libs),
        device_libs_version=device_libs_version,
        runtime_dir=str(runtime or ""),
        packages=packages,
    )


def _nvidia(request: Request, set_up: bool) -> Toolchain:
    cxx = _program(request.compiler, set_up) if request.compiler else installed_nvcc()
    compiler = _identify(cxx) if cxx else ""
    nvcc = cxx if compiler.startswith("nvcc") else installed_nvcc()
    if not cxx or not nvcc:
        raise UsageError("the nvidia target needs the CUDA toolkit; put its nvcc on PATH")
    root, runtime = _cuda_folders(nvcc)
    arch = request.arch or devices.nvidia() or DEFAULT_ARCH["nvidia"]
    release = (compiler if nvcc == cxx else _identify(nvcc)).split()[1].rpartition(".")[0]
    return Toolchain(
        target="nvidia",
        platform="nvidia",
        arch=arch,
        compiler=compiler,
        hip=f"CUDA {release}",
        flags=request.flags,
        options=_options(request, arch),
        cxx=cxx,
        hip_root=str(root),
        runtime_dir=str(runtime),
    )


def _cuda_folders(nvcc: str) -> tuple[Path, Path]:
    """The toolkit and its libraries. nvcc is asked, since the one on PATH may be a wrapper."""
    steps = _ask([nvcc, "--dryrun", "-E", "-x", "cu", os.devnull])
    here = re.search(r"_HERE_=(.*)", steps)
    root = Path(here[1] if here else Path(nvcc).resolve().parent).resolve().parent
    for pattern in ("lib64", "lib", "targets/*/lib", "../*-linux-gnu"):
        for library in root.glob(f"{pattern}/libcudart_static.a"):
            return root, library.parent.resolve()
    raise UsageError(f"no libcudart_static.a under {root}; install CUDA's runtime libraries")


def _options(request: Request, arch: str) -> list[str]:
    """Leaves out defaults, so that one toolchain has one spelling and one build folder."""
    hip = request.hip if request.hip in (*RELEASES, "") else str(Path(request.hip).resolve())
    compiler = os.path.abspath(request.compiler) if os.sep in request.compiler else request.compiler
    chosen = {
        "--target": request.target,
        "--arch": "" if arch == DEFAULT_ARCH[request.target] else arch,
        "--hip": "" if hip == DEFAULT_RELEASE and request.target != "amd" else hip,
        "--compiler": compiler,
        "--flags": request.flags,
    }
    return [word for pair in chosen.items() if pair[1] for word in pair]


def _header_root(path: Path) -> Path:
    """The prefix, given it, an unpacked package, or its include or include/hip folder."""
    for root in (path, path / "usr", path.parent, path.parent.parent):
        if (root / "include/hip/hip_version.h").exists():
            return root
    raise UsageError(f"--hip {path}: no include/hip/hip_version.h there; name the folder above it")


def _hip_version(root: Path) -> str:
    rocm_version = root / ".info/version"
    if rocm_version.exists():
        return rocm_version.read_text(encoding="utf-8").strip().partition("-")[0]
    text = (root / "include/hip/hip_version.h").read_text(encoding="utf-8")
    version = ".".join(re.findall(r"#define HIP_VERSION_(?:MAJOR|MINOR|PATCH) +(\d+)", text))
    return next((name for name, r in RELEASES.items() if r.header_version == version), version)


def _device_libs_in(root: Path) -> Path | None:
    patterns = ("amdgcn/bitcode/ocml.bc", "lib/llvm*/lib/clang/*/amdgcn/bitcode/ocml.bc")
    return next((path.parent for pattern in patterns for path in root.glob(pattern)), None)


def _runtime_in(root: Path) -> Path | None:
    # Debian's header package holds the link but not the library.
    patterns = ("lib/libamdhip64.so", "lib64/libamdhip64.so", "lib/*-linux-gnu/libamdhip64.so")
    return next((p.parent for pattern in patterns for p in root.glob(pattern) if p.exists()), None)


def _program(name: str, set_up: bool) -> str:
    if set_up and (debians := re.fullmatch(r"clang\+\+-(19|22)", name)):
        system.ensure(system.clang_packages(int(debians[1])))
    path = installed_nvcc() if name == "nvcc" else shutil.which(name)
    if not path:
        raise UsageError(f"no compiler '{name}' here; give --compiler a program on PATH, or a path")
    return os.path.abspath(path)


def _identify(cxx: str) -> str:
    banner = _ask([cxx, "--version"])
    if found := re.search(r"Cuda compilation tools, .*V(\d+\.\d+\.\d+)", banner):
        return f"nvcc {found[1]}"
    if found := re.search(r"clang version (\d+\.\d+\.\d+)", banner):
        return f"clang {found[1]}"
    raise UsageError(f"{cxx} is neither clang nor nvcc; give --compiler one of those")


def _ask(command: list[str]) -> str:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return done.stdout + done.stderr
