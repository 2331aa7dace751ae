"""The named rules of inference by which a model's steps follow from proved premises."""

from enum import Enum


class Axiom(Enum):
    """A rule that is taken on trust. Its value is the reason that a proof shows."""

    DEFINITION = "by definition"
    CONJUNCTION = "every part is proved"
    # The premise says that two densities agree on the support of one. Each has the total 1.
    SAME_DENSITY = "the density is that of the law"
    # The premises say that a density is a constant multiple of a law's, on the same support.
    SAME_KERNEL = "the kernel is that of the law"
    # The density of g(X) is the sum of f(x) |dx/dz| over the branches on which g is monotone.
    CHANGE_OF_VARIABLE = "by the change of variable"
    # The same with the other variables fixed, and then averaged over them.
    JACOBIAN = "by the Jacobian"
    CONVOLUTION = "by convolution"
    # Generating functions of independent terms multiply, and a law is fixed by its own.
    GENERATING_FUNCTION = "by the generating function"
    # The density of a sum of n >= 1 independent uniform variables.
    IRWIN_HALL = "by the Irwin-Hall formula"
    # Of independent variables, the cdfs multiply for the largest and the tails for the least.
    EXTREME = "by the cdf of an extreme"
    # Of n independent values with one density, k - 1 are below the k-th and n - k above it.
    ORDER_STATISTIC = "by the law of order statistics"
    # The spacings of an exponential sample are independent and exponential.
    RENYI = "by Rényi's representation"
    # For n >= 2, the mean of a normal sample is independent of its chi-square sum of squares.
    NORMAL_SAMPLE = "by Fisher's theorem on normal samples"
    UNCORRELATED_NORMALS = "uncorrelated linear forms in normal variables are independent"
    # A quadratic form in standard normals whose matrix is idempotent is a chi-square.
    COCHRAN = "by Cochran's theorem"
    STUDENT = "a normal over the root of an independent chi-square is Student's t"
    F_RATIO = "a ratio of independent chi-squares is F"
    # R cos(A) is normal if R^2 is exponential, and A is independent and uniform over a turn.
    POLAR = "by polar coordinates"
    # The premises bound E|g|. A finite sum needs none, nor a g that ends with one sign.
    ABSOLUTE_CONVERGENCE = "the mean converges absolutely"
    # The premises say that each factor by which two lines differ is nonzero, or positive.
    SAME_SOLUTIONS = "both lines have the same solutions"
    # The premises say that each alternative which is dropped is false.
    DISJUNCTIVE_SYLLOGISM = "the dropped case is ruled out"
    # The premises say that a forward difference is positive up to a point, and then is not.
    FIRST_DESCENT = "the quantity rises up to there, and never after"
    # The premises give the logarithm of each factor, which is then positive.
    LOG_OF_PRODUCT = "the log of a product is the sum of the logs"
    # The premises give each term's derivatives by predictors that are linear in the parameter.
    CHAIN_RULE = "the chain rule, in each term of a finite sum"
    # The premises say that two finite sums have equal terms.
    TERMWISE = "the sums agree term by term"
    # Policies whose values no action improves, in regions that cover the parameters, are optimal.
    BELLMAN = "no action improves on the best policy, anywhere in the parameters"
    # Combinations of linearly independent functions have the rank of their coefficients.
    RANK = "the exact rank of the coefficients of linearly independent functions"
    # Each move follows from its equation, in cases that cover, and each result is put back.
    ELIMINATION = "elimination loses no solution, and each that it leaves is one"
    # A family with d constants solves a recurrence of order d, and the boundary values fix them.
    RECURRENCE = "the boundary values pick one member of the general solution"
    # The premises say that two functions are smooth at a point, and that their derivatives agree.
    TAYLOR = "Taylor's theorem"
    # The premises give each moment of the terms a finite value.
    LINEARITY = "a mean is linear, and a covariance is linear in each argument"
    # The premises give the limit of f/g from each side. It is finite, so f is O(g).
    FINITE_LIMIT = "the error over its order has a finite limit"
