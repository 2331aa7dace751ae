"""Every policy that is best somewhere in a region of the parameters, exactly.

At one rational point, policy iteration finds a best policy. Its values are rational functions of
the parameters, and it stays best while no other action has a positive advantage. What is left of
the region is cut along those advantages and searched in turn, until nothing open remains. The
best values are continuous, so the boundaries need no search of their own.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from flint import fmpq, fmpq_mpoly

from derive.proof.algebra.polynomials import solve_linear
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.cells import common_positive_point
from numeric.progress import progress

State = Hashable
Action = Hashable
Moves = Mapping[State, Mapping[Action, Sequence[tuple[Any, State, Any]]]]
Table = dict[State, dict[Action, Any]]
Walls = list[fmpq_mpoly]  # where all of these are positive


@dataclass(frozen=True)
class Policy:
    """The values of following a policy, and where it is best."""

    V: dict[State, RationalFunction]
    Q: Table
    region: Walls

    def best_actions(self, state: State) -> list[Action]:
        """The policy's action in a state, with all that tie with it everywhere."""
        return [action for action, value in self.Q[state].items() if value == self.V[state]]


def converted(moves: Moves, number: Callable[[Any], Any]) -> Moves:
    """The same moves, with each probability and reward converted."""
    return {
        state: {
            action: [(number(p), following, number(reward)) for p, following, reward in outcomes]
            for action, outcomes in actions.items()
        }
        for state, actions in moves.items()
    }


def evaluate(moves: Moves, discount: Any, choice: Mapping[State, Action]) -> tuple[dict, Table]:
    """V and Q of a policy over any field. The discount is under 1, so V is unique."""
    zero, column = discount - discount, {state: j for j, state in enumerate(choice)}
    rows = []
    for state, action in choice.items():  # 0 = Σ p·(reward + discount·V[following]) - V[state]
        row = [zero] * (len(choice) + 1)
        row[column[state]] -= 1
        for p, following, reward in moves[state][action]:
            row[-1] += p * reward
            if following in choice:
                row[column[following]] += discount * p
        rows.append(row)
    values = dict(zip(choice, solve_linear(rows) or ())) if rows else {}
    V = {state: values.get(state, zero) for state in moves}
    Q = {
        state: {
            action: sum((p * (r + discount * V[following]) for p, following, r in outcomes), zero)
            for action, outcomes in moves[state].items()
        }
        for state in choice
    }
    return V, Q


def policy_iteration(moves: Moves, discount: fmpq) -> dict[State, Action]:
    """A best action in each state of a process in rational numbers."""
    choice = {state: next(iter(actions)) for state, actions in moves.items() if actions}
    while True:
        V, Q = evaluate(moves, discount, choice)
        better = {s: max(Q[s], key=Q[s].__getitem__) for s in Q if max(Q[s].values()) > V[s]}
        if not better:
            return choice
        choice |= better


def best_policies(moves: Moves, discount: RationalFunction, allowed: Walls) -> list[Policy]:
    """The policies that are best on some open part of the allowed region."""
    policies: dict[tuple, Policy] = {}
    unexplored = [allowed]
    for region in progress(iter(unexplored), "regions"):  # the list grows as it is read
        if (point := common_positive_point(region)) is None:
            continue

        def there(function: RationalFunction, point: dict[int, fmpq] = point) -> fmpq:
            values = [point.get(i, fmpq(0)) for i in range(function.field.ring.nvars())]
            return function.numerator(*values) / function.denominator(*values)

        V, Q = evaluate(moves, discount, policy_iteration(converted(moves, there), there(discount)))
        if (key := tuple(V.values())) not in policies:
            regrets = [V[state] - value for state in Q for value in Q[state].values()]
            policies[key] = Policy(V, Q, _walls(regrets, allowed))
        walls = policies[key].region
        unexplored += [[*region, *walls[:i], -wall] for i, wall in enumerate(walls)]
    return [policy for policy in policies.values() if _is_open([*allowed, *policy.region])]


def _walls(regrets: list[RationalFunction], allowed: Walls) -> Walls:
    """Few polynomials that are all positive where, in the allowed region, the regrets are."""
    signs = (_sign(regret, allowed) for regret in dict.fromkeys(regrets) if regret)
    walls = list({str(sign): sign for sign in signs if _is_open([*allowed, -sign])}.values())
    for wall in sorted(walls, key=len, reverse=True):
        others = [other for other in walls if other != wall]
        if not _is_open([*allowed, *others, -wall]):
            walls = others
    return walls


def _sign(function: RationalFunction, allowed: Walls) -> fmpq_mpoly:
    """A polynomial with the sign of a function, but for zeros, and no factor of fixed sign."""
    constant, factors = function.factors()
    kept = [function.field.ring.constant(1 if constant > 0 else -1)]
    for factor in (factor for factor, power in factors if power % 2):
        if _is_open([*allowed, -factor]):
            kept.append(factor if _is_open([*allowed, factor]) else -1)
    return prod(kept)


def _is_open(region: Walls) -> bool:
    return common_positive_point(region) is not None
