"""Deaths by horse kick, with three or more pooled."""

from derive import Model, incomplete_data

model = Model("Horse kicks", assume="lambda > 0")
model.variable("X", pmf="exp(-lambda) * lambda^x / x!", support="x >= 0")

incomplete_data(model, observed={0: "X = 0", 1: "X = 1", 2: "X = 2", "3+": "X >= 3"})
