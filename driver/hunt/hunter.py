"""Runs numbered programs and kept ones on one toolchain, and weighs what is wrong with them.

`hunt` and the cells of the family `program` both come here.
"""

import tempfile
import time
from collections import Counter
from pathlib import Path

from common import places
from driver.hunt import local, reduce
from driver.hunt.compiler import Compiler
from driver.hunt.kept import Kept
from driver.hunt.sighting import Sighting, sightings
from driver.hunt.trials import Ask, Trials, vocabulary_of
from driver.records import hunts, impact, records, schema
from driver.records.schema import Evidence, Programs, Record, uncompared
from driver.toolchain.model import Toolchain
from driver.verdict.judge import Judge
from driver.verdict.listed import Entry
from generator import specification
from generator.families import program as family
from generator.programs import draw, small
from generator.programs.program import Program
from generator.programs.shrink import Case
from generator.table import Table

_ONE_SMALL_IN = 6
_TIMES_AS_MANY = {"quick": 1, "full": 10, "extreme": 100}
_AT_ONCE = 500
_VERDICTS: dict[str, schema.Verdict] = {"crash": "crash", "refused": "unsupported"}


class Hunter:
    def __init__(self, build_dir: Path, judge: Judge, ask: Ask) -> None:
        built = Toolchain.load(build_dir)
        toolchain = local.toolchain(built)
        # A bundle's known findings are those of the compiler that packed it.
        self._is_as_built = toolchain.compiler == built.compiler
        self.files = [Table.read(it) for it in specification.source_files([local.matrix(built)])]
        self._vocabulary = vocabulary_of(toolchain, self.files)
        self._scratch = tempfile.TemporaryDirectory(prefix="hipsweep-")
        compiler = Compiler(toolchain, build_dir, Path(self._scratch.name))
        self.trials = Trials(compiler, self._vocabulary, ask)
        self.kept = Kept(self.trials, self.files, judge.about(hunts.ALL))
        self._judge = judge
        self._shown: dict[str, Record] = {}  # the causes that this hunter has given a record

    def hunt(self, seed: int, numbers: range) -> Record:
        """The record of all these programs, which holds one for each cause among them."""
        start = time.monotonic()
        counts, checked, found = self._examine(seed, numbers)
        counts["reached"] = sorted(self.trials.decoded)
        total = hunts.counting(hunts.ALL, counts)
        total["checked"] = checked
        total["causes"] = list(map(self._record_of, found))
        for cause, sighting in zip(total["causes"], found, strict=True):
            if "reduced" in cause:
                cause["reduced"]["number"] = sighting.outcome.case.seed - _inputs_seed(seed, 0)
        total["seconds"] = round(time.monotonic() - start, 3)
        return total

    def evidence(self, cell_id: str, level: str, seed: int, *, is_traced: bool = False) -> Evidence:
        cell, evidence = self.kept.cells[cell_id], uncompared(cell_id, "pass")
        found: list[Sighting] = []
        # A cell's programs recur in each run. A bundle has no fingerprint of the compiler here.
        self.trials.compiler.is_cached = not places.BUNDLED_BUILD.is_dir()
        if cell.share:
            times = _TIMES_AS_MANY[level]
            numbers, parts = range(cell.share.start * times, cell.share.stop * times), []
            for first in range(0, len(numbers), _AT_ONCE):
                counts, checked, more = self._examine(seed, numbers[first : first + _AT_ONCE])
                evidence["checked"] += checked
                found += more
                parts.append(counts)
            evidence["programs"] = hunts.summed(parts)
        else:
            outcome, sighting = self.kept.run(cell_id)
            evidence["checked"], found = outcome.checked, [sighting] if sighting else []
            if outcome.status not in ("right", "wrong"):
                verdict = _VERDICTS.get(outcome.status, "not-run")
                evidence.update(
                    {"verdict": verdict, "reason": outcome.reason or "no input makes it defined"}
                )
            evidence["right_witnesses"] = [
                entry["id"]
                for entry in self.kept.entries
                if entry["witness"]["cell"] == cell_id and outcome.status == "right"
            ]
        if not self._is_as_built or self.trials.compiler.toolchain.flags:
            evidence.pop("right_witnesses", None)
        explained = [(each, self.kept.explaining(each)) for each in found]
        for sighting, entries in sorted(explained, key=lambda each: bool(each[1])):
            self._count(evidence, sighting, entries, is_traced)
        return evidence

    def _count(
        self, evidence: Evidence, sighting: Sighting, entries: list[Entry], is_traced: bool
    ) -> None:
        impacts = evidence.setdefault("explained_by", {})
        for entry in entries:
            impacts[entry["id"]] = impact.worst([sighting.impact, impacts.get(entry["id"])])
        hunts.note_patterns(evidence, [] if entries else [sighting.pattern])
        wrong = sighting.outcome.seen.get("wrong", 1)
        evidence["wrong"] += wrong
        evidence["unexplained"] += wrong * (not entries)
        evidence["verdict"] = "crash" if evidence["verdict"] == "crash" else "fail"
        if "reduced" not in evidence:
            evidence["reduced"] = sighting.reduced(is_traced=is_traced)
            if sighting.outcome.reason and (not entries or evidence["verdict"] == "crash"):
                evidence["reason"] = sighting.outcome.reason
        if sighting.outcome.status == "wrong" and len(evidence["examples"]) < records.EXAMPLES_KEPT:
            example = sighting.example()
            evidence["examples"].append(example)
            if entries:
                example["finding"] = entries[0]["id"]
            elif not evidence.get("reason"):
                evidence["unexplained_examples"].append(example)
        if approximate := sighting.outcome.seen.get("approximate"):
            evidence["approximate"] = sorted({*approximate, *evidence.get("approximate", ())})

    def _record_of(self, sighting: Sighting) -> Record:
        """A cause's first program is traced, and so is a smaller one. Others are only counted."""
        counted: Programs = {"outcomes": {sighting.outcome.status: 1}}
        entries = self.kept.explaining(sighting)
        reason = sighting.outcome.reason
        if entries:
            first = next(it for it in self.kept.entries if it["cause"] == entries[0]["cause"])
            cell = family.cell_id(first["id"])
        else:
            in_pass = sighting.outcome.in_pass if reason else None
            like = (
                it
                for it, each in self._shown.items()
                if hunts.covers(each, sighting.instructions, reason, in_pass)
            )
            cell = next(like, "")
        shown = self._shown.get(cell)
        if shown and shown["reduced"]["steps"].count("\n") <= sighting.text.count("\n"):
            record = hunts.counting(cell, counted)
            hunts.note_patterns(record, [] if entries else [sighting.pattern])
            return record
        evidence = uncompared(cell, "crash" if reason else "fail", reason)
        evidence["checked"] = sighting.outcome.checked
        self._count(evidence, sighting, entries, True)
        evidence["cell"] = (
            cell if entries else family.cell_id(hunts.new_id(evidence["reduced"], reason))
        )
        evidence["programs"] = counted
        record = self._shown[evidence["cell"]] = self._judge.record(evidence, "quick", 0)
        return record

    def _examine(self, seed: int, numbers: range) -> tuple[Programs, int, list[Sighting]]:
        """Also gives the inputs on which programs were right."""
        cases = [self._small(seed, it) or draw.drawn(self._vocabulary, seed, it) for it in numbers]
        outcomes = self.trials.examine(
            [Case(it, _inputs_seed(seed, k)) for it, k in zip(cases, numbers, strict=True)]
        )
        found = reduce.reduced(self.trials, [each for each in outcomes if each.is_finding])
        counts: Programs = {
            "outcomes": dict(Counter(each.status for each in outcomes)),
            "small": sum(self._small_number(it) is not None for it in numbers),
            "of_small": len(small.outlines(self._vocabulary)),
            "not_judged": dict(
                Counter(it.reason for it in outcomes if it.reason and not it.is_finding)
            ),
        }
        return counts, sum(each.checked for each in outcomes), sightings(self.trials, found)

    def _small_number(self, number: int) -> int | None:
        turn, place = divmod(number, _ONE_SMALL_IN)
        return None if place or turn >= len(small.outlines(self._vocabulary)) else turn

    def _small(self, seed: int, number: int) -> Program | None:
        turn = self._small_number(number)
        return None if turn is None else small.program(self._vocabulary, seed, turn)


def _inputs_seed(seed: int, number: int) -> int:
    return number + (seed << 32) % 2**63
