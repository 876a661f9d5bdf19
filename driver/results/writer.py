"""Writes result files so that a run killed at any moment leaves all that it had finished.

Parts of a cell that is still running wait in the folder FILE.parts, one log for each cell.
"""

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO

from driver.common.errors import UsageError
from driver.results import files
from driver.results.files import Header, Run
from driver.results.records import Example, Record


class CannotWrite(UsageError):
    """The file system refused, for a reason that may pass."""


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Reports a failure to write, such as a full disk, against the file."""
    try:
        yield
    except OSError as error:
        raise CannotWrite(f"cannot write {path}: {error.strerror}") from error


def refuse_existing(path: Path, mend: str = "name another file or add --force") -> None:
    if path.exists():
        raise UsageError(f"{path} exists; {mend}")


class Writer:
    """The only writer of a result file, for as long as it is open."""

    def __init__(self, path: Path, header: Header, *, force: bool = False, resume: bool = False):
        self._parts = path.with_name(path.name + ".parts")
        self.run = Run(path, header)
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("ab" if force or resume else "xb", buffering=0)
        try:
            self._lock()
            with writing(path):
                if resume and path.stat().st_size:
                    self._resume(header)
                else:
                    self._start(header)
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> "Writer":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._file.close()

    def add(self, record: Record) -> None:
        with writing(self.run.path):
            _append(self._file, record)
        self.run.records[record["cell"]] = record

    def add_part(self, part: int, parts: int, record: Record) -> None:
        log = self._log(record["cell"], parts)
        with writing(log):
            self._parts.mkdir(exist_ok=True)
            with log.open("ab", buffering=0) as file:
                _append(file, {"part": part, "record": record})

    def saved_parts(self, cell: str, parts: int) -> Iterator[tuple[int, Record]]:
        """The parts of a cell that an earlier attempt finished."""
        log = self._log(cell, parts)
        if log.exists():
            _end_at_a_line(log)
            for _, line in files.json_lines(log):
                yield line["part"], line["record"]

    def drop_parts(self, cell: str, parts: int) -> None:
        self._log(cell, parts).unlink(missing_ok=True)

    def close_run(self, witnesses: dict[str, Example]) -> None:
        """Declares that every chosen cell has its result."""
        with writing(self.run.path):
            _append(self._file, {"end": len(self.run.records), "witnesses": witnesses})
        self.run.witnesses = witnesses
        self.run.complete = True
        shutil.rmtree(self._parts, ignore_errors=True)

    def _log(self, cell: str, parts: int) -> Path:
        return self._parts / f"{files.fingerprint([cell])}-{parts}.jsonl"

    def _lock(self) -> None:
        # Some cluster file systems have no locks; only a lock that is held is a reason to stop.
        with suppress(OSError):
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(
                    f"another run is writing {self.run.path}; wait for it, or name another file"
                ) from None

    def _start(self, header: Header) -> None:
        shutil.rmtree(self._parts, ignore_errors=True)
        if self.run.path.is_file():
            self._file.truncate(0)
        _append(self._file, header)

    def _resume(self, header: Header) -> None:
        self.run = files.read_unfinished(self.run.path)
        if reason := cannot_resume(self.run.header, header):
            raise UsageError(
                f"cannot resume {self.run.path}: {reason}; repeat the command that started it"
            )
        if not self.run.complete:
            _end_at_a_line(self.run.path)
            devices = files.unite_devices([self.run.header.get("device"), header["device"]])
            if devices != self.run.header.get("device"):
                _append(self._file, {"resumed_on": header["device"]})
                self.run.header["device"] = devices


def cannot_resume(started: Header, wanted: Header) -> str | None:
    """Why a file that began with one header cannot go on as the run of another."""
    return files.mismatch(started, wanted, (*files.RUN_KEYS, "shard", "selection", "build"))


def write(run: Run, *, force: bool = False) -> None:
    """Writes a whole run at once. A file that it replaces stays until the new one is complete."""
    if run.path.is_dir():
        raise UsageError(f"{run.path} is a folder; name a file")
    if not force:
        refuse_existing(run.path)
    draft = run.path.with_name(f".{run.path.name}.{os.getpid()}.partial")
    with Writer(draft, run.header, force=True) as writer:
        for record in run.records.values():
            writer.add(record)
        writer.close_run(run.witnesses)
    with writing(run.path):
        draft.replace(run.path)


def _append(file: BinaryIO, line: dict[str, Any]) -> None:
    rest = (json.dumps(line) + "\n").encode()
    while rest:
        rest = rest[file.write(rest) :]


def _end_at_a_line(path: Path) -> None:
    """Completes a last line that lacks only its newline, and drops one that was cut off."""
    with writing(path), path.open("rb+") as file:
        text = file.read()
        last = text.rpartition(b"\n")[2]
        try:
            json.loads(last)
        except ValueError:
            file.truncate(len(text) - len(last))
        else:
            file.write(b"\n")
