"""Cholera: a household is counted only if it has a case."""

from derive import Model, incomplete_data

model = Model("Cholera", assume="lambda > 0")
model.variable("X", pmf="exp(-lambda) * lambda^x / x!", support="x >= 0")

incomplete_data(model, observed="X", given="X >= 1")
