"""Loads the known findings from TOML, and picks those of one toolchain."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, cast

from common import ROOT
from common.errors import UsageError, check_choice, nearest
from common.releases import PLATFORMS, TRIAGED, order
from common.toml_file import read_toml
from driver.findings import bounds, classes, standing
from driver.toolchain import targets
from driver.verdict.listed import Entry, Listed, kind_of
from generator.families import OWN_FAULTS, program
from generator.programs.program import LEVELS

PROJECT_FOLDER = ROOT / "matrix" / "known"

Table = dict[str, Any]

_SHARED: dict[str, type] = {"cells": list, "platform": str}
# The tables that list cells with no comparison: the verdict, and how a draft's reason begins.
LISTS = {
    "unsupported": ("unsupported", "The compiler refuses these calls"),
    "not_run": ("not-run", "These calls cannot be run"),
}
_REQUIRED: dict[str, dict[str, type]] = {
    "finding": {"id": str, **_SHARED, "cause": str, "witness": dict, "bound": dict},
    **dict.fromkeys(LISTS, _SHARED | {"reason": str}),
    "retire": {"id": str, "reason": str},
    "lossy": {"id": str, **_SHARED, "cause": str, "witness": dict},
}
_BROKEN_HEADERS: dict[str, type] = {"headers": list, "platform": str, "reason": str}
_RANGE = ("since", "mended", "versioned_by")
_OPTIONAL: dict[str, type] = dict.fromkeys(standing.NARROWED_BY, list) | dict.fromkeys(
    (*_RANGE, "like"), str
)
# These describe a cause, so its entries share them, and any one of those may state them.
OF_THE_CAUSE: dict[str, type] = {"class": str, "upstream": list, "upstream_mended": str}
_KIND_NAMES: dict[type, str] = {
    str: "a string that is not empty",
    list: "a list of strings that is not empty",
    dict: "a table that is not empty",
    bool: "true or false",
}


@dataclass(frozen=True)
class Known:
    """The checked tables of some files. Each also has its file's `path`, and name as `source`."""

    findings: list[Table]
    unsupported: list[Table]
    not_run: list[Table]
    retire: list[Table]
    lossy: list[Table]

    def from_file(self, path: Path) -> "Known":
        """The tables that this file holds."""
        tables = (getattr(self, kind.name) for kind in fields(self))
        return Known(*([it for it in each if it["path"] == path.resolve()] for each in tables))

    def for_toolchain(self, toolchain: Mapping[str, Any], *, fixes_are_new: bool = True) -> Listed:
        keys = ("id", "cells", "cause", "class", "witness", "bound", "source")
        on_emu = {entry["cause"] for entry in self.findings if standing.shows_on_emu(entry)}
        standing_entries = self._unretired(self.findings, toolchain)
        findings = []
        for entry in standing_entries:
            if how := standing.finding_standing(entry, toolchain, fixes_are_new=fixes_are_new):
                findings.append({key: entry[key] for key in keys if key in entry} | how)
                if standing.is_back_ends(entry) and entry["cause"] not in on_emu:
                    findings[-1]["back_end"] = True
        tables = [each for each in self.unsupported if standing.lists_cells(each, toolchain)]
        idle = [each for each in self.not_run if standing.lists_cells(each, toolchain)]
        traced = [entry for entry in tables if standing.is_traced(entry, toolchain)]
        return {
            "findings": cast(list[Entry], findings),  # `_check` has seen to their keys
            "hidden": {
                each["id"]: each["cells"]
                for each in standing_entries
                if standing.is_hidden(each, toolchain)
            },
            "unsupported": [glob for entry in tables for glob in entry["cells"]] or None,
            "traced_unsupported": [glob for entry in traced for glob in entry["cells"]],
            "broken_headers": [name for entry in traced for name in entry.get("headers", ())],
            "not_run": [glob for entry in idle for glob in entry["cells"]],
        }

    def in_force(self, toolchain: Mapping[str, Any]) -> list[Table]:
        """The findings and the lossy calls that hold, or may hold, with a toolchain."""
        entries = self._unretired([*self.findings, *self.lossy], toolchain)
        return [
            it for it in entries if standing.finding_standing(it, toolchain, fixes_are_new=False)
        ]

    def _unretired(self, entries: list[Table], toolchain: Mapping[str, Any]) -> list[Table]:
        retired = {each["id"] for each in self.retire if standing.is_narrowed_to(each, toolchain)}
        return [entry for entry in entries if entry["id"] not in retired]

    def strays(self, ids: Collection[str]) -> Iterator[str]:
        """A line for each pattern or witness that names none of these cells."""
        for entry in [*self.findings, *self.unsupported, *self.not_run, *self.lossy]:
            witness = entry.get("witness", {})
            witnessed = [witness["cell"]] if witness and "steps" not in witness else []
            for pattern in dict.fromkeys([*entry["cells"], *witnessed]):
                if pattern not in ids and not fnmatch.filter(ids, pattern):
                    yield f"{entry['source']}: no cell matches '{pattern}'{nearest(pattern, ids)}"

    def idle_retirements(self) -> Iterator[str]:
        """No error, since a later hipsweep may have dropped the entry itself."""
        ids = [entry["id"] for entry in [*self.findings, *self.lossy]]
        for entry in self.retire:
            if (name := entry["id"]) not in ids:
                yield f"{entry['source']}: no finding '{name}' to retire{nearest(name, ids)}"


