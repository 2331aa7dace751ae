"""Pell's equation and x² - Dy² = N, in exact integers."""
