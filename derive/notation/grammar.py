"""The grammar of plain-text formulas, by recursive descent. Nothing is ever executed."""

from derive.errors import InputError, suggest
from derive.notation import clock, tree
from derive.notation.layout import times
from derive.notation.matrix_layout import entry
from derive.notation.names import Scope
from derive.notation.operators import AT_A_POINT, OPERATORS
from derive.notation.plain_printer import plain
from derive.notation.tokens import DEEPEST, Token, error_at
from derive.notation.tree import Node
from derive.notation.vocabulary import (
    CONNECTIVES,
    CONSTANTS,
    FUNCTIONS,
    MATRIX_FUNCTIONS,
    SIGNS,
    SYNONYMS,
)

_CLOSER = {"(": ")", "[": "]"}
_SIGN_CALLS = {"Eq": "=", "Ne": "!=", "Lt": "<", "Le": "<=", "Gt": ">", "Ge": ">="}
_LOGIC_CALLS = {kind.__name__: mark for mark, kind in CONNECTIVES.items()}
_CALLABLE = {
    *FUNCTIONS,
    *SYNONYMS,
    *_SIGN_CALLS,
    *_LOGIC_CALLS,
    "Rational",
    "All",
    "OrderStatistic",
}
_SHORTHAND = {"P": "Pr", "SD": "Var", "Corr": "Cov"}
_ALWAYS_CALLED = frozenset("exp log ln sqrt sin cos tan sinh cosh tanh".split())


