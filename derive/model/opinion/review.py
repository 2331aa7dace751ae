"""When the laws object to a proof, or to a counterexample."""

import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise

from sympy import Symbol

from derive.errors import InputError
from derive.model.names import Namespace
from derive.model.opinion.formulas import Compiler
from derive.model.opinion.functions import precise
from derive.model.opinion.laws import possible_value
from derive.model.opinion.points import STYLES, Entry, PointSampler
from derive.model.opinion.quadrature import roots
from derive.model.opinion.state import FAILURES, Compiled, Effort, OutOfReach, State, Undrawn, Value
from derive.notation import as_node, plain, tree
from derive.notation.editing import names_in
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict

# Work is counted in terms and nodes. The larger allowance is spent only on a suspicion.
FIRST_WORK, SECOND_WORK = 4_000, 60_000
CHEAP_WORK = 500  # after a point that took more, no other is tried
TOLERANCE = 1e-5  # of the difference between two sides, for their size
ROUGH_TOLERANCE = 0.08  # the same, if one was simulated


class Reviewer:
    """The second opinion on the claims that are made in a model under some facts."""

    def __init__(self, model: Namespace, facts: Assumptions) -> None:
        self.compiler = Compiler(model, facts)
        self._points = cache(lambda: PointSampler(self.compiler))
        self._point = cache(lambda style: self._points().draw(style, {}))

    def on_claim(self, claim: Node, verdict: Verdict) -> Verdict:
        """The verdict, or "undecided" if the laws contradict it."""
        with suppress(*FAILURES):
            if verdict.status == "refuted" and (doubt := self._doubt(claim, verdict)):
                reason = f"A counterexample was found, but by the laws {doubt}."
                return Verdict("undecided", f"{reason} {verdict.reason}")
            if verdict.status == "proved":
                violation = self._violation(claim)
                for state in self._states(STYLES[:2]):
                    if where := self._failure(violation, state, verdict, TOLERANCE):
                        return _objection(f"{plain(claim):.200} appears to fail{where}")
        return verdict

    def on_inference(self, before: Node, sign: str, after: Node, verdict: Verdict) -> Verdict:
        """The verdict on `=>` or `<=>`, tried at points that satisfy one of the lines."""
        directions = [(before, after), (after, before)] if sign == "<=>" else [(before, after)]
        for premise, conclusion in directions if verdict.status == "proved" else ():
            with suppress(Undrawn, *FAILURES):  # an equation in a random variable is not solved
                violation = self._violation(conclusion)
                for state in self._solutions(premise):
                    if where := self._failure(violation, state, verdict, 100 * TOLERANCE):
                        lines = f"{plain(premise):.200} holds and {plain(conclusion):.200}"
                        return _objection(f"{lines} appears to fail{where}")
        return verdict

    def _states(self, styles: Sequence[str]) -> Iterator[State]:
        for state in filter(None, map(self._point, styles)):
            state.effort.work, state.effort.simulations = FIRST_WORK, 0
            yield state.drawn({})
            if state.effort.work < FIRST_WORK - CHEAP_WORK:
                return

    def _solutions(self, line: Node) -> Iterator[State]:
        """Points at which a line holds. An equation is solved for one symbol after another."""
        violation, points = self._violation(line), self._points()
        is_either = isinstance(line, tree.Logic) and line.connective == "|"
        cases = tree.children(line) if is_either else [line]
        equations = [x for x in cases if isinstance(x, tree.Relation) and x.signs == ("=",)]
        for state in self._states(STYLES[:1] if equations else STYLES):
            found = [] if equations else [state]
            for equation in equations:
                left, right = map(self.compiler, equation.sides)
                for name in self._unknowns(equation)[:3]:

                    def gap(
                        x: Value,
                        name: str = name,
                        f: Compiled = left,
                        g: Compiled = right,
                        s: State = state,
                    ) -> Value:
                        s.effort.spend()
                        there = points.completed(s.moved({name: x}))
                        return f(there) - g(there)

                    zeros = roots(gap, -math.inf, math.inf, state.effort)
                    found += [
                        points.completed(state.moved({name: x})) for x in zeros if abs(x) < 1e3
                    ]
            for point in found:
                with suppress(*FAILURES):
                    if points.allows(point) and violation(point) <= (1e-12 if equations else 0):
                        yield point

    def _unknowns(self, equation: Node) -> list[str]:
        facts, model = self.compiler.facts, self.compiler.model
        fixed = {*facts.solved, *facts.integers, *model.space.random}
        return sorted(
            x for x in names_in(equation) if Symbol(x) not in fixed and not model.definition(x)
        )

    def _violation(self, claim: Node) -> Compiled:
        """How far a claim is from holding, for the size of its sides: at most 0 if it does."""
        parts: list[Compiled]
        if isinstance(claim, tree.Group):
            return self._violation(claim.inner)
        if isinstance(claim, tree.Logic) and claim.connective != "~":
            parts = list(map(self._violation, claim.operands))
            worst: Callable[..., Value] = max if claim.connective == "&" else min
        elif isinstance(claim, tree.Relation):
            sides = pairwise(map(self.compiler, claim.sides))
            parts, worst = (
                [partial(_gap, sign, *pair) for sign, pair in zip(claim.signs, sides)],
                max,
            )
        else:
            raise OutOfReach
        return partial(self._at_an_outcome, lambda s: worst([part(s) for part in parts]))

    def _at_an_outcome(self, f: Compiled, state: State) -> Value:
        """A claim that is still about random variables is tried at values that they may take."""
        while True:
            try:
                return f(state)
            except Undrawn as missing:
                rng = random.Random(str(missing.draw))
                state.draws |= possible_value(missing.draw, self.compiler.law, state, rng)

    def _failure(self, violation: Compiled, state: State, verdict: Verdict, least: float) -> str:
        """Where a claim fails by an amount that neither finer nodes nor longer numbers change."""
        with suppress(*FAILURES):
            first = violation(state)
            if not first > least or self._is_excused(verdict, state):
                return ""
            if (is_rough := state.effort.simulations > 0) and not first > ROUGH_TOLERANCE:
                return ""
            for number, is_fine in [(float, True), (precise().mpf, False)][: 1 if is_rough else 2]:
                seen: dict[str, float] = {}
                second = violation(_again(state, number, is_fine, seen))
                if not abs(second - first) < first / (3 if is_rough else 100):
                    return ""
            point = {**seen, **state.values, **{x: y for (x, _), y in state.draws.items()}}
            values = (
                f"{x} = {y if isinstance(y, str) else f'{y:.6g}'}" for x, y in sorted(point.items())
            )
            return f" at {', '.join(values)}." if point else "."
        return ""

    def _is_excused(self, verdict: Verdict, state: State) -> bool:
        for condition in verdict.conditions:
            with suppress(InputError):
                node = as_node(condition, self.compiler.facts.names)
                is_apart = isinstance(node, tree.Relation) and node.signs == ("!=",)
                if is_apart and self._violation(node)(state) > -TOLERANCE:
                    return True
        return False

    def _doubt(self, claim: Node, verdict: Verdict) -> str:
        """What the laws say against a counterexample, if anything."""
        if verdict.left is None or verdict.right is None:
            return ""
        left, right = float(verdict.left), float(verdict.right)
        state = self._at_counterexample(verdict.counterexample or {})
        # Only a counterexample that is plain to see in floats can be contradicted in floats.
        is_plain = math.isinf(left - right) or _distance(left, right) > 1e-3
        if self._holds(claim, state) and is_plain:
            return "the claim holds there"
        if state.effort.simulations and self._seems_equal(claim, state, _distance(left, right)):
            return "the claim appears to hold there"
        if isinstance(claim, tree.Relation) and len(claim.sides) == 2:
            f, g = map(self.compiler, claim.sides)

            def error(state: State) -> Value:
                a, b = f(state), g(state)
                orders = ((left, right), (right, left))
                return min(max(_distance(a, x), _distance(b, y)) for x, y in orders)

            if self._failure(partial(self._at_an_outcome, error), state, verdict, 100 * TOLERANCE):
                return "the sides have other values there"
        return ""

    def _at_counterexample(self, point: Mapping[str, Value]) -> State:
        """The state with the given symbols, data and outcomes of random variables."""
        space = self.compiler.space
        values = {_entry(name): float(value) for name, value in point.items()}
        if any(Symbol(name) in space.functions for name, _ in values):
            raise OutOfReach
        if (state := self._points().draw("ordinary", values)) is None:
            raise OutOfReach
        state.effort.work = FIRST_WORK
        state.draws = {
            (name, index[0] if index else None): x
            for (name, index), x in values.items()
            if Symbol(name) in space.random
        }
        return state

    def _holds(self, claim: Node, state: State) -> bool:
        """Does a claim hold, without simulation and whatever the state leaves undrawn?"""
        violation, drawn = self._violation(claim), len(state.draws)
        return (
            violation(state) < TOLERANCE
            and len(state.draws) == drawn
            and not state.effort.simulations
            and violation(_again(state, float, True, {})) < TOLERANCE / 100
        )

    def _seems_equal(self, claim: Node, state: State, stated: float) -> bool:
        """Do two simulations put the sides of an equation much closer than was stated?"""
        violation = self._violation(claim)
        return (
            getattr(claim, "signs", ()) == ("=",)
            and stated > ROUGH_TOLERANCE / 2
            and violation(state) < stated
            and violation(_again(state, float, True, {})) < stated / 3
        )


