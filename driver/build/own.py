"""Builds the cells that a --matrix file adds, beside the folder that holds the project's own.

Meson is not asked, so an edit costs only the rendering and compiling of its own units.
"""

import json
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import places, programs
from driver.build import ninja
from driver.build.builds import INDEX, KNOWN, RARE_UNIT_FILES, UNIT_FILES, CheckoutBuild, MesonBuild
from driver.toolchain.model import RECORD
from generator import specification, units


class OwnBuild(CheckoutBuild):
    """To a runner it is a build folder. All that is not its own is a link into `base`."""

    def __init__(self, base: MesonBuild, matrix: Path, own_known: Path | None = None) -> None:
        directory = base.directory / "own" / places.short_hash(str(matrix))
        self._base, self._matrix, self._generated = base, matrix, directory / "generated"
        self._generated.mkdir(parents=True, exist_ok=True)
        record = json.loads((base.directory / RECORD).read_bytes())
        record["options"] += ["--matrix", str(matrix)]
        places.write_if_changed(directory / RECORD, json.dumps(record, indent=1))
        super().__init__(directory, own_known)
        self._link(["src", KNOWN])

    def make(self, targets: Sequence[str]) -> None:
        self._base.make(targets)
        if INDEX in targets:
            with self.locked():
                self._render()

    def build_runner(self, first_unit: str = "") -> None:
        self._base.build_runner(first_unit)

    def _built(self, names: Iterable[str]) -> Generator[str, None, None]:
        wanted = list(names)
        shipped = [name for name in wanted if name in self._base.index["units"]]
        own = [name for name in wanted if name not in shipped]
        self.build_runner()
        with self.locked(), ThreadPoolExecutor(programs.cores()) as pool:
            compiled = list(pool.map(self._compile, own))
        if any(compiled):
            self._require_same_bytes()
        yield from own
        ends = (*UNIT_FILES, *RARE_UNIT_FILES, ".hip")
        self._link(f"generated/{name}{end}" for name in shipped for end in ends)
        yield from self._base._built(shipped)

    def _render(self) -> None:
        if self._is_current("index"):
            return
        from generator import render  # Only what renders needs Jinja2.

        loaded = specification.load([self._matrix])
        added = [cell for cell in loaded.cells if cell.id not in self._base.unit_of]
        own = [units.Unit(f"{it.name}_own", it.cells) for it in units.partition(added)]
        index = {"units": self._base.index["units"] | units.index(own)["units"]}
        files = render.unit_files(loaded, own) | {Path(INDEX).name: json.dumps(index)}
        render.write(files, self._generated)
        self._mark("index")

    def _compile(self, unit: str) -> bool:
        """Runs the step that Ninja would, and says whether it had to."""
        if self._is_current(unit):
            return False
        self._stamp(unit).unlink(missing_ok=True)
        files = [f"generated/{unit}.hip", f"generated/{unit}.d"]
        ninja.run_step(self.directory, "driver.build.compile_unit", *files)
        self._mark(unit)
        return True

    def _is_current(self, name: str) -> bool:
        stamp = self._stamp(name)
        return stamp.exists() and json.loads(stamp.read_bytes()) == self._made_from()

    def _mark(self, name: str) -> None:
        places.write_if_changed(self._stamp(name), json.dumps(self._made_from()))

    def _stamp(self, name: str) -> Path:
        return self._generated / f"{name}.made"

    def _link(self, names: Iterable[str]) -> None:
        with self.locked():
            for name in names:
                if not (link := self.directory / name).is_symlink():
                    link.symlink_to(self._base.directory / name)