class Parser:
    """One formula's tokens, read from the loosest rule to the tightest."""

    def __init__(self, source: str, tokens: list[Token], scope: Scope) -> None:
        self.source, self.scope = source, scope
        self.tokens = scope.separate(source, tokens)
        self.position = self.depth = 0

    def whole(self) -> Node:
        is_law = any(token.kind == "follows" for token in self.tokens)
        node = self.distributed() if is_law else self.condition()
        if self.next.kind != "end":
            raise self.unexpected("the end of the law" if is_law else "an operator")
        return node

    def distributed(self) -> tree.Distributed:
        """`X, Y | A ~ Family(a, keyword=b)`."""
        quantities = self.listed("&")
        given = self.listed("&") if self.accept("|") else ()
        if not self.accept("follows"):
            raise self.unexpected("~ and a law")
        family = self.take()
        if self.next.kind != "(":
            raise self.unexpected(f"the parameters of {family.text} in round brackets")
        opener, arguments, keywords = self.open(), [], []
        while self.next.kind != ")":
            keywords.append(self.take().text if self.next.kind == "keyword" else "")
            self.position += bool(keywords[-1])  # past the =
            arguments.append(self.sum())
            if not self.accept(","):
                break
        self.close(opener)
        law = tree.Law(family.text, tuple(arguments), tuple(keywords), at=family.at)
        return tree.Distributed(quantities, given, law)

    def condition(self, marks: str = "&|") -> Node:
        """Relations joined by `&`, then by `|`. Directly inside Pr, `|` means "given"."""
        alternatives = [[self.relation()]]
        while self.next.kind in (*marks, "or"):
            if self.take().kind != "&":
                alternatives.append([])
            alternatives[-1].append(self.relation())
        return _joined("|", [_joined("&", parts) for parts in alternatives])

    def relation(self) -> Node:
        if self.accept("~"):
            return tree.Logic("~", (self.atom(),))
        return tree.Logic("~", (self.comparison(),)) if self.accept("not") else self.comparison()

    def comparison(self) -> Node:
        sides, signs = [self.sum()], []
        while self.next.kind in SIGNS:
            self.refuse_factorial_equals(sides[-1])
            signs.append(self.take().kind)
            sides.append(self.sum())
        return tree.Relation(tuple(sides), tuple(signs), at=sides[0].at) if signs else sides[0]

    def sum(self) -> Node:
        terms: list[Node] = []
        while not terms or self.next.kind in "+-":
            sign = self.take() if self.next.kind in "+-" else None
            term = self.product()
            terms.append(tree.Neg(term, at=sign.at) if sign and sign.kind == "-" else term)
        return tree.Add(tuple(terms), at=terms[0].at) if len(terms) > 1 else terms[0]

    def product(self) -> Node:
        factors = [self.factor()]
        while self.next.kind in "*/" or self.juxtaposed():
            if not self.accept("/"):
                self.accept("*")
                factors.append(self.factor())
                continue
            # a/b*c/d is a product of two fractions, but a/b/c is one fraction over c.
            done = sum(isinstance(factor, tree.Div) for factor in factors[:-1])
            numerator, denominator = times(factors[done:]), self.factor()
            if self.juxtaposed():
                top, under, more = plain(numerator), plain(denominator), self.peek_factor()
                raise self.two_ways(f"{top}/({under}*{more})", f"({top}/{under})*{more}")
            factors[done:] = [tree.Div(numerator, denominator, at=numerator.at)]
        return times(factors)

    def factor(self) -> Node:
        """A signed power: `-x^2` is -(x^2), and `a^b^c` is a^(b^c)."""
        clock.check()
        start = self.next
        if start.kind in "+-":
            self.take()
            operand = self.nested_factor()
            return tree.Neg(operand, at=start.at) if start.kind == "-" else operand
        base = self.transposed_or_indexed(self.atom())
        if self.accept("!"):
            if self.next.kind == "!":
                raise self.two_ways(f"factorial2({plain(base)})", f"({plain(base)}!)!")
            base = tree.Call("factorial", (base,), at=start.at)
        if not self.accept("^"):
            return base
        exponent = self.nested_factor()
        self.refuse_run_in_exponent(base, exponent)
        return tree.Pow(base, exponent, at=start.at)

    def transposed_or_indexed(self, node: Node) -> Node:
        """`A.T`, and an entry of a formula, as in `(A*B)[i, j]`."""
        while self.accept(".T"):
            node = tree.Call("transpose", (node,), at=node.at)
        if self.next.kind == "[" and isinstance(node, tree.Group | tree.Call):
            return entry(node, self.bracketed())
        return node

    def nested_factor(self) -> Node:
        self.descend()
        node = self.factor()
        self.depth -= 1
        return node

    def atom(self) -> Node:
        token = self.next
        if token.kind in _CLOSER:
            items = self.bracketed()
            is_list = token.kind == "[" or self.tokens[self.position - 2].kind == ","
            if len(items) == 1 and not is_list:
                return tree.Group(items[0], at=token.at)
            return tree.Items(items, at=token.at)
        if token.kind not in ("number", "name", "text"):
            raise self.unexpected("a number, a name or a bracket")
        self.take()
        if token.kind == "number":
            return tree.Number(token.text, at=token.at)
        if token.kind == "text":
            return tree.Text(token.text[1:-1], at=token.at)
        return self.named(token)

    def named(self, token: Token) -> Node:
        name, bracket = tree.Name(token.text, at=token.at), self.next.kind
        if token.text in OPERATORS and bracket in _CLOSER:
            return self.operator(token, token.text)
        if token.text in _SHORTHAND and bracket in _CLOSER and self.is_shorthand(token.text):
            return self.shorthand(token)
        if bracket == "[":
            return tree.Index(name, self.bracketed(), at=token.at)
        if bracket == "(" and token.text in self.scope.functions:
            return tree.Apply(name, self.bracketed(), at=token.at)
        if bracket == "(" and token.text in _CALLABLE:
            return self.call(token, self.bracketed())
        if bracket == "(" and token.text in MATRIX_FUNCTIONS and token.text not in self.scope.used:
            return tree.Call(token.text, self.bracketed(), at=token.at)
        if token.text in CONSTANTS and token.text not in self.scope.declared:
            return tree.Constant(token.text, at=token.at)
        if token.text in _ALWAYS_CALLED and token.text not in self.scope.declared:
            raise error_at(
                self.source,
                token.at,
                f"write {token.text}(x), with brackets, and its square as {token.text}(x)^2.",
            )
        if bracket == "(" and not self.scope.is_symbol(token.text):
            nearest = suggest(
                token.text,
                sorted({*_CALLABLE, *MATRIX_FUNCTIONS, *OPERATORS, *self.scope.functions}),
            )
            advice = nearest or f" For a product, write {token.text}*(...)."
            raise error_at(self.source, token.at, f"{token.text} is not a known function.{advice}")
        return name

    def call(self, token: Token, arguments: tuple[Node, ...]) -> Node:
        name = SYNONYMS.get(token.text, token.text)
        is_sum = len(arguments) == 1 and isinstance(arguments[0], tree.Add)
        if name in ("phi", "Phi") and is_sum and self.scope.is_symbol(name):
            raise error_at(
                self.source,
                token.at,
                f"{name} is a symbol here, and also a function of the normal law. "
                f"For the product write {name}*(...); for the function, rename the symbol.",
            )
        has_range = any(isinstance(x, tree.Items) for x in arguments[1:])
        if name in ("All", "OrderStatistic") or (name in ("Max", "Min") and has_range):
            return self.over_range(token, name, arguments)
        if name in FUNCTIONS:
            return tree.Call(name, arguments, at=token.at)
        if name in _LOGIC_CALLS:
            return tree.Logic(_LOGIC_CALLS[name], arguments, at=token.at)
        if len(arguments) != 2:
            raise error_at(self.source, token.at, f"{name} takes two arguments.")
        if name == "Rational":
            return tree.Div(*arguments, at=token.at)
        return tree.Relation(arguments, (_SIGN_CALLS[name],), at=token.at)

    def over_range(self, token: Token, name: str, arguments: tuple[Node, ...]) -> Node:
        """`Max(X[i], (i, 1, n))` and its kin."""
        rank = arguments[:1] if name == "OrderStatistic" else ()
        match arguments[len(rank) :]:
            case (body, tree.Items((tree.Name(), _, _)) as span):
                kind = {"Max": "Maximum", "Min": "Minimum"}.get(name, name)
                return tree.Call(kind, (body, span, *rank), at=token.at)
        usual = {"All": "X[i] > 0", "OrderStatistic": "k, X[i]"}.get(name, "X[i]")
        raise error_at(self.source, token.at, f"write {name}({usual}, (i, 1, n)), with one range.")

    def is_shorthand(self, name: str) -> bool:
        known = self.scope.is_symbol(name) or name in self.scope.functions
        return self.scope.in_model and not known and (name != "P" or self.next.kind == "(")

    def shorthand(self, token: Token) -> Node:
        """P, SD and Corr, in terms of the four operators."""
        node = self.operator(token, _SHORTHAND[token.text])
        if token.text == "P":
            return node
        variances = [tree.Operator("Var", (x,), node.given) for x in node.arguments]
        spread = tree.Call("sqrt", (times([*variances]),))
        return spread if token.text == "SD" else tree.Div(node, spread)

    def operator(self, token: Token, name: str) -> tree.Operator:
        opener = self.open()
        arguments = self.listed("&")
        given = self.listed("&") if self.accept("|") else ()
        self.close(opener)
        if name in AT_A_POINT and len(arguments) == 1 and len(given) > 1:
            arguments, given = (*arguments, given[-1]), given[:-1]
        wanted = {"Pr": len(arguments) or 1, "E": 1, "Var": 1, "Entropy": 1}.get(name, 2)
        if len(arguments) != wanted:
            count = "two arguments" if wanted == 2 else "one argument"
            raise error_at(self.source, token.at, f"{token.text} takes {count}.")
        return tree.Operator(name, arguments, given, at=token.at)

    def bracketed(self) -> tuple[Node, ...]:
        opener = self.open()
        items = self.listed("&|")
        self.close(opener)
        return items

    def listed(self, marks: str) -> tuple[Node, ...]:
        items = []
        while self.next.kind not in ")]":
            items.append(self.condition(marks))
            if not self.accept(","):
                break
        return tuple(items)

    # Tokens

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def accept(self, kind: str) -> bool:
        return self.next.kind == kind and bool(self.take())

    def juxtaposed(self) -> bool:
        return self.next.kind in ("name", "(")

    def open(self) -> Token:
        self.descend()
        return self.take()

    def close(self, opener: Token) -> None:
        if self.next.kind == "end":
            raise error_at(self.source, opener.at, f"this {opener.text} is never closed.")
        if not self.accept(_CLOSER[opener.kind]):
            raise self.unexpected(f"an operator or {_CLOSER[opener.kind]}")
        self.depth -= 1

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            message = f"the formula is nested more than {DEEPEST} deep. Name its inner parts."
            raise error_at(self.source, self.next.at, message)

    # Refusals

    def unexpected(self, wanted: str) -> InputError:
        found = "the formula ends" if self.next.kind == "end" else f"found {self.next.text}"
        return error_at(self.source, self.next.at, f"expected {wanted}, but {found}.")

    def two_ways(self, one: str, other: str) -> InputError:
        message = f"this can be read two ways. Write {one} or {other}."
        return error_at(self.source, self.next.at, message)

    def peek_factor(self) -> str:
        position = self.position
        text = plain(self.factor())
        self.position = position
        return text

    def refuse_factorial_equals(self, side: Node) -> None:
        if self.next.text == "!=" and not self.source[self.next.at - 1].isspace():
            left, right = plain(side), self.source[self.next.at + 2 :].strip()
            raise self.two_ways(f"{left} != {right}", f"{left}! = {right}")

    def refuse_run_in_exponent(self, base: Node, exponent: Node) -> None:
        """`x^2y` is a monomial, but `2^2n` and `p^kq` may mean a product in the exponent."""
        if self.next.kind != "name" or not self.source[self.next.at - 1].isalnum():
            return
        numeral = exponent.operand if isinstance(exponent, tree.Neg) else exponent
        fixed_base = isinstance(base, tree.Number) or plain(base) in ("e", "E")
        if fixed_base or not isinstance(numeral, tree.Number):
            under, power, more = plain(base), plain(exponent), self.peek_factor()
            raise self.two_ways(f"{under}^({power}*{more})", f"{under}^{power}*{more}")


def _joined(connective: str, parts: list[Node]) -> Node:
    return tree.Logic(connective, tuple(parts), at=parts[0].at) if len(parts) > 1 else parts[0]
