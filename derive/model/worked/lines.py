"""The order in which the moves are tried, and the check of each line that they suggest."""

from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from derive.errors import InputError
from derive.model.exhibits import Prose
from derive.model.names import Namespace
from derive.model.unfolding import Unfolding
from derive.model.worked import binders, calculus
from derive.model.worked.mean_rules import operators_in
from derive.model.worked.means import Moments
from derive.model.worked.moves import MAX_SECONDS, Suggestion
from derive.notation import plain, to_sympy, tree
from derive.notation.editing import replace_parts
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, budget, verify
from derive.proof.decide import guarded

MAX_LINES = 7
MAX_CHARACTERS = 400

_DEFINITION = ("by definition",)
_PREPARATIONS = {("take out constants",), ("collect powers",), _DEFINITION, ("from above",)}


class WorkedLine(NamedTuple):
    """A line, and the proof that it equals the one before."""

    line: Node
    reason: Prose
    verdict: Verdict


@dataclass
class Calculation:
    """From `start` to `result`, which `leap` proves equal.

    `earlier` are the first lines of the model's results. No new variable has a `taken` name.
    """

    model: Namespace
    start: Node
    result: Node
    leap: Verdict
    facts: Assumptions
    earlier: Collection[Node]
    taken: Collection[str]

    def __post_init__(self) -> None:
        self.moments = Moments(self.model, self.facts, self.earlier)
        self.checked = cache(self._checked)
        self.written_out: Node | None = None  # a line that `leap` itself is about

    def lines(self) -> list[WorkedLine]:
        """The proved lines between the two. Before a leap, only a definition is of help."""
        lines: list[WorkedLine] = []
        with budget.collecting_notes():
            guarded(lines.extend, islice(self.proved(), MAX_LINES))  # SymPy may fail midway
        if all(line.reason in _PREPARATIONS for line in lines):
            return [
                line
                for line in lines[:1]
                if line.reason == _DEFINITION and any(binders.outermost_binders(line.line))
            ]
        return lines

    def proved(self) -> Iterator[WorkedLine]:
        """Each line is proved equal to the result, and so to the line before."""
        last, before = self.start, self.leap
        passed_over: list[Prose] = []
        for line, reason in self.suggested():
            if plain(line) == plain(last):
                continue
            verdict = self.leap if line is self.written_out else self.checked(line)
            is_too_long = len(plain(line)) > MAX_CHARACTERS
            if verdict.status == "refuted" or (is_too_long and reason == _DEFINITION):
                return
            passed_over += [] if reason in passed_over else [reason]
            if self.is_good(verdict):
                reason = tuple(x for words in passed_over for x in ("; ", *words))[1:]
                yield WorkedLine(
                    line, reason, replace(Verdict.combine([before, verdict]), steps=())
                )
                last, before, passed_over = line, verdict, []

    def holds(self, line: Node) -> bool:
        return self.is_good(self.checked(line))

    def is_good(self, verdict: Verdict) -> bool:
        """Proved, with no condition that the result does not need."""
        return verdict.status == "proved" and {*verdict.conditions} <= {*self.leap.conditions}

    def suggested(self) -> Iterator[Suggestion]:
        """Names are written out, then derivatives and limits taken, then means, then integrals."""
        model, facts = self.model, self.facts
        known = {
            x: model.definition(x.text) for x in tree.walk(self.start) if isinstance(x, tree.Name)
        }
        results: dict[Node, Node] = {x: y.body for x, y in known.items() if y and y.result}
        line = opened = Unfolding(model).names(replace_parts(self.start, results), facts, deep=True)
        if line != self.start and any(binders.outermost_binders(line)):
            yield line, ("from above",) if results else _DEFINITION
        line = yield from _from(line, calculus.suggested(line, facts))
        line = yield from _from(line, self.moments.suggested(line, self.holds, line is not opened))
        if operators_in(line):
            is_untouched, line = line is opened and not results, Unfolding(model).whole(line, facts)
            self.written_out = line if is_untouched else None
            yield line, _DEFINITION
        yield from binders.suggested(line, self.supported(line), self.taken)

    def supported(self, line: Node) -> Assumptions:
        return self.model.space.supported(self.facts, to_sympy(line))

    def _checked(self, line: Node) -> Verdict:
        if len(plain(line)) <= MAX_CHARACTERS:
            with suppress(InputError):
                line, proofs = self.moments.evaluated(line)
                verdict = verify(line, self.result, self.supported(line), timeout=MAX_SECONDS)
                return Verdict.combine([*proofs, verdict])
        return Verdict("undecided", "The line is too long to help, or has no value.")


def _from(line: Node, suggestions: Iterator[Suggestion]) -> Generator[Suggestion, None, Node]:
    """Pass the suggestions on, and return the line that they reach."""
    for suggestion in suggestions:
        yield suggestion
        line = suggestion[0]
    return line
