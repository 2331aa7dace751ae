"""The likelihood of independent observations, with covariates, truncation and censoring."""
