"""Compiles each type and operation of a user's specification alone, before a hunt begins.

Otherwise every program with a user's mistake in it would only be counted as refused.
"""

from collections.abc import Sequence

from common import places
from driver.hunt.trials import Trials
from generator.programs import checks
from generator.programs.program import Operation
from generator.programs.shrink import Case
from generator.table import Table


def require(trials: Trials, files: Sequence[Table]) -> None:
    vocabulary = trials.vocabulary
    tried: list[tuple[Table, str, Operation]] = []
    for file in (each for each in files if each.file.parent != places.ROOT / "matrix"):
        for form in vocabulary.forms.values():
            if form.element.name in file.table("types"):
                table = file.table("types").table(form.element.name)
                tried.append((table, "plain", vocabulary.step("copy", (form,), form)))
        for name in file.table("operations"):
            table = file.table("operations").table(name)
            tried += [(table, "call", each) for each in vocabulary.named[name]]
    tried = [each for each in tried if each[2].is_available]
    outcomes = trials.examine([Case(checks.alone(vocabulary, it)) for *_, it in tried])
    for (table, key, step), outcome in zip(tried, outcomes, strict=True):
        if outcome.status == "refused":
            mend = "mend it" + ", or narrow `on`" * (key == "call")
            raise table.error(key, f"{step} does not compile ({outcome.reason}); {mend}")
