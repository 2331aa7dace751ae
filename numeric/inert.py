"""Floor, ceiling and remainder that evaluate on rational numbers only.

SymPy's own versions rewrite symbolic arguments and round irrational ones, sometimes wrongly.
These are subclasses, so `isinstance(x, sympy.floor)` matches both kinds.
"""

import sympy
from sympy import Expr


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
