"""The proof methods that the kernel may call. Each is imported when first needed."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

from numeric import held

# (binder, facts) -> Evaluation | None
EVALUATORS: dict[type, list[str]] = {
    held.Sum: ["derive.proof.kernel.sums:evaluate_sum"],
    held.Product: ["derive.proof.kernel.sums:evaluate_product"],
    held.Integral: ["derive.proof.kernel.calculus.integrals:evaluate_integral"],
    held.Derivative: ["derive.proof.kernel.calculus.derivatives:evaluate_derivative"],
    held.Subs: ["derive.proof.kernel.calculus.derivatives:evaluate_subs"],
    held.Limit: ["derive.proof.kernel.calculus.limits:evaluate_limit"],
}

# (difference, facts) -> Proof | None, for a difference that holds the class
_INCOMPLETE = (held.lowergamma, held.uppergamma, held.betainc, held.betainc_regularized)
_INVERSES = (held.atan, held.asin, held.acos, held.asinh, held.atanh)
WHOLE: list[tuple[type | tuple[type, ...], str]] = [
    ((held.Sum, held.Product), "derive.proof.kernel.sums:prove_zero"),
    (
        (*_INCOMPLETE, held.besseli, held.besselk),
        "derive.proof.kernel.calculus.identities:by_recurrences",
    ),
    (held.Integral, "derive.proof.kernel.calculus.identities:by_linearity"),
    (held.Integral, "derive.proof.kernel.calculus.identities:by_additivity"),
    (held.Integral, "derive.proof.kernel.calculus.identities:by_induction"),
    (
        (held.Integral, *_INCOMPLETE, *_INVERSES),
        "derive.proof.kernel.calculus.identities:by_differentiation",
    ),
]

# (binder, facts) -> bool: whether it has a finite value, though none was found
EXISTENCE: dict[type, str] = {
    held.Sum: "derive.proof.kernel.sums:exists",
    held.Integral: "derive.proof.kernel.calculus.convergence:exists",
    held.Derivative: "derive.proof.kernel.calculus.derivatives:exists",
}

# (binder, facts) -> str | None: why it has no finite value at any allowed point
DIVERGENCE: dict[type, str] = dict.fromkeys(
    (held.Integral, held.Limit), "derive.proof.kernel.calculus.convergence:has_no_value"
)

RULE_TABLES: list[str] = [
    "derive.proof.kernel.sums.rules:RULES",
    "derive.proof.kernel.calculus.rules:RULES",
]


@cache
def load(name: str) -> Callable[..., Any]:
    """The function that a table names."""
    return resolve_name(name)
