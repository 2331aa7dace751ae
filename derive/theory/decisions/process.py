"""A finite decision process with symbolic rewards, probabilities and discount."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any

import sympy
from flint import fmpq
from sympy import Expr

import numeric
from derive.errors import InputError, suggest
from derive.model import Model
from derive.model.isolating import ORDERS
from derive.notation import Formula, plain
from derive.proof import Assumptions, Verdict, budget
from derive.proof.algebra.rational import Field, RationalFunction, atoms_of, numerator_denominator
from derive.proof.kernel.axioms import Axiom
from derive.theory.decisions import policies
from derive.theory.decisions.optimality import are_optimal
from derive.theory.decisions.policies import Action, Moves, Policy, State, Table, Walls, converted
from numeric import held


class DecisionProcess:
    """States, actions and a discount, with the exact optimal values `V` and `Q`.

    `moves[state][action]` is (next state, reward), or a list of (probability, next state, reward).
    A state with no moves ends the episode. Formulas are rational in the model's symbols.
    """

    def __init__(self, model: Model, moves: Mapping[State, Mapping], discount: Formula) -> None:
        def read(formula: Formula) -> Expr:
            return model.facts.eliminate(model.held_expr(formula))

        self.moves, self.discount = converted(_listed(moves), read), read(discount)
        entries = {self.discount, *(x for _, _, (p, _, r) in self._outcomes() for x in (p, r))}
        self.symbols = sorted(set().union(*(x.free_symbols for x in entries)), key=str)
        self._field = Field(self.symbols)
        self._bounds = list(_linear_bounds(model.facts))
        self._check(entries, Assumptions().assuming(*self._bounds))

    @cached_property
    def policies(self) -> list[Policy]:
        """Each policy that is best on an open set of the parameters."""
        moves, discount, allowed = self._exact
        try:
            found = policies.best_policies(moves, discount, allowed)
        except budget.TooLarge:
            raise InputError(
                f"The best policy depends on {', '.join(map(str, self.symbols))} in too many ways "
                "to list. Give some of them values, or assume narrower ranges."
            ) from None
        if not found:
            raise InputError("The assumptions leave a symbol one value. State that value with =.")
        return found

    @cached_property
    def optimality(self) -> Verdict:
        """The verdict that the largest of the policies' values solve Bellman's equations."""
        try:
            if are_optimal(self.policies, *self._exact):
                return Verdict.by(Axiom.BELLMAN)
        except budget.TooLarge as reason:
            return Verdict("undecided", str(reason))
        return Verdict("undecided", "The policies that were found are not the best everywhere.")

    @cached_property
    def _exact(self) -> tuple[Moves, RationalFunction, Walls]:
        """The moves and the discount as rational functions, and the range of their symbols."""
        allowed = [self._field(bound.gts - bound.lts).numerator for bound in self._bounds]
        allowed = list(map(self._field.lift, allowed))
        return converted(self.moves, self._field), self._field(self.discount), allowed

    @cached_property
    def V(self) -> dict[State, Expr]:
        """The optimal value of each state."""
        return {state: _largest([p.V[state] for p in self.policies]) for state in self.moves}

    @cached_property
    def Q(self) -> Table:
        """The optimal value of each action in each state that has any."""
        return {
            state: {a: _largest([p.Q[state][a] for p in self.policies]) for a in actions}
            for state, actions in self.moves.items()
            if actions
        }

    def conditions(self, policy: Policy) -> list[sympy.Rel]:
        """Inequalities under which a policy is best."""
        sides = (self._field.expr(wall).as_coeff_Add() for wall in policy.region)
        return [
            sympy.Lt(-rest, constant)
            if rest.could_extract_minus_sign()
            else sympy.Gt(rest, -constant)
            for constant, rest in sides
        ]

    @cached_property
    def breakpoints(self) -> list[Expr]:
        """The values of the process's one symbol at which the best policy changes."""
        if len(self.symbols) > 1:
            raise InputError("Breakpoints need a process with one symbol. See `conditions`.")
        walls = [self._field.expr(wall) for policy in self.policies for wall in policy.region]
        if not walls:
            return []
        low, high = Assumptions().assuming(*self._bounds).bounds(x := self.symbols[0])
        roots = sorted({r for wall in walls for r in sympy.real_roots(wall) if low < r < high})
        ends = [max(low, roots[0] - 1), *roots, min(high, roots[-1] + 1)]
        between = [{x: sympy.Rational(((a + b) / 2).n(60))} for a, b in pairwise(ends)]
        best = [
            [all(c.subs(point) for c in self.conditions(policy)) for policy in self.policies]
            for point in between
        ]
        return [root for root, (before, after) in zip(roots, pairwise(best)) if before != after]

    def at(self, values: Mapping[str, Any]) -> tuple[Moves, fmpq]:
        """The moves and the discount in rational numbers, given a value for each symbol."""
        if missing := [x.name for x in self.symbols if x.name not in values]:
            raise InputError(f"Give a value to {', '.join(missing)}.")
        point = {x: sympy.Rational(values[x.name]) for x in self.symbols}
        for bound in self._bounds:
            if bound.xreplace(point) is sympy.false:
                raise InputError(f"These values break the assumption {plain(bound)}.")

        def number(formula: Expr) -> fmpq:
            return fmpq(*map(int, sympy.S(formula.xreplace(point)).as_numer_denom()))

        return converted(self.moves, number), number(self.discount)

    def learn(self, steps: int, at: Mapping[str, Any] | None = None, **options: Any) -> Table:
        """Estimate `Q` at a point by `numeric.q_learning`, which takes the other options."""
        moves, discount = self.at(at or {})
        return numeric.q_learning(converted(moves, float), float(discount), steps, **options)

    def returns(self, state: State, rng: Any, size: int, **values: Any) -> Any:
        """The total rewards of optimal play that goes on with a chance equal to the discount."""
        import numpy as np

        moves, discount = self.at(values)
        choice, index = (
            policies.policy_iteration(moves, discount),
            {s: i for i, s in enumerate(moves)},
        )
        totals, positions = np.zeros(size), np.full(size, index[state])
        playing = np.arange(size)
        while playing.size:
            standing, going_on = positions[playing], []
            for here, action in choice.items():
                players = playing[standing == index[here]]
                outcomes = np.array(
                    [(float(p), index[s], float(r)) for p, s, r in moves[here][action]]
                )
                _, positions[players], rewards = rng.choice(
                    outcomes, players.size, p=outcomes[:, 0]
                ).T
                totals[players] += rewards
                going_on.append(players[rng.random(players.size) < float(discount)])
            playing = np.concatenate(going_on)
        return totals

    def _outcomes(self) -> Iterator[tuple[State, Action, tuple[Expr, State, Expr]]]:
        for state, actions in self.moves.items():
            for action, outcomes in actions.items():
                yield from ((state, action, outcome) for outcome in outcomes)

    def _check(self, entries: set[Expr], facts: Assumptions) -> None:
        for entry in entries:
            is_rational = all(atom.is_Symbol for atom in atoms_of(entry))
            if not is_rational or not facts.is_nonzero(entry.as_numer_denom()[1]):
                raise InputError(
                    f"{plain(entry)} must be a ratio of polynomials whose denominator is never 0. "
                    "Give it a symbol of its own, with a range."
                )
        if not (facts.is_nonnegative(self.discount) and facts.is_positive(1 - self.discount)):
            raise InputError(f"The discount must have 0 <= {plain(self.discount)} < 1.")
        for state, action, (p, _, _) in self._outcomes():
            total = sum(q for q, _, _ in self.moves[state][action])
            where = f"{action} in state {state}"
            if self._field(total) != 1:
                raise InputError(f"The probabilities of {where} sum to {plain(total)}, not 1.")
            if not facts.is_nonnegative(p):
                raise InputError(f"The probability {plain(p)} of {where} may be negative.")


