"""The scheduler and the summary, with a runner that answers from a model of a sweep."""

import threading

import pytest

from common.errors import UsageError
from driver.cli import summary
from driver.records import files
from driver.records.merge import Shard, merge
from driver.records.writer import Writer
from driver.run.progress import Position, Progress, seconds_left
from driver.run.runner import Refusal
from driver.run.schedule import Schedule
from tests.run.samples import HEADER, idle, run_of, swept

CELLS = ["a/large", "a/one", "a/two"]
ERRORS = {3: 1, 40: 2, 41: 2, 77: 1, 98: 1}


class ModelRunner:
    """`a/large` claims 2^30 inputs, and so is cut into 16 parts of the model's hundred."""

    def __init__(self, trouble=lambda request: None):
        self.trouble = trouble
        self.ran = []

    def ask(self, request, on_progress):
        if request["op"] == "size":
            return {"inputs": 2**30 if request["cell"] == "a/large" else 100}
        if record := self.trouble(request):
            return {"record": record}
        part, parts = request.get("part", (0, 1))
        self.ran.append((request["cell"], part))
        inputs = range(100 * part // parts, 100 * (part + 1) // parts)
        return {"record": swept(request["cell"], ERRORS, inputs)}

    def kill(self):
        pass


def sweep(path, runners, shard="1/1", units=None, cells=CELLS, compilers=0):
    with Writer(path, {**HEADER, "level": "full", "shard": shard}, resume=True) as writer:
        schedule = Schedule(cells, Shard.parse(shard, ""), writer, Progress(announce=False))
        schedule.run(units or [("unit", cells)], runners, compilers)
        writer.close_run({})
    return files.read(path)


@pytest.mark.parametrize(("shards", "jobs"), [(1, 1), (1, 5), (3, 2), (7, 1)])
def test_any_sharding_and_job_count_give_the_same_records(tmp_path, shards, jobs):
    runs = [
        sweep(tmp_path / str(number), [ModelRunner() for _ in range(jobs)], f"{number}/{shards}")
        for number in range(1, shards + 1)
    ]
    assert merge(runs, tmp_path).records == {cell: swept(cell, ERRORS) for cell in CELLS}


def test_cells_run_while_later_units_are_built(tmp_path):
    started = threading.Event()

    def units():
        yield "first", CELLS[:1]
        assert started.wait(600)
        yield "second", CELLS[1:]

    run = sweep(tmp_path / "run", [ModelRunner(lambda request: started.set())], units=units())
    assert list(run.records) == CELLS


def test_cells_that_compile_run_beside_each_other_and_the_rest(tmp_path):
    cells = ["a/one", "program/one", "program/two"]
    together = threading.Barrier(len(cells), timeout=600)

    def meet(request):
        together.wait()

    run = sweep(tmp_path / "run", [ModelRunner(meet)], cells=cells, compilers=2)
    assert run.records == {cell: swept(cell, ERRORS) for cell in cells}


def test_a_stopped_run_repeats_no_part(tmp_path):
    def fault(request):
        if request["part"][0] == 9:
            raise UsageError("a fault of hipsweep")

    first, second = ModelRunner(fault), ModelRunner()
    with pytest.raises(UsageError, match="a fault of hipsweep"):
        sweep(tmp_path / "run", [first])
    assert sweep(tmp_path / "run", [second]).records["a/large"] == swept("a/large", ERRORS)
    assert (len(first.ran), len(second.ran)) == (9, 7 + 2)


def test_a_refused_cell_leaves_the_others_run_and_the_file_open(tmp_path):
    def refuse(request):
        if request["cell"] == "a/large":
            raise Refusal({"error": "no such bound"})

    with pytest.raises(UsageError, match="^a/large: no such bound$"):
        sweep(tmp_path / "run", [ModelRunner(refuse), ModelRunner(refuse)])
    run = files.read_unfinished(tmp_path / "run")
    assert sorted(run.records) == CELLS[1:] and not run.complete


def test_a_cell_that_hangs_is_not_tried_once_for_each_part(tmp_path):
    runner = ModelRunner(lambda ask: ask.get("part") == [2, 16] and idle(ask["cell"], "timeout"))
    record = sweep(tmp_path / "run", [runner]).records["a/large"]
    assert (record["verdict"], record["checked"], record["exhaustive"]) == ("timeout", 12, False)


def test_time_left_follows_the_rate_so_far():
    assert seconds_left(Position(0, 1, 0, work_done=1, work_left=9), elapsed=4) == 36
    assert seconds_left(Position(0, 1, 0, work_done=0, work_left=9), elapsed=4) is None


def test_the_summary_of_many_new_findings_fits_a_screen(tmp_path, capsys):
    records = [swept(f"arith/op{number:03}/half/x1", ERRORS) for number in range(500)]
    summary.print_summary(run_of(tmp_path, records))
    shown = capsys.readouterr().out
    assert len(shown.splitlines()) < 50 and "500 cells with something new" in shown
    assert "replay: ./hipsweep run arith/op000/half/x1 --level quick --seed 1 --target emu" in shown


def test_the_summary_counts_unsupported_cells_that_no_list_checks(tmp_path, capsys):
    records = [idle("a/one", "unsupported"), idle("a/two", "unsupported", known=True)]
    summary.print_summary(run_of(tmp_path, records))
    assert "no list for this toolchain to check: 1 cell\n" in capsys.readouterr().out
