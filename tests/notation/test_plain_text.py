from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from derive import InputError
from derive.notation import as_node, as_nodes, divisors, from_sympy, latex, plain, read, to_sympy
from derive.notation import tree as t
from derive.notation.editing import names_in, replace_names
from numeric.held import release

a, b, k, n, x, y, z = sympy.symbols("a b k n x y z")


def in_model(text):
    return as_nodes([text], ["a", "b", "k", "p", "q"], in_model=True)[0]


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("2a", 2 * a),
        ("a^2+b", a**2 + b),
        ("-a^2", -(a**2)),
        ("a^b^2", a ** (b**2)),
        ("2^-a", 2**-a),
        ("a/b/x", a / (b * x)),
        ("a/b*x", a * x / b),
        ("x^2y", x**2 * y),
        ("n!/k!", sympy.factorial(n) / sympy.factorial(k)),
        ("n(n+1)/2", n * (n + 1) / 2),
        ("0.1", sympy.Rational(1, 10)),
        ("1.5e-3", sympy.Rational(3, 2000)),
        ("N + S + Q + gamma + lambda", sum(sympy.symbols("N S Q gamma lambda"))),
        ("gamma(x)*pi", sympy.gamma(x) * sympy.pi),
        ("Piecewise((1, 2 = 2), (6, True))", 1),
        ("Piecewise((1, 3 < 2), (5, 2 < pi), (6, True))", 5),
        ("x² − λ", x**2 - sympy.Symbol("lambda")),
        ("Sum(x[k], (k, 1, n))", sympy.Sum(sympy.IndexedBase("x")[k], (k, 1, n))),
        ("Matrix([[1, a], [0, 1]])^2", sympy.ImmutableMatrix([[1, 2 * a], [0, 1]])),
    ],
)
def test_text_means_what_a_mathematician_means(text, meant):
    assert release(to_sympy(read(text))) == meant


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("2ab/(2ab) = 1", r"\frac{2 a b}{2 a b} = 1"),
        ("z^2 - 8y^2", "z^{2} - 8 y^{2}"),
        ("b/4*(1/a + 1)", r"\frac{b}{4} \left(\frac{1}{a} + 1\right)"),
        ("Pr(x = 1/2 | y = 4)", r"\Pr(x = \tfrac{1}{2} \mid y = 4)"),
        ("E[Var[x | y]]", r"\operatorname{E}[\operatorname{Var}[x \mid y]]"),
        ("2*(1/2)", r"2 \left(\frac{1}{2}\right)"),
        ("Sum(k, (k,1,n))*a", r"\left(\sum_{k=1}^{n} k\right) a"),
        ("muhat_0 + I_rel", r"\hat{\mu}_{0} + I_{\mathrm{rel}}"),
    ],
)
def test_order_and_grouping_survive_printing(text, printed):
    assert latex(in_model(text)) == printed


def test_an_unevaluated_sympy_expression_keeps_its_order():
    held = sympy.Add(z**2, -8 * y**2, z**2, evaluate=False)

    assert plain(as_node(held)) == "z^2 - 8*y^2 + z^2"


def test_a_computed_line_does_not_open_with_a_minus():
    assert [plain(e) for e in (1 - x, z**2 - 8 * y**2, n - k + 1)] == [
        "1 - x",
        "z^2 - 8*y^2",
        "n - k + 1",
    ]


def test_a_condition_stays_inside_the_sum_that_binds_it():
    pairs = to_sympy(read("Sum(k*Sum(Piecewise((1, x < k), (0, True)), (x, 1, n)), (k, 1, n))"))

    assert pairs.free_symbols == {n}
    assert pairs.subs(n, 4).free_symbols == set()


def test_a_declared_constant_is_a_symbol():
    assert to_sympy(read("pi", names=["pi"])) == sympy.Symbol("pi")


def test_written_divisors_are_kept_though_sympy_cancels_them():
    assert divisors(read("a/a + (x - 1)^-2 + Sum(1/k, (k, 1, n))/2")) == [a, x - 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + * b", "column 5"),
        ("(a + b", "column 1: this \\( is never closed"),
        ("1/2a", r"1/\(2\*a\) or \(1/2\)\*a"),
        ("n!=1", "n != 1 or n! = 1"),
        ("2^2n", "two ways"),
        ("ab + a + b", r"a\*b"),
        ("binomal(n, k)", "Did you mean binomial"),
        ("beta(1 - beta)", "two arguments"),
        ("Sum(k)", "needs a variable and its limits"),
        ("(x > 1) + 1", "Expected a number"),
        ("__import__('os')", "no meaning"),
        ("9^9^9", "too large"),
        ("(2x)^(10^10)", "too large"),
        ("exp(10^10*log(9))", "too large"),
        ("1e999999999", "too large"),
        ("factorial(10^9)", "too large"),
        ("binomial(10^9, 10^8)", "too large"),
        ("E^(10^9*log(2))", "too large"),
        ("root(2, 1/10^9)", "too large"),
        ("sqrt(10^99999 + 1)", "2,000 digits"),
        ("binomial(10^9, 1/2)", "too large"),
        ("binomial(10^100, 50000)", "too large"),
        ("(3 + 4I)^(10^9 + 1/2)", "too large"),
        ("Matrix([[x, 1], [1, y]])^1000", "too large"),
        ("harmonic(10^4, 10^4)", "too large"),
        ("Matrix([[a, b, c], [d, x, f], [g, h, y]])^n", "no formula"),
        ("Matrix([[1, 1], [1, 1]])^n", "no formula"),
        ("exp(Matrix([[a, b], [x, y]]))", "each entry"),
        ("Limit(x^n, (n + 1), oo)", "needs a variable"),
        ("sin x", "with brackets"),
        ("log^2(x)", "with brackets"),
        pytest.param("*".join(["2^300000"] * 300), "too large", id="product"),
        pytest.param("(" * 10_000 + "x" + ")" * 10_000, "nested", id="brackets"),
        pytest.param("-" * 10_000 + "x", "nested", id="signs"),
        pytest.param("x" + "/x" * 10_000, "nested", id="quotients"),
    ],
)
def test_bad_text_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        to_sympy(read(text))