def load(site_file: Path | None = None) -> Known:
    """The project's entries, and a site's own after them."""
    paths = sorted(PROJECT_FOLDER.glob("*.toml"))
    if site_file and site_file.resolve() not in paths:
        paths.append(site_file)
    return load_files(paths)


def load_files(paths: Iterable[Path]) -> Known:
    tables: dict[str, list[Table]] = {kind: [] for kind in _REQUIRED}
    sources: dict[str, Path] = {}
    for path in paths:
        for kind, entries in _parse(path).items():
            for number, entry in enumerate(entries, 1):
                name = f"'{entry['id']}'" if "id" in entry else str(number)
                place = f"{path}: {kind} {name}"
                entry = _with_inherited(place, entry, [*tables["lossy"], *tables[kind]])
                _check(place, kind, entry)
                if "cause" in entry:
                    if other := sources.get(entry["id"]):
                        raise UsageError(f"{path}: the id {name} is taken in {other}; rename one")
                    sources[entry["id"]] = path
                if "headers" in entry:
                    entry = {"cells": [], **entry}
                tables[kind].append({**entry, "source": path.name, "path": path.resolve()})
    _share_by_cause([*tables["finding"], *tables["lossy"]])
    return Known(*tables.values())


def _share_by_cause(entries: list[Table]) -> None:
    for key in OF_THE_CAUSE:
        stating: dict[str, Table] = {}
        for entry in (each for each in entries if key in each):
            first = stating.setdefault(entry["cause"], entry)
            if first[key] != entry[key]:
                raise UsageError(
                    f"{entry['path']}: '{entry['id']}' has the cause of '{first['id']}' but "
                    f"another `{key}`; make them agree, or give it a cause of its own"
                )
        for entry in entries:
            if entry["cause"] in stating:
                entry[key] = stating[entry["cause"]][key]


def _parse(path: Path) -> dict[str, list[Table]]:
    document = read_toml(path)
    for kind, entries in document.items():
        check_choice(str(path), "table", kind, _REQUIRED)
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise UsageError(f"{path}: begin each {kind} entry with the line [[{kind}]]")
    return document


def _with_inherited(place: str, entry: Table, earlier: list[Table]) -> Table:
    """An entry takes the keys that it omits from the one that it is `like`, except `mended`.

    The keys of a cause come with the cause, so an entry with a cause of its own gets none.
    """
    if "like" not in entry:
        return entry
    by_id = {each["id"]: each for each in earlier if "id" in each}
    check_choice(place, "earlier finding", str(entry["like"]), by_id)
    own = ("id", "mended", "source", "path", *OF_THE_CAUSE)
    return {key: value for key, value in by_id[entry["like"]].items() if key not in own} | entry


def _check(place: str, kind: str, entry: Table) -> None:
    if kind == "retire":
        _check_keys(place, entry, _REQUIRED[kind], dict.fromkeys(standing.NARROWED_BY, list))
        return
    required = _BROKEN_HEADERS if kind == "unsupported" and "headers" in entry else _REQUIRED[kind]
    has_cause = "cause" in required
    _check_keys(place, entry, required, _OPTIONAL | (OF_THE_CAUSE if has_cause else {}))
    _check_blame(place, entry)
    check_choice(place, "platform", entry["platform"], PLATFORMS)
    for target in entry.get("targets", []):
        check_choice(place, "target", target, (*targets.NAMES, "lowering"))
    _check_releases(place, entry)
    if kind == "finding":
        _check_evidence(place, entry)
    if kind == "lossy":
        _check_keys(
            f"{place}: witness", entry["witness"], {"cell": str, "in": list, "got": str}, {}
        )


