"""Signs and ranges from relational assumptions."""
