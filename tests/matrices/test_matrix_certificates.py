"""The checker of matrix certificates, shown honest and forged ones."""

import random

import pytest
from flint import fmpq
from sympy import symbols

from derive.proof.kernel import theorem
from derive.proof.kernel.matrices import checker
from derive.proof.kernel.matrices.checker import (
    Combination,
    Forged,
    Given,
    Ideal,
    Multiple,
    Traced,
    Transposed,
)
from derive.proof.kernel.matrices.ring import Letter, Ring, identity
from derive.proof.kernel.matrices.shapes import Shape, Shapes
from derive.proof.reading import read_with_matrices

m, n = symbols("m n")
ONE = fmpq(1)
A, B = 0, 2  # each letter is followed by its transpose


@pytest.fixture
def ideal():
    """A B = I, where A is m by n."""
    ring = Ring()
    for shape in (Shape(m, n), Shape(n, m)):
        ring.new_letter(Letter("declared", None, shape))
    found = Ideal(ring)
    found.relations += [ring.word((A, B)) - identity(m), ring.word((A,))]
    return found


def multiple(shape, left=(), right=(), c=ONE, atoms=()):
    return Combination(shape, (Multiple(c, atoms, left, Given(0), right),))


def test_an_honest_certificate_gives_its_polynomial(ideal):
    zero = ideal.zero(multiple(Shape(n, n), (B,), (A,)))

    assert zero.terms == {((), (B, A, B, A)): 1, ((), (B, A)): -1}


@pytest.mark.parametrize(
    "forged",
    [
        Given(2),
        Given(-1),
        Traced(Given(1)),  # of a rectangle
        multiple(Shape(n, n)),  # I of the wrong size
        multiple(Shape(m, m), left=(A,)),
        multiple(Shape(m, m), right=(B,)),
        multiple(Shape(n, m), left=(-2,)),
        multiple(Shape(m, m), c=0.5),
        multiple(Shape(m, m), atoms=(7,)),
        Transposed(identity(m)),  # a polynomial is no premise
    ],
)
def test_a_forged_certificate_is_refused(ideal, forged):
    with pytest.raises(Forged):
        ideal.zero(forged)


def lying_search(ring, relations):
    rng = random.Random(0)

    def suggest(goal, effort):
        def word():
            return tuple(rng.randrange(len(ring.letters)) for _ in range(rng.randrange(2)))

        premise = Given(rng.randrange(len(relations)))
        guess = Multiple(fmpq(rng.choice((1, -1))), (), word(), premise, word())
        return rng.choice([goal, premise, Traced(premise), Combination(goal.shape, (guess,))])

    return suggest


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("B*A = Identity(n)", "A matrix(m, n), B matrix(n, m), A*B = Identity(m)"),
        ("A = B", "A, B matrix(n, n), t*A = t*B"),
        ("(A*B)^-1 = A^-1*B^-1", "A, B matrix(n, n)"),
        ("det(Q) = 1", "Q orthogonal matrix(n, n)"),
        ("det(X.T*X) = det(X*X.T)", "X matrix(n, p)"),
        ("Derivative(Trace(Q.T*Q), Q) = 0", "Q orthogonal matrix(n, n)"),
        ("log(x.T*x) = log(x.T*x)", "x vector(n)"),
        ("x.T*S*x > 0", "x vector(n), S positive definite matrix(n, n)"),
    ],
)
@pytest.mark.parametrize("lies", [False, True])
def test_the_kernel_alone_proves_nothing_false(monkeypatch, claim, assume, lies):
    if lies:
        monkeypatch.setattr(checker.reducer, "search", lying_search)
    (node,), facts = read_with_matrices([claim], assume)

    assert theorem.of_matrices(node, Shapes(facts, node)) is None


def test_the_second_opinion_overrules_a_broken_kernel(monkeypatch):
    from derive import verify

    monkeypatch.setattr(Ring, "flipped", lambda ring, word: tuple(ring.mirror[x] for x in word))
    claim, assume = "(A*B).T = A.T*B.T", "A, B matrix(n, n)"
    (node,), facts = read_with_matrices([claim], assume)

    assert theorem.of_matrices(node, Shapes(facts, node))
    assert verify(claim, assume=assume).status == "refuted"
