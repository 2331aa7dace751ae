"""The form in which a textbook prints a result. These are suggestions: the caller proves them."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from itertools import combinations, product
from math import prod

import sympy
from sympy import Add, Expr, Mul, S, exp

from derive.notation.layout import VARIABLES
from derive.proof import budget
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.search.tidying import factor, length, unrelated_parts
from numeric import held

MAX_LENGTH = 120
_COLLECTED = (exp, held.log, held.polygamma)


def textbook(expr: Expr, facts: Assumptions) -> Expr:
    """An expression with each of its parts rewritten, from the inside out."""
    if not isinstance(expr, Expr) or expr.is_Matrix or expr.has(held.Piecewise):
        return expr
    names = {x: sympy.Dummy() for x in sympy.ordered(expr.atoms(*BINDERS))}  # these stay whole
    if length(hidden := expr.xreplace(names)) <= MAX_LENGTH:
        with suppress(budget.TooLarge, ZeroDivisionError), budget.collecting_notes():
            return _rewritten(hidden, facts).xreplace({name: x for x, name in names.items()})
    return expr


def _rewritten(e: Expr, facts: Assumptions) -> Expr:
    if e.is_Atom or not all(isinstance(part, Expr) for part in e.args):
        return e
    parts = tuple(_rewritten(part, facts) for part in e.args)
    if parts != e.args:
        e = _product(*parts) if e.is_Mul else e.func(*parts)
    for rule in _RULES:
        e = rule(e, facts)
    return e


def _product(*factors: Expr) -> Expr:
    """Like `Mul`, which would multiply out (d + 6)/4."""
    numbers, others = sympy.sift(factors, lambda part: part.is_Rational, binary=True)
    number, rest = Mul(*numbers), Mul(*others)
    return Mul(number, rest, evaluate=False) if rest.is_Add and abs(number) != 1 else number * rest


def _squares(e: Expr, facts: Assumptions) -> Expr:
    """mu^2 - 2 x mu + x^2 + v as (x - mu)^2 + v, and (mu - x)^2 as (x - mu)^2."""
    if e.is_Pow:
        return variable_first(e)
    if not (e.is_Add and len(e.args) > 2 and e.is_polynomial()):
        return e
    if (whole := _square(e, facts)) != e:
        return whole
    return Add(*(_square(part, facts) for part in unrelated_parts(e)))


def _square(e: Expr, facts: Assumptions) -> Expr:
    factored = factor(e, facts)
    has_square = any(part.is_Pow and part.base.is_Add for part in Mul.make_args(factored))
    if not has_square or length(factored) >= length(e):
        return e
    return _product(*map(variable_first, Mul.make_args(factored)))


def variable_first(e: Expr) -> Expr:
    """(mu - x)^2 as (x - mu)^2."""
    base, power = e.as_base_exp()
    is_behind = base.is_Add and any(_is_variable(-term) for term in base.args)
    is_ahead = any(map(_is_variable, base.args))
    return (-base) ** power if power.is_even and is_behind and not is_ahead else e


def _is_variable(e: Expr) -> bool:
    """x, or a statistic such as xbar."""
    return e.is_Symbol and e.name.removesuffix("bar") in VARIABLES


def _positive_brackets(e: Expr, facts: Assumptions) -> Expr:
    """-p/(p - 1) as p/(1 - p), where p < 1."""
    if not e.is_Mul:
        return e
    factors = []
    for part in e.args:
        base, power = part.as_base_exp()
        is_negative = base.is_Add and power.is_Integer and facts.is_positive(-base)
        factors += [S.NegativeOne**power, (-base) ** power] if is_negative else [part]
    return _product(*factors)


def _one_power(e: Expr, facts: Assumptions) -> Expr:
    """s/s^(k + 1) as s^-k, and b^a/(b - t)^a as (b/(b - t))^a."""
    if not e.is_Mul:
        return e
    powers: dict[Expr, Expr] = {}
    for base, power in (part.as_base_exp() for part in e.args):
        key = base if facts.is_positive(base) and not base.is_Number else base**power
        powers[key] = powers.get(key, S.Zero) + (power if key == base else 1)
    symbolic = [(base, power) for base, power in powers.items() if not power.is_Number]
    if len(symbolic) == 2 and symbolic[0][1] == -symbolic[1][1] and S.Exp1 not in dict(symbolic):
        (top, power), (bottom, _) = sorted(symbolic, key=lambda x: x[1].could_extract_minus_sign())
        del powers[top], powers[bottom]
        powers[top / bottom] = power
    joined = Mul(*(base**power for base, power in powers.items()))
    return joined if length(joined) < length(e) else e


def _exp_inside(e: Expr, facts: Assumptions) -> Expr:
    """(exp(u) - u - 1) exp(-u) as 1 - (u + 1) exp(-u); exp(u)/(exp(u) - 1) as 1/(1 - exp(-u))."""
    factors = Mul.make_args(e)
    for outer, part in product(factors, factors):
        bracket, power = part.as_base_exp()
        if isinstance(outer, exp) and bracket.is_Add and bracket.has(exp) and power in (1, -1):
            inside = _collected((term * outer**power for term in bracket.args), facts)
            form = _product(inside**power, *(x for x in factors if x not in (outer, part)))
            if form.count(exp) < e.count(exp) or (_all_decay(inside) and not _all_decay(bracket)):
                return form
    return e


def _all_decay(e: Expr) -> bool:
    return all(power.exp.could_extract_minus_sign() for power in e.atoms(exp))


def _by_functions(e: Expr, facts: Assumptions) -> Expr:
    """One term for each function: a - a psi(a) + psi(a) as a + (1 - a) psi(a)."""
    if not (e.is_Add or e.is_Mul) or not e.has(*_COLLECTED):
        return e
    collected, leading_minus = _collected(terms_of(e), facts), e.is_Mul and e.args[0].is_negative
    return collected if length(collected) < length(e) + bool(leading_minus) else e


def terms_of(e: Expr) -> list[Expr]:
    """The terms when brackets are opened. A denominator or an argument stays whole."""
    if e.is_Add:
        return [term for part in e.args for term in terms_of(part)]
    if e.is_Mul and prod(map(len, brackets := list(map(terms_of, e.args)))) <= MAX_LENGTH:
        return [Mul(*choice) for choice in product(*brackets)]
    return [e]


def _collected(terms: Iterable[Expr], facts: Assumptions) -> Expr:
    """A sum of terms, with those that hold the same functions put together."""
    weights: dict[Expr, Expr] = defaultdict(int)
    for term in terms:
        weight, functions = term.as_independent(sympy.Function, as_Add=False)
        weights[_one_exp(functions, facts)] += weight
    rest = weights.pop(S.One, S.Zero)
    factored = {call: _tidied(weight, facts) for call, weight in weights.items()}
    joined = _joined_logs(factored, facts)
    return Add(*(_product(w, call) for call, w in joined.items()), _tidied(rest, facts))


def _tidied(e: Expr, facts: Assumptions) -> Expr:
    """The shortest of a rational function's forms."""
    if not e.is_Add:
        return e
    factored = factor(e, facts)
    parts = (
        _squares(base, facts) ** n for base, n in map(Expr.as_base_exp, Mul.make_args(factored))
    )
    return min(_product(*parts), e, key=length)


