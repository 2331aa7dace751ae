"""The functions, constants and letters that a formula may name."""

from collections.abc import Callable

import sympy
from sympy import Basic, Expr

from numeric import held, statistical

CONSTANTS = {
    "pi": sympy.pi,
    "E": sympy.E,
    "I": sympy.I,
    "oo": sympy.oo,
    "EulerGamma": sympy.EulerGamma,
    "Catalan": sympy.Catalan,
    "GoldenRatio": sympy.GoldenRatio,
    "zoo": sympy.zoo,
    "nan": sympy.nan,
    "True": sympy.true,
    "False": sympy.false,
}

_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_CAPITAL = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_OTHER = "upsilon phi chi psi omega varepsilon vartheta varphi ell"
GREEK = dict(zip("αβγδεζηθικλμνξπρστΓΔΘΛΞΠΣΥΦΨΩυφχψωϵϑϕℓ", f"{_SMALL} {_CAPITAL} {_OTHER}".split()))

SIGNS = {
    "=": sympy.Eq,
    "!=": sympy.Ne,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
}
CONNECTIVES = {"&": sympy.And, "|": sympy.Or, "~": sympy.Not}

# These bind a variable, so what is inside them has no value on its own.
BINDERS = ("Sum", "Product", "Integral", "Limit", "Subs")


def _real_root(x: Expr, n: Expr) -> Expr:
    """The real root of a negative number if n is odd, and otherwise the principal root."""
    odd = sympy.Eq(held.im(x), 0) & sympy.Eq(held.Mod(n, 2), 1)
    return held.Piecewise((held.sign(x) * held.Abs(x) ** (1 / n), odd), (x ** (1 / n), True))


FUNCTIONS: dict[str, Callable[..., Basic]] = {
    **held.FUNCTIONS,
    **statistical.FUNCTIONS,
    **{name: getattr(held, name) for name in (*BINDERS, "Derivative")},
    **{name: getattr(sympy, name) for name in ("exp", "sqrt", "cbrt", "root")},
    "real_root": _real_root,
    "Matrix": sympy.ImmutableMatrix,
    "det": lambda matrix: matrix.det(method="berkowitz"),  # divides by nothing
    "trace": lambda matrix: matrix.trace(),
}

# These take or give matrices of symbolic size, and have no scalar meaning. With their arities.
MATRIX_FUNCTIONS = {
    "Identity": (1,),
    "Ones": (1,),
    "ZeroMatrix": (2,),
    "diag": (1,),
    "vec": (1,),
    "BlockMatrix": (1,),
    "KroneckerProduct": (2,),
    "HadamardProduct": (2,),
    "MatrixElement": (2, 3),
}

SYNONYMS = {
    "Trace": "trace",
    "Transpose": "transpose",
    "Determinant": "det",
    "ln": "log",
    "logGamma": "loggamma",
    "abs": "Abs",
    "max": "Max",
    "min": "Min",
    "ceil": "ceiling",
    "arcsin": "asin",
    "arccos": "acos",
    "arctan": "atan",
    "diff": "Derivative",
    "integrate": "Integral",
    "limit": "Limit",
    "summation": "Sum",
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
}
