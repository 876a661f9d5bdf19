"""The part of LLVM's C interface that `scan` uses: it reads bitcode, runs passes and walks the IR.

Values, types and blocks are LLVM's own pointers, held as integers.
"""

import ctypes
import functools
import os
from collections.abc import Callable, Collection, Iterator
from typing import Any

from driver.setup import conda, system

Handle = int

_EXTERNAL, _INTERNAL = 0, 8  # LLVMLinkage
_KERNEL = 91  # LLVMAMDGPUKERNELCallConv
_OF_FUNCTION = 0xFFFFFFFF  # LLVMAttributeFunctionIndex
_NAME_OF_SUBPROGRAM = 2  # among the operands of a DISubprogram

# Each function's result and then its parameters: a pointer, string, int, long, double or nothing.
_KINDS = {
    "p": ctypes.c_void_p,
    "s": ctypes.c_char_p,
    "i": ctypes.c_uint,
    "l": ctypes.c_longlong,
    "d": ctypes.c_double,
    "-": None,
}
_PROTOTYPES = {
    "p": "GetGlobalContext CreatePassBuilderOptions",
    "pp": """CloneModule GetFirstFunction GetNextFunction GetFirstBasicBlock GetNextBasicBlock
        GetFirstInstruction GetNextInstruction GetFirstUse GetNextUse GetUser GetCalledValue TypeOf
        IsAFunction IsAInlineAsm IsAConstantInt IsAConstantFP IsAConstant IsAInstruction IsAArgument
        GetSubprogram InstructionGetDebugLoc DILocationGetScope DILocationGetInlinedAt
        DIScopeGetFile WriteBitcodeToMemoryBuffer GetBufferStart""",
    "ip": """GetInstructionOpcode GetNumOperands GetNumArgOperands GetICmpPredicate GetVolatile
        GetFCmpPredicate GetAtomicRMWBinOp GetOrdering GetCmpXchgSuccessOrdering GetVectorSize
        GetAtomicSyncScopeID GetLinkage GetFunctionCallConv IsDeclaration DILocationGetLine
        DILocationGetColumn DISubprogramGetLine GetMDNodeNumOperands GetNumSuccessors""",
    "-p": "DisposeModule DisposeMemoryBuffer",
    "sp": "PrintTypeToString GetErrorMessage",
    "lp": "ConstIntGetSExtValue GetBufferSize",
    "ppi": "GetOperand GetAggregateElement GetSuccessor",
    "spp": """GetValueName2 DIFileGetFilename DIFileGetDirectory GetMDString
        GetInlineAsmAsmString""",
    "dpp": "ConstRealGetDouble",
    "ppp": "MetadataAsValue",
    "-pp": "GetMDNodeOperands SetComdat",
    "-pi": "SetLinkage SetVisibility",
    "isl": "GetEnumAttributeKindForName",
    "ppil": "CreateEnumAttribute",
    "-pip": "AddAttributeAtIndex",
    "-pii": "RemoveEnumAttributeAtIndex",
    "-pisi": "RemoveStringAttributeAtIndex",
    "pslsi": "CreateMemoryBufferWithMemoryRange",
    "ippp": "ParseBitcodeInContext2",
    "ppspp": "RunPasses",
}


class _Interface:
    """`api.GetOperand` is `LLVMGetOperand`."""

    def __getattr__(self, name: str) -> Any:
        kinds = next(kinds for kinds, names in _PROTOTYPES.items() if name in names.split())
        function = getattr(_library(), f"LLVM{name}")
        function.restype, *function.argtypes = (_KINDS[kind] for kind in kinds)
        setattr(self, name, function)
        return function


api = _Interface()
_UNREAD = ctypes.byref(ctypes.c_size_t())  # for a length that the caller has no use for


@functools.cache
def _library() -> ctypes.CDLL:
    """The one that clang itself runs on."""
    name = f"libLLVM.so.{system.HOST_LLVM}.1"
    clang = system.clang_packages(system.HOST_LLVM)[0]
    return ctypes.CDLL(str(conda.prefix(clang.kit) / "lib" / name) if clang.from_conda else name)


