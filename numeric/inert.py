"""Floor, ceiling, remainder and inverse cotangents that evaluate on rational numbers only.

SymPy's own versions rewrite symbolic arguments and round irrational ones, sometimes wrongly.
It also takes acot and acoth for odd functions, which fails at 0.
These are subclasses, so `isinstance(x, sympy.floor)` matches both kinds.
Importing this module also mends one fault in how SymPy builds nested sums and integrals.
"""

import sympy
from sympy import Expr
from sympy.concrete import expr_with_limits


class floor(sympy.floor):
    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return sympy.floor(x) if x.is_Rational else None


class ceiling(sympy.ceiling):
    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return sympy.ceiling(x) if x.is_Rational else None


class Mod(sympy.Mod):
    @classmethod
    def eval(cls, x: Expr, m: Expr) -> Expr | None:
        return x % m if x.is_Rational and m.is_Rational and m != 0 else None


class acot(sympy.acot):
    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return sympy.acot.eval(x) if x.is_Integer and abs(x) < 2 else None


class acoth(sympy.acoth):
    @classmethod
    def eval(cls, x: Expr) -> None:
        return None


def _fold_outside_binders(body: Expr) -> Expr:
    """`piecewise_fold`, which leaves each condition inside the sum or integral that binds it."""
    if not body.has(sympy.Piecewise):
        return body
    binders = body.atoms(expr_with_limits.ExprWithLimits, sympy.Limit, sympy.Subs, sympy.Derivative)
    masks = {binder: sympy.Dummy() for binder in binders}
    folded = sympy.piecewise_fold(body.xreplace(masks))
    return folded.xreplace({mask: binder for binder, mask in masks.items()})


# Each Sum and Integral folds its body whenever it is built or rebuilt, and would pull `i < j` out
# of an inner sum over i. There is no option to stop that, so the function itself is replaced.
expr_with_limits.piecewise_fold = _fold_outside_binders
