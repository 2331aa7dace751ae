from .compiler.function import lambdify as lambdify
from .errors import NumericError as NumericError
from .errors import SlowEvaluationWarning as SlowEvaluationWarning
from .solvers.quadratics.pell_equation import chakravala as chakravala
from .solvers.quadratics.pell_equation import pell as pell
from .solvers.reinforcement import q_learning as q_learning
