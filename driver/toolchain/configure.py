"""For Meson: writes toolchain.json and prints lines of a key, a tab and a value.

It fetches nothing, so plain `meson setup` names what is missing and changes nothing outside.
"""

import argparse
import shlex
import sys
from pathlib import Path

from common import places
from common.errors import UsageError, check_choice
from driver.setup import system
from driver.toolchain import resolve, targets
from driver.toolchain.model import OPTIONS, RECORD, Request


def listed_inputs(matrix: Path | None) -> dict[str, list[Path]]:
    """The inputs of generated code, and folders of byte code and tests. Meson has no globs."""

    def under(*patterns: str) -> list[Path]:
        return sorted(path for pattern in patterns for path in places.ROOT.glob(pattern))

    packages = under("driver/**/__init__.py", "generator/**/__init__.py")
    top = len(places.ROOT.parts) + 1  # Meson excludes by the path within each top folder.
    findings = "driver/results/*.py", "driver/findings/*.py", "driver/verdict/*.py", "common/*.py"
    own = [matrix] if matrix else []
    return {
        "specification": under("matrix/*.toml", "generator/**/*.py", "common/*.py") + own,
        "template": under("templates/**/*.j2", "generated/*.hpp", "matrix/toolchains/*"),
        "known": under("matrix/*/*.toml", "driver/records/*.py", *findings),
        "byte_code": [Path(*it.parts[top:-1], "__pycache__") for it in packages],
        "catch2_folder": [path.parent for path in under("tests/*/meson.build")],
        "pytest": sorted({path.parent for path in under("tests/*/test_*.py")}),
    }


def found_tools() -> dict[str, str]:
    """The Python, which runs the tests too if one can, and the prefixes of the libraries."""
    # A search that fails starts every Python on PATH, and no test runs without Catch2 anyway.
    for_tests = system.CATCH2.found() and system.python_with([system.JINJA2, *system.TEST])
    found = {
        "python": for_tests or system.JINJA2.found(),
        "llvm_config": system.llvm_config(),
        "boost": system.BOOST.found(),
        "mpfr": system.MPFR.found(),
        "json": system.JSON.found(),
        "catch2": system.CATCH2.found(),
    }
    return {name: path for name, path in found.items() if path}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path)
    for name in (*OPTIONS, "matrix"):
        parser.add_argument(f"--{name}", default="")
    args = parser.parse_args()
    try:
        check_choice("-Dtarget", "target", args.target, ("auto", *targets.NAMES))
        args.target = args.target.replace("auto", "")
        request = resolve.with_target(Request(**{name: getattr(args, name) for name in OPTIONS}))
        target = targets.named(request.target)
        if absent := system.missing([system.JINJA2, system.MPFR, system.JSON]):
            raise UsageError(f"missing: {system.names(absent)}; run `hipsweep setup`")
        toolchain = resolve.resolve(request, set_up=False)
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    if args.matrix:
        toolchain.options.extend(["--matrix", args.matrix])
    places.write_if_changed(
        args.build_dir / RECORD,
        toolchain.as_json(
            on_gpu=target.on_gpu,
            device_code=target.device_code,
            simulates=target.simulates,
            links=bool(target.linking(toolchain)),
        ),
    )
    tools = found_tools()
    # A script stands for the Python, so that a change of Python rebuilds nothing.
    script = args.build_dir / "python"
    places.write_if_changed(script, f'#!/bin/sh\nexec {shlex.quote(tools["python"])} "$@"\n')
    script.chmod(0o755)
    wanted = ("target", "platform", "hip_root", "runtime_dir")
    found = {name: getattr(toolchain, name) for name in wanted}
    found |= tools | {"python": script, "runtime": target.runtime}
    for kind, paths in listed_inputs(Path(args.matrix) if args.matrix else None).items():
        for path in paths:
            print(kind, path, sep="\t")
    for key, value in found.items():
        print(key, value, sep="\t")
    return 0


if __name__ == "__main__":
    sys.exit(main())
