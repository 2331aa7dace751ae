"""Numbers from formulas: fast by default, and never silently wrong."""

from typing import TYPE_CHECKING

from numeric.lazy import lazy_names

if TYPE_CHECKING:
    from numeric.compiler.function import lambdify as lambdify
    from numeric.errors import NumericError as NumericError
    from numeric.solvers.pell_equation import chakravala as chakravala
    from numeric.solvers.pell_equation import pell as pell
    from numeric.solvers.reinforcement import q_learning as q_learning

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "NumericError": "errors",
        "lambdify": "compiler.function",
        "chakravala": "solvers.pell_equation",
        "pell": "solvers.pell_equation",
        "q_learning": "solvers.reinforcement",
    },
)
