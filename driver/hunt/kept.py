"""Runs the kept programs, and says which known causes explain a wrong program."""

import functools
from collections.abc import Sequence
from pathlib import Path

from common import places
from common.errors import UsageError
from driver.hunt.sighting import Sighting, sightings
from driver.hunt.trials import Outcome, Trials
from driver.verdict.listed import Entry, kind_of
from generator.families import program as family
from generator.programs.shrink import Case
from generator.table import Table


class Kept:
    def __init__(self, trials: Trials, files: Sequence[Table], entries: Sequence[Entry]) -> None:
        self._trials, self._vocabulary = trials, trials.vocabulary
        self.cells = family.cells(files, self._vocabulary.catalog)
        self.entries = [it for it in entries if kind_of(it["bound"]) == "reduces_to"]
        self._seen: dict[str, tuple[Outcome, Sighting | None]] = {}

    def run(self, cell: str) -> tuple[Outcome, Sighting | None]:
        if cell not in self._seen:
            case = Case(self.cells[cell].program(self._vocabulary))
            if step := case.program.lacking(self._vocabulary.platform):
                reason = f"this platform cannot take its step {step.operation}"
                outcome = Outcome(case, "refused", reason=reason)
            else:
                (outcome,) = self._trials.examine([case])
            sighting = sightings(self._trials, [outcome])[0] if outcome.is_finding else None
            self._seen[cell] = outcome, sighting
        return self._seen[cell]

    def explaining(self, sighting: Sighting) -> list[Entry]:
        """An entry for each of its symptoms, or none at all if one has no entry."""
        found = {}
        for symptom in sighting.symptoms:
            fitting = (entry for entry in self.entries if sighting.fits(entry, symptom))
            if not (entry := next(filter(self._stands, fitting), None)):
                return []
            found[entry["id"]] = entry
        return list(found.values())

    def _stands(self, entry: Entry) -> bool:
        """An entry excuses nothing unless its own program still shows it, with this toolchain."""
        cell = self._witnesses[entry["id"]]
        seen = self.run(cell)[1] if cell in self.cells else None
        return bool(seen and any(seen.fits(entry, symptom) for symptom in seen.symptoms))

    @functools.cached_property
    def _witnesses(self) -> dict[str, str]:
        return {entry["id"]: self._witness_of(entry) for entry in self.entries}

    def _witness_of(self, entry: Entry) -> str:
        """A site's entry holds its program itself, which then stands among the cells."""
        witness, name = entry["witness"], entry["id"]
        if "steps" not in witness:
            return witness["cell"]
        table = Table(Path(entry["source"]), f"finding '{name}': witness", dict(witness))
        cell = family.ProgramCell(name, table, family.NAME, (), ())
        try:
            cell.program(self._vocabulary)
            self.cells[name] = cell
        except UsageError as error:  # no error, since it may be for another --matrix
            places.say(f"{error}; so this entry excuses nothing")
        return name
