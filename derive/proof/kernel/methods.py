"""The proof methods that the kernel may call. Each is imported when first needed."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

import sympy

# (binder, facts) -> Evaluation | None
EVALUATORS: dict[type, list[str]] = {
    sympy.Sum: ["derive.proof.kernel.sums:evaluate_sum"],
    sympy.Product: ["derive.proof.kernel.sums:evaluate_product"],
    sympy.Integral: ["derive.proof.kernel.calculus.integrals:evaluate_integral"],
    sympy.Derivative: ["derive.proof.kernel.calculus.derivatives:evaluate_derivative"],
    sympy.Subs: ["derive.proof.kernel.calculus.derivatives:evaluate_subs"],
    sympy.Limit: ["derive.proof.kernel.calculus.limits:evaluate_limit"],
}

# (difference, facts) -> Proof | None, for a difference that holds the class
_INCOMPLETE = (sympy.lowergamma, sympy.uppergamma, sympy.betainc, sympy.betainc_regularized)
_INVERSES = (sympy.atan, sympy.asin, sympy.acos, sympy.asinh, sympy.atanh)
WHOLE: list[tuple[type | tuple[type, ...], str]] = [
    ((sympy.Sum, sympy.Product), "derive.proof.kernel.sums:prove_zero"),
    (
        (*_INCOMPLETE, sympy.besseli, sympy.besselk),
        "derive.proof.kernel.calculus.identities:by_recurrences",
    ),
    (sympy.Integral, "derive.proof.kernel.calculus.identities:by_linearity"),
    (sympy.Integral, "derive.proof.kernel.calculus.identities:by_additivity"),
    (sympy.Integral, "derive.proof.kernel.calculus.identities:by_induction"),
    (
        (sympy.Integral, *_INCOMPLETE, *_INVERSES),
        "derive.proof.kernel.calculus.identities:by_differentiation",
    ),
]

# (binder, facts) -> bool: whether it has a finite value, though none was found
EXISTENCE: dict[type, str] = {
    sympy.Sum: "derive.proof.kernel.sums:exists",
    sympy.Integral: "derive.proof.kernel.calculus.convergence:exists",
    sympy.Derivative: "derive.proof.kernel.calculus.derivatives:exists",
}

# (binder, facts) -> str | None: why it has no finite value at any allowed point
DIVERGENCE: dict[type, str] = dict.fromkeys(
    (sympy.Integral, sympy.Limit), "derive.proof.kernel.calculus.convergence:has_no_value"
)

RULE_TABLES: list[str] = [
    "derive.proof.kernel.sums.rules:RULES",
    "derive.proof.kernel.calculus.rules:RULES",
]


@cache
def load(name: str) -> Callable[..., Any]:
    """The function that a table names."""
    return resolve_name(name)
