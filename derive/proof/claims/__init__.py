"""A claim as it was written: its sides, binders, declarations and side conditions."""
