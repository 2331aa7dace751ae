"""What is known about the symbols."""

from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from derive import notation
from derive.errors import InputError
from derive.proof.algebra.sign_sets import (
    INFINITIES,
    NONNEGATIVE,
    NOT_FINITE,
    POSITIVE,
    REAL,
    SIGNS,
    Possible,
    Signed,
)
from derive.proof.claims.binders import fresh, opened, substitute
from derive.proof.claims.declarations import Declarations, read_declarations
from derive.proof.claims.matrices import MatrixFacts
from derive.proof.claims.side_conditions import DivisorFamily
from derive.proof.kernel.facts import entries
from derive.proof.kernel.facts import integers as integrality
from derive.proof.kernel.facts.conditions import Alternatives, alternatives
from derive.proof.kernel.facts.equalities import solve
from derive.proof.kernel.facts.signs import SignSolver
from derive.proof.steps import Evaluation
from numeric import held
from numeric.held import floor


class Assumptions:
    """Facts about symbols, such as `n positive integer, 0 < p < 1, q = 1 - p`.

    Symbols are real unless declared complex. Questions are about the points that the facts
    allow and at which the expression is defined; the answer False means "not shown".
    """

    names: frozenset[str] = frozenset()
    relations: tuple[Boolean, ...] = ()
    integers: frozenset[Expr] = frozenset()
    complexes: frozenset[Expr] = frozenset()
    entrywise: tuple[Boolean, ...] = ()  # those, like x[i] > 0, that hold for every index
    functions: frozenset[str] = frozenset()
    divisors: tuple[DivisorFamily, ...] = ()  # none of their members is zero
    matrices: MatrixFacts = MatrixFacts()
    _preferred: tuple[Symbol, ...] = ()

    def __init__(self, text: str = "") -> None:
        self.text = text
        vars(self).update(vars(self.declaring(read_declarations(text))))
        self.require_consistency()

    def require_consistency(self, remark: str = "") -> None:
        """Raise an error that names the facts at fault, if they allow no point."""
        if self.relations and self.is_contradictory():
            raise InputError(
                f"The assumptions contradict each other: no point has {self._conflict()}.{remark} "
                "Correct or remove one of them."
            )

    def _conflict(self) -> str:
        needed = self.relations
        for relation in self.relations:
            fewer = tuple(r for r in needed if r is not relation)
            if self._with(relations=fewer).is_contradictory():
                needed = fewer
        whole = [
            f"{n} an integer" for n in sympy.ordered(self.integers) if sympy.Tuple(*needed).has(n)
        ]
        return " and ".join([*map(notation.plain, needed), *whole])

    def __repr__(self) -> str:
        kinds = {"integer": self.integers, "complex": self.complexes}
        words = [f"{s} {word}" for word, symbols in kinds.items() for s in sympy.ordered(symbols)]
        return f"Assumptions({', '.join([*words, *map(notation.plain, self.relations)])!r})"

    def __getstate__(self) -> dict[str, object]:
        return {
            k: v
            for k, v in vars(self).items()
            if not isinstance(getattr(type(self), k, None), cached_property)
        }

    def _with(self, **changes: object) -> "Assumptions":
        changed = copy(self)
        vars(changed).update(changes)
        return changed

    def declaring(self, found: Declarations) -> "Assumptions":
        """These facts and some that a user declared."""
        added = [part for relation in found.relations for part in sympy.And.make_args(relation)]
        relations = tuple(dict.fromkeys((*self.relations, *added)))
        return self._with(
            names=self.names | found.names,
            functions=self.functions | found.functions,
            matrices=found.matrices or self.matrices,  # what was found includes the earlier ones
            relations=relations,
            integers=self.integers | entries.generalised(found.integers, relations),
            complexes=self.complexes | entries.generalised(found.complexes, relations),
            entrywise=(*self.entrywise, *(r for r in added if entries.is_universal(r, relations))),
        )

    def assuming(self, *relations: Boolean | str, integers: Iterable[Expr] = ()) -> "Assumptions":
        """These facts and more. The result may be contradictory."""
        facts, added = self, []
        for relation in relations:
            if isinstance(relation, str):
                facts = facts.declaring(
                    read_declarations(relation, facts.names, facts.functions, facts.matrices)
                )
                facts.text = ", ".join(filter(None, (facts.text, relation)))
            elif relation is not sympy.true and relation is not True:
                added += sympy.And.make_args(sympy.S(relation))
        merged, whole = (
            tuple(dict.fromkeys((*facts.relations, *added))),
            facts.integers | {*integers},
        )
        if merged == facts.relations and whole == facts.integers:
            return facts
        return facts._with(relations=merged, integers=whole)

    def assuming_nonzero(self, *exprs: Expr) -> "Assumptions":
        """These facts, and that none of the expressions is zero."""
        return self.assuming(*(sympy.Ne(x, 0, evaluate=False) for x in exprs))

    def at(self, values: Mapping[Symbol, Expr]) -> "Assumptions":
        """These facts, with values for some symbols. Unlike substitution, it cancels no part."""
        equations = (sympy.Eq(x, value, evaluate=False) for x, value in values.items())
        return self.assuming(*equations).solving_for(*values)

    def fresh(self, stem: str, *exprs: Basic) -> Symbol:
        """A symbol named after `stem` that neither the facts nor the expressions mention."""
        return fresh(stem, *exprs, *self.relations, *self.integers, *self.complexes)

    def with_matrices(self, matrices: MatrixFacts, names: Iterable[str] = ()) -> "Assumptions":
        """These facts about scalars, other facts about matrices, and some more declared names."""
        return self._with(matrices=matrices, names=self.names.union(matrices.names, names))

    def dividing_by(self, *families: DivisorFamily) -> "Assumptions":
        """These facts, and that no member of the families is zero."""
        return self._with(divisors=(*self.divisors, *families)) if families else self

    def about_data(self, names: Iterable[Symbol]) -> "Assumptions":
        """These facts, with what they say of a bare name taken of every entry of that data."""
        arrays = map(sympy.IndexedBase, names)
        bare = {
            x.label: entries.every(x) for x in arrays if not sympy.Tuple(*self.relations).has(x)
        }
        moved = tuple(r.xreplace(bare) for r in self.relations if r.free_symbols & bare.keys())
        return self._with(
            relations=tuple(r.xreplace(bare) for r in self.relations),
            integers=frozenset(bare.get(s, s) for s in self.integers),
            complexes=frozenset(bare.get(s, s) for s in self.complexes),
            entrywise=self.entrywise + moved,
        )

    def keeping(self, is_kept: Callable[[Boolean], bool]) -> "Assumptions":
        """These facts, with only some of the relations."""
        return self._with(relations=tuple(filter(is_kept, self.relations)))

    def without(self, *symbols: Symbol) -> "Assumptions":
        """These facts, less whatever mentions the symbols."""
        gone = set(symbols)
        return self._with(
            relations=tuple(r for r in self.relations if not r.free_symbols & gone),
            integers=frozenset(n for n in self.integers if not n.free_symbols & gone),
            complexes=self.complexes - gone,
            divisors=tuple(d for d in self.divisors if not d.parameters & gone),
            entrywise=tuple(
                r for r in self.entrywise if not (r.free_symbols - entries.indices(r)) & gone
            ),
        )

    def within(
        self, variable: Symbol, low: Expr, high: Expr, integer: bool = True
    ) -> "Assumptions":
        """The facts inside a sum (ends included) or an integral (ends excluded)."""
        below = sympy.Le if integer else sympy.Lt
        pairs = [(sympy.S(low), variable), (variable, sympy.S(high))]
        ends = [
            below(a, b, evaluate=False)
            for a, b in pairs
            if a not in NOT_FINITE
            and b not in NOT_FINITE
            and not (a.has(variable) and b.has(variable))
        ]
        return self.without(variable).assuming(*ends, integers=[variable] if integer else [])

    def inside(self, binder: Expr) -> "Assumptions":
        """The facts about the terms of a sum or product, whichever way its limits are ordered."""
        _, variable, low, high = opened(binder)
        if low is -sympy.oo or high is sympy.oo or self.is_nonnegative(high - low + 1):
            return self.within(variable, low, high)
        anywhere = self.within(variable, -sympy.oo, sympy.oo)
        return anywhere.assuming(
            (low <= variable) & (variable <= high) | (high < variable) & (variable < low)
        )

    def solving_for(self, *symbols: Symbol) -> "Assumptions":
        """The same facts, with these symbols eliminated first."""
        return self._with(_preferred=(*symbols, *self._preferred))

    @cached_property
    def equalities(self) -> tuple[Expr, ...]:
        """The expressions that are assumed to be zero."""
        return tuple(r.lhs - r.rhs for r in self._equations)

    @cached_property
    def _equations(self) -> list[sympy.Eq]:
        return [
            r
            for r in self.relations
            if isinstance(r, sympy.Eq) and all(isinstance(s, Expr) for s in r.args)
        ]

    @cached_property
    def solved(self) -> dict[Symbol, Expr]:
        """The symbols that the equalities give in terms of the others."""
        if not self._equations:
            return {}
        others = self.keeping(lambda relation: relation not in self._equations)
        return solve(self._equations, others, self._preferred)

    def eliminate(self, expr: Basic) -> Basic:
        """An expression without the solved symbols."""
        return substitute(expr, self.solved)

    @cached_property
    def _solver(self) -> SignSolver:
        solver = vars(self)["_solver"] = SignSolver(
            self
        )  # learning asks questions of what is learnt
        try:
            solver.learn(map(self._statement, self.relations))
        except BaseException:
            del vars(self)["_solver"]
            raise
        return solver

    def _statement(self, relation: Boolean) -> Alternatives:
        options = alternatives(relation)
        return [[Signed(self.eliminate(s.expr), s.signs) for s in option] for option in options]

    def instances(self, atom: Expr) -> list[Alternatives]:
        """What the facts about every entry of the data say of this one."""
        found = entries.instances(self.entrywise, atom) if isinstance(atom, Indexed) else ()
        return list(map(self._statement, found))

    def is_declared(self, atom: Expr, declared: frozenset[Expr]) -> bool:
        """Whether a symbol or an entry is among those declared, alone or with all its data."""
        is_entry = isinstance(atom, Indexed)
        return atom in declared or (is_entry and entries.every(atom.base, atom.rank) in declared)

    def signs(self, expr: Expr | int) -> Possible:
        """The signs, among -1, 0 and 1, that an expression may take; 1j if it may not be real."""
        return self._solver.signs(self.eliminate(sympy.S(expr)))

    def has_sign_among(self, expr: Expr, signs: Possible) -> bool:
        """Whether the sign is among these, by a longer search than `signs` makes."""
        return self._solver.excludes(self.eliminate(expr), REAL - signs)

    def sign(self, expr: Expr | int) -> int | None:
        """The sign of an expression, if it has only one."""
        signs = self.signs(expr)
        return next((sign for sign in (1, -1, 0) if signs <= {sign}), None)

    def is_positive(self, expr: Expr | int) -> bool:
        """Whether the facts give expr > 0."""
        return self.signs(expr) <= POSITIVE

    def is_nonnegative(self, expr: Expr | int) -> bool:
        """Whether the facts give expr >= 0."""
        return self.signs(expr) <= NONNEGATIVE

    def is_nonzero(self, expr: Expr | int) -> bool:
        """Whether the facts give expr != 0."""
        return expr in self._unequal_to_zero or 0 not in self.signs(expr)

    @cached_property
    def _unequal_to_zero(self) -> set[Expr]:
        return {r.lhs for r in self.relations if isinstance(r, sympy.Ne) and r.rhs == 0}

    def is_real(self, expr: Expr | int) -> bool:
        """Whether the facts make an expression real."""
        return self._solver.is_real(self.eliminate(sympy.S(expr)))

    def complex_parts(self, expr: Expr) -> tuple[Expr, Expr] | None:
        """The real and imaginary parts of an expression that is a polynomial in I."""
        if self.is_real(expr):
            return expr, sympy.S.Zero
        real, imaginary = sympy.expand_mul(expr).as_independent(sympy.I, as_Add=True)
        imaginary = sympy.expand_mul(-sympy.I * imaginary)
        return (real, imaginary) if self.is_real(real) and self.is_real(imaginary) else None

    @cached_property
    def evaluations(self) -> dict[Expr, Evaluation]:
        """The binders that the kernel has evaluated under these facts."""
        return {}

    @cached_property
    def _whole(self) -> dict[Expr, bool]:
        return {}

    @cached_property
    def _residues(self) -> dict[Symbol, Expr]:
        """An odd n as 2 floor(n/2) + 1."""
        remainders = [e.args for e in self._equations if isinstance(e.lhs, held.Mod)]
        return {
            m.args[0]: m.args[1] * floor(m.args[0] / m.args[1]) + r
            for m, r in remainders
            if m.args[0].is_Symbol
        }

    def is_integer(self, expr: Expr | int) -> bool:
        """Whether the facts make an expression an integer."""
        expr = sympy.S(expr)
        if expr not in self._whole:
            self._whole[expr] = False  # the answer to a circular question
            forms = dict.fromkeys((expr, self.eliminate(expr), substitute(expr, self._residues)))
            self._whole[expr] = any(integrality.is_integer(form, self) for form in forms)
        return self._whole[expr]

    def avoids_poles(self, expr: Expr) -> bool:
        """Whether an expression is never 0, -1, -2, ..., where the gamma function has its poles."""
        return integrality.avoids_poles(expr, self)

    def bounds(self, expr: Expr) -> tuple[Expr, Expr]:
        """Rational or infinite bounds on an expression, which it may attain."""
        return self._solver.bounds(self.eliminate(sympy.S(expr)))

    def implies(self, condition: Boolean | bool) -> bool:
        """Whether a relation, or a combination of relations, follows from the facts."""
        condition = sympy.S(condition)
        if condition is sympy.true or condition in self.relations:
            return True
        if isinstance(condition, sympy.And):
            return all(map(self.implies, condition.args))
        if isinstance(condition, sympy.Or):
            first, *others = condition.args
            if any(map(self.implies, condition.args)):
                return True
            return self._compares_reals(first) and self.assuming(~first).implies(sympy.Or(*others))
        if isinstance(condition, sympy.Not | sympy.ITE):
            return (pushed := condition.to_nnf(False)) != condition and self.implies(pushed)
        if isinstance(condition, sympy.Rel) and all(isinstance(s, Expr) for s in condition.args):
            infinite = [side for side in condition.args if side in NOT_FINITE]
            if len(infinite) == 1 and self.is_real(
                next(s for s in condition.args if s not in infinite)
            ):
                return alternatives(condition) == [[]] and infinite[0] in INFINITIES
            return self.signs(condition.lhs - condition.rhs) <= SIGNS[condition.rel_op]
        return False

    def _compares_reals(self, condition: Boolean) -> bool:
        orderings = condition.atoms(sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge)
        return all(self.is_real(relation.lhs - relation.rhs) for relation in orderings)

    def is_contradictory(self) -> bool:
        """Whether the facts surely allow no point."""
        fixed = [self.solved[n] for n in self.integers if n in self.solved]
        return (
            any(v.is_Rational and not v.is_Integer for v in fixed)
            or self._solver.is_contradictory()
        )

    def allows(self, point: Mapping[Symbol | str, Expr | int]) -> bool:
        """Whether every fact about the symbols of a point surely holds there."""
        values = {Symbol(str(name)): sympy.S(value) for name, value in point.items()}
        nothing = self._with(relations=())
        return (
            all(nothing.is_real(value) for s, value in values.items() if s not in self.complexes)
            and all(nothing.is_integer(value) for s, value in values.items() if s in self.integers)
            and all(
                any(
                    all(_holds(signed, values, nothing) for signed in option)
                    for option in alternatives(relation)
                )
                for relation in self.relations
                if relation.free_symbols <= values.keys()
            )
        )


def _holds(signed: Signed, values: Mapping[Symbol, Expr], facts: Assumptions) -> bool:
    value = substitute(signed.expr, values)
    return value not in NOT_FINITE and facts.signs(value) <= signed.signs
