"""Powers, roots, exponentials and logarithms, on their principal branches."""

from math import lcm
from typing import TYPE_CHECKING

import sympy
from flint import fmpq, fmpq_mpoly
from sympy import Expr, I, S, sqrt

from derive.proof import budget
from derive.proof.algebra.rational import RationalFunction, to_rational
from derive.proof.algebra.sign_sets import NONNEGATIVE, NONPOSITIVE, POSITIVE, REAL
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal.terms import offset, primitive, terms
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.normal.form import NormalForm

MAX_ROOT_DEGREE = 720
MAX_EXPONENT_TERMS = 300

Factors = list[tuple[RationalFunction, int]]


def power(
    form: "NormalForm", base: RationalFunction, exponent: RationalFunction
) -> RationalFunction:
    """The principal value of base^exponent, where 0^0 = 1."""
    if (whole := exponent.integer()) is not None:
        return base**whole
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
    if form.angles(x) and not any_branch:
        constant, rest = primitive(x)
        constant, factors = abs(constant), [(rest if constant > 0 else -rest, 1)]
    else:
        constant, polynomials = x.factors()
        factors = [(form.field.fraction(polynomial), count) for polynomial, count in polynomials]
    split = _primes(form, abs(constant))
    rest, unknown = form.field.constant(1 if constant > 0 else -1), []
    for factor, count in factors:
        signs = form.signs(factor)
        if signs <= NONPOSITIVE or (any_branch and -1 in signs and _is_like_one_minus(factor)):
            factor, rest, signs = -factor, rest * (-1) ** (count % 2), NONNEGATIVE
        if signs <= NONNEGATIVE or any_branch:
            split += [(part, times * count) for part, times in _by_conjugate(form, factor)]
            continue
        unknown.append((factor, count))
        if signs <= REAL and count % 2 == 0:
            split.append((form(held.Abs(form.expr(factor), evaluate=False)), count))
        else:
            rest *= factor**count
    if unknown and (len(unknown) > 1 or unknown[0][1] != 1 or not form.signs(x) <= NONNEGATIVE):
        form.ask(unknown[0][0], ">", "<", "==")
    return split if rest == 1 else [*split, (rest, 1)]


def _by_conjugate(form: "NormalForm", factor: RationalFunction) -> Factors:
    """Of two conjugates only the larger is a base: sqrt(x + 1) - 1 is x/(sqrt(x + 1) + 1)."""
    roots = [a for a in factor.atoms() if a.is_Pow and a.exp == S.Half and a in form.roots]
    if form.readable or not roots or len(factor.numerator) == 1:
        return [(factor, 1)]
    conjugate = factor.substitute(roots[-1], -form.field.generator(roots[-1]))
    conjugate = conjugate if form.signs(conjugate) <= POSITIVE else -conjugate
    norm = form.reduced(factor * conjugate)
    if norm and not set(norm.atoms()) & set(roots) and form.signs(conjugate) <= POSITIVE:
        is_smaller = form.signs(factor) | form.signs(conjugate - factor) <= NONNEGATIVE
        return [*_split(form, norm), (conjugate, -1)] if is_smaller else [(factor, 1)]
    return [(factor, 1)]


def _polar(
    form: "NormalForm", z: RationalFunction
) -> tuple[RationalFunction, RationalFunction] | None:
    """The squared modulus and the argument of a number in a known half-plane."""
    others = [atom for atom in z.atoms() if atom is not I]
    if form.readable or I not in z.atoms() or not all(map(form.facts.is_real, others)):
        return None
    conjugate = z.substitute(I, -form(I))
    x, y = form.reduced((z + conjugate) / 2), form.reduced((z - conjugate) * form(-I / 2))
    if I in (*x.atoms(), *y.atoms()):
        return None
    if form.signs(x) <= POSITIVE:
        angle = held.atan((y / x).expr())
    elif (side := form.facts.sign(y.expr())) in (1, -1):
        angle = side * sympy.pi / 2 - held.atan((x / y).expr())
    else:
        return None
    return form.reduced(x**2 + y**2), form.argument(angle)


def _is_like_one_minus(factor: RationalFunction) -> bool:
    """Whether a factor reads better negated, as 1 - p does."""
    return offset(factor) < 0 and len(factor.numerator) > 1


