"""Find every integer solution of a quadratic equation in two unknowns."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from derive.cli.common import exit_status, print_json
from derive.errors import InputError

if TYPE_CHECKING:
    from derive.theory.quadratics.solutions import IntegerSolutions


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("equation", metavar="EQUATION", help='such as "x^2 - 61y^2 = 1"')
    parser.add_argument("--assume", default="", metavar="TEXT", help='such as "x > 0, x + y <= 30"')
    parser.add_argument(
        "--within", metavar="B", help="list the pairs with both unknowns in [-B, B]"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write a .tex, .md, .html or .pdf")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")


def run(options: Namespace) -> int:
    from derive import report, solve_integers

    solutions = solve_integers(options.equation, options.assume)
    pairs = None if options.within is None else solutions.within(_bound(options.within))
    if options.output:
        report.write(solutions.derivation, options.output)
    if options.json:
        print_json(solutions.summary(pairs))
        return 0
    status = _show(solutions, bool(options.output), must=pairs is None)
    if pairs is not None:
        print(f"\nThe pairs within {options.within} ({len(pairs):,} in all):")
        print("\n".join(map(str, pairs)))
    return status


def _show(solutions: "IntegerSolutions", is_written: bool, must: bool) -> int:
    """Print the derivation and the answer. An answer too large to hold need not stop `--within`."""
    from numeric.errors import NumericError

    try:
        answer, derivation = str(solutions), solutions.derivation
    except NumericError as error:
        if must:
            raise
        print(f"The complete answer is not shown. {error}")
        return 0
    if not is_written:
        print(derivation, end="")
    if is_written or answer != solutions.text(brief=True):
        print(answer if is_written else f"\nIn full:\n{answer}")
    return max(exit_status(result.verdict.status) for result in derivation.results.values())


def _bound(text: str) -> int:
    from derive.notation import read, to_sympy

    bound = to_sympy(read(text))
    if not bound.is_Rational or bound < 0:
        raise InputError(f"--within takes a number, 0 or more, such as 100 or 10^30, not {text}.")
    return int(bound)
