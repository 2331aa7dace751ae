"""Steps whose Pr, E, Var and named quantities have the meaning that a model gives them."""

from derive.errors import InputError
from derive.manuscript.claims import APPROXIMATE, WrittenClaim, quantities, unbracketed
from derive.manuscript.context.ranges import relation
from derive.manuscript.float_check import Look
from derive.manuscript.judging.judge import APPROXIMATION, Judge, best_reading
from derive.manuscript.judging.prover_calls import as_step
from derive.manuscript.results import HOLDS, Step
from derive.model import Model
from derive.notation import tree
from derive.notation.operators import OPERATORS
from derive.notation.tex.shapes import free_names


class Vocabulary:
    """The names that a model knows."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.random = {symbol.name for symbol in model.space.random}
        self.values = {v.letter.name for v in model.space.variables if hasattr(v, "letter")}
        known = {name: model.definition(name) for name in (*model.definitions, *model.results)}
        self.named = {name for name, found in known.items() if found} - self.random
        self.functions = {name for name, found in known.items() if found and found.parameters}
        self.symbols = (model.names | self.named) - self.functions

    def speaks_of(self, claim: WrittenClaim) -> bool:
        """Is the claim about the model's quantities, and in its symbols alone?"""
        operators = {part.name for part in claim.parts() if isinstance(part, tree.Operator)}
        used = claim.quantities.keys() - {"Pr"}
        is_known = (
            operators <= OPERATORS.keys() and used <= self.symbols | self.functions | self.values
        )
        has_data = any(isinstance(part, tree.Index) for part in claim.parts())
        return (
            is_known
            and not has_data
            and bool(used & self.named or (operators and used & self.random))
        )

    def decide(self, readings: list[WrittenClaim], judge: Judge, strict: bool) -> Step | None:
        """The model's verdict, if it has one."""
        ours = [claim for claim in readings if self.speaks_of(claim)]
        if not ours:
            return None
        try:
            return best_reading(ours, lambda claim: self.verdict(claim, judge, strict))
        except InputError as error:
            return Step("undecided", str(error), str(ours[0]))

    def verdict(self, claim: WrittenClaim, judge: Judge, strict: bool) -> Step:
        model = self.model
        supports = model.facts_for(relation(*claim._replace(sign="=")))
        facts = judge.setting.trial.facts.assuming(*supports.relations, integers=supports.integers)
        meaning = claim.map(lambda side: unbracketed(model.unfolded(side, facts)))
        if step := judge.rounded(meaning, inputs_too=not strict):
            return step
        if claim.sign == APPROXIMATE:
            return APPROXIMATION
        step = as_step(model.judge(relation(*claim), facts))
        if strict or step.status in HOLDS or self.is_asserted(claim, meaning, judge):
            return step
        return Step("skipped", "It may be meant for particular values, or as an equation to solve.")

    def is_asserted(self, claim: WrittenClaim, meaning: WrittenClaim, judge: Judge) -> bool:
        """Is it said of every value of the parameters? `E[M] = 50` and `E[M] = m` are not."""
        left, right = map(free_names, meaning.sides)
        particular = bool(left) != bool(right) and not all(map(quantities, claim.sides))
        observed = (left ^ right) & self.values or (left | right) & self.random
        if claim.sign != "=" and (left or right):
            return False
        somewhere = judge.setting.trial.look(meaning) in (Look.TRUE, Look.MIXED)
        return not (
            particular or observed or somewhere or judge.setting.posed or judge.setting.special
        )
