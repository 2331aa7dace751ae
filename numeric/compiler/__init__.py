"""The formula compiler behind `numeric.lambdify`.

A formula is lowered to a graph (`lower`), rewritten to stable and cheap forms (`numeric.rewriting`,
`special`, `prepare`), and emitted (`kernel`) in two arithmetics that both carry an error bound:
float64 (`bounded`) and double-double (`wide`). What neither settles goes to `numeric.exact`
(`reference`). `edges` gives a formula its zeros and infinities, `data` runs sums along the data,
and `matrices` runs matrix algebra.
"""
