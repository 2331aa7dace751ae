"""Floor, ceiling, remainder and inverse cotangents that evaluate on rational numbers only.

SymPy's own versions rewrite symbolic arguments and round irrational ones, sometimes wrongly.
It also takes acot and acoth for odd functions, which fails at 0.
These are subclasses, so `isinstance(x, sympy.floor)` matches both kinds.
Importing this module also mends one fault in how SymPy builds nested sums and integrals.
"""

import sympy
from sympy import Abs as Abs
from sympy import Chi as Chi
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
from sympy import LeviCivita as LeviCivita
from sympy import Li as Li
from sympy import Limit as Limit
from sympy import Max as Max
from sympy import Min as Min
from sympy import Piecewise as Piecewise
from sympy import Product as Product
from sympy import Rem as Rem
from sympy import RisingFactorial as RisingFactorial
from sympy import Shi as Shi
from sympy import Si as Si
from sympy import SingularityFunction as SingularityFunction
from sympy import Subs as Subs
from sympy import Sum as Sum
from sympy import Ynm as Ynm
from sympy import Znm as Znm
from sympy import acos as acos
from sympy import acosh as acosh
from sympy import acsc as acsc
from sympy import acsch as acsch
from sympy import adjoint as adjoint
from sympy import airyai as airyai
from sympy import airyaiprime as airyaiprime
from sympy import airybi as airybi
from sympy import airybiprime as airybiprime
from sympy import andre as andre
from sympy import appellf1 as appellf1
from sympy import arg as arg
from sympy import asec as asec
from sympy import asech as asech
from sympy import asin as asin
from sympy import asinh as asinh
from sympy import assoc_laguerre as assoc_laguerre
from sympy import assoc_legendre as assoc_legendre
from sympy import atan as atan
from sympy import atan2 as atan2
from sympy import atanh as atanh
from sympy import bell as bell
from sympy import bernoulli as bernoulli
from sympy import besseli as besseli
from sympy import besselj as besselj
from sympy import besselk as besselk
from sympy import bessely as bessely
from sympy import beta as beta
from sympy import betainc as betainc
from sympy import betainc_regularized as betainc_regularized
from sympy import binomial as binomial
from sympy import carmichael as carmichael
from sympy import catalan as catalan
from sympy import chebyshevt as chebyshevt
from sympy import chebyshevt_root as chebyshevt_root
from sympy import chebyshevu as chebyshevu
from sympy import chebyshevu_root as chebyshevu_root
from sympy import conjugate as conjugate
from sympy import cos as cos
from sympy import cosh as cosh
from sympy import cot as cot
from sympy import coth as coth
from sympy import csc as csc
from sympy import csch as csch
from sympy import digamma as digamma
from sympy import dirichlet_eta as dirichlet_eta
from sympy import divisor_sigma as divisor_sigma
from sympy import elliptic_e as elliptic_e
from sympy import elliptic_f as elliptic_f
from sympy import elliptic_k as elliptic_k
from sympy import elliptic_pi as elliptic_pi
from sympy import erf as erf
from sympy import erf2 as erf2
from sympy import erf2inv as erf2inv
from sympy import erfc as erfc
from sympy import erfcinv as erfcinv
from sympy import erfi as erfi
from sympy import erfinv as erfinv
from sympy import euler as euler
from sympy import exp_polar as exp_polar
from sympy import expint as expint
from sympy import factorial as factorial
from sympy import factorial2 as factorial2
from sympy import ff as ff
from sympy import fibonacci as fibonacci
from sympy import frac as frac
from sympy import fresnelc as fresnelc
from sympy import fresnels as fresnels
from sympy import gamma as gamma
from sympy import gegenbauer as gegenbauer
from sympy import genocchi as genocchi
from sympy import hankel1 as hankel1
from sympy import hankel2 as hankel2
from sympy import harmonic as harmonic
from sympy import hermite as hermite
from sympy import hermite_prob as hermite_prob
from sympy import hn1 as hn1
from sympy import hn2 as hn2
from sympy import hyper as hyper
from sympy import im as im
from sympy import jacobi as jacobi
from sympy import jacobi_symbol as jacobi_symbol
from sympy import jn as jn
from sympy import kronecker_symbol as kronecker_symbol
from sympy import laguerre as laguerre
from sympy import legendre as legendre
from sympy import legendre_symbol as legendre_symbol
from sympy import lerchphi as lerchphi
from sympy import li as li
from sympy import log as log
from sympy import loggamma as loggamma
from sympy import lowergamma as lowergamma
from sympy import lucas as lucas
from sympy import marcumq as marcumq
from sympy import mathieuc as mathieuc
from sympy import mathieucprime as mathieucprime
from sympy import mathieus as mathieus
from sympy import mathieusprime as mathieusprime
from sympy import meijerg as meijerg
from sympy import mobius as mobius
from sympy import motzkin as motzkin
from sympy import multigamma as multigamma
from sympy import partition as partition
from sympy import periodic_argument as periodic_argument
from sympy import polar_lift as polar_lift
from sympy import polygamma as polygamma
from sympy import polylog as polylog
from sympy import primenu as primenu
from sympy import primeomega as primeomega
from sympy import primepi as primepi
from sympy import principal_branch as principal_branch
from sympy import re as re
from sympy import reduced_totient as reduced_totient
from sympy import rf as rf
from sympy import riemann_xi as riemann_xi
from sympy import sec as sec
from sympy import sech as sech
from sympy import sign as sign
from sympy import sin as sin
from sympy import sinc as sinc
from sympy import sinh as sinh
from sympy import stieltjes as stieltjes
from sympy import subfactorial as subfactorial
from sympy import tan as tan
from sympy import tanh as tanh
from sympy import totient as totient
from sympy import transpose as transpose
from sympy import tribonacci as tribonacci
from sympy import trigamma as trigamma
from sympy import uppergamma as uppergamma
from sympy import yn as yn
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
