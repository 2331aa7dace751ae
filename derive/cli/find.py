"""Find a closed form or a law, with its derivation.

Exit status: 0 proved, 2 bad input, 3 none was found, or it is only tested.
"""

import re
import sys
from argparse import ArgumentParser, Namespace
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from derive.cli.common import add_output, exit_status, print_json, text_kind, write_output

if TYPE_CHECKING:
    from derive.model import Chain, Model


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "formula", metavar="FORMULA", help='such as "Var[X/(X + Y)]", or "X + Y" for its law'
    )
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="TEXT",
        help='laws and other facts, such as "X, Y ~ Gamma(shape=a, rate=1)"',
    )
    parser.add_argument("--unknowns", metavar="NAMES", help='solve equations for these, as "a, b"')
    add_output(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: Namespace) -> int:
    from derive import report

    result = _found(options.formula, ", ".join(options.assume), options.unknowns)
    law = getattr(result, "law", None) if result.verdict.status == "proved" else None
    is_current = write_output(result.model, options, {})
    if options.json:
        summary = report.summary(result, {}, options.bare)
        assumed = ", ".join(filter(None, (*options.assume, result.assume)))
        print_json(
            {**summary["results"][result.name], "assumptions": assumed, "law": law and str(law)}
        )
    elif not options.output:
        print(report.render(result, text_kind(), bare=options.bare), end="")
        if law:
            print(f"\n    {options.formula.strip()} ~ {law}")
        is_leap = not result.is_identity or result.steps[-1].reason == ("closed form",)
        is_leap = is_leap or (law is not None and len(result.steps) == 1)
        if (steps := result.verdict.steps) and is_leap and not options.bare:
            print("\nThe proof:", *(f"  {k}. {step}" for k, step in enumerate(steps, 1)), sep="\n")
    if result.verdict.status != "proved":
        print(f"\n{result.verdict}", file=sys.stderr)
    return exit_status(result.verdict.status) if is_current else 1


def _found(formula: str, assume: str, unknowns: str | None) -> "Chain":
    from derive.errors import InputError
    from derive.model import Model
    from derive.notation import tree
    from derive.notation.tokens import clauses

    model = Model("Derivation", assume)
    sizes = _sizes(model, formula)
    parts = clauses(formula) if unknowns else [formula]  # a system is not one formula
    if any(model.holds_matrices(model.read_any(part), model.facts) for part in parts):
        return _of_matrices(model.derive("result", formula), unknowns)
    if unknowns:
        return model.solve("result", formula, unknowns, sizes)
    if _asks_for_a_law(model, formula):
        return model.law("result", formula, sizes)
    if isinstance(model.read(formula), tree.Relation | tree.Logic | tree.Distributed):
        raise InputError(
            "This is a statement. Check it with `derive verify`, solve it with --unknowns, "
            "or ask for its probability with Pr(...)."
        )
    return model.derive("result", formula, sizes).closed_form()


def _of_matrices(result: Any, unknown: str | None) -> "Chain":
    from derive.errors import InputError
    from derive.model import Equations

    if isinstance(result, Equations) != bool(unknown) or "," in (unknown or ""):
        raise InputError(
            "With matrices, give a quantity, or one equation and its one unknown with --unknowns. "
            "To check a statement, use `derive verify`."
        )
    result.closed_form()
    return result.solve_for(unknown.strip()) if unknown else result


def _sizes(model: "Model", formula: str) -> str:
    """An undeclared `n` in `(i, 1, n)` is a positive integer, and the result says so."""
    found = re.findall(r",\s*\(\s*\w+\s*,\s*[01]\s*,\s*([^\W\d]\w*)\s*\)", formula)
    is_counting = not re.search(r"[Ii]nteg", formula)  # an integral has a range of the same form
    names = dict.fromkeys(x for x in found if is_counting and x not in {"oo", *model.names})
    return ", ".join(f"{name} positive integer" for name in names)


def _asks_for_a_law(model: "Model", formula: str) -> bool:
    """Is it a random quantity, or one given an event?"""
    from sympy import Dummy, Expr

    from derive.notation import to_sympy
    from derive.notation.operators import RandomOperator

    depths = accumulate((c in "([{") - (c in ")]}") for c in formula)
    if model.space.random and any(c == "|" and not depth for c, depth in zip(formula, depths)):
        return True
    expr = to_sympy(model.read(formula))
    outside = expr.xreplace(dict.fromkeys(expr.atoms(RandomOperator), Dummy()))
    return isinstance(expr, Expr) and bool(outside.free_symbols & model.space.random)
