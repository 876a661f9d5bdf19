"""`hipsweep scan`: the calls in a user's own source that have known faults, and their remedies."""

import argparse
import gc
import shutil
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from common import places
from common.architectures import ARCHITECTURES
from common.errors import UsageError
from common.releases import TRIAGED
from driver.findings import classes, known
from driver.records.writer import replacing
from driver.report.describe import count
from driver.scan import findings, sarif, sources, survey
from driver.scan.findings import Findings, Remark
from driver.scan.operations import Place
from driver.setup import system
from driver.toolchain import compilers, flags, resolve, rocm, targets
from driver.toolchain.model import Request, Toolchain
from generator import specification, workarounds

HELP = "find the calls in your source that have known faults"

_OBJECTS_BETWEEN_COLLECTIONS = 500_000  # the cells and the IR are many, and make little garbage
EXAMPLES = """examples:
  ./hipsweep scan kernel.hip -I include -D USE_ROCM --arch gfx942
  ./hipsweep scan -p build --sarif hipsweep.sarif

exit status: 0 no warning (notes do not count), 1 a warning, 2 a file that does not parse"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="sources or headers with device code")
    add("-p", dest="database", type=Path, metavar="BUILD_DIR", help=f"has {sources.DATABASE}")
    add(
        "-I", dest="folders", action="append", default=[], metavar="DIR", help="a folder of headers"
    )
    add("-D", dest="macros", action="append", default=[], metavar="NAME[=VALUE]", help="a macro")
    add("--hip", metavar="VERSION|PATH", help="default: the installed ROCm, else latest")
    add("--arch", help="joined by commas (default: the database's, else five of today's)")
    add("--flags", default="", help="more of your compiler's flags, such as -ffast-math")
    add("--known", metavar="FILE", type=Path, help="known findings of your own")
    add("--strict", action="store_true", help="make each note a warning")
    add("--sarif", metavar="FILE", type=Path, help="write the warnings and notes as SARIF too")


def run(args: argparse.Namespace) -> int:
    chosen = _sources(args)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    entries = known.load(args.known)
    toolchain = _toolchain(args.hip or "", {arch for it in chosen for arch in it.archs})
    found = survey.Survey(toolchain, specification.load().cells, entries).of_all(chosen)
    remarks = found.remarks(strict=args.strict)
    for line in _lines(remarks):
        print(line)
    warnings = sum(remark.level == findings.WARNING for remark in remarks)
    if args.sarif:
        written = sarif.render(remarks, found.errors.values(), sarif.repository(chosen[0].path))
        with replacing(args.sarif) as draft:
            draft.write_text(written, encoding="utf-8")
    if scanned := len({source.path for source in chosen if source not in found.errors}):
        print(
            *_summary(found, scanned, toolchain), *_doubts(found, toolchain), sep="\n", flush=True
        )
        if remarks:
            levels = f"{count(warnings, 'warning')} and {count(len(remarks) - warnings, 'note')}"
            tally = classes.tally(cause.class_ for cause in {it.cause for it in remarks})
            print(f"{levels}; their causes: {tally}")
            print(
                f"hipfix is {workarounds.HEADER_FILE}. `hipsweep explain ID` says more.", flush=True
            )
    for source, error in found.errors.items():
        places.say(f"{sources.shown(source.path)} was not scanned: {error}")
    return 2 if found.errors else int(warnings > 0)


def _toolchain(hip: str, archs: Iterable[str]) -> Toolchain:
    """Our own clang reads the code. The findings are those of a ROCm's compiler, if it has one."""
    for arch in ("", *archs):
        resolve.check(Request(targets.EMULATOR, arch, hip))
    system.ensure(system.COMPILER)
    toolchain = resolve.resolve(Request(targets.EMULATOR, ARCHITECTURES[0], hip), set_up=True)
    if not (own := rocm.compiler(Path(toolchain.hip_root))):
        return toolchain
    if toolchain.cxx == str(own):  # which is chosen only if ours cannot read its device libraries
        ours = compilers.find(system.HOST_CXX, set_up=False)
        toolchain = replace(toolchain, cxx=ours, device_libs="")
    return replace(toolchain, compiler=compilers.identify(str(own)))


