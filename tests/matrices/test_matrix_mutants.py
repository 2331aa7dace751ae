"""Small changes to true claims get no wrong verdict.

The oracle that labels them shares no code with the product: it is Python's parser and fractions.
A derivative is a central difference with a step of 1e-30, so values are compared to 1e-20.
"""

import ast
import json
import os
import random
import re
from collections import Counter
from fractions import Fraction as F
from functools import reduce
from itertools import product
from pathlib import Path

import pytest

from derive import InputError, verify

LINES = Path(__file__).with_name("claims.jsonl").read_text(encoding="utf-8").splitlines()
CASES = list(map(json.loads, LINES))


class NoLabel(Exception):
    """The oracle cannot evaluate this, here."""


class M:
    def __init__(self, rows):
        self.rows = [list(row) for row in rows]
        self.shape = len(self.rows), len(self.rows[0])

    @property
    def T(self):
        return M(zip(*self.rows))

    @property
    def flat(self):
        return [x for row in self.rows for x in row]

    def __add__(self, other):
        if self.shape != other.shape:
            raise NoLabel
        return M(map(sum, zip(a, b)) for a, b in zip(self.rows, other.rows))

    def __mul__(self, other):
        if (1, 1) in (self.shape, other.shape):
            (c,), a = (self.flat, other) if self.shape == (1, 1) else (other.flat, self)
            return M([c * x for x in row] for row in a.rows)
        if self.shape[1] != other.shape[0]:
            raise NoLabel
        columns = other.T.rows
        return M([sum(x * y for x, y in zip(r, c)) for c in columns] for r in self.rows)

    def __sub__(self, other):
        return self + number(-1) * other

    def __truediv__(self, other):
        return self * other ** number(-1)

    def __pow__(self, k):
        base = eliminated(self)[1] if int(k) < 0 else self
        if base is None:
            raise NoLabel
        return reduce(M.__mul__, [base] * abs(int(k)), eye(self.shape[0]))

    def __int__(self):
        if self.flat[0].denominator != 1:
            raise NoLabel
        return int(self.flat[0])


def number(x):
    return M([[F(x)]])


def table(m, n, entry):
    return M([F(entry(i, j)) for j in range(int(n))] for i in range(int(m)))


def eye(n):
    return table(n, n, lambda i, j: i == j)


def eliminated(a):
    """The determinant and the inverse, by Gauss-Jordan elimination."""
    n, det = a.shape[0], F(1)
    rows = [r + e for r, e in zip(a.rows, eye(n).rows)]
    for k in range(n):
        p = next((i for i in range(k, n) if rows[i][k]), None)
        if p is None:
            return number(0), None
        rows[k], rows[p] = rows[p], rows[k]
        det *= rows[k][k] if p == k else -rows[k][k]
        top = [x / rows[k][k] for x in rows[k]]
        rows = [
            top if i == k else [x - r[k] * y for x, y in zip(r, top)] for i, r in enumerate(rows)
        ]
    return number(det), M(r[n:] for r in rows)


FUNCTIONS = {
    "Trace": lambda a: number(sum(r[i] for i, r in enumerate(a.rows))),
    "det": lambda a: eliminated(a)[0],
    "Identity": eye,
    "Ones": lambda n: table(n, 1, lambda i, j: 1),
    "ZeroMatrix": lambda m, n: table(m, n, lambda i, j: 0),
    "diag": lambda v: table(len(v.flat), len(v.flat), lambda i, j: v.flat[i] * (i == j)),
    "vec": lambda a: M([x] for x in a.T.flat),
    "KroneckerProduct": lambda a, b: M(
        [x * y for x in r for y in s] for r in a.rows for s in b.rows
    ),
    "BlockMatrix": lambda rows: M(sum(r, []) for row in rows for r in zip(*(b.rows for b in row))),
}
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}


def parse(text):
    return ast.parse(text.strip().replace("^", "**"), mode="eval").body


