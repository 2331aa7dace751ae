"""The derivation of an answer, with every change of the equation checked."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING, Any

from derive.model import Model
from derive.model.exhibits import Paragraph
from derive.notation import plain, tree
from derive.notation.editing import fresh_name
from derive.notation.tree import Node
from derive.theory.quadratics import wording
from derive.theory.quadratics.families import Curve, Pair, by_size
from derive.theory.quadratics.forms import Factored, Parabolic, Squares, Substitution
from derive.theory.quadratics.hyperbola import Hyperbola
from derive.theory.quadratics.wording import counted, equal, integer, linear, polynomial, squared
from numeric.solvers.quadratics.integers import abridged
from numeric.solvers.quadratics.pell_equation import chakravala

if TYPE_CHECKING:
    from derive.theory.quadratics.solutions import IntegerSolutions

MAX_ROWS = 24
MAX_CHECKS_SHOWN = 4
LONGEST_CELL = 30  # digits


def chakravala_table(model: Model, D: int, most: int = MAX_ROWS, letters: str = "xy") -> None:
    """Add the first steps of the Chakravala to a model, with two letters for its unknowns."""
    x, y = list(letters)
    steps = list(islice(chakravala(D), most))
    is_whole = steps[-1].k == 1
    model.table(
        f"{'The' if is_whole else f'The first {most} steps of the'} Chakravala for `D = {D}`. "
        f"Each row has `{x}^2 - D*{y}^2 = k`.",
        ["step", "`p`", "`k`", f"`{x}`", f"`{y}`"],
        [[i, *map(_cell, step)] for i, step in enumerate(steps, 1)],
    )


def _cell(n: int) -> Any:
    return int(n) if abs(n) < 10**LONGEST_CELL else abridged(n, LONGEST_CELL)


class Explanation:
    """Writes the derivation of some solutions into a model."""

    def __init__(
        self, solutions: "IntegerSolutions", model: Model, name: str, letters: str
    ) -> None:
        self.solutions, self.model, self.letters = solutions, model, letters
        self.conic = solutions.equation.conic
        self.x, self.y = map(tree.Name, solutions.variables)
        self.chain = model.derive(name, solutions.equation.written)

    def write(self) -> None:
        """The reduction, the solutions of the reduced equation, and the answer."""
        form = self.solutions.form
        if not (isinstance(form, Squares) and self._reads(self._in_squares(form))):
            cleared = equal(wording.quadratic(self.conic, self.x, self.y), integer(0))
            divides = self.solutions.equation.divisors
            self._restate(cleared, "clear denominators" if divides else "collect terms")
        match form:
            case Parabolic():
                self._parabolic(form)
            case Factored():
                self._factored(form)
            case Hyperbola():
                self._hyperbola(form)
            case Squares():
                self._finite(form)
        self._check_curves()
        self.model.section("The answer")
        if self.solutions.families and self.solutions.families != self.solutions.unrestricted:
            self.model.say("These are all the solutions that meet the conditions.")
        self.model.items += map(Paragraph, self.solutions.sentences(brief=True))

    def _parabolic(self, form: Parabolic) -> None:
        def line(u: Node, v: Node) -> Node:
            left = polynomial([(form.a, [squared(u)]), (form.b, [u]), (form.c, [])])
            return equal(left, polynomial([(form.m, [v])]))

        if form.a == 0:
            self.model.say(
                "The coefficients of the unknowns are coprime, so Euclid's algorithm gives one "
                "solution, and the others differ from it by whole steps along the line."
            )
            return
        self._restate(line(*self._forms(form.change)), "the terms of degree 2 form a square")
        u, v = self._rename(form.change, line, "uv", used=2 if form.m else 1)
        if form.m == 0:
            roots = ", ".join(f"`{u} = {root}`" for root in form.roots)
            self.model.say(f"Each integer root gives a line: {roots or 'there is none'}.")
            return
        if abs(form.m) == 1:
            self.model.say(f"Every integer `{u}` gives an integer `{v}`, and so one solution.")
            return
        self.model.say(
            f"The change of unknowns has determinant 1, so it pairs integers with integers, and "
            f"`{v}` is an integer just when the left side is a multiple of {abs(form.m)}. "
            f"That holds for {counted(len(form.residues), 'residue class')} of `{u}`."
        )
        rows = [[_cell(residue), _cell(period)] for residue, period in form.residues]
        self._table(f"The residues of `{u}`.", ["residue", "modulus"], rows)

    def _factored(self, form: Factored) -> None:
        def line(U: Node, V: Node) -> Node:
            return equal(polynomial([(form.k, [U, V])]), integer(form.N))

        if form.squares:
            self._complete_squares(form.squares)
        reason = "a difference of squares" if form.squares else "complete the product"
        self._restate(line(*self._forms(form.change)), reason)
        if form.N == 0:
            self.model.say("One of the two factors is 0, and each is 0 on a line.")
            return
        names = self._rename(form.change, line, self.letters or "UV")
        ways = counted(len(form.values), "way")
        self.model.say(f"Both factors are integers, and there are {ways} to choose them.")
        self._candidates(form.change, names, form.values)

    def _finite(self, form: Squares) -> None:
        X, Y = names = self._reduce(form)
        if form.N == 0:
            self.model.say(f"As {form.D} is not a square, `{X}` and `{Y}` are both 0.")
        elif form.N > 0:
            self.model.say(
                f"A solution, divided by its common factor `f`, gives a square root of {form.D} "
                f"modulo `{form.N}/f^2`. Gauss's reduction finds the solutions that belong to each "
                f"root, and there are {len(form.values)} in all."
            )
        self._candidates(form.change, names, form.values)

    def _hyperbola(self, form: Hyperbola) -> None:
        X, Y = self._reduce(form)
        D, classes = form.D, form.equation.classes
        self.model.section("The classes of solutions")
        self.model.say(
            f"Multiplying `{X} + {Y}*sqrt({D})` by a unit of norm 1 turns one solution into "
            "another. A class is a solution times all such units, of either sign. Lagrange's "
            f"method finds them all from the square roots of {D} modulo the right side and its "
            f"divisors: here it finds {counted(len(classes), 'class') if classes else 'none'}."
        )
        if not classes:
            return
        self._unit(form)
        rows = [list(map(_cell, pair)) for pair in classes]
        self._table("The least solution in each class.", [f"`{X}`", f"`{Y}`"], rows)
        self.model.section(f"The solutions in `{plain(self.x)}` and `{plain(self.y)}`")
        period, orbits = len(form.residues), len(self.solutions.unrestricted)
        candidates = 2 * len(classes) * period
        lead = f"With both signs, that makes {candidates} sequences"
        if period > 1:
            lead = (
                "Whether a solution maps back to integers depends only on its residues, which "
                f"repeat up to sign after {period} multiplications by `epsilon`. {lead}"
            )
        kept = "all" if orbits == candidates else orbits or "none"
        self.model.say(f"{lead}, of which {kept} map back to integers.")
        if orbits and form.recurrence.growth < LONGEST_CELL:
            power = ("-" if form.sign < 0 else "") + (
                f"epsilon^{period}" if period > 1 else "epsilon"
            )
            self.model.say(
                f"Multiplying by `{power}` is a step with integer coefficients, and it leaves the "
                "equation as it was."
            )
            stepped = wording.quadratic(self.conic, *wording.image(form.recurrence, self.x, self.y))
            before = wording.quadratic(self.conic, self.x, self.y)
            self.model.derive("recurrence", stepped).equals(before, "expand")

    def _unit(self, form: Hyperbola) -> None:
        p, q = form.equation.unit
        if p >= 10**LONGEST_CELL:
            self.model.say(
                f"The least unit is `epsilon = p + q*sqrt({form.D})`, where `p` is about "
                f"{abridged(int(p), LONGEST_CELL)}. It was found by baby steps and giant steps."
            )
            return
        unit = f"`epsilon = {p} + {f'({q})' if q.denominator > 1 else q}*sqrt({form.D})`"
        unit = unit.replace("+ 1*", "+ ")
        if p.denominator == q.denominator == 1:
            chakravala_table(self.model, form.D, letters="ab")
            self.model.say(f"The Chakravala ends at the least unit, {unit}.")
        else:
            self.model.say(f"The least unit that keeps every solution integral is {unit}.")

    def _reduce(self, form: Squares) -> list[str]:
        self._complete_squares(form)
        return self._rename(form.change, lambda X, Y: _squares(form, X, Y), self.letters or "XY")

    def _complete_squares(self, form: Squares) -> None:
        if self._reads(self._in_squares(form)):
            return
        first, second = (self.y, self.x) if self.conic.starts_with_y else (self.x, self.y)
        if self.conic.b or (self.conic.d and self.conic.e):
            self.chain.complete_the_square(first.text, f"complete the square in `{first.text}`")
            reason = (
                f"and in `{second.text}`"
                if all(part.c for part in form.change)
                else "collect the squares"
            )
        else:
            reason = "complete the squares"
        self._restate(self._in_squares(form), reason)

    def _forms(self, change: Substitution) -> list[Node]:
        return [linear(form, self.x, self.y) for form in change]

    def _in_squares(self, form: Squares) -> Node:
        return _squares(form, *self._forms(form.change))

    def _reads(self, line: Node) -> bool:
        return plain(line) == plain(self.chain.line)

    def _restate(self, line: Node, reason: str) -> None:
        if not self._reads(line):
            self.chain.rearrange(line, reason)

    def _rename(self, change: Substitution, line: Any, letters: str, used: int = 2) -> list[str]:
        """Give a letter to each new unknown that is not one of the old."""
        names, taken = [], {*self.model.names, *self.solutions.variables}
        new: dict[str, Node] = {}
        for form, letter in zip(self._forms(change), letters):
            names.append(plain(form) if isinstance(form, tree.Name) else fresh_name(taken, letter))
            taken.add(names[-1])
            if not isinstance(form, tree.Name) and len(names) <= used:
                new[names[-1]] = form
        if new:
            self.chain.changes = new
            reason = " and ".join(f"`{name} = {plain(form)}`" for name, form in new.items())
            self.chain.rearrange(line(*map(tree.Name, names)), f"put {reason}")
        return names

    def _candidates(self, change: Substitution, names: list[str], values: Iterable[Pair]) -> None:
        """The values of the new unknowns that map back to integers."""
        if names == list(self.solutions.variables) or not (values := list(values)):
            return
        pairs = sorted(change.integer_pairs(values), key=by_size)
        kept = "all" if len(pairs) == len(values) else len(pairs) or "none"
        self.model.say(f"Mapping back to integers keeps {kept} of them.")
        rows = [list(map(_cell, (change.first(*p), change.second(*p), *p))) for p in pairs]
        header = [f"`{name}`" for name in (*names, *self.solutions.variables)]
        self._table("The values that map back.", header, rows)

    def _check_curves(self) -> None:
        curves = [family for family in self.solutions.unrestricted if isinstance(family, Curve)]
        t = wording.parameter(self.solutions.variables)
        for i, curve in enumerate(curves if len(curves) <= MAX_CHECKS_SHOWN else [], 1):
            value = wording.quadratic(self.conic, *wording.coordinates(curve, t))
            self.model.derive(f"family_{i}", value).equals(0, "the family solves the equation")

    def _table(self, caption: str, header: list[str], rows: list[list[Any]]) -> None:
        if rows:
            more = f" The first {MAX_ROWS} of {len(rows):,}." if len(rows) > MAX_ROWS else ""
            self.model.table(caption + more, header, rows[:MAX_ROWS])


def _squares(form: Squares, X: Node, Y: Node) -> Node:
    return equal(polynomial([(1, [squared(X)]), (-form.D, [squared(Y)])]), integer(form.N))