def _primes(form: "NormalForm", number: fmpq) -> Factors:
    """The small prime factors, and what is left."""
    if number.height_bits() > 10_000:
        raise budget.TooLarge("A number is too large to factor.")
    sides = ((number.p, 1), (number.q, -1))
    return [
        (form.field.constant(p), side * int(e)) for n, side in sides for p, e in n.factor_smooth(20)
    ]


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
    if (expr := form.expr(factor)) is sympy.E:
        return form.field.constant(1)
    if factor == -1:
        return form(sympy.I) * form(sympy.pi)
    if (inner := _as_power(form, factor)) and 0 not in form.signs(inner[0]):
        return inner[1] * _log_of_factor(form, inner[0])
    if polar := _polar(form, factor):
        return logarithm(form, polar[0]) / 2 + form(I) * polar[1]
    atom = held.log(expr)
    return form.field.generator(atom) if isinstance(atom, held.log) else form.field(atom)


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
    if (inner := form.powers.get(base.expr())) and form.is_integer(exponent):
        return _power_of_factor(form, inner[0], inner[1] * exponent)
    if polar := _polar(form, base):
        return power(form, polar[0], exponent / 2) * exponential(
            form, form(I) * polar[1] * exponent
        )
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
    atom = _power_atom(form, base, exponent - fmpq(shift - least))
    return form.field.generator(atom) * base ** int(shift - least)


def _power_by_monomial(
    form: "NormalForm", base: RationalFunction, coefficient: fmpq, monomial: RationalFunction
) -> RationalFunction:
    if monomial == 1:
        return _root(form, base, coefficient)
    if base.expr() is sympy.E and (other := _change_of_base(form, monomial)):
        return power(form, other[0], other[1] * coefficient)
    if base.expr() is sympy.E and (turn := _as_rotation(monomial.expr() / I, form.facts)):
        return _rotation(form, *turn, coefficient)
    if _is_better_in_another_base(form, base, monomial):
        return exponential(form, _log_of_factor(form, base) * monomial * coefficient)
    if base == -1 and form.is_integer(monomial):
        degree = form.anchor(("degree", base, monomial), int(coefficient.q), lcm)
        unit = form.root(_power_atom(form, base, monomial / degree), 2 * degree, base * base)
        return unit ** int((coefficient * degree).p % (2 * degree))
    step = form.anchor(("step", base, monomial), abs(coefficient), fmpq.gcd)
    return form.field.generator(_power_atom(form, base, monomial * step)) ** int(
        (coefficient / step).p
    )


def _is_better_in_another_base(
    form: "NormalForm", base: RationalFunction, monomial: RationalFunction
) -> bool:
    """x^log(y) is y^log(x), and the base that sorts first is kept; x^(y/log(x)) is exp(y)."""
    logs = [atom for atom in monomial.atoms() if isinstance(atom, held.log)]
    if (
        not logs
        or sympy.I in monomial.atoms()
        or not all(a.is_Symbol or a in logs for a in monomial.atoms())
    ):
        return False
    own = _log_of_factor(form, base).expr()
    if own in logs:
        return (monomial * form.field.generator(own)).degree(own) == 0
    linear = [atom for atom in logs if monomial.degree(atom) == 1]
    return isinstance(own, held.log) and next(sympy.ordered([own, *linear])) != own


def _change_of_base(
    form: "NormalForm", monomial: RationalFunction
) -> tuple[RationalFunction, RationalFunction] | None:
    """exp(y log x) as x^y, where log x may be disguised as i pi or as Lambert's function."""
    for atom in sympy.ordered(a for a in monomial.atoms() if monomial.degree(a) == 1):
        rest = monomial / form.field.generator(atom)
        if isinstance(atom, held.log):
            return form.argument(atom.args[0]), rest
        if atom is sympy.pi and monomial.degree(I) == 1:
            return form.field.constant(-1), rest / form(I)
        if isinstance(atom, held.LambertW) and form.facts.is_positive(atom):
            return form.argument(atom.args[0] / atom), rest
    return None


def _as_rotation(angle: Expr, facts: Assumptions) -> tuple[Expr, int, Expr] | None:
    """An angle, a number of parts, and the algebraic value of exp(i angle/parts)."""
    if not (isinstance(angle, held.atan | held.asin) and facts.is_real(x := angle.args[0])):
        return None
    if isinstance(angle, held.atan):
        return angle, 1, (1 + I * x) / sqrt(1 + x**2)
    if facts.is_nonnegative(1 - x**2):
        return angle, 2, (sqrt(1 + x) * (1 + I) + sqrt(1 - x) * (1 - I)) / 2
    return angle, 1, sqrt(1 - x**2) + I * x


def _rotation(
    form: "NormalForm", angle: Expr, parts: int, value: Expr, multiple: fmpq
) -> RationalFunction:
    """exp(i angle multiple), as a power of a root of the value."""
    unit, turns = form.argument(value), multiple * parts
    degree = form.anchor(("degree", angle), int(turns.q), lcm)
    whole, rest = divmod(int((turns * degree).p), degree)
    if not rest:
        return unit**whole
    return unit**whole * form.root(sympy.exp(I * angle / (parts * degree)), degree, unit) ** rest


def _root(form: "NormalForm", base: RationalFunction, exponent: fmpq) -> RationalFunction:
    """A rational power, as a power of the deepest root of this base in the expression."""
    if base == -1 and 12 % exponent.q == 0:
        angle = sympy.pi * to_rational(exponent)
        return form(held.cos(angle)) + form(sympy.I) * form(held.sin(angle))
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
    under, above = form.expr(base), exponent.expr()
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
