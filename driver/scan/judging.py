"""Judges the code of one source for one architecture: by cells first, and then by shapes."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from driver.findings.causes import Cause, Lookup
from driver.scan import headers, operations, shapes
from driver.scan.choosing import Chooser
from driver.scan.code import Code
from driver.scan.compiler import Compiler, Refused
from driver.scan.findings import Findings
from driver.scan.machine_code import Steps
from driver.scan.matching import Match, Patterns
from driver.scan.operations import Function, Operation, Place
from driver.scan.shapes import Shape
from driver.scan.text import Definition, Text, place_of

_MATRIX = tuple(f"llvm.amdgcn.{name}" for name in ("mfma", "smfmac", "wmma", "swmmac"))
_DOUBTED = "on an untested toolchain"
_RELAXED = "hipfix under a flag that relaxes arithmetic"


@dataclass(frozen=True)
class Verdict:
    causes: frozenset[Cause] = frozenset()
    has_a_cell: bool = False


class Judge:
    def __init__(
        self, code: Code, text: Text, patterns: Patterns, lookup: Lookup, arch: str, found: Findings
    ) -> None:
        self._code, self._text, self._patterns, self._lookup = code, text, patterns, lookup
        self._arch, self._found = arch, found
        self._inside: dict[str, Verdict] = {}
        self._causes_at: dict[Place | None, set[Cause]] = {}
        self._calls_at: dict[Place, dict[str, Operation]] = {}
        self._mentions = functools.cache(text.mentions)

    def calls(self, *, is_tested: bool, is_relaxed: bool) -> None:
        """With `is_tested`, the cells have run with these headers, architecture and flags."""
        every = (it for function in self._code.written for it in _steps(function))
        for operation in (*every, *self._addressed()):
            if not (place := operation.place):
                continue
            if reason := _why_unjudged(operation, is_relaxed):
                name = operation.name if operation.callee else ""
                self._found.unjudged[place, operation.key] = reason, name
            verdict = self._verdict(operation)
            call = place, operation.key
            if operation.is_numerical:
                self._calls_at.setdefault(place, {})[operation.key] = operation
            if verdict.causes:
                for each in self._named_at(operation, place):
                    self._hit(operation, verdict.causes, each)
            elif reason or not operation.is_numerical or _is_recursion(operation):
                continue
            elif not verdict.has_a_cell:
                self._found.unmatched[call] = operation.name
            elif is_tested:
                self._found.matched.add(call)
            else:
                self._found.unjudged[call] = _DOUBTED, operation.name

    def expressions(self) -> None:
        """A cause that the machine code can confirm is left to its shape."""
        shaped = shapes.confirmed(self._lookup)
        for function in self._code.compiled:
            for operation in _steps(function):
                for match in self._patterns.matches(operation, is_compiled=True):
                    self._hit_steps(match.steps, self._lookup.causes_of(match.cell.id) - shaped)

    def shapes(self, compiler: Compiler, level: str) -> None:
        suspects = []
        for shape, function, steps in self._shaped():
            entry, cause = self._lookup.in_force[shape.entry]
            only = shapes.reduced(entry).get("level")
            if only and level and (only == "-O0") != (level == "-O0"):
                continue
            if not shape.needs_a_listing(entry):
                self._hit_steps(steps, [cause])
            elif level != "-O0":  # these are faults of optimisations
                suspects.append((shape, function, steps))
        if suspects:
            self._confirm(suspects, compiler)

    def templates(self, file: str, definitions: Iterable[Definition], chooser: Chooser) -> None:
        """With no types to go by, a call has those causes that all cells of its name have."""
        for name, line in (call for each in definitions for call in each.calls):
            if of_each := [self._lookup.causes_of(cell.id) for cell in chooser.named(name)]:
                call = Operation("", detail=name, callee=operations.Callee(name, file))
                self._hit(call, set.intersection(*of_each), place_of(name, file, line))

    def _verdict(self, operation: Operation) -> Verdict:
        matches = self._patterns.matches(operation)
        if operation.callee and not any(map(_is_its_own, matches)):
            matches += self._patterns.of_any_call(operation)
        causes = {
            cause
            for match in matches
            for cause in self._lookup.causes_of(match.cell.id)
            if not self._is_reported(cause, match.steps[1:])
        }
        if not operation.callee or any(map(_is_its_own, matches)):
            return Verdict(frozenset(causes), bool(matches))
        inside = self._verdict_inside(operation)
        return Verdict(inside.causes | causes, inside.has_a_cell or bool(matches))

    def _verdict_inside(self, call: Operation) -> Verdict:
        """A function with no cell of its own has the causes of what it calls.

        If it only converts its operands and passes them on, as `std::expm1` does, it has that cell.
        """
        function = self._code.vendors.get(call.detail)
        if call.detail not in self._inside:
            self._inside[call.detail] = Verdict()  # for a recursion
            if function and call.callee and not headers.is_hipfix(call.callee.file):
                verdicts = {each: self._verdict(each) for each in _steps(function)}
                steps = [it for it in verdicts if it.opcode not in {*operations.CONVERSIONS, "ret"}]
                forwards = len(steps) == 1 and steps[0].callee and verdicts[steps[0]].has_a_cell
                causes = frozenset().union(*(each.causes for each in verdicts.values()))
                self._inside[call.detail] = Verdict(causes, bool(forwards))
        return self._inside[call.detail]

    def _addressed(self) -> Iterator[Operation]:
        """A table of functions has no place in the IR."""
        for call in self._code.addressed:
            places = self._mentions(call.name) or [it for it in [call.place] if it]
            yield from (replace(call, place=place) for place in places)

    def _named_at(self, call: Operation, place: Place) -> list[Place]:
        """A function that came as a pointer or a template argument is mended where it is named."""
        is_free = call.callee and not call.detail.startswith("_ZN") and call.name.isidentifier()
        if not is_free or call.name in self._text.lines(place.file).get(place.line, ""):
            return [place]
        return self._mentions(call.name) or [place]

    def _shaped(self) -> Iterator[tuple[Shape, Function, Steps]]:
        for is_compiled, functions in ((False, self._code.written), (True, self._code.compiled)):
            for function in functions:
                for operation in _steps(function):
                    for shape in shapes.BY_OPCODE.get(operation.opcode, ()):
                        if (
                            shape.is_compiled == is_compiled
                            and shape.entry in self._lookup.in_force
                        ):
                            steps = shape.find(operation, function)
                            if steps and _is_the_users(steps):
                                yield shape, function, steps

    def _confirm(
        self, suspects: Sequence[tuple[Shape, Function, Steps]], compiler: Compiler
    ) -> None:
        """If the back end fails, nothing has cleared the suspects."""
        symbols = {function.symbol for _, function, _ in suspects}
        try:
            listing = compiler.listing(self._code.bitcode(symbols))
        except Refused:
            listing = None
        for shape, _, steps in suspects:
            entry, cause = self._lookup.in_force[shape.entry]
            if not listing or shape.shows_in(listing, steps, entry):
                self._hit_steps(steps, [cause])

    def _hit_steps(self, steps: Steps, causes: Iterable[Cause]) -> None:
        last = next((each for each in steps if each.place), None)
        if last and last.place and _is_the_users(steps):
            news = [cause for cause in causes if not self._is_reported(cause, steps)]
            for call in self._calls_at.get(last.place, {"": last}).values():
                self._hit(call, news, last.place)

    def _is_reported(self, cause: Cause, steps: Steps) -> bool:
        return any(cause in self._causes_at.get(each.place, ()) for each in steps)

    def _hit(self, operation: Operation, causes: Iterable[Cause], place: Place) -> None:
        for cause in causes:
            self._causes_at.setdefault(operation.place or place, set()).add(cause)
            self._found.hits.setdefault((place, cause), set()).add(self._arch)
            self._found.affected[place, operation.key] = operation.name


def _steps(function: Function) -> list[Operation]:
    return [each for each in function.operations if not shapes.is_cut_back(each, function)]


def _is_its_own(match: Match) -> bool:
    """A promotion's cell is about the type of a result, and samples the values only."""
    return match.cell.family != "promote"


def _is_the_users(steps: Steps) -> bool:
    """What lies within one call of the vendor's has been judged by that function's cells.

    Those have no constant operand, though.
    """
    calls = {each.inside for each in steps if each.place}
    return len(calls) > 1 or 0 in calls or any(each.constant for each in steps)


def _is_recursion(operation: Operation) -> bool:
    """Such a call of the user's own function is not inlined, and the function is read by itself."""
    file = operation.callee.file if operation.callee else ""
    return bool(file) and not headers.is_vendors(file)


def _why_unjudged(operation: Operation, is_relaxed: bool) -> str:
    if operation.opcode == operations.ASSEMBLY:
        return "inline assembly"
    if operation.opcode == operations.POINTER_CALL:
        return "calls through a pointer"
    if is_relaxed and operation.callee and headers.is_hipfix(operation.callee.file):
        return _RELAXED
    if not operation.callee or operation.callee.file:
        return ""
    if operation.detail.startswith(_MATRIX):
        return "matrix instructions"
    is_builtin = operation.detail.startswith(("llvm.", "__ockl_", "__ocml_"))
    return "" if is_builtin else "functions that are defined elsewhere"
