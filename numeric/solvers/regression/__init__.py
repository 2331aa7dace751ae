"""Maximum likelihood for independent rows whose law depends on linear predictors."""
