"""The integer that maximises a quantity, from the sign of its forward difference."""

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Derivation, Model
from derive.model.algebra import coefficients
from derive.notation import Formula, from_sympy, plain, tree
from derive.notation.editing import names_in, replace_names
from derive.proof import Assumptions, Verdict, verify
from derive.proof.algebra.rational import factor, factor_list
from derive.proof.kernel.axioms import Axiom
from numeric import held
from numeric.held import ceiling


class BestInteger:
    """Maximise F(n) over the integers n ≥ `first`, where F rises and then falls.

    `difference` is the derivation of F(n + 1) − F(n). Add your own lines to it, ending in a
    product, or leave it for `solve` to put in closed form.
    """

    def __init__(self, model: Model, objective: Formula, over: str, first: Formula) -> None:
        self.model, self.objective = model, model.read(objective)
        self.n, self.first = Symbol(over), model.held_expr(first)
        if over not in names_in(self.objective):
            raise InputError(f"{plain(self.objective)} does not mention {over}.")
        self._range = f"{over} integer, {over} >= {plain(self.first)}"
        self._check_range(model.facts)
        following = replace_names(self.objective, {over: from_sympy(self.n + 1)})
        change = tree.Add((following, tree.Neg(self.objective)))
        self.difference: Derivation = model.derive("difference", change, self._assume(""))

    def solve(self, name: str, assume: str = "") -> Derivation | None:
        """Derive the least maximiser as the result `name`, or show that there is none."""
        self._check_range(self.model.assuming(assume))
        if not self.difference.steps:
            self.difference.closed_form(steps=False)
        model, n, objective = self.model, self.n, plain(self.objective)
        facts = model.assuming(assume := self._assume(assume))
        deciding = self._deciding_factor(facts)
        verdict = self._same_sign(deciding, facts)
        rises = model.derive(f"{name}_rises", _positive(self.difference.start), assume)
        rises.record(_positive(from_sympy(deciding)), "drop the positive factors", verdict, "<=>")
        if facts.is_positive(deciding):
            model.say(f"That always holds, so `{objective}` rises for ever and no `{n}` is best.")
            return None
        if facts.is_positive(-deciding):
            model.say(f"That never holds, so `{objective}` falls from the start.")
            best = self.first
            verdict = Verdict.combine(
                [verdict, verify(_positive(from_sympy(-deciding)), assume=facts)]
            )
        else:
            turn, needs = self._turning_point(deciding, facts)
            needs.append(sympy.Eq(deciding.subs(n, turn), 0, evaluate=False))
            premises = [verify(need, assume=facts) for need in needs]
            verdict = Verdict.by(Axiom.SAME_SOLUTIONS, verdict, *premises)
            rises.record(sympy.Lt(n, turn, evaluate=False), f"solve for `{n}`", verdict, "<=>")
            model.say(
                f"Beyond `{plain(turn)}` the difference is negative. If `{n}` can take that very "
                "value, it ties with the next integer; otherwise the best is unique."
            )
            best = self._first_from(turn, facts)
        model.stand_ins.add(maximiser := f"{n}star" if len(n.name) == 1 else f"{n}_best")
        result = model.derive(name, maximiser, assume)
        return result.record(
            best, f"the first `{n}` with no rise", Verdict.by(Axiom.FIRST_DESCENT, verdict)
        )

    def _assume(self, more: str) -> str:
        facts = self.model.facts
        is_known = facts.is_integer(self.n) and facts.implies(self.n >= self.first)
        return ", ".join(filter(None, ("" if is_known else self._range, more)))

    def _check_range(self, facts: Assumptions) -> None:
        others = facts.without(self.n)
        if not others.is_integer(self.first):
            raise InputError(f"The first value of {self.n} must be an integer, not {self.first}.")
        everywhere = others.assuming(self.n >= self.first, integers=[self.n])
        for relation in facts.relations:
            if not everywhere.implies(relation):
                raise InputError(
                    f"The model assumes {plain(relation)}, but the search is over every "
                    f"{self.n} >= {plain(self.first)}. Drop that assumption, or change `first`."
                )

    def _deciding_factor(self, facts: Assumptions) -> Expr:
        """The difference without the factors whose sign is known."""
        constant, factors = factor_list(facts.eliminate(self.difference.expr))
        deciding = held.sign(constant)
        for part, power in factors:
            if not (sign := facts.sign(part)) and power < 0:
                raise InputError(f"The difference divides by {plain(part)}, which may be 0.")
            deciding *= sympy.S(sign or part) ** power
        return deciding

    def _same_sign(self, deciding: Expr, facts: Assumptions) -> Verdict:
        """The verdict that the difference is a positive multiple of the deciding factor."""
        difference = facts.eliminate(self.difference.expr)
        scale = factor(difference / deciding) if deciding != 0 else sympy.S.One
        return Verdict.by(
            Axiom.SAME_SOLUTIONS,
            self.difference.verdict,
            verify(difference, scale * deciding, facts),
            verify(_positive(from_sympy(scale)), assume=facts),
        )

    def _turning_point(self, deciding: Expr, facts: Assumptions) -> tuple[Expr, list[sympy.Rel]]:
        """The root of a linear or quadratic factor, and what makes the factor fall."""
        match coefficients(deciding, self.n):
            case [constant, slope] if facts.is_positive(-slope):
                return constant / -slope, [sympy.Lt(slope, 0, evaluate=False)]
            case [c, b, a] if facts.is_positive(-a) and facts.is_nonnegative(
                -2 * a * self.first - b
            ):
                if facts.is_nonnegative(square := factor(b * b - 4 * a * c)):
                    signs = [(sympy.Lt, a), (sympy.Le, 2 * a * self.first + b), (sympy.Ge, square)]
                    needs = [order(x, 0, evaluate=False) for order, x in signs]
                    return (b + sympy.sqrt(square)) / (-2 * a), needs
        raise InputError(
            f"The difference has the sign of {plain(deciding)}, which is not known to be a falling "
            f"linear or quadratic function of {self.n}. Add assumptions, or state the difference "
            "as a product."
        )

    def _first_from(self, turn: Expr, facts: Assumptions) -> Expr:
        is_late = facts.is_positive(turn - self.first + 1)
        return ceiling(turn) if is_late else held.Max(self.first, ceiling(turn), evaluate=False)


def _positive(quantity: tree.Node) -> tree.Node:
    return tree.Relation((quantity, tree.Number("0")), (">",))
