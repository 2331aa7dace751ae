"""Student's t as a scale mixture of normals."""

from derive import Model, incomplete_data

model = Model("Student's t", "sigma > 0, U ~ Gamma(shape=nu/2, rate=nu/2)")
model.assume("X ~ Normal(mean=mu, variance=sigma^2/U)")
incomplete_data(model, observed="X")
