"""`hipsweep doctor`: says what was found and what is missing, and changes nothing.

It exits 2 if the chosen toolchain is not ready to build without set-up.
"""

import argparse
import dataclasses
from collections.abc import Mapping

from cli.options import add_toolchain_options, request_of
from common.errors import UsageError
from toolchain import devices, fetch, places, resolve, system
from toolchain.model import Toolchain

HELP = "say what was found and what is missing"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_toolchain_options(parser)


def run(args: argparse.Namespace) -> int:
    request = request_of(args)
    request = dataclasses.replace(request, target=request.target or devices.default_target())
    resolve.check(request)
    gpus = {"amd": devices.amd(), "nvidia": devices.nvidia()}
    _section("GPUs", {name: arch or "none answers" for name, arch in gpus.items()})
    if places.BUNDLED_BUILD.is_dir():
        toolchain = Toolchain.load(places.BUNDLED_BUILD)
        _describe("Bundled toolchain", toolchain)
        if not devices.answering(toolchain.target):
            raise UsageError(f"not ready: no {toolchain.target.upper()} GPU answers here")
        return 0

    packages = [*system.BUILD, *system.TEST]
    _section(
        "System packages", {package.name: package.found() or "MISSING" for package in packages}
    )
    vendors = {"ROCm": resolve.installed_rocm(), "nvcc": resolve.installed_nvcc()}
    _section("Vendor toolkits", {name: path or "not installed" for name, path in vendors.items()})
    headers = (release.headers for release in resolve.RELEASES.values())
    parcels = [*headers, *resolve.DEVICE_LIBS.values(), fetch.HIP_RUNTIME, fetch.catch2()]
    versions = {p.name: " ".join(p.versions().values()) or "fetched when needed" for p in parcels}
    _section(f"Fetched into {places.deps()}", versions)
    try:
        if absent := system.missing(system.BUILD):
            raise UsageError(f"missing: {' '.join(absent)}; run `hipsweep setup`")
        _describe("Toolchain", resolve.resolve(request, set_up=False))
        resolve.catch2_prefix(set_up=False)
    except UsageError as error:
        raise UsageError(f"not ready: {error}") from error
    print(f"Ready to build in {places.builds()}")
    return 0


def _describe(title: str, toolchain: Toolchain) -> None:
    _section(title, {key: getattr(toolchain, key) for key in ("target", "arch", "compiler", "hip")})


def _section(title: str, rows: Mapping[str, object]) -> None:
    print(title)
    for name, value in rows.items():
        print(f"  {name:22} {value}")
