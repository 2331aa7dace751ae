"""Weeks in remission, some of them censored."""

from derive import Model, incomplete_data

model = Model("Remission", assume="mu > 0")
model.variable("T", density="exp(-t/mu) / mu", support="t > 0")

incomplete_data(model, observed={"relapse": "T = t", "censored": "T > t"})