class Module:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def __del__(self) -> None:
        api.DisposeModule(self._handle)

    @staticmethod
    def read(bitcode: bytes) -> "Module":
        buffer = api.CreateMemoryBufferWithMemoryRange(bitcode, len(bitcode), b"bitcode", 0)
        handle = ctypes.c_void_p()
        api.ParseBitcodeInContext2(api.GetGlobalContext(), buffer, ctypes.byref(handle))
        api.DisposeMemoryBuffer(buffer)
        assert handle.value
        return Module(handle.value)

    def copy(self) -> "Module":
        return Module(api.CloneModule(self._handle))

    def bitcode(self) -> bytes:
        buffer = api.WriteBitcodeToMemoryBuffer(self._handle)
        written = ctypes.string_at(api.GetBufferStart(buffer), api.GetBufferSize(buffer))
        api.DisposeMemoryBuffer(buffer)
        return written

    def functions(self) -> list[Handle]:
        """Those that it defines."""
        every = chain(api.GetFirstFunction(self._handle), api.GetNextFunction)
        return [function for function in every if not api.IsDeclaration(function)]

    def run(self, passes: str) -> None:
        if error := api.RunPasses(self._handle, passes.encode(), None, _pass_options()):
            raise ValueError(api.GetErrorMessage(error).decode())

    def keep_reachable(self, roots: Collection[Handle]) -> None:
        for function in self.functions():
            api.SetComdat(function, None)
            api.SetVisibility(function, 0)
            api.SetLinkage(function, _EXTERNAL if function in roots else _INTERNAL)
        self.run("globaldce")

    def inline_only(self, is_inlined: Callable[[Handle], bool]) -> None:
        """Marks those for `always-inline`. No pass may then fold what only one target has."""
        always = api.CreateEnumAttribute(api.GetGlobalContext(), _attribute("alwaysinline"), 0)
        for function in self.functions():
            for name in ("alwaysinline", "noinline", "optnone"):
                api.RemoveEnumAttributeAtIndex(function, _OF_FUNCTION, _attribute(name))
            for key in (b"target-cpu", b"target-features"):
                api.RemoveStringAttributeAtIndex(function, _OF_FUNCTION, key, len(key))
            if is_inlined(function) and not is_kernel(function):
                api.AddAttributeAtIndex(function, _OF_FUNCTION, always)


def chain(first: Handle | None, following: Callable[[Handle], Handle | None]) -> Iterator[Handle]:
    while first:
        yield first
        first = following(first)


def symbol(value: Handle) -> str:
    return os.fsdecode(api.GetValueName2(value, _UNREAD))


def is_kernel(function: Handle) -> bool:
    return bool(api.GetFunctionCallConv(function) == _KERNEL)


def is_exported(function: Handle) -> bool:
    return bool(api.GetLinkage(function) == _EXTERNAL)


def has_instructions(assembly: Handle) -> bool:
    return bool(api.GetInlineAsmAsmString(assembly, _UNREAD))


def source_name(subprogram: Handle) -> str:
    """A function's name as its source has it, with any template arguments."""
    node = api.MetadataAsValue(api.GetGlobalContext(), subprogram)
    operands = (ctypes.c_void_p * api.GetMDNodeNumOperands(node))()
    api.GetMDNodeOperands(node, operands)
    name = operands[_NAME_OF_SUBPROGRAM]
    return os.fsdecode(api.GetMDString(name, _UNREAD)) if name else ""


def file_of(scope: Handle) -> str:
    return _path(api.DIScopeGetFile(scope))


def real(constant: Handle) -> float:
    return float(api.ConstRealGetDouble(constant, _UNREAD))


# Types and files live as long as the context, which is never disposed of.
@functools.cache
def type_name(kind: Handle) -> str:
    return os.fsdecode(api.PrintTypeToString(kind))


@functools.cache
def _path(file: Handle) -> str:
    parts = api.DIFileGetDirectory(file, _UNREAD), api.DIFileGetFilename(file, _UNREAD)
    return os.path.abspath(os.path.join(*(os.fsdecode(part or b"") for part in parts)))


@functools.cache
def _attribute(name: str) -> int:
    return int(api.GetEnumAttributeKindForName(name.encode(), len(name)))


@functools.cache
def _pass_options() -> Handle:
    return int(api.CreatePassBuilderOptions())
