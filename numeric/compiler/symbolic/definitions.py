"""Functions that are computed through others, by the name of their SymPy class."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import S, pi, sqrt

from numeric.errors import NumericError


def _spherical(bessel: Any, at_zero: Callable[[Any], Any]) -> Callable[..., Any]:
    """A spherical Bessel function. The two roots have opposite phases where z is negative."""
    return lambda n, z: sympy.Piecewise(
        (at_zero(n), sympy.Eq(z, 0)), (sqrt(pi / 2) * bessel(n + S.Half, z) / sqrt(z), True)
    )


def _associated_legendre(n: Any, m: Any, x: Any) -> Any:
    """Ferrers' function of whole order, as in SciPy's `lpmv`."""
    k = abs(m)
    series = sympy.hyper([k - n, n + k + 1], [k + 1], (1 - x) / 2)
    front = sympy.Piecewise(((-1) ** k * sympy.rf(n - k + 1, 2 * k), m >= 0), (1, True))
    value = front * (1 - x**2) ** (k / 2) / (2**k * sympy.factorial(k)) * series
    return sympy.Piecewise((value, sympy.Eq(m, sympy.floor(m))))


def _singularity(x: Any, a: Any, n: Any) -> Any:
    spike = sympy.And(n < 0, sympy.Eq(x, a))
    return sympy.Piecewise((S.Infinity, spike), ((x - a) ** n, (n >= 0) & (x >= a)), (0, True))


def _dot(a: Any, b: Any) -> Any:
    if not (isinstance(a, sympy.MatrixBase) and isinstance(b, sympy.MatrixBase)):
        raise NumericError("A dot product needs vectors whose length is a number.")
    return a.dot(b)


DEFINITIONS: dict[str, Callable[..., Any]] = {
    "jn": _spherical(sympy.besselj, lambda n: sympy.KroneckerDelta(n, 0)),
    "yn": _spherical(sympy.bessely, lambda n: S.NegativeInfinity),
    "assoc_legendre": _associated_legendre,
    "SingularityFunction": _singularity,
    "cosm1": lambda x: -2 * sympy.sin(x / 2) ** 2,
    "powm1": lambda x, y: x**y - 1,
    "minimum": sympy.Min,
    "maximum": sympy.Max,
    "DotProduct": _dot,
}
