"""Each false claim here has a plausible certificate or rule, and fails on one side condition."""

from contextlib import suppress

import pytest

from derive.errors import InputError
from derive.proof.claims.claim import claims_in
from derive.proof.kernel import prover
from derive.proof.reading import read_sides

NATURAL = "n nonnegative integer"


def proves(text, assume):
    sides, facts = read_sides([text], assume)
    (claim,) = claims_in(sides)
    defined = all(prover.is_defined(side, facts) for side in (claim.left, claim.right))
    return defined and prover.is_zero(claim.left - claim.right, facts)


@pytest.mark.parametrize(
    ("claim", "holds_if", "fails_if"),
    [
        # The certificate has a pole at n = 0.
        ("Sum((-1)^k*binomial(n,k),(k,0,n)) = 0", "n positive integer", NATURAL),
        # The leading coefficient of the recurrence vanishes at n = 7.
        ("Sum((-1)^k*binomial(n,k)*binomial(k,7),(k,0,n)) = 0", "n integer, n > 7", NATURAL),
        # The binomial's top is -1 at n = 0, where it is no quotient of factorials.
        ("Sum(binomial(n-1,k),(k,0,n)) = 2^(n-1)", "n positive integer", NATURAL),
        # The range must cover the binomial's support.
        (
            "Sum(binomial(m,k),(k,0,n)) = 2^m",
            "n integer, m integer, 0 <= m <= n",
            "n nonnegative integer, m integer, 0 <= m <= n + 1",
        ),
        # It holds for whole m only.
        (
            "Sum(binomial(n,k)*binomial(k,m),(k,0,n)) = 2^(n-m)*binomial(n,m)",
            f"{NATURAL}, m nonnegative integer",
            f"{NATURAL}, m > 0",
        ),
        # Below an empty range the conventions part.
        ("Sum(k,(k,1,n)) = n*(n+1)/2", "n integer, n >= -1", "n integer, n >= -2"),
        ("Sum(x[i]+1,(i,1,n)) = Sum(x[i],(i,1,n)) + n", NATURAL, "n integer"),
        ("Sum(Abs(k),(k,1,n)) = Sum(k,(k,1,n))", NATURAL, "n integer"),
        ("Product(2,(k,1,n)) = 2^n", NATURAL, "n integer"),
        # The two poles meet at m = 1.
        (
            "Sum(1/(k*(k+m-1)),(k,1,oo))*m = m*harmonic(m-1)/Max(m-1,1)",
            "m integer, m >= 2",
            "m positive integer",
        ),
        # Convergence.
        ("Sum(x^k,(k,0,oo))*(1-x) = 1", "-1 < x < 1", "-1 <= x < 1"),
        ("Sum(x^k/k,(k,1,oo)) = -log(1-x)", "-1 <= x < 1", "-2 <= x < 1"),
        ("Sum(k*r*beta(k,r+1),(k,1,oo))*(r-1) = r", "r > 1", "r > 1/2"),
        ("Sum(1/k^s,(k,1,oo)) = zeta(s)", "s > 1", "0 < s < 1"),
        ("Sum(k^-s-(k+1)^-s,(k,1,oo)) = 1", "s > 0", "s >= 0"),
        ("Sum(x^k/k!^s,(k,1,oo)) = Sum(x^k/k!^s,(k,0,oo)) - 1", "s = 2", "s = -1"),
        # A logarithm or a root of a product splits only over positive factors.
        ("log(Product(x[i],(i,1,n))) = Sum(log(x[i]),(i,1,n))", f"{NATURAL}, x[i] > 0", NATURAL),
        (
            "Product(sqrt(x[i]),(i,1,n)) = sqrt(Product(x[i],(i,1,n)))",
            f"{NATURAL}, x[i] > 0",
            NATURAL,
        ),
    ],
)
def test_a_claim_is_proved_only_under_its_side_condition(claim, holds_if, fails_if):
    assert proves(claim, holds_if)
    assert not proves(claim, fails_if)


def test_linearity_holds_under_either_convention():
    assert proves("Sum(2*x[i]+y[i],(i,1,n)) = 2*Sum(x[j],(j,1,n)) + Sum(y[j],(j,1,n))", "n integer")


def test_a_recurrence_without_its_initial_value_proves_nothing():
    assert not proves("Sum(binomial(n,k)^2,(k,0,n)) = 2*binomial(2*n,n)", NATURAL)
    assert not proves("Sum(binomial(n+k,2*k),(k,0,n)) = fibonacci(2*n+2)", NATURAL)


def test_a_remainder_is_periodic_only_for_a_fixed_modulus():
    assert proves("Sum(Mod(k,2)/2^k,(k,1,oo)) = 2/3", "")
    assert not proves("Sum(Mod(k,2*k)/2^k,(k,1,oo)) = 1", "")


@pytest.mark.parametrize(
    "claim", ["Sum(k,(k,1/2,5/2)) = 9/2", "Sum(2^(-k),(k,oo,0)) = 2", "Sum(1,(k,1,n/2)) = n/2"]
)
def test_limits_that_are_not_integers_prove_nothing(claim):
    with suppress(InputError):
        assert not proves(claim, NATURAL)
