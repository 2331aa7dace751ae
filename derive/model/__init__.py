"""What a model file is written with."""

from derive.model.chain import Chain, DerivedLine
from derive.model.derivation import Derivation
from derive.model.equations import Equations
from derive.model.exhibits import Curve
from derive.model.finding import METHODS
from derive.model.model import Model
from derive.model.probability.variables import Continuous, Discrete, Finite
from derive.model.transforms import of_function

__all__ = [
    "Chain",
    "Continuous",
    "Curve",
    "Derivation",
    "DerivedLine",
    "Discrete",
    "Equations",
    "Finite",
    "Model",
]

METHODS.append(of_function)  # here, since transforms/ builds on finding/
