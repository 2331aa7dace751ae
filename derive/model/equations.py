"""A chain of equations or inequalities, each of which follows from the one before."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Self

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.model import algebra, blame
from derive.model.chain import Chain
from derive.model.equivalence import has_value, residual, same_solutions
from derive.model.isolating import unwrapped
from derive.model.solving.solved_value import SolvedValue
from derive.model.unfolding import Unfolding
from derive.notation import Formula, as_node, divisors, from_sympy, plain, to_sympy, tree
from derive.notation.editing import names_in, replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import cancel, factor, factor_list, numerator_denominator
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel.axioms import Axiom
from numeric import held

ZERO = tree.Number("0")


class Equations(Chain):
    """Each method adds one checked step, and records the side condition that it needs."""

    changes: Mapping[str, Node] = {}  # each new variable, in the symbols of the first line
    _unknown: Symbol | None = None  # what `solve_for` was last asked for

    def rearrange(self, line: Formula, reason: str = "rearrange") -> Self:
        """State the next equation. It must hold wherever the last one does."""
        node = self.stated(line)
        if not isinstance(to_sympy(node), Boolean):
            raise self.cannot(f"{plain(node)} is not an equation or an inequality.")
        return self._stated(node, reason, [])

    def closed_form(self, reason: str = "closed form") -> Self:
        """Evaluate the means, sums, integrals, derivatives and limits on each side, with proof."""
        if not isinstance(self.line, tree.Relation):
            raise self.cannot(
                f"this move needs one equation or inequality, not {plain(self.line)}."
            )
        unfolding = Unfolding(self.model)
        sides = [unfolding.whole(side, self.facts) for side in self.line.sides]
        found = [
            closed_form(side, self.facts)
            if to_sympy(side).has(*BINDERS)
            else (side, self.model.well_defined(side, self.facts))
            for side in sides
        ]
        line = tree.Relation(tuple(as_node(value) for value, _ in found), self.line.signs)
        verdict = unfolding.qualified(Verdict.combine(proof for _, proof in found))
        return self.record(line, reason, verdict, "<=>")

    def clear_denominators(self, reason: str = "clear denominators") -> Self:
        """Multiply through by every denominator, and bring all the terms to one side."""
        numerator, _ = numerator_denominator(self._difference())
        polynomial = sympy.expand(numerator).as_content_primitive()[1]
        if polynomial.as_ordered_terms()[0].could_extract_minus_sign():
            polynomial = -polynomial
        return self._stated(algebra.equation(from_sympy(polynomial), ZERO), reason, [])

    def multiply_by(self, multiplier: Formula, reason: str = "") -> Self:
        """Multiply both sides of an equation, on condition that the multiplier is not 0."""
        node = self.read(multiplier)
        return self._scaled(to_sympy(node), node, reason or f"multiply by `{plain(node)}`")

    def divide_by(self, divisor: Formula, reason: str = "") -> Self:
        """Divide both sides of an equation, on condition that the divisor is not 0."""
        node = self.read(divisor)
        return self._scaled(1 / to_sympy(node), node, reason or f"divide by `{plain(node)}`")

    def collect(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Write the equation as a polynomial in one symbol."""
        x, cs = self._polynomial(symbol)
        line = algebra.equation(algebra.in_powers(cs, x), ZERO)
        return self._stated(line, reason or f"collect powers of `{x}`", [])

    def complete_the_square(self, symbol: str | Symbol, reason: str = "") -> Self:
        """Write a quadratic as (2ax + b)^2 = b^2 - 4ac."""
        x, cs = self._polynomial(symbol)
        if len(cs) != 3:
            raise self.cannot(f"{plain(self.line)} is not a quadratic in {x}.")
        c, b, a = cs
        content = sympy.gcd(2 * a, b)
        base = algebra.in_powers([cancel(b / content), cancel(2 * a / content)], x)
        rest = from_sympy(sympy.expand(cancel((b**2 - 4 * a * c) / content**2)))
        line = algebra.equation(tree.Pow(base, tree.Number("2")), rest)
        return self._stated(line, reason or "complete the square", [a])

    def solve_for(self, symbol: str | Symbol, reason: str = "") -> Self:
        """List the roots of an equation whose factors are linear or quadratic in one symbol.

        An exponential, logarithm or power around the symbol is undone first.
        """
        x = self.symbol(symbol)
        found: list[Node] = []
        needs = []
        difference = self._difference()
        if not difference.is_rational_function(x):
            difference = unwrapped(difference, x, self.facts, ordered=False)
        for part, power in factor_list(difference)[1]:
            if power > 0 and not part.has(x):
                needs.append(part)
            elif power > 0 and not self.facts.is_nonzero(part):
                cs = algebra.coefficients(part, x)
                if cs is None or len(cs) > 3:
                    raise self.cannot(f"{plain(part)} is neither linear nor quadratic in {x}.")
                found += algebra.roots(cs)
                needs.append(cs[-1])
        if not found:
            raise self.cannot(f"no {x} that the assumptions allow solves {plain(self.line)}.")
        line = algebra.joined("|", [algebra.equation(tree.Name(x.name), root) for root in found])
        self._unknown = x
        return self._stated(line, reason or f"solve for `{x}`", needs)

    def drop_root(self, root: Formula | None = None, reason: str = "") -> Self:
        """Drop the roots that the assumptions rule out, or one given root on that condition."""
        cases = self.line.operands if isinstance(self.line, tree.Logic) else ()
        if not cases or residual(self.meaning(self.line)) is None:
            raise self.cannot(f"{plain(self.line)} is not a list of roots. Use solve_for first.")
        dropped = impossible = [case for case in cases if self._ruled_out(case).status == "proved"]
        if root is not None:
            value = self.meaning(root)
            value = value.rhs if isinstance(value, sympy.Eq) else value
            dropped = [case for case in cases if cancel(self.meaning(case).rhs - value) == 0]
        if not 0 < len(dropped) < len(cases):
            raise self.cannot(
                f"no root of {plain(self.line)} can be dropped. "
                "Name one of them, or assume a range that rules it out."
            )
        possible = [case for case in dropped if case not in impossible]
        conditions = [" != ".join(map(plain, tree.children(case))) for case in possible]
        self.facts = self.facts.assuming(*(~self.meaning(self._original(x)) for x in possible))
        premises = [self._ruled_out(case) for case in dropped]
        verdict = Verdict.by(Axiom.DISJUNCTIVE_SYLLOGISM, *premises, conditions=conditions)
        line = algebra.joined("|", [case for case in cases if case not in dropped])
        return self.record(line, reason or "drop a root", verdict, "<=>")

    def change_variables(self, reason: str = "", **new: Formula) -> Self:
        """Name a part of the equation, as in z="2x - 2y - 1", and write it in the new symbol."""
        values = self.values(new)
        if clash := values.keys() & (names_in(self.line) | self.model.names):
            raise self.cannot(f"{min(clash)} is in use already. Choose a new name.")
        sides = sympy.Tuple(*self._sides(), *map(to_sympy, values.values()))
        for i, name in enumerate(values, 2):  # later values are rewritten along with the sides
            sides = _in_terms_of(sides, Symbol(name), sides[i], values.keys())
        sides = sides[:2]
        if unused := values.keys() - {x.name for x in sides.free_symbols}:
            raise self.cannot(f"cannot write {plain(self.line)} in terms of {min(unused)}.")
        line = algebra.equation(*map(from_sympy, _tidied(*sides)))
        named = [algebra.equation(tree.Name(name), value) for name, value in values.items()]
        sign, verdict = self._follows(replace_names(line, values), [])
        self.changes = {**self.changes, **{x: self._original(v) for x, v in values.items()}}
        verdict = replace(verdict, conditions=[*verdict.conditions, *map(plain, named)])
        return self.record(line, reason or "change variables", verdict, sign)

    @property
    def outputs(self) -> list[Chain]:
        """After `solve_for`, and while the last line lists the roots, a result for each."""
        x, cases = self._unknown, sympy.Or.make_args(to_sympy(self.line))
        if x is None or not all(
            isinstance(c, sympy.Eq) and c.lhs == x and not c.rhs.has(x) for c in cases
        ):
            return [self]
        if "outputs" not in self._cache:
            lines = self.line.operands if isinstance(self.line, tree.Logic) else (self.line,)
            names = (
                [f"{self.name}_{k}" for k in range(1, len(lines) + 1)] if lines[1:] else [self.name]
            )
            roots = (to_sympy(tree.children(line)[1]) for line in lines)
            self._cache["outputs"] = [
                SolvedValue(self, name, root, self._facts_at(x, root), self._verdict_at(x, root))
                for name, root in zip(names, roots)
            ]
        return self._cache["outputs"]

    def _verdict_at(self, x: Symbol, root: Expr) -> Verdict:
        """The root of an integer must be an integer."""
        if not self.facts.is_integer(x) or self.facts.is_integer(root):
            return self.verdict
        needs = [*self.verdict.conditions, f"{plain(root)} is an integer"]
        return replace(self.verdict, conditions=needs)

    def _facts_at(self, x: Symbol, root: Expr) -> Assumptions:
        """What is assumed of an unknown must hold of its root."""
        own = (substitute(r, {x: root}) for r in self.facts.relations if r.has(x))
        return self.facts.without(x).assuming(*own)

    @property
    def quantity(self) -> Expr:
        """What `function` computes: the solution if it is solved, else the left less the right."""
        if self.outputs != [self]:
            values = [part.quantity for part in self.outputs]
            return sympy.Tuple(*values) if len(values) > 1 else values[0]
        expr = super().quantity
        links = sympy.And.make_args(expr)
        if (gap := residual(expr)) is not None:
            return gap
        if all(link.is_Relational for link in links):
            gaps = [link.lhs - link.rhs for link in links]
            return gaps[0] if len(gaps) == 1 else sympy.ImmutableMatrix(gaps)
        return held.release(held.Piecewise((0, expr), (1, True)))

    def _stated(self, line: Node, reason: str, nonzero: list[Expr]) -> Self:
        sign, verdict = self._follows(line, nonzero)
        return self.record(line, reason, verdict, sign)

    def _follows(self, line: Node, nonzero: list[Expr]) -> tuple[str, Verdict]:
        """`<=>` if the two lines have the same solutions; else `=>`, left to the prover."""
        unfolding = Unfolding(self.model)
        before, after = (unfolding.whole(self._original(x), self.facts) for x in (self.line, line))
        needed = [self.meaning(self._original(from_sympy(x))) for x in nonzero]
        conditions = self._assume_nonzero([*divisors(before), *divisors(after), *needed])
        old, new = to_sympy(before), to_sympy(after)
        same = same_solutions(old, new, self.facts)
        if same is not None and has_value(after, before, self.facts):
            return "<=>", unfolding.qualified(
                replace(same, conditions=[*conditions, *same.conditions])
            )
        verdict = _implies(before, after, self.facts)
        if verdict.status != "proved" and (
            random := self.model.random_in(tree.Items((before, after)))
        ):
            verdict = Verdict.combine(
                _implies(replace_names(before, point), replace_names(after, point), known)
                for outcome, known in self.model.space.cases(random, self.facts)
                for point in [{x.name: from_sympy(value) for x, value in outcome.items()}]
            )
        verdict = unfolding.qualified(verdict)
        return "=>", replace(verdict, conditions=[*conditions, *verdict.conditions])

    def _assume_nonzero(self, exprs: list[Expr]) -> list[str]:
        conditions = []
        for expr in exprs:
            coefficient, powers = factor_list(self.facts.eliminate(expr))
            if coefficient == 0 or expr.has(sympy.zoo):
                raise self.cannot("this divides or multiplies by zero.")
            for part, _ in powers:
                if not self.facts.is_nonzero(part):
                    conditions.append(f"{plain(part)} != 0")
                    self.facts = self.facts.assuming(sympy.Ne(part, 0))
        return conditions

    def _ruled_out(self, case: Node) -> Verdict:
        """The verdict that a root cannot occur. The kernel's facts may say so outright."""
        equation = self.meaning(self._original(case))
        if self.facts.implies(~equation) or self.facts.assuming(equation).is_contradictory():
            return Verdict.by(Axiom.DISJUNCTIVE_SYLLOGISM)
        return verify(sympy.Ne(*equation.args, evaluate=False), assume=self.facts)

    def _original(self, node: Node) -> Node:
        return replace_names(node, self.changes)

    def _scaled(self, multiplier: Expr, written: Node, reason: str) -> Self:
        sides = [from_sympy(factor(side * multiplier)) for side in self._sides()]
        return self._stated(algebra.equation(*sides), reason, [to_sympy(written)])

    def _sides(self) -> sympy.Tuple:
        if not (isinstance(self.line, tree.Relation) and self.line.signs == ("=",)):
            raise self.cannot(f"this move needs one equation, not {plain(self.line)}.")
        sides = list(map(self.meaning, self.line.sides))
        if any(side.is_Matrix for side in sides):
            raise self.cannot(
                "this move needs an equation between numbers, not matrices. "
                "Start a result from the equation of each entry."
            )
        return sympy.Tuple(*sides)

    def _difference(self) -> Expr:
        left, right = self._sides()
        return left - right

    def _polynomial(self, symbol: str | Symbol) -> tuple[Symbol, list[Expr]]:
        x = self.symbol(symbol)
        if (cs := algebra.coefficients(self._difference(), x)) is None:
            raise self.cannot(f"{plain(self.line)} is not a polynomial in {x}.")
        return x, cs

    def _reviewed(self, line: Node, sign: str, verdict: Verdict) -> Verdict:
        before, after = self._original(self.line), self._original(line)
        return self.model.reviewer(self.facts).on_inference(before, sign, after, verdict)

    def _evidence(self, verdict: Verdict) -> str:
        return f"At {blame.counterexample(verdict)} the first line holds and the second does not."


