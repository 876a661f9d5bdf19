"""Reads a function's IR into a graph of operations.

A user's code and a cell's call are read alike, so one can be matched with the other.
"""

import math
import re
from dataclasses import replace

from driver.scan import headers, llvm
from driver.scan.llvm import Handle, api
from driver.scan.operations import (
    ADDRESS,
    ASSEMBLY,
    ATOMICS,
    CALL,
    POINTER_CALL,
    Callee,
    Function,
    Operation,
    Place,
)


def _numbered(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), first))


# LLVMOpcode, LLVMRealPredicate and LLVMIntPredicate.
_OPCODES = {
    **_numbered(1, "ret br"),
    **_numbered(8, "add fadd sub fsub mul fmul udiv sdiv fdiv urem srem frem shl lshr ashr"),
    **_numbered(23, "and or xor alloca load store getelementptr trunc zext sext fptoui fptosi"),
    **_numbered(35, "uitofp sitofp fptrunc fpext ptrtoint inttoptr bitcast icmp fcmp phi call"),
    **_numbered(50, "extractelement insertelement shufflevector extractvalue"),
    **{46: "select", 56: "cmpxchg", 57: "atomicrmw", 60: "addrspacecast", 66: "fneg", 68: "freeze"},
}
_PREDICATES = {
    **_numbered(0, "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true"),
    **_numbered(32, "eq ne ugt uge ult ule sgt sge slt sle"),
}

_HOUSEKEEPING = re.compile(
    r"llvm\.(lifetime|mem|assume|expect|experimental|invariant|is\.constant|objectsize|stack).*"
    r"|llvm\.amdgcn\.(s\.|sched\.|iglp).*|__ockl_f?printf.*|__assert_fail|malloc|free"
    r"|_ZL?\d+(memcpy|memset)Pv.*"
    r"|_ZNK\d+\$_\d+cviEv"  # warpSize, whose class has no name
)
_COPY = re.compile(r"_ZN.*(C[12]|aS)E(RK|O)S\w?_")  # a copy or move constructor or assignment
_NARROWING = re.compile(r"__half|_*hip_bfloat16|__[a-z]+2(half|bfloat16)(_r[dnuz])?")
_EXACT = "exact conversion"  # an opcode, for one that no cell need judge
_WIDENINGS = ("sext", "zext")
_UNSIGNED = tuple("tjmy")  # how a symbol ends whose last parameter is unsigned
_BF16_PRECISION = 8


def defined_at(function: Handle) -> Place:
    scope = api.GetSubprogram(function)
    return Place(llvm.file_of(scope), api.DISubprogramGetLine(scope), 1) if scope else _NOWHERE


_NOWHERE = Place("", 0, 0)


