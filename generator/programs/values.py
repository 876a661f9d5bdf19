"""Draws the values of a program: operands, constants, operations and idioms.

Each program keeps to a few forms and operations and leaves out most features, so that the rest
meet often. It is steered toward being defined; the runner uses only inputs on which it is.
"""

import functools
import random
from collections.abc import Callable
from contextlib import suppress

from generator.programs import forms
from generator.programs.forms import Form
from generator.programs.notation import BadText, Builder, Reading
from generator.programs.program import LEAVES, OPERANDS, STATEMENTS, Operation, Step
from generator.programs.vocabulary import Vocabulary

_SHIFTS, _DIVISIONS = ("shl", "shr"), ("div", "rem")
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
# Ways to leave a value with so many bits, and zeros or copies of the sign above them.
_NARROWINGS = (
    *["as_U(a) & {mask}"] * 3,
    "as_U(a) >> {rest}",
    "as_S(a) >> {rest}",
    "as_S(as_U(a) << {rest}) >> {rest}",
)


@functools.cache
def weighed_forms(vocabulary: Vocabulary) -> tuple[list[Form], list[float]]:
    """Scalars and the vectors that fill one register have the most instructions of their own."""
    every = [it for it in vocabulary.forms.values() if it.is_available and not it.is_bool]
    scalar, vector = {32: 5.0, 16: 3.0, 64: 2.5}, {4: 2.0, 8: 0.6}
    return every, [
        (scalar.get(it.bits, 1.5) if it.lanes == 1 else vector.get(it.size, 0.15))
        * (0.5 if it.is_signed else 1)
        for it in every
    ]


@functools.cache
def _idioms(vocabulary: Vocabulary, form: Form, of_waves: bool) -> list[str]:
    """Those that the device has for a form, which need a whole wave or else do not."""
    found = []
    for words, section in vocabulary.catalog.idioms.items():
        for text in section.array(words, str) if form.fits(words) else ():
            with suppress(BadText):
                used = [step.operation for step in idiom_steps(vocabulary, form, text)]
                if (
                    all(it.is_available for it in used)
                    and any(it.together for it in used) == of_waves
                ):
                    found.append(text)
    return found


def idiom_steps(vocabulary: Vocabulary, form: Form, text: str) -> list[Step]:
    """With an operand for each name that it leaves free."""
    builder = Builder(vocabulary)

    def free(name: str) -> Step:
        return builder.own("lane", result=_form_of(vocabulary, form, name))

    Reading(builder, free, form).read(text)
    return builder.steps


def _form_of(vocabulary: Vocabulary, form: Form, name: str) -> Form:
    """Of a name that an idiom leaves free: a value is `a`, `p` or `uchar_a`, and a constant `k`."""
    kind = name.rpartition("_")[0]
    relatives = vocabulary.forms | vocabulary.relatives(form)
    if kind and kind not in relatives:
        raise BadText(f"'{name}' names no type")
    return relatives[kind] if kind else vocabulary.bool if name in "pq" else form


