"""A formula of a model, as written, turned into a Python function of a state."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import combinations, pairwise

import sympy
from sympy import Symbol

from derive.model.algebra import difference
from derive.model.names import Namespace, Result
from derive.model.opinion import binders
from derive.model.opinion.binders import bound_names
from derive.model.opinion.conditions import compiled_operator
from derive.model.opinion.functions import COMPARISONS, FUNCTIONS, context, real
from derive.model.opinion.laws import CompiledLaw
from derive.model.opinion.state import Compiled, Hidden, OutOfReach, State, Value, drawn
from derive.model.probability.outcomes import outcome
from derive.model.probability.variables import Finite
from derive.notation import from_sympy, tree
from derive.notation.editing import bound_by
from derive.notation.operators import OVER_RANGE, Word
from derive.notation.tree import Node
from derive.proof import Assumptions

_CONSTANTS = {"pi": math.pi, "E": math.e, "oo": math.inf, "EulerGamma": 0.5772156649015329}


class Compiler:
    """Compiles formulas under some facts. It raises `OutOfReach` at what it does not know."""

    def __init__(self, model: Namespace, facts: Assumptions) -> None:
        self.model, self.space, self.facts = model, model.space, facts
        self.law, self._named = cache(self._law), cache(self._definition)
        self._operators = cache(partial(compiled_operator, self))

    def __call__(self, node: Node, hidden: Hidden = frozenset()) -> Compiled:
        match node:
            case tree.Name(name):
                return self._name(name, hidden)
            case tree.Number(digits):
                x = float(digits)
                return lambda s: x if s.effort.number is float else s.effort.number(digits)
            case tree.Constant("True" | "False"):
                return lambda _: node.text == "True"
            case tree.Constant(name) if name in _CONSTANTS:
                return lambda s: s.effort.number(_CONSTANTS[name])
            case tree.Text(word):
                return lambda _: word
            case tree.Group(inner) | tree.Label(inner):
                return self(inner, hidden)
            case tree.Operator():
                return self._operators(node, hidden)
            case tree.Call(name, arguments):
                return self._call(name, arguments, hidden | bound_by(node))
            case tree.Index(base, indices):
                return self._entry(base.text, [self(i, hidden) for i in indices])
            case tree.Apply(function, arguments):
                return self._applied(function.text, [self(x, hidden) for x in arguments])
        return _arithmetic(node, [self(part, hidden) for part in tree.children(node)])

    def _name(self, name: str, hidden: Hidden) -> Compiled:
        if name in self.model.stand_ins:
            raise OutOfReach
        if name not in hidden and self.model.definition(name) is not None:
            return self._named(name)
        if name in hidden or Symbol(name) not in self.space.random:
            return lambda s: s.values[name] if name in s.values else s.symbol(name)
        if Symbol(name) in self.space.functions:
            return self._named(name)
        return lambda s: drawn(s, name, None)

    def _definition(self, name: str) -> Compiled:
        if (known := self.model.definition(name)) is None:
            return self._tabulated(self.space.functions[Symbol(name)])
        body = self(known.body, frozenset({name, *known.parameters}))
        if known.result is not None and known.result.is_identity:
            body = self._result(name, known.result, body)

        def remembered(state: State) -> Value:
            if state.draws:
                return body(state)
            if name not in state.memo:
                state.memo[name] = body(state)
            return state.memo[name]

        return remembered

    def _result(self, name: str, result: Result, last: Compiled) -> Compiled:
        """The last line where the result's assumptions hold, and the first line elsewhere."""
        needs = [self(from_sympy(r)) for r in result.facts.relations]
        whole = [self(from_sympy(n)) for n in result.facts.integers]
        first = cache(lambda: self(result.start, frozenset({name})))

        def value(state: State) -> Value:
            holds = all(f(state) for f in needs) and all(n(state) % 1 == 0 for n in whole)
            return last(state) if holds else first()(state)

        return value

    def _tabulated(self, function: sympy.Expr) -> Compiled:
        """A function of the variables that was given in Python, and not as a formula."""
        if not (self.space.is_finite(function) and function.free_symbols <= self.space.random):
            return self(from_sympy(function))
        symbols = list(function.free_symbols)

        @cache
        def at(*values: Value) -> Value:
            exact = (
                x if isinstance(x, str) else Fraction(float(x)).limit_denominator() for x in values
            )
            y = function.xreplace(dict(zip(symbols, map(outcome, exact))))
            return y.name if isinstance(y, Word) else float(y)

        def value(state: State) -> Value:
            y = at(*(drawn(state, x.name, None) for x in symbols))
            return y if isinstance(y, str) else state.effort.number(y)

        return value

    def _applied(self, name: str, arguments: Sequence[Compiled]) -> Compiled:
        if (known := self.model.definition(name)) is None:
            raise OutOfReach
        body, pairs = self._named(name), list(zip(known.parameters, arguments))
        return lambda s: body(s.moved({x: value(s) for x, value in pairs}))

    def _entry(self, name: str, indices: Sequence[Compiled]) -> Compiled:
        if Symbol(name) in self.space.functions:
            raise OutOfReach
        if Symbol(name) in self.space.random:
            return lambda s: drawn(s, name, int(indices[0](s)))
        return lambda s: s.effort.number(s.other(name, tuple(int(i(s)) for i in indices)))

    def _call(self, name: str, arguments: Sequence[Node], hidden: Hidden) -> Compiled:
        def each(node: Node) -> list[Compiled]:
            return [
                self(x, hidden) for x in (node.items if isinstance(node, tree.Items) else [node])
            ]

        if name in FUNCTIONS:
            f, parts = FUNCTIONS[name], [self(x, hidden) for x in arguments]
            return lambda s: f(*[part(s) for part in parts])
        if name in OVER_RANGE:
            index, *ends = tree.children(arguments[1])
            parts = [self(x, hidden) for x in (arguments[0], *ends, *arguments[2:])]
            return binders.over_sample(name, bound_names(index)[0], parts)
        if name == "Piecewise":
            pieces = list(map(each, arguments))
            return lambda s: _first_piece(pieces, s)
        if name == "Matrix":
            rows = list(map(each, tree.children(arguments[0])))
            return lambda s: context(s.effort.number(0)).matrix([[x(s) for x in r] for r in rows])
        if name == "Subs":
            body, pairs = (
                self(arguments[0], hidden),
                list(zip(bound_names(arguments[1]), each(arguments[2]))),
            )
            return lambda s: body(s.moved({x: value(s) for x, value in pairs}))
        return self._binder(name, arguments, hidden)

    def _binder(self, name: str, arguments: Sequence[Node], hidden: Hidden) -> Compiled:
        written, *rest = arguments
        body = self(written, hidden)
        if name == "Limit":
            sides = {"+": [1], "-": [-1]}.get(getattr(rest[-1], "text", ""), [1, -1])
            return binders.limit(body, bound_names(rest[0])[0], self(rest[1], hidden), sides)
        if name == "Derivative":
            tied = [
                (x.name, self(from_sympy(v)))
                for x, v in self.facts.solved.items()
                if v.free_symbols
            ]
            for x in binders.differentiated_by(rest):
                if x in dict(tied):
                    raise OutOfReach
                body = binders.derivative(body, x, tied)
            return body
        for span in rest:
            if name not in ("Sum", "Product", "Integral") or not isinstance(span, tree.Items):
                raise OutOfReach
            low, high = (self(end, hidden) for end in span.items[1:])
            kinks = self.kinks([written], hidden) if name == "Integral" else []
            body = binders.over_range(name, body, bound_names(span.items[0])[0], low, high, kinks)
        if not rest:
            raise OutOfReach
        return body

    def kinks(self, nodes: Sequence[Node], hidden: Hidden) -> list[Compiled]:
        """Quantities at whose zeros the formulas may jump or bend."""
        gaps: list[Node] = []
        for part in self.parts(nodes):
            if isinstance(part, tree.Relation):
                pairs = (p for p in pairwise(part.sides) if tree.Text not in map(type, p))
                gaps += [difference(*pair) for pair in pairs]
            elif isinstance(part, tree.Call) and part.function in ("Abs", "sign"):
                gaps += part.arguments
            elif isinstance(part, tree.Call) and part.function in ("Max", "Min"):
                gaps += [difference(*pair) for pair in combinations(part.arguments, 2)]
        return [self(gap, hidden) for gap in dict.fromkeys(gaps)]

    def parts(self, nodes: Sequence[Node], into: Callable[[Node], bool] = bool) -> Iterator[Node]:
        """Every part of some formulas, and of the random quantities that they name."""
        for node in filter(into, nodes):
            yield node
            inner = tree.children(node)
            if isinstance(node, tree.Name) and Symbol(node.text) in self.space.functions:
                known = self.model.definition(node.text)
                inner = [known.body] if known else []
            yield from self.parts(inner, into)

    def _law(self, name: str) -> CompiledLaw:
        (variable,) = (v for v in self.space.variables if Symbol(name) in v.symbols)
        mentions = sympy.Tuple(*variable.mentions)
        own = {entry.base.label for entry in mentions.atoms(sympy.Indexed)}
        direct = self.space.expanded(mentions).free_symbols & self.space.random
        parents = tuple((x.name, x in own) for x in sympy.ordered(direct))
        indices = (i for entry in mentions.atoms(sympy.Indexed) for i in entry.indices)
        index = min((x.name for i in indices for x in i.free_symbols), default=None)
        if isinstance(variable, Finite):
            outcomes = [
                ([self(from_sympy(x)) for x in values], self(from_sympy(weight)))
                for values, weight in variable.weights.items()
            ]
            return CompiledLaw(variable.names, parents, index, outcomes)
        letter = variable.letter.name
        written = (variable.written, from_sympy(variable.low), from_sympy(variable.high))
        formula = [self(x, frozenset({letter})) for x in written]
        index = variable.index.name if variable.index else index
        law = CompiledLaw(
            (name,),
            parents,
            index,
            (),
            letter,
            formula,
            not variable.integer,
            self.kinks(written[:1], frozenset({letter})),
        )
        if (named := variable.named) is None:
            return law
        parameters = [self(from_sympy(x)) for x in named.parameters.values()]
        return replace(law, sampler=named.family.draw, parameters=parameters)


