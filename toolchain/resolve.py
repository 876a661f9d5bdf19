"""Turns a request into a toolchain: headers, device libraries, a compiler that suits them.

Versions are read from what is there, never assumed from what was asked for.
"""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

from common import releases
from common.errors import UsageError, nearest
from common.targets import CPU_TARGETS
from toolchain import catalog, devices, fetch, flags, rocm, system
from toolchain.catalog import DEFAULT_RELEASE, RELEASES
from toolchain.fetch import Parcel
from toolchain.model import Request, Toolchain

NEWEST_ARCH = "gfx942"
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
    hip = release_named(request.hip)
    if hip and not catalog.is_release(hip) and not os.path.isdir(hip):
        hint = nearest(request.hip, names) or f"; the releases are {', '.join(names)}"
        raise UsageError(f"--hip {request.hip} is neither a known release nor a folder{hint}")
    if target == "nvidia" and request.hip:
        raise UsageError("the nvidia target tests CUDA's own headers; leave out --hip")


def resolve(request: Request, set_up: bool) -> Toolchain:
    """The toolchain for a request that names its target. With `set_up`, gets what is missing."""
    check(request)
    arch = request.arch or devices.arch(request.target, request.device)
    if request.target == "nvidia":
        return _nvidia(request, arch or DEFAULT_ARCH["nvidia"], set_up)
    default = NEWEST_ARCH if request.newest else DEFAULT_ARCH[request.target]
    return _amd(request, arch or default, set_up)


def needs(request: Request) -> list[system.Package]:
    """What building for a request takes, besides AMD's or NVIDIA's files."""
    if request.target in CPU_TARGETS:
        return [*system.BUILD, *system.COMPILER, *system.EMULATOR]
    tree = _tree(request) if request.target == "amd" else None
    return system.BUILD if tree and rocm.compiler(tree) else [*system.BUILD, *system.COMPILER]


def host_compiler(toolchain: Toolchain) -> str:
    """The compiler of the runner and the tests."""
    own = rocm.compiler(Path(toolchain.hip_root)) if toolchain.target == "amd" else None
    return str(own or _program(system.HOST_CXX, set_up=False))


def release_named(hip: str) -> str:
    return releases.LATEST if hip == "latest" else hip


def installed_rocm() -> Path | None:
    return rocm.installed()


def installed_nvcc() -> str | None:
    roots = [root for root in (os.environ.get("CUDA_PATH"), "/usr/local/cuda") if root]
    folders = [os.environ.get("PATH", ""), *(f"{root}/bin" for root in roots)]
    return shutil.which("nvcc", path=os.pathsep.join(folders))


def _supplier(set_up: bool) -> fetch.Supplier:
    return fetch.fetched if set_up else fetch.present


def _tree(request: Request) -> Path | None:
    """The folder that the headers come from, unless they are fetched."""
    if not request.hip:
        installed = rocm.installed() if request.target == "amd" or request.newest else None
        return installed.resolve() if installed else None
    hip = release_named(request.hip)
    return None if catalog.is_release(hip) else rocm.root_of(Path(hip).resolve())


def _release(request: Request, set_up: bool) -> str:
    """The release whose headers are fetched."""
    if request.hip:
        return release_named(request.hip)
    default = catalog.headers(releases.LATEST if request.newest else DEFAULT_RELEASE)
    parcel = catalog.or_newest(default, catalog.NEWEST_HEADERS, set_up)
    return parcel.version or _version_of(parcel)


def _version_of(parcel: Parcel) -> str:
    (version,) = parcel.versions().values()
    return fetch.upstream(version)