def _entry(text: str) -> Entry:
    """The name and indices in a key of a counterexample: "x[2]" is ("x", (2,))."""
    name, _, indices = text.removesuffix("]").partition("[")
    if not name.isidentifier():
        raise OutOfReach
    return name, tuple(map(int, indices.split(","))) if indices else ()


def _distance(a: Value, b: Value) -> Value:
    """The difference between two numbers, for their size."""
    return abs(a - b) / (1 + abs(a) + abs(b))


def _gap(sign: str, left: Compiled, right: Compiled, state: State) -> Value:
    a, b = left(state), right(state)
    if hasattr(a, "rows") or hasattr(b, "rows"):
        xs, ys = (list(m) if hasattr(m, "rows") else [m] for m in (a, b))
        return max(_distance(x, y) for x, y in zip(xs, ys, strict=True))
    gap = (a - b) / (1 + abs(a) + abs(b))
    if gap != gap:
        raise OutOfReach
    if sign in ("<", ">", "!=") and a == b:
        if a != 0:  # one side may have been rounded to the other
            raise OutOfReach
        return 1.0
    return {"=": abs(gap), "!=": -abs(gap), "<": gap, "<=": gap, ">": -gap, ">=": -gap}[sign]


def _again(state: State, number: Callable, is_fine: bool, seen: dict[str, float]) -> State:
    """The same point in another arithmetic or resolution. `seen` gains the symbols read."""

    def other(name: str, index: tuple[int, ...]) -> float:
        return seen.setdefault(f"{name}{list(index) or ''}", state.other(name, index))

    values = {name: number(x) for name, x in state.values.items()}
    draws = {key: x if isinstance(x, str) else number(x) for key, x in state.draws.items()}
    return State(Effort(number, is_fine, SECOND_WORK), values, other, draws)


def _objection(what: str) -> Verdict:
    return Verdict(
        "undecided", f"A proof was found, but computed from the laws, {what} Please report this."
    )
