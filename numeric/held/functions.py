"""The held subclass of each of SymPy's functions."""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, S, Tuple
from sympy.core.cache import cacheit
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean

from numeric.held.classes import HELD, hold, holding
from numeric.held.values import value_at


class _Call:
    @cacheit
    def __new__(cls: Any, *args: Any, evaluate: bool = True) -> Any:
        if cls.__base__ is sympy.Heaviside and len(args) == 1:
            args += (S.Half,)
        takes_lists = cls.__base__ in (sympy.hyper, sympy.meijerg)
        call = (cls.__base__ if takes_lists else sympy.Function).__new__(cls, *args, evaluate=False)
        value = value_at(cls.__name__, call.args) if evaluate else None
        return call if value is None else value

    def fdiff(self: Any, argindex: int = 1) -> Expr:
        slope = _by_formula(self, self.args, lambda call: call.fdiff(argindex))
        return hold(sympy.Function.fdiff(self, argindex)) if slope is None else slope

    def _eval_rewrite(self: Any, rule: type, args: Sequence[Basic], **hints: Any) -> Expr | None:
        return _by_formula(self, args, lambda call: call.rewrite(rule))

    def _eval_expand_trig(self: Any, **hints: Any) -> Expr:
        if not isinstance(self, sympy.sin | sympy.cos | sympy.tan):
            return self
        terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(self.args[0])]
        marks = {Dummy(): rest for _, rest in terms}
        angle = sympy.Add(*(count * mark for (count, _), mark in zip(terms, marks)))
        return hold(sympy.expand_trig(self.func.__base__(angle))).xreplace(marks)

    def _eval_derivative(self: Any, x: Expr) -> Expr | None:
        if isinstance(self, sympy.Abs):  # its `fdiff` holds on the real line only
            return None
        return sympy.Function._eval_derivative(self, x)


def _by_formula(call: Expr, args: Sequence[Basic], find: Callable[[Expr], Expr]) -> Expr | None:
    """SymPy's general formula, found for dummy arguments so that it evaluates none of ours."""
    marks = [Dummy() if isinstance(x, Expr) else x for x in args]
    formula = find(sympy.Function.__new__(type(call).__base__, *marks, evaluate=False))
    return None if formula.has(sympy.Derivative) else hold(formula).xreplace(dict(zip(marks, args)))


class _Extremum:
    """Max or Min, which compares rational and infinite arguments only."""

    def __new__(cls: Any, *args: Any, evaluate: bool = True) -> Any:
        given = sympy.sympify(args, strict=False)
        parts = {part for x in given for part in (x.args if type(x) is cls else [x])}
        if any(
            x.has(S.NaN, S.ComplexInfinity) or (x / sympy.I).is_Number and x != 0 for x in parts
        ):
            raise ValueError("its arguments must be real")
        if cls.zero in parts:
            return cls.zero
        if numbers := {x for x in parts if x.is_Number}:
            parts = parts - numbers | {(max if cls.zero > 0 else min)(numbers)}
        parts -= {cls.identity}
        if len(parts) < 2:
            return parts.pop() if parts else cls.identity
        extremum = Expr.__new__(cls, *sympy.ordered(parts))
        extremum._argset = frozenset(parts)
        return extremum


class _Piece:
    def __new__(cls, value: Any, condition: Any) -> Any:
        value, condition = sympy.sympify((value, condition))
        if not isinstance(condition, Boolean):
            raise TypeError(f"{condition} is not a condition")
        return Tuple.__new__(cls, value, condition)


class _Piecewise:
    """Drops the pieces that a condition True or False rules out, and changes no other."""

    def __new__(cls, *pieces: Any, evaluate: bool = True) -> Any:
        if not pieces:
            raise TypeError("it needs at least one piece, as in (1, x > 0)")
        kept = []
        for piece in (Piece(*piece) for piece in pieces):
            if piece.cond is not S.false:
                kept.append(piece)
            if piece.cond is S.true:
                break
        while len(kept) > 1 and kept[-1].cond is S.true and kept[-2].expr == kept[-1].expr:
            del kept[-2]
        if not kept:
            return S.NaN
        return kept[0].expr if kept[0].cond is S.true else Basic.__new__(cls, *kept)

    def _eval_derivative(self: Any, x: Expr) -> Expr:
        return self.func(*((value.diff(x), condition) for value, condition in self.args))


def _held(plain: type) -> Any:
    special = {sympy.Max: _Extremum, sympy.Min: _Extremum, sympy.Piecewise: _Piecewise}
    return HELD.get(plain) or holding(plain)(special.get(plain, _Call))


_PLAIN = {**vars(sympy.functions), "Mod": sympy.Mod}
FUNCTIONS = {
    name: _held(plain)
    for name, plain in _PLAIN.items()
    if isinstance(plain, sympy.FunctionClass) and plain is not sympy.exp
}
Piece = holding(ExprCondPair)(_Piece)
