"""Results about symbolic matrices. Lines stay trees, and the matrix prover checks each step."""
