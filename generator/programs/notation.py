"""Reads and writes programs as text, which has Python's syntax. docs/hunt.md describes it.

Kept programs, idioms and the meanings of operations are all written in it.
"""

import ast
import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from generator.programs.forms import Bits, Form
from generator.programs.program import OPERANDS, Operation, Program, Step, is_well_formed, pruned
from generator.programs.vocabulary import Vocabulary

_OPERATORS: dict[type, tuple[str, str]] = {
    **{ast.Add: ("add", "+"), ast.Sub: ("sub", "-"), ast.Mult: ("mul", "*")},
    **{ast.Div: ("div", "/"), ast.Mod: ("rem", "%"), ast.BitXor: ("xor", "^")},
    **{ast.BitAnd: ("and", "&"), ast.BitOr: ("or", "|")},
    **{ast.LShift: ("shl", "<<"), ast.RShift: ("shr", ">>")},
    **{ast.USub: ("neg", "-"), ast.Invert: ("not", "~")},
    **{ast.Eq: ("eq", "=="), ast.NotEq: ("ne", "!="), ast.Lt: ("lt", "<")},
    **{ast.LtE: ("le", "<="), ast.Gt: ("gt", ">"), ast.GtE: ("ge", ">=")},
}
_SYMBOLS = dict(_OPERATORS.values())
ARRAYS = ("private", "shared")

# A step, or a literal that has no form yet.
_Term = Step | float


class BadText(Exception):
    """The text is no program, or has a step that these forms lack."""


