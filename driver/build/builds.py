"""A build folder as commands see it: its cells, and its units as soon as each can be run.

In a bundle the folder is ready-made, and nothing is built.
"""

import contextlib
import functools
import json
import re
import tempfile
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, cast

from common import places, programs
from common.errors import UsageError
from driver.build import fast, fingerprint, ninja
from driver.compile import survey
from driver.findings import known as known_findings
from driver.records.files import FINGERPRINT_PARTS
from driver.toolchain.model import Toolchain
from driver.verdict.listed import Listed

INDEX = "generated/index.json"
KNOWN = "generated/known.json"
# What the runner reads of every unit, and of only some.
UNIT_FILES = (".module", ".json", ".built.json")
RARE_UNIT_FILES = (".plain.module",)


class Build:
    """A folder in which everything is built already, as a bundle's is."""

    def __init__(self, directory: Path, own_known: Path | None = None) -> None:
        self.directory = directory
        self.toolchain = Toolchain.load(directory)
        self.runner = directory / places.RUNNER
        self.fingerprint = fingerprint.stamped(directory)
        self._own_known = own_known

    def require_unchanged(self) -> None:
        """Another command may have built this folder from other bytes since it was opened."""
        now = fingerprint.stamped(self.directory)
        if part := next((part for part in now if now[part] != self.fingerprint[part]), None):
            raise UsageError(f"{FINGERPRINT_PARTS[part]} changed meanwhile; start the run again")

    def make(self, targets: Sequence[str]) -> None:
        """Brings Ninja targets, which are paths in the folder, up to date."""
        for target in targets:
            if not (self.directory / target).exists():
                raise UsageError(f"this bundle has no {target}; run this in a checkout")

    def build_runner(self, first_unit: str = "") -> None:
        """Builds the runner, the shared modules and what they read.

        A unit that is wanted next may use the cores that are idle at the end of a first build.
        """

    def build_units(
        self, names: Iterable[str], cells: Collection[str] = (), levels: Sequence[str] = ("full",)
    ) -> Iterator[str]:
        """Yields each unit as soon as it can be run, while the others go on compiling.

        The `cells` also get the kernels of the fast path that these levels repay. `quick` repays
        none.
        """
        chosen: dict[str, list[str]] = {}
        for cell in cells if set(levels) - {"quick"} else ():
            chosen.setdefault(self.unit_of[cell], []).append(cell)

        def prepare(unit: str) -> str:
            self._compile_fast(unit, chosen[unit], levels)
            fast.tell_of_failure(self.directory, unit)
            return unit

        pool = ThreadPoolExecutor(programs.cores())
        pending: list[Future[str]] = []
        try:
            with contextlib.closing(self._built(names)) as units:
                for unit in units:
                    if unit in chosen:
                        pending.append(pool.submit(prepare, unit))
                    else:
                        yield unit
                    while pending and pending[0].done():
                        yield pending.pop(0).result()
            yield from (prepared.result() for prepared in as_completed(pending))
        finally:
            pool.shutdown(cancel_futures=True)

    def _built(self, names: Iterable[str]) -> Generator[str, None, None]:
        yield from names

    def _compile_fast(self, unit: str, cells: Sequence[str], levels: Sequence[str]) -> None:
        """A bundle has those of every level."""

    @functools.cached_property
    def index(self) -> dict[str, Any]:
        self.make([INDEX])
        return dict(json.loads((self.directory / INDEX).read_text(encoding="utf-8")))

    @functools.cached_property
    def unit_of(self) -> dict[str, str]:
        return {cell: name for name, unit in self.index["units"].items() for cell in unit["cells"]}

    @functools.cached_property
    def known(self) -> Path:
        """The known findings of this toolchain. A user's own stay out of the shared folder."""
        if not self._own_known:
            self.make([KNOWN])
            return self.directory / KNOWN
        self._scratch = tempfile.TemporaryDirectory(prefix="hipsweep-known-")
        merged = Path(self._scratch.name) / "known.json"
        listed = known_findings.load(self._own_known).for_toolchain(self.toolchain.as_dict())
        merged.write_text(json.dumps(listed), encoding="utf-8")
        return merged

    @functools.cached_property
    def listed(self) -> Listed:
        """What that file holds."""
        return cast(Listed, json.loads(self.known.read_bytes()))


class CheckoutBuild(Build):
    """A folder that is built as it is needed, from the bytes that are there today."""

    def __init__(self, directory: Path, own_known: Path | None = None) -> None:
        super().__init__(directory, own_known)
        today = fingerprint.take(directory, self.toolchain)
        if today != self.fingerprint:
            with self.locked():
                fingerprint.stamp(directory, today)
        self.fingerprint = today

    def _compile_fast(self, unit: str, cells: Sequence[str], levels: Sequence[str]) -> None:
        wanted = fast.wanted_by(self.directory, unit, cells, levels)
        fast.bring_up_to_date(
            self.directory, unit, wanted, self._made_from(), self._look_for_changes
        )

    def _look_for_changes(self) -> None:
        if survey.is_touched(self.directory):
            self._require_same_bytes()

    def _made_from(self) -> list[object]:
        """The fingerprint covers all that rendering and compiling read."""
        return [self.fingerprint, self.toolchain.as_dict()]

    def _require_same_bytes(self) -> None:
        now = fingerprint.take(self.directory, self.toolchain)
        if changed := [part for part in now if now[part] != self.fingerprint[part]]:
            # Units may hold either bytes, so no digest that comes later may match.
            fingerprint.stamp(self.directory, now | dict.fromkeys(changed, "mixed"))
        self.require_unchanged()

    def locked(self) -> contextlib.AbstractContextManager[int]:
        return places.locked(self.directory, f"building in {self.directory}")


class MesonBuild(CheckoutBuild):
    """A folder that Meson has configured."""

    def make(self, targets: Sequence[str]) -> None:
        with self.locked() as lock:
            running = ninja.Run(self.directory, targets, lock)
        with running:
            running.wait()

    def build_runner(self, first_unit: str = "") -> None:
        targets = ["runtime"]
        if not self.runner.exists():
            places.say(f"building for {self.toolchain.target} in {self.directory}")
            if first_unit and first_unit in self.index["units"]:  # else it is a user's own
                targets.append(f"generated/{first_unit}.module")
        self.make(targets)

    def _built(self, names: Iterable[str]) -> Generator[str, None, None]:
        waiting = {f"generated/{name}": name for name in names}
        with contextlib.closing(self._compile(waiting)) as units:
            for unit in units:
                self._look_for_changes()
                yield unit

    def _compile(self, waiting: dict[str, str]) -> Generator[str, None, None]:
        """`waiting` gives each unit by the stem of its module."""
        self.build_runner()
        if not waiting:
            return
        modules = [f"{target}.module" for target in waiting]
        with self.locked() as lock:
            planned = ninja.planned_words(self.directory, modules)
            stale = [target for target in waiting if f"{target}.d" in planned]  # a probe's depfile
            ready = [waiting.pop(target) for target in list(waiting) if target not in stale]
            compiling = ninja.Run(self.directory, modules, lock) if stale else None
        if not compiling:
            yield from ready
            return
        with compiling:
            yield from ready
            for line in compiling.lines():
                # The probe's own word, since Ninja announces a step that failed in the same way.
                if (built := re.match(r"probed (\S+)", line)) and built[1] in waiting:
                    yield waiting.pop(built[1])
        self._require_same_bytes()
        yield from waiting.values()
