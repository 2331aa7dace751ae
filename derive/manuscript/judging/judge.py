"""Decide one step, under all its readings.

In a real text most equations are not identities. A step is called false only if no reading,
definition or rounding saves it, it fails almost everywhere, there is evidence that it was meant as
an identity, and the prover finds a counterexample within the obvious ranges.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from derive.manuscript.claims import (
    APPROXIMATE,
    WrittenClaim,
    is_named_quantity,
    quantities,
    unbracketed,
)
from derive.manuscript.context.definitions import (
    Expansion,
    expansions,
    imbalance,
    means,
    with_means,
)
from derive.manuscript.float_check import Look
from derive.manuscript.judging import rounding
from derive.manuscript.judging.evidence import TINY, Setting, evidence
from derive.manuscript.results import HOLDS, Step
from derive.notation.tree import Node

LIKELIEST = 4  # readings that are searched for definitions and slips
SUSPECTS = 8  # sets of definitions under which a slip is sought

DEFINITION = Step("skipped", "It defines a quantity, or states a result from elsewhere.")
EQUATION = Step("skipped", "It is no identity: a constraint, an equation or a known result.")
CONDITION = Step("skipped", "It states a condition, or a bound from elsewhere.")
APPROXIMATION = Step("skipped", "It is an approximation.")
UNSTATED = Step("undecided", "It is no identity, but may follow from facts that are not written.")


def best_reading(readings: Sequence[WrittenClaim], decide: Callable[[WrittenClaim], Step]) -> Step:
    """The most favourable verdict, so that a step is refuted only if it is under every reading."""
    steps = []
    for reading in readings:
        steps.append(replace(decide(reading.map(unbracketed)), read_as=str(reading)))
        if steps[-1].status == "proved":
            break
    order = (*HOLDS, "undecided", "skipped", "refuted")
    return min(steps, key=lambda step: order.index(step.status))


@dataclass
class Judge:
    """Decides a step in its setting. `earlier` are the sides before it that equal its left one."""

    setting: Setting
    earlier: Sequence[Node] = ()

    def strictly(self, readings: Sequence[WrittenClaim]) -> Step:
        """The verdict on a claimed identity, under exactly the stated assumptions."""
        return best_reading(readings, self._exactly)

    def fairly(self, readings: Sequence[WrittenClaim]) -> Step:
        """The verdict on a step that may not have been meant as an identity."""
        if readings[0].sign == APPROXIMATE:
            return best_reading(readings[:LIKELIEST], self._approximation)
        if readings[0].sign != "=":
            return best_reading(readings, self._inequality)
        claims = {reading.map(unbracketed): reading for reading in reversed(readings)}
        claim, step = self._equation([reading.map(unbracketed) for reading in readings])
        return replace(step, read_as=str(claims[claim]))

    def move_on(self, left: Node | None, equal: bool, step: Step) -> None:
        """Pass to the next step of the chain, from one with this left side and verdict."""
        named = left is not None and is_named_quantity(left)
        self.setting.calculating = named or step.status in (*HOLDS, "refuted")
        self.earlier = [*self.earlier, left] if left and equal else []

    def rounded(self, claim: WrittenClaim, inputs_too: bool = True) -> Step | None:
        """The verdict if the step holds once its decimals are taken as rounded."""
        return rounding.verdict(claim, self.earlier, self.setting.trial, inputs_too)

    def _exactly(self, claim: WrittenClaim) -> Step:
        if step := self.rounded(claim, inputs_too=False):
            return step
        if claim.sign == APPROXIMATE:
            if claim.quantities or not rounding.tolerance(claim.right):
                return APPROXIMATION
            claim = claim._replace(sign="=")
        expansion = with_means(Expansion(claim))
        return _citing(self.setting.trial.exactly(expansion.claim), expansion)

    def _approximation(self, claim: WrittenClaim) -> Step:
        for expansion in self._expansions(claim):
            if step := self.rounded(expansion.claim):
                return _citing(step, expansion)
        return APPROXIMATION

    def _inequality(self, claim: WrittenClaim) -> Step:
        trial = self.setting.trial
        if not claim.quantities:
            step = trial.exactly(claim)
            doubtful = self.setting.posed and step.status == "refuted"
            return CONDITION if doubtful or claim.size <= 2 else step
        if claim.sign == "!=" or trial.look(claim) is not Look.TRUE:
            return CONDITION
        # Taking x > 0 as obvious must not turn the condition x + y > 0 into a result.
        is_bound = claim.size < TINY and claim.defines or not all(map(quantities, claim.sides))
        step = trial.exactly(claim) if is_bound else trial.prove(claim)
        return step if step.status in (("proved",) if is_bound else HOLDS) else CONDITION

    def _equation(self, claims: list[WrittenClaim]) -> tuple[WrittenClaim, Step]:
        """The verdict, and the reading under which it was reached."""
        first, setting, trial = claims[0], self.setting, self.setting.trial
        fallback = DEFINITION if first.defines else UNSTATED if setting.calculating else EQUATION
        looks = {claim: trial.look(claim) for claim in claims}
        for claim in claims:
            if looks[claim] is Look.TRUE:
                verdict = trial.prove(claim)
                if verdict.status != "refuted" or claim.quantities:
                    return claim, _unrefuted(verdict, fallback)
                looks[claim] = Look.FALSE  # two numbers that differ in a late digit
        for claim in claims:
            if step := self.rounded(claim):
                return claim, step
        if setting.alone and first.assigns:
            return first, fallback
        tried = []
        for claim in claims[:LIKELIEST]:
            for expansion in islice(self._expansions(claim), 1, None):
                if step := self._by_definitions(expansion):
                    return claim, _unrefuted(step, fallback)
                tried.append((claim, expansion))
        for claim in claims[:LIKELIEST]:
            if looks[claim] is not Look.FALSE and not first.defines:
                step = trial.prove(claim)
                if step.status in HOLDS or looks[claim] is Look.MIXED:
                    return claim, _unrefuted(step, fallback)
        # A claim about pi the number may be an equation for pi the probability.
        unknowns = not first.quantities and any(claim.quantities for claim in claims)
        if setting.posed or unknowns or Look.MIXED in looks.values():
            return first, fallback
        return self._slip(claims, tried) or (first, fallback)

    def _expansions(self, claim: WrittenClaim) -> Iterator[Expansion]:
        return expansions(claim, lambda c: [*self.setting.memory.glossary.concerning(c), *means(c)])

    def _by_definitions(self, expansion: Expansion) -> Step | None:
        claim, used = expansion
        if len(used) == 1 and used[0].line and claim.left == claim.right == used[0].value:
            return Step("skipped", f"It restates {used[0]}.")
        holds = self.setting.trial.look(claim) is Look.TRUE
        step = self.rounded(claim) or (self.setting.trial.prove(claim) if holds else None)
        return step and _citing(step, expansion)

    def _slip(
        self, claims: list[WrittenClaim], tried: list[tuple[WrittenClaim, Expansion]]
    ) -> tuple[WrittenClaim, Step] | None:
        """The refutation of a step that nothing has saved, if it was meant as an identity."""
        defined = [
            pair
            for pair in tried
            if all(map(self.setting.memory.glossary.is_current, pair[1].used))
        ]
        defined.sort(key=lambda pair: (imbalance(pair[1].claim), len(pair[1].used)))
        plain = [(claim, Expansion(claim)) for claim in claims[:LIKELIEST]]
        for claim, suspect in (*plain, *defined[:SUSPECTS]):
            expansion = with_means(suspect)
            if suspect.used and self.setting.trial.look(expansion.claim) is Look.MIXED:
                continue
            if why := evidence(claim, expansion, self.setting):
                others = [
                    c.map(expansion.applied_to) for c in claims[: 2 * LIKELIEST] if c != claim
                ]
                return claim, self._refuted(expansion, others, why)
        return None

    def _refuted(self, expansion: Expansion, others: list[WrittenClaim], why: str) -> Step:
        refute = self.setting.trial.refute
        step = _citing(refute(expansion.claim), expansion)
        if step.status in HOLDS:
            return step
        if step.status != "refuted" or any(refute(c).status != "refuted" for c in others):
            return Step(
                "undecided",
                f"It looks false, but no counterexample is certain. {step.reason} {why}",
            )
        return replace(step, reason=f"{step.reason} {why}")


def _citing(step: Step, expansion: Expansion) -> Step:
    return replace(step, conditions=[*map(str, expansion.used), *step.conditions])


def _unrefuted(step: Step, fallback: Step) -> Step:
    """A step that holds in some range is not false for failing in another."""
    if step.status != "refuted":
        return step
    if fallback.status == "skipped":
        return fallback
    return Step("undecided", f"It holds for some values only. {step.reason}")
