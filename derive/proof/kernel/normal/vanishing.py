"""Arguments that a normal form is zero although its numerator is not: its atoms are related."""

from collections.abc import Iterator

import sympy
from sympy import Expr, Symbol, pi
from sympy.core.function import AppliedUndef

from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import (
    NONNEGATIVE,
    NONPOSITIVE,
    POSITIVE,
    REAL,
    ZERO,
    Possible,
)
from derive.proof.functions import record_of
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import NormalForm, algebraic
from derive.proof.steps import Proof, Step
from numeric import held

MAX_LOGARITHM_MULTIPLE = 200
MAX_SQUARED_TERMS = 200
MAX_INVERSES = 4
_INVERSES = (held.floor, held.log, held.asin, held.atan)


def prove(form: NormalForm, value: RationalFunction, expr: Expr) -> Proof | None:
    """A proof that `value`, the normal form of `expr`, is zero."""
    top = form.field.fraction(value.numerator)
    reason = _why_zero(form, top)
    if reason is None and _is_zero_off_the_poles(form, expr):
        reason = (
            "The sides have the same normal form away from the poles of gamma, and are continuous"
        )
    return Proof((Step(reason),)) if reason else None


def _why_zero(form: NormalForm, top: RationalFunction) -> str | None:
    if not top:
        return "The two sides have the same normal form"
    return next((reason for argument, reason in _ARGUMENTS if argument(form, top)), None)


def _follows_from_equalities(form: NormalForm, top: RationalFunction) -> bool:
    zeros = [form.facts.eliminate(zero) for zero in form.facts.equalities]
    for zero in [form.argument(zero) for zero in zeros if not zero.has(sympy.zoo, sympy.nan)]:
        if zero:
            top = form.field.fraction(top.numerator % zero.numerator)
    return not top


def _is_forced_by_signs(form: NormalForm, top: RationalFunction) -> bool:
    closed = any(not isinstance(r, sympy.Lt | sympy.Gt | sympy.Ne) for r in form.facts.relations)
    rational = all(
        not atom.is_Pow and not atom.is_Function or isinstance(atom, held.floor | AppliedUndef)
        for atom in top.atoms()
    )
    return closed and rational and len(top.numerator) < 30 and form.signs(top) <= ZERO


def _gives_an_inverse_its_value(form: NormalForm, top: RationalFunction) -> bool:
    """asin(y) = c when sin(c) = y and c is in the principal range; likewise floor and log."""
    inverses = [atom for atom in top.atoms() if _is_inverse(atom, form) and top.degree(atom) == 1]
    for atom in inverses[-2:] if len(inverses) <= MAX_INVERSES else ():
        rest, slope = top.coefficients(atom)
        if 0 not in form.signs(slope):
            value = form.expr(form.reduced(-rest / slope))
            if not value.has(atom) and _is_value_of(atom, value, form.facts):
                return True
    return False


def _is_inverse(atom: Expr, form: NormalForm) -> bool:
    is_root = atom.is_Pow and atom in form.roots and atom.exp.is_Rational and atom.exp.p == 1
    return is_root or isinstance(atom, _INVERSES)


def _is_value_of(atom: Expr, c: Expr, facts: Assumptions) -> bool:
    y = atom.args[0]

    def is_within(angle: Expr, reach: Expr, signs: Possible) -> bool:
        return all(facts.signs(reach + side * angle) <= signs for side in (1, -1))

    if atom.is_Pow:
        return facts.is_nonnegative(c) and _vanishes(c**atom.exp.q - y, facts)
    if isinstance(atom, held.floor):
        return facts.is_integer(c) and facts.is_nonnegative(y - c) and facts.is_positive(c + 1 - y)
    if isinstance(atom, held.asin):
        return is_within(c, pi / 2, NONNEGATIVE) and _vanishes(
            held.sin(c, evaluate=False) - y, facts
        )
    if isinstance(atom, held.atan):
        return is_within(c, pi / 2, POSITIVE) and _vanishes(held.sin(c) - y * held.cos(c), facts)
    parts = facts.complex_parts(c)
    principal = parts is not None and is_within(parts[1], pi, POSITIVE)
    return principal and _vanishes(sympy.exp(c, evaluate=False) - y, facts)


def _vanishes(expr: Expr, facts: Assumptions) -> bool:
    """Whether an expression is zero by the arguments that do not recurse into this function."""
    form = NormalForm(facts)
    top = form.field.fraction(form.of(expr).numerator)
    return not top or any(argument(form, top) for argument, _ in _ARGUMENTS[:3])


