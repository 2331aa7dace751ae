"""Formulas in SymPy's `MatrixSymbol`s as calls to the linear algebra of NumPy, JAX, R and C."""