def _listed(moves: Mapping[State, Mapping]) -> Moves:
    """Every move as a list of outcomes, each of which leads to a state."""
    listed: dict = {state: {} for state in moves}
    if not any(moves.values()):
        raise InputError("No state has a move.")
    for state, actions in moves.items():
        for action, move in actions.items():
            outcomes = [(1, *move)] if isinstance(move, tuple) and len(move) == 2 else move
            if not (outcomes and isinstance(outcomes, list) and all(len(o) == 3 for o in outcomes)):
                raise InputError(
                    f"Give {action} in state {state} as (next state, reward), "
                    "or as a list of (probability, next state, reward)."
                )
            for _, following, _ in outcomes:
                if following not in moves:
                    advice = suggest(str(following), map(str, moves))
                    raise InputError(
                        f"{action} in state {state} leads to {following}, which is not a state."
                        + (advice or " To end the episode there, list it with no moves.")
                    )
            listed[state][action] = outcomes
    return listed


def _linear_bounds(facts: Assumptions) -> Iterator[sympy.Rel]:
    """The linear inequalities among the facts. They leave a convex set, on which all is proved."""
    for relation in facts.relations:
        if isinstance(relation, ORDERS):
            gap = facts.eliminate(relation.gts - relation.lts)
            is_linear = all(
                t.is_Rational or t.as_coeff_Mul()[1].is_Symbol for t in sympy.Add.make_args(gap)
            )
            if is_linear and gap.free_symbols:
                yield relation.func(*map(facts.eliminate, relation.args), evaluate=False)


def written(value: RationalFunction) -> Expr:
    """A value as one fraction, over 1 − γ² and not γ² − 1."""
    top, bottom = numerator_denominator(value.expr())
    if bottom.is_Number:
        return value.expr()
    return top / bottom if bottom.as_coeff_Add()[0] >= 0 else (-top) / (-bottom)


def _largest(values: list[RationalFunction]) -> Expr:
    distinct = list(map(written, dict.fromkeys(values)))
    return distinct[0] if len(distinct) == 1 else held.Max(*distinct, evaluate=False)
