import json
from pathlib import Path

import pytest

CASES = Path(__file__).with_name("manuscripts.jsonl").read_text().splitlines()


@pytest.mark.parametrize("case", [*map(json.loads, CASES)], ids=lambda case: case["id"])
def test_strict_checking_refutes_the_false_steps_and_no_others(statuses, case):
    found = statuses(case["latex"], assume=case["assume"], strict=True)

    steps = range(1, case["steps"] + 1)
    assert found == ["refuted" if i in case["wrong_steps"] else "proved" for i in steps]


NO_IDENTITIES = [
    r"$2a + 4b = 1$ and $z^2 - 8y^2 = 1$",
    r"\[ 2r(r-1) = (r+b)(r+b-1) \]",
    r"\[ x^2 - 3x + 2 = (x-1)(x-2) = 0 \]",
    r"\[ 3x + 2 = 5x + 2 \] \[ x^2 + 3x = x - 1 \] \[ p(1-p) = p^2 \]",
    r"$x + y = 3$, $x + 2y = 3$ and $x + 3y = 3$",
    r"Solve \[ 3(x+1) = 2x + 3 \]",
    r"\[ \frac{a+b}{2} = \sqrt{ab} \] \[ (x-\mu)^2 = (x+\mu)^2 \]",
    r"It is not true that \[ (a+b)^2 = a^2 + b^2 \]",
    r"\[ f(x) = x^2 + 1 \] \[ f(x) = x^2 - 1 \] \[ f(x) = 1 - x^2 \]",
    r"\[ s^2 = \frac1n \sum_{i=1}^n x_i^2 \] \[ s^2 = \frac1{n-1} \sum_{i=1}^n x_i^2 \]",
    r"\[ x = \frac{-b + \sqrt{b^2-4ac}}{2a} \] \[ x = \frac{-b - \sqrt{b^2-4ac}}{2a} \]",
    r"\[ \operatorname{Var}(X+Y) = \operatorname{Var}(X) + \operatorname{Var}(Y) \]",
    r"\[ E[XY] = E[X] E[Y] \] \[ E[X^2] - E[X]^2 = E[X] (1 - E[X]) \]",
    r"\[ \Phi(-z) = 1 - \Phi(z) \] \[ \int x f(-x) \, dx = \int x f(x) \, dx \]",
    r"\[ \sigma_1^2 + \sigma_2^2 = 2\sigma_1^2 \] \[ n = n + 1 \] \[ 0 = 1 \]",
    r"\[ \frac{d}{dp} \left[ y \log p + (n-y) \log(1-p) \right] = 0 \]",
    r"\[ \int_0^1 c x^2 \, dx = 1 \] \[ \sum_{i=1}^n p_i = 1 \]",
    r"\[ \int_0^m \lambda e^{-\lambda x} dx = \int_m^\infty \lambda e^{-\lambda x} dx \]",
    r"$\log 100 = 2$, $\log 2 = 1$, $e^{i\pi} = -1$, $1/2 = 0,5$, $10 \cdot 100 = 1,000$",
    r"\[ 3 + 4 = 0 \pmod 7 \] \[ 3 + 4 = 2 \quad (\text{mod } 5) \]",
    r"\[ 3 \cdot 100 = 3 \text{ hundred} \] \[ 1/4 = 25\% \] \[ 2/3 = 0.66\ldots \]",
    r"With $0 < \pi < 1$ we find $\pi(1-\pi) = 0.21$ and $2\pi = 1$.",
    r"\[ (n+1)^2 = n^2 + 3n + 1 \quad \text{if $n$ is zero} \]",
    r"Let $x \in \{0, 1\}$. \[ L = p^x (1-p)^{1-x} = xp + (1-x)(1-p) \]",
    r"\[ \sqrt{(\mu - c)^2} = \mu - c \] \[ 1000/3 = 333 \] \[ \sqrt2 \approx 1.5 \]",
    r"\[ \frac{d}{dx} (xy) = y + x \frac{dy}{dx} \] \[ 1.96 \times 0.153 = 0.299 \]",
    r"\[ (AB)^\top = B^\top A^\top \] \[ |2A| = 2^n |A| \] \[ (A+B)^2 = A^2 + AB + BA + B^2 \]",
    r"\[ \sum_{k=1}^\infty \frac{1}{k^s} = 1 + \sum_{k=2}^\infty k^{-s} = \zeta(s) \]",
    r"\[ \arctan x + \arctan \frac1x = -\frac\pi2 \]",
    r"\[ (I - P)^2 = I - 2P + P^2 = I - P \]",
    r"\[ E[W] = -1 \cdot \Pr(W = -1) + 1 \cdot \Pr(W = 1) = 0 \]",
    r"\[ S = \sum_{k=0}^n c f(k) g(k) = c \sum_{k=1}^n f(k) g(k) \]",
    r"\[ T = \sum_{i=1}^n (y_i - \hat y_i + \hat y_i)^2 = \sum_{i=1}^n ((y_i - \hat y_i)^2"
    r" + \hat y_i^2) \]",
    r"\[ H_0: \mu_1 = \mu_2 = 0, \quad i = 1, \dots, n \]",
    r"\[ Y_i = D_i Y_i(1) + (1-D_i) Y_i(0) \]",
]


