"""Induction in which the kernel takes the step, so that it may involve any function."""

from contextlib import suppress

from sympy import Add, Dummy, Expr, Mul, Symbol

from derive.proof.algebra.affine import Affine, sort_key
from derive.proof.algebra.rational import Field
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.induction import Induction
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
    for n in sorted({n for b in binders for n in opened(b)[3].free_symbols}, key=sort_key):
        moving = [binder for binder in binders if n in binder.free_symbols]
        if all(_strides(binder, n) for binder in moving) and (
            induction := _induction(difference, n, facts)
        ):
            return _induct(difference, moving, induction)
    return None


def _strides(binder: Expr, n: Symbol) -> tuple[int, int] | None:
    """How many terms a step of n adds at each end, if that is all it does."""
    body, _, low, high = opened(binder)
    ends = -Affine.of(low), Affine.of(high)
    if n in body.free_symbols or any(x.has(n) for end in ends for x in end.variables - {n}):
        return None
    before, after = (end.slope(n) for end in ends)
    return (int(before), int(after)) if {before, after} <= set(range(MAX_STRIDE + 1)) else None


def _induction(difference: Expr, n: Symbol, facts: Assumptions) -> Induction | None:
    """Induction from the lower bound of n that keeps the most facts, and the difference defined."""
    starts = sorted((n - w.expr() for w in region_of(facts).walls if w.slope(n) == 1), key=sort_key)
    options = filter(None, (Induction.on(n, start, facts) for start in starts))
    best = max(options, key=lambda option: len(option.facts.relations), default=None)
    return best if best and prover.is_defined(difference, best.facts) else None


def _induct(difference: Expr, binders: list[Expr], induction: Induction) -> Proof | None:
    n = induction.n
    if not all(runs_forward(low, high, induction.facts) for *_, low, high in map(opened, binders)):
        return None
    marks = {binder: Dummy() for binder in binders}
    before = substitute(difference.xreplace(marks), {n: n - 1})
    shorter = {mark: substitute(binder, {n: n - 1}) for binder, mark in marks.items()}
    grown = difference.xreplace({b: _grown(b, mark, n) for b, mark in marks.items()})

    def step(later: Assumptions) -> Proof | None:
        rest = _remainder(grown, before, shorter, later)
        if rest is None or not (proof := prover.prove_zero(rest, later)):
            return None
        shown = Step(f"if the sides agree at {n} - 1, their difference at {n} is", rest, Add())
        return Proof((shown, *proof.steps))

    return induction.prove(difference, prover.prove_zero, step)


def _remainder(
    claim: Expr, hypothesis: Expr, binders: dict[Dummy, Expr], facts: Assumptions
) -> Expr | None:
    """The claim less a finite multiple of the hypothesis, chosen to remove one marked binder."""
    field = Field(binders)
    whole, zero = field(claim), field(hypothesis)
    deepest = max(map(_depth, binders.values()))  # removing one of these makes the search end
    for mark in (mark for mark, binder in binders.items() if _depth(binder) == deepest):
        hidden = any(atom.has(mark) for atom in field.atoms if atom != mark)
        is_linear = zero.degree(mark) == 1 and zero.is_polynomial(mark)
        if is_linear and whole.is_polynomial(mark) and not hidden:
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
        other = difference - summed[0]
        if induction := _induction(plain.value + other, n, facts):
            proof = _follow(plain.value, other, weights, rest, induction)
            return proof and Proof((*plain.steps, *proof.steps))
    return None


def _follow(
    summed: Expr, other: Expr, weights: list[Expr], rest: Expr, induction: Induction
) -> Proof | None:
    """A proof that summed + other = 0, from the recurrence that both satisfy."""
    n = induction.n

    def stepped(expr: Expr) -> Expr:
        return Add(*(weight * substitute(expr, {n: n - j}) for j, weight in enumerate(weights)))

    def step(later: Assumptions) -> Proof | None:
        is_defined = all(prover.is_defined(x, later) for x in (*weights, rest))
        if not (is_defined and later.is_nonzero(weights[0])):
            return None
        proof = prover.prove_zero(stepped(other) + rest, later)
        certificate = proof and prove_by_certificate(stepped(summed) - rest, later)
        if not (proof and certificate):
            return None
        of_sum = Step("the sum has this recurrence", stepped(summed), rest)
        of_other = Step("so has the other side", stepped(-other), rest)
        return Proof((of_sum, *certificate.steps, of_other, *proof.steps))

    # Two more than the order: a recurrence often fails to bind at the very first values.
    return induction.prove(summed + other, prover.prove_zero, step, count=len(weights) + 1)