class Builder:
    """Collects steps, and gives each a new id."""

    def __init__(self, vocabulary: Vocabulary, first_id: int = 0) -> None:
        self.vocabulary = vocabulary
        self.steps: list[Step] = []
        self._next_id = first_id

    def add(self, operation: Operation, *arguments: Step, bits: Bits = ()) -> Step:
        self.steps.append(Step(self._next_id, operation, tuple(it.id for it in arguments), bits))
        self._next_id += 1
        return self.steps[-1]

    def own(self, name: str, *arguments: Step, result: Form | None = None, bits: Bits = ()) -> Step:
        """Adds one of the steps that the specification does not list."""
        forms = tuple(each.form for each in arguments)
        result = result or (forms[-1] if forms else self.vocabulary.bool)
        return self.add(self.vocabulary.step(name, forms, result), *arguments, bits=bits)

    def constant(self, form: Form, *lanes: int) -> Step:
        return self.own("constant", result=form, bits=lanes * (form.lanes // len(lanes)))


@functools.cache
def _parsed(text: str) -> list[ast.stmt]:
    try:
        return ast.parse(text.strip()).body
    except (SyntaxError, ValueError, RecursionError) as error:
        raise BadText(str(error)) from None


class Reading:
    """Adds a text's steps to a builder. `free` gives the value of a name that it does not define.

    `form` is what `T` stands for. The values of the `hidden` names pass through `opaque`.
    """

    def __init__(
        self,
        builder: Builder,
        free: Callable[[str], Step | None] = lambda _: None,
        form: Form | None = None,
        hidden: Collection[str] = (),
    ) -> None:
        self._builder, self._vocabulary, self._free = builder, builder.vocabulary, free
        self._form, self._hidden = form, hidden
        self._forms = self._vocabulary.forms | (self._vocabulary.relatives(form) if form else {})
        self._values: dict[str, Step] = {}

    def read(self, text: str) -> Step:
        """Gives the value of its last line."""
        if not (lines := _parsed(text)):
            raise BadText("it has no step")
        return [self._line(line) for line in lines][-1]

    def _line(self, line: ast.stmt) -> Step:
        own = self._builder.own
        match line:
            case ast.Expr(value):
                return self._step(self._term(value))
            case ast.Assign([ast.Name(name)], value) if name in self._values:
                target = self._values[name]
                return own("set", target, self._step(self._term(value), target.form))
            case ast.Assign([ast.Name(name)], value):
                step = self._step(self._term(value))
                self._values[name] = self._apply("opaque", [step]) if name in self._hidden else step
                return self._values[name]
            case ast.If(test, body, otherwise):
                own("if", self._step(self._term(test), self._vocabulary.bool))
                self._region(body)
                if otherwise:
                    own("else")
                    self._region(otherwise)
                return own("end")
            case ast.While(ast.Constant(True), [*_, ast.Expr(ast.Call(ast.Name("again_if")))]):
                own("do")
                self._region(line.body)
                return self._builder.steps[-1]
        raise BadText(f"'{ast.unparse(line).splitlines()[0]}' is no step")

    def _region(self, lines: Sequence[ast.stmt]) -> None:
        outer = dict(self._values)
        for line in lines:
            if not isinstance(line, ast.Pass):
                self._line(line)
        self._values = outer

    def _term(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(int(number) | float(number)):
                return number
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return -number
            case ast.Name("BITS") if self._form:
                return self._form.bits
            case ast.Name("WAVE"):
                return self._vocabulary.wave_size
            case ast.Name("inf" | "nan" as word):
                return float(word)
            case ast.Name(name) if found := self._values.get(name) or self._free(name):
                return self._values.setdefault(name, found)
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return self._apply(_OPERATORS[type(operator)][0], [self._term(operand)])
            case ast.BinOp(left, binary, right) | ast.Compare(left, [binary], [right]) if (
                type(binary) in _OPERATORS
            ):
                terms = [self._term(left), self._term(right)]
                return self._apply(_OPERATORS[type(binary)][0], terms)
            case ast.Subscript(vector, index):
                return self._own("extract", [self._term(vector), self._term(index)])
            case ast.Call(ast.Name(name), [ast.Name(word), *rest], []) if word in self._forms:
                return self._own(name, list(map(self._term, rest)), self._forms[word])
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, list(map(self._term, arguments)))
        raise BadText(f"'{ast.unparse(node)}' is no value")

    def _step(self, term: _Term, form: Form | None = None) -> Step:
        if isinstance(term, Step):
            return term
        if not (form := form or self._form):
            raise BadText(f"the type of {term} is open; write it as uint({term})")
        return self._builder.constant(form, form.encoded(term))

    def _call(self, name: str, terms: list[_Term]) -> Step:
        literals = [term for term in terms if not isinstance(term, Step)]
        if not (form := self._forms.get(name.removeprefix("as_"))):
            is_listed = name in self._vocabulary.named
            return self._apply(name, terms) if is_listed else self._own(name, terms)
        if len(literals) == len(terms) in (1, form.lanes):
            is_cast = name.startswith("as_")
            bits = (int(it) % (1 << form.bits) if is_cast else form.encoded(it) for it in literals)
            return self._builder.constant(form, *bits)
        if len(terms) == 1 and (source := self._step(terms[0])).form is form:
            return source
        if name.startswith("as_") or len(terms) != 1:
            return self._own("bits" if name.startswith("as_") else "make", terms, form)
        return self._apply("convert", terms, form)

    def _apply(self, name: str, terms: list[_Term], result: Form | None = None) -> Step:
        given = tuple(term.form if isinstance(term, Step) else None for term in terms)
        fitting = self._vocabulary.fitting(name, given, result)
        if len(fitting) > 1:
            fitting = [each for each in fitting if each.result is self._form]
        if len(fitting) != 1:
            forms = ", ".join(form.name if form else "a literal" for form in given)
            raise BadText(f"no one '{name}' takes {forms}")
        return self._builder.add(fitting[0], *map(self._step, terms, fitting[0].arguments))

    def _own(self, name: str, terms: list[_Term], form: Form | None = None) -> Step:
        """`form` is the result's, where the text names it."""
        vocabulary, add = self._vocabulary, self._builder.own
        first = terms[0].form if terms and isinstance(terms[0], Step) else None
        element = vocabulary.forms[first.element.name] if first else None
        match name, terms:
            case ("lane" | "argument" | "uniform", []) if form:
                return add(name, result=form)
            case "index", []:
                return add(name, result=vocabulary.uint)
            case ("copy" | "out", [value]):
                return add(name, self._step(value))
            case "again_if", [value] if first is vocabulary.bool:
                return add("while", self._step(value))
            case "bits", [value] if form and first and form.size == first.size != 0:
                step = self._step(value)
                return step if form is first else add(name, step, result=form)
            case "make", _ if form and form.is_vector and len(terms) == form.lanes:
                lanes = [self._step(it, vocabulary.forms[form.element.name]) for it in terms]
                if all(it.form.name == form.element.name for it in lanes):
                    return add(name, *lanes, result=form)
            case ("private" | "shared", _) if len(terms) in (4, 8):
                typed = next((it.form for it in terms if isinstance(it, Step)), None)
                lanes = [self._step(it, typed) for it in terms]
                if all(it.form is lanes[0].form and it.form.lanes == 1 for it in lanes):
                    return add(name, *lanes, result=vocabulary.array(lanes[0].form, len(lanes)))
            case ("extract" | "load" | "insert" | "store", [whole, index, *values]) if first:
                writes, in_array = name in ("insert", "store"), name in ("load", "store")
                steps = [self._step(whole), self._step(index, vocabulary.uint)]
                steps += [self._step(it, element) for it in values]
                is_whole = first.is_array if in_array else first.is_vector
                if is_whole and steps[1].form is vocabulary.uint and len(values) == writes:
                    result = first if name == "insert" else None if writes else form or element
                    return add(name, *steps, result=result)
        raise BadText(f"no '{name}' takes these {len(terms)} arguments")


def read(vocabulary: Vocabulary, text: str, hidden: Collection[str] = ()) -> Program:
    builder = Builder(vocabulary)
    Reading(builder, hidden=hidden).read(text)
    if not is_well_formed(steps := pruned(builder.steps)):
        raise BadText("it needs an `out`, and each value must be of the kind that its step takes")
    return Program(steps)


def literal(form: Form, bits: int) -> str | None:
    """One lane, as both Python and C++ read it."""
    if (number := form.number(bits)) is None:
        return None
    return f"{'-' * (number < 0)}0x{abs(number):X}" if _is_a_mask(number) else repr(number)


def _is_a_mask(number: float) -> bool:
    return isinstance(number, int) and abs(number) > 99


def text(program: Program) -> str:
    """A line for each step, which `Reading` takes back."""
    operands = (it for it in program.steps if it.name in OPERANDS)
    lines = [f"{program.names[it.id]} = {it.name}({it.form.name})" for it in operands]
    for depth, step in program.nested():
        if step.name in ("else", "end") and lines[-1].endswith(":"):
            lines[-1] += " pass"
        if step.name != "end":
            indent = "    " * (depth + (step.name == "while"))
            lines.append(indent + _line(program, step))
    return "\n".join(lines) + "\n"


def _line(program: Program, step: Step) -> str:
    sources = [program.by_id[each] for each in step.of]
    typed = {each.form for each in sources if each.name != "constant"}
    plain = [each.form in typed for each in sources]
    if step.name in ("extract", "insert", "load", "store"):
        # A bare literal is read as an index, or else as an element.
        plain[1:] = [True, *(it.form.name == sources[0].form.element.name for it in sources[2:])]
    words = [_value(program, *each) for each in zip(sources, plain, strict=True)]
    every, form = ", ".join(words), step.form.name
    statements: Mapping[str, str] = {
        **{"if": f"if {every}:", "else": "else:", "do": "while True:"},
        **{"while": f"again_if({every})", "set": " = ".join(words)},
        **{name: f"{name}({every})" for name in ("out", "store")},
    }
    if step.name in statements:
        return statements[step.name]
    if step.name in _SYMBOLS:
        symbol = _SYMBOLS[step.name]
        value = f" {symbol} ".join(words) if words[1:] else symbol + every
    elif step.name == "extract":
        value = f"{words[0]}[{words[1]}]"
    else:
        openings = {"convert": f"{form}(", "make": f"{form}(", "bits": f"as_{form}("}
        openings["load"] = f"load({form}, "
        value = f"{openings.get(step.name, f'{step.name}(')}{every})"
    return f"{program.names[step.id]} = {value}"


def _value(program: Program, step: Step, is_form_plain: bool) -> str:
    if step.name != "constant":
        return program.names[step.id]
    lanes = step.bits[:1] if len(set(step.bits)) == 1 else step.bits
    literals = [literal(step.form, bits) for bits in lanes]
    if not all(literals):
        return f"as_{step.form.name}({', '.join(f'0x{bits:X}' for bits in lanes)})"
    joined = ", ".join(map(str, literals))
    return joined if is_form_plain and len(lanes) == 1 else f"{step.form.name}({joined})"
