"""German tanks: how many are there, given the largest of `k` serial numbers?

The tanks are numbered from 1 to `N`. We see `k` of them, drawn without replacement, and `M` is the
largest number seen.
"""

from derive import Model


def build() -> Model:
    model = Model("German tanks", assume="k positive integer, N integer, k <= N")
    model.variable("M", pmf="binomial(m-1, k-1) / binomial(N, k)", support="k <= m <= N")

    (
        model.derive("mean_maximum", "E[M]")
        .by_definition()
        .equals("k/binomial(N,k) * Sum(binomial(m,k), (m,k,N))", "absorption")
        .equals("k * binomial(N+1,k+1)/binomial(N,k)", "hockey stick")
        .closed_form()
    )
    return model
