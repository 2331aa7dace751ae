"""The complete set of integer solutions of a binary quadratic equation."""

from collections.abc import Iterator
from functools import cached_property
from heapq import merge
from itertools import groupby, takewhile
from math import gcd, inf, log10
from numbers import Integral, Real
from typing import Any

from gmpy2 import is_square

from derive.errors import InputError
from derive.model import Model
from derive.model.exhibits import Prose, prose
from derive.notation import Formula, latex, plain, read
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.theory.quadratics import forms
from derive.theory.quadratics.conditions import Conditions
from derive.theory.quadratics.equation import Conic, read_equation
from derive.theory.quadratics.explanation import Explanation
from derive.theory.quadratics.families import Family, Pair, Points, by_size, points, size
from derive.theory.quadratics.hyperbola import Hyperbola
from derive.theory.quadratics.obstacles import obstacle
from derive.theory.quadratics.wording import sentences
from numeric.errors import NumericError
from numeric.progress import progress
from numeric.solvers.quadratics.integers import LongInteger, abridged, limit_digits, printable

Form = forms.Indivisible | forms.Parabolic | forms.Factored | forms.Squares

MAX_PAIRS = 5_000_000
DIRECT_SEARCH = 10**1000  # a bound up to which a hyperbola is searched without its unit


def solve_integers(equation: Formula, assume: str = "") -> "IntegerSolutions":
    """Every integer solution of a quadratic equation in two unknowns.

    The equation may be rational, if it clears to degree 2. Pairs list the unknowns in
    alphabetical order.

    >>> solve_integers("x^2 - 8y^2 = 1", "x > 0, y > 0").within(100)
    [(3, 1), (17, 6), (99, 35)]
    """
    return IntegerSolutions(equation, assume)


def normal_form(conic: Conic) -> Form:
    """The simplest equation to which a linear change of the unknowns brings a conic."""
    if (divisor := gcd(*conic[:5])) != 1:
        return forms.Indivisible(divisor)
    if conic.discriminant == 0:
        return forms.parabolic(conic)
    if is_square(conic.discriminant):
        return forms.factored(conic)
    form = forms.complete_squares(conic)
    return Hyperbola(form.change, form.D, form.N) if form.D > 0 and form.N else form