@pytest.mark.parametrize("text", NO_IDENTITIES)
def test_what_is_no_identity_is_never_called_false(statuses, text):
    found = statuses(text)

    assert found
    assert "refuted" not in found


def test_pi_is_a_function_throughout_a_step_that_calls_it(statuses):
    text = r"Let $\pi(x) = 2^x$. \[ r = \frac{\pi(x+1)}{\pi(x)} = \frac{2^{x+1}}{2^x} \]"

    assert {"refuted", "doubtful"}.isdisjoint(statuses(text))


# Each holds with the first of its two alternatives, and is a slip with the second.
SLIPS = [
    (r"\[ (x+1)^2 = x^2 + 2x + # \]", "1", "2"),
    (r"\[ (a+b)^2 = a^2 # + b^2 \]", "+ 2ab", ""),
    (r"\[ \sum_{k=1}^n k = # \]", r"\frac{n(n+1)}{2}", "n^2"),
    (r"\[ \int_0^\infty x \lambda e^{-\lambda x} dx = \frac{#}{\lambda} \]", "1", "2"),
    (r"\[ \int x e^{-x} dx = -(x # 1) e^{-x} \]", "+", "-"),
    (r"\[ \log\frac{1}{\sqrt{2\pi}\sigma} = -\frac12\log(2\pi) # \log\sigma \]", "-", "+"),
    (r"\[ \sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 # n \bar{x}^2 \]", "-", "+"),
    (r"\[ \sum (x_i - \bar x)^2 = \sum x_i^2 - n \bar{x}^# \]", "2", "3"),
    (r"\[ \sum_{i=1}^n (x_i + c) = \sum_{i=1}^n x_i + # c \]", "n", ""),
    (r"\[ \operatorname{Var}(aX + b) = a^# \operatorname{Var}(X) \]", "2", "3"),
    (r"\[ \operatorname{Var}(X) = E[X^2] # E[X]^2 \]", "-", "+"),
    (r"\[ Var(X - Y) = Var(X) + Var(Y) # 2 Cov(X, Y) \]", "-", "+"),
    (r"\[ E[(X-\mu)^2] = E[X^2] - #\mu E[X] + \mu^2 \]", "2", "3"),
    (r"$2^{10} = #$", "1024", "1042"),
    (r"\[ \frac{\partial^2}{\partial (\sigma^2)^2} \log \sigma^2 = -\sigma^{-#} \]", "4", "2"),
    (r"\[ \sum_{i=1}^n (X_i - \bar X_n) X_i = \sum_{i=1}^n X_i^2 # n \bar X_n^2 \]", "-", "+"),
    (r"$2^{30} = #$", "1073741824", "1073741825"),
    (r"$2^{10} # 1000$", ">", "<"),
]


