import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive.errors import InputError
from derive.notation import latex, plain, read, to_sympy, tree
from derive.notation.tex import read_latex


@pytest.mark.parametrize(
    ("source", "meaning"),
    [
        (r"\frac12 + \tfrac n2", "1/2 + n/2"),
        (r"p(1-p)", "p*(1 - p)"),
        (r"a\,(b+c)^2", "a*(b + c)^2"),
        (r"\lambda_1 \bar{x} \hat\mu_0 \hat{\beta_1}", "lambda_1*xbar*muhat_0*betahat_1"),
        (r"I_{rel} - I_{\mathrm{rel}} + \mathit{lam}", "lam"),
        (r"\sigma^2_0 x^* y'", "sigma_0^2*xstar*yprime"),
        (r"{n \choose k} + \dbinom{n}{2} n!", "binomial(n, k) + binomial(n, 2)*n!"),
        (r"\exp\!\big[\lambda(e^t-1)\big] \lambda", "exp(lambda*(exp(t) - 1))*lambda"),
        (r"y\log\theta + \ln x^2 + \log_2 n", "y*log(theta) + log(x^2) + log(n, 2)"),
        (r"\sin^2 x \cos 2x", "sin(x)^2*cos(2*x)"),
        (r"\sqrt[3]{x} \sqrt\pi", "root(x, 3)*sqrt(pi)"),
        (r"|x| \left| y-1 \right| \lfloor z \rfloor", "Abs(x)*Abs(y - 1)*floor(z)"),
        (r"2{,}598{,}960 + 0{,}5 + 5\%", "2598960.55"),
        (r"\sum_{j=s}^{j=L} j + 1", "Sum(j, (j, s, L)) + 1"),
        (r"\sum_{i=1}^n (x_i - x_1)^2", "Sum((x[i] - x[1])^2, (i, 1, n))"),
        (r"\sum_{i,j=1}^n a_{ij}", "Sum(a[i, j], (j, 1, n), (i, 1, n))"),
        (r"\sum_{k \ge 0} r^k", "Sum(r^k, (k, 0, oo))"),
        (r"\int_0^1\!\!\int_0^y 8xy \,dx\,dy", "Integral(8*x*y, (x, 0, y), (y, 0, 1))"),
        (r"\int_0^x \frac{dt}{1+t^2}", "Integral(1/(1 + t^2), (t, 0, x))"),
        (r"\frac{\mathrm{d}^2}{\mathrm{d}t^2} t^3", "Derivative(t^3, (t, 2))"),
        (r"\frac{\partial}{\partial s^2} s^4", "Derivative(s^4, s)/Derivative(s^2, s)"),
        (r"\sum_{1 \le i < j \le n} ij", "Sum(i*j, (j, i + 1, n), (i, 1, n))"),
        (r"\tanh^{-1} x", "atanh(x)"),
        (r"\int_0^1 d x \,\mathrm{d}x", "Integral(d*x, (x, 0, 1))"),
        (r"\frac{d}{d+2} + \frac{d_1}{d_2}", "d/(d + 2) + d_1/d_2"),
        (r"\left. x^2 \right|_{x=3}", "Subs(x^2, x, 3)"),
        (r"\left[ x^3 \right]_a^b", "Subs(x^3, x, b) - Subs(x^3, x, a)"),
        (r"\lim_{h \to 0^+} h^h", "Limit(h^h, h, 0)"),
        (r"\lim_{h \to 0} \frac1h", "Limit(1/h, h, 0, '+-')"),
        (r"1 + 3 + 5 + \cdots + (2n-1)", "Sum(2*k - 1, (k, 1, n))"),
        (r"x_1 + \dots + x_n", "Sum(x[k], (k, 1, n))"),
        (r"n(n-1) \cdots (n-k+1)", "Product(n - j + 1, (j, 1, k))"),
        (r"\Pr(x = \frac12 | y = 4)", "Pr(x = 1/2 | y = 4)"),
        (r"\text{Var}[x \mid y] + \mathbb{E}(X)^2", "Var[x | y] + E[X]^2"),
        (r"\frac{B(a,b)}{\Gamma(a)} \gamma(1-\gamma)", "beta(a, b)/gamma(a)*gamma*(1 - gamma)"),
        (r"$a \overset{(1)}{\leq} b \label{x}$", "a <= b"),
    ],
)
def test_notation_has_its_usual_meaning(source, meaning):
    assert to_sympy(read_latex(source)) == to_sympy(read(meaning))


