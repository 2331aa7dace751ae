"""ABO blood groups: allele frequencies, when O is recessive.

The alleles A, B and O have the frequencies `p`, `q` and `r`, and a person's two are independent
(Hardy-Weinberg equilibrium). The blood group hides O beside A or B. Here EM is gene counting.
"""

from derive import Model, incomplete_data

model = Model("ABO blood groups", assume="p > 0, q > 0, r > 0, p + q + r = 1")
alleles = {"A": "p", "B": "q", "O": "r"}
model.variable("mother", weights=alleles)
model.variable("father", weights=alleles, show=False)
model.define("group", lambda *genes: "".join(sorted({*genes} - {"O"})) or "O", of="mother, father")

groups = {group: f"group = '{group}'" for group in ("A", "B", "AB", "O")}
incomplete_data(model, observed=groups, at={"p": "1/5", "q": "1/20"})
