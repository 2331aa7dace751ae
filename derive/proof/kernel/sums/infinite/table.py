"""Summing a hypergeometric series by reducing it to series in the table.

If t(k) = w_1*b_1(k) + ... + G(k + 1) - G(k), where each b has a known sum and G tends to 0,
then the series of t converges, to w_1*sum(b_1) + ... - G(0).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sympy import Add, Expr, Function, Mul, S, Symbol, oo

from derive.proof import budget
from derive.proof.algebra.affine import Affine, Polyhedron, variable
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.rule import Rule
from derive.proof.kernel.sums import questions, rules
from derive.proof.kernel.sums.algebra.poles import poles
from derive.proof.kernel.sums.algebra.reading import TermReader
from derive.proof.kernel.sums.algebra.terms import INDEX, Harmonic, HyperTerm, Unsuitable, negated
from derive.proof.kernel.sums.algebra.writing import TermWriter, doubtful_divisors
from derive.proof.kernel.sums.infinite.convergence import (
    converges,
    diverges,
    is_inside_unit_circle,
    tends_to_zero,
)
from derive.proof.kernel.sums.infinite.ratios import (
    RuleInstance,
    factored_ratio,
    instance_of,
    pattern,
)
from derive.proof.kernel.sums.partial_fractions import sum_fraction_series
from derive.proof.steps import Evaluation, Step
from numeric.held import Abs, Sum, factorial, hyper, polygamma, rf

FROM_ZERO = Polyhedron().where(variable(INDEX))


@dataclass(frozen=True)
class KnownSeries:
    """A series in the algebra, which is `unit` times one whose sum is known."""

    terms: list[HyperTerm]
    unit: list[HyperTerm]
    sum: Evaluation

    def times(self, weight: RationalFunction) -> "KnownSeries":
        """A multiple of this series."""
        terms, unit = ([term.times(weight) for term in side] for side in (self.terms, self.unit))
        return KnownSeries(terms, unit, self.sum)


class Series:
    """A summand over k = 0, 1, 2, ..., which the caller has shown to be defined."""

    def __init__(self, summand: Expr, index: Symbol, facts: Assumptions) -> None:
        reader = TermReader(facts.within(INDEX, 0, oo), FROM_ZERO, ())
        self.algebra, (self.terms,) = reader.terms(summand)
        self.write = TermWriter(self.algebra, reader, index, binomials=False)
        self.facts = facts
        self._require_finite(self.terms)

    def converges(self) -> bool:
        """Whether each of its terms passes the ratio test."""
        return all(converges(term, self.write) for term in self.terms)

    def grows_without_bound(self) -> bool:
        """Whether the series diverges, given that its terms are positive."""
        return len(self.terms) == 1 and diverges(self.terms[0], self.write)

    def summed(self, by_name: bool = False) -> Evaluation:
        """Its sum. With `by_name`, what the table lacks is written as a hypergeometric function."""
        terms = self.terms
        parts: list[Expr] = []
        steps: list[Step] = []
        nonzero: list[Expr] = []
        while terms:
            hardest = max(terms, key=lambda term: term.weight)
            certificate, used = self._reduction(hardest, by_name)
            if certificate.coefficient:
                self._require_finite([certificate])
                self._require(tends_to_zero(certificate, self.write))
                terms = [*terms, certificate, *negated(self.algebra.shifted([certificate], INDEX))]
                parts.append(-self.write(self.algebra.at([certificate], INDEX, Affine())))
                steps.append(self._telescoping_step(certificate))
            for known in used:
                terms = terms + negated(known.terms)
                parts += [self.write(known.unit) * known.sum.value]
                steps += known.sum.steps
                nonzero += known.sum.nonzero
            terms = self.algebra.collect(terms)
            self._require(all(term.kernel != hardest.kernel for term in terms))
            self._require_finite(terms)
        return self._evaluation(parts, steps, nonzero)

    def _evaluation(self, parts: list[Expr], steps: list[Step], nonzero: list[Expr]) -> Evaluation:
        nonzero += [x for part in parts for x in doubtful_divisors(part, self.facts)]
        facts = self.facts.assuming_nonzero(*nonzero)
        self._require(all(prover.is_defined(part, facts) for part in parts))
        return Evaluation(simplify(Add(*parts), facts), tuple(steps), tuple(dict.fromkeys(nonzero)))

    def _telescoping_step(self, certificate: HyperTerm) -> Step:
        k = self.write.index
        reason = f"take out G({k} + 1) - G({k}), which telescopes to -G(0) since G tends to 0"
        return Step(reason, Function("G")(k), self.write([certificate]))

    def _reduction(self, term: HyperTerm, by_name: bool) -> tuple[HyperTerm, list[KnownSeries]]:
        """A certificate and multiples of known series that together make up the term."""
        if term.is_rational and not term.weight:
            value = sum_fraction_series(self.write([term]), self.write.index, self.facts)
            if value:
                return term.times(0), [KnownSeries([term], [HyperTerm(self.algebra.one)], value)]
        basis: list[KnownSeries] = []
        candidates = self._named(term) if by_name else self._tabled(term)
        while True:
            fractions = [known.terms[0].coefficient for known in basis]
            if found := questions.telescoper(self.algebra, term, [*fractions, term.coefficient]):
                self._require(not any(x.has(INDEX) for w in found.weights for x in w.atoms()))
                used = [known.times(-w) for known, w in zip(basis, found.weights) if w]
                return self._without_constant(HyperTerm(found.certificate, term.kernel)), used
            if (candidate := next(candidates, None)) is None:
                raise Unsuitable
            basis.append(candidate)

    def _without_constant(self, certificate: HyperTerm) -> HyperTerm:
        """Of the rational certificates that differ by a constant, the one that may tend to 0."""
        fraction = certificate.coefficient
        top, bottom = (
            self.algebra.field.fraction(p).coefficients(INDEX)
            for p in (fraction.numerator, fraction.denominator)
        )
        if (
            len(top) != len(bottom)
            or self.algebra.ratio(HyperTerm(self.algebra.one, certificate.kernel), INDEX) != 1
        ):
            return certificate
        return HyperTerm(fraction - top[-1] / bottom[-1], certificate.kernel)

    def _tabled(self, term: HyperTerm) -> Iterator[KnownSeries]:
        for neighbour in questions.neighbours(self.algebra, self.algebra.ratio(term, INDEX)):
            instance = instance_of(neighbour, self.write)
            if instance and (known := self._known(term, instance)):
                yield known

    def _named(self, term: HyperTerm) -> Iterator[KnownSeries]:
        """The definition of the hypergeometric function that has the term's own ratio."""
        shape = factored_ratio(self.algebra, self.algebra.ratio(term, INDEX))
        upper, lower = ([self.write.form(x) for x in side] for side in shape[:2])
        z = self.write.fraction(self.algebra.fraction(shape.z))
        base = self._base(term, shape.ratio(self.algebra))
        if not base or term.weight or not all(map(self.facts.is_positive, lower)):
            return
        if converges(base, self.write):
            upper, lower = (upper, _without(lower, 1)) if 1 in lower else ([*upper, 1], lower)
            k, value = self.write.index, hyper(upper, lower, z)
            terms = Mul(*(rf(a, k) for a in upper)) / Mul(*(rf(b, k) for b in lower))
            definition = Sum(terms * z**k / factorial(k), (k, 0, oo))
            step = Step("definition of the hypergeometric function", definition, value)
            yield KnownSeries(
                [base], self.algebra.at([base], INDEX, Affine()), Evaluation(value, (step,))
            )

    def _base(self, term: HyperTerm, ratio: RationalFunction) -> HyperTerm | None:
        """The finite term of this ratio with the same kernel, harmonic numbers apart."""
        kernel_ = frozenset(item for item in term.kernel if not _is_running_harmonic(item[0]))
        base = questions.with_ratio(
            self.algebra, HyperTerm(self.algebra.one, kernel_), ratio, INDEX
        )
        if not base or base.kernel != kernel_ or base.span:
            return None
        exact = self.algebra.ratio(base, INDEX) == ratio
        return base if exact and not poles(self.algebra, base, FROM_ZERO) else None

    def _known(self, term: HyperTerm, instance: RuleInstance) -> KnownSeries | None:
        rule, binding, shape = instance
        base = self._base(term, shape.ratio(self.algebra))
        if base is None:
            return None
        first = rule.left.function.xreplace({rules.k: S.Zero}).xreplace(binding)
        terms, unit = [base], self.algebra.at([base], INDEX, Affine())
        if running := [item for item in term.kernel if _is_running_harmonic(item[0])]:
            derived = self._differentiated(instance, running)
            if derived is None:
                return None
            rule, factors = derived
            terms = [new for factor in factors for new in self.algebra.multiplied([base], factor)]
            terms.sort(key=lambda new: new.kernel != term.kernel)
        found = _applied(rule, binding, self.facts)
        return (
            KnownSeries(terms, unit, replace(found, value=found.value / first)) if found else None
        )

    def _differentiated(
        self, instance: RuleInstance, running: list
    ) -> tuple[Rule, list[HyperTerm]] | None:
        """A rule differentiated in a parameter a: its term gains psi(a + k) - psi(a)."""
        rule, binding, shape = instance
        (number, power), *others = running
        general = pattern(rule)
        forms = general.upper + general.lower
        if others or power > 1 or number.order > 1:
            return None
        for i, (form, value) in enumerate(zip(forms, shape.upper + shape.lower)):
            gap = value + variable(INDEX) - number.argument
            a = form.expr()
            alone = a.is_Symbol and sum(bool(other.slope(a)) for other in forms) == 1
            if alone and not gap.slopes and gap.is_integral and self.facts.is_positive(binding[a]):
                score = polygamma(0, a + rules.k) - polygamma(0, a)
                right = rule.right.diff(a) * (1 if i < len(general.upper) else -1)
                reason = f"{rule.reason}, differentiated in a parameter"
                left = rules.series(rule.left.function * score)
                ends = [(value + variable(INDEX) - 1, 1), (value - 1, -1)]
                return Rule(reason, left, right, rule.requires), [
                    new
                    for x, sign in ends
                    for new in self.algebra.product(
                        self.algebra.number(sign), [(Harmonic(x, 1), 1)]
                    )
                ]
        return None

    def _require_finite(self, terms: list[HyperTerm]) -> None:
        self._require(not any(poles(self.algebra, term, FROM_ZERO) for term in terms))

    def _require(self, condition: bool) -> None:
        if not condition:
            raise Unsuitable


def _applied(rule: Rule, binding: dict[Symbol, Expr], facts: Assumptions) -> Evaluation | None:
    """The rule's sum, if need be apart from the point where its argument is 0."""
    argument = binding.get(rules.z, binding.get(rules.x, S.One))
    if rule.requires.has(Abs) and is_inside_unit_circle(argument, facts):
        facts = facts.assuming(abs(argument) < 1)
    with budget.collecting_notes():
        if found := rule.apply(binding, facts):
            return found
    if facts.is_nonzero(argument):
        return rule.apply(binding, facts)
    found = rule.apply(binding, facts.assuming_nonzero(argument))
    return found and Evaluation(found.value, found.steps, (argument,))


def _is_running_harmonic(factor: object) -> bool:
    return isinstance(factor, Harmonic) and bool(factor.argument.slope(INDEX))


def _without(values: list[Expr], value: int) -> list[Expr]:
    position = values.index(value)
    return values[:position] + values[position + 1 :]
