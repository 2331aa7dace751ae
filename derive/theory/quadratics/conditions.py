"""Which pairs the assumptions and the written divisors allow."""

import operator
from collections.abc import Callable, Iterable
from math import lcm
from typing import Any

import sympy
from flint import fmpz_mpoly
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.notation import from_sympy, plain
from derive.theory.quadratics.equation import RING, Equation, RationalReader
from numeric import held

Test = Callable[[int, int], bool]

_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def value_at(polynomial: fmpz_mpoly, x: Any, y: Any) -> Any:
    """A polynomial at two integers, or at two polynomials in a parameter."""
    return sum(int(c) * x ** int(i) * y ** int(j) for (i, j), c in polynomial.terms())


class Conditions:
    """A test of pairs that sees only the signs of `polynomials` and residues to a `modulus`."""

    def __init__(self, equation: Equation, relations: Iterable[Boolean]) -> None:
        self.polynomials: list[fmpz_mpoly] = []
        self.modulus = 1
        self._conic = equation.conic
        self._read = RationalReader(equation.variables, list(equation.divisors))
        self._tests = [self._test(relation) for relation in relations]
        self._tests += [self._sign_test(divisor, "!=") for divisor in self._read.divisors]

    def __bool__(self) -> bool:
        return bool(self._tests)

    def allow(self, x: int, y: int) -> bool:
        """Whether a pair meets every condition."""
        return all(test(x, y) for test in self._tests)

    def reach(self) -> int:
        """A size of x beyond which no condition changes along a branch of a hyperbola."""
        conic, reach = self._conic(*RING.gens()), 0
        for polynomial in self.polynomials:
            crossings = conic.resultant(polynomial, "y")  # its roots are within Cauchy's bound
            reach = max([reach, *(1 + abs(int(c)) for c in crossings.coeffs())])
        return reach

    def _test(self, relation: Boolean) -> Test:
        if isinstance(relation, sympy.And | sympy.Or):
            tests = [self._test(part) for part in relation.args]
            combine = all if isinstance(relation, sympy.And) else any
            return lambda x, y: combine(test(x, y) for test in tests)
        if relation in (sympy.true, sympy.false):
            return lambda x, y: bool(relation)
        if not relation.is_Relational:
            raise InputError(f"The assumption {plain(relation)} is not an equation or inequality.")
        if isinstance(relation.lhs, held.Mod) and relation.rhs.is_Integer:
            top, bottom = self._read(from_sympy(relation.lhs.args[0]))
            if bottom.is_one() and (m := relation.lhs.args[1]).is_Integer and m > 0:
                self.modulus = lcm(self.modulus, m.p)
                compare = _COMPARE[relation.rel_op]
                return lambda x, y: compare(value_at(top, x, y) % m.p, relation.rhs.p)
        for size in relation.atoms(held.Abs):
            (inner,) = size.args
            cases = [(s * inner >= 0) & relation.xreplace({size: s * inner}) for s in (1, -1)]
            return self._test(sympy.Or(*cases))
        top, bottom = self._read(from_sympy(relation.lhs - relation.rhs))
        return self._sign_test(top * bottom, relation.rel_op)

    def _sign_test(self, polynomial: fmpz_mpoly, sign: str) -> Test:
        self.polynomials.append(polynomial)
        return lambda x, y: _COMPARE[sign](value_at(polynomial, x, y), 0)
