r"""The author's own commands: \newcommand, \def, \let and the like, and those of MathJax."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from derive.notation.tex.tokens import Token, Tokens, lex, take_argument, take_option

MAX_TOKENS = 100_000  # that the macros of one formula may produce

_NAME = r"\s*\{?\s*(?P<name>\\(?:[A-Za-z]+|.))\s*\}?\s*"
_FORMS = (
    r"\\(?P<verb>(?:(?:re)?new|provide)commandx)\*?" + _NAME
    + r"(?:\[(?P<count>\d)\]\s*(?:\[(?P<defaults>[^\]]*)\])?)?\s*(?:%.*\s*)*",
    r"\\(?P<verb>(?:New|Renew|Declare)DocumentCommand)" + _NAME
    + r"\{(?P<signature>(?:[m\s]|O\{[^{}]*\})*)\}\s*",
    r"\\(?P<verb>(?:re)?newcommand|providecommand|DeclareRobustCommand)\*?" + _NAME
    + r"(?:\[(?P<count>\d)\]\s*(?:\[(?P<default>[^\]]*)\])?)?\s*(?:%.*\s*)*",
    r"\\(?P<verb>DeclareMathOperator|DeclarePairedDelimiter)\*?" + _NAME,
    r"\\(?P<verb>[gex]?def)\s*(?P<name>\\(?:[A-Za-z]+|.))\s*(?P<parameters>(?:#\d)*)(?=\{)",
    r"\\(?P<verb>let)\s*(?P<name>\\[A-Za-z]+)\s*=?\s*",
)  # fmt: skip
DEFINING = (
    r"\\(?:(?:(?:re)?new|provide)commandx?|Declare(?:RobustCommand|MathOperator|PairedDelimiter)"
    r"|(?:New|Renew|Declare)DocumentCommand|[gex]?def|let)(?![A-Za-z])"
)
_PIECE = re.compile(r"%.*|\\[A-Za-z]+|\\.|\S")
# `RR: "{\\bf R}"` or `"bold": ["{\\bf #1}", 1]`, in JavaScript, JSON, YAML or Python.
_MATHJAX_TABLE = re.compile(r"""\b(?:[Mm]acros|math)["']?\s*[:=]\s*[{\n]""")
_MATHJAX_ENTRY = re.compile(
    r"""(?<![A-Za-z])(?P<name>[A-Za-z]+)["']?\s*:\s*\[?\s*r?(?P<quote>["'])"""
    r"""(?P<body>[^\n]{1,500}?)(?P=quote)"""
    r"""(?:\s*,\s*\d\s*,\s*["'](?P<default>[^"'\n]*))?"""
)


class Endless(Exception):
    """A macro that never finishes expanding."""

    def __init__(self, token: Token) -> None:
        self.token = token


class Macro(NamedTuple):
    body: str
    arity: int = 0
    defaults: Mapping[int, str] = {}  # of the optional arguments, which count from 1


# What these nearly always mean, where their definitions are not at hand.
_CUSTOMARY = {
    rf"\{name}": Macro(rf"\mathbb{{{name[0]}}}") for name in ("E", "EE", "R", "RR", "P", "PP")
}
_CUSTOMARY |= {
    rf"\{name}": Macro(rf"\operatorname{{{name}}}")
    for name in ("Var", "var", "Cov", "cov", "Prob", "argmax", "argmin")
}


