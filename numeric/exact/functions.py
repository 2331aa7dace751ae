"""Every function that has a numerical definition, by the name of its class in SymPy."""

from numeric.exact.combinatorial import COMBINATORIAL
from numeric.exact.elementary import ELEMENTARY
from numeric.exact.incomplete import INCOMPLETE
from numeric.exact.integers import INTEGERS
from numeric.exact.polynomials import POLYNOMIALS
from numeric.exact.special import SPECIAL
from numeric.exact.stepwise import STEPWISE

FUNCTIONS = ELEMENTARY | STEPWISE | COMBINATORIAL | INTEGERS | POLYNOMIALS | INCOMPLETE | SPECIAL
# The cost of these grows faster with the precision than that of exp does.
COSTLY = {*INCOMPLETE, *SPECIAL, "zeta", "polygamma"}