def _sources(args: argparse.Namespace) -> list[sources.Source]:
    files = [file for file in args.files if file.name != sources.DATABASE]
    database = args.database or next((it for it in args.files if it not in files), None)
    if not files and not database:
        raise UsageError(
            "name a source file, or a build folder with -p; see `hipsweep scan --help`"
        )
    for file in files:
        if not file.is_file():
            hint = "; for a build folder, put -p before it" if file.is_dir() else ""
            raise UsageError(f"{file}: no such file{hint}")
    chosen = [sources.Source(file) for file in dict.fromkeys(files)]
    if database:
        listed, others = sources.from_database(database)
        if others and not files:
            places.say(f"leaving out {count(others, 'command')} that compile no HIP")
        paths = {source.path.resolve() for source in listed}
        if stray := next((it for it in files if it.resolve() not in paths), None):
            raise UsageError(f"{stray} is no HIP source of {database}; scan it without -p")
        named = {file.resolve() for file in files} or paths
        chosen = [source for source in listed if source.path.resolve() in named]
    words = [word for folder in args.folders for word in ("-I", folder)]
    words += [word for macro in args.macros for word in ("-D", macro)]
    more = sources.source(Path(), Path(), [*words, *flags.split(args.flags)])
    archs = tuple(filter(None, map(str.strip, (args.arch or "").split(",")))) or more.archs
    return [replace(it, given=it.given + more.given, archs=archs or it.archs) for it in chosen]


def _lines(remarks: Iterable[Remark]) -> Iterator[str]:
    """Only the first remark of a cause has its details."""
    width, told = max(shutil.get_terminal_size((120, 0)).columns, 60), set()
    for remark in remarks:
        yield f"{_shown(remark.place)}: {remark.level}: {remark.message} [{remark.cause.id}]"
        for text in () if remark.cause in told else remark.cause.details:
            lines = textwrap.wrap(text, width - 4, break_long_words=False, break_on_hyphens=False)
            yield from (f"    {line}" for line in lines)
        told.add(remark.cause)


def _summary(found: Findings, files: int, toolchain: Toolchain) -> Iterator[str]:
    read = f"{count(files, 'file')}, {count(len(found.functions), 'device function')}"
    yield f"{read}, with {toolchain.release} for {', '.join(findings.by_age(found.archs))}"
    judged = f"{count(len(found.affected), 'call')} affected, {len(found.matched)} sound"
    rest = f", {len(found.unjudged)} not judged" if found.unjudged else ""
    yield f"{judged}, {len(found.unmatched)} with no cell{rest}"
    for source, others in found.passed_over.items():
        name = sources.shown(source.path)
        yield f"{name} does not compile for {', '.join(others)}; --arch shows why"
    if found.unmatched:
        yield f"No cell: {_by_frequency(found.unmatched.values())}"
    by_reason = defaultdict(list)
    for (place, _), (reason, name) in sorted(found.unjudged.items()):
        by_reason[reason].append(name or _shown(place))
    for reason, names in by_reason.items():
        yield f"Not judged, {reason} ({len(names)}): {_by_frequency(names)}"
    if found.skimmed:
        yield f"Never instantiated, so partly read: {_listed(found.skimmed, 'template')}"
    if found.idle:
        yield f"Never instantiated or called, so not read: {_listed(found.idle, 'function')}"


def _doubts(found: Findings, toolchain: Toolchain) -> Iterator[str]:
    if toolchain.hip not in TRIAGED["amd", "hip"]:
        yield f"{toolchain.release} is not triaged: these are its neighbours' faults. Run qualify."
    elif found.untested:
        names = "; ".join(sorted(map(sources.shown, found.untested)))
        yield f"These headers differ from those that were tested with {toolchain.release}: {names}"
    archs = [arch for arch in findings.by_age(found.archs) if not survey.is_triaged(arch)]
    if others := [*archs, *sorted(found.untested_flags)]:
        yield f"Not triaged: {', '.join(others)}, which may have other faults too. Run qualify."
    if found.unsought and found.functions:
        unsought = f"{count(len(found.unsought), 'known miscompile')} of {toolchain.compiler}"
        yield (
            f"Not looked for: {unsought} that it cannot recognise in source code; "
            "see docs/miscompiles.md"
        )


def _by_frequency(names: Iterable[str]) -> str:
    return "; ".join(name for name, _ in Counter(names).most_common())


def _listed(functions: Mapping[Place, str], noun: str) -> str:
    names = _by_frequency(name for _, name in sorted(functions.items()))
    return f"{count(len(functions), noun)}, from {_shown(min(functions))}: {names}"


def _shown(place: Place) -> str:
    return str(replace(place, file=sources.shown(place.file)))
