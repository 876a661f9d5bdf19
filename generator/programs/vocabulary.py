"""The forms and operations that programs may use, from the groups and `[operations]` in matrix/.

The steps that only move values or steer, such as `extract` and `if`, are made here.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from string import Template

from generator import operations, references
from generator.catalog import Catalog
from generator.programs.forms import MOST_BYTES, Form
from generator.programs.program import Operation
from generator.table import Table

# A type's group says on which platforms it joins.
GROUPS = {"programs": ("amd", "nvidia"), "amd_programs": ("amd",), "cuda_programs": ("nvidia",)}
_LANES = (1, 2, 3, 4, 8)
_ON_BOOLS = ("and", "or", "xor", "not", "select", "convert", "eq", "neu")
# HIP's header makes the same of these as the builtins do, and programs compile faster without it.
_LIBM = re.compile(r"\b(?:f(abs|max|min)|(fma|sqrt))f?\(")


class Vocabulary:
    """Every operation of every form. Those that this device lacks are not `is_available`."""

    def __init__(self, catalog: Catalog, platform: str, arch: str, wave_size: int) -> None:
        self.catalog, self.platform, self.wave_size = catalog, platform, wave_size
        self._arch = arch.partition(":")[0]
        self.forms = {form.name: form for form in self._forms()}
        self.bool, self.uint = self.forms["bool"], self.forms["uint"]
        self.relatives = functools.cache(self._relatives)
        self.named: dict[str, list[Operation]] = {
            name: list(self._instances(name, table)) for name, table in catalog.operations.items()
        }
        self._exact = {
            (each.name, each.arguments, each.result): each
            for every in self.named.values()
            for each in every
        }
        self._arrays: dict[tuple[Form, int], Form] = {}
        self.fitting = functools.cache(self._fitting)

    def find(self, name: str, arguments: tuple[Form, ...], result: Form) -> Operation | None:
        """Of the specification's operations."""
        return self._exact.get((name, arguments, result))

    def _fitting(
        self, name: str, given: tuple[Form | None, ...], result: Form | None
    ) -> Sequence[Operation]:
        """Those of a name that have these forms, where None stands for any."""
        return [
            each
            for each in self.named[name]
            if len(each.arguments) == len(given)
            and result in (None, each.result)
            and all(form in (None, it) for form, it in zip(given, each.arguments, strict=True))
        ]

    def step(self, name: str, arguments: tuple[Form, ...], result: Form) -> Operation:
        """One of the steps that the specification does not list."""
        if (name, arguments, result) not in self._exact:
            is_available = all(form.is_available for form in (*arguments, result))
            made = Operation(name, arguments, result, is_available=is_available)
            self._exact[name, arguments, result] = made
        return self._exact[name, arguments, result]

    def array(self, element: Form, length: int) -> Form:
        made = Form(element.element, length, element.spelling, True, element.is_available)
        return self._arrays.setdefault((element, length), made)

    def like(self, form: Form, lanes: int) -> Form | None:
        return self.forms.get(form.element.name + f"x{lanes}" * (lanes > 1))

    def _relatives(self, form: Form) -> Mapping[str, Form]:
        """What `T`, `E`, `U`, `S` and `B` stand for: a form, its element, its unsigned and signed
        integers, and what its comparisons give."""
        found = {"T": form, "E": self.forms[form.element.name]}
        for other in self.forms.values():
            if (other.bits, other.lanes) == (form.bits, form.lanes) and other.fits(
                "integer native"
            ):
                found.setdefault("S" if other.is_signed else "U", other)
        if truth := self.bool if form.lanes == 1 else form.is_vector and found.get("S"):
            found["B"] = truth
        return found

    @functools.cached_property
    def taking(self) -> dict[Form, dict[str, list[Operation]]]:
        """The available operations that may take a value of each form, by name."""
        found: dict[Form, dict[str, list[Operation]]] = defaultdict(lambda: defaultdict(list))
        for each in (each for every in self.named.values() for each in every if each.is_available):
            free = (it for k, it in enumerate(each.arguments) if k not in each.constants)
            for form in dict.fromkeys(free):
                found[form][each.name].append(each)
        return found

    def _forms(self) -> Iterator[Form]:
        for element in self.catalog.types.values():
            platforms = {each for group in element.groups for each in GROUPS.get(group, ())}
            for lanes in _LANES if platforms and element.bits <= 64 else ():
                spellings = element.spellings
                spelt = spellings.get(("plain", f"x{lanes}")) or spellings.get(("plain", "xN"))
                if not spelt or lanes * element.bits > 8 * MOST_BYTES:
                    continue
                text = self.catalog.respell(spelt[self.platform], self.platform)
                is_there = self.platform in platforms and self._compiles(text)
                if lanes == 1 or (element.bits % 8 == 0 and not element.shift):
                    yield Form(element, lanes, text.replace("$N", str(lanes)), False, is_there)

    def _compiles(self, text: str) -> bool:
        """nvcc has neither clang's vectors nor its builtins."""
        return self.platform == "amd" or not re.search("ext_vector_type|__builtin_", text)

    def _instances(self, name: str, table: Table) -> Iterator[Operation]:
        table.allow(operations.KEYS)
        rule = {key: table.get(key, str) for key in ("overflow", "rounding") if key in table}
        if "means" not in table:
            rule["reference"] = table.choice("reference", references.read(), name)
        signatures = table.array("signature", str) or [
            _usual_signature(rule.get("reference"), table)
        ]
        for signature in signatures:
            words = signature.replace(",", " ").replace("->", " ").split()
            is_generic = not {*words}.isdisjoint("TEUSB")
            for form in self.forms.values() if is_generic else [self.uint]:
                if is_generic and not _suits(form, table, rule.get("reference")):
                    continue
                named = self.forms | self.relatives(form)
                for word in words:
                    if word not in "TEUSBR":
                        table.check_choice("signature", word, named, "type")
                for target in self._targets(form) if "R" in words else [form]:
                    if (forms := [(named | {"R": target}).get(it) for it in words]) and all(forms):
                        yield from self._instance(name, table, rule, form, [*filter(None, forms)])

    def _targets(self, form: Form) -> list[Form]:
        """Of a conversion."""
        alike = (it for it in self.forms.values() if it.lanes == form.lanes and it is not form)
        return [it for it in alike if it.is_vector == form.is_vector]

    def _instance(
        self, name: str, table: Table, rule: dict[str, str], form: Form, forms: Sequence[Form]
    ) -> Iterator[Operation]:
        *arguments, result = forms
        reference = rule.get("reference", "")
        types = form.element.name + f".to.{result.element.name}" * (reference == "convert")
        keys = [key for key in ("call", "nvidia") if key == "call" or key in table]
        types += f"/x{form.lanes}"
        calls = [operations.call_of(table, types, not form.is_float, key) for key in keys]
        if not any(calls):
            return
        call = calls[-1] if self.platform == "nvidia" else calls[0]
        if reference == "convert":
            rule = {"rounding": "rn" if result.is_float else "rz"} | rule
        elif reference:
            rule = {"overflow": result.element.words.get("overflow", "default")} | rule
        if reference in references.of_kinds("predicate") and result.is_vector:
            rule, call = rule | {"truth": "mask"}, f"__builtin_convertvector({call}, $R)"
        elif reference == "select" and result.is_vector:
            call = f"{call}".replace("$a", "($a != 0)")
        words = {"n": "2" * (form.lanes > 1), "BITS": form.bits, "WAVE": self.wave_size}
        call = self.catalog.respell(Template(call or "").safe_substitute(words), self.platform)
        has_class = any(each.is_class for each in forms)
        archs = table.array("archs", str) or ["*"]
        constants = table.table("constants")
        constants.allow("abcd"[: len(arguments)])
        yield Operation(
            name,
            tuple(arguments),
            result,
            _LIBM.sub(r"__builtin_elementwise_\1\2(", call) if self.platform == "amd" else call,
            rule if reference else {},
            table.get("means", str, ""),
            {"abcd".index(it): constants.array(it, int) for it in constants},
            table.choice("together", ("", "all", "active"), ""),
            is_available=bool(call)
            and all(each.is_available for each in forms)
            and self._compiles(call)
            and not (has_class and re.search(r"__builtin_|\bfm(ax|in)", call))
            and any(fnmatchcase(self._arch, glob) for glob in archs),
        )


def _usual_signature(reference: str | None, table: Table) -> str:
    if reference is None:
        raise table.error("signature", "missing; an operation with `means` needs one")
    if reference in ("convert", "select"):
        return "T -> R" if reference == "convert" else "B, T, T -> T"
    result = "B" if reference in references.of_kinds("predicate") else "T"
    return f"{', '.join('T' * references.read()[reference].operands)} -> {result}"


def _suits(form: Form, table: Table, reference: str | None) -> bool:
    """By the operation's `on`, or else by what its reference takes."""
    if "on" in table or reference is None:
        words = table.get("on", str, "")
        return form.fits(words) and (not form.is_bool or "bool" in words)
    if form.is_bool:
        return reference in _ON_BOOLS
    kinds = {"floating", "extremum"} if form.is_float else {"integer", "bitwise"}
    return not {*kinds, "predicate", "transfer", "composing"}.isdisjoint(
        references.read()[reference].kinds
    )
