"""Genetic linkage: the opening example of the EM algorithm.

Offspring fall in four classes with the probabilities `(2 + pi)/4`, `(1 - pi)/4`, `(1 - pi)/4` and
`pi/4`. Dempster, Laird and Rubin (1977) split the first in two, which makes the estimate explicit.
"""

from derive import Model, incomplete_data

model = Model("Genetic linkage", assume="0 < pi < 1")
model.variable("Z", weights={0: "1/2", 1: "pi/4", 2: "(1 - pi)/4", 3: "(1 - pi)/4", 4: "pi/4"})
model.define("y", "Max(Z, 1)")

incomplete_data(model, observed="y", null={"pi": "1/4"})  # no linkage
