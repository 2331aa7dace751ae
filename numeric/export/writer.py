"""One function's graph as statements."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce

import sympy
from sympy import S

from numeric.compiler.symbolic.lower import Unsupported
from numeric.exact import Evaluator
from numeric.export.languages import Language, Names
from numeric.graph import (
    CONDITIONS,
    Node,
    base_and_power,
    coefficient,
    factors,
    walk,
)

# Text, and how tightly it holds together.
Text = tuple[str, int]
CHOICE, LOGIC, ORDER, SUM, PRODUCT, POWER, ATOM = range(7)

LONGEST = 72  # characters in an expression
MOST_TERMS = 100_000  # of a series
QUIET_TERMS = 8  # a series ends after this many negligible terms in a row

_SIGNS = {"lt": "<", "le": "<=", "eq": "=="}
_TEMPORARIES = {
    "sum": "total",
    "product": "product",
    "select": "piece",
    "mul": "term",
    "add": "part",
}


class Writer:
    """Writes the body of one function.

    A branch that is not taken is never computed, because Python raises where C gives nan. So a
    shared result is named in the outermost block that is sure to need it.
    """

    def __init__(self, language: Language, names: Names, inputs: Mapping[str, str]) -> None:
        self.language, self.names, self.inputs = language, names, inputs
        self.lines: list[str] = []
        self._depth = 1
        self._named: dict[Node, str] = {}

    def line(self, template: str, *parts: str, **named: str) -> None:
        """Add a statement, if the language has one of this kind."""
        if template:
            self.lines.append(self.language.indent * self._depth + template.format(*parts, **named))

    @contextmanager
    def block(self, closing: str) -> Iterator[None]:
        """Indent, and afterwards forget what was named inside."""
        outer = dict(self._named)
        self._depth += 1
        yield
        self._depth -= 1
        self._named = outer
        self.line("{}" if closing else "", closing)

    def result(self, root: Node) -> str:
        """Write the statements that a node needs, and give the expression that is left."""
        uses = Counter(arg for x in walk([root]) if x not in self._named for arg in x.args)
        for x in self._surely_needed(root):
            if (
                x is not root
                and uses[x] > 1
                and x.args
                and x.op not in CONDITIONS
                and not _is_slight(x)
            ):
                self._name(x)
        return self._text(root)[0]

    def _surely_needed(self, root: Node) -> list[Node]:
        needed, pending = set(), [root]
        while pending:
            if (x := pending.pop()) not in needed and x not in self._named:
                needed.add(x)
                eager = {"select": 1, "and": 1, "or": 1}.get(x.op)
                pending += x.args[1:3] if x.op in ("sum", "product") else x.args[:eager]
        return [x for x in walk([root]) if x in needed]

    def _name(self, x: Node) -> None:
        text = self._text(x)[0]
        if x not in self._named:
            self._named[x] = self._let(_temporary(x), text)

    def _let(self, wanted: str, text: str) -> str:
        name = self.names.new(wanted, numbered=True)
        self.line(self.language.let, name, text)
        return name

    def _operand(self, x: Node, tightness: int) -> str:
        text, own = self._text(x)
        if len(text) > LONGEST * 2 // 3 and x.op not in CONDITIONS:
            return self._let(_temporary(x), text)
        return text if own >= tightness else f"({text})"

    def _text(self, x: Node) -> Text:
        if x in self._named:
            return self._named[x], ATOM
        match x.op:
            case "input":
                return self.inputs[x.value], ATOM
            case "add":
                return self._sum(x)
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
                    self._operand(a, ORDER) for a in x.args
                ), LOGIC
            case "not":
                return self.language.logic["not"] + self._operand(x.args[0], ATOM), LOGIC
            case "select":
                return self._choice(x)
            case "sum" | "product":
                return self._loop(x), ATOM
        args = [self._operand(arg, CHOICE) for arg in x.args]
        return f"{x.value}({', '.join(args)})" if x.op == "helper" else self._call(x.op, args), ATOM

    def _call(self, function: str, args: Sequence[str]) -> str:
        if function not in self.language.functions:
            raise Unsupported(f"{function} is not in the standard libraries")
        template = self.language.functions[function]
        if function in ("min", "max"):
            return reduce(lambda a, b: template.format(f"{a}, {b}"), args)
        return template.format(", ".join(args))

    def _sum(self, x: Node) -> Text:
        def is_negative(term: Node) -> bool:
            return term not in self._named and bool(coefficient(term)[0].is_extended_negative)

        parts = sorted(x.args, key=_reading_order)
        first = next((term for term in parts if not is_negative(term)), parts[0])
        text, running = self._operand(first, SUM), ""
        for term in (term for term in parts if term is not first):
            sign, size = ("-", -term) if is_negative(term) else ("+", term)
            more = f" {sign} {self._operand(size, PRODUCT)}"
            if len(text + more) > LONGEST:
                if running:
                    self.line(self.language.assign, running, text)
                text = running = running or self._let("part", text)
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
            if len(text + divisor) > LONGEST:
                text, divisor, below = (
                    self._let("numerator", text),
                    self._let("denominator", divisor),
                    [],
                )
            text += f"/({divisor})" if len(below) > 1 else f"/{divisor}"
        return (f"-{text}", SUM) if is_negative else (text, PRODUCT if above or below else ATOM)

    def _joined(self, parts: list[Text]) -> str:
        text = parts[0][0]
        for part, _ in parts[1:]:
            text = (self._let("factor", text) if len(text + part) > LONGEST else text) + f"*{part}"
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
        for factor in sympy.Mul.make_args(c):
            if factor.is_Integer and 10**6 <= factor <= 10**22 and str(factor).rstrip("0") == "1":
                above.append((f"1e{len(str(factor)) - 1}", ATOM))
            elif factor.is_Rational and max(factor.p, factor.q) < 2**53 and factor.p >= 0:
                above += [(self.language.number(factor.p), ATOM)] * (factor.p != 1)
                below += [(self.language.number(factor.q), ATOM)] * (factor.q != 1)
            elif factor.is_Pow and factor.exp in (-1, -S.Half):
                below.append((self._number(1 / factor), ATOM))
            else:
                above.append((self._number(factor), ATOM))
        return above, below

    def _number(self, c: sympy.Expr) -> str:
        if c.is_Integer and 0 <= c < 2**53:
            return self.language.number(int(c))
        if c.is_Pow and c.exp == S.Half:
            return self._call("sqrt", [self._number(c.base)])
        if isinstance(c, sympy.log) and (c.args[0].is_Integer or c.args[0] is S.Pi):
            return self._call("log", [self._number(c.args[0])])
        if c in (S.Pi, S.Infinity, S.NaN):
            return self.language.constants[str(c)]
        if not math.isfinite(x := Evaluator(c).double()):
            return self.language.constants["nan"]
        return f"({x!r})" if x < 0 else repr(x)

    def _choice(self, x: Node) -> Text:
        condition, *branches = x.args
        test = self._operand(condition, LOGIC)
        before = len(self.lines)
        taken = set(self.names.taken)
        with self.block(""):
            texts = [self._operand(branch, ORDER) for branch in branches]
        if len(self.lines) == before and len(test) + sum(map(len, texts)) < LONGEST - 10:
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

    def _loop(self, x: Node) -> str:
        term, first, last, index = x.args
        language, number = self.language, self.language.number
        is_series = last.op == "const" and last.value is S.Infinity
        if first.op == "const" and not first.value.is_finite or is_series and x.op == "product":
            raise Unsupported("only a sum may be infinite, and only upwards")
        ends = [
            self._operand(end, SUM) for end in (first, first + MOST_TERMS if is_series else last)
        ]
        total = self._let(_TEMPORARIES[x.op], number(int(x.op == "product")))
        quiet = self._let("quiet", number(0)) if is_series else ""
        counter = self.names.new(index.value)
        self.line(language.loop, index=counter, first=ends[0], last=ends[1])
        with self.block(language.end):
            self._named = {y: name for y, name in self._named.items() if index not in y.free}
            self._named[index] = counter
            value = self.result(term)
            if is_series:
                value = self._let("term", value)
            self.line(language.accumulate, total, "+" if x.op == "sum" else "*", value)
            if is_series:
                self._stop_when_quiet(value, "<=" if x.value == "falls" else "<", total, quiet)
        if is_series:
            self.line(language.when, f"{quiet} < {QUIET_TERMS}{language.logic['and']}{total} != 0")
            with self.block(language.end):
                self.line(language.assign, total, language.constants["nan"])
        self._named[x] = total
        return total

    def _stop_when_quiet(self, term: str, order: str, total: str, quiet: str) -> None:
        language = self.language
        is_negligible = f"{self._call('abs', [term])} {order} 1e-19*{self._call('abs', [total])}"
        self.line(
            language.assign, quiet, language.choice.format(is_negligible, f"{quiet} + 1", "0")
        )
        self.line(language.when, f"{quiet} == {QUIET_TERMS}")
        with self.block(language.end):
            self.line(language.leave)


def _reading_order(term: Node) -> tuple[object, ...]:
    """Terms by their variables, n_2 before n_10, with high powers first and constants last."""
    names = [(len(name), name) for name in sorted(x.value for x in term.free)]
    degree = sum(base_and_power(factor)[1] for factor in factors(coefficient(term)[1]))
    return not names, names[::-1], -degree


def _factor_order(factor: Node) -> tuple[object, ...]:
    """Plain variables, then brackets, then functions."""
    base = base_and_power(factor)[0]
    return bool(base.args), base.op != "add", sorted(x.value for x in base.free)


def _is_slight(x: Node) -> bool:
    """Whether a node reads better written out again, as 2*n or n + 1 does."""
    is_simple = x.op in ("add", "mul", "powi") and len(x.args) <= 2
    return is_simple and not any(arg.args for arg in x.args)


def _temporary(x: Node) -> str:
    if x.op in _TEMPORARIES or x.op in ("powi", "pow", "helper"):
        return _TEMPORARIES.get(x.op, "factor")
    (arg, *others) = x.args
    return f"{x.op}_{arg.value}" if arg.op == "input" and not others else f"{x.op}_part"
