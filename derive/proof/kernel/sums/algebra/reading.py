"""From SymPy to terms.

The terms equal the expression at each allowed point where it is defined, and the expression
is continuous there in every parameter. So an identity for generic parameters holds at that
point too. A binomial is a quotient of gammas only under the conditions checked here.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import product

import sympy
from sympy import Add, Dummy, Expr, Mul, Rational, S

from derive.proof import budget
from derive.proof.algebra.affine import Affine, Polyhedron, Split, sort_key, variable
from derive.proof.algebra.rational import Field, atoms_of, cancel, is_arithmetic
from derive.proof.functions import gamma_arguments
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.terms import (
    GOLDEN,
    INDEX,
    Factor,
    Gamma,
    Harmonic,
    HyperTerm,
    Power,
    Span,
    TermAlgebra,
    Unsuitable,
    is_pole,
)
from numeric import held
from numeric.held import Sum, gamma

MAX_MONOMIALS = 500


@dataclass(frozen=True)
class Monomial:
    """A term before the field is known: bases are unfactored and offsets arbitrary."""

    coefficient: Expr = S.One
    factors: tuple[tuple[Factor, int], ...] = ()
    span: Span | None = None


Polynomial = list[Monomial]


def region_of(facts: Assumptions) -> Polyhedron:
    """What the facts say about the integers, as far as it is linear."""
    walls = []
    for relation in facts.relations:
        if getattr(relation, "rel_op", "!=") == "!=":
            continue
        form = Affine.of(relation.lhs - relation.rhs) * (-1 if "<" in relation.rel_op else 1)
        if form.slopes and form.variables <= facts.integers:
            _, size = form.direction()
            form *= form.constant.denominator * size.denominator
            walls += {"==": [form, -form], "<": [form - 1], ">": [form - 1]}.get(
                relation.rel_op, [form]
            )
    return Polyhedron().where(*walls)


class TermReader:
    """Reads expressions on a region. Symbols other than `integers` become generic parameters."""

    def __init__(self, facts: Assumptions, region: Polyhedron, integers: Iterable[Expr]) -> None:
        self.facts, self.region = facts, region
        self.integers = {INDEX, *integers}
        self.parameters: dict[Expr, Expr] = {}  # an opaque constant, and the symbol for it

    def terms(self, *exprs: Expr) -> tuple[TermAlgebra, list[list[HyperTerm]]]:
        """The terms of each expression, in one algebra. The summation index is INDEX."""
        polynomials = [self._read(expr) for expr in exprs]
        symbols = set(self.integers)
        for monomial in (monomial for polynomial in polynomials for monomial in polynomial):
            symbols |= monomial.coefficient.free_symbols
            for factor, _ in monomial.factors:
                parts = [factor.base] if isinstance(factor, Power) else factor.argument.variables
                symbols = symbols.union(*(part.free_symbols for part in parts))
        algebra = TermAlgebra(Field(sorted(symbols, key=sort_key)), self.integers)
        return algebra, [
            algebra.collect(term for monomial in polynomial for term in _terms(algebra, monomial))
            for polynomial in polynomials
        ]

    def _read(self, expr: Expr) -> Polynomial:
        budget.check()
        if all(atom.is_Symbol for atom in atoms_of(expr)):
            return [Monomial(expr)]
        try:
            return self._special(expr)
        except Unsuitable:
            if expr.has(INDEX, Sum):
                raise
            return [Monomial(self._parameter(expr))]

    def _special(self, expr: Expr) -> Polynomial:
        if expr.is_Add:
            parts = [monomial for term in expr.args for monomial in self._read(term)]
            plain = Add(*(m.coefficient for m in parts if not (m.factors or m.span)))
            others = [m for m in parts if m.factors or m.span]
            return others if plain == 0 else [*others, Monomial(plain)]
        if expr.is_Mul:
            return _product(*map(self._read, expr.args))
        if isinstance(expr, (sympy.Pow, sympy.exp)):
            return self._power(*expr.as_base_exp())
        if isinstance(expr, Sum):
            return self._sum(expr)
        if type(expr) in _FUNCTIONS:
            return _FUNCTIONS[type(expr)](self, *expr.args)
        above, below = gamma_arguments(expr)
        # Where poles could cancel, the function may be finite and the ratio not.
        self._require(bool(above) and (not below or all(map(self.facts.is_positive, above))))
        return _product(*map(self._gamma, above), *(self._gamma(x, -1) for x in below))

    def _parameter(self, expr: Expr) -> Expr:
        """The expression as a rational function of symbols, with new ones for its opaque parts."""
        if expr.is_Symbol or expr.is_Rational:
            return expr
        if is_arithmetic(expr):
            return expr.func(*map(self._parameter, expr.args))
        if expr.has(INDEX, S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN):
            raise Unsuitable
        base, exponent = expr.as_base_exp()
        count, rest = exponent.as_coeff_Mul(rational=True)
        root = base ** (rest / count.q)
        return self.parameters.setdefault(root, Dummy("c")) ** count.p

    def _sum(self, binder: Sum) -> Polynomial:
        if len(binder.limits) > 1 or binder.function.has(Sum) or binder.has(INDEX):
            raise Unsuitable
        index, low, high = binder.limits[0]
        span = Affine.of(low), Affine.of(high)
        if not all(map(self._is_lattice, span)):
            raise Unsuitable
        if not self.region.decides(span[1] - span[0] + 1):
            return self._backward(binder)
        inside = self.region.where(variable(INDEX) - span[0], span[1] - variable(INDEX))
        reader = TermReader(self.facts.within(INDEX, low, high), inside, self.integers)
        reader.parameters = self.parameters
        summand = reader._read(binder.function.xreplace({index: INDEX}))
        return [Monomial(m.coefficient, m.factors, span) for m in summand]

    def _backward(self, binder: Sum) -> Polynomial:
        """A sum that runs backward is 0 by both conventions if the terms it skips are 0."""
        index, low, high = binder.limits[0]
        walls = (wall.expr() >= 0 for wall in self.region.walls)
        skipped = self.facts.assuming(*walls).within(index, high + 1, low - 1)
        if prover.vanishes(binder.function, skipped):
            return []
        raise Unsuitable

    def _power(self, base: Expr, exponent: Expr) -> Polynomial:
        if exponent.is_Integer:
            return _raised(self._read(base), int(exponent))
        form = Affine.of(exponent)
        counted: list[tuple[Expr, Expr, int]] = []  # base^(count * x) for an integer x
        constant = [base ** Rational(form.constant)]
        for monomial, c in sorted(form.slopes, key=lambda item: sort_key(item[0])):
            integers = [x for x in Mul.make_args(monomial) if self._is_integer(x)]
            if not integers:
                constant.append(base ** (monomial * Rational(c)))
                continue
            x = INDEX if INDEX in integers else min(integers, key=lambda x: x not in self.integers)
            counted.append((base ** (monomial / x / c.denominator), x, c.numerator))
        if not counted and len(constant) == 2 and not form.constant or not form.slopes:
            raise Unsuitable
        if not (form.is_integral and all(map(self._is_integer, form.variables))):
            self._require(self.facts.is_nonzero(base))
        factors = tuple((Power(self._parameter(b), x), count) for b, x, count in counted)
        if any(factor.base.free_symbols & self.integers for factor, _ in factors) or base == 0:
            raise Unsuitable
        return [Monomial(Mul(*map(self._parameter, constant)), factors)]

    def _is_integer(self, x: Expr) -> bool:
        return x in self.integers or x in self.facts.integers

    def _is_lattice(self, form: Affine) -> bool:
        return form.is_integral and form.variables <= self.integers

    def _avoids_integers(self, form: Affine) -> bool:
        """Whether the form is no integer for generic parameters."""
        fractional = not form.is_integral and (form - form.constant).is_integral
        return fractional or not form.variables <= self.integers

    def _form(self, expr: Expr) -> Affine:
        form = Affine.of(self._parameter(expr))
        generic = Affine(frozenset(item for item in form.slopes if item[0] not in self.integers))
        if not all(x.is_Symbol for x in generic.variables):
            symbols = cancel(generic.expr()).free_symbols
            self._require(bool(symbols) and not generic.expr().free_symbols & self.integers)
        return form

    def _decides(self, form: Affine) -> bool:
        try:
            return self.region.decides(form)
        except Split:
            if form.slope(INDEX):
                raise Unsuitable from None
            raise

    def _require(self, condition: bool) -> None:
        if not condition:
            raise Unsuitable

    def _gamma(self, x: Expr, power: int = 1) -> Polynomial:
        return [Monomial(factors=((Gamma(self._form(x)), power),))]

    def _sign(self, exponent: Expr) -> Polynomial:
        return self._read(S.NegativeOne**exponent)

    def _falling(self, a: Expr, b: Expr) -> Polynomial:
        top, count = self._form(a), self._form(b)
        if self._is_lattice(count) and self._is_lattice(top):
            if not self._decides(top):
                return _product(self._sign(b), self._gamma(b - a), self._gamma(-a, -1))
        elif not (self._is_lattice(count) and self._avoids_integers(top)):
            self._require(self.facts.is_positive(a + 1))
        return _product(self._gamma(a + 1), self._gamma(a - b + 1, -1))

    def _rising(self, a: Expr, b: Expr) -> Polynomial:
        start, count = self._form(a), self._form(b)
        if self._is_lattice(count) and self._is_lattice(start):
            return _product(self._sign(b), self._falling(-a, b))
        if not (self._is_lattice(count) and self._avoids_integers(start)):
            self._require(self.facts.is_positive(a))
        return _product(self._gamma(a + b), self._gamma(a, -1))

    def _binomial(self, a: Expr, b: Expr) -> Polynomial:
        top, count = self._form(a), self._form(b)
        lattice = self._is_lattice(top) and self._is_lattice(count)
        if lattice and not self._decides(top) and not self._decides(count):
            return []
        return _product(self._falling(a, b), self._gamma(b + 1, -1))

    def _double_factorial(self, x: Expr) -> Polynomial:
        odd = self._form(x).constant % 2
        u = ((x + odd) / 2).expand()
        self._require(self.facts.is_integer(u) and self.facts.is_nonnegative(u))
        even = _product(self._read(2**u), self._gamma(u + 1))
        return _product(self._gamma(2 * u + 1), _raised(even, -1)) if odd else even

    def _harmonic(self, x: Expr, power: Expr = S.One) -> Polynomial:
        self._require(power.is_Integer and power > 0)
        return [Monomial(factors=((Harmonic(self._form(x), int(power)), 1),))]

    def _polygamma(self, m: Expr, x: Expr) -> Polynomial:
        number = self._harmonic(x - 1, m + 1)
        at_one = self._parameter(held.polygamma(m, 1))
        return [*_product([Monomial((-1) ** m * gamma(m + 1))], number), Monomial(at_one)]

    def _binet(self, n: Expr, ahead: Expr, behind: Expr) -> Polynomial:
        """ahead*phi^n + behind*(-1/phi)^n."""
        form = self._form(n)
        self._require(form.is_integral and all(map(self._is_integer, form.variables)))
        return [
            Monomial(
                c * base**form.constant, tuple((Power(base, x), int(e)) for x, e in form.slopes)
            )
            for c, base in ((ahead, GOLDEN), (behind, -1 / GOLDEN))
        ]

    def _fibonacci(self, n: Expr, *polynomial: Expr) -> Polynomial:
        self._require(not polynomial)
        return self._binet(n, (2 * GOLDEN - 1) / 5, (1 - 2 * GOLDEN) / 5)


_FUNCTIONS: dict[type, Callable[..., Polynomial]] = {
    held.binomial: TermReader._binomial,
    held.RisingFactorial: TermReader._rising,
    held.FallingFactorial: TermReader._falling,
    held.factorial2: TermReader._double_factorial,
    held.harmonic: TermReader._harmonic,
    held.polygamma: TermReader._polygamma,
    held.fibonacci: TermReader._fibonacci,
    held.lucas: lambda reader, n: reader._binet(n, S.One, S.One),
}


def _product(*polynomials: Polynomial) -> Polynomial:
    result: Polynomial = []
    for parts in product(*polynomials):
        spans = [part.span for part in parts if part.span]
        if len(spans) > 1 or len(result) > MAX_MONOMIALS:
            raise Unsuitable
        factors = tuple(item for part in parts for item in part.factors)
        result.append(Monomial(Mul(*(part.coefficient for part in parts)), factors, *spans))
    return result


def _raised(polynomial: Polynomial, power: int) -> Polynomial:
    if len(polynomial) == 1 and not polynomial[0].span:
        factors = tuple((factor, count * power) for factor, count in polynomial[0].factors)
        if not any(isinstance(factor, Harmonic) and count < 0 for factor, count in factors):
            return [Monomial(polynomial[0].coefficient ** power, factors)]
    if not 0 < power <= 8:
        raise Unsuitable
    return _product(*[polynomial] * power)


def _terms(algebra: TermAlgebra, monomial: Monomial) -> list[HyperTerm]:
    """The monomial with each base split into irreducible ones."""
    factors: list[tuple[Factor, int]] = []
    for factor, power in monomial.factors:
        if isinstance(factor, Power):
            parts = algebra.powers(algebra.fraction(factor.base), factor.exponent)
            factors += [(part, count * power) for part, count in parts]
        else:
            factors.append((factor, power))
    infinite = [power for f, power in factors if isinstance(f, Gamma) and is_pole(f.argument)]
    if infinite and max(infinite) < 0:
        return []
    terms = algebra.product(algebra.fraction(monomial.coefficient), factors)
    return [term.over(monomial.span) for term in terms]
