"""Powers, roots, exponentials and logarithms, on their principal branches."""

from math import lcm
from typing import TYPE_CHECKING

import sympy
from flint import fmpq, fmpq_mpoly, fmpz
from sympy import Expr

from derive.proof import budget
from derive.proof.normal.terms import offset, terms
from derive.proof.order.feasibility import NONNEGATIVE, NONPOSITIVE, POSITIVE, REAL
from derive.proof.rational import RationalFunction, to_rational

if TYPE_CHECKING:
    from derive.proof.normal.form import NormalForm

MAX_ROOT_DEGREE = 720
MAX_EXPONENT_TERMS = 300

Factors = list[tuple[RationalFunction, int]]


def power(
    form: "NormalForm", base: RationalFunction, exponent: RationalFunction
) -> RationalFunction:
    """The principal value of base^exponent, where 0^0 = 1."""
    if (number := exponent.number()) is not None and number.q == 1:
        return base ** int(number.p)
    if not base:
        return _power_of_zero(form, exponent)
    value = form.field.constant(1)
    for factor, multiplicity in _split(form, base, any_branch=form.is_integer(exponent)):
        value *= _power_of_factor(form, factor, exponent * multiplicity)
    return value


def logarithm(form: "NormalForm", x: RationalFunction) -> RationalFunction:
    """The principal logarithm."""
    if not x:
        raise ZeroDivisionError
    parts = (
        _log_of_factor(form, factor) * multiplicity for factor, multiplicity in _split(form, x)
    )
    return sum(parts, form.field.constant(0))


def exponential(form: "NormalForm", x: RationalFunction) -> RationalFunction:
    """The exponential function."""
    return _power_of_factor(form, form.field.generator(sympy.E), x)


def _split(form: "NormalForm", x: RationalFunction, any_branch: bool = False) -> Factors:
    """Factors whose logarithms add up to that of x; to within 2 pi i if any branch will do.

    That allows any number of non-negative factors, and one other.
    """
    constant, factors = x.factors()
    split = [(form.field.constant(prime), count) for prime, count in _primes(abs(constant))]
    rest, unknown = form.field.constant(1 if constant > 0 else -1), []
    for polynomial, count in factors:
        factor = form.field.fraction(polynomial)
        signs = form.signs(factor)
        if (
            signs <= NONPOSITIVE
            or any_branch
            and not signs <= NONNEGATIVE
            and _is_like_one_minus(factor)
        ):
            factor, rest, signs = -factor, rest * (-1) ** (count % 2), NONNEGATIVE
        if signs <= NONNEGATIVE or any_branch:
            split.append((factor, count))
            continue
        unknown.append((factor, count))
        if signs <= REAL and count % 2 == 0:
            split.append((form(sympy.Abs(factor.expr(), evaluate=False)), count))
        else:
            rest *= factor**count
    if unknown and (len(unknown) > 1 or unknown[0][1] != 1 or not form.signs(x) <= NONNEGATIVE):
        form.ask(unknown[0][0], ">", "<", "==")
    return split if rest == 1 else [*split, (rest, 1)]


def _is_like_one_minus(factor: RationalFunction) -> bool:
    """Whether a factor reads better negated, as 1 - p does."""
    return offset(factor) < 0 and len(factor.numerator) > 1


def _primes(number: fmpq) -> list[tuple[fmpz, int]]:
    """The small prime factors, and what is left."""
    if number.height_bits() > 10_000:
        raise budget.TooLarge("A number is too large to factor.")
    above, below = (part.factor_smooth(20) for part in (number.p, number.q))
    return [(p, int(e)) for p, e in above] + [(p, -int(e)) for p, e in below]


def _power_of_zero(form: "NormalForm", exponent: RationalFunction) -> RationalFunction:
    signs = form.signs(exponent) - {-1}  # a negative power of zero is not defined
    if signs in ({0}, {1}):
        return form.field.constant(int(0 in signs))
    if not signs:
        raise ZeroDivisionError
    form.ask(exponent, "==", "!=")
    return form.field.generator(sympy.Pow(0, exponent.expr(), evaluate=False))


def _as_power(
    form: "NormalForm", factor: RationalFunction
) -> tuple[RationalFunction, RationalFunction] | None:
    """The base and exponent of an atom that is a real power of a non-negative number."""
    if (known := form.powers.get(factor.expr())) is None:
        return None
    return known if form.signs(known[0]) <= NONNEGATIVE and form.signs(known[1]) <= REAL else None


def _log_of_factor(form: "NormalForm", factor: RationalFunction) -> RationalFunction:
    if (expr := factor.expr()) is sympy.E:
        return form.field.constant(1)
    if factor == -1:
        return form(sympy.I) * form(sympy.pi)
    if (inner := _as_power(form, factor)) and 0 not in form.signs(inner[0]):
        return inner[1] * _log_of_factor(form, inner[0])
    atom = sympy.log(expr)
    return form.field.generator(atom) if isinstance(atom, sympy.log) else form.field(atom)


