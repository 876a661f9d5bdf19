"""For Meson: writes toolchain.json and prints lines of a key, a tab and a value.

It fetches nothing, so plain `meson setup` names what is missing and changes nothing outside.
"""

import argparse
import sys
from pathlib import Path

from common.errors import UsageError
from toolchain import devices, places, resolve, system
from toolchain.model import OPTIONS, RECORD, Request


def listed_inputs(matrix: Path | None) -> dict[str, list[Path]]:
    """The inputs of generated code, and folders of Python and tests. Meson has no globs."""

    def under(*patterns: str) -> list[Path]:
        return sorted(path for pattern in patterns for path in places.ROOT.glob(pattern))

    own = [matrix] if matrix else []
    return {
        "specification": under("matrix/*.toml", "generator/**/*.py") + own,
        "template": under("templates/**/*.j2"),
        "known": under("matrix/known/*.toml", "results/known*.py"),
        "package": [path.parent for path in under("*/__init__.py")],
        "catch2_folder": [path.parent for path in under("tests/*/meson.build")],
        "pytest": sorted({path.parent for path in under("tests/*/test_*.py")}),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build_dir", type=Path)
    for name in (*OPTIONS, "matrix"):
        parser.add_argument(f"--{name}", default="")
    args = parser.parse_args()
    if args.target == "auto":
        args.target = devices.default_target()
    try:
        if absent := system.missing([system.JINJA2]):
            raise UsageError(f"missing: {absent[0]}; run `hipsweep setup`")
        request = Request(**{name: getattr(args, name) for name in OPTIONS})
        toolchain = resolve.resolve(request, set_up=False)
        catch2 = resolve.catch2_prefix(set_up=False)
    except UsageError as error:
        print(error, file=sys.stderr)
        return 2
    if args.matrix:
        toolchain.options.extend(["--matrix", args.matrix])
    places.write_if_changed(args.build_dir / RECORD, toolchain.as_json())
    found = {
        "target": toolchain.target,
        "hip_root": toolchain.hip_root,
        "runtime_dir": toolchain.runtime_dir,
        "catch2": catch2,
        "python": system.python(),
    }
    for kind, paths in listed_inputs(Path(args.matrix) if args.matrix else None).items():
        for path in paths:
            print(kind, path, sep="\t")
    for key, value in found.items():
        print(key, value, sep="\t")
    return 0


if __name__ == "__main__":
    sys.exit(main())
