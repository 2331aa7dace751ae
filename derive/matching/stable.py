"""A form of the formula that keeps its digits where the user's function lost them."""

from derive.matching.judge import Judge, Mismatch
from numeric.errors import NumericError

MAX_ERROR = 1e-12


def stable_form(judge: Judge, mismatch: Mismatch) -> str | None:
    """Python source from export's rewriter that is accurate at a failing case, if it finds any."""
    from numeric.compiler.symbolic.lower import Unsupported
    from numeric.export.forms import forms
    from numeric.export.functions import as_function, function_text, result_at
    from numeric.export.languages import BY_SUFFIX

    formula = judge.references[mismatch.entry].formula
    if mismatch.comparison.case.shapes:
        return None
    point = {name: float(mismatch.comparison.case.numbers[name, ()]) for name in formula.names}
    try:
        for root in forms(formula.expr):
            got = result_at(as_function(root, formula.names), point)
            if abs(got - mismatch.exact) <= MAX_ERROR * abs(mismatch.exact):
                lines = function_text(BY_SUFFIX[".py"], "stable", formula.names, root, (), None)
                return "\n".join(lines)
    except (Unsupported, NumericError):
        pass
    return None
