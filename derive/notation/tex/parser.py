"""The grammar of conditions, sums, products and powers."""

import re
from collections.abc import Callable

from derive.notation import tree
from derive.notation.tex import arguments, binders, calls, differentials, ellipsis, matrices
from derive.notation.tex.cursor import Cursor
from derive.notation.tex.functions import starts_function
from derive.notation.tex.operators import under_law
from derive.notation.tex.shapes import product, total
from derive.notation.tex.symbols import (
    MATRIX_ALGEBRA,
    has_bold,
    is_letter,
    is_word_or_letter,
    starts_symbol,
)
from derive.notation.tex.tokens import (
    APART,
    BRACED_ARRAY,
    ENVIRONMENT,
    EVALUATED,
    SIGNS,
    Token,
    Tokens,
    commands,
    spelled,
    split,
)
from derive.notation.tokens import DEEPEST
from derive.notation.tree import Node

_BRACKETS = {"(": "(", "[": "[", r"\{": "{"}
_FENCES = {r"\lvert": "Abs", r"\lfloor": "floor", r"\lceil": "ceiling"}
_CONNECTIVES = ((r"\lor", "|"), (r"\land", "&"))
_ENDS_A_TERM = {"", "+", "-", *SIGNS, *commands("land lor bmod")}
_TRANSPOSE = re.compile(r"\\(top|intercal)|\{?\\(mathrm|text)[{ ]?[Tt]\}*")
_OF_ENTRIES = ("matrix", "smallmatrix", "vmatrix", "array")
_TIMES = (r"\cdot", "*")