def _check_blame(place: str, entry: Table) -> None:
    if "class" in entry:
        check_choice(place, "class", entry["class"], classes.NAMES)
    for address in entry.get("upstream", []):
        if not re.fullmatch(r"https?://[^\s<>]+", address):
            raise UsageError(f"{place}: `upstream` holds '{address}'; give a whole web address")
    if "upstream_mended" in entry and not entry.get("upstream"):
        raise UsageError(f"{place}: `upstream_mended` needs the fix's address in `upstream`")


def _check_releases(place: str, entry: Table) -> None:
    if "versions" in entry:
        if extra := next((key for key in _RANGE if key in entry), None):
            raise UsageError(f"{place}: `versions` names the releases; remove it or `{extra}`")
        return
    if "since" not in entry:
        raise UsageError(f"{place}: `versions` is missing; add it, or `since`")
    parts = [part for platform, part in TRIAGED if platform == entry["platform"]]
    check_choice(place, "versioned_by", entry.get("versioned_by", "hip"), parts)
    for key in ("since", "mended"):
        if not re.fullmatch(r"(CUDA )?\d+(\.\d+)*", entry.get(key, "0")):
            raise UsageError(f'{place}: `{key}` must be one release, such as "6.4.3"')
    if "mended" in entry and order(entry["mended"]) <= order(entry["since"]):
        raise UsageError(f"{place}: `mended` must be a later release than `since`")


def _check_evidence(place: str, entry: Table) -> None:
    witness, bound = entry["witness"], entry["bound"]
    if "reduces_to" in bound:
        _check_program(f"{place}: witness", witness)
    else:
        _check_keys(f"{place}: witness", witness, {"cell": str}, {"in": list, "got": str})
    if not any(fnmatch.fnmatchcase(witness["cell"], pattern) for pattern in entry["cells"]):
        raise UsageError(
            f"{place}: the witness's cell {witness['cell']} is not among its `cells`; "
            "write globs that match whole ids, or choose another witness"
        )
    bounds.check(place, bound, witness["cell"])
    if "digest" in bound and entry["cells"] != [witness["cell"]]:
        raise UsageError(f"{place}: a digest bounds one cell; list only its witness's")
    # A race has no operands that show it, and nobody has seen where AMD's hardware misses an ULP.
    gpus = {target.name for target in targets.with_gpus() if target.uses_rocm}
    on_hardware = set(entry.get("targets", [])) == gpus and "max_ulp" in bound
    may_lack = (
        on_hardware or witness["cell"].partition("/")[0] in OWN_FAULTS or kind_of(bound) != "model"
    )
    if not may_lack and not {"in", "got"} <= witness.keys():
        raise UsageError(f"{place}: give the witness its `in` and `got`, or it can never go stale")


def _check_program(place: str, witness: Table) -> None:
    """It is a cell's, unless the witness has `steps`."""
    own = {"steps": str, "level": str, "contracts": bool} if "steps" in witness else {}
    _check_keys(place, witness, {"cell": str}, own)
    check_choice(place, "level", witness.get("level", LEVELS[0]), LEVELS)
    if not program.is_program(witness["cell"]):
        raise UsageError(f"{place}: bound.reduces_to needs a cell of the family `{program.NAME}`")


def _check_keys(
    place: str, table: Table, required: Mapping[str, type], optional: Mapping[str, type]
) -> None:
    kinds = {**optional, **required}
    for key, value in table.items():
        check_choice(place, "key", key, kinds)
        strings = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        # An empty `upstream` records a search that found nothing.
        is_empty = not value and key != "upstream" and value is not False
        if not isinstance(value, kinds[key]) or not strings or is_empty:
            raise UsageError(f"{place}: `{key}` must be {_KIND_NAMES[kinds[key]]}")
    for key in required:
        if key not in table:
            raise UsageError(f"{place}: `{key}` is missing; add it")
