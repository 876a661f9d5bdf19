"""`hipsweep doctor`: says what was found and what is missing, and changes nothing.

It exits 2 if the chosen toolchain is not ready to build without set-up.
"""

import argparse
from collections.abc import Mapping

from common import places, releases
from common.errors import UsageError
from driver.cli.options import add_toolchain_options
from driver.setup import catalog, fetch, system
from driver.toolchain import compilers, devices, resolve, rocm, targets
from driver.toolchain.model import Toolchain, request_of

HELP = "say what was found and what is missing"
add_arguments = add_toolchain_options


def run(args: argparse.Namespace) -> int:
    request = resolve.with_target(request_of(args))
    gpus = {each.name: " ".join(each.gpus()) or each.obstacle() for each in targets.with_gpus()}
    _section("GPUs", {name: archs or "none answers" for name, archs in gpus.items()})
    if places.BUNDLED_BUILD.is_dir():
        toolchain = Toolchain.load(places.BUNDLED_BUILD)
        _describe("Bundled toolchain", toolchain)
        devices.require(toolchain.target, 0, toolchain.arch, "pack a bundle with")
        return 0

    needed = targets.named(request.target).needs(request)
    for title, packages in (("To build", needed), ("To test", system.TEST)):
        _section(title, {package.name: package.found() or "MISSING" for package in packages})
    vendors = {"ROCm": rocm.installed(), "nvcc": compilers.nvcc()}
    _section("Vendor toolkits", {name: path or "not installed" for name, path in vendors.items()})
    headers = map(catalog.headers, releases.RELEASES)
    parcels = [*headers, *map(catalog.libraries, reversed(releases.LIBRARIES)), fetch.HIP_RUNTIME]
    versions = {p.name: " ".join(p.versions().values()) or "fetched when needed" for p in parcels}
    _section(f"Fetched into {places.deps()}", versions)
    try:
        if absent := system.missing(needed):
            raise UsageError(f"missing: {system.names(absent)}; run `hipsweep setup`")
        _describe("Toolchain", resolve.resolve(request, set_up=False))
    except UsageError as error:
        raise UsageError(f"not ready: {error}") from error
    print(f"Ready to build in {places.builds()}")
    return 0


def _describe(title: str, toolchain: Toolchain) -> None:
    keys = ("target", "arch", "compiler", "rocm", "hip", "device_libs_version")
    _section(title, {key: value for key in keys if (value := getattr(toolchain, key))})


def _section(title: str, rows: Mapping[str, object]) -> None:
    print(title)
    for name, value in rows.items():
        print(f"  {name:22} {value}")
