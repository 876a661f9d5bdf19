"""Scans sources: parses them, matches their operations with cells, and looks up the causes."""

import multiprocessing
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace

from driver.common.releases import ARCHITECTURES
from driver.results.causes import Cause, Lookup
from driver.results.known import Known
from driver.scan import parsing
from driver.scan.matching import Patterns
from driver.scan.operations import Operation, Place
from driver.scan.sources import Source
from driver.toolchain import resolve
from driver.toolchain.model import Toolchain
from generator.cells import Cell

Call = tuple[Place, str]  # a template's line makes one for each overload that it resolves to


@dataclass
class Survey:
    warnings: dict[tuple[Place, Cause], set[str]] = field(default_factory=dict)  # with their archs
    errors: dict[Source, str] = field(default_factory=dict)
    affected: set[Call] = field(default_factory=set)
    matched: set[Call] = field(default_factory=set)
    unmatched: dict[Call, str] = field(default_factory=dict)  # with the function's name
    functions: set[Place] = field(default_factory=set)
    templates: set[Place] = field(default_factory=set)

    def sorted_warnings(self) -> Iterator[tuple[Place, Cause, list[str]]]:
        for place, cause in sorted(self.warnings, key=lambda it: (it[0], it[1].rank)):
            yield place, cause, sorted(self.warnings[place, cause], key=lambda it: (len(it), it))


def survey(
    sources: Sequence[Source],
    toolchain_of: Callable[[str], Toolchain],
    cells: Sequence[Cell],
    known: Known,
) -> Survey:
    result = Survey()
    # Where no architecture is named, the code is read for the first, and judged for all.
    jobs = [(it, toolchain_of(arch)) for it in sources for arch in it.archs or ARCHITECTURES[:1]]
    groups: dict[tuple[str, frozenset[str]], list[tuple[Source, parsing.Parsed]]] = defaultdict(
        list
    )
    headers = {os.path.basename(name) for cell in cells for name in cell.header_names("amd")}
    workers = min(len(jobs), len(os.sched_getaffinity(0)))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        for (source, toolchain), parsed in zip(jobs, pool.map(_parse, jobs), strict=True):
            if parsed.error:
                result.errors.setdefault(source, parsed.error)
            else:
                groups[toolchain.arch, parsed.included & headers].append((source, parsed))

    for (arch, included), members in groups.items():
        toolchain = toolchain_of(arch)
        used = [operation for _, parsed in members for _, operation in parsed.operations]
        options = resolve.parse_options(toolchain)
        patterns = Patterns(cells, used, included, options, toolchain.hip_root)
        lookups: dict[tuple[str, str], Lookup] = {}
        for source, parsed in members:
            archs = [arch] if source.archs else ARCHITECTURES
            for key in {(each, source.flags) for each in archs} - lookups.keys():
                lookups[key] = Lookup(
                    known, replace(toolchain, arch=key[0], flags=key[1]).as_dict()
                )
            result.functions |= parsed.functions
            result.templates |= parsed.templates
            about = {each: lookups[each, source.flags] for each in archs}
            for place, operation in parsed.operations:
                _judge(result, place, operation, patterns.cells_of(operation), about)
    return result


def _parse(job: tuple[Source, Toolchain]) -> parsing.Parsed:
    source, toolchain = job
    options = [*resolve.parse_options(toolchain), *_without_rocm(source.options)]
    return parsing.parse(source.path, options, toolchain.hip_root)


def _without_rocm(options: Sequence[str]) -> Iterator[str]:
    """A folder with another HIP is searched last, since it may hold other libraries too."""
    for option, value in zip(options, [*options[1:], ""], strict=False):
        has_hip = option in ("-I", "-isystem") and os.path.exists(f"{value}/hip/hip_runtime.h")
        yield "-idirafter" if has_hip else option


def _judge(
    result: Survey, place: Place, operation: Operation, cells: list[str], about: dict[str, Lookup]
) -> None:
    call = place, operation.key
    for arch, lookup in about.items():
        for cause in {cause for cell in cells for cause in lookup.causes_of(cell)}:
            result.warnings.setdefault((place, cause), set()).add(arch)
            result.affected.add(call)
    if operation.is_numerical:
        if cells:
            result.matched.add(call)
        else:
            result.unmatched[call] = operation.name
