"""The premises of Bellman's verification theorem, checked apart from the search for policies.

The arithmetic is exact, and the kernel's cell decomposition says whether a region is empty.
"""

from collections.abc import Sequence

from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.cells import common_positive_point
from derive.theory.decisions.policies import Moves, Policy, Walls


def are_optimal(
    policies: Sequence[Policy], moves: Moves, discount: RationalFunction, allowed: Walls
) -> bool:
    """Is each a policy that no action improves in its region, and do the regions cover?"""
    return (
        all(_is_value(policy, moves, discount) for policy in policies)
        and all(_is_greedy(policy, allowed) for policy in policies)
        and _cover(policies, allowed)
    )


def _is_value(policy: Policy, moves: Moves, discount: RationalFunction) -> bool:
    """Do V and Q solve the linear equations of some choice of actions?"""
    zero = discount - discount
    for state, actions in moves.items():
        backups = {
            action: sum((p * (r + discount * policy.V[to]) for p, to, r in outcomes), zero)
            for action, outcomes in actions.items()
        }
        if backups != policy.Q.get(state, {}) or policy.V[state] not in (
            backups.values() or [zero]
        ):
            return False
    return True


def _is_greedy(policy: Policy, allowed: Walls) -> bool:
    advantages = {q - policy.V[state] for state, row in policy.Q.items() for q in row.values()}
    signs = (gain.numerator * gain.denominator for gain in advantages if gain)
    return all(common_positive_point([*allowed, *policy.region, sign]) is None for sign in signs)


def _cover(policies: Sequence[Policy], region: Walls) -> bool:
    """Is no open part of the region outside all of theirs? Values are continuous across walls."""
    if common_positive_point(region) is None:
        return True
    if not policies:
        return False
    walls = policies[0].region
    return all(_cover(policies[1:], [*region, *walls[:i], -wall]) for i, wall in enumerate(walls))
