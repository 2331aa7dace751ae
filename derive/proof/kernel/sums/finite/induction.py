"""Induction in which the kernel takes the step, so that it may involve any function."""

from contextlib import suppress

from sympy import Add, Dummy, Eq, Expr, Mul, Symbol

from derive import notation
from derive.proof.algebra.affine import Form, order
from derive.proof.algebra.rational import Field
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.reading import region_of
from derive.proof.kernel.sums.algebra.terms import Unsuitable
from derive.proof.kernel.sums.finite.certificates import prove_by_certificate
from derive.proof.kernel.sums.ranges import exposed, one_by_one, runs_forward
from derive.proof.steps import Proof, Step
from numeric.held import Sum

MAX_STRIDE = 4


def prove_by_induction(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that a difference, defined at every allowed point, is zero there."""
    binders = exposed(difference)
    unused = {x for relation in facts.relations for x in relation.free_symbols}
    fewer = facts.without(*(unused - difference.free_symbols))
    facts = (
        fewer
        if fewer.relations != facts.relations and prover.is_defined(difference, fewer)
        else facts
    )
    for n in sorted({n for b in binders for n in opened(b)[3].free_symbols}, key=order):
        moving = [binder for binder in binders if n in binder.free_symbols]
        if (
            all(_strides(binder, n) for binder in moving)
            and (start := _start(n, facts)) is not None
        ):
            return _induct(difference, moving, n, start, facts)
    return None


def _strides(binder: Expr, n: Symbol) -> tuple[int, int] | None:
    """How many terms a step of n adds at each end, if that is all it does."""
    body, _, low, high = opened(binder)
    ends = -Form.of(low), Form.of(high)
    if n in body.free_symbols or any(x.has(n) for end in ends for x in end.variables - {n}):
        return None
    before, after = (end.slope(n) for end in ends)
    return (int(before), int(after)) if {before, after} <= set(range(MAX_STRIDE + 1)) else None


def _start(n: Symbol, facts: Assumptions) -> Expr | None:
    """A least value of n, above which n - 1 is allowed whenever n is."""
    earlier = [substitute(relation, {n: n - 1}) for relation in facts.relations if relation.has(n)]
    for start in sorted(
        (n - w.expr() for w in region_of(facts).walls if w.slope(n) == 1), key=order
    ):
        if all(map(facts.assuming(n >= start + 1).implies, earlier)):
            return start
    return None


def _induct(
    difference: Expr, binders: list[Expr], n: Symbol, start: Expr, facts: Assumptions
) -> Proof | None:
    if not all(runs_forward(low, high, facts) for *_, low, high in map(opened, binders)):
        return None
    later = facts.assuming(n >= start + 1)
    marks = {binder: Dummy() for binder in binders}
    before = substitute(difference.xreplace(marks), {n: n - 1})
    shorter = {mark: substitute(binder, {n: n - 1}) for binder, mark in marks.items()}
    grown = difference.xreplace({b: _grown(b, mark, n) for b, mark in marks.items()})
    step = _remainder(grown, before, shorter, later)
    if step is None:
        return None
    at_start = facts.assuming(Eq(n, start))
    base = prover.prove_zero(substitute(difference, {n: start}), at_start)
    proof = base and prover.prove_zero(step, later)
    if not proof:
        return None
    return Proof(
        (
            Step(f"induction on {n}: the sides agree at {n} = {notation.plain(start)}"),
            Step(f"if they agree at {n} - 1, their difference at {n} is", step, Add()),
            *proof.steps,
        )
    )


def _remainder(
    claim: Expr, hypothesis: Expr, binders: dict[Dummy, Expr], facts: Assumptions
) -> Expr | None:
    """The claim less a finite multiple of the hypothesis, chosen to remove one marked binder."""
    field = Field(binders)
    whole, zero = field(claim), field(hypothesis)
    deepest = max(map(_depth, binders.values()))  # removing one of these makes the search end
    for mark in (mark for mark, binder in binders.items() if _depth(binder) == deepest):
        hidden = any(atom.has(mark) for atom in field.atoms if atom != mark)
        below = field.fraction(whole.denominator * zero.denominator)
        if zero.degree(mark) == 1 and below.degree(mark) == 0 and not hidden:
            constant, slope = zero.coefficients(mark)
            rest = whole.substitute(mark, -constant / slope)
            multiple, step = (x.factored().xreplace(binders) for x in ((whole - rest) / zero, rest))
            if prover.is_defined(multiple, facts) and prover.is_defined(step, facts):
                return step
    return None


def _depth(binder: Expr) -> int:
    return 1 + max(map(_depth, exposed(opened(binder)[0])), default=0)


def _grown(binder: Expr, mark: Dummy, n: Symbol) -> Expr:
    """The binder at n, if the mark stands for it at n - 1."""
    body, k, low, high = opened(binder)
    before, after = _strides(binder, n) or (0, 0)
    added = one_by_one(body, k, low, before) + one_by_one(body, k, high - after + 1, after)
    return Add(mark, *added) if isinstance(binder, Sum) else Mul(mark, *added)


def prove_by_recurrence(difference: Expr, facts: Assumptions) -> Proof | None:
    """A hypergeometric sum equals something else, such as cos(n*pi/3), that has its recurrence."""
    summed = [term for term in Add.make_args(difference) if term.has(Sum)]
    if len(summed) != 1:
        return None
    plain = prover.evaluate(summed[0], facts)  # which may free a limit of its floor
    if plain.nonzero or not plain.value.has(Sum):
        return None
    with suppress(Unsuitable):
        if not (guess := questions.recurrence_of_sum(plain.value, facts)):
            return None
        n, weights, rest = guess
        if (start := _start(n, facts)) is not None:
            proof = _follow(plain.value, difference - summed[0], n, start, weights, rest, facts)
            return proof and Proof((*plain.steps, *proof.steps))
    return None


def _follow(
    summed: Expr,
    other: Expr,
    n: Symbol,
    start: Expr,
    weights: list[Expr],
    rest: Expr,
    facts: Assumptions,
) -> Proof | None:
    """A proof that summed + other = 0, from the recurrence that both satisfy."""

    def stepped(expr: Expr) -> Expr:
        return Add(*(weight * substitute(expr, {n: n - j}) for j, weight in enumerate(weights)))

    # Two more than the order: a recurrence often fails to bind at the very first values.
    first = [start + i for i in range(len(weights) + 1)]
    later = facts.assuming(n > first[-1])
    if not (later.is_nonzero(weights[0]) and prover.is_defined(Add(*weights, rest), later)):
        return None
    proof = prover.prove_zero(stepped(other) + rest, later)
    certificate = proof and prove_by_certificate(stepped(summed) - rest, later)
    if not (proof and certificate):
        return None
    if not all(prover.is_zero(summed + other, facts.assuming(Eq(n, x))) for x in first):
        return None
    values = ", ".join(map(notation.plain, first))
    return Proof(
        (
            Step("the sum has this recurrence", stepped(summed), rest),
            *certificate.steps,
            Step("so has the other side", stepped(-other), rest),
            *proof.steps,
            Step(f"and the sides agree at {n} = {values}"),
        )
    )