@pytest.mark.parametrize(("text", "right", "wrong"), SLIPS)
def test_a_slip_turns_a_proved_step_into_a_refuted_one(statuses, text, right, wrong):
    assert statuses(text.replace("#", right))[-1] == "proved"
    assert statuses(text.replace("#", wrong))[-1] == "refuted"


# Each of these fails only by another line, a function that is not given, or a last digit.
DOUBTS = [
    (r"\[ \sum_x p(x) (x - m) = \sum_x x p(x) # m \sum_x p(x) \]", "-", "+"),
    (r"\[ \log\frac{p(y|m)}{p(y)} = \log p(y|m) # \log p(y) \]", "-", "+"),
    (r"Let $q = 1 - p$. Then \[ np - np^2 = # \]", "npq", "np^2q"),
    (r"\[ f(x) = x e^{-x} \] \[ f'(x) = (1 # x) e^{-x} \]", "-", "+"),
    (r"$L = y \log p - np$ \[ \frac{\partial L}{\partial p} = \frac{y # np}{p} \]", "-", "+"),
    (r"$\sqrt2 = #$", "1.4142136", "1.4142135"),
    (r"$2/3 = #$", "0.667", "0.666"),
    (r"$0.69^6 = #$", "0.11", "0.12"),
    (r"$e^{-7} = # \times 10^{-4}$", "9.1", "9.2"),
    (r"\[ P(A \cup B) = P(A) + P(B) # P(A \cap B) \]", "-", "+"),
    (r"\[ p(x|y) = \frac{p(x,y)}{p(y)} = \frac{p(y|x) #}{\sum_z p(y|z) p(z)} \]", "p(x)", ""),
    (r"\[ p(w|y) \propto w^y w^{a} \propto 3 w^{y # a} \]", "+", "-"),
    (r"\[ e^x \approx 1 + x + \frac{x^2}{#} \]", "2", "3"),
    (r"\[ \frac{d}{dy} e^{-y/b} = -\frac1b e^{-#/b} \]", "y", "x"),
    (r"\[ (x+1)^2 \overset{(4)}{=} x^2 + 2x + # \]", "1", "2"),
    (r"\[ (x+1)^2 = x^2 + 2x + # \quad \text{by (4)} \]", "1", "2"),
    (r"For the normal law, \[ 1 - \Phi(1.645) = # \]", "0.05", "0.10"),
]


@pytest.mark.parametrize(("text", "right", "wrong"), DOUBTS)
def test_a_slip_that_is_not_false_on_its_face_is_doubtful(statuses, text, right, wrong):
    assert statuses(text.replace("#", right))[-1] == "proved"
    assert statuses(text.replace("#", wrong))[-1] == "doubtful"


def test_a_refutation_gives_the_line_a_counterexample_and_the_repair(checked):
    *_, step = checked("Text.\n\\begin{align}\ny &= (x+1)^2 \\\\\n &= x^2 + 3x + 1\n\\end{align}")
    x = int(step.counterexample["x"])

    assert (step.line, step.read_as) == (4, "(x + 1)^2 = x^2 + 3*x + 1")
    assert (x + 1) ** 2 != x**2 + 3 * x + 1
    assert "2*x in place of 3*x" in step.reason


def test_an_unstated_range_is_reported_but_not_supplied_when_strict(checked):
    text = r"\[ \sqrt{\mu^4 \sigma^2} = \mu^2 \sigma \]"

    assert [(s.status, s.conditions) for s in checked(text)] == [("proved", ["sigma > 0"])]
    assert checked(text, strict=True)[0].status == "refuted"
    assert checked(text, strict=True, assume="sigma > 0")[0].status == "proved"