def _amd(request: Request, arch: str, set_up: bool) -> Toolchain:
    packages: dict[str, str] = {}

    def supply(parcel: Parcel) -> Path:
        prefix = _supplier(set_up)(parcel)
        packages.update(parcel.versions())
        return prefix

    on_gpu = request.target == "amd"
    # `hip` is what --hip must say for Meson, or a later command, to find the same headers.
    if tree := _tree(request):
        root, version = tree, _hip_version(tree)
        hip = str(root) if request.hip or not on_gpu else ""
    else:
        version = _release(request, set_up)
        root = supply(catalog.headers(version))
        hip = "" if version == DEFAULT_RELEASE and not (on_gpu and request.hip) else version

    # ROCm's own clang may be newer than the LLVM that emu's retargeter reads.
    own = rocm.compiler(root) if on_gpu else None
    cxx = _program(request.compiler or str(own or f"clang++-{catalog.clang_for(version)}"), set_up)
    compiler = _identify(cxx)
    if not compiler.startswith("clang"):
        raise UsageError(f"{compiler} cannot compile for {request.target}; use a clang")

    libs = rocm.device_libs(root)
    libs_version = rocm.device_libs_version(root, libs) if libs else ""
    if libs and cxx == str(own):
        libs_version = libs_version or version
    elif not (libs and libs_version and _reads(cxx, libs)):
        parcel = catalog.device_libs(version, releases.order(compiler)[0])
        # Findings were traced with a triaged release's own pairing, so that never changes.
        if tree or version not in RELEASES:
            parcel = catalog.or_newest(parcel, catalog.NEWEST_DEVICE_LIBS, set_up)
        libs, libs_version = rocm.device_libs(supply(parcel)), _version_of(parcel)

    runtime = rocm.runtime(root) if on_gpu else None
    if on_gpu and not runtime and fetch.HIP_RUNTIME.versions():
        runtime = rocm.runtime(supply(fetch.HIP_RUNTIME))
    return Toolchain(
        target=request.target,
        platform="amd",
        arch=arch,
        compiler=compiler,
        hip=version,
        flags=request.flags,
        options=_options(replace(request, arch=arch, hip=hip)),
        cxx=cxx,
        hip_root=str(root),
        device_libs=str(libs),
        device_libs_version=libs_version,
        runtime_dir=str(runtime.parent) if runtime else "",
        packages=packages,
    )


def _reads(cxx: str, device_libs: Path) -> bool:
    """Whether a clang can read this bitcode, which a newer one may have written."""
    copy = [cxx, "--target=amdgcn-amd-amdhsa", "-nogpulib", "-emit-llvm", "-c", "-o", os.devnull]
    command = [*copy, "-Xclang", "-disable-llvm-passes", str(device_libs / "ocml.bc")]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def _nvidia(request: Request, arch: str, set_up: bool) -> Toolchain:
    cxx = _program(request.compiler, set_up) if request.compiler else installed_nvcc()
    compiler = _identify(cxx) if cxx else ""
    nvcc = cxx if compiler.startswith("nvcc") else installed_nvcc()
    if not cxx or not nvcc:
        raise UsageError("the nvidia target needs the CUDA toolkit; put its nvcc on PATH")
    root, runtime = _cuda_folders(nvcc)
    release = (compiler if nvcc == cxx else _identify(nvcc)).split()[1].rpartition(".")[0]
    return Toolchain(
        target="nvidia",
        platform="nvidia",
        arch=arch,
        compiler=compiler,
        hip=f"CUDA {release}",
        flags=request.flags,
        options=_options(replace(request, arch=arch)),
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


def _options(request: Request) -> list[str]:
    """Leaves out defaults, so that one toolchain has one spelling and one build folder."""
    compiler = os.path.abspath(request.compiler) if os.sep in request.compiler else request.compiler
    chosen = {
        "--target": request.target,
        "--arch": "" if request.arch == DEFAULT_ARCH[request.target] else request.arch,
        "--hip": request.hip,
        "--compiler": compiler,
        "--flags": request.flags,
    }
    return [word for pair in chosen.items() if pair[1] for word in pair]


def _hip_version(root: Path) -> str:
    read = rocm.header_version(root)
    known = (name for name, release in RELEASES.items() if release.header_version == read)
    return rocm.release(root) or next(known, read)


def _program(name: str, set_up: bool) -> str:
    if ours := re.fullmatch(r"clang\+\+-(19|22)", name):
        packages = system.clang_packages(int(ours[1]))
        if set_up:
            system.ensure(packages)
        path = packages[0].found()
    else:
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