def _is_zero_by_squaring(form: NormalForm, top: RationalFunction) -> bool:
    """a + b sqrt(c) = 0 when a^2 = b^2 c, and a is not b sqrt(c) itself."""
    present = top.atoms()
    roots = [atom for atom, (degree, _) in form.roots.items() if degree == 2 and atom in present]
    roots = [
        atom for atom in roots if isinstance(atom, held.Abs) or atom.is_Pow and atom.exp.is_Rational
    ]
    if not roots or len(top.numerator) > MAX_SQUARED_TERMS or top.degree(roots[-1]) != 1:
        return False
    a, b = top.coefficients(roots[-1])
    squares = form.reduced(a**2 - b**2 * form.roots[roots[-1]][1])
    if not a or (
        squares and not _is_zero_by_squaring(form, form.field.fraction(squares.numerator))
    ):
        return False
    # Where b is 0, so is a. Elsewhere a/b is the root or its opposite.
    if form.facts.is_nonnegative(roots[-1]):
        return form.signs(form.reduced(a / b)) <= NONPOSITIVE
    product = sympy.Mul(form.expr(a), form.expr(b), roots[-1], evaluate=False)
    return form.signs(a) <= REAL and form.facts.signs(product) <= NONPOSITIVE


def _is_zero_by_exponentiating(form: NormalForm, top: RationalFunction) -> bool:
    """A combination of logarithms or of angles is 0 if its exponential is 1 and it is small."""
    kinds = (held.log, held.atan, held.asin)
    for factor, _ in top.factors()[1] if any(isinstance(a, kinds) for a in top.atoms()) else ():
        total = form.field.fraction(factor)
        inverses = [atom for atom in total.atoms() if isinstance(atom, kinds)]
        slopes = [total.derivative(atom).number() for atom in inverses]
        if not inverses or any(s is None or abs(s) > MAX_LOGARITHM_MULTIPLE for s in slopes):
            continue
        exponent = form.expr(total)
        is_small = form.facts.is_real(exponent)
        if not any(isinstance(atom, held.log) for atom in inverses):
            is_small = all(form.facts.is_positive(2 * pi + side * exponent) for side in (1, -1))
            exponent *= sympy.I
        if is_small and _vanishes(sympy.exp(exponent, evaluate=False) - 1, form.facts):
            return True
    return False


def _is_zero_off_the_poles(form: NormalForm, expr: Expr) -> bool:
    """An identity that holds for almost all values of a symbol holds wherever it is continuous."""
    if form.generic or not expr.has(held.binomial, held.rf, held.ff, held.gamma):
        return False
    moving = expr.free_symbols - set(_rigid_symbols(expr, form))
    if not moving or not form.questions and not expr.has(held.gamma):
        return False
    renamed = {symbol: sympy.Dummy(symbol.name) for symbol in sympy.ordered(moving)}
    return not NormalForm(form.facts, generic=list(renamed.values())).of(expr.xreplace(renamed))


def _rigid_symbols(expr: Expr, form: NormalForm) -> Iterator[Symbol]:
    """The symbols that occur other than in a place where the expression is meromorphic."""
    smooth: tuple[Expr, ...] = ()
    if expr.is_Symbol:
        return
    if _is_meromorphic(expr):
        smooth = expr.args
    elif isinstance(expr, held.binomial | held.rf | held.ff) and form.facts.is_integer(
        expr.args[1]
    ):
        smooth = expr.args[:1]
        yield from expr.args[1].free_symbols
    else:
        yield from expr.free_symbols
    for part in smooth:
        yield from _rigid_symbols(part, form)


def _is_meromorphic(expr: Expr) -> bool:
    """Whether the outermost operation has no cut, and no value by convention at a pole."""
    if expr.is_Pow:
        return bool(expr.exp.is_Integer or expr.base.is_Rational and expr.base > 0)
    has_poles = isinstance(expr, held.gamma | held.factorial | held.beta)
    return expr.is_Add or expr.is_Mul or has_poles or record_of(expr).is_entire


_ARGUMENTS = (
    (_follows_from_equalities, "The difference is a combination of the assumed equalities"),
    (
        algebraic.has_zero_coefficients,
        "The difference is algebraic, and smaller than a non-zero number of its size can be",
    ),
    (_is_zero_by_squaring, "The two sides have the same square and the same sign"),
    (
        _is_zero_by_exponentiating,
        "The two sides have the same exponential, and differ by less than 2 pi",
    ),
    (
        _gives_an_inverse_its_value,
        "The claimed value meets the function's definition, range included",
    ),
    (_is_forced_by_signs, "The assumptions let the difference be neither positive nor negative"),
)
