"""The fit of a likelihood with one law for each row: from named columns to a table of estimates."""