class Parser(Cursor):
    """Builds the tree of a run of tokens, by recursive descent."""

    between_bars = False
    open_integrals = 0

    def read(self, tokens: Tokens) -> Node:
        """The tree of other tokens: an argument, a script, the inside of a bracket."""
        return self.over(tokens).whole()

    def whole(self) -> Node:
        for mark in (r"\choose", r"\over"):
            if len(halves := split(self.tokens, mark)) == 2:
                if mark == r"\over":
                    return tree.Div(*map(self.read, halves))
                return self.choice(halves[0], halves[1])
        node = self.condition()
        if self.next.text:
            raise self.unexpected()
        return node

    def condition(self, level: int = 0) -> Node:
        if level == len(_CONNECTIVES):
            return self.relation()
        command, connective = _CONNECTIVES[level]
        parts = [self.condition(level + 1)]
        while self.accept(command):
            parts.append(self.condition(level + 1))
        return tree.Logic(connective, tuple(parts)) if len(parts) > 1 else parts[0]

    def relation(self) -> Node:
        if self.accept(r"\lnot"):
            return tree.Logic("~", (self.relation(),))
        sides, signs = [self.expression()], []
        while self.next.text in SIGNS:
            signs.append(SIGNS[self.take().text])
            sides.append(self.expression())
        return tree.Relation(tuple(sides), tuple(signs)) if signs else sides[0]

    def expression(self) -> Node:
        terms = [self.signed(self.summand)]
        while True:
            if self.at_evaluation_bar():
                first = -1 if len(terms) > 1 and not self.usually() else 0
                self.take()
                terms[first:] = [binders.evaluated(self, total(terms[first:]))]
                if self.next.text not in _ENDS_A_TERM:
                    raise self.unexpected()
            if self.next.text not in ("+", "-"):
                return ellipsis.filled(self, terms, "Sum") or total(terms)
            terms.append(self.signed(self.summand))

    def signed(self, read: Callable[[], Node]) -> Node:
        """What `read` gives, under the sign that stands before it."""
        at = self.next.at
        if self.accept("-"):
            return tree.Neg(self.signed(read), at=at)
        self.accept("+")
        return self.signed(read) if self.next.text == "-" else read()

    def summand(self) -> Node:
        term = self.term()
        return tree.Call("Mod", (term, self.term())) if self.accept(r"\bmod") else term

    def term(self) -> Node:
        factors = [self.factor()]
        for _ in range(DEEPEST):
            while self.at_factor() or self.next.text in _TIMES:
                factors.append(self.next_factor())
            if not self.accept("/"):
                return ellipsis.filled(self, factors, "Product") or product(factors)
            numerator = ellipsis.filled(self, factors, "Product") or product(factors)
            factors = [tree.Div(numerator, self.divisor(), at=numerator.at)]
        raise self.refuse(f"more than {DEEPEST} divisions follow each other")

    def next_factor(self) -> Node:
        written = False
        while self.accept(*_TIMES):  # a broken line may repeat the sign
            written = True
        if written and self.next.text == "-":
            return tree.Group(self.signed(self.factor))
        return self.factor()

    def divisor(self) -> Node:
        """What follows a slash: 1/2a may be 1/(2a) or a/2."""
        factors = [self.signed(self.factor)]
        while self.at_factor() or self.next.text in _TIMES:
            apart = self.next.text in _TIMES or self.next.gap == APART
            inside = (
                not self.usually(by_convention=True) if apart else self.usually(self.surroundings())
            )
            if not inside:
                break
            factors.append(self.next_factor())
        return product(factors)

    def at_factor(self) -> bool:
        """Does another factor follow with no sign before it?"""
        text = self.next.text
        if text == "|":
            return not self.between_bars and not self.at_evaluation_bar()
        if self.open_integrals and differentials.at_differential(self):
            return False
        return text not in _ENDS_A_TERM and text != "/" and text not in _TIMES

    def at_evaluation_bar(self) -> bool:
        if self.next.text != "|" or self.between_bars:
            return False
        return self.peek(1).text == "_" or (self.peek(1).text, self.peek(3).text) == ("^", "_")

    def factor(self) -> Node:
        node = self.primary()
        for _ in range(DEEPEST):
            if self.next.text == "{" and not self.next.inside and self.peek(1).text != "_":
                self.take()  # as after a macro: \rate{}
            elif self.accept("^"):
                node = self.raised(node, self.argument())
            elif self.next.text == "'" and isinstance(node, tree.Group) and has_bold(node):
                node = tree.Call("transpose", (node,), at=self.take().at)
            elif self.accept("!"):
                node = tree.Call("factorial2" if self.accept("!") else "factorial", (node,))
            elif self.accept(r"\%"):
                if self.next.text.isdigit():
                    raise self.refuse("% between two numbers is not known notation")
                node = tree.Div(node, tree.Number("100"))
            else:
                return node
        raise self.refuse(f"powers are nested more than {DEEPEST} deep")

    def raised(self, base: Node, above: Tokens) -> Node:
        script, context = spelled(above), self.context
        unknown = context.opaque and script not in context.near.values | context.far.values
        if _TRANSPOSE.fullmatch(script) or (
            script == "T" and (unknown or self.is_transposed(base))
        ):
            return tree.Call("transpose", (base,))
        if context.opaque and script[:1] == "-" and _TRANSPOSE.fullmatch(script[1:]):
            return tree.Call("transpose", (tree.Pow(base, tree.Neg(tree.Number("1"))),))
        if self.next.text == "^":
            raise self.refuse("a double superscript needs braces")
        if self.next.text.isdigit() and self.tokens[self.position - 1].text.isdigit():
            raise self.refuse("an exponent of several digits needs braces")
        return tree.Pow(base, self.read(above), at=base.at)

    def is_transposed(self, base: Node) -> bool:
        """Though T is a number elsewhere, it is no exponent on a bold letter, nor in `A^T B`."""
        nearby = (self.next, self.tokens[self.position - 4]) if self.position > 3 else (self.next,)
        is_capital = isinstance(base, tree.Name) and base.text[0].isupper() and self.context.opaque
        return has_bold(base) or (is_capital and any(token.text.isupper() for token in nearby))

    def primary(self) -> Node:
        while self.next.text == "{" and is_word_or_letter(self.next.inside):
            self.splice(1, self.next.inside)  # so that {\mathrm{E}}(X) is still a mean
        if self.at_unprinted_braces() and self.usually():
            self.splice(1, self.next.inside)
        token = self.next
        if token.text.isdigit() or (token.text == "." and self.peek(1).text.isdigit()):
            return self.number()
        if token.text in binders.READERS:
            return binders.READERS[token.text](self)
        if found := binders.optimum(self):
            return found
        if starts_function(token) or starts_symbol(token):
            return calls.named(self)
        if token.text == r"\frac":
            return differentials.derivative(self) or binders.fraction(self)
        if token.text == "{" and not token.inside and self.peek(1).text == "_":
            return arguments.hypergeometric(self)
        return self.enclosed(token) or self.command(token)

    def at_unprinted_braces(self) -> bool:
        """`{2e}^x` prints as 2e^x, which is how word processors export that."""
        inside = self.next.inside if self.next.text == "{" and self.context.opaque else ()
        if len(inside) < 2 or self.peek(1).text not in ("^", "_") or not is_letter(inside[-1]):
            return False
        return inside[-2].text not in ("^", "_") and not is_word_or_letter(inside)

    def enclosed(self, token: Token) -> Node | None:
        if token.text == EVALUATED:
            return binders.evaluated(self, self.read(self.take().inside))
        if token.text == "{":
            return self.braced()
        if token.text in _FENCES:
            return tree.Call(_FENCES[token.text], (self.read(self.take().inside),), at=token.at)
        if token.text in _BRACKETS:
            if self.context.opaque and re.fullmatch(r"\d+,\d\d?", spelled(token.inside)):
                raise self.refuse("this may be a pair of numbers, or one with a decimal comma")
            inner = self.read(self.take().inside)
            group = tree.Group(inner, _BRACKETS[token.text], at=token.at)
            limits = "_" in (self.next.text, self.peek(2).text if self.next.text == "^" else "")
            return binders.evaluated(self, group) if limits else group
        if token.text == r"\langle" and self.context.opaque:
            inner = self.read(self.take().inside)
            law = under_law(self.argument() if self.accept("_") else ())
            return tree.Operator("E", (inner,), law, at=token.at)
        is_norm = token.text in (r"\|", r"\lVert") or token.text == self.peek(1).text == "|"
        if is_norm and self.context.opaque:
            return matrices.norm(self)
        if token.text == "|":
            return self.absolute()
        return self.environment() if token.text == ENVIRONMENT else None

    def braced(self) -> Node:
        """Braces are not printed, so `2{a+b}` looks like 2a + b whatever its author meant."""
        alone = len(self.tokens) == 1
        token = self.take()
        if self.next.text == "_":
            return calls.element(self, self.read(token.inside))
        inner = self.read(token.inside)
        if isinstance(inner, tree.Add | tree.Neg) and not alone:
            before = self.tokens[self.position - 2].text if self.position > 1 else "+"
            if before != "+" or self.next.text not in _ENDS_A_TERM:
                self.position -= 1
                raise self.refuse("braces around a sum are not printed; write round brackets")
        return inner

    def absolute(self) -> Node:
        at, outer = self.take().at, self.between_bars
        if self.next.text == "|":
            raise self.refuse(MATRIX_ALGEBRA)
        self.between_bars = True
        inner = self.expression()
        self.between_bars = outer
        if not self.accept("|"):
            raise self.unexpected()
        return tree.Call("Abs", (inner,), at=at)

    def command(self, token: Token) -> Node:
        if self.accept(r"\infty"):
            return tree.Constant("oo", at=token.at)
        if token.text == r"\nabla" and self.context.opaque:
            return matrices.gradient(self)
        if self.accept(r"\dots"):
            return ellipsis.DOTS
        if self.accept(r"\binom"):
            return self.choice(self.argument(), self.argument(), token.at)
        if self.accept(r"\sqrt"):
            degree = (self.read(self.take().inside),) if self.next.text == "[" else ()
            operands = (self.read(self.argument()), *degree)
            return tree.Call("root" if degree else "sqrt", operands, at=token.at)
        if self.accept(r"\underbrace", r"\overbrace"):
            inner = self.read(self.argument())
            remark = "".join(t.words or spelled([t]) for part in self.scripts() for t in part)
            if isinstance(inner, tree.Add | tree.Neg) and len(self.tokens) > 4:
                inner = tree.Group(inner)
            return tree.Label(inner, remark, at=token.at)
        raise self.unexpected()

    def choice(self, top: Tokens, bottom: Tokens, at: int = 0) -> Node:
        r"""A binomial coefficient, or the multinomial one `\binom{n}{y_1, \dots, y_k}`."""
        parts = split(bottom[0].inside if [x.text for x in bottom] == ["{"] else bottom, ",")
        if len(parts) == 1 or not self.context.opaque:
            return tree.Call("binomial", (self.read(top), self.read(bottom)), at=at)
        whole = tree.Call("factorial", (self.read(top),))
        counts: list[Node] = [
            x if x is ellipsis.DOTS else tree.Call("factorial", (x,)) for x in map(self.read, parts)
        ]
        return tree.Div(whole, ellipsis.filled(self, counts, "Product") or product(counts), at=at)

    def number(self) -> Node:
        at, digits = self.next.at, ""
        while True:
            mark = spelled([self.next]).strip("{}") if self.next.text == "{" else self.next.text
            if not (
                self.next.text.isdigit() or (mark in (".", ",") and self.peek(1).text.isdigit())
            ):
                break
            digits += mark
            self.take()
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits):
            digits = digits.replace(",", "")
        elif re.fullmatch(r"\d+,\d+", digits):
            digits = digits.replace(",", ".")
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", digits):
            raise self.refuse(f"{digits:.40} is not a number")
        number = tree.Number(digits, at=at)
        if self.next.text == r"\dots" and "." in digits:
            raise self.refuse("a decimal that goes on is not known notation")
        if digits in ("0", "1") and self.next.text == "_" and self.context.opaque:
            return calls.zeros_or_ones(self, number)
        if self.at_mixed_fraction() and digits.isdigit() and not self.usually():
            return tree.Group(tree.Add((number, self.primary())))
        return number

    def at_mixed_fraction(self) -> bool:
        if self.next.text != r"\frac" or self.next.gap == APART:
            return False
        top, bottom = (spelled([self.peek(ahead)]).strip("{}") for ahead in (1, 2))
        return (top + bottom).isdecimal() and (len(top), top) < (len(bottom), bottom)

    def environment(self) -> Node:
        name, inside = self.next.words, self.next.inside
        if name == BRACED_ARRAY:
            has_columns = re.fullmatch(r"\{[lcr]+\}", spelled(inside[:1])) is not None
            name, inside = "cases", inside[has_columns:]
        rows = [split(row, "&") for row in split(inside, r"\\") if row]
        if name in ("cases", "dcases") and all(len(row) == 2 for row in rows):
            self.take()
            return tree.Call("Piecewise", tuple(self.piece(*row) for row in rows))
        if name in ("pmatrix", "bmatrix") or (self.context.opaque and name in _OF_ENTRIES):
            return matrices.in_entries(self)
        raise self.refuse(MATRIX_ALGEBRA if "matrix" in name else f"{name} is not known notation")

    def piece(self, value: Tokens, when: Tokens) -> Node:
        value, when = (x[:-1] if x and x[-1].text in ",.;" else x for x in (value, when))
        word = when[0].words.strip(" ,.") if when else ""
        if word in ("otherwise", "else") and len(when) == 1:
            return tree.Items((self.read(value), tree.Constant("True")))
        return tree.Items((self.read(value), self.read(when[word in ("if", "for", "when") :])))