def test_a_bracketed_symbol_is_an_argument():
    assert plain(read_latex(r"f(x+y) - f(x)")) == "f(x + y) - f(x)"


def test_a_declared_name_is_recognised_by_its_print():
    assert plain(read_latex(r"x_{1} \pi N(1+k)", ["x1", "pi", "N"])) == "x1*pi*N*(1 + k)"
    assert read_latex(r"\pi", ["pi"]) == tree.Name("pi")


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (r"{1/2a}", r"1/\(2\*a\) or as 1/2\*a"),
        (r"\ln 2\pi x", "can be read as"),
        (r"\log(x)^2", "can be read as"),
        (r"2\frac12", "can be read as"),
        (r"{a(b+c)}", "can be read as"),
        (r"x + \foo", r"column 5: \\foo is not known"),
        (r"\frac{1}{2", "column 9: this { is never closed"),
        (r"\mathbf{X} y", "matrix"),
        (r"\frac{d^3}{dx^2} x", "orders"),
        (r"\sum_i x_i", "both limits"),
        (r"\frac{dy}{dx}", "depends on x"),
        (r"1 + \cdots + n^2", "dots"),
        (r"\operatorname{erg}(x)", "Did you mean erf"),
        (r"2{a+b}", "braces"),
        ("-" * 400 + "{x}", "nested"),
        ("{" * 10_000, "nested"),
        (r"\sqrt{2}" + "/2" * 10_000, "divisions"),
        (r"\log " * 10_000 + "x", "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_doubtful_notation_is_refused(source, complaint):
    with pytest.raises(InputError, match=complaint):
        read_latex(source)


NAMES = "a b d e x1 lam lambda_1 xbar muhat_0 I_rel gamma Gamma xstar P B zeta".split()
LEAVES = st.one_of(
    st.sampled_from(NAMES).map(tree.Name),
    st.sampled_from(["1", "2", "3", "12", "0.5", "1e-1"]).map(tree.Number),
    st.sampled_from(["pi", "E", "I", "EulerGamma"]).map(tree.Constant),
)


def larger(parts):
    def call(names, *arguments):
        return st.builds(tree.Call, st.sampled_from(names.split()), st.tuples(*arguments))

    def bound(names, variable, body):
        span = st.tuples(st.just(tree.Name(variable)), LEAVES, parts).map(tree.Items)
        return call(names, parts.map(lambda part: tree.Mul((body, part))), span)

    several = st.lists(parts, min_size=2, max_size=3).map(tuple)
    datum = tree.Index(tree.Name("y"), (tree.Name("k"),))
    return st.one_of(
        several.map(tree.Add),
        several.map(tree.Mul),
        parts.map(tree.Neg),
        parts.map(tree.Group),
        st.builds(tree.Div, parts, parts),
        st.builds(tree.Pow, parts, parts),
        call("sqrt log exp sin atan Abs floor factorial gamma erf sign harmonic", parts),
        call("binomial beta Max Mod log lowergamma uppergamma harmonic polygamma", parts, parts),
        call("Derivative", parts, st.just(tree.Name("a"))),
        call(
            "Limit",
            parts.map(lambda x: tree.Mul((tree.Name("h"), x))),
            st.just(tree.Name("h")),
            LEAVES,
        ),
        bound("Sum Product", "k", datum),
        bound("Integral", "t", tree.Name("t")),
        st.builds(tree.Apply, st.just(tree.Name("W")), st.tuples(parts)),
        st.builds(
            tree.Operator,
            st.sampled_from(["E", "Var"]),
            st.tuples(parts),
            st.tuples(LEAVES) | st.just(()),
        ),
    )


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@settings(max_examples=300, deadline=None)
@given(st.recursive(LEAVES, larger, max_leaves=7))
def test_what_is_printed_reads_back(node):
    try:
        meaning = to_sympy(node)
    except InputError:
        assume(False)

    assert to_sympy(read_latex(latex(node), NAMES)) == meaning, latex(node)


PIECES = r"x 2 ^ _ { } ( ) | , = + - / ! . ' \frac \sum \int \lim \log d \left \right \dots E \text"


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=10).map(" ".join))
def test_nonsense_is_read_or_refused_but_never_crashes(source):
    try:
        assert isinstance(read_latex(source), tree.Node)
    except InputError as error:
        assert str(error).startswith("column")