def _one_exp(e: Expr, facts: Assumptions) -> Expr:
    """A product with its exponentials made one."""
    powers, others = sympy.sift(Mul.make_args(e), lambda x: isinstance(x, exp), binary=True)
    exponent = Add(*(term for power in powers for term in terms_of(power.exp)))
    return Mul(exp(_tidied(exponent, facts)), *others)


def _joined_logs(weights: dict[Expr, Expr], facts: Assumptions) -> dict[Expr, Expr]:
    """w log a - w log b as w log(a/b), among functions and their weights."""
    joined: dict[Expr, Expr] = {}
    arguments: dict[Expr, Expr] = defaultdict(lambda: S.One)
    for call, weight in weights.items():
        if isinstance(call, held.log) and facts.is_positive(call.args[0]):
            is_minus = facts.is_positive(-weight) or (
                weight.could_extract_minus_sign() and not facts.is_positive(weight)
            )
            arguments[-weight if is_minus else weight] *= call.args[0] ** (-1 if is_minus else 1)
        else:
            joined[call] = weight
    for weight, argument in arguments.items():
        shortest = min(argument, _gammas_lowered(argument), key=length)
        sign, call = _logarithm(held.log(shortest), facts).as_coeff_Mul()
        joined[call] = joined.get(call, 0) + sign * weight
    return joined


