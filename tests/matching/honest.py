"""Right functions: SciPy's, and implementations as someone would write them by hand."""

from scipy import special as sp
from scipy import stats as st

COUNTS = "n positive integer, k integer, 0 <= k <= n"

# Each has a function, its formula and its ordinary range.
SCIPY = {
    "norm.pdf": (
        lambda x, m, s: st.norm.pdf(x, m, s),
        "exp(-(x-m)^2/(2*s^2))/(s*sqrt(2*pi))",
        "s > 0",
    ),
    "norm.cdf": (st.norm.cdf, "Phi(x)", ""),
    "norm.logsf": (st.norm.logsf, "log(erfc(x/sqrt(2))/2)", ""),
    "gamma.pdf": (
        lambda x, a, b: st.gamma.pdf(x, a, scale=1 / b),
        "b^a*x^(a-1)*exp(-b*x)/gamma(a)",
        "a, b, x positive",
    ),
    "gamma.logpdf": (st.gamma.logpdf, "(a-1)*log(x) - x - loggamma(a)", "a, x positive"),
    "beta.pdf": (st.beta.pdf, "x^(a-1)*(1-x)^(b-1)/beta(a, b)", "a, b positive, 0 < x < 1"),
    "t.pdf": (
        st.t.pdf,
        "gamma((df+1)/2)/(sqrt(df*pi)*gamma(df/2))*(1+x^2/df)^(-(df+1)/2)",
        "df > 0",
    ),
    "chi2.cdf": (st.chi2.cdf, "lowergamma(df/2, x/2)/gamma(df/2)", "0 < df < 1000, x > 0"),
    "expon.cdf": (st.expon.cdf, "1 - exp(-x)", "x >= 0"),
    "lognorm.pdf": (st.lognorm.pdf, "exp(-log(x)^2/(2*s^2))/(x*s*sqrt(2*pi))", "s, x positive"),
    "weibull.sf": (st.weibull_min.sf, "exp(-x^c)", "0 < c < 50, x > 0"),
    "cauchy.cdf": (st.cauchy.cdf, "1/2 + atan(x)/pi", ""),
    "logistic.pdf": (st.logistic.pdf, "exp(-x)/(1 + exp(-x))^2", ""),
    "binom.pmf": (st.binom.pmf, "binomial(n, k)*p^k*(1-p)^(n-k)", f"{COUNTS}, 0 <= p <= 1"),
    "poisson.pmf": (st.poisson.pmf, "exp(-mu)*mu^k/k!", "mu > 0, k nonnegative integer"),
    "poisson.cdf": (
        st.poisson.cdf,
        "Sum(exp(-mu)*mu^j/j!, (j, 0, k))",
        "mu > 0, k nonnegative integer",
    ),
    "geom.pmf": (st.geom.pmf, "p*(1-p)^(k-1)", "0 < p <= 1, k positive integer"),
    "nbinom.pmf": (
        st.nbinom.pmf,
        "binomial(k+n-1, k)*p^n*(1-p)^k",
        "n positive integer, k nonnegative integer, 0 < p < 1",
    ),
    "sem": (st.sem, "sqrt(Sum((a[i] - Sum(a[j], (j, 1, n))/n)^2, (i, 1, n))/(n*(n-1)))", "n >= 2"),
    "gammaln": (sp.gammaln, "loggamma(x)", "x > 0"),
    "digamma": (sp.digamma, "polygamma(0, x)", "x > 0"),
    "betaln": (sp.betaln, "log(beta(a, b))", "a, b positive"),
    "erfcx": (sp.erfcx, "exp(x^2)*erfc(x)", ""),
    "erfinv": (sp.erfinv, "erfinv(x)", "-1 < x < 1"),
    "expit": (sp.expit, "1/(1 + exp(-x))", ""),
    "logit": (sp.logit, "log(p/(1 - p))", "0 < p < 1"),
    "exprel": (sp.exprel, "(exp(x) - 1)/x", ""),
    "iv": (sp.iv, "besseli(v, x)", "0 <= v <= 100, 0 < x < 500"),
    "j0": (sp.j0, "besselj(0, x)", ""),
    "logsumexp": (sp.logsumexp, "log(Sum(exp(a[i]), (i, 1, n)))", ""),
}