class IntegerSolutions:
    """A set of integer pairs, perhaps infinite, that iterates in order of max(|x|, |y|).

    Nothing is computed until it is asked for, so `within` can answer when the `families` would be
    too large to hold.
    """

    def __init__(self, equation: Formula, assume: str = "") -> None:
        self.facts = Assumptions(assume)
        self.equation = read_equation(equation, self.facts.names)
        self.variables = self.equation.variables
        self.form = normal_form(self.equation.conic)
        self.conditions = Conditions(self.equation, self.facts.relations)

    @cached_property
    def unrestricted(self) -> list[Family]:
        """The families of the cleared equation, before any condition is applied."""
        return self.form.families()

    @cached_property
    def families(self) -> list[Family]:
        """The complete answer: listed `Points`, polynomial `Curve`s and `Orbit`s."""
        if not self.conditions:
            return self.unrestricted
        kept: list[Family] = []
        for family in self.unrestricted:
            pieces = family.split(self.conditions.modulus)
            allowed = [part for piece in pieces for part in piece.restricted(self.conditions)]
            kept += [family] if allowed == pieces else allowed
        listed = points(pair for part in kept if isinstance(part, Points) for pair in part.pairs)
        return listed + [part for part in kept if not isinstance(part, Points)]

    @property
    def is_finite(self) -> bool:
        """Whether there are finitely many solutions."""
        return all(family.is_finite for family in self.families)

    def within(self, bound: float) -> list[Pair]:
        """The solutions with neither unknown beyond a bound, in order of size."""
        if not isinstance(bound, Real) or not 0 <= bound < inf:
            raise InputError(f"The bound must be a finite number, 0 or more, and not {bound!r}.")
        bound = int(bound)
        if isinstance(self.form, Hyperbola) and bound <= DIRECT_SEARCH:
            pairs = [pair for pair in self.form.pairs_within(bound) if self.conditions.allow(*pair)]
        else:
            total = self._count(bound)
            if not self.is_finite:
                limit_digits(total * log10(bound + 1), "These solutions")
            runs = (run for family in self.families for run in family.runs())
            near = (pair for run in runs for pair in takewhile(lambda p: size(p) <= bound, run))
            pairs = list(set(progress(near, "solutions")))
        return [(printable(x), printable(y)) for x, y in sorted(pairs, key=by_size)]

    def __iter__(self) -> Iterator[Pair]:
        runs = (run for family in self.families for run in family.runs())
        for _, same_size in groupby(merge(*runs, key=by_size), key=size):
            seen = set()  # two lines may cross
            for x, y in same_size:
                if (x, y) not in seen:
                    seen.add((x, y))
                    yield printable(x), printable(y)

    def __len__(self) -> int:
        if not self.is_finite:
            raise InputError("There are infinitely many solutions. List some with .within(bound).")
        self._count(None)
        return sum(1 for _ in self)

    def __bool__(self) -> bool:
        return bool(self.families)

    def __contains__(self, pair: Pair) -> bool:
        x, y = int(pair[0]), int(pair[1])
        return (
            (x, y) == tuple(pair) and not self.equation.conic(x, y) and self.conditions.allow(x, y)
        )

    def why_none(self) -> str:
        """The reason that there is no solution, or nothing if there is one."""
        if self.families:
            return ""
        if not self.unrestricted:
            return obstacle(self.equation.conic, self.form)
        faults = ["breaks an assumption"] * bool(self.facts.relations)
        faults += ["makes a divisor 0"] * bool(self.equation.divisors)
        return f"Every solution of the cleared equation {' or '.join(faults)}."

    @cached_property
    def derivation(self) -> Model:
        """The steps to the answer, as a model: print it, or pass it to `derive.write`."""
        model = Model("Integer solutions", ", ".join(f"{name} integer" for name in self.variables))
        if self.facts.relations:
            wanted = ", ".join(f"`{plain(relation)}`" for relation in self.facts.relations)
            model.say(f"Only solutions with {wanted} are wanted.")
        self.explain(model)
        return model

    def explain(self, model: Model, name: str = "normal_form", letters: str = "") -> None:
        """Add the derivation to a model. The result `name` ends in the two new `letters`."""
        Explanation(self, model, name, letters).write()

    def sentences(self, brief: bool = False) -> list[Prose]:
        """The answer in words and formulas. A `brief` one abridges long numbers."""
        if not self.families:
            return [prose(f"There is no solution. {self.why_none()}", read)]
        return list(sentences(self.families, self.variables, brief))

    def text(self, brief: bool = False) -> str:
        """The answer as plain text."""
        return "\n".join(
            "".join(x if isinstance(x, str) else plain(x, compact=True) for x in sentence)
            for sentence in self.sentences(brief)
        )

    def summary(self, pairs: list[Pair] | None = None) -> dict[str, Any]:
        """What `derive solve --json` prints, with some pairs or else those of a listed answer."""
        summary: dict[str, Any] = {"variables": self.variables, "solutions": pairs}
        try:
            families = [{"kind": type(f).__name__.lower(), **vars(f)} for f in self.families]
        except NumericError as error:
            if pairs is None:
                raise
            return _as_json(summary | {"finite": None, "families": None, "reason": str(error)})
        if pairs is None and all(isinstance(family, Points) for family in self.families):
            summary["solutions"] = list(self)
        reason = self.why_none().replace("`", "")
        return _as_json(
            summary | {"finite": self.is_finite, "families": families, "reason": reason}
        )

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return self.text(brief=True)

    def _repr_markdown_(self) -> str:
        return "\n\n".join(
            "".join(x if isinstance(x, str) else f"${latex(x)}$" for x in sentence)
            for sentence in self.sentences(brief=True)
        )

    def _count(self, bound: int | None) -> int:
        total = sum(family.count(bound) for family in self.families)
        if total > MAX_PAIRS:
            raise InputError(
                f"That would be about {abridged(total)} pairs, and at most {MAX_PAIRS:,} are "
                "listed. Lower the bound, add assumptions, or iterate over the solutions."
            )
        return total


def _as_json(value: Any) -> Any:
    """Plain data. An integer too long for Python's JSON reader becomes a string."""
    if isinstance(value, dict):
        return {key: _as_json(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_as_json, value))
    if isinstance(value, Integral) and not isinstance(value, bool):
        whole = printable(int(value))
        return str(whole) if isinstance(whole, LongInteger) else whole
    return value