def value(node, at, symmetric=()):
    def of(part, **changed):
        return value(part, at | changed, symmetric)

    match node:
        case ast.Constant(c):
            return number(c)
        case ast.Name(name):
            return at[name] if isinstance(at[name], M) else of(at[name])
        case ast.Attribute(inner, "T"):
            return of(inner).T
        case ast.UnaryOp(ast.USub(), inner):
            return number(-1) * of(inner)
        case ast.BinOp(a, op, b):
            return getattr(of(a), f"__{OPERATORS[type(op)]}__")(of(b))
        case ast.List(items):
            return list(map(of, items))
        case ast.Subscript(a, index):
            i, j, *_ = [int(of(k)) - 1 for k in getattr(index, "elts", [index])] + [0]
            if i >= of(a).shape[0] or j >= of(a).shape[1]:
                raise NoLabel
            return number(of(a).rows[i][j])
        case ast.Call(ast.Name("Sum"), [body, ast.Tuple([ast.Name(i), low, high])]):
            places = range(int(of(low)), int(of(high)) + 1)
            return reduce(M.__add__, (of(body, **{i: number(k)}) for k in places))
        case ast.Call(ast.Name("Derivative"), [body, *earlier, ast.Name(x)]):
            body = ast.Call(node.func, [body, *earlier], []) if earlier else body
            h, (m, n), slopes = F(1, 10**30), at[x].shape, []
            for place in product(range(m), range(n)):
                step = table(m, n, lambda *ij, place=place: h * (ij == place))
                step = (step + step.T) / number(2) if x in symmetric else step
                gap = of(body, **{x: at[x] + step}) - of(body, **{x: at[x] - step})
                slopes.append(gap / number(2 * h))
            if slopes[0].shape == (1, 1):
                return table(m, n, lambda i, j: slopes[i * n + j].flat[0])
            return slopes[0] if m * n == 1 else FUNCTIONS["BlockMatrix"]([slopes])
        case ast.Call(ast.Name(name), arguments) if name in FUNCTIONS:
            return FUNCTIONS[name](*map(of, arguments))
    raise NoLabel


def drawn(m, n, words, rng):
    a = table(m, n, lambda i, j: rng.randint(-9, 9))
    if "orthogonal" in words:  # the Cayley transform, and a reflection if m is odd
        signs = table(m, m, lambda i, j: (i == j) * (-1) ** (m * (i == 0)))
        q = (eye(m) - a + a.T) / (eye(m) + a - a.T) * signs if m == n else None
        return q or M(row[:n] for row in drawn(m, m, words, rng).rows)
    if "positive definite" in words:
        return a * a.T + eye(m)
    if "diagonal" in words:
        return table(m, n, lambda i, j: a.rows[i][j] * (i == j))
    return a + a.T if "symmetric" in words else a


def instance(assume, sizes, rng):
    """Values that satisfy some assumptions, and the names of the symmetric matrices."""
    at, shapes, words, waiting = {x: number(k) for x, k in sizes.items()}, {}, {}, []
    for clause in re.split(r", (?![^(\[]*[)\]])(?![^(]*\]\))", assume):
        name, _, rest = clause.partition(" ")
        waiting.append(name)
        if shape := re.fullmatch(r"(?:matrix|vector)\((.*)\)", rest):
            shapes |= dict.fromkeys(waiting, [*map(sizes.get, shape[1].split(", ")), 1][:2])
        elif re.fullmatch(r"\w+", name) and rest.startswith("= "):
            at[name] = parse(rest[2:])
        elif orthonormal := re.fullmatch(r"(\w)\.T\*\1 = Identity\(\w\)", clause):
            words[orthonormal[1]] = "orthogonal"
        elif rest in ("> 0", "real", "< rho < 1"):
            at["rho" if name == "0" else name] = number(F(rng.randint(1, 10), 11))
        elif re.fullmatch(r"[a-z ]+", rest) and "idempotent" not in rest:
            words |= {x: f"{words.get(x, '')} {rest}" for x in waiting}
        elif rest:
            raise NoLabel
        waiting = [] if rest else waiting
    for name, (m, n) in shapes.items():
        own = words.get(name, "")
        if m < n and ("rank" in own or "orthogonal" in own):
            raise NoLabel
        a = at[name] = drawn(m, n, own, rng)
        if re.search("rank|invertible", own) and eliminated(a.T * a)[1] is None:
            raise NoLabel
    return at, {name for name, own in words.items() if re.search("symmetric|definite", own)}