def test_a_proof_names_the_definition_that_it_uses(checked):
    *_, step = checked("$q = 1 - p$\n\n$p - p^2 = pq$")

    assert step.conditions == ["q from line 1"]


def test_a_definition_may_follow_the_step_that_uses_it(statuses):
    assert statuses(r"\[ p - p^2 = pq \] where $q = 1 - p$.") == ["proved", "skipped"]


def test_a_definition_of_data_varies_with_its_index(statuses):
    text = r"$y_i = \mu + e_i$ \[ \sum_{i=1}^n (y_i - \bar y)^2 = 2 - 2 \]"

    assert statuses(text) == ["skipped", "skipped"]


def test_independence_is_not_taken_for_granted(statuses):
    assert statuses(r"\[ E[XY] = E[X] E[Y] \]") == ["skipped"]
    assert statuses(r"\[ E[XY] = E[X] E[Y] \]", strict=True) == ["refuted"]


@pytest.mark.parametrize("strict", [False, True])
def test_a_step_with_two_readings_is_refuted_only_under_both(checked, strict):
    text = r"$1/2a + 1/2a = \frac1a$, $1/2a + 1/2a = a$, $1/2a + 1/2a = \frac2a$"
    one, other, neither = checked(text, strict=strict)

    assert (one.status, one.read_as) == ("proved", "1/(2*a) + 1/(2*a) = 1/a")
    assert (other.status, other.read_as) == ("proved", "1/2*a + 1/2*a = a")
    assert neither.status == "refuted"


def test_unknown_notation_is_skipped_with_the_reason(checked):
    (step,) = checked(r"\[ a \oplus b = b \]", strict=True)

    assert step.status == "skipped"
    assert r"\oplus" in step.reason


def test_a_rounded_number_may_round_an_earlier_side(statuses):
    assert statuses(r"\[ \sqrt2 + \sqrt3 = 1.41 + 1.73 = 3.15 \]") == ["tested", "proved"]


def test_the_tank_model_refutes_the_estimator_printed_as_the_mean(statuses):
    text = r"$E[M] = N(1 + 1/k) - 1$; $E[M] = \frac{k(N+1)}{k+1}$; $E[M] = 50$; $E[M] = m$"

    assert statuses(text, model="german-tank") == ["refuted", "proved", "skipped", "skipped"]
    assert "refuted" not in statuses(text)


def test_the_dice_model_gives_named_quantities_their_meaning(statuses):
    loss = r"$1 - I_{rel} = \frac b4 \{\frac1{2a+b} + \frac1{a+b}"
    loss += r" + \frac#{2a+3b} + \frac{4a}{a^2+2b^2}\}$"
    text = " ".join(loss.replace("#", coefficient) for coefficient in "32") + " "
    text += r"$\Pr(x = \frac12 | y = 3) = 2ab/2ab = 1$"

    assert statuses(text, model="shaved-dice") == ["proved", "refuted", "proved", "proved"]


def test_an_identity_is_proved_wherever_both_sides_are_defined(checked):
    (step,) = checked(r"\[ \zeta(s) (x+1)^2 = \zeta(s) (x^2 + 2x + 1) \]")

    assert (step.status, step.conditions) == ("proved", ["both sides are defined"])


@pytest.mark.parametrize(
    ("part", "exists"),
    [
        (r"\sum_{k=1}^\infty k", False),
        (r"\sum_{k=1}^\infty \frac1k", False),
        (r"\sum_{k=1}^\infty 2^{-k}", True),
        (r"\int_0^\infty t \, dt", False),
        (r"\int_0^1 \frac1t \, dt", False),
        (r"\int_0^\infty e^{-t} \, dt", True),
    ],
)
def test_a_part_that_cancels_must_not_diverge(statuses, part, exists):
    text = rf"\[ \left({part}\right) - \left({part}\right) + (x+1)^2 = x^2 + 2x + 1 \]"

    assert (statuses(text) == ["proved"]) == exists
