"""`verify`, `closed_form` and `assert_equal`: by the prover, or by a model if a law is assumed."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from derive import proof
from derive.errors import FalseStep
from derive.notation import Formula, plain, tree
from derive.proof import Assumptions
from derive.proof.claims.matrices import states_a_scalar_law

P = ParamSpec("P")
R = TypeVar("R")


def _accepting_laws(function: Callable[P, R]) -> Callable[P, R]:
    """The prover's function, or a model's method of the same name if `assume` states a law."""
    signature = inspect.signature(function)

    @wraps(function, assigned=("__name__", "__qualname__", "__doc__"))
    def routed(*args: P.args, **kwargs: P.kwargs) -> R:
        call = signature.bind(*args, **kwargs)
        call.apply_defaults()
        *formulas, assume = call.args
        if not (isinstance(assume, str) and states_a_scalar_law(assume)):
            return function(*args, **kwargs)
        from derive.model.scope import ModelScope  # plain claims do not pay for this import

        return getattr(ModelScope(assume), function.__name__)(*formulas, **call.kwargs)

    routed.__doc__ = f"""{inspect.getdoc(function)}

`assume` may state laws, as in "X ~ Poisson(a)". A formula may then hold Pr, E and Var."""
    return routed


verify = _accepting_laws(proof.verify)
closed_form = _accepting_laws(proof.closed_form)


def assert_equal(
    lhs: Formula,
    rhs: Formula | None = None,
    assume: str | Assumptions = "",
    *,
    allow_tested: bool = False,
    timeout: float = 10,
) -> None:
    """Fail a test unless the two sides are proved equal, or at least tested if that is allowed."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    verdict = verify(lhs, rhs, assume, timeout=timeout)
    if verdict.status == "proved" or (allow_tested and verdict.status == "tested"):
        return
    if verdict.claim is None:  # a model gave up, or the time ran out, before it was recorded
        sides = [str(side) for side in (lhs, rhs) if side is not None]
    else:
        sides = list(map(plain, [verdict.claim] if rhs is None else tree.children(verdict.claim)))
    claim = "      " + "\n    = ".join(sides)
    if verdict.status == "refuted":
        raise FalseStep(f"This is false.\n\n{claim}\n\n{verdict.reason}")
    hint = "\nTo accept that, pass allow_tested=True." if verdict.status == "tested" else ""
    raise AssertionError(
        f"This is {verdict.status}, not proved.\n\n{claim}\n\n{verdict.reason}{hint}"
    )
