"""How the prover calls the methods for sums and calculus, which import the prover themselves."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeVar

from sympy import Expr

from derive.proof import budget
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Evaluation, Proof

T = TypeVar("T")
BinderMethod = Callable[[Any, Assumptions], Evaluation | None]
ZeroMethod = Callable[[Expr, Assumptions], Proof | None]


class Methods(Protocol):
    """What `methods.py` provides."""

    def evaluator(self, binder: Expr) -> BinderMethod | None: ...
    def for_sums(self, difference: Expr) -> Iterator[ZeroMethod]: ...
    def for_calculus(self, difference: Expr) -> Iterator[ZeroMethod]: ...
    def exists(self, binder: Expr, facts: Assumptions) -> bool: ...


methods: Methods  # set by `theorem.py`


def attempt(method: Callable[..., T | None], *arguments: object) -> T | None:
    """A method fails, and no more, if it meets a size budget or an undefined value."""
    try:
        return method(*arguments)
    except budget.TooLarge as reason:
        budget.missing(str(reason))
    except ZeroDivisionError:
        budget.missing("A part of the claim is undefined at an allowed point.")
    return None
