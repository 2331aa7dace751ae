"""Floor, ceiling, remainder and inverse cotangents that evaluate on rational numbers only.

SymPy's own versions rewrite symbolic arguments and round irrational ones, sometimes wrongly.
It also takes acot and acoth for odd functions, which fails at 0.
These are subclasses, so `isinstance(x, sympy.floor)` matches both kinds.
Importing this module also mends one fault in how SymPy builds nested sums and integrals.
"""

import sympy
from sympy import Abs as Abs
from sympy import Ci as Ci
from sympy import Derivative as Derivative
from sympy import DiracDelta as DiracDelta
from sympy import Ei as Ei
from sympy import Expr
from sympy import FallingFactorial as FallingFactorial
from sympy import Heaviside as Heaviside
from sympy import Integral as Integral
from sympy import KroneckerDelta as KroneckerDelta
from sympy import LambertW as LambertW
from sympy import Limit as Limit
from sympy import Max as Max
from sympy import Min as Min
from sympy import Piecewise as Piecewise
from sympy import Product as Product
from sympy import RisingFactorial as RisingFactorial
from sympy import Si as Si
from sympy import Subs as Subs
from sympy import Sum as Sum
from sympy import acos as acos
from sympy import arg as arg
from sympy import asin as asin
from sympy import asinh as asinh
from sympy import atan as atan
from sympy import atanh as atanh
from sympy import bell as bell
from sympy import besseli as besseli
from sympy import besselj as besselj
from sympy import besselk as besselk
from sympy import beta as beta
from sympy import betainc as betainc
from sympy import betainc_regularized as betainc_regularized
from sympy import binomial as binomial
from sympy import catalan as catalan
from sympy import conjugate as conjugate
from sympy import cos as cos
from sympy import cosh as cosh
from sympy import cot as cot
from sympy import coth as coth
from sympy import csc as csc
from sympy import csch as csch
from sympy import elliptic_k as elliptic_k
from sympy import erf as erf
from sympy import erfc as erfc
from sympy import erfi as erfi
from sympy import erfinv as erfinv
from sympy import factorial as factorial
from sympy import factorial2 as factorial2
from sympy import ff as ff
from sympy import fibonacci as fibonacci
from sympy import frac as frac
from sympy import gamma as gamma
from sympy import harmonic as harmonic
from sympy import hyper as hyper
from sympy import im as im
from sympy import laguerre as laguerre
from sympy import legendre as legendre
from sympy import log as log
from sympy import lowergamma as lowergamma
from sympy import lucas as lucas
from sympy import polygamma as polygamma
from sympy import polylog as polylog
from sympy import re as re
from sympy import rf as rf
from sympy import sec as sec
from sympy import sech as sech
from sympy import sign as sign
from sympy import sin as sin
from sympy import sinc as sinc
from sympy import sinh as sinh
from sympy import subfactorial as subfactorial
from sympy import tan as tan
from sympy import tanh as tanh
from sympy import totient as totient
from sympy import uppergamma as uppergamma
from sympy import zeta as zeta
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