def _gammas_lowered(e: Expr) -> Expr:
    """With x gamma(x) for gamma(x + 1)."""
    raised = (call for call in e.atoms(held.gamma) if call.args[0].as_coeff_Add()[0] == 1)
    return e.xreplace({x: (x.args[0] - 1) * held.gamma(x.args[0] - 1) for x in raised})


def _conjugates(e: Expr, facts: Assumptions) -> Expr:
    """(1 - u)(1 + u) as 1 - u^2."""
    brackets = [part for part in Mul.make_args(e) if part.as_base_exp()[0].is_Add]
    for first, second in combinations(brackets, 2):
        (a, m), (b, n) = first.as_base_exp(), second.as_base_exp()
        if m == n and m.is_Integer and len(terms := Add(*terms_of(a * b)).args) == 2:
            return _product(Add(*terms) ** m, *(x for x in e.args if x not in (first, second)))
    return e


def _one_denominator(e: Expr, facts: Assumptions) -> Expr:
    """n^2/12 - 1/12 as (n^2 - 1)/12."""
    denominators = {sympy.denom(term) for term in e.args} if e.is_Add else ()
    if len(denominators) != 1 or (common := denominators.pop()) == 1:
        return e
    return _product(Add(*map(sympy.numer, e.args)), 1 / common)


def _power_of_power(e: Expr, facts: Assumptions) -> Expr:
    """sqrt(exp(u)) as exp(u/2), and (r^a)^n as r^(a n) where r > 0."""
    if not (e.is_Pow and (e.base.is_Pow or isinstance(e.base, exp))):
        return e
    base, inner = e.base.args if e.base.is_Pow else (S.Exp1, e.base.exp)
    return base ** (inner * e.exp) if facts.is_positive(base) and facts.is_real(inner) else e


def _one_fraction(e: Expr, facts: Assumptions) -> Expr:
    """1 - b/(b + 1) as 1/(b + 1), if that is much shorter."""
    if not (e.is_Add and e.is_rational_function()) or e.is_polynomial():
        return e
    joined = factor(e, facts)
    return joined if length(joined) < length(e) - 1 else e


def _logarithm(e: Expr, facts: Assumptions) -> Expr:
    """log(1/y) as -log(y), log(y^k) as k log(y), and log(1/(1 - q) - 1) as log(q/(1 - q))."""
    if not (isinstance(e, held.log) and len(e.args) == 1):
        return e
    if e.args[0].is_Add and any(sympy.denom(term).is_Add for term in e.args[0].args):
        e = held.log(min(factor(e.args[0], facts), e.args[0], key=length))
    base, power = e.args[0].as_base_exp()
    if not power.is_Number and facts.is_positive(base) and facts.is_real(power):
        return power * held.log(base)
    top, bottom = sympy.fraction(e.args[0])
    return -held.log(bottom) if top == 1 != bottom and facts.is_positive(bottom) else e


def _positive_logarithm(e: Expr, facts: Assumptions) -> Expr:
    """-m log(c/r) as m log(r/c)."""
    if not (e.is_Mul and e.could_extract_minus_sign()):
        return e
    for call in (part for part in e.args if isinstance(part, held.log)):
        top, bottom = sympy.fraction(call.args[0])
        if bottom != 1 and facts.is_positive(call.args[0]):
            return -e / call * held.log(bottom / top)
    return e


def _gamma_argument(e: Expr, facts: Assumptions) -> Expr:
    """gamma((k + 1)/k) as gamma(1 + 1/k)."""
    if isinstance(e, held.gamma) and sympy.denom(e.args[0]).is_Symbol:
        return held.gamma(min(sympy.expand(e.args[0]), e.args[0], key=length))
    return e


_RULES = (
    _squares,
    _positive_brackets,
    _conjugates,
    _one_power,
    _exp_inside,
    _by_functions,
    _one_denominator,
    _power_of_power,
    _one_fraction,
    _logarithm,
    _positive_logarithm,
    _gamma_argument,
)
