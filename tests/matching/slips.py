"""Slips in code: every change of one operator, constant, name or function in its source."""

import ast
import copy
import math
from itertools import product

import numpy as np
from sympy import Rational

from derive import Assumptions

OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
}
ORDERS = {ast.LtE: ast.Lt, ast.GtE: ast.Gt, ast.Gt: ast.Lt}
CONFUSED = {
    "log": "log10",
    "log1p": "log",
    "expm1": "exp",
    "exp": "exp2",
    "lgamma": "gamma",
    "erfc": "erf",
}
CONFUSED |= {"sin": "cos", "cos": "sin", "max": "min", "abs": "float", "sqrt": "abs"}
GRID = [-7.25, -1, -0.375, 0, 2**-11, 2**-7, 0.25, 0.625, 1, 2, 3, 9.5, 40]


def compiled(source):
    names = {**vars(math), "np": np}
    exec(source, names)
    return names["f"]


def changes(node, parameters):
    match node:
        case ast.BinOp(left, op, right):
            yield from (ast.BinOp(left, other(), right) for other in OPERATORS[type(op)])
            yield left
            if isinstance(op, ast.Div):
                yield ast.BinOp(left, op, ast.BinOp(right, ast.Add(), ast.Constant(1e-10)))
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.Constant(value):
            yield ast.Constant(value + 1)
            if round(value, 10) != value:
                yield from (ast.Constant(round(value, digits)) for digits in (4, 8, 11))
        case ast.Name("pi"):
            yield from map(ast.Constant, (3.14159, 3.14159265359))
        case ast.Name(name) if name in CONFUSED:
            yield ast.Name(CONFUSED[name])
        case ast.Name(name) if name in parameters and len(parameters) > 1:
            yield ast.Name(parameters[parameters.index(name) - 1])
        case ast.Compare(left, ops, rest):
            for k, op in enumerate(ops):
                yield ast.Compare(left, [*ops[:k], ORDERS[type(op)](), *ops[k + 1 :]], rest)


def slips(source):
    tree = ast.parse(source)
    parameters = [argument.arg for argument in tree.body[0].args.args]
    found = {}
    for node in ast.walk(tree):
        for change in changes(node, parameters):
            found[ast.unparse(copy.deepcopy(tree, {id(node): change}))] = None
    return [*found]


def is_equivalent(source, slip, assume):
    """Whether two functions of numbers agree on a grid. This uses nothing of assert_matches."""
    right, other, facts = compiled(source), compiled(slip), Assumptions(assume)
    names = right.__code__.co_varnames[: right.__code__.co_argcount]
    for values in product(GRID, repeat=len(names)):
        exact = {name: Rational(x) for name, x in zip(names, values)}
        try:
            is_same = np.allclose(right(*values), other(*values), rtol=1e-15, atol=0)
        except (ArithmeticError, TypeError, ValueError):
            is_same = False
        if not is_same and facts.allows(exact):
            return False
    return True
