"""Claims about matrices of symbolic size, as identities of noncommutative polynomials."""
