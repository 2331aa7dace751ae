"""Write a model once: get a checked derivation, formula tests and fast numeric functions."""

from typing import TYPE_CHECKING

from numeric.lazy import lazy_names

if TYPE_CHECKING:
    from derive.catalog.loading import load as load
    from derive.errors import FalseStep as FalseStep
    from derive.errors import InputError as InputError
    from derive.inference.fitting import fit as fit
    from derive.inference.shrinkage_fit import shrunk as shrunk
    from derive.inference.simulation import simulate as simulate
    from derive.manuscript import check as check
    from derive.model import Curve as Curve
    from derive.model import Derivation as Derivation
    from derive.model import Equations as Equations
    from derive.model import Model as Model
    from derive.proof import Assumptions as Assumptions
    from derive.proof import Verdict as Verdict
    from derive.proof import assert_equal as assert_equal
    from derive.proof import closed_form as closed_form
    from derive.proof import verify as verify
    from derive.report import write as write
    from derive.report.code import export as export
    from derive.report.plots import figure as figure
    from derive.theory.decisions.bellman import decision_process as decision_process
    from derive.theory.decisions.bellman import show_learning as show_learning
    from derive.theory.decisions.falsification import cards_to_turn as cards_to_turn
    from derive.theory.decisions.integers import BestInteger as BestInteger
    from derive.theory.estimators import bias_and_variance as bias_and_variance
    from derive.theory.estimators import upper_end as upper_end
    from derive.theory.incomplete.derivation import incomplete_data as incomplete_data
    from derive.theory.likelihood import maximum_likelihood as maximum_likelihood
    from derive.theory.quadratics.explanation import chakravala_table as chakravala_table
    from derive.theory.quadratics.solutions import solve_integers as solve_integers
    from derive.theory.shrinkage import normal_means as normal_means
    from derive.theory.shrinkage import shrinkage_risk as shrinkage_risk
    from derive.theory.surveys import survey as survey

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "Curve": "model",
        "Derivation": "model",
        "Equations": "model",
        "Model": "model",
        "check": "manuscript",
        "fit": "inference.fitting",
        "incomplete_data": "theory.incomplete.derivation",
        "load": "catalog.loading",
        "simulate": "inference.simulation",
        "write": "report",
        "export": "report.code",
        "BestInteger": "theory.decisions.integers",
        "cards_to_turn": "theory.decisions.falsification",
        "decision_process": "theory.decisions.bellman",
        "show_learning": "theory.decisions.bellman",
        "chakravala_table": "theory.quadratics.explanation",
        "solve_integers": "theory.quadratics.solutions",
        "FalseStep": "errors",
        "InputError": "errors",
        "Assumptions": "proof",
        "Verdict": "proof",
        "assert_equal": "proof",
        "closed_form": "proof",
        "verify": "proof",
        "upper_end": "theory.estimators",
        "bias_and_variance": "theory.estimators",
        "survey": "theory.surveys",
        "normal_means": "theory.shrinkage",
        "shrinkage_risk": "theory.shrinkage",
        "maximum_likelihood": "theory.likelihood",
        "shrunk": "inference.shrinkage_fit",
        "figure": "report.plots",
    },
)
