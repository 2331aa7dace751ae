"""Exponential lifetimes, censored at t."""

from derive import Model, incomplete_data

model = Model("Lifetimes", "T ~ Exponential(rate=lambda)")
incomplete_data(model, observed={"failed": "T = t", "censored": "T > t"})
