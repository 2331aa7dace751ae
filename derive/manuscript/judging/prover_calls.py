"""Put one claim to the screen or to the prover, under the stated or the obvious ranges."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from typing import NamedTuple

import sympy

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, has_calculus
from derive.manuscript.context import implied_ranges
from derive.manuscript.context.matrices import as_numbers
from derive.manuscript.context.ranges import Range, relation, with_range
from derive.manuscript.float_check import Look, Screen, counting_names
from derive.manuscript.judging import simpler
from derive.manuscript.linear import has_unknown, is_invented, is_moment, is_unknown, linearized
from derive.manuscript.results import HOLDS, Step
from derive.notation import from_sympy, tree
from derive.notation.tex.shapes import free_names, replaced
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, budget, verify
from derive.proof.api import is_divergent, verify_where_defined

HASTY, PATIENT = 2.0, 10.0  # seconds, for one of many attempts and for a single one
BRIEF = 0.4  # for a claim that did not look true


def as_step(verdict: Verdict, conditions: Collection[str] = ()) -> Step:
    """A verdict in the form of a report."""
    point = verdict.counterexample
    return Step(
        verdict.status,
        "" if verdict.status == "proved" else verdict.reason,
        conditions=[*conditions, *(text for text in verdict.conditions if not is_invented(text))],
        counterexample=None if point is None else {name: str(x) for name, x in point.items()},
    )


def _is_rational(claim: WrittenClaim) -> bool:
    """Has it only arithmetic, whole powers and finite sums, with no sum in a divisor?"""

    def is_plain(node: Node) -> bool:
        match node:
            case tree.Pow(_, exponent):
                return isinstance(exponent, tree.Number) and exponent.digits.isdigit()
            case tree.Div(_, divisor):
                return not has_calculus(divisor)
            case tree.Call(name):
                return name == "Sum"
        return node != tree.Constant("oo")

    return all(map(is_plain, claim.parts()))


class _Attempt(NamedTuple):
    """A form of a claim and a range to try it in, with what else it takes for granted."""

    linear: WrittenClaim
    more: Range
    positive: set[str]
    notes: list[str]


class Trial:
    """What is known at one step: the facts, the symbols that are not random, the ranges nearby."""

    def __init__(self, facts: Assumptions, fixed: Collection[str], hints: Collection[Node]) -> None:
        self.facts, self.fixed, self.hints = facts, fixed, hints
        self._solved: dict[Node, Node] = {
            tree.Name(symbol.name): from_sympy(value) for symbol, value in facts.solved.items()
        }
        self._bounds = [from_sympy(r) for r in facts.relations if not isinstance(r, sympy.Eq)]
        self._screens: dict[object, Screen] = {}
        self._elsewhere: dict[Node, Node] = {}  # for a proportion, a second value of each variable

    def up_to_a_constant(self, names: Collection[str]) -> "Trial":
        """A trial in which each side is divided by its value at other values of these symbols."""
        other = copy(self)
        other._elsewhere = {tree.Name(x): tree.Name(f"{x}_other") for x in names}
        return other

    def has_matrices(self, claim: WrittenClaim) -> bool:
        """Is it matrix algebra? Only a `MatrixTrial` tells."""
        return False

    def linear(
        self, claim: WrittenClaim, moments: bool = True, integrals: bool = False
    ) -> WrittenClaim:
        """The claim in the notation that the prover knows, with every matrix 1 by 1."""
        seen = as_numbers(claim) if self.has_matrices(claim) else claim
        return self._linear(seen, moments, integrals)

    def _linear(
        self, claim: WrittenClaim, moments: bool = True, integrals: bool = False
    ) -> WrittenClaim:
        left, right = linearized(claim.sides, self.fixed if moments else None, integrals)
        if self._elsewhere:
            left, right = (tree.Div(x, replaced(x, self._elsewhere)) for x in (left, right))
        return WrittenClaim(left, claim.sign, right)

    # The screen

    def screen(self, linear: WrittenClaim, negated: Collection[str] = ()) -> Screen:
        """A screen for a linear claim, at points that the facts allow."""
        whole = counting_names(*linear.sides) | {str(s) for s in self.facts.integers}
        names = linear.names if self._bounds else set()
        bounds = tuple(bound for bound in self._bounds if free_names(bound) <= names)
        key = frozenset(whole), bounds, tuple(negated)
        if key not in self._screens:
            self._screens[key] = Screen(whole, bounds, negated)
        return self._screens[key]

    def _eliminated(self, linear: WrittenClaim) -> WrittenClaim:
        return linear.map(lambda side: replaced(side, self._solved)) if self._solved else linear

    def look(self, claim: WrittenClaim, moments: bool = True, integrals: bool = False) -> Look:
        """What the claim looks like in floating point."""
        linear = self._eliminated(self.linear(claim, moments, integrals))
        return self.screen(linear).look(*linear)

    def matcher(self, fixed: Node, changing: Node) -> Callable[[Node], bool]:
        """A quick test of whether a variant of one side convincingly equals the other side."""

        has_matrices = self.has_matrices(WrittenClaim(fixed, "=", changing))

        def prepared(side: Node) -> WrittenClaim:
            claim = WrittenClaim(fixed, "=", side)
            return self._eliminated(self._linear(as_numbers(claim) if has_matrices else claim))

        first = prepared(changing)
        screen = self.screen(first)
        if first.right is changing:
            return partial(screen.is_convincing, first.left)
        return lambda side: screen.is_convincing(first.left, prepared(side).right)

    # The prover

    def exactly(self, claim: WrittenClaim, seconds: float = PATIENT) -> Step:
        """The verdict under the stated facts alone."""
        step = as_step(self._verify(self.linear(claim), Range(), seconds), self._not_random(claim))
        vague = any(is_unknown(part) and not is_moment(part) for part in claim.parts())
        counts = counting_names(*claim.sides)  # beside a sum to n, H_n is a function of n
        vague |= any(name.partition("_")[2] in counts for name in claim.names)
        if step.status == "refuted" and vague:
            return Step("undecided", "It rests on a function or a range that is not given here.")
        return step

    def prove(self, claim: WrittenClaim, seconds: float = HASTY) -> Step:
        """The best verdict under the stated facts or else the obvious ranges, which it names."""
        attempts = list(self._attempts(claim))
        if (verdict := self._with_sums_named(attempts[0], seconds / 8)) is not None:
            return as_step(verdict, self._presumed(attempts[0]))
        is_rational = _is_rational(attempts[0].linear)
        if not is_rational and (found := self._identity(attempts, seconds)):
            attempt, verdict = found
            if self._may_be_defined(attempt):
                always = self._verify(attempt.linear, attempt.more, seconds / 20)
                verdict = always if always.theorem else verdict
            return as_step(verdict, self._presumed(attempt))
        steps = []
        only_to_test = not is_rational and claim.sign == "=" and seconds >= HASTY
        for attempt in attempts:
            verdict = self._verify(
                attempt.linear, attempt.more, seconds / (4 if only_to_test else 2)
            )
            if verdict.status in HOLDS:
                return as_step(verdict, self._presumed(attempt))
            steps.append(as_step(verdict))
            if sum(step.status == "undecided" for step in steps) > (seconds >= HASTY):
                break
        return steps[0]

    def refute(self, claim: WrittenClaim, patient: bool = True) -> Step:
        """The verdict with every symbol in its obvious range, which a counterexample respects."""
        linear = self.linear(claim)
        positive = {
            name
            for name in linear.quantities
            if not self.facts.assuming(sympy.Symbol(name) > 0).is_contradictory()
        }
        more = implied_ranges.natural_range(linear, positive)
        verdict = self._verify(linear, more, PATIENT if patient else HASTY / 2)
        if verdict.status in HOLDS:
            return as_step(verdict, implied_ranges.in_words(more, (), self.facts))
        return as_step(verdict, self._not_random(claim))

    def _attempts(self, claim: WrittenClaim) -> Iterator[_Attempt]:
        claim, scales = simpler.with_plain_infinities(claim)
        moments = any(map(is_moment, claim.parts())) and self.look(claim, False) is not Look.TRUE
        notes = self._not_random(claim) if moments else []
        forms = [(self.linear(claim, moments), notes)]
        formal = self.linear(claim, moments, integrals=True)
        if (
            formal != forms[0][0]
            and self.look(claim, moments, integrals=True) is Look.TRUE
            and not any(map(self._diverges, claim.parts()))
        ):
            forms.insert(0, (formal, [*notes, "the integrals exist"]))
        for linear, presumed in forms:
            seen = self._eliminated(linear)
            for positive, more in implied_ranges.narrowing(
                seen, partial(self.screen, seen), self.hints
            ):
                form = implied_ranges.with_positive_functions(linear, positive)
                yield _Attempt(form, more.plus(scales), positive, presumed)

    def _may_be_defined(self, attempt: _Attempt) -> bool:
        """Is it worth asking for a proof that both sides have a value throughout the range?"""
        linear = self._eliminated(attempt.linear)
        if any(isinstance(x, tree.Index | tree.Apply) for x in linear.parts()):
            return False
        if any(map(has_calculus, linear.sides)):
            return True
        whole = {*attempt.more.integers, *map(str, self.facts.integers)}
        bounds = [x for x in self._bounds if free_names(x) <= linear.names]
        screen = Screen(whole, (*bounds, *attempt.more.relations))
        return not any(map(screen.has_gaps, linear.sides))

    def _diverges(self, part: Node) -> bool:
        """Is it an integral that is proved to have no finite value, whatever its symbols are?"""
        is_integral = isinstance(part, tree.Call) and part.function == "Integral"
        if not is_integral or has_unknown(part):
            return False
        if self.look(WrittenClaim(part, "=", part)) is Look.TRUE:
            return False  # the screen has found values for it
        with suppress(InputError):
            return is_divergent(part, self.facts, HASTY / 4)
        return False

    def _presumed(self, attempt: _Attempt) -> list[str]:
        limits = (x for x in attempt.linear.parts() if getattr(x, "function", "") == "Limit")
        is_smooth = any(isinstance(x, tree.Apply) for limit in limits for x in tree.walk(limit))
        return [
            *attempt.notes,
            *(["the functions under a limit are smooth"] if is_smooth else []),
            *implied_ranges.in_words(attempt.more, attempt.positive, self.facts),
        ]

    def _not_random(self, claim: WrittenClaim) -> list[str]:
        inside = {name for x in filter(is_moment, claim.parts()) for name in free_names(x)}
        fixed = sorted(inside.intersection(self.fixed))
        return [f"{', '.join(fixed)} not random"] if fixed else []

    def _with_sums_named(self, attempt: _Attempt, seconds: float) -> Verdict | None:
        """A proof that holds whatever the sums on both sides come to, which is quicker to find."""
        general, names = simpler.with_sums_named(attempt.linear)
        if not names or _is_rational(attempt.linear):
            return None
        seen = self._eliminated(general)
        signs = ([], *([name] for name in names))
        holds = (self.screen(seen, negated).compare(*seen)[1].sum() for negated in signs)
        if self.look(general) is not Look.TRUE or len(set(holds)) > 1:
            return None
        found = self._identity([attempt._replace(linear=general)], seconds)
        return found[1] if found else None

    def _identity(
        self, attempts: list[_Attempt], seconds: float
    ) -> tuple[_Attempt, Verdict] | None:
        """The first attempt that is proved wherever both sides are defined."""
        with budget.time_limit(seconds):
            for attempt in (x for x in attempts if x.linear.sign == "="):
                with suppress(InputError, budget.OutOfTime, budget.TooLarge):
                    facts = with_range(self.facts, attempt.more)
                    verdict = verify_where_defined(relation(*attempt.linear), facts, seconds * 0.75)
                    if verdict.theorem:
                        return attempt, verdict
                if budget.remaining() < 0.75 * seconds:
                    break  # a narrower range seldom saves a proof that failed slowly
        return None

    def _verify(self, linear: WrittenClaim, more: Range, timeout: float = HASTY) -> Verdict:
        try:
            facts = with_range(self.facts, more)
            if more.relations and facts.is_contradictory():
                return Verdict("undecided", "Its ranges contradict each other.")
            return verify(relation(*linear), assume=facts, timeout=timeout)
        except InputError as error:
            return Verdict("undecided", str(error))
