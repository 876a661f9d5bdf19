"""The device code that some functions reach, in the two forms in which it is judged."""

from collections import defaultdict
from collections.abc import Collection

from driver.scan import headers, llvm
from driver.scan.llvm import Handle, api
from driver.scan.operations import Function, Operation
from driver.scan.reader import Reader, defined_at

# Constants and addresses of functions reach their uses, and dead branches go. Nothing is merged or
# moved, so each operation keeps its place. A pointer's target is inlined in the next round.
_ROUND = "always-inline,function(sroa,sccp,instsimplify,simplifycfg<no-speculate-blocks>)"
_AS_WRITTEN = f"{_ROUND},{_ROUND},{_ROUND},globaldce"
_COMBINE = "early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>"
_AS_COMPILED = f"always-inline,globaldce,function(sroa,{_COMBINE},{_COMBINE})"
_HEAD = 2  # lines before a function's name that may hold its attributes


class Code:
    """`written` has all inlined but the vendor's functions, so it shows which of those are called.

    `compiled` has those inlined too, and is simplified, so it shows what meets in the back end.
    """

    def __init__(self, module: llvm.Module, roots: Collection[Handle]) -> None:
        module.keep_reachable(roots)
        homes = {function: defined_at(function) for function in module.functions()}
        self.reached = {
            place for place in homes.values() if place.file and headers.is_users(place.file)
        }
        self.lines_of_the_vendor: dict[str, list[range]] = defaultdict(list)
        for function, home in homes.items():
            if headers.is_vendors(home.file):
                self.lines_of_the_vendor[home.file].append(
                    range(home.line - _HEAD, _last_line(function) + 1)
                )

        module.inline_only(lambda function: not _is_vendors(function))
        module.run(_AS_WRITTEN)
        reader = Reader()
        self.written: list[Function] = []
        self.vendors: dict[str, Function] = {}
        self.addressed: list[Operation] = []
        for function in module.functions():
            read = reader.read(function)
            if _is_vendors(function):
                self.vendors[read.symbol] = read
                self.addressed += filter(None, [reader.addressed(function)])
            else:
                self.written.append(read)

        module.inline_only(lambda _: True)
        module.run(_AS_COMPILED)
        reader = Reader()
        self.compiled = [reader.read(it) for it in module.functions() if not _is_vendors(it)]
        self._module = module

    def bitcode(self, symbols: Collection[str]) -> bytes:
        """Of these compiled functions alone."""
        module = self._module.copy()
        module.keep_reachable({it for it in module.functions() if llvm.symbol(it) in symbols})
        return module.bitcode()


def _is_vendors(function: Handle) -> bool:
    return headers.is_vendors(defined_at(function).file)


def _last_line(function: Handle) -> int:
    locations = (
        api.InstructionGetDebugLoc(instruction)
        for block in llvm.chain(api.GetFirstBasicBlock(function), api.GetNextBasicBlock)
        for instruction in llvm.chain(api.GetFirstInstruction(block), api.GetNextInstruction)
    )
    return max(map(api.DILocationGetLine, filter(None, locations)), default=0)