def test_substitution_does_not_capture_a_bound_variable():
    line = replace_names(read("Sum(k*x, (k, 1, 3))"), {"x": read("k")})

    assert release(to_sympy(line)).doit() == 6 * k


def test_a_derivative_is_taken_before_a_value_goes_in():
    line = replace_names(read("Derivative(x^3, x)"), {"x": read("2")})
    assert release(to_sympy(line)).doit() == 12


POINT = {"a": Fraction(2, 3), "b": Fraction(-5, 7), "k": Fraction(3)}
leaves = st.sampled_from([*map(t.Name, POINT), *map(t.Number, ("1", "2", "13", "0.5"))])
trees = st.recursive(
    leaves,
    lambda inner: st.one_of(
        st.builds(t.Add, st.tuples(inner, inner)),
        st.builds(t.Mul, st.tuples(inner, inner, inner)),
        st.builds(t.Div, inner, inner),
        st.builds(t.Pow, inner, st.sampled_from([t.Number("2"), t.Neg(t.Number("1"))])),
        st.builds(t.Neg, inner),
        st.builds(t.Group, inner),
    ),
    max_leaves=10,
)


def value(node):
    parts = [value(part) for part in t.children(node)]
    return {
        t.Name: lambda: POINT[node.text],
        t.Number: lambda: Fraction(node.digits),
        t.Add: lambda: parts[0] + parts[1],
        t.Mul: lambda: parts[0] * parts[1] * parts[2],
        t.Div: lambda: parts[0] / parts[1],
        t.Pow: lambda: parts[0] ** parts[1],
        t.Neg: lambda: -parts[0],
        t.Group: lambda: parts[0],
    }[type(node)]()


@given(trees)
def test_a_printed_tree_reads_back_to_its_value(node):
    try:
        expected = value(node)
    except ZeroDivisionError:
        return
    point = {sympy.Symbol(name): x for name, x in POINT.items()}
    for text in (plain(node), plain(node, compact=True), plain(from_sympy(to_sympy(node)))):
        assert to_sympy(in_model(text)).subs(point) == expected, text


@given(st.text("ab12.+-*/^!()[],|&=<> E'", max_size=12))
def test_any_text_is_read_or_refused_clearly(text):
    try:
        node = read(text)
        to_sympy(node)
    except InputError as error:
        assert str(error)
    else:
        assert plain(read(plain(node), names=names_in(node) - {"E"})) == plain(node)
        assert isinstance(latex(node), str)


def test_and_or_and_not_are_connectives():
    assert to_sympy(read("x > 0 and y > 0 or not z > 0")) == (x > 0) & (y > 0) | (z <= 0)
    assert read("Pr(x = 1 or x = 2)").given == ()


def test_a_float_below_the_range_of_doubles_keeps_its_value():
    assert to_sympy(as_node(sympy.Float("1e-400"))) == sympy.Rational(1, 10**400)


def test_the_order_of_a_derivative_may_be_a_symbol():
    assert latex(read("Derivative(y, (x, n))")) == r"\frac{\partial^{n} y}{\partial x^{n}}"


def test_a_sympy_symbol_may_be_named_in_latex():
    assert latex(sympy.Symbol(r"\alpha_{1}")) == r"\alpha_{1}"


def test_a_sum_of_matrices_is_taken_entry_by_entry():
    total = release(to_sympy(read("Sum(Matrix([[k, 1]]), (k, 1, 3))")))

    assert total.doit() == sympy.Matrix([[6, 3]])


def test_a_condition_is_not_settled_by_rounding():
    assert to_sympy(read("Piecewise((1, acos(1 - 10^-40) > 0), (0, True))")) != 0


def test_a_divisor_under_an_integral_keeps_its_free_factors():
    assert divisors(read("Integral(1/(a*(1 + x^2)), (x, 0, 1))")) == [a]


def test_a_computed_line_takes_its_minus_sign_into_a_bracket():
    assert plain(sympy.Mul(-1, 2 * x - 1, 1 / n)) == "(1 - 2*x)/n"
