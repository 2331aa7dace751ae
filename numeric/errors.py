"""The error that the numeric layer raises for input it cannot use."""


class NumericError(ValueError):
    """A formula, range or number that cannot be computed with as given."""


class SlowEvaluationWarning(RuntimeWarning):
    """A call of a compiled function has spent over a second in the reference evaluator."""
