"""One function's graph as statements."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce

import sympy
from sympy import S

from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.exact import Evaluator
from numeric.export.domain import Domain
from numeric.export.languages import (
    ATOM,
    CHOICE,
    LOGIC,
    ORDER,
    POWER,
    PRODUCT,
    SUM,
    Language,
    Names,
)
from numeric.graph import (
    CONDITIONS,
    LOOPS,
    Node,
    base_and_power,
    coefficient,
    factors,
    is_integer,
    walk,
)

# Text, and how tightly it holds together.
Text = tuple[str, int]

MAX_WIDTH = 72  # characters in an expression

_SIGNS = {"lt": "<", "le": "<=", "eq": "=="}
TEMPORARIES = {
    "sum": "total",
    "product": "product",
    "select": "piece",
    "mul": "term",
    "add": "part",
}


class ExpressionWriter:
    """Writes the body of one function, but for its loops.

    A branch that is not taken is never computed, because Python raises where C gives nan. So a
    shared result is named in the outermost block that is sure to need it.
    """

    def __init__(
        self, language: Language, names: Names, inputs: dict[str, str], domain: Domain
    ) -> None:
        self.language, self.names, self.inputs, self.domain = language, names, inputs, domain
        self._wanted: list[Node] = []  # what the block is sure to need
        self._whole: set[Node] = set()  # indices that count as the language's arrays do
        self.lines: list[str] = []
        self._depth = 1
        self._named: dict[Node, str] = {}

    def line(self, template: str, *parts: str, **named: str) -> None:
        """Add a statement, if the language has one of this kind."""
        if template:
            self.lines.append(self.language.indent * self._depth + template.format(*parts, **named))

    @contextmanager
    def block(self, closing: str, is_indented: bool = True) -> Iterator[None]:
        """Indent, and afterwards forget what was named inside."""
        self._depth += is_indented
        with self._scope():
            yield
        self._depth -= is_indented
        for line in closing.splitlines():
            self.line("{}", line)

    @contextmanager
    def _scope(self) -> Iterator[None]:
        outer = dict(self._named), self._wanted
        self._wanted = []
        yield
        self._named, self._wanted = outer

    def result(self, root: Node) -> str:
        """Write the statements that a node needs, and give the expression that is left."""
        return self.results([root])[0]

    def results(self, roots: Sequence[Node]) -> list[str]:
        """The same for several nodes, which share their work."""
        self.share(roots)
        return [self._text(root)[0] for root in roots]

    def share(self, roots: Sequence[Node], labels: Mapping[Node, str] | None = None) -> None:
        """Name what some nodes need more than once."""
        uses = Counter([*roots, *(a for x in walk(roots) if x not in self._named for a in x.args)])
        self._wanted = wanted = self.surely_needed(roots)
        for x in wanted:
            if uses[x] > 1 and x.args and x.op not in CONDITIONS and not self._is_slight(x):
                self.named(x, (labels or {}).get(x) or _temporary(x))

    def named(self, x: Node, wanted: str) -> str:
        """A variable that holds a node, or the node's own text if that is a name or a number."""
        if x.op == "add" and not x.args[1:]:  # only brackets
            return self.named(x.args[0], wanted)
        text = self._text(x)[0]
        if x not in self._named and x.args:
            self._named[x] = self.let(wanted, text)
        return self._named.get(x, text)

    def surely_needed(self, roots: Sequence[Node]) -> list[Node]:
        needed, pending = set(), [*roots]
        while pending:
            if (x := pending.pop()) not in needed and x not in self._named:
                needed.add(x)
                eager = {"select": 1, "and": 1, "or": 1, "element": 0}.get(x.op)
                pending += x.args[1:3] if x.op in LOOPS else x.args[:eager]
        return [x for x in walk(roots) if x in needed]

    def _is_slight(self, x: Node) -> bool:
        """Whether a node reads better written out again, as 2*n or x[i] does."""
        is_simple = x.op in ("add", "mul", "powi", "abs") and len(x.args) <= 2
        return x.op == "element" or (is_simple and not any(arg.args for arg in x.args))

    def _name(self, x: Node) -> None:
        self.named(x, _temporary(x))

    def let(self, wanted: str, text: str) -> str:
        """A new variable that holds some text."""
        name = self.names.new(wanted, numbered=True)
        self.line(self.language.let, name, text)
        return name

    def _operand(self, x: Node, tightness: int) -> str:
        text, own = self._text(x)
        if len(text) > MAX_WIDTH * 2 // 3 and x.op not in (*CONDITIONS, "isfinite"):
            return self.let(_temporary(x), text)
        return text if own >= tightness else f"({text})"

    def _text(self, x: Node) -> Text:
        if x in self._named:
            return self._named[x], ATOM
        match x.op:
            case "input" if x.value in self.domain.lengths:
                return self.language.length_as_number.format(self.inputs[x.value]), ATOM
            case "input":
                return self.inputs[x.value], ATOM
            case "element":
                return self._element(x), ATOM
            case "add":
                return self._sum(x) if x.args[1:] else self._text(x.args[0])
            case "mul" | "powi" | "const":
                return self._product(x)
            case "pow" if "pow" not in self.language.functions:
                return self.language.power.format(*(self._operand(a, ATOM) for a in x.args)), POWER
            case "lt" | "le" | "eq":
                left, right = (self._operand(arg, SUM) for arg in x.args)
                if x.args[0].op == "const":
                    return f"{right} {_SIGNS[x.op].replace('<', '>')} {left}", ORDER
                return f"{left} {_SIGNS[x.op]} {right}", ORDER
            case "and" | "or":
                return self.language.logic[x.op].join(
                    self._operand(a, self.language.logic_binds) for a in x.args
                ), LOGIC
            case "not":
                return self.language.logic["not"] + self._operand(x.args[0], ATOM), LOGIC
            case "select":
                return self._choice(x)
            case "sum" | "product":
                return self._total(x), ATOM
        args = [self._operand(arg, CHOICE) for arg in x.args]
        return f"{x.value}({', '.join(args)})" if x.op == "helper" else self._call(x.op, args), ATOM

    def _call(self, function: str, args: Sequence[str]) -> str:
        if function not in self.language.functions:
            raise Unsupported(f"{function} is not in the standard libraries")
        template = self.language.functions[function]
        if function in ("min", "max"):
            return reduce(lambda a, b: template.format(f"{a}, {b}"), args)
        return template.format(", ".join(args), *args)

    def _sum(self, x: Node) -> Text:
        def is_negative(term: Node) -> bool:
            return term not in self._named and bool(coefficient(term)[0].is_extended_negative)

        parts = sorted(x.args, key=_reading_order)
        first = next((term for term in parts if not is_negative(term)), parts[0])
        text, running = self._operand(first, SUM), ""
        for term in (term for term in parts if term is not first):
            sign, size = ("-", -term) if is_negative(term) else ("+", term)
            more = f" {sign} {self._operand(size, PRODUCT)}"
            if len(text + more) > MAX_WIDTH:
                if running:
                    self.line(self.language.assign, running, text)
                text = running = running or self.let("part", text)
            text += more
        return text, SUM

    def _product(self, x: Node) -> Text:
        weight, rest = coefficient(x)
        is_negative = bool(weight.is_extended_negative)
        above, below = self._constant(-weight if is_negative else weight)
        for factor in () if x.op == "const" else sorted(factors(rest), key=_factor_order):
            base, n = (factor, 1) if factor in self._named else base_and_power(factor)
            (above if n > 0 else below).append(self._power(base, abs(n)))
        if len(above) == 1 and not below and not is_negative:
            return above[0]
        text = self._joined(above) if above else self.language.number(1)
        if below:
            divisor = self._joined(below)
            if len(text + divisor) > MAX_WIDTH:
                text, divisor, below = (
                    self.let("numerator", text),
                    self.let("denominator", divisor),
                    [],
                )
            text += f"/({divisor})" if len(below) > 1 else f"/{divisor}"
        return (f"-{text}", SUM) if is_negative else (text, PRODUCT if above or below else ATOM)

    def _joined(self, parts: list[Text]) -> str:
        text = parts[0][0]
        for part, _ in parts[1:]:
            text = (self.let("factor", text) if len(text + part) > MAX_WIDTH else text) + f"*{part}"
        return text

    def _power(self, base: Node, n: int) -> Text:
        if n == 1:
            return self._operand(base, POWER), POWER
        exponent = self.language.number(n)
        if self.language.power:
            return self.language.power.format(self._operand(base, ATOM), exponent), POWER
        return self._call("pow", [self._operand(base, CHOICE), exponent]), ATOM

    def _constant(self, c: sympy.Expr) -> tuple[list[Text], list[Text]]:
        """The factors above and below the line of a constant that is not negative."""
        above: list[Text] = []
        below: list[Text] = []
        if c.has(S.Pi) and (n := c**-2 / S.Pi).is_Integer and n > 1:  # as in sqrt(2*pi)
            return above, [(self._number(sympy.sqrt(n * S.Pi, evaluate=False)), ATOM)]
        for factor in sympy.Mul.make_args(c):
            if factor.is_Integer and 10**5 <= factor <= 10**22 and str(factor).rstrip("0") == "1":
                above.append((f"1e{len(str(factor)) - 1}", ATOM))
            elif factor.is_Rational and max(factor.p, factor.q) < 2**53 and factor.p >= 0:
                for side, whole in ((above, factor.p), (below, factor.q)):
                    if whole != 1:
                        side.append((self.language.number(whole), ATOM))
            elif factor.is_Pow and factor.exp in (-1, -S.Half):
                below.append((self._number(1 / factor), ATOM))
            else:
                above.append((self._number(factor), ATOM))
        return above, below

    def _number(self, c: sympy.Expr) -> str:
        if c.is_Integer and 0 <= c < 2**53:
            return self.language.number(int(c))
        if c.is_Pow and c.exp == S.Half:
            product = "*".join(map(self._number, sympy.Mul.make_args(c.base)))
            return self._of_constant("sqrt", product)
        if isinstance(c, sympy.log) and (c.args[0].is_Integer or c.args[0] is S.Pi):
            return self._of_constant("log", self._number(c.args[0]))
        if c in (S.Pi, S.Infinity, S.NaN):
            return self.language.constants[str(c)]
        if not math.isfinite(x := _double(c)):
            return self.language.constants["nan"]
        return f"({x!r})" if x < 0 else repr(x)

    def _of_constant(self, function: str, argument: str) -> str:
        return self._call(function, [argument])

    def _choice(self, x: Node) -> Text:
        condition, *branches = x.args
        test = self._operand(condition, LOGIC)
        if not any(y.op in ("select", *LOOPS) and y not in self._named for y in walk(branches)):
            before, taken = len(self.lines), set(self.names.taken)
            with self.block(""):
                texts = [self._operand(branch, ORDER) for branch in branches]
            if len(self.lines) == before and len(test) + sum(map(len, texts)) < MAX_WIDTH - 10:
                return self.language.choice.format(test, *texts), CHOICE
            del self.lines[before:]
            self.names.taken = taken
        name = self.names.new("piece", numbered=True)
        self.line(self.language.declare, name)
        self.line(self.language.when, test)
        for branch, closing in zip(branches, (self.language.otherwise, self.language.end)):
            with self.block(closing):
                self.line(self.language.assign, name, self.result(branch))
        self._named[x] = name
        return name, ATOM

    def _element(self, x: Node) -> str:
        data, *indices = x.args
        places = [self.place(index) for index in indices]
        if len(places) == 1:
            return f"{self.inputs[data.value]}[{places[0]}]"
        (columns,) = lower([self.domain.data[data.value].shape[1]])
        return self.language.cell.format(self.inputs[data.value], *places, self.count(columns))

    def place(self, index: Node) -> str:
        """An index from 0, as the language counts."""
        if index in self._whole:
            return self._named[index]
        return self.count(index + self.language.first_index)

    def count(self, x: Node) -> str:
        """A whole number, of the type that indices and lengths have."""
        if x.op == "input" and x.value in self.domain.lengths:
            return self.inputs[x.value]
        return str(x.value) if is_integer(x) else self.language.whole.format(self._text(x)[0])

    def _total(self, loop: Node) -> str:
        raise NotImplementedError


@lru_cache(maxsize=1024)
def _double(constant: sympy.Expr) -> float:
    return Evaluator(constant).double()


def _reading_order(term: Node) -> tuple[object, ...]:
    """Terms by their variables, n_2 before n_10, with high powers first and constants last."""
    names = [(len(name), name) for name in sorted(x.value for x in term.free)]
    degree = sum(base_and_power(factor)[1] for factor in factors(coefficient(term)[1]))
    return not names, names[::-1], -degree


def _factor_order(factor: Node) -> tuple[object, ...]:
    """Plain variables, then brackets, then functions."""
    base = base_and_power(factor)[0]
    return bool(base.args), base.op != "add", sorted(x.value for x in base.free)


def _temporary(x: Node) -> str:
    if x.op in TEMPORARIES or x.op in ("powi", "pow", "helper"):
        return TEMPORARIES.get(x.op, "factor")
    arg, *others = x.args or [x]
    arg = arg.args[0] if arg.op == "element" else arg
    return f"{x.op}_{arg.value}" if arg.op == "input" and not others else f"{x.op}_part"
