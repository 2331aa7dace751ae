"""A printed line reads back to the same formula, as text and as LaTeX."""

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from derive.errors import InputError
from derive.notation import as_nodes, from_sympy, latex, plain, to_sympy, tree
from derive.notation.tex import read_latex

NAMES = "a b n p x X Y ell rate lambda sigma_0 xbar".split()
SYMBOLS = st.sampled_from(NAMES).map(tree.Name)
LEAVES = st.one_of(
    SYMBOLS,
    st.sampled_from(["1", "2", "12", "0.5"]).map(tree.Number),
    st.sampled_from(["pi", "E"]).map(tree.Constant),
    st.just(tree.Call("sqrt", (tree.Mul((tree.Number("2"), tree.Constant("pi"))),))),
)
UNCONDITIONAL = st.just(())
UNARY = "sqrt log exp cos Abs ceiling factorial gamma erf erfc Phi phi Phi_inv zeta loggamma"
BINARY = "binomial beta Min polygamma besseli besselk lowergamma uppergamma rf polylog"


def larger(parts):
    def call(names, *arguments):
        return st.builds(tree.Call, st.sampled_from(names.split()), st.tuples(*arguments))

    def times(factor):
        return parts.map(lambda part: tree.Mul((factor, part)))

    def span(variable):
        return st.tuples(st.just(tree.Name(variable)), LEAVES, parts).map(tree.Items)

    def operator(names, arguments, given=UNCONDITIONAL):
        return st.builds(tree.Operator, st.sampled_from(names.split()), arguments, given)

    several = st.lists(parts, min_size=2, max_size=3).map(tuple)
    X, h, t = (tree.Name(name) for name in "Xht")
    datum = tree.Index(tree.Name("y"), (tree.Name("k"),))
    signs = st.tuples(st.sampled_from(["<", "<=", ">"]))
    events = st.builds(tree.Relation, st.tuples(st.just(X), parts), signs)
    perhaps_given = st.tuples(events) | UNCONDITIONAL
    otherwise = st.tuples(parts, st.just(tree.Constant("True"))).map(tree.Items)
    return st.one_of(
        several.map(tree.Add),
        several.map(tree.Mul),
        parts.map(tree.Neg),
        st.builds(tree.Div, parts, parts),
        st.builds(tree.Pow, parts, parts),
        call(UNARY, parts),
        call(BINARY, parts, parts),
        call("Sum Product", times(datum), span("k")),
        call("Integral", times(t), span("t")),
        call("Derivative", parts, st.just(tree.Name("a"))),
        call("Limit", times(h), st.just(h), LEAVES),
        call("Piecewise", st.tuples(parts, events).map(tree.Items), otherwise),
        operator("E Var", st.tuples(times(X)), perhaps_given),
        operator("Cov", st.tuples(times(X), parts)),
        operator("Pr", st.tuples(events), perhaps_given),
    )


def read_text(text):
    return to_sympy(as_nodes([text], [*NAMES, "h", "k", "t", "y"], in_model=True)[0])


def read_alone(text):
    """With no model to split `ab` or to say that `a(b + 1)` is a product."""
    return to_sympy(as_nodes([text], ())[0])


WAYS = {
    "text": (plain, read_text),
    "compact": (lambda node: plain(node, compact=True), read_alone),
    "latex": (latex, lambda source: to_sympy(read_latex(source, NAMES))),
}


def multiplied_out(e):
    """SymPy takes a number into a bracket or not, depending on the order of the factors."""
    return e.replace(lambda part: part.is_Mul, lambda part: sympy.expand_mul(part, deep=False))


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.recursive(LEAVES, larger, max_leaves=6))
def test_a_line_reads_back_as_written_and_as_laid_out(node):
    try:
        meaning = to_sympy(node)
    except InputError:
        assume(False)
    assume(not meaning.has(sympy.zoo, sympy.nan))

    for line in (node, from_sympy(meaning)):
        for write, read in WAYS.values():
            found = read(write(line))
            assert found == meaning or multiplied_out(found) == multiplied_out(meaning), write(line)