class Reader:
    """Reads the functions of a module, which no pass may change meanwhile."""

    def __init__(self) -> None:
        self._callees: dict[Handle, tuple[str, Callee]] = {}
        self._sites: dict[Handle | None, tuple[Place | None, Handle]] = {None: (None, 0)}
        self._values: dict[Handle, Operation] = {}
        # A variable whose address is taken stands for what was last assigned to it in the text.
        self._held: dict[Operation, Operation] = {}

    def read(self, handle: Handle) -> Function:
        function, phis = Function(llvm.symbol(handle)), []
        self._values, self._held = {}, {}
        for block in llvm.chain(api.GetFirstBasicBlock(handle), api.GetNextBasicBlock):
            for each in llvm.chain(api.GetFirstInstruction(block), api.GetNextInstruction):
                opcode = _OPCODES.get(api.GetInstructionOpcode(each), "other")
                if opcode == "br":
                    self._branch(each, function)
                    continue
                made = Operation(llvm.type_name(api.TypeOf(each)), opcode, block=block)
                made.place, made.inside = self._site(api.InstructionGetDebugLoc(each))
                self._values[each] = value = self._value_of(each, made)
                if value is made and made.opcode:
                    function.operations.append(made)
                if opcode == "phi":
                    phis.append(each)
        for each in phis:
            self._values[each].operands = self._operands(each, api.GetNumOperands(each))
        return function

    def _branch(self, branch: Handle, function: Function) -> None:
        ways = api.GetNumSuccessors(branch)
        condition = self._operands(branch, 1)[0] if ways > 1 else None
        for block in (api.GetSuccessor(branch, way) for way in range(ways)):
            function.guards[block] = None if block in function.guards else condition

    def _value_of(self, instruction: Handle, made: Operation) -> Operation:
        """Completes `made`, or gives the earlier value that the instruction only passes on."""
        opcode = made.opcode
        if opcode == CALL:
            return self._call(instruction, made)
        made.operands = operands = self._operands(instruction, api.GetNumOperands(instruction))
        if opcode in ("addrspacecast", "freeze"):
            return operands[0]
        if opcode == "extractvalue":
            return _as(made, operands[0])
        if opcode == "getelementptr" and all(each.constant == (0,) for each in operands[1:]):
            return operands[0]
        if opcode == "load" and not api.GetVolatile(instruction):
            held = self._held.get(operands[0], made)
            # A loop or a callee may have changed it since, so it must not clear a call.
            return made if held.constant or held.opcode in _WIDENINGS else _as(made, held)
        if opcode == "store":
            self._assign(operands[1], operands[0])
        elif opcode == "icmp":
            made.detail = _PREDICATES[api.GetICmpPredicate(instruction)]
        elif opcode == "fcmp":
            made.detail = _PREDICATES[api.GetFCmpPredicate(instruction)]
        elif opcode in ATOMICS:
            is_swap = opcode == "cmpxchg"
            order = (api.GetCmpXchgSuccessOrdering if is_swap else api.GetOrdering)(instruction)
            kind = "" if is_swap else api.GetAtomicRMWBinOp(instruction)
            made.detail = f"{kind} {order} {api.GetAtomicSyncScopeID(instruction)}"
        return made

    def _call(self, call: Handle, made: Operation) -> Operation:
        target = api.GetCalledValue(call)
        given = self._operands(call, api.GetNumArgOperands(call))
        made.operands = [self._held.get(each, each) for each in given]
        if api.IsAInlineAsm(target):  # an empty one only hides a value, as many remedies do
            made.opcode = ASSEMBLY if llvm.has_instructions(target) else "other"
            return made
        if not api.IsAFunction(target):
            made.opcode = POINTER_CALL
            return made
        made.detail, made.callee = self._callee(target)
        if made.detail.startswith("llvm.memcpy") or _COPY.fullmatch(made.detail):
            self._assign(given[0], made.operands[1])
            return Operation(made.type)
        if _HOUSEKEEPING.fullmatch(made.detail):
            return Operation(made.type)
        is_narrowing = given and _NARROWING.fullmatch(made.callee.name)
        if is_narrowing and _fits_any_format(given[-1], made.detail.endswith(_UNSIGNED)):
            made = Operation(made.type, _EXACT)
        if given[1:] and made.type in ("void", "ptr"):  # as a constructor or an assignment is
            self._assign(given[0], made)
        return made

    def _assign(self, address: Operation, value: Operation) -> None:
        if address.opcode == "alloca":
            self._held[address] = value

    def _operands(self, user: Handle, count: int) -> list[Operation]:
        handles = [api.GetOperand(user, position) for position in range(count)]
        return [self._values.get(each) or self._leaf(each) for each in handles]

    def _leaf(self, value: Handle) -> Operation:
        leaf = Operation(llvm.type_name(api.TypeOf(value)))
        if api.IsAConstant(value):
            leaf.constant = _numbers(value, leaf.type)
        self._values[value] = leaf
        return leaf

    def addressed(self, function: Handle) -> Operation | None:
        """A call of it on unknown operands, if anything takes its address."""
        for use in llvm.chain(api.GetFirstUse(function), api.GetNextUse):
            user = api.GetUser(use)
            is_instruction = api.IsAInstruction(user)
            is_call = is_instruction and _OPCODES.get(api.GetInstructionOpcode(user)) == CALL
            if not is_call or api.GetCalledValue(user) != function:
                symbol, callee = self._callee(function)
                place = self._site(api.InstructionGetDebugLoc(user))[0] if is_instruction else None
                return Operation("", ADDRESS, symbol, [Operation("")], callee=callee, place=place)
        return None

    def _callee(self, function: Handle) -> tuple[str, Callee]:
        if function not in self._callees:
            name = symbol = llvm.symbol(function)
            file = "" if api.IsDeclaration(function) else defined_at(function).file
            if subprogram := api.GetSubprogram(function):
                name = re.sub(r"<(?![<=]).+>$", "", llvm.source_name(subprogram))
            elif symbol.startswith("llvm.amdgcn."):
                name = re.sub(r"^llvm|(\.v\d+[a-z]+\d+)+$", "", symbol).replace(".", "_")
                name = f"__builtin{name}"
            if headers.is_hipfix(file):
                name = f"hipfix::{name}"
            self._callees[function] = symbol, Callee(name, file)
        return self._callees[function]

    def _site(self, location: Handle | None) -> tuple[Place | None, Handle]:
        if location and location not in self._sites:
            file = llvm.file_of(api.DILocationGetScope(location))
            line, column = api.DILocationGetLine(location), api.DILocationGetColumn(location)
            if line and headers.is_users(file):
                self._sites[location] = Place(file, line, max(column, 1)), 0
            else:
                caller = api.DILocationGetInlinedAt(location)
                place, inside = self._site(caller)
                self._sites[location] = place, inside or (headers.is_vendors(file) and caller) or 0
        return self._sites[location]


def _as(read: Operation, value: Operation) -> Operation:
    """The value that was read. A call's result may change its type as a class is passed on."""
    if value.type == read.type:
        return value
    is_a_calls = value.opcode == _EXACT or (value.callee and value.callee.file)
    return replace(value, type=read.type) if is_a_calls else read


def _lanes(kind: str) -> int:
    return int(kind[1:].partition(" ")[0]) if re.match(r"<\d", kind) else 1


def _numbers(constant: Handle, kind: str) -> tuple[float, ...]:
    is_vector = re.match(r"<\d", kind)
    parts = (
        [api.GetAggregateElement(constant, it) for it in range(_lanes(kind))]
        if is_vector
        else [constant]
    )
    numbers: list[float] = []
    for part in parts:
        if part and api.IsAConstantFP(part):
            numbers.append(llvm.real(part))
        elif part and api.IsAConstantInt(part) and "i128" not in kind:
            numbers.append(api.ConstIntGetSExtValue(part))
        else:
            return ()
    return tuple(numbers[:1] if len(set(map(repr, numbers))) == 1 else numbers)


def _fits_any_format(value: Operation, is_unsigned: bool) -> bool:
    """No conversion to half or bf16 rounds such a number."""
    if is_unsigned and (value.opcode == "sext" or min(value.constant, default=0) < 0):
        return False
    if value.opcode in _WIDENINGS:
        return value.operands[0].type in ("i1", "i8")
    return any(
        (math.frexp(each)[0] * 2**_BF16_PRECISION).is_integer()
        and (not each or 2**-14 <= abs(each) < 2**16)
        for each in value.constant[:1]
    )
