"""Peppered moths: the allele C is dominant over I, and both are over T."""

from derive import Model, incomplete_data

model = Model("Peppered moths", assume="p > 0, q > 0, r > 0, p + q + r = 1")
alleles = {"C": "p", "I": "q", "T": "r"}
model.variable("mother", weights=alleles)
model.variable("father", weights=alleles)
model.define("colour", min, of="mother, father")

incomplete_data(model, observed="colour")
