"""Spreads cells, and parts of large ones, over the runners while more units are being built.

Each runner has a thread, and more threads may share the first for the cells that compile.
One lock guards the queues, the sums of parts and the result file.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from common.errors import UsageError
from driver.records.merge import Shard
from driver.records.records import COMPARED, as_share, combine, is_new, settle
from driver.records.schema import Record
from driver.records.writer import Writer
from driver.run.plan import deal
from driver.run.progress import Position, Progress
from driver.run.runner import Message, Refusal, Runner
from generator.families.program import is_program

# What a cell costs before its first input, counted in inputs, for the estimate of time left.
_CELL_OVERHEAD = 1 << 18
_SECONDS_BETWEEN_UPDATES = 0.25


@dataclass(eq=False)
class _Cell:
    unit: str
    id: str
    parts: int = 1
    work_per_part: float = _CELL_OVERHEAD
    waiting: deque[int] = field(default_factory=deque)
    running: int = 0
    total: Record | None = None
    refused: bool = False

    def add(self, part: Record) -> None:
        self.total = combine(self.total, part) if self.total else part


class Schedule:
    """Runs the chosen cells that `writer`'s file lacks, as its header describes."""

    def __init__(self, cells: Sequence[str], shard: Shard, writer: Writer, progress: Progress):
        self._positions = {cell: position for position, cell in enumerate(sorted(cells))}
        self._shard = shard
        self._writer = writer
        self._header = writer.run.header
        self._progress = progress
        self._changed = threading.Condition()
        self._stopped = threading.Event()
        self._unsized: deque[_Cell] = deque()
        self._ready: deque[_Cell] = deque()
        self._to_compile = self._ready  # a queue of their own, if they have threads of their own
        self._failure: BaseException | None = None
        self._refusals: list[str] = []
        self._to_run = self._open = len(cells) - len(writer.run.records)
        self._planned = 0
        self._new = sum(map(is_new, writer.run.records.values()))
        self._work_planned = self._work_done = 0.0
        self._work_under_way: dict[int, float] = {}  # by thread

    def run(
        self, units: Iterable[tuple[str, Sequence[str]]], runners: Sequence[Runner], compilers: int
    ) -> None:
        """Takes each unit with its cells as it is built, and returns when all have results."""
        if compilers:
            self._to_compile = deque()
        tasks = [self._show_progress, *(partial(self._serve, it, self._ready) for it in runners)]
        tasks += [partial(self._serve, runners[0], self._to_compile)] * compilers
        threads = [threading.Thread(target=self._guard, args=[task], daemon=True) for task in tasks]
        for thread in threads:
            thread.start()
        try:
            for unit, cells in units:
                with self._changed:
                    if self._failure:
                        break
                    done = self._writer.run.records
                    self._unsized.extend(_Cell(unit, cell) for cell in cells if cell not in done)
                    self._changed.notify_all()
            with self._changed:
                self._changed.wait_for(lambda: self._failure or not self._open)
                if self._failure:
                    raise self._failure
        finally:
            self._stop(threads, runners)
        if self._refusals:
            others = len(self._refusals) - 1
            raise UsageError(self._refusals[0] + (f" (and {others} more)" if others else ""))

    def _stop(self, threads: Sequence[threading.Thread], runners: Sequence[Runner]) -> None:
        with self._changed:
            self._stopped.set()
            self._changed.notify_all()
            unfinished = self._open
        for thread in threads:
            while thread.is_alive():
                for runner in runners if unfinished else ():
                    runner.kill()
                thread.join(0.1)
        self._progress.clear()

    def _guard(self, task: Callable[[], None]) -> None:
        try:
            task()
        except Exception as error:
            with self._changed:
                self._failure = self._failure or error
                self._changed.notify_all()

    def _show_progress(self) -> None:
        while not self._stopped.wait(_SECONDS_BETWEEN_UPDATES):
            with self._changed:
                done = self._work_done + sum(self._work_under_way.values())
                # Cells of units that are not built yet are taken to be like those that are.
                work = self._work_planned * self._to_run / max(self._planned, 1)
                cells = len(self._positions)
                position = Position(cells - self._open, cells, self._new, done, max(work - done, 0))
            self._progress.show(position)

    def _serve(self, runner: Runner, ready: deque[_Cell]) -> None:
        while task := self._next_task(ready):
            cell, part = task
            if part is None:
                self._plan(runner, cell)
            else:
                self._run_part(runner, cell, part)

    def _next_task(self, ready: deque[_Cell]) -> tuple[_Cell, int | None] | None:
        """A cell to size, or else a part to run. Sizes come first, as the estimate needs them."""
        unsized = self._unsized if ready is self._ready else deque()
        with self._changed:
            self._changed.wait_for(lambda: self._stopped.is_set() or unsized or ready)
            if self._stopped.is_set() or self._failure:
                return None
            if unsized:
                return unsized.popleft(), None
            cell = ready[0]
            cell.running += 1
            part = cell.waiting.popleft()
            if not cell.waiting:
                ready.popleft()
            return cell, part

    def _queue_of(self, cell: _Cell) -> deque[_Cell]:
        return self._to_compile if is_program(cell.id) else self._ready

    def _plan(self, runner: Runner, cell: _Cell) -> None:
        # No cell is large enough to cut at `quick`, so the runner need not be asked.
        quick = self._header["level"] == "quick"
        inputs = 0 if quick else self._ask(runner, cell, {"op": "size"}).get("inputs", 0)
        share = deal(self._positions[cell.id], inputs, self._header["target"], self._shard)
        cell.parts = share.parts
        cell.work_per_part = inputs / share.parts + _CELL_OVERHEAD
        saved = self._writer.saved_parts(cell.id, cell.parts) if inputs else {}
        for part in filter(saved.__contains__, share.mine):
            cell.add(saved[part])
        cell.waiting.extend(part for part in share.mine if part not in saved)
        with self._changed:
            self._planned += 1
            self._work_planned += len(cell.waiting) * cell.work_per_part
            if cell.waiting:
                self._queue_of(cell).append(cell)
                self._changed.notify_all()
            self._review(cell)

    def _run_part(self, runner: Runner, cell: _Cell, part: int) -> None:
        request: Message = {"op": "run", "seed": self._header["seed"]}
        if cell.parts > 1:
            request["part"] = [part, cell.parts]
        record = self._ask(runner, cell, request).get("record")
        with self._changed:
            cell.running -= 1
            self._work_under_way.pop(threading.get_ident(), None)
            if record and record["verdict"] in COMPARED:
                self._work_done += cell.work_per_part
            else:
                self._work_done += _CELL_OVERHEAD
                self._work_planned -= cell.work_per_part - _CELL_OVERHEAD
            if record:
                cell.add(record)
                if cell.waiting or cell.running:
                    self._writer.add_part(part, cell.parts, record)
            self._review(cell)

    def _ask(self, runner: Runner, cell: _Cell, request: Message) -> Message:
        """The answer, or nothing if the runner refuses this cell: the others still run."""

        def on_progress(fraction: float) -> None:
            with self._changed:
                self._work_under_way[threading.get_ident()] = fraction * cell.work_per_part

        subject: Message = {"unit": cell.unit, "cell": cell.id, "level": self._header["level"]}
        subject["needs_device"] = bool(self._header["device"])
        try:
            return runner.ask({**request, **subject}, on_progress)
        except Refusal as refusal:
            with self._changed:
                if not cell.refused:
                    self._refusals.append(f"{cell.id}: {refusal}")
                cell.refused = True
            return {}

    def _review(self, cell: _Cell) -> None:
        """Gives up the rest of a cell that cannot be compared, and writes one that is finished."""
        broken = cell.refused or (cell.total and cell.total["verdict"] not in COMPARED)
        if broken and cell.waiting:
            self._work_planned -= len(cell.waiting) * cell.work_per_part
            cell.waiting.clear()
            self._queue_of(cell).remove(cell)
        if cell.waiting or cell.running:
            return
        if cell.total and not cell.refused:
            shared = cell.parts > 1 and self._shard.count > 1
            record = as_share(cell.total) if shared else settle(cell.total)
            self._writer.add(record)
            self._new += is_new(record)
            if cell.parts > 1:
                self._writer.drop_parts(cell.id, cell.parts)
        self._open -= 1
        if not self._open:
            self._changed.notify_all()
