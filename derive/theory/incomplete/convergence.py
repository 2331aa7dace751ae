"""How fast EM converges, and how many observations a wanted precision takes."""

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.notation import to_sympy
from derive.proof import verify
from derive.theory.incomplete.cells import DEFINITION
from derive.theory.incomplete.logarithms import sign_inside
from derive.theory.incomplete.loss import Loss, determinant_of
from derive.theory.incomplete.writer import SectionWriter, combined, line, quoted, values_in_words
from numeric import held

PRECISION = sympy.Rational(1, 1000)  # the standard error in the table of values


def write_rate(w: SectionWriter, loss: Loss, lost: Symbol) -> None:
    """In a large sample the EM map's derivative is the loss, as d E[t | y] = Var[t | y] G."""
    method, size = w.method, len(w.method.parameters)
    if size <= 2 or loss.is_closed:
        w.model.section("Convergence and sample size")
    checks = []
    for each in [method.complete, method.seen, *(group[0] for group in method.classes)]:
        slopes = each.variance * method.jacobian
        checks += [each.verdict, w.differentiates(each.mean, slopes, each.cell.facts)]
    slope = w.define("rho" if size == 1 else "DM", lost)
    stated = slope if w.shows_all else f"{slope} = {lost}"
    w.model.say(
        "The derivative of a conditional mean in the canonical parameter is the conditional "
        f"variance. So in a large sample the EM map has the derivative `{stated}` "
        "at its fixed point."
        + (" Its eigenvalues are the rates, and the largest decides the speed." if size > 1 else "")
    )
    name = "em_rate" if size == 1 else "em_rate_matrix"
    step = lost, "differentiate the E and M steps", combined(checks)
    w.result(name, slope, step, show=w.shows_all)
    if size > 2:
        return
    rate = slope if size == 1 else _write_eigenvalues(w, loss.matrix)
    form = line("-log(10)/log(r)", r=rate)
    digit = w.define("d", form)
    steps = quoted(digit if w.shows_all else line("d = x", d=digit, x=form))
    w.model.say(
        f"The error shrinks by the factor `{rate}` at each step, so a digit takes {steps} steps."
    )
    w.result("iterations_per_digit", digit, (form, "by definition", DEFINITION), show=w.shows_all)


def _write_eigenvalues(w: SectionWriter, loss: ImmutableMatrix) -> Symbol:
    """The roots of the characteristic polynomial of a 2 by 2 matrix. Returns the larger."""
    values = {"trace": loss.trace(), "determinant": determinant_of(loss)}
    trace, determinant = names = [
        w.define(letter, value, f"the {what} of the derivative of the EM map")
        for letter, (what, value) in zip("SD", values.items())
    ]
    w.model.say(f"Write `{trace}` for its trace and `{determinant}` for its determinant.")
    for name, (what, value) in zip(names, values.items()):
        if w.method.is_finite and (steps := w.simplified(ImmutableMatrix([value]))):
            w.result(f"em_rate_{what}", name, *steps)
    rates = []
    for k, sign in enumerate("+-", 1):
        form = line(f"(S {sign} sqrt(S^2 - 4*D))/2", S=trace, D=determinant)
        root = to_sympy(form)
        verdict = verify(root**2 - trace * root + determinant, 0)
        rates.append(w.define(f"rho_{k}", form))
        step = form, "an eigenvalue", verdict
        w.result("em_rate" if k == 1 else "em_rate_2", rates[-1], step, show=w.shows_all or k == 1)
    return rates[0]


def write_sample_size(w: SectionWriter, loss: Loss, fisher: Symbol) -> None:
    """The variance of an estimate is about the inverse information over the sample size."""
    parameters, error = w.method.parameters, w.symbol("s")
    w.restrict(error > 0)
    if len(parameters) == 1:
        forms = {"": line("ceiling(1/(I*s^2))", I=fisher, s=error)}
    elif (
        loss.is_closed and len(parameters) <= 3 and (variances := _write_variances(w, loss, fisher))
    ):
        forms = {f"_{x}": line("ceiling(v/s^2)", v=v, s=error) for x, v in variances.items()}
    else:
        return
    names = [w.define(f"N{suffix}", form) for suffix, form in forms.items()]
    stated = [line("N = x", N=name, x=form) for name, form in zip(names, forms.values())]
    sizes = quoted(*(names if w.shows_all else stated))
    w.model.say(f"A standard error `{error}` for {quoted(*parameters)} takes {sizes} observations.")
    for name, (suffix, form) in zip(names, forms.items()):
        w.result(
            f"sample_size{suffix}", name, (form, "by definition", DEFINITION), show=w.shows_all
        )


def _write_variances(w: SectionWriter, loss: Loss, fisher: Symbol) -> dict[Symbol, Symbol]:
    """Name the diagonal of the inverse information, by Cramer's rule. Nothing if it is singular."""
    determinant, values = determinant_of(loss.fisher), {}
    if sign_inside(determinant, loss.facts) != 1:
        return {}
    for j, x in enumerate(w.method.parameters):
        value = determinant_of(loss.fisher.minor_submatrix(j, j)) / determinant
        values[x] = w.define(f"v_{x}", value), value
    names = {x: name for x, (name, _) in values.items()}
    w.model.say(f"The inverse of `{fisher}` has the diagonal {quoted(*names.values())}.")
    for x, (name, value) in values.items():
        if steps := w.simplified(ImmutableMatrix([value]), loss.facts):
            w.result(f"variance_{x}", name, *steps)
    return names


def write_values(w: SectionWriter, loss: Loss, point: dict[Symbol, Expr]) -> None:
    """A table of the rates and sample sizes at one value of the parameter."""
    method = w.method

    def at(matrix: ImmutableMatrix) -> ImmutableMatrix:
        exact = method.eliminate(matrix).xreplace(point)
        return exact if all(x.is_Rational for x in exact) else exact.evalf(20)

    complete, fisher = at(loss.complete), at(loss.fisher)
    if fisher.free_symbols or fisher.det() == 0:
        return
    lost = sympy.eye(complete.rows) - complete.inv() * fisher
    rates = sorted((float(held.re(x)) for x in _eigenvalues(lost)), reverse=True)
    rows: list[list[object]] = (
        [["information lost", lost[0]]] if len(lost) == 1 and lost[0].is_Rational else []
    )
    rows += [[f"EM rate {k}" if rates[1:] else "EM rate", rate] for k, rate in enumerate(rates, 1)]
    if rates[0] > 1e-15:
        rows.append(["EM steps for each digit", float(-1 / held.log(rates[0], 10))])
    for data, information in (("observations", fisher), ("complete observations", complete)):
        for x, variance in zip(method.parameters, information.inv().diagonal()):
            wanted = f"{data} for an error of {float(PRECISION)} in `{x}`"
            rows.append([wanted, sympy.ceiling(variance / PRECISION**2)])
    where = values_in_words(point)
    w.model.table(f"Values at {where}.", ["quantity", "value"], rows)


def _eigenvalues(matrix: ImmutableMatrix) -> list[Expr]:
    import mpmath

    values = (
        mpmath.eig(mpmath.matrix(matrix.evalf(20).tolist()), right=False)
        if len(matrix) > 1
        else list(matrix)
    )
    return [sympy.sympify(x, strict=True) for x in values]
