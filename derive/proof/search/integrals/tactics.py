"""Building certificates. The checker is asked about each one, so that the search can backtrack."""

from collections.abc import Callable, Iterable

from derive.proof.kernel.calculus.certificates import Certificate, Move
from derive.proof.kernel.calculus.checker import check, reduction
from derive.proof.kernel.calculus.goals import Goal

Solve = Callable[[Goal], Certificate | None]
# The whole search. The number is how much of its depth the call uses.
Integrate = Callable[[Goal, int], Certificate | None]


def verified(goal: Goal, move: Move, *parts: Certificate) -> Certificate | None:
    """The certificate with this move and these parts, if the checker accepts it."""
    certificate = Certificate(move, parts)
    return certificate if check(certificate, goal) else None


def then(goal: Goal, move: Move, solve: Solve) -> Certificate | None:
    """Make a move, and solve each integral that it leaves."""
    if (reduced := reduction(move, goal)) is None:
        return None
    parts = []
    for left in reduced.goals:
        if (part := solve(left)) is None:
            return None
        parts.append(part)
    return verified(goal, move, *parts)


def first(attempts: Iterable[Certificate | None]) -> Certificate | None:
    """The first attempt that succeeds. Later ones are not made."""
    return next(filter(None, attempts), None)
