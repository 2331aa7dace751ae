"""A second opinion on claims about a model, worked out numerically from its laws.

It reads the claim as written, and shares nothing with the unfolding of Pr, E, Var and Cov. It can
only withhold a verdict, never give one, and it abstains where a value is out of its reach.
"""

from derive.model.opinion.review import Reviewer

__all__ = ["Reviewer"]
