"""The fit of an incomplete-data model."""
