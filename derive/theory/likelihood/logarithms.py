"""The logarithm of a density as a sum, and its derivatives, in forms that do not cancel."""

from typing import Any

import sympy
from sympy import Basic, Expr, Symbol

from derive.proof import Assumptions
from numeric import held
from numeric.statistical import Phi, expit

_IN_GAMMAS: dict[str, Any] = {
    "gamma": lambda x: ([x], []),
    "factorial": lambda n: ([n + 1], []),
    "binomial": lambda n, k: ([n + 1], [k + 1, n - k + 1]),
    "beta": lambda a, b: ([a, b], [a + b]),
}


def complemented(expr: Basic) -> Basic:
    """1 - expit(x) as expit(-x), and likewise for Phi: these keep their digits in the tails."""
    expr = expr.replace(
        lambda x: x.is_Pow and x.exp == -1 and isinstance(x.base - 1, sympy.exp), _as_expit
    )
    expr = expr.replace(lambda x: x.is_Mul and x.has(expit), _without_odds)

    def turned(total: Expr) -> Expr:
        call = 1 - total
        return call.func(-call.args[0]) if isinstance(call, expit | Phi) else total

    return expr.replace(lambda x: x.is_Add, turned)


def _as_expit(reciprocal: Expr) -> Expr:
    return expit(-(reciprocal.base - 1).args[0])


def _without_odds(product: Expr) -> Expr:
    """exp(x)*expit(-x) as expit(x)."""
    for call in (x for x in product.args if isinstance(x, expit)):
        if (odds := sympy.exp(-call.args[0])) in product.args:
            return product / (odds * call) * expit(-call.args[0])
    return product


def log_of(expr: Expr, facts: Assumptions) -> Expr:
    """The logarithm of a positive formula, taken apart wherever the factors are positive too."""
    if isinstance(expr, sympy.exp):
        return expr.args[0]
    if expr.is_Rational and expr.p == 1:
        return -held.log(expr.q)
    if expr.is_Pow and (not expr.exp.is_even or facts.is_positive(expr.base)):
        return _times(expr.exp, log_of(expr.base, facts))
    if expr.is_Mul:
        apart = [x for x in expr.args if _is_real_power(x) or facts.is_positive(x)]
        rest = sympy.Mul(*(x for x in expr.args if x not in apart))
        if apart:
            return sympy.Add(*(log_of(x, facts) for x in (*apart, rest)))
    if isinstance(expr, expit):
        x = expr.args[0]
        return -_softplus(-x) if x.could_extract_minus_sign() else x - _softplus(x)
    if type(expr).__name__ in _IN_GAMMAS:
        above, below = _IN_GAMMAS[type(expr).__name__](*expr.args)
        if all(map(facts.is_positive, above + below)):
            return sum(map(_log_gamma, above)) - sum(map(_log_gamma, below))
    has_divisor = expr.is_Add and any(x.exp.is_negative for x in expr.atoms(sympy.Pow))
    ratio = sympy.together(expr) if has_divisor else sympy.S.One
    if ratio.is_Mul and all(map(facts.is_positive, ratio.args)):
        return log_of(ratio, facts)
    return held.log(expr)


def _is_real_power(expr: Expr) -> bool:
    """A power that is real only if its base is not negative."""
    return expr.is_Pow and not expr.exp.is_Integer


def _times(factor: Expr, total: Expr) -> Expr:
    return sympy.Add(*(factor * term for term in sympy.Add.make_args(total)))


def _softplus(x: Expr) -> Expr:
    return held.log(1 + sympy.exp(x))


def _log_gamma(x: Expr) -> Expr:
    return held.loggamma(_without_complements(x))


def _without_complements(total: Expr) -> Expr:
    """m*expit(x) + m*expit(-x) as m."""
    calls = {x: 1 - expit(-x.args[0]) for x in total.atoms(expit) if total.has(expit(-x.args[0]))}
    if len(calls) != 2:
        return total
    shorter = sympy.expand_mul(total.xreplace(dict([min(calls.items(), key=str)])))
    return total if shorter.has(expit) else shorter


def merged(total: Expr) -> Expr:
    """A sum with like terms joined where that is shorter: (k - 1)*log(s) + log(s) is k*log(s)."""
    alike: dict[Expr, list[Expr]] = {}
    for term in sympy.Add.make_args(total):
        kind = sympy.Mul(*(x for x in sympy.Mul.make_args(term) if not x.is_polynomial()))
        alike.setdefault(kind, []).append(term / kind)
    shorter = []
    for kind, parts in alike.items():
        joined = sympy.expand_mul(sympy.Add(*parts))
        shorter += [kind * x for x in ([joined] if parts[1:] and not joined.is_Add else parts)]
    return sympy.Add(*shorter)


def collected(total: Expr, varying: set[Symbol]) -> Expr:
    """A sum with one term for each function of the parameters: y*L + (1 - y)*L is L."""
    two, pi = held.log(2), held.log(sympy.pi)
    if (weight := total.coeff(pi)) == total.coeff(two):
        total += weight * held.log(2 * sympy.pi) - weight * two - weight * pi
    coefficients: dict[Expr, Expr] = {}
    for term in sympy.Add.make_args(total):
        coefficient, part = term.as_independent(*varying, as_Add=False)
        if part == 1:
            coefficient, part = part, coefficient
        coefficients[part] = coefficients.get(part, 0) + coefficient
    shortest = (min(c, sympy.expand_mul(c), key=sympy.count_ops) for c in coefficients.values())
    return sympy.Add(*(c * part for part, c in zip(coefficients, shortest)))


def with_linear_exponents(expr: Basic, facts: Assumptions) -> Basic:
    """(t*exp(-eta))^k as exp(k*(log(t) - eta)), whose derivatives are shorter."""

    def is_power(x: Basic) -> bool:
        factors = sympy.Mul.make_args(x.base) if x.is_Pow and not x.exp.is_Number else ()
        return any(isinstance(f, sympy.exp) for f in factors) and facts.is_positive(x.base)

    return expr.replace(is_power, lambda x: sympy.exp(x.exp * log_of(x.base, facts)))


class _Softplus(sympy.Function):
    """log(1 + exp(x)), whose derivative is then written as expit(x)."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return expit(self.args[0])


def derivative(expr: Expr, x: Symbol) -> Expr:
    """The derivative, term by term."""
    hidden = {
        call: _Softplus(power.args[0])
        for call in expr.atoms(held.log)
        if isinstance(power := call.args[0] - 1, sympy.exp)
    }
    slope = sympy.Add(*(_opened(t.diff(x)) for t in sympy.Add.make_args(expr.xreplace(hidden))))
    return held.hold(slope.replace(_Softplus, _softplus))


def _opened(term: Expr) -> Expr:
    """Without common factors in its brackets. Powers are joined, so that x^k/x has a value at 0."""
    if term.is_Add:
        return sympy.Add(*map(_opened, term.args))
    parts = [part for x in sympy.Mul.make_args(term) for part in x.primitive()]
    return sympy.powsimp(sympy.Mul(*parts), combine="exp")