class Drawing(Builder):
    def __init__(self, vocabulary: Vocabulary, rng: random.Random) -> None:
        super().__init__(vocabulary)
        self._rng = rng
        self._pool: list[Step] = []  # the values in scope, but for constants
        self._used: set[int] = set()
        self._constants: list[Step] = []
        self._regions: list[str] = []
        self._taken: list[Step] = []  # by the step that is being drawn
        self._operands = 0
        self._forms = self._choose_forms()
        self._chosen: dict[str, bool] = {}
        self._has_branches = self._may(0.22)
        # A branch on a uniform value is selected in another way, so it deserves a good share.
        self._uniform_share = rng.choice((0, 0.4, 1, *(0, 0, 0.4, 0, 1) * (not self._has_branches)))
        self._constant_share = rng.choice((0.1, 0.3, 0.3, 0.5))
        self._idiom_share = rng.choice((0, 0.15, 0.4))
        self._has_loops = self._may(0.1)
        self._has_arrays = self._may(0.07)
        self._has_waves = self._may(0.5 if self._has_loops else 0.08)
        self._length = rng.choice((2, 3, 4, 5, 6, 8, 10, 13, 17, 24))
        self._most_operands = rng.choice((2, 3, 3, 5, 5))
        self._choice_share = rng.choice((0, 0, 0, 0.3))
        # A back end has short instructions for operands that it knows to fit in these widths.
        self._narrow_share = rng.choice((0, 0, 0, 0.8))
        self._narrow_bits = rng.choice((8, 16, 24, 24, 32))
        self._narrowing = rng.choice(_NARROWINGS)
        if self._may(0.22):
            self._keep_to_a_core()

    def add(self, operation: Operation, *arguments: Step, bits: forms.Bits = ()) -> Step:
        step = super().add(operation, *arguments, bits=bits)
        self._used.update(step.of)
        if step.name not in STATEMENTS:
            (self._constants if step.name == "constant" else self._pool).append(step)
        return step

    def _may(self, chance: float) -> bool:
        return self._rng.random() < chance

    def _choose_forms(self) -> list[Form]:
        """Each further one can be converted or cast to the first."""
        every, weights = weighed_forms(self.vocabulary)
        (first,) = self._rng.choices(every, weights)
        near = [
            weight
            * (it.lanes == first.lanes or it.size == first.size or it.element is first.element)
            for it, weight in zip(every, weights, strict=True)
        ]
        return [first, *self._rng.choices(every, near, k=self._rng.choice((0, 1, 1, 2, 3)))]

    def _keep_to_a_core(self) -> None:
        """The operations of the small programs, on a like type and at any length."""
        vocabulary = self.vocabulary
        core = self._rng.choice(list(vocabulary.catalog.cores.values()))
        own = vocabulary.forms[core.get("type", str)]
        is_like = own.is_float == self._forms[0].is_float
        self._forms = [self._forms[0] if is_like and self._may(0.5) else own]
        names = core.array("operations", str)
        self._chosen = {name: name in names for name in vocabulary.named}
        self._constant_share *= "constants" in core
        self._idiom_share = self._choice_share = 0
        self._uniform_share *= self._may(0.4)
        self._has_branches = self._has_loops = self._has_arrays = self._has_waves = False
        self._most_operands = 3
        self._length = self._rng.randrange(4, 13)

    def _focus(self, form: Form | None = None) -> Step:
        """The value to go on from: most often the last that nothing uses yet."""
        values = [it for it in self._pool if not it.form.is_array and form in (None, it.form)]
        values = [it for it in values if it not in self._taken] or values
        loose = [it for it in values if it.id not in self._used]
        if loose and self._may(0.7):
            return loose[-1]
        return values[-1] if self._may(0.3) else self._rng.choice(values)

    def _is_allowed(self, operation: Operation) -> bool:
        return operation.may_stand_in(self._regions, self.vocabulary.platform)

    def _is_chosen(self, operation: Operation) -> bool:
        if operation.name not in self._chosen:
            is_plain = not operation.means and "__builtin_amdgcn" not in operation.call
            chance = 0.4 * self._has_waves if operation.together else 0.4 if is_plain else 0.07
            self._chosen[operation.name] = self._may(chance)
        return self._chosen[operation.name] and self._is_allowed(operation)

    def _operate(self, focus: Step) -> Step:
        named = self.vocabulary.taking[focus.form].values()
        groups = [each for each in named if self._is_chosen(each[0])]
        group = self._rng.choice(groups or [it for it in named if not it[0].together])
        near = [each for each in group if each.result in self._forms]
        operation = self._rng.choice(near or group)
        places = [k for k, it in enumerate(operation.arguments) if it is focus.form]
        free = [k for k in places if k not in operation.constants]
        place = 0 if operation.name in _SHIFTS and self._may(0.8) else self._rng.choice(free)
        return self._apply(operation, {place: focus})

    def _apply(self, operation: Operation, given: dict[int, Step]) -> Step:
        arguments: list[Step] = []
        for place, form in enumerate(operation.arguments):
            self._taken = [*arguments, *given.values()] if self._may(0.95) else []
            is_guarded = place == 1 and not form.is_float
            if place in operation.constants:
                value = self.constant(form, self._rng.choice(operation.constants[place]))
            elif is_guarded and operation.name in _SHIFTS and place not in given and self._may(0.8):
                value = self._constant(form, forms.draw_count)
            else:
                value = self._narrowed(given.get(place) or self._argument(form))
                if is_guarded and operation.name in _SHIFTS:
                    value = self._with(value, f"a & {form.bits - 1}")
                elif is_guarded and operation.name in _DIVISIONS and self._may(0.5):
                    value = self._with(value, self._rng.choice(("a | 1", "(a & m) + 1")))
            arguments.append(value)
        self._taken = []
        return self.add(operation, *arguments)

    def _narrowed(self, value: Step) -> Step:
        """An operand may lose all but the program's own number of bits."""
        rest = value.form.bits - self._narrow_bits
        is_due = value.name in OPERANDS and self._may(self._narrow_share)
        if not (is_due and rest > 0 and value.form.size and value.form.fits("native")):
            return value
        if value.form.is_float and not (value.form.lanes == 1 and self._may(0.3)):
            return value
        narrow = self._narrowing.format(mask=(1 << self._narrow_bits) - 1, rest=rest)
        return self._with(value, f"as_T({narrow})")

    def _with(self, value: Step, text: str) -> Step:
        return self.graft(value.form, text, {"a": value})

    def _constant(
        self, form: Form, draw: Callable[[Form, random.Random], int] = forms.draw_lane
    ) -> Step:
        earlier = [each for each in self._constants if each.form is form]
        if earlier and draw is forms.draw_lane and self._may(0.3):
            return self._rng.choice(earlier)
        count = form.lanes if self._may(0.6) else 1
        return self.constant(form, *(draw(form, self._rng) for _ in range(count)))

    def _operand(self, form: Form) -> Step:
        self._operands += 1
        if not self._may(self._uniform_share):
            return self.own("lane", result=form)
        return self.own("argument" if self._may(0.7) else "uniform", result=form)

    def _argument(self, form: Form) -> Step:
        if not form.is_bool and self._may(self._constant_share):
            return self._constant(form)
        return self._value(form)

    def _value(self, form: Form) -> Step:
        """One that is no constant: in scope already, made from another, or a new operand."""
        is_crowded = self._operands >= self._most_operands
        has_one = any(it.form is form and it not in self._taken for it in self._pool)
        if has_one and (is_crowded or self._may(0.65)):
            return self._focus(form)
        if form.is_bool:
            return self._comparison()
        if is_crowded or (form not in self._forms and self._may(0.6)) or self._may(0.15):
            return self._reshaped(self._focus(), form)
        if form is self.vocabulary.uint and self._may(0.05):
            return self.own("index", result=form)
        return self._operand(form)

    def _comparison(self) -> Step:
        focus = self._focus()
        scalar = self.vocabulary.forms[focus.form.element.name]
        if scalar.is_bool:
            focus, scalar = self._pool[0], self.vocabulary.forms[self._forms[0].element.name]
        focus = self._reshaped(focus, scalar)
        tests = _predicates(self.vocabulary, scalar)
        relations = [it for it in tests if it.name in _RELATIONS]
        first = self._apply(self._rng.choice(relations if self._may(0.7) else tests), {0: focus})
        if not self._may(0.2):
            return first
        # Two tests of one value become a range, a class or a third relation.
        same = self._tested(first) if self._may(0.7) else [focus]
        second = self._apply(self._rng.choice(relations), dict(enumerate(same)))
        text = self._rng.choice(("p | q", "p & q", "p ^ q", "~p & q", "~(p | q)"))
        return self.graft(scalar, text, {"p": first, "q": second})

    def _tested(self, condition: Step) -> list[Step]:
        """The values that a truth was made from."""
        sources = [it for it in self.steps if it.id in condition.of]
        return [
            it for each in sources for it in (self._tested(each) if each.form.is_bool else [each])
        ][:2]

    def _choose(self, condition: Step) -> Step:
        """A select: between values of any form, or with one that the condition has tested."""
        known = {it.id for it in (*self._pool, *self._constants)}
        tested = [it for it in self._tested(condition) if it.id in known]
        given = {0: condition}
        if tested and self._may(0.5):
            given[self._rng.choice((1, 2))] = own = self._rng.choice(tested)
            form = own.form
        else:
            form = self._rng.choice((self._focus().form, self.vocabulary.uint, self._forms[0]))
        select = self.vocabulary.find("select", (condition.form, form, form), form)
        return self._apply(select, given) if select and select.is_available else condition

    def _reshaped(self, value: Step, form: Form) -> Step:
        """By a conversion, a cast of its bits, or a move of lanes."""
        source, vocabulary = value.form, self.vocabulary
        ways: list[Callable[[], Step]] = []
        if (converts := vocabulary.find("convert", (source,), form)) and converts.is_available:
            ways.append(functools.partial(self.add, converts, value))
        if source.size == form.size != 0 and source is not form:
            ways.append(lambda: self.own("bits", value, result=form))
        if source.is_vector and (not ways or form.lanes == 1) and source is not form:
            ways.append(lambda: self._reshaped(self._lane_of(value), form))
        if form.is_vector and (source is form or (source.lanes == 1 and not ways[1:])):
            ways.append(lambda: self._assembled(value, form))
        if not ways:
            return value if source is form else self._operand(form)
        return self._rng.choice(ways)()

    def _index(self, count: int) -> Step:
        uint = self.vocabulary.uint
        if self._may(0.75) or count == 3:
            return self.constant(uint, self._rng.randrange(count))
        return self._with(self._value(uint), f"a & {count - 1}")

    def _lane_of(self, vector: Step) -> Step:
        element = self.vocabulary.forms[vector.form.element.name]
        return self.own("extract", vector, self._index(vector.form.lanes), result=element)

    def _assembled(self, value: Step, form: Form) -> Step:
        """A vector with the value, or some of its lanes, in it."""
        element = self.vocabulary.forms[form.element.name]

        def lane() -> Step:
            return self._lane_of(value) if value.form.is_vector else self._reshaped(value, element)

        if value.form is form and self._may(0.4):
            index = self._index(form.lanes)
            return self.own("insert", value, index, self._argument(element), result=form)
        lanes = [lane()]
        while len(lanes) < form.lanes:
            choice = self._rng.random()
            lanes.append(
                lanes[0] if choice < 0.2 else lane() if choice < 0.5 else self._argument(element)
            )
        self._rng.shuffle(lanes)
        return self.own("make", *lanes, result=form)

    def graft(self, form: Form, text: str, given: dict[str, Step] | None = None) -> Step:
        """Adds the steps of an idiom. `k`, `m` and `n` are a constant, a mask and a count."""

        def free(name: str) -> Step:
            own, letter = _form_of(self.vocabulary, form, name), name.rpartition("_")[2][0]
            if letter == "m":
                length = forms.draw_count(own, self._rng) or own.bits - 1
                if self._narrow_bits < own.bits and self._may(0.3):
                    length = self._narrow_bits
                return self.constant(own, (1 << length) - 1)
            if letter in "kn":
                return self._constant(own, forms.draw_lane if letter == "k" else forms.draw_count)
            is_new = not own.is_bool and (not self._pool or self._may(0.5))
            is_new = is_new or (own.is_bool and not self._pool)
            return (given or {}).get(name) or (self._operand(own) if is_new else self._value(own))

        return Reading(self, free, form).read(text)

    def _idiom(self) -> None:
        """Most are changed in one place, where a matcher may check too little."""
        focus = self._focus()
        form = focus.form if focus.form in self._forms else self._rng.choice(self._forms)
        of_waves = self._has_waves and not self._regions and self._may(0.6)
        form = (
            self.vocabulary.uint if of_waves and not _idioms(self.vocabulary, form, True) else form
        )
        if not (texts := _idioms(self.vocabulary, form, of_waves)):
            self._operate(focus)
            return
        start = len(self.steps)
        self.graft(form, self._rng.choice(texts), {"a": focus} if focus.form is form else {})
        for _ in range(self._rng.choice((0, 0, 1, 1, 1, 2)) if self.steps[start:] else 0):
            self._mutate(self._rng.randrange(start, len(self.steps)), start)

    def _mutate(self, place: int, start: int) -> None:
        step, rng = self.steps[place], self._rng
        form = step.form
        if step.name == "constant" and not self._is_required(step):
            lane = rng.randrange(form.lanes)
            old = step.bits[lane]
            new = rng.choice(
                (
                    old + 1,
                    old - 1,
                    old << 1,
                    old >> 1,
                    old ^ 1 << (form.bits - 1),
                    forms.draw_lane(form, rng),
                )
            )
            bits = [
                new % (1 << form.bits) if k == lane or self._may(0.5) else it
                for k, it in enumerate(step.bits)
            ]
            self.steps[place] = step._replace(bits=tuple(bits))
        elif step.of and step.name in self.vocabulary.named and not step.operation.constants:
            if self._may(0.5):
                self.steps[place] = step._replace(
                    operation=rng.choice(_kin(self.vocabulary, step.operation))
                )
                return
            k = rng.randrange(len(step.of))
            visible = {it.id for it in self._pool}
            others = [
                it.id
                for it in self.steps[max(start - 4, 0) : place]
                if it.form is step.operation.arguments[k]
                and (it.id in visible or it.name == "constant")
            ]
            of = (*step.of[:k], rng.choice(others or step.of[k : k + 1]), *step.of[k + 1 :])
            self.steps[place] = step._replace(of=of)
        elif step.name not in LEAVES:
            self._used.discard(step.id)

    def _is_required(self, constant: Step) -> bool:
        """Whether an index or a builtin's own operand holds it to its value."""
        users = (it for it in self.steps if constant.id in it.of)
        return any(
            it.operation.constants or it.name in ("extract", "insert", "load", "store")
            for it in users
        )


@functools.cache
def _kin(vocabulary: Vocabulary, operation: Operation) -> list[Operation]:
    """The plain operations that could stand in its place."""
    named = vocabulary.taking[operation.arguments[0]].values()
    alike = (
        it
        for each in named
        for it in each
        if (it.arguments, it.result) == (operation.arguments, operation.result)
    )
    return [it for it in alike if not (it.means or it.together or it.constants)] or [operation]


@functools.cache
def _predicates(vocabulary: Vocabulary, scalar: Form) -> list[Operation]:
    """The operations that give a truth from one or two such values."""
    every = (it for each in vocabulary.taking[scalar].values() for it in each)
    return [it for it in every if it.result.is_bool and set(it.arguments) == {scalar}]
