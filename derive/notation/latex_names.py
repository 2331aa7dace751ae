"""How constants and functions are spelled in LaTeX."""

CONSTANTS = {
    "pi": r"\pi",
    "E": r"\mathrm{e}",
    "I": r"\mathrm{i}",
    "oo": r"\infty",
    "EulerGamma": r"\gamma_{\mathrm{E}}",
}
FENCES = {"Abs": (r"\lvert ", r"\rvert "), "floor": (r"\lfloor ", r"\rfloor ")}
FENCES["ceiling"] = (r"\lceil ", r"\rceil ")
# `\log(x)^2` could be the log of a square, so a power of these is bracketed.
ELEMENTARY = {
    **{name: "\\" + name for name in "log exp sin cos tan cot sec csc sinh cosh tanh coth".split()},
    **{f"a{name}": rf"\arc{name}" for name in ("sin", "cos", "tan")},
    "loggamma": r"\mathop{\mathrm{log\,\Gamma}}",
}
NAMED = {"gamma": r"\Gamma", "beta": r"\mathrm{B}", "zeta": r"\zeta", "Max": r"\max"}
NAMED |= {
    "Min": r"\min",
    "lowergamma": r"\gamma",
    "uppergamma": r"\Gamma",
    "det": r"\det",
    "Phi": r"\Phi",
    "phi": r"\phi",
    "Phi_inv": r"\Phi^{-1}",
    **ELEMENTARY,
}
MATRIX_PRODUCTS = {"KroneckerProduct": r" \otimes ", "HadamardProduct": r" \odot "}
