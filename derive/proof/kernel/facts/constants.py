"""Rigorous enclosures of constants."""

import sympy
from flint import acb, arb, fmpq
from sympy import Expr
from sympy.core.function import AppliedUndef

from derive.proof.algebra.sign_sets import NOT_REAL, UNEQUAL, Possible
from derive.proof.claims.binders import BINDERS
from numeric.errors import NumericError
from numeric.exact import evaluate

MAX_MAGNITUDE_BITS = 20_000


def is_constant(expr: Expr) -> bool:
    """Whether an expression is a number in closed form."""
    return not expr.free_symbols and not expr.has(AppliedUndef, *BINDERS)


def enclose(constant: Expr, digits: int = 17) -> acb | None:
    """A ball that surely holds a constant."""
    try:
        value = evaluate(constant, {}, digits=digits)
    except NumericError:
        return None
    return value.ball if value.status == "number" and value.rigorous else None


def signs(constant: Expr) -> Possible | None:
    """The sign of a constant that ball arithmetic separates from zero."""
    ball = enclose(constant)
    if ball is None or ball.contains(0):
        return None
    if ball.imag.is_zero():
        return frozenset({1 if ball.real > 0 else -1})
    return UNEQUAL if ball.imag.contains(0) else frozenset({NOT_REAL})


def ends(ball: arb) -> tuple[fmpq, fmpq]:
    """The ends of a ball, exactly."""
    middle, radius = ball.mid().fmpq(), ball.rad().fmpq()
    return middle - radius, middle + radius


def interval(constant: Expr) -> tuple[fmpq, fmpq] | None:
    """Short rational bounds, never attained, on a real constant."""
    if constant is sympy.pi:
        return fmpq(103993, 33102), fmpq(104348, 33215)
    ball = enclose(constant)
    if ball is None or not ball.imag.is_zero():
        return None
    size = sum(int(part) for part in (ball.real.mid().man_exp()[1], ball.real.bits()))
    if abs(size) > MAX_MAGNITUDE_BITS:
        return None
    low, high = ends(ball.real)
    scale = fmpq(2) ** (40 - size)
    return ((low * scale).ceil() - 1) / scale, ((high * scale).floor() + 1) / scale
