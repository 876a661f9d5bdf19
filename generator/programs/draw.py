"""Draws a program from a seed: its length, its branches, loops and arrays, and what it stores."""

import random
from collections.abc import Sequence

from generator.programs.forms import Form
from generator.programs.notation import ARRAYS
from generator.programs.program import LEAVES, Operation, Program, Step, pruned
from generator.programs.values import Drawing, weighed_forms
from generator.programs.vocabulary import Vocabulary

_MOST_OUTS = 3


def drawn(vocabulary: Vocabulary, seed: int, index: int) -> Program:
    return _Drawing(vocabulary, random.Random(f"{seed}/{index}")).program()


class _Drawing(Drawing):
    def program(self) -> Program:
        self._operand(self._forms[0])
        while sum(step.name not in LEAVES for step in self.steps) < self._length:
            self._grow()
        loose = [it for it in self._pool if it.id not in self._used and it.name not in LEAVES]
        loose = [it for it in loose if not it.form.is_array] or [self._pool[-1]]
        for value in loose[-_MOST_OUTS:]:
            self.own("out", self._load(value) if value.form.is_array else value)
        is_amd = self.vocabulary.platform == "amd"
        level = "-O0" if self._may(0.15) else "-O3"
        return Program(pruned(self.steps), level, contracts=not is_amd or self._may(0.4))

    def _grow(self) -> None:
        is_outermost = not self._regions
        if self._has_loops and is_outermost and self._may(0.3):
            self._loop()
        elif self._has_branches and self._regions.count("if") < 2 and self._may(0.2):
            self._branch()
        elif self._has_arrays and self._may(0.3):
            self._use_an_array()
        elif self._has_waves and self._may(0.35) and self._is_allowed(vote := self._vote()):
            self._apply(vote, {})
        elif self._may(self._choice_share):
            self._choose(self._comparison())
        elif self._may(self._idiom_share):
            self._idiom()
        elif self._may(0.2 * (len(self._forms) > 1 or self._forms[0].is_vector)):
            self._reshaped(self._focus(), self._rng.choice(self._forms))
        else:
            self._operate(self._focus())

    def _branch(self) -> None:
        condition = self._value(self.vocabulary.bool)
        if self._may(0.3):  # one comparison then serves two masters
            self.own("out", self._choose(condition))
        start = len(self.steps)
        self.own("if", condition)
        if has_then := self._may(0.65):
            self._body("if", start)
        if not has_then or self._may(0.35):
            self.own("else")
            self._body("if", start)
        self.own("end")

    def _loop(self) -> None:
        """Work-items leave after up to four turns. The count grows by a constant or an operand."""
        uint = self.vocabulary.uint
        limit = self._with(
            self._value(uint) if self._may(0.5) else self.own("lane", result=uint), "a & 3"
        )
        stride = self.constant(uint, 1)
        if self._may(0.4):
            stride = self._with(self.own("argument", result=uint), "(a & 1) + 1")
        turn = self.own("copy", self.constant(uint, 0))
        start = len(self.steps)
        self.own("do")
        self._regions.append("do")
        outer = len(self._pool)
        self.own("set", turn, self.graft(uint, "a + b", {"a": turn, "b": stride}))
        self._used.discard(self._pool[-1].id)
        # What is the same in all lanes inside the loop differs among them after it.
        if has_votes := self._has_waves and self._is_allowed(self._vote()) and self._may(0.4):
            is_due = self.graft(uint, self._rng.choice(("a < n & 3", "a & 1 == 0")), {"a": turn})
            self.add(self._vote(), is_due)
        self._regions.pop()
        escaped = self._body("do", start, outer, closes=False)
        self.own("while", self.graft(uint, "a < b", {"a": turn, "b": limit}))
        self._pool[outer:] = escaped
        if has_votes:
            self.add(self._vote(), self._value(self.vocabulary.bool))

    def _vote(self) -> Operation:
        return self.vocabulary.named[self._rng.choice(("any", "all", "ballot"))][0]

    def _body(
        self, kind: str, start: int, outer: int | None = None, *, closes: bool = True
    ) -> list[Step]:
        """Some steps, whose last values are stored or are kept in variables from before `start`."""
        outer = len(self._pool) if outer is None else outer
        self._regions.append(kind)
        for _ in range(self._rng.choice((0, 1, 1, 2, 3))):
            self._grow()
        escaped = []
        for _ in range(self._rng.choice((1, 1, 2))):
            value = self._focus()
            targets = [it for it in self._pool[:outer] if it.form is value.form and it is not value]
            if kind == "if" and self._may(0.45):
                self.own("out", value if self._may(0.7) else self._constant(value.form))
            elif targets and self._may(0.5):
                self._used.discard(self.own("set", self._rng.choice(targets), value).of[0])
            elif self._regions[1:] == []:
                variable = self.own("copy", self._constant(value.form))
                self.steps.insert(start, self.steps.pop())
                self.own("set", variable, value)
                self._used.discard(variable.id)
                escaped.append(self._pool.pop())
        self._regions.pop()
        escaped += [it for it in self._pool[outer:] if it.name in LEAVES]
        if closes:
            self._pool[outer:] = escaped
        return escaped

    def _use_an_array(self) -> None:
        arrays = [it for it in self._pool if it.form.is_array]
        if not arrays:
            scalars = [it for it in self._forms if it.lanes == 1 and not it.is_class]
            element = self._rng.choice(scalars or [self.vocabulary.uint])
            length = 8 if element.bits < 64 and self._may(0.4) else 4
            values = [self._argument(element) for _ in range(length)]
            array = self.vocabulary.array(element, length)
            arrays = [self.own(self._rng.choice(ARRAYS), *values, result=array)]
        for _ in range(self._rng.randrange(3)):
            part = self._part(arrays[-1].form)
            index = self._dynamic_index(arrays[-1].form.size // part.size)
            self.own("store", arrays[-1], index, self._argument(part))
        self._load(arrays[-1])

    def _part(self, array: Form) -> Form:
        parts = [
            it
            for it in weighed_forms(self.vocabulary)[0]
            if 0 < it.size < array.size and not it.is_class
        ]
        near: Sequence[Form] = [
            it for it in parts if it in self._forms or it.fits("unsigned scalar")
        ]
        return (
            self._rng.choice(near) if self._may(0.5) else self.vocabulary.forms[array.element.name]
        )

    def _dynamic_index(self, count: int) -> Step:
        if self._may(0.5):
            return self._index(count)
        return self._with(self._value(self.vocabulary.uint), f"a & {count - 1}")

    def _load(self, array: Step) -> Step:
        part = self._part(array.form)
        return self.own(
            "load", array, self._dynamic_index(array.form.size // part.size), result=part
        )
