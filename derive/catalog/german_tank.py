"""German tanks: how many are there, given the largest of `k` serial numbers?

The tanks are numbered from 1 to `N`. We see `k` of them at random, and `M` is the largest number
seen.
"""

from derive import Curve, Model, upper_end


def build(replacement: bool = False) -> Model:
    model = _with_replacement() if replacement else _without_replacement()
    upper_end(model, maximum="M", end="N", size="k", distinct=not replacement)
    if not replacement:
        model.erratum(
            "the blog",
            printed="E[M] = N(1 + 1/k) - 1",
            correct="E[M] = k(N + 1)/(k + 1)",
            remark="The form of the estimator is given as if it were the mean of the maximum.",
        )

    def pmf() -> list[Curve]:
        chance, seen = model["pmf_maximum"].function, {k: range(k, 101) for k in (2, 4, 8)}
        return [Curve(f"`k = {k}`", ms, chance(100, k, list(ms))) for k, ms in seen.items()]

    model.plot("The law of the maximum, for `N = 100`.", pmf, x="`m`", y="`Pr(M = m)`")
    return model


def _without_replacement() -> Model:
    model = Model("German tanks", assume="k positive integer, N integer, k <= N")
    model.section("The maximum")
    model.say("The maximum is `m` when one tank has that number and `k - 1` have smaller ones.")
    model.variable("M", pmf="binomial(m-1, k-1)/binomial(N, k)", support="k <= m <= N", show=False)
    model.derive("pmf_maximum", "Pr(M = m)").by_definition("count the samples")
    (
        model.derive("mean_maximum", "E[M]")
        .by_definition()
        .equals("k/binomial(N,k) * Sum(binomial(m,k), (m,k,N))", "absorption")
        .equals("k * binomial(N+1,k+1)/binomial(N,k)", "hockey stick")
        .closed_form(steps=False)
    )
    (
        model.derive("rising_moment", "E[M(M + 1)]")
        .by_definition()
        .equals("k(k+1)/binomial(N,k) * Sum(binomial(m+1,k+1), (m,k,N))", "absorption, twice")
        .equals("k(k+1) * binomial(N+2,k+2)/binomial(N,k)", "hockey stick")
        .closed_form(steps=False)
    )
    (
        model.derive("variance_maximum", "Var[M]")
        .equals("E[M(M + 1)] - E[M] - E[M]^2", "in terms of moments")
        .substitute()
        .factor()
    )
    return model


def _with_replacement() -> Model:
    model = Model("German tanks, with replacement", assume="k positive integer, N positive integer")
    model.section("The maximum")
    model.say("The maximum is `m` when all `k` draws are at most `m`, but not all are less.")
    model.variable("M", pmf="(m^k - (m-1)^k)/N^k", support="1 <= m <= N", show=False)
    model.derive("pmf_maximum", "Pr(M = m)").by_definition("count the samples")
    (
        model.derive("mean_maximum", "E[M]")
        .by_definition()
        .equals("N - Sum((j/N)^k, (j,1,N-1))", "summation by parts")
    )
    (
        model.derive("second_moment", "E[M^2]")
        .by_definition()
        .equals("N^2 - Sum((2j+1)(j/N)^k, (j,1,N-1))", "summation by parts")
    )
    model.derive("variance_maximum", "Var[M]").equals(
        "E[M^2] - E[M]^2", "by definition"
    ).substitute()
    return model
