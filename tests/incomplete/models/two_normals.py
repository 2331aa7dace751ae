"""Two normal components with one spread."""

from derive import Model, incomplete_data

model = Model("Two normals", "Z ~ Bernoulli(w)")
model.assume("X ~ Normal(mean=Z*mu_1 + (1 - Z)*mu_2, sd=sigma)")
incomplete_data(model, observed="X")