class Macros:
    """The commands defined so far."""

    def __init__(self) -> None:
        self.known: dict[str, Macro] = {}

    def define_from_mathjax(self, text: str) -> None:
        """Learn the macros of a MathJax or KaTeX configuration, which is read and never run."""
        table = _MATHJAX_TABLE.search(text)
        for entry in _MATHJAX_ENTRY.finditer(text, table.end()) if table else ():
            body = entry["body"].replace("\\\\", "\\")
            if re.search(r"[\\{#]", body):
                arity = max(map(int, re.findall(r"#(\d)", body)), default=0)
                defaults = {} if entry["default"] is None else {1: entry["default"]}
                self.known["\\" + entry["name"]] = Macro(body, arity, defaults)

    def text_of(self, name: str, text: str, start: int) -> str:
        """The body of a macro in prose, with the arguments at `start` put in."""
        macro = self.known[name]
        body = macro.body
        for number in range(1, macro.arity + 1):
            if number not in macro.defaults:
                argument, start = _argument(text, start)
            elif option := re.compile(r"\s*\[([^\]]*)\]").match(text, start):
                argument, start = option[1], option.end()
            else:
                argument = macro.defaults[number]
            body = body.replace(f"#{number}", argument)
        return body

    def define(self, text: str, start: int) -> int:
        """Learn the definition that begins at `start`, and say where it ends."""
        match = next(filter(None, (re.compile(form).match(text, start) for form in _FORMS)), None)
        if match is None:
            return start + 1
        found = match.groupdict()
        name, verb = found["name"], found["verb"]
        body, end = _argument(text, match.end())
        count = int(found.get("count") or len(found.get("parameters") or "") // 2)
        defaults = {} if found.get("default") is None else {1: found["default"]}
        for number, value in re.findall(
            r"(\d)\s*(?:=(\{[^{}]*\}|[^,]*))?", found.get("defaults") or ""
        ):
            defaults[int(number)] = value[1:-1] if value[:1] == "{" else value.strip()
        if kinds := re.findall(r"m|O\{[^{}]*\}", found.get("signature") or ""):
            count = len(kinds)
            defaults = {i: kind[2:-1] for i, kind in enumerate(kinds, 1) if kind != "m"}
        if verb == "DeclareMathOperator":
            body = rf"\operatorname{{{body}}}"
        if verb == "DeclarePairedDelimiter":
            closer, end = _argument(text, end)
            body, count = rf"\left{body} #1\right{closer} ", 1
        if verb == "let":  # it copies the present meaning, which the name may later lose
            self.known[name] = self.known.get(body, Macro(rf"\primitive{body}"))
        elif not (verb.startswith("provide") and name in self.known):
            self.known[name] = Macro(body, count, defaults)
        return end

    def expand(self, lexemes: Tokens) -> list[Token]:
        """Replace each macro by its body, which takes the macro's place in the source."""
        stack, expanded, produced = list(reversed(lexemes)), [], 0
        while stack:
            token = stack.pop()
            if token.text == r"\primitive" and stack:
                expanded.append(stack.pop())
            elif (macro := self.known.get(token.text) or _CUSTOMARY.get(token.text)) is None:
                expanded.append(token)
            else:
                body = _instance(macro, token, stack)
                produced += len(body) + 1
                if produced > MAX_TOKENS:
                    raise Endless(token)
                stack += reversed(body)
        return expanded


def _instance(macro: Macro, use: Token, stack: list[Token]) -> list[Token]:
    def placed(text: str) -> list[Token]:
        return [Token(token.text, use.at) for token in lex(text)]

    arguments = []
    if macro.arity and stack and stack[-1].text == "*":
        stack.pop()
    for number in range(1, macro.arity + 1):
        if number in macro.defaults:
            option = take_option(stack)
            arguments.append(placed(macro.defaults[number]) if option is None else option)
        else:
            arguments.append(take_argument(stack, use.at))
    first, *rest = re.split(r"#([1-9])", macro.body)
    body = placed(first)
    for digit, text in zip(rest[::2], rest[1::2]):
        body += arguments[int(digit) - 1] if int(digit) <= len(arguments) else placed("#")
        body += placed(text)
    return body


def _argument(text: str, start: int) -> tuple[str, int]:
    """One command or the contents of braces. If they never close, the rest of the line."""
    depth = 0
    for piece in _PIECE.finditer(text, start, start + MAX_TOKENS):
        depth += {"{": 1, "}": -1}.get(piece[0], 0)
        if depth <= 0:
            whole = text[start : piece.end()].strip()
            return whole[1:-1] if piece[0] == "}" else whole, piece.end()
    line = text[start:].partition("\n")[0]
    return line, start + len(line)
