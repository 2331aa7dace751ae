"""What do least squares, ridge and a normal prior estimate, for a design of any size?

There are `n` observations and `p` coefficients. The noise is normal, though until the last
section only its mean and covariance are used.
"""

from derive import Model

model = Model(
    "The linear model",
    "X full column rank matrix(n, p), n > p, beta, b, c vector(p), a vector(n), sigma > 0, k > 0, "
    "y ~ MultivariateNormal(mean=X*beta, covariance=sigma^2*Identity(n))",
)

model.section("Least squares")
model.define("RSS", "(y - X*b).T*(y - X*b)")
model.derive("gradient", "Derivative(RSS, b)").closed_form("differentiate")
model.derive("betahat", "Derivative(RSS, b) = 0").closed_form("differentiate").solve_for(
    "b", "solve"
)
model.derive("mean", "E[betahat]").closed_form("linearity")
model.derive("covariance", "Var[betahat]").closed_form("the variance of a linear map")

model.section("The hat matrix")
model.define("H", "X*(X.T*X)^-1*X.T")
model.say("The fitted values are `H*y`. The matrix `H` projects on `p` dimensions.")
model.derive("projection", "H.T*H").equals("H")
model.derive("dimension", "Trace(H)").closed_form("turn the trace")
model.say("So dividing the residual sum of squares by `n - p` leaves no bias.")
model.derive("variance_estimate", "(y - X*betahat).T*(y - X*betahat)/(n - p)").equals(
    "y.T*(Identity(n) - H)*y/(n - p)", "`H` is a projection"
)
model.derive("unbiased", "E[y.T*(Identity(n) - H)*y/(n - p)]").closed_form("a quadratic form")

model.section("Gauss-Markov")
model.say("Any unbiased linear estimate of `c.T*beta` is `a.T*y` with `X.T*a = c`.")
(
    model.derive("gauss_markov", "Var[a.T*y]", "X.T*a = c")
    .closed_form("the variance of a linear map")
    .equals("Var[c.T*betahat] + sigma^2*(a - H*a).T*(a - H*a)", "Pythagoras")
    .at_least("Var[c.T*betahat]", "drop a square")
)

model.section("Ridge")
ridge = model.derive("ridge", "Derivative(RSS + k*b.T*b, b) = 0")
ridge.closed_form("differentiate").solve_for("b", "solve")
model.derive("ridge_bias", "E[ridge] - beta").closed_form("linearity")
model.derive("ridge_covariance", "Var[ridge]").closed_form("the variance of a linear map")

model.section("The Bayesian posterior")
model.say("Give the coefficients a normal prior, and call them `theta` and the response `z`.")
model.assume(
    "theta ~ MultivariateNormal(mean=ZeroMatrix(p, 1), covariance=sigma^2*Identity(p)/k), "
    "z ~ MultivariateNormal(mean=X*theta, covariance=sigma^2*Identity(n))"
)
model.derive("posterior_mean", "E[theta | z]").equals(
    "(X.T*X + k*Identity(p))^-1*X.T*z", "the ridge estimate"
)
model.derive("posterior_covariance", "Var[theta | z]").equals(
    "sigma^2*(X.T*X + k*Identity(p))^-1", "condition on `z`"
)