def _implies(before: Node, after: Node, facts: Assumptions) -> Verdict:
    possible = map(facts.assuming, map(_by_entries, sympy.Or.make_args(to_sympy(before))))
    verdict = Verdict.combine(_holds(after, x) for x in possible if not x.is_contradictory())
    entries = to_sympy(before).atoms(sympy.Indexed)
    indices = sympy.Tuple(*(i for entry in entries for i in entry.indices)).free_symbols
    if verdict.status == "tested" and indices & to_sympy(before).free_symbols:
        return Verdict("undecided", "It was tested only where the first line holds of every entry.")
    return verdict


def _by_entries(statement: Boolean) -> Boolean:
    if not (isinstance(statement, sympy.Eq) and all(side.is_Matrix for side in statement.args)):
        return statement
    return sympy.And(*(sympy.Eq(x, y) for x, y in zip(*statement.args)))


def _holds(statement: Node, facts: Assumptions) -> Verdict:
    gap = residual(to_sympy(statement)) if isinstance(statement, tree.Logic) else None
    return verify(statement, assume=facts) if gap is None else verify(gap, 0, assume=facts)


def _in_terms_of(sides: sympy.Tuple, z: Symbol, value: Expr, new: Collection[str]) -> sympy.Tuple:
    """Put z for its value where that stands whole; else eliminate a symbol it is linear in."""
    if (direct := sides.subs(value, z))[:2].has(z) and not value.is_Add:
        return direct
    for x in sorted(value.free_symbols, key=str):
        if x.name not in new and (line := linear(value - z, x)) and not line[0].free_symbols:
            return sides.subs(x, line[1])
    return direct


def _tidied(left: Expr, right: Expr) -> tuple[Expr, Expr]:
    """A polynomial equation with whole coefficients and its constant on the right."""
    polynomial = sympy.expand(left - right)
    if not polynomial.is_polynomial():
        return left, right
    constant, terms = polynomial.as_content_primitive()[1].as_coeff_Add()
    return (-terms, constant) if constant > 0 else (terms, -constant)
