"""Times everyday commands in a fresh copy of the project, from an unbuilt tree onward.

The copy shares the fetched packages, and none of the compiler caches.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from driver.common.errors import UsageError
from driver.toolchain import places

_CACHES = ("ccache", "modules")
_EVAL = ("eval", "convert/__half2int_rz/half/x1", "1.75")
_EDITED = ("matrix/arith.toml", 'name = "__h${n}div"\n', 'call = "$name(+a, b)"\n')


def timings(options: Sequence[str]) -> Iterator[tuple[str, float]]:
    """Each piece of work and its seconds. `options` choose the toolchain."""
    with tempfile.TemporaryDirectory(prefix="hipsweep-bench-") as scratch:
        root, deps = Path(scratch, "hipsweep"), Path(scratch, "deps")
        shutil.copytree(places.ROOT, root, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        (root / ".gitignore").touch()
        deps.mkdir()
        for package in places.deps().iterdir():
            if package.name not in _CACHES:
                (deps / package.name).symlink_to(package)

        def timed(*words: str) -> float:
            start = time.monotonic()
            done = subprocess.run(
                [sys.executable, root / "hipsweep", *words],
                env={**os.environ, "HIPSWEEP_DEPS": str(deps)},
                cwd=scratch,
                capture_output=True,
                text=True,
            )
            if done.returncode not in (0, 1):
                raise UsageError(f"`{words[0]}` failed in the copy: {done.stderr.strip()}")
            return time.monotonic() - start

        first = timed(*_EVAL, *options)
        yield "the first result on an unbuilt tree", first
        rest = timed("pack", "--out=all.tar", *options)
        yield "a cold build of the whole matrix", first + rest
        yield "the whole matrix at quick", timed("run", *options)
        values = ("arith", "compare", "convert", "math", "lanes")
        yield "the value families at quick", timed("run", *values, *options)
        yield "the atomic family at quick", timed("run", "atomic", *options)
        yield "list", timed("list")
        yield "a repeated eval", timed(*_EVAL, *options)

        file, line, addition = _EDITED
        specification = (root / file).read_text(encoding="utf-8")
        if line not in specification:
            raise UsageError(f"{file} no longer has the entry that this benchmark edits")
        (root / file).write_text(specification.replace(line, line + addition), encoding="utf-8")
        rebuild = timed("pack", "--out=edited.tar", *options)
        yield "a rebuild after editing one operation", rebuild
