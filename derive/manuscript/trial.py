"""Put one claim to the screen or to `verify`, under the stated or the obvious ranges."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy

from derive.errors import InputError
from derive.manuscript.claims import Claim, quantities
from derive.manuscript.linear import Linearizer, has_unknown_range, is_moment, is_unknown, limits_of
from derive.manuscript.ranges import ONE, ZERO, Range, domain, relation
from derive.manuscript.results import Step
from derive.manuscript.screen import POSITIVE, Look, Screen, counting_names
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.tex.shapes import variable_of, free_names, replaced
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, budget, kernel, verify
from derive.proof.declarations import Declarations


def with_range(facts: Assumptions, more: Range) -> Assumptions:
    """The facts, and those of a range."""
    if more == Range():
        return facts
    relations, whole = list(map(to_sympy, more.relations)), set(map(sympy.Symbol, more.integers))
    return facts.declaring(Declarations(relations=relations, integers=whole))


def as_step(verdict: Verdict, conditions: Collection[str] = ()) -> Step:
    """A verdict in the form of a report."""
    point = verdict.counterexample
    return Step(
        verdict.status,
        "" if verdict.status == "proved" else verdict.reason,
        conditions=[*conditions, *verdict.conditions],
        counterexample=None if point is None else {name: str(x) for name, x in point.items()},
    )


class Trial:
    """What is known at one step: the facts, the symbols that are not random, the ranges nearby."""

    def __init__(
        self, facts: Assumptions, fixed: Collection[str], hints: Collection[Node], timeout: float
    ) -> None:
        self.facts, self.fixed, self.hints, self.timeout = facts, fixed, hints, timeout
        self.solved = {tree.Name(s.name): from_sympy(x) for s, x in facts.solved.items()}
        self.limits = [from_sympy(r) for r in facts.relations if not isinstance(r, sympy.Eq)]
        self.screens: dict[object, Screen] = {}

    def linear(self, claim: Claim, moments: bool = True, integrals: bool = False) -> Claim:
        """The claim for `verify`, with moments expanded and integrals formal if so asked."""
        parts = list(claim.parts())
        variables = {variable_of(part) for part in parts} | {
            tree.Name(name)
            for part in parts
            if isinstance(part, tree.Call) and part.function == "Derivative"
            for name in free_names(part.arguments[1])
        }
        formal = {
            limits
            for part in parts
            if (limits := limits_of(part)) and variables.isdisjoint(tree.walk(limits))
            if integrals or any(map(is_unknown, tree.walk(part)))
        }
        if formal or any(map(is_unknown, parts)):
            claim = claim.map(Linearizer(self.fixed if moments else None, formal))
        return _data_apart(claim)

    def screen(self, claim: Claim, negated: Collection[str] = ()) -> Screen:
        """A screen for the linear claim, at points that the facts allow."""
        whole = counting_names(*claim.sides) | {str(s) for s in self.facts.integers}
        names = claim.names
        limits = [r for r in self.limits if free_names(r) <= names]
        key = frozenset(whole), tuple(limits), tuple(negated)
        if key not in self.screens:
            self.screens[key] = Screen(whole, limits, negated)
        return self.screens[key]

    def for_screen(self, claim: Claim, moments: bool = True) -> Claim:
        linear = self.linear(claim, moments)
        return linear.map(lambda side: replaced(side, self.solved)) if self.solved else linear

    def look(self, claim: Claim, moments: bool = True) -> Look:
        linear = self.for_screen(claim, moments)
        return self.screen(linear).look(*linear)

    def is_convincing(self, claim: Claim) -> bool:
        linear = self.for_screen(claim)
        return self.screen(linear).is_convincing(*linear.sides)

    def where_defined(self, linear: Claim, more: Range) -> bool:
        """Is it an identity wherever both sides have a value? `verify` asks that they always do."""
        with suppress(InputError, budget.OutOfTime, budget.TooLarge), budget.time_limit(self.timeout):
            difference = to_sympy(linear.left) - to_sympy(linear.right)
            facts = with_range(self.facts, more)
            is_finite = not difference.has(sympy.nan, sympy.zoo) and not facts.is_contradictory()
            return linear.sign == "=" and is_finite and kernel.is_zero(difference, facts)
        return False

    def verify(self, linear: Claim, more: Range = Range()) -> Verdict:  # noqa: B008
        try:
            facts = with_range(self.facts, more)
            if more.relations and facts.is_contradictory():
                return Verdict("undecided", "Its ranges contradict each other.")
            return verify(relation(*linear), assume=facts, timeout=self.timeout)
        except InputError as error:
            return Verdict("undecided", str(error))

    def exactly(self, claim: Claim) -> Step:
        """The verdict under the stated facts alone."""
        step = as_step(self.verify(self.linear(claim)), self.presumed(claim, moments=True))
        vague = any(is_unknown(part) and not is_moment(part) for part in claim.parts())
        if step.status == "refuted" and vague:
            return Step("undecided", "It rests on a function or a range that is not given here.")
        return step

    def presumed(self, claim: Claim, moments: bool) -> list[str]:
        """What the use of linearity takes for granted."""
        inside = [part for part in claim.parts() if is_moment(part)] if moments else []
        fixed = sorted({name for part in inside for name in quantities(part)} & set(self.fixed))
        return [f"{', '.join(fixed)} not random"] * bool(fixed)

    def prove(self, claim: Claim) -> Step:
        """The best verdict under the stated facts or else the obvious ranges, which it names."""
        moments = any(map(is_moment, claim.parts())) and self.look(claim, False) is not Look.TRUE
        presumed = self.presumed(claim, moments)
        linear = self.linear(claim, moments)
        forms = [(linear, presumed)]
        if (formal := self.linear(claim, moments, integrals=True)) != linear:
            if self.screen(formal).look(*formal) is Look.TRUE:
                forms.insert(0, (formal, [*presumed, "the integrals exist"]))
        best = None
        for form, notes in forms:
            for positive, more in self.ranges(form):
                verdict = self.verify(_made_positive(form, positive), more)
                step = as_step(verdict, [*notes, *self.described(positive, more)])
                if verdict.status != "proved" and "undefined" in verdict.reason and self.where_defined(_made_positive(form, positive), more):
                    return Step("proved", conditions=[*notes, *self.described(positive, more), "both sides are defined"])
                if verdict.status in ("proved", "tested"):
                    best = best if best and best.status == verdict.status else step
                    break
                best = best or step
            if best and best.status == "proved":
                break
        assert best is not None
        return best

    def ranges(self, linear: Claim) -> Iterator[tuple[set[str], Range]]:
        """Ever narrower ranges to try, each with the quantities that it makes positive."""
        screen = self.screen(linear)
        seen, holds = screen.compare(*linear)
        every = set(quantities(linear.left) + quantities(linear.right))
        needed = {
            name
            for name in every
            if not holds.any() or (holds & ~self.screen(linear, [name]).compare(*linear)[1])[POSITIVE].sum() > 1
        }
        whole = frozenset(counting_names(*linear.sides) & linear.names)
        natural = Range(tuple(dict.fromkeys(domain(linear))), whole)
        hinted = tuple(hint for hint in self.hints if free_names(hint) <= linear.names)
        options = [(needed | whole, natural), (every, natural)]
        if not holds.any() or claim_is_plain(linear):
            options.insert(0, (set(), Range()))
        if hinted:
            options.append((needed | whole, natural.plus(Range(hinted))))
        if holds[POSITIVE].sum() < seen[POSITIVE].size:
            small = tuple(relation(tree.Name(n), "<", ONE) for n in sorted(linear.names - whole))
            options.append((every, natural.plus(Range(small))))
            options.append((every, natural.plus(Range((), frozenset(linear.names)))))
        tried = []
        for positive, more in options:
            more = _positive(linear, positive).plus(more)
            if (positive, more) not in tried:
                tried.append((positive, more))
                yield positive, more

    def described(self, positive: set[str], more: Range) -> list[str]:
        """The part of a range that the stated facts do not give, as a reader would say it."""
        texts = [f"{name[:-2]}(...) > 0" for name in sorted(positive) if name.endswith("()")]
        texts += [f"{n} integer" for n in sorted(more.integers) if not self.facts.is_integer(sympy.Symbol(n))]
        for condition in more.relations:
            with suppress(InputError):
                texts += [] if self.facts.implies(to_sympy(condition)) else [plain(condition)]
        return [text for text in dict.fromkeys(texts) if not text.startswith(_INTERNAL)]

    def refute(self, claim: Claim) -> Step:
        """The verdict where every symbol is in its obvious range, and so is a counterexample."""
        linear = self.linear(claim)
        whole = frozenset(counting_names(*linear.sides) & linear.names)
        natural = Range(tuple(domain(linear)), whole)
        free = {
            name
            for name in quantities(linear.left) + quantities(linear.right)
            if not self.facts.assuming(sympy.Symbol(name) > 0).is_contradictory()
        }
        more = _positive(linear, free).plus(natural)
        step = as_step(self.verify(linear, more))
        if step.status in ("proved", "tested"):
            return replace(step, conditions=[*self.described(set(), more), *step.conditions])
        return step


_INTERNAL = ("size of", "outcomes", "point of")


def claim_is_plain(claim: Claim) -> bool:
    return not any(isinstance(part, tree.Call) and part.function not in ("exp", "Abs") for part in claim.parts()) and not any(
        isinstance(part, tree.Pow) and free_names(part.exponent) for part in claim.parts()
    )


def _positive(claim: Claim, names: Collection[str]) -> Range:
    """That these symbols, and every element of these data, are positive."""
    found: list[Node] = [tree.Name(name) for name in sorted(claim.names) if name in names]
    for part in claim.parts():
        if isinstance(part, tree.Index) and part.base.text in names:
            places = tuple(tree.Name("ijklm"[i % 5] + "''") for i in range(len(part.indices)))
            found.append(tree.Index(part.base, places))
    return Range(tuple(relation(x, ">", ZERO) for x in dict.fromkeys(found)))


def _made_positive(claim: Claim, names: Collection[str]) -> Claim:
    """A positive unknown function is the exponential of another."""

    def change(node: Node) -> Node:
        node = tree.map_children(node, change)
        is_positive = isinstance(node, tree.Apply) and node.function.text in names
        return tree.Call("exp", (node,)) if is_positive else node

    return claim.map(change)


def _data_apart(claim: Claim) -> Claim:
    """Give the total n, the counts n[i] and the table n[i, j] names of their own."""
    shapes = {(x.base.text, len(x.indices)) for x in claim.parts() if isinstance(x, tree.Index)}
    if not shapes:
        return claim
    names = claim.names
    shared = {(name, rank) for name, rank in shapes if name in names or any(n == name and r < rank for n, r in shapes)}

    def change(node: Node) -> Node:
        node = tree.map_children(node, change)
        if isinstance(node, tree.Index) and (node.base.text, len(node.indices)) in shared:
            return replace(node, base=tree.Name(node.base.text + "." * len(node.indices)))
        return node

    return claim.map(change) if shared else claim
