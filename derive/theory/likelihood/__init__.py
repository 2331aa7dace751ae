"""The likelihood of independent observations, with covariates, truncation and censoring."""

from derive.theory.likelihood.old import Likelihood, maximum_likelihood

__all__ = ["Likelihood", "maximum_likelihood"]
