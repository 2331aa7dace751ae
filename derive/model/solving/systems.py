"""Systems of equations in numbers: find the solutions, put each back, and say if that is all."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import sympy
from sympy import Eq, Expr, Ne, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.algebra import joined
from derive.model.binder_facts import is_binder
from derive.model.equivalence import may_vanish_at_a_pole
from derive.model.normal_tails import in_phi
from derive.model.solving.conditions import Reasoning, simplest
from derive.model.solving.elimination import Elimination, PartialSolution, real_domain
from derive.model.solving.solution import Solution, stating
from derive.model.unfolding import Unfolding
from derive.notation import as_node, divisors, from_sympy, plain, to_sympy, tree
from derive.notation.editing import replace_names
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.domain import is_undefined
from derive.proof.search.tidying import factor, tidy
from numeric import held


class CheckedSolution(NamedTuple):
    """One solution, what it needs of the parameters, and the proof that it is one."""

    values: dict[Symbol, Expr]
    needs: list[Boolean]
    proof: Verdict


def solve_equations(
    result: Solution, unknowns: Sequence[Symbol], labels: Mapping[Symbol, str]
) -> None:
    """Solve the first line of a result. The unknowns that have `labels` become its values."""
    equations = worked_out(result)
    facts = _in_the_unknowns(result.facts, unknowns)
    reasoning = Reasoning(facts.keeping(lambda r: r.free_symbols.isdisjoint(unknowns)))
    start = _start(result, equations, unknowns, facts, reasoning)
    complete = not (
        may_vanish_at_a_pole(sympy.Tuple(*start.gaps), facts) or _skips_points(result, unknowns)
    )
    search = Elimination(unknowns, reasoning, complete)
    cases = list(search.solved(start))
    for case in cases:
        _require_real_domain(case, unknowns, reasoning)
    checked = (_checked(result, start, case, unknowns, reasoning.facts) for case in cases)
    roots = list({tuple(root.values.items()): root for root in checked if root}.values())
    if not roots:
        raise InputError(_no_solution(search))
    free = [x for x in unknowns if any(x not in root.values for root in roots)]
    axiom = Axiom.ELIMINATION if search.complete else Axiom.CONJUNCTION
    needs = roots[0].needs if len(roots) == 1 else []
    verdict = reasoning.verdict(axiom, *(root.proof for root in roots), needs=needs)
    # Among several roots, each is a solution only where its own needs are met.
    own = [[] if len(roots) == 1 else simplest(root.needs, reasoning.facts) for root in roots]
    line = joined("|", [stating(root.values, where) for root, where in zip(roots, own)])
    reason = _reason(search.complete, len(roots), free)
    result.conclude(line, reason, verdict, "<=>" if search.complete else "<==")
    result.unique = (
        search.complete and len(roots) == 1 and not free and result.verdict.status == "proved"
    )
    before = [step.verdict for step in result.steps[:-1]]
    found = [
        (
            {label: root.values.get(x, x) for x, label in labels.items()},
            reasoning.verdict(axiom, *before, root.proof, needs=root.needs),
        )
        for root in roots
    ]
    result.name_values(found, reasoning.given)


def worked_out(result: Solution) -> list[tree.Relation]:
    """The equations with their names, means, sums and integrals worked out, as a step if any."""
    unfolding, proofs = Unfolding(result.model), []

    def side(node: Node) -> Node:
        node = unfolding.whole(node, result.facts)
        if not to_sympy(node).has(*BINDERS):
            return node
        value, proof = in_phi(*closed_form(node, result.facts), result.facts)
        if proof.status != "proved":
            return node  # it may not hold an unknown, as with a sum of data
        proofs.append(proof)
        return as_node(value)

    written = result.start.operands if isinstance(result.start, tree.Logic) else [result.start]
    equations = [
        tree.Relation(pair, ("=",))
        for equation in written
        for pair in pairwise(map(side, tree.children(equation)))
    ]
    line = joined("&", equations)
    if random := to_sympy(line).free_symbols & result.model.space.random:
        name = min(map(str, random))
        raise InputError(f"{name} is random. Use its mean, E[{name}], or a symbol for its value.")
    if line != result.start:
        verdict = unfolding.qualified(Verdict.by(Axiom.DEFINITION, *proofs))
        result.conclude(line, "closed form" if proofs else "by definition", verdict)
    return equations


def gaps_of(equation: tree.Relation) -> Iterator[Expr]:
    """The left side less the right: one for each entry, if they are matrices."""
    left, right = map(to_sympy, equation.sides)
    if getattr(left, "shape", ()) != getattr(right, "shape", ()) and (
        left.is_Matrix or right.is_Matrix
    ):
        raise InputError(f"the sides of {plain(equation)} differ in shape.")
    yield from left - right if left.is_Matrix else [left - right]


def _skips_points(result: Solution, unknowns: Sequence[Symbol]) -> bool:
    """Does a closed form leave out values of an unknown, as that of a geometric sum does r = 1?"""
    skipped = [c for c in result.provisos() if c.has(*unknowns)]
    written = (Ne(d, 0) for d in divisors(result.start)) if skipped else ()
    return not all(map(result.facts.assuming(*written).implies, skipped))


def _in_the_unknowns(facts: Assumptions, unknowns: Sequence[Symbol]) -> Assumptions:
    """With q = 1 - p assumed and p unknown, q is what must be eliminated."""
    tied = (e.free_symbols for e in facts.equalities if e.free_symbols & {*unknowns})
    others = set().union(*tied) - {*unknowns}
    return facts.solving_for(*sorted(others, key=str)) if others else facts


def _start(
    result: Solution,
    equations: list[tree.Relation],
    unknowns: Sequence[Symbol],
    facts: Assumptions,
    reasoning: Reasoning,
) -> PartialSolution:
    """The equations, with all that the assumptions and the divisors say of the unknowns."""
    known = {x: value for x, value in facts.solved.items() if x not in unknowns}
    gaps = [substitute(gap, known) for equation in equations for gap in gaps_of(equation)]
    if absent := [x for x in unknowns if not any(gap.has(x) for gap in gaps)]:
        raise InputError(f"{absent[0]} is not in the equations, or cancels from them.")
    relations = [r for r in facts.relations if r.free_symbols & {*unknowns}]
    relations += [Ne(d, 0) for equation in equations for d in divisors(equation)]
    needs = []
    for relation in (substitute(r, known) for r in (*relations, *result.provisos())):
        if isinstance(relation, Eq):
            gaps.append(relation.lhs - relation.rhs)
        elif relation.free_symbols & {*unknowns}:
            needs.append(relation)
        else:
            reasoning.require(relation)
    return PartialSolution(tuple(gaps), tuple(needs))


def _require_real_domain(
    case: PartialSolution, unknowns: Sequence[Symbol], reasoning: Reasoning
) -> None:
    """What keeps the values real becomes a condition: a >= 0 for x = sqrt(a)."""
    for x, value in case.values:
        for need in [] if x in reasoning.facts.complexes else real_domain(value):
            known = reasoning.facts.assuming(*case.needs)
            is_open = not (known.is_real(value) or known.implies(need) or need.has(*unknowns))
            if is_open and not known.assuming(need).is_contradictory():
                reasoning.require(need)


def _checked(
    result: Solution,
    start: PartialSolution,
    case: PartialSolution,
    unknowns: Sequence[Symbol],
    facts: Assumptions,
) -> CheckedSolution | None:
    """Put a case back into the equations. None if it is shown to be no solution."""
    known = facts.assuming(*case.needs)
    if known.is_contradictory():
        return None
    found = dict(case.values)
    values = {x: _tidied(found[x], known) for x in unknowns if x in found}
    if not values:
        raise InputError("the equations hold whatever the unknowns are.")
    whole = [v for x, v in values.items() if facts.is_integer(x) and not known.is_integer(v)]
    whole += [substitute(x, values) for x in result.whole_numbers() if x.has(*values)]
    if any(is_undefined(part, known.at(values)) for part in _calls(result.line)):
        return None
    unreal = [v for x, v in values.items() if not (x in facts.complexes or known.is_real(v))]
    gaps = [*start.given(values).gaps, *map(held.im, unreal)]
    gaps += [v - held.floor(v) for v in whole if not v.free_symbols]
    proofs = [verify(gap, 0, assume=known) for gap in gaps]
    proofs += _of_cancelled_parts(result, start, values, known)
    if any(p.status == "refuted" and not p.counterexample for p in proofs):
        return None
    conditions = [f"{plain(v)} is an integer" for v in whole if v.free_symbols]
    proof = Verdict.by(Axiom.CONJUNCTION, *proofs, conditions=conditions)
    needs = [need for need in case.needs if not facts.implies(need)]
    return CheckedSolution(values, needs, _reviewed(result, values, known, proof))


def _calls(node: Node) -> Iterator[Expr]:
    """The outermost calls and powers in some equations, though they may cancel."""
    if isinstance(node, tree.Call | tree.Pow):
        yield to_sympy(node)
    elif not isinstance(node, tree.Operator):
        yield from (call for part in tree.children(node) for call in _calls(part))


def _of_cancelled_parts(
    result: Solution, start: PartialSolution, values: dict[Symbol, Expr], facts: Assumptions
) -> Iterator[Verdict]:
    """That each call or power which cancels has a value: 0 does not solve x + log x = log x."""
    kept, point = sympy.Tuple(*start.gaps), {x.name: from_sympy(v) for x, v in values.items()}

    def lost(node: Node) -> Iterator[Node]:
        if isinstance(node, tree.Operator) or (is_binder(node) and kept.has(*BINDERS)):
            return
        value = to_sympy(node) if isinstance(node, tree.Call | tree.Pow) else sympy.S.One
        is_total = value.is_Matrix or (value.is_polynomial() and not is_binder(node))
        if is_total or kept.has(value):
            yield from (x for part in tree.children(node) for x in lost(part))
        else:
            yield node

    for part in dict.fromkeys(lost(result.line)):
        there = replace_names(part, point)
        yield verify(tree.Add((there, tree.Neg(there))), 0, assume=facts)


def _tidied(value: Expr, facts: Assumptions) -> Expr:
    """A shorter form, if it is proved equal: -log(1 - q) for log(-1/(q - 1))."""
    logs = {f: factor(f.args[0], facts) for f in value.atoms(held.log)}
    turned = {f: -held.log(1 / u) if sympy.numer(u) == 1 else held.log(u) for f, u in logs.items()}
    tidier = tidy(value.xreplace(turned), facts)
    proof = None if tidier == value else verify(value, tidier, assume=facts)
    return tidier if proof is not None and proof.status == "proved" else value


def _reviewed(
    result: Solution, values: dict[Symbol, Expr], facts: Assumptions, proof: Verdict
) -> Verdict:
    """The second opinion: the equations as written, computed from the laws at the solution."""
    if proof.status != "proved" or not result.steps:
        return proof  # with nothing to work out, `verify` has seen the equations as written
    with suppress(InputError):
        there = facts.assuming(*(Eq(x, v) for x, v in values.items())).solving_for(*values)
        return result.model.reviewer(there).on_claim(result.start, proof)
    return proof


def _reason(complete: bool, count: int, free: list[Symbol]) -> str:
    if not complete:
        return "substituted back; other solutions are not ruled out"
    if free:
        return f"all the solutions, with {', '.join(f'`{x}`' for x in free)} free"
    return "the only solution" if count == 1 else "all the solutions"


def _no_solution(search: Elimination) -> str:
    if not search.complete:
        return "no solution was found that the assumptions allow."
    unless = " or ".join(f"{plain(from_sympy(x))} = 0" for x in dict.fromkeys(search.obstacles))
    return f"the assumptions allow no solution{f', unless {unless}' if unless else ''}."