def _power_of_factor(
    form: "NormalForm", base: RationalFunction, exponent: RationalFunction
) -> RationalFunction:
    exponent = form.reduced(exponent)
    if (number := exponent.number()) is not None and number.q == 1 and base.expr() is not sympy.E:
        return base ** int(number.p)
    if (inner := _as_power(form, base)) and (
        form.signs(inner[1]) <= POSITIVE or 0 not in form.signs(inner[0])
    ):
        return _power_of_factor(form, inner[0], inner[1] * exponent)
    if number is not None:
        return _root(form, base, number)
    if 0 in form.signs(base):
        return _power_of_perhaps_zero(form, base, exponent)
    if len(exponent.numerator) > MAX_EXPONENT_TERMS:
        raise budget.TooLarge("An exponent has too many terms.")
    common = form.anchor(("exponents", base), form.field.fraction(exponent.denominator), _lcm)
    value = form.field.constant(1)
    for coefficient, monomial in terms(exponent, common.numerator):
        value *= _power_by_monomial(form, base, coefficient, monomial)
    return value


def _lcm(a: RationalFunction, b: RationalFunction) -> RationalFunction:
    shared: fmpq_mpoly = a.numerator.gcd(b.numerator)
    return a * b / a.field.fraction(shared)


def _power_of_perhaps_zero(
    form: "NormalForm", base: RationalFunction, exponent: RationalFunction
) -> RationalFunction:
    """0^(n + 1) = 0^n * 0 holds when 0^n is defined, so the least exponent seen is the atom."""
    shift = offset(exponent).floor()
    least = form.anchor(("least", base, exponent - fmpq(shift)), shift, min)
    form.ask(base, "==", "!=")
    atom = sympy.Pow(base.expr(), (exponent - fmpq(shift - least)).expr())
    return form.field.generator(atom) * base ** int(shift - least)


def _power_by_monomial(
    form: "NormalForm", base: RationalFunction, coefficient: fmpq, monomial: RationalFunction
) -> RationalFunction:
    if monomial == 1:
        return _root(form, base, coefficient)
    if base.expr() is sympy.E and (other := _change_of_base(form, monomial)):
        return power(form, other[0], other[1] * coefficient)
    degree = form.anchor(("degree", base, monomial), int(coefficient.q), lcm)
    atom = _power_atom(form, base, monomial / degree)
    if base == -1 and form.is_integer(monomial):
        form.root(atom, 2 * degree, form.field.constant(1))
        return form.field.generator(atom) ** int((coefficient * degree).p % (2 * degree))
    return form.field.generator(atom) ** int((coefficient * degree).p)


def _change_of_base(
    form: "NormalForm", monomial: RationalFunction
) -> tuple[RationalFunction, RationalFunction] | None:
    """exp(y log x) as x^y. A multiple of i pi, i atan x or i asin x is such a logarithm."""
    unit = form(sympy.I) if sympy.I in monomial.atoms() else None
    for atom in monomial.atoms():
        if monomial.degree(atom) != 1:
            continue
        rest = monomial / form.field.generator(atom)
        if isinstance(atom, sympy.log):
            return form.argument(atom.args[0]), rest
        if unit is None or monomial.degree(sympy.I) != 1:
            continue
        if atom is sympy.pi:
            return form.field.constant(-1), rest / unit
        if isinstance(atom, sympy.atan) and form.facts.is_real(x := atom.args[0]):
            return form.argument((1 + sympy.I * x) / sympy.sqrt(1 + x**2)), rest / unit
        if isinstance(atom, sympy.asin) and form.facts.is_nonnegative(1 - (x := atom.args[0]) ** 2):
            return form.argument(sympy.sqrt(1 - x**2) + sympy.I * x), rest / unit
    return None


def _root(form: "NormalForm", base: RationalFunction, exponent: fmpq) -> RationalFunction:
    """A rational power, as a power of the deepest root of this base in the expression."""
    if base == -1 and 12 % exponent.q == 0:
        angle = sympy.pi * to_rational(exponent)
        return form(sympy.cos(angle)) + form(sympy.I) * form(sympy.sin(angle))
    degree = form.anchor(("degree", base, 1), int(exponent.q), lcm)
    if degree > MAX_ROOT_DEGREE:
        return form.field.generator(sympy.Pow(base.expr(), to_rational(exponent)))
    if degree == 1:
        return base ** int(exponent.p)
    atom = _power_atom(form, base, form.field.constant(fmpq(1, degree)))
    if base.expr() is sympy.E:
        return form.field.generator(atom) ** int((exponent * degree).p)
    whole, rest = divmod(int((exponent * degree).p), degree)
    return base**whole * form.root(atom, degree, base) ** rest


def _power_atom(form: "NormalForm", base: RationalFunction, exponent: RationalFunction) -> Expr:
    under, above = base.expr(), exponent.expr()
    atom = sympy.exp(above) if under is sympy.E else sympy.Pow(under, above)
    if not (atom.is_Pow or isinstance(atom, sympy.exp)):
        atom = sympy.Pow(under, above, evaluate=False)
    form.powers.setdefault(atom, (base, exponent))
    return atom


HANDLERS = {
    "Pow": lambda form, base, exponent: power(form, form.argument(base), form.argument(exponent)),
    "exp": lambda form, x: exponential(form, form.argument(x)),
    "Exp1": lambda form: exponential(form, form.field.constant(1)),
    "log": lambda form, x: logarithm(form, form.argument(x)),
}