def _arithmetic(node: Node, parts: Sequence[Compiled]) -> Compiled:
    a, b = (parts[0], parts[-1]) if parts else (None, None)
    match node:
        case _ if a is None or b is None:
            raise OutOfReach
        case tree.Neg():
            return lambda s: -a(s)
        case tree.Add():
            if len(parts) == 2:
                return lambda s: a(s) + b(s)
            return lambda s: reduce(operator.add, [part(s) for part in parts])
        case tree.Mul():
            if len(parts) == 2:
                return lambda s: a(s) * b(s)
            return lambda s: reduce(operator.mul, [part(s) for part in parts])
        case tree.Div():
            return lambda s: a(s) / b(s)
        case tree.Pow():
            return lambda s: real(a(s) ** b(s))
        case tree.Relation(_, signs):
            links = list(zip([COMPARISONS[sign] for sign in signs], pairwise(parts)))
            return lambda s: all(holds(left(s), right(s)) for holds, (left, right) in links)
        case tree.Logic("~"):
            return lambda s: not a(s)
        case tree.Logic(connective):
            combined = all if connective == "&" else any
            return lambda s: combined(part(s) for part in parts)
    raise OutOfReach


def _first_piece(pieces: Sequence[Sequence[Compiled]], state: State) -> Value:
    for value, condition in pieces:
        if condition(state):
            return value(state)
    raise OutOfReach
