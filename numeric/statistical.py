"""Phi, phi, Phi_inv, expit and logit, as SymPy functions that know their own definitions.

A definition is written so that it keeps its relative accuracy in the tails, and SymPy must not
evaluate it: it would turn erfc(-x) into 2 - erfc(x).
"""

from typing import Any, ClassVar

import sympy
from sympy import Expr, S, exp, oo, pi, sqrt


class Defined(sympy.Function):
    """A function of one variable that keeps its name, and is computed from `definition()`."""

    nargs = 1
    is_number = False  # so that SymPy never rounds one in order to compare it
    exact_values: ClassVar[dict[Expr, Expr]] = {}
    tex: ClassVar[str]

    @classmethod
    def eval(cls, x: Expr) -> Expr | None:
        return cls.exact_values.get(x)

    def definition(self) -> Expr:
        """The same value in SymPy's own functions."""
        raise NotImplementedError

    def _eval_rewrite(self, rule: type, args: tuple[Expr, ...], **hints: Any) -> Expr:
        call = self.func(*args, evaluate=False)
        return call.definition().rewrite(rule) if rule in _BASES else call

    def _eval_expand_func(self, **hints: Any) -> Expr:
        return self.definition()

    def _eval_evalf(self, prec: int) -> Expr | None:
        from numeric.exact import evaluate

        if self.free_symbols:
            return None
        digits = int(prec * 0.302) + 3
        value = evaluate(self, {}, digits=digits)
        if value.status != "number":
            return None
        z = value.mpmath()
        real, imaginary = (
            sympy.Float(part, digits) if part else S.Zero for part in (z.real, z.imag)
        )
        return real + sympy.I * imaginary

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        call = rf"{self.tex}\left({printer._print(self.args[0])}\right)"
        return f"{call}^{{{exp}}}" if exp else call

    def _pythoncode(self, printer: Any) -> str:
        return f"({printer._print(self.definition())})"

    _lambdacode = _mpmathcode = _numpycode = _ccode = _pythoncode


_BASES = (sympy.erf, sympy.erfc, sympy.erfinv, sympy.erfcinv, sympy.exp, sympy.log)


class Phi(Defined):
    """The distribution function of the standard normal law."""

    exact_values = {-oo: S.Zero, S.Zero: S.Half, oo: S.One}
    tex = r"\Phi"

    def definition(self) -> Expr:
        return sympy.erfc(-self.args[0] / sqrt(2), evaluate=False) / 2

    def fdiff(self, argindex: int = 1) -> Expr:
        return phi(*self.args)


class phi(Defined):
    """The density of the standard normal law."""

    exact_values = {-oo: S.Zero, oo: S.Zero}
    tex = r"\phi"

    def definition(self) -> Expr:
        return exp(-(self.args[0] ** 2) / 2) / sqrt(2 * pi)

    def fdiff(self, argindex: int = 1) -> Expr:
        return -self.args[0] * self


class Phi_inv(Defined):
    """The quantile function of the standard normal law."""

    exact_values = {S.Half: S.Zero}
    tex = r"\Phi^{-1}"

    def definition(self) -> Expr:
        return -sqrt(2) * sympy.erfcinv(2 * self.args[0], evaluate=False)

    def fdiff(self, argindex: int = 1) -> Expr:
        return 1 / phi(self)


class expit(Defined):
    """The logistic function, 1/(1 + exp(-x))."""

    exact_values = {-oo: S.Zero, S.Zero: S.Half, oo: S.One}
    tex = r"\operatorname{expit}"

    def definition(self) -> Expr:
        return 1 / (1 + exp(-self.args[0]))

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * expit(-self.args[0])  # 1 - expit(x) would cancel in the upper tail


class logit(Defined):
    """The log of the odds, log(p/(1 - p))."""

    exact_values = {S.Half: S.Zero}
    tex = r"\operatorname{logit}"

    def definition(self) -> Expr:
        (p,) = self.args
        return sympy.log(p / (1 - p), evaluate=False)

    def fdiff(self, argindex: int = 1) -> Expr:
        (p,) = self.args
        return 1 / (p * (1 - p))


FUNCTIONS = {function.__name__: function for function in (Phi, phi, Phi_inv, expit, logit)}