# Each has the source of a function f, its formula and its range. Slips are made in the source.
BY_HAND = {
    "gamma density": (
        "def f(x, a, b): return exp(a*log(b) + (a-1)*log(x) - b*x - lgamma(a))",
        "b^a*x^(a-1)*exp(-b*x)/gamma(a)",
        "a, b, x positive",
    ),
    "normal log density": (
        "def f(x, m, s): return -0.5*((x-m)/s)**2 - log(s) - 0.9189385332046727",
        "log(exp(-(x-m)^2/(2*s^2))/(s*sqrt(2*pi)))",
        "s > 0",
    ),
    "t density": (
        "def f(x, v): return exp(lgamma((v+1)/2) - lgamma(v/2) - (v+1)/2*log1p(x*x/v))/sqrt(v*pi)",
        "gamma((v+1)/2)/(sqrt(v*pi)*gamma(v/2))*(1+x^2/v)^(-(v+1)/2)",
        "v > 0",
    ),
    "binomial": (
        "def f(k, n, p): return exp(lgamma(n+1) - lgamma(k+1) - lgamma(n-k+1)"
        " + k*log(p) + (n-k)*log1p(-p))",
        "binomial(n, k)*p^k*(1-p)^(n-k)",
        f"{COUNTS}, 0 < p < 1",
    ),
    "softplus": ("def f(x): return max(x, 0) + log1p(exp(-abs(x)))", "log(1 + exp(x))", ""),
    "logistic": (
        "def f(x): return 1/(1 + exp(-x)) if x >= 0 else exp(x)/(1 + exp(x))",
        "1/(1 + exp(-x))",
        "",
    ),
    "normal cdf": ("def f(x): return 0.5*erfc(-x*0.7071067811865476)", "Phi(x)", ""),
    "exponential cdf": ("def f(x, r): return -expm1(-r*x)", "1 - exp(-r*x)", "x >= 0, r > 0"),
    "huber": (
        "def f(x, d): return 0.5*x*x if abs(x) <= d else d*(abs(x) - 0.5*d)",
        "Piecewise((x^2/2, Abs(x) <= d), (d*Abs(x) - d^2/2, True))",
        "d > 0",
    ),
    "uniform": (
        "def f(x, a, b): return 1/(b - a) if a <= x <= b else 0",
        "Piecewise((1/(b - a), (a <= x) & (x <= b)), (0, True))",
        "a < b",
    ),
    "divergence": (
        "def f(m, s, t): return log(t/s) + (s*s + m*m)/(2*t*t) - 0.5",
        "log(t/s) + (s^2 + m^2)/(2*t^2) - 1/2",
        "0.1 < s < 10, 0.1 < t < 10, -10 < m < 10",
    ),
    "variance": (
        "def f(x): return np.sum((x - np.mean(x))**2)/(len(x) - 1)",
        "Sum((x[i] - Sum(x[j], (j, 1, n))/n)^2, (i, 1, n))/(n - 1)",
        "n >= 2",
    ),
    "weibull score": (
        "def f(x, k): return len(x)/k + np.sum(np.log(x)*(1 - x**k))",
        "Derivative(Sum(log(k) + (k-1)*log(x[i]) - x[i]^k, (i, 1, n)), k)",
        "0 < k < 10, x[i] > 0",
    ),
    "polar": (
        "def f(r, t): return [[cos(t), -r*sin(t)], [sin(t), r*cos(t)]]",
        "Matrix([[cos(t), -r*sin(t)], [sin(t), r*cos(t)]])",
        "r > 0",
    ),
    "sinc": ("def f(x): return sin(x)/x if abs(x) > 0.001 else 1 - x*x/6", "sin(x)/x", ""),
}