def label(claim, assume):
    """False if the claim fails at some instance, True if it holds at three or more, else None."""
    rng, agreed = random.Random(1), 0
    sides = list(map(parse, claim.split(" = ")))
    for sizes in ("32224", "23332", "22332", "43232", "34243", "33223", "44323", "42223"):
        try:
            at, symmetric = instance(assume, dict(zip("npmkq", map(int, sizes))), rng)
            left, right = (value(side, at, symmetric) for side in sides)
            gap = left if claim.endswith(" = 0") else left - right
        except (NoLabel, KeyError, SyntaxError):
            continue
        if any(abs(x) > F(1, 10**20) for x in gap.flat):
            return False
        agreed += 1
    return True if agreed >= 3 else None


def mutant(claim, rng):
    """The claim with one small change, of the kind that a slip makes."""
    sides = list(map(parse, claim.split(" = ")))
    names = sorted({x.id for side in sides for x in ast.walk(side) if isinstance(x, ast.Name)})
    letters = [name for name in names if len(name) == 1]
    nodes = [x for side in sides for x in ast.walk(side) if isinstance(x, ast.expr)]
    target = rng.choice([x for x in nodes if not isinstance(x, ast.List | ast.Tuple)])
    options = [ast.Attribute(target, "T"), ast.BinOp(target, ast.Pow(), parse("-1"))]
    match target:
        case ast.BinOp(a, ast.Add() | ast.Sub() as op, b):
            other = ast.Sub() if isinstance(op, ast.Add) else ast.Add()
            options += [a, b, ast.BinOp(a, other, b), ast.BinOp(b, op, a)]
        case ast.BinOp(a, op, b):
            options += [a, ast.BinOp(b, op, a), ast.BinOp(b, op, a)]
        case ast.Attribute(inner) | ast.UnaryOp(_, inner):
            options += [inner] * 3
        case ast.Constant(c):
            options = [ast.Constant(c + 1)]
        case ast.Name():
            options += [ast.Name(rng.choice(letters)) for _ in range(2)]
    new = rng.choice(options)

    class Swap(ast.NodeTransformer):
        def visit(self, node):
            return new if node is target else self.generic_visit(node)

    return " = ".join(ast.unparse(Swap().visit(side)).replace("**", "^") for side in sides)


def test_the_oracle_tells_true_from_false():
    assert label("(A*B).T = B.T*A.T", "A, B matrix(n, n)") is True
    assert label("(A*B).T = A.T*B.T", "A, B matrix(n, n)") is False
    assert label("Derivative(x.T*A*x, x) = 2*A*x", "A matrix(n, n), x vector(n)") is False


@pytest.mark.sweep
def test_no_mutant_gets_a_wrong_verdict():
    """Set MUTANTS=2000 for the full run."""
    rng, seen, tally, wrong = random.Random(0), set(), Counter(), []
    rational = [x for x in CASES if x["true"] and x["kind"] != "gaussian"]
    sources = [x for x in rational if label(x["claim"], x["assume"])]
    while tally.total() < int(os.environ.get("MUTANTS", 100)):
        case = rng.choice(sources)
        claim, assume = mutant(case["claim"], rng), case["assume"]
        if (claim, assume) in seen:
            continue
        seen.add((claim, assume))
        try:
            status = verify(claim, assume=assume).status
        except InputError:  # the shapes no longer conform
            continue
        if (is_true := label(claim, assume)) is not None:
            tally[is_true, status] += 1
            if status == ("refuted" if is_true else "proved"):
                wrong.append((claim, assume, status))
    print(tally)

    assert not wrong
    assert tally[True, "proved"] > tally.total() / 20 < tally[False, "refuted"]
