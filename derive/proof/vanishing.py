"""Arguments that a normal form is zero although its numerator is not: its atoms are related."""

from collections.abc import Iterator

import sympy
from sympy import Expr, Symbol

from derive.proof import budget
from derive.proof.normal import NormalForm
from derive.proof.order import constants
from derive.proof.order.cells import ends
from derive.proof.order.feasibility import NONPOSITIVE, REAL
from derive.proof.rational import RationalFunction, coefficients, constant_term
from derive.proof.steps import Proof, Step

MAX_ALGEBRAIC_DEGREE = 300
MAX_LOGARITHM_MULTIPLE = 200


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
    if _has_only_vanishing_algebraic_coefficients(form, top):
        return "The difference is an algebraic number nearer to 0 than any other root of its polynomial"
    if _is_zero_by_squaring(form, top):
        return "The two sides have the same square and the same sign"
    if _is_zero_by_exponentiating(form, top):
        return "The two sides have the same exponential, and differ by less than 2 pi"
    constrained = (
        form.facts.equalities
        or not all(atom.is_Symbol for atom in top.atoms())
        or form.facts.relations
    )
    if constrained and len(top.numerator) < 60 and form.signs(top) <= {0}:
        return "The assumptions force the difference to be 0"
    return None


def _algebraic_atoms(form: NormalForm) -> list[Expr]:
    """The roots of rational numbers and of other such roots, the innermost first."""
    found: list[Expr] = []
    for atom, (_, value) in form.roots.items():
        if not atom.free_symbols and set(value.atoms()) <= set(found):
            found.append(atom)
    return found


def _has_only_vanishing_algebraic_coefficients(form: NormalForm, top: RationalFunction) -> bool:
    algebraic = _algebraic_atoms(form)
    parts = [top]
    for atom in top.atoms():
        if atom not in algebraic:
            parts = [c for part in parts for c in part.coefficients(atom) if c]
            if any(part.number() is not None for part in parts):
                return False
    return all(_is_algebraic_zero(form, part, algebraic) for part in parts)


def _is_algebraic_zero(form: NormalForm, number: RationalFunction, algebraic: list[Expr]) -> bool:
    """Resultants give a polynomial with this root; Cauchy's bound keeps its other roots from 0."""
    rough = constants.enclose(number.expr())
    if rough is None or not rough.contains(0):
        return False
    unknown = form.field.generator(_ROOT)
    equation, index = unknown - number, form.field.index(_ROOT)
    for atom in reversed(algebraic):
        degree, value = form.roots[atom]
        if atom in equation.atoms():
            if degree * equation.degree(_ROOT) > MAX_ALGEBRAIC_DEGREE:
                raise budget.TooLarge("An algebraic number has too high a degree.")
            relation = (form.field.generator(atom) ** degree - value).numerator
            equation = form.field.fraction(
                equation.numerator.resultant(relation, form.field.index(atom))
            )
            equation = form.field.fraction(form.reduced(equation).numerator)
            budget.check()
    sizes = [abs(constant_term(part)) for part in coefficients(equation.numerator, index)]
    if not sizes or sizes[0]:
        return False
    lowest = next(filter(None, sizes))
    gap = lowest / (lowest + max(sizes))
    # Beside 1, the evaluator's relative accuracy is an absolute one.
    ball = constants.enclose(number.expr() + 1, gap.height_bits() // 3 + 20)
    return ball is not None and all(
        abs(end - centre) < gap / 2
        for part, centre in ((ball.real, 1), (ball.imag, 0))
        for end in ends(part)
    )


_ROOT = sympy.Dummy("root")


def _is_zero_by_squaring(form: NormalForm, top: RationalFunction) -> bool:
    """a + b sqrt(c) = 0 when a^2 = b^2 c and the two terms do not have the same sign."""
    present = top.atoms()
    atom = next(
        (
            a
            for a, (n, _) in reversed(form.roots.items())
            if n == 2 and a in present and a.is_Pow and a.exp.is_Rational
        ),
        None,
    )
    if atom is None or len(top.numerator) > 200:
        return False
    a, b = top.coefficients(atom)[:2]
    if not a or top.degree(atom) != 1:
        return False
    squares = form.reduced(a**2 - b**2 * form.roots[atom][1])
    if squares and not _is_zero_by_squaring(form, form.field.fraction(squares.numerator)):
        return False
    root = form.field.generator(atom)
    return (
        form.signs(a) <= REAL
        and form.facts.signs(sympy.Mul(a.expr(), (b * root).expr(), evaluate=False)) <= NONPOSITIVE
    )


def _is_zero_by_exponentiating(form: NormalForm, top: RationalFunction) -> bool:
    """A combination of logarithms or of angles is 0 if its exponential is 1 and it is small."""
    kinds = (sympy.log, sympy.atan, sympy.asin)
    if not any(isinstance(atom, kinds) for atom in top.atoms()):
        return False
    for factor, _ in top.factors()[1]:
        total = form.field.fraction(factor)
        inverses = [atom for atom in total.atoms() if isinstance(atom, kinds)]
        slopes = [total.derivative(atom).number() for atom in inverses]
        if not inverses or any(s is None or abs(s) > MAX_LOGARITHM_MULTIPLE for s in slopes):
            continue
        expr, angles = total.expr(), not any(isinstance(atom, sympy.log) for atom in inverses)
        fresh_form = NormalForm(form.facts)
        exponential = sympy.exp(sympy.I * expr if angles else expr, evaluate=False)
        small = form.facts.is_real(expr) and (
            not angles or all(form.facts.is_positive(2 * sympy.pi + s * expr) for s in (1, -1))
        )
        if small:
            rest = fresh_form.of(exponential - 1)
            if not any(isinstance(atom, kinds) for atom in rest.atoms()) and _why_zero(
                fresh_form, fresh_form.field.fraction(rest.numerator)
            ):
                return True
    return False


def _is_zero_off_the_poles(form: NormalForm, expr: Expr) -> bool:
    """An identity that holds for almost all values of a symbol holds wherever it is continuous."""
    if form.generic or not expr.has(sympy.binomial, sympy.rf, sympy.ff, sympy.gamma):
        return False
    moving = expr.free_symbols - set(_rigid_symbols(expr, form))
    if not moving or not form.questions and not expr.has(sympy.gamma):
        return False
    renamed = {symbol: sympy.Dummy(symbol.name) for symbol in sympy.ordered(moving)}
    return not NormalForm(form.facts, generic=list(renamed.values())).of(expr.xreplace(renamed))


def _rigid_symbols(expr: Expr, form: NormalForm) -> Iterator[Symbol]:
    """The symbols that occur other than in a place where the expression is meromorphic."""
    smooth: tuple[Expr, ...] = ()
    if expr.is_Symbol:
        return
    if (
        expr.is_Add
        or expr.is_Mul
        or isinstance(
            expr, sympy.gamma | sympy.factorial | sympy.beta | sympy.exp | sympy.sin | sympy.cos
        )
        or expr.is_Pow
        and expr.exp.is_Integer
        or expr.is_Pow
        and expr.base.is_Rational
        and expr.base > 0
    ):
        smooth = expr.args
    elif isinstance(expr, sympy.binomial | sympy.rf | sympy.ff) and form.facts.is_integer(
        expr.args[1]
    ):
        smooth = expr.args[:1]
        yield from expr.args[1].free_symbols
    else:
        yield from expr.free_symbols
    for part in smooth:
        yield from _rigid_symbols(part, form)
