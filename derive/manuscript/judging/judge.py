"""Decide one step, under all its readings.

In a real text most equations are not identities. A step is called false only if no reading,
definition or rounding saves it, it fails almost everywhere, there is evidence that it was meant as
an identity, and the prover finds a counterexample within the obvious ranges. If its failure
depends on anything outside it, it is only doubtful.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from derive.manuscript.claims import (
    APPROXIMATE,
    PROPORTIONAL,
    WrittenClaim,
    has_calculus,
    is_named_quantity,
    quantities,
    unbracketed,
)
from derive.manuscript.context.customs import customs
from derive.manuscript.context.definitions import (
    Definition,
    Expansion,
    Premise,
    Rewriting,
    expansions,
    imbalance,
    means,
    with_means,
)
from derive.manuscript.context.entries import rules_of_entries
from derive.manuscript.context.expectations import rules_of_expectation
from derive.manuscript.context.multivariate import normal_densities
from derive.manuscript.context.probability import rules_of_probability
from derive.manuscript.float_check import Look
from derive.manuscript.judging import (
    approximations,
    citations,
    law_steps,
    misprints,
    optima,
    rounding,
)
from derive.manuscript.judging.doubts import INFERRED_SHAPES, doubts
from derive.manuscript.judging.evidence import (
    TINY,
    Evidence,
    Setting,
    cannot_cancel,
    evidence,
    weak_evidence,
)
from derive.manuscript.judging.prover_calls import BRIEF
from derive.manuscript.results import FAILS, HOLDS, Step
from derive.notation import tree
from derive.notation.tex.shapes import free_names
from derive.notation.tree import Node

MAX_SEARCHED = 4  # readings that are searched for definitions and slips
MAX_UNPROVED = 2  # attempts of the matrix prover that may fail at one step
MAX_SUSPECTS = 4  # sets of definitions under which a slip is sought

DEFINITION = Step("skipped", "It defines a quantity, or states a result from elsewhere.")
EQUATION = Step("skipped", "It does not follow from what was read: a constraint or a known result.")
CONDITION = Step("skipped", "It states a condition, or a bound from elsewhere.")
APPROXIMATION = Step("skipped", "It is an approximation.")
UNSTATED = Step("undecided", "It does not follow from what was read, but may from other facts.")
PROPORTION = Step("skipped", "It is not clear in which variable the sides are proportional.")


def best_reading(readings: Sequence[WrittenClaim], decide: Callable[[WrittenClaim], Step]) -> Step:
    """The most favourable verdict, so that a step is refuted only if it is under every reading."""
    steps = []
    for reading in readings:
        steps.append(replace(decide(reading.map(unbracketed)), read_as=str(reading)))
        if steps[-1].status == "proved" or (steps[-1].status in HOLDS and reading.sign != "="):
            break
    order = (*HOLDS, "undecided", "skipped", "doubtful", "refuted")
    return min(steps, key=lambda step: order.index(step.status))


@dataclass
class Judge:
    """Decides a step in its setting. `earlier` are the sides before it that equal its left one."""

    setting: Setting
    earlier: Sequence[Node] = ()
    head: Node | None = None  # the first side of the chain
    continued: Sequence[Definition] = ()  # what the left side was last said to equal

    def strictly(self, readings: Sequence[WrittenClaim]) -> Step:
        """The verdict on a claimed identity, under exactly the stated assumptions."""
        return best_reading(readings, self._exactly)

    def fairly(self, readings: Sequence[WrittenClaim]) -> Step:
        """The verdict on a step that may not have been meant as an identity."""
        if readings[0].sign == APPROXIMATE:
            return best_reading(readings[:MAX_SEARCHED], self._approximation)
        if readings[0].sign == PROPORTIONAL:
            return self._proportion(readings)
        if readings[0].sign != "=":
            return best_reading(readings, self._inequality)
        claims = {reading.map(unbracketed): reading for reading in reversed(readings)}
        claim, step = self._equation([reading.map(unbracketed) for reading in readings])
        if step.status in ("skipped", "undecided"):
            doubt = misprints.verdict(list(claims), self.setting, bool(self.earlier))
            step = doubt or law_steps.wrong_result(self.earlier, claim, self.setting) or step
        return replace(step, read_as=str(claims[claim]))

    def move_on(self, left: Node | None, equal: bool, step: Step) -> None:
        """Pass to the next step of the chain, from one with this left side and verdict."""
        named = left is not None and is_named_quantity(left)
        self.setting.calculating = named or step.status in (*HOLDS, *FAILS)
        self.earlier = [*self.earlier, left] if left and equal else []

    def rounded(self, claim: WrittenClaim, inputs_too: bool = True) -> Step | None:
        """The verdict if the step holds once its decimals are taken as rounded."""
        if self.setting.trial.has_matrices(claim):
            return None
        return rounding.verdict(claim, self.earlier, self.setting.trial, inputs_too)

    def _exactly(self, claim: WrittenClaim) -> Step:
        if claim.sign == PROPORTIONAL:
            return PROPORTION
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
        if not claim.is_explicit:
            return APPROXIMATION
        decide = approximations.of_functions if claim.quantities else approximations.of_numbers
        return decide(claim, self.setting.trial) or APPROXIMATION

    def _proportion(self, readings: Sequence[WrittenClaim]) -> Step:
        """After `p(w | y)`, the sides must be equal once each is scaled to 1 at some other w."""
        arguments = self.head.arguments if isinstance(self.head, tree.Operator | tree.Apply) else ()
        names = {x.text for x in arguments if isinstance(x, tree.Name)}
        first = readings[0].map(unbracketed)
        hidden = any(
            isinstance(found.quantity, tree.Name) and names & free_names(found.value)
            for found in self.setting.scope.glossary.concerning(first)
        )
        is_data = any(isinstance(x, tree.Index) and x.base.text in names for x in first.parts())
        if hidden or is_data or not all(names & free_names(side) for side in first.sides):
            return PROPORTION
        trial = self.setting.trial.up_to_a_constant(names)
        judge = Judge(replace(self.setting, trial=trial))
        step = judge.fairly([reading._replace(sign="=") for reading in readings])
        read_as = str(readings[0]) if len(readings) == 1 else step.read_as
        if step.status in FAILS:
            reason = f"The ratio of the sides depends on {', '.join(sorted(names))}."
            return Step("doubtful", reason, read_as)
        given = [f"only {', '.join(sorted(names))} varies"] if step.status in HOLDS else []
        return replace(step, read_as=read_as, conditions=[*given, *step.conditions])

    def _inequality(self, claim: WrittenClaim) -> Step:
        trial = self.setting.trial
        if not claim.quantities:
            step = trial.exactly(claim)
            is_posed = self.setting.posed and step.status == "refuted"
            if is_posed or claim.size <= 2:
                return CONDITION
            doubt = step.status == "refuted" and next(
                doubts(claim, Expansion(claim), self.setting), ""
            )
            return (
                replace(step, status="doubtful", reason=f"{step.reason} {doubt}") if doubt else step
            )
        if claim.sign == "!=" or trial.look(claim) is not Look.TRUE:
            return CONDITION
        # Taking x > 0 as obvious must not turn the condition x + y > 0 into a result.
        is_bound = claim.size < TINY and claim.defines or not all(map(quantities, claim.sides))
        step = trial.exactly(claim, BRIEF / 2) if is_bound else trial.prove(claim, 2 * BRIEF)
        return step if step.status in (("proved",) if is_bound else HOLDS) else CONDITION

    def _equation(self, claims: list[WrittenClaim]) -> tuple[WrittenClaim, Step]:
        """The verdict, and the reading under which it was reached."""
        first, setting, trial = claims[0], self.setting, self.setting.trial
        fallback = DEFINITION if first.defines else UNSTATED if setting.calculating else EQUATION
        if not trial.has_matrices(first) and (step := optima.verdict(first, trial)):
            return first, step
        looks = {claim: trial.look(claim) for claim in claims}
        unproved: list[Step] = []  # true of numbers, but not shown for matrices
        for claim in claims:
            if looks[claim] is Look.TRUE and len(unproved) < MAX_UNPROVED:
                verdict = trial.prove(claim)
                if verdict.status not in HOLDS and trial.has_matrices(claim):
                    unproved.append(verdict)
                    continue
                if verdict.status != "refuted" or claim.quantities:
                    return claim, _unrefuted(verdict, fallback)
                looks[claim] = Look.FALSE  # two numbers that differ in a late digit
        for claim in claims:
            if step := self.rounded(claim):
                return claim, step
        if step := law_steps.normalisation(first, setting):
            return first, step
        if setting.alone and first.assigns:
            return first, self._by_laws(claims) or fallback
        tried = []
        for claim in claims[:MAX_SEARCHED]:
            for expansion in islice(self._expansions(claim), 1, None):
                step = self._by_definitions(expansion)
                if not step:
                    tried.append((claim, expansion))
                elif step.status in (*HOLDS, "skipped") or self._is_final(expansion):
                    return claim, _unrefuted(step, fallback)
                else:
                    unproved.append(step)
                    if len(unproved) > MAX_UNPROVED:
                        return first, fallback
        if unproved:
            return first, self._out_of_order(first, unproved) or fallback
        if step := law_steps.failure(claims[:MAX_SEARCHED], setting):
            return first, step
        for claim in claims[:2]:
            if (
                looks[claim] is not Look.FALSE
                and not first.defines
                and (has_calculus(claim.left) or not cannot_cancel(claim))
            ):
                step = trial.prove(claim, BRIEF)
                if step.status in HOLDS or looks[claim] is Look.MIXED:
                    return claim, _unrefuted(step, fallback)
        # A claim about pi the number may be an equation for pi the probability.
        unknowns = not first.quantities and any(claim.quantities for claim in claims)
        if setting.posed or unknowns or Look.MIXED in looks.values():
            return first, fallback
        return self._slip(claims, tried) or (first, fallback)

    def _is_final(self, expansion: Expansion) -> bool:
        """Is a failure of the prover here the last word, or may other premises do better?"""
        by_rule = any(isinstance(x, Rewriting) and not x.is_last for x in expansion.used)
        return not (by_rule or self.setting.trial.has_matrices(expansion.claim))

    def _by_laws(self, claims: list[WrittenClaim]) -> Step | None:
        """The verdict on `E[X] = 3`, which is an assignment unless X has a law."""
        for rule in self.setting.laws.rewritings(claims[0]):
            if step := self._by_definitions(Expansion(claims[0].map(rule.put_in), (rule,))):
                return step if step.status in HOLDS else None
        return law_steps.failure(claims[:MAX_SEARCHED], self.setting)

    def _out_of_order(self, claim: WrittenClaim, verdicts: list[Step]) -> Step | None:
        """Doubt a rule for a product that holds of numbers only, such as (AB)' = A'B'."""
        setting = self.setting
        if not setting.trial.has_matrices(claim):
            return None
        if setting.posed or setting.justified or setting.scope.glossary.concerning(claim):
            return None
        match claim.left:
            case tree.Call("transpose" | "Derivative", (tree.Mul(), *_)) | tree.Pow(tree.Mul()):
                is_rule = quantities(claim.left).keys() == quantities(claim.right).keys()
                if is_rule and all(step.status == "refuted" for step in verdicts):
                    reason = f"{verdicts[0].reason} It holds of numbers. {INFERRED_SHAPES}"
                    return replace(verdicts[0], status="doubtful", reason=reason)
        return None

    def _expansions(self, claim: WrittenClaim) -> Iterator[Expansion]:
        return expansions(claim, self._premises)

    def _premises(self, claim: WrittenClaim) -> list[Premise]:
        """What may be put into a claim: first what it cites, and then what is in scope."""
        has_matrices = self.setting.trial.has_matrices(claim)
        cited = citations.uses(self.setting.cited, claim, commutes=not has_matrices)
        continued = [x for x in self.continued if x.value != claim.right]
        defined = self.setting.scope.glossary.concerning(claim)
        laws, rules = self.setting.laws, rules_of_probability(claim)
        if not (claim.is_explicit or has_matrices):
            rules += laws.rewritings(claim)
            rules += rules_of_expectation(claim, laws, self.setting.trial.fixed)
        scope = self.setting.scope
        if has_matrices:
            rules += [*rules_of_entries(claim, scope.matrices), *normal_densities(claim)]
        is_sample = scope.has_independence or any("[]" in name for name in laws.statements)
        rules += customs(claim, self.setting.anywhere, is_sample)
        return [*cited, *continued, *defined, *means(claim), *rules]

    def _by_definitions(self, expansion: Expansion) -> Step | None:
        claim, used = expansion
        match used:
            case (Definition(_, value, line),) if line and claim.left == claim.right == value:
                return Step("skipped", f"It restates {used[0]}.")
        holds = self.setting.trial.look(claim) is Look.TRUE
        step = self.rounded(claim) or (self.setting.trial.prove(claim) if holds else None)
        return step and _citing(step, expansion)

    def _slip(
        self, claims: list[WrittenClaim], tried: list[tuple[WrittenClaim, Expansion]]
    ) -> tuple[WrittenClaim, Step] | None:
        """The refutation of a step that nothing has saved, if it was meant as an identity."""
        defined = [
            pair for pair in tried if all(map(self.setting.scope.glossary.is_current, pair[1].used))
        ]
        defined.sort(key=lambda pair: (imbalance(pair[1].claim), len(pair[1].used)))
        defined = [pair for pair in defined if imbalance(pair[1].claim) <= 1]
        plain = [(claim, Expansion(claim)) for claim in claims[:MAX_SEARCHED]]
        suspects = [(claim, with_means(x)) for claim, x in (*plain, *defined[:MAX_SUSPECTS])]
        look = self.setting.trial.look
        suspects = [(c, x) for c, x in suspects if not x.used or look(x.claim) is not Look.MIXED]
        for seek in (evidence, weak_evidence):
            for claim, expansion in suspects:
                if why := seek(claim, expansion, self.setting):
                    others = [c for c in claims[: 2 * MAX_SEARCHED] if c != claim]
                    return claim, self._failed(claim, expansion, others, why)
        return None

    def _excuse(self, claim: WrittenClaim) -> str | None:
        """What would make a step hold, though it cannot be taken for granted."""
        trial, anywhere = self.setting.trial, self.setting.anywhere
        if rounding.has_rounded_inputs(claim, trial):
            return "It holds only if the numbers in it were rounded."
        for wider in expansions(claim, lambda c: [*self._premises(c), *anywhere.concerning(c)]):
            is_general = all(isinstance(x, Definition) and not x.local for x in wider.used)
            if wider.used and is_general and trial.look(wider.claim) is Look.TRUE:
                return f"It may follow from {'; '.join(map(str, wider.used))}, if that holds here."
        return None

    def _failed(
        self, written: WrittenClaim, expansion: Expansion, others: list[WrittenClaim], why: Evidence
    ) -> Step:
        """Refuted if it is false on its face under every reading, and otherwise doubtful."""
        trial = self.setting.trial
        if excuse := self._excuse(written):
            return Step("undecided", excuse)
        doubt = next(doubts(written, expansion, self.setting), "")
        is_firm = why.is_firm and not doubt
        step = _citing(trial.refute(expansion.claim, patient=is_firm), expansion)
        if step.status in HOLDS:
            return step
        if step.status != "refuted":
            if trial.look(expansion.claim) is not Look.FALSE:
                return step
            is_firm, step = False, replace(step, reason="The sides differ by a numerical estimate.")
        if is_firm and any(
            trial.refute(other.map(expansion.applied_to)).status != "refuted" for other in others
        ):
            is_firm, doubt = False, "It may hold under another reading."
        reason = " ".join(filter(None, (step.reason, why.text, doubt)))
        return replace(step, status="refuted" if is_firm else "doubtful", reason=reason)


def _citing(step: Step, expansion: Expansion) -> Step:
    return replace(step, conditions=[*map(str, expansion.used), *step.conditions])


def _unrefuted(step: Step, fallback: Step) -> Step:
    """A step that holds in some range is not false for failing in another."""
    if step.status != "refuted":
        return step
    if fallback.status == "skipped":
        return fallback
    return Step("undecided", f"It holds for some values only. {step.reason}")
