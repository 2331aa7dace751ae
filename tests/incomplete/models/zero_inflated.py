"""A count is 0 with the probability w, and otherwise Poisson."""

from derive import Model, incomplete_data

model = Model("Zero-inflated Poisson", "Z ~ Bernoulli(1 - w), X ~ Poisson(lambda)")
incomplete_data(model, observed="Z*X")
