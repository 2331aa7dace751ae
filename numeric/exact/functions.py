"""Every function that has a numerical definition, by the name of its class in SymPy."""

from numeric.exact.combinatorial import COMBINATORIAL
from numeric.exact.elementary import ELEMENTARY
from numeric.exact.integers import INTEGERS
from numeric.exact.polynomials import POLYNOMIALS
from numeric.exact.special import SPECIAL

FUNCTIONS = ELEMENTARY | COMBINATORIAL | INTEGERS | POLYNOMIALS | SPECIAL
