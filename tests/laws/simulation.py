"""Judges a claim about laws by simulation, with its own reader and no code from `derive`.

Every value is an array with a row for each batch of draws. The spread between batches gives
the standard error of the difference between the two sides.
"""

import ast
import operator
import re
from functools import reduce
from itertools import pairwise

import numpy as np
from scipy import special, stats

BATCHES, DRAWS, MAX_TERMS, ROUNDING = 16, 3000, 80, 1e-9


class Unsure(Exception):
    """Simulation cannot settle this."""


class NotAllowed(Exception):
    """A parameter is outside its family's range."""


def positive(x):
    if not np.all(x > 0):
        raise NotAllowed
    return x


def whole(x):
    if not np.all(np.isclose(x, np.rint(x)) & (x >= 0)):
        raise NotAllowed
    return np.rint(x).astype(int)


def normal(mean, variance=None, sd=None, precision=None):
    if sd is None:
        sd = np.sqrt(1 / precision if variance is None else variance)
    return stats.norm, mean, positive(sd)


def gamma(shape, rate=None, scale=None):
    return stats.gamma, shape, 0, positive(scale if rate is None else 1 / positive(rate))


def negative_binomial(size, prob=None, mean=None):
    return stats.nbinom, size, prob if mean is None else size / (size + positive(mean))


def located(family):
    return lambda location, scale: (family, location, positive(scale))


def shaped(family):
    return lambda shape, scale: (family, shape, 0, positive(scale))


FAMILIES = {  # Each gives a family of scipy.stats and its arguments.
    "Bernoulli": lambda p: (stats.bernoulli, p),
    "Binomial": lambda n, p: (stats.binom, whole(n), p),
    "Poisson": lambda m: (stats.poisson, m),
    "Geometric": lambda p, start: (stats.nbinom, 1, p, whole(start)),
    "NegativeBinomial": negative_binomial,
    "Hypergeometric": lambda population, marked, draws: (
        stats.hypergeom, whole(population), whole(marked), whole(draws)),
    "DiscreteUniform": lambda a, b: (stats.randint, whole(a + 99) - 99, whole(b + 99) - 98),
    "BetaBinomial": lambda n, a, b: (stats.betabinom, whole(n), a, b),
    "Uniform": lambda a, b: (stats.uniform, a, positive(b - a)),
    "Beta": lambda a, b: (stats.beta, a, b),
    "Normal": normal,
    "Gamma": gamma,
    "Exponential": lambda **spread: gamma(1, **spread),
    "StudentT": lambda nu: (stats.t, nu),
    "ChiSquared": lambda k: (stats.chi2, k),
    "FRatio": lambda a, b: (stats.f, a, b),
    "LogNormal": lambda meanlog, sdlog: (stats.lognorm, sdlog, 0, np.exp(meanlog)),
    "Rayleigh": lambda scale: (stats.rayleigh, 0, positive(scale)),
    "InverseGaussian": lambda mean, shape: (stats.invgauss, mean / positive(shape), 0, shape),
    "Cauchy": located(stats.cauchy), "Laplace": located(stats.laplace),
    "Logistic": located(stats.logistic), "Gumbel": located(stats.gumbel_r),
    "Weibull": shaped(stats.weibull_min), "Pareto": shaped(stats.pareto),
    "InverseGamma": shaped(stats.invgamma),
}  # fmt: skip
FUNCTIONS = {
    **{name: getattr(np, name) for name in "exp log sqrt sin cos tan floor".split()},
    **{name: getattr(special, name) for name in "gamma beta erfc loggamma polygamma".split()},
    "Abs": np.abs, "Phi": special.ndtr, "phi": stats.norm.pdf, "binomial": special.binom,
    "factorial": lambda n: special.gamma(n + 1),
    "harmonic": lambda n: special.digamma(n + 1) + np.euler_gamma,
    "Ne": np.not_equal, "Max": np.maximum, "Min": np.minimum,
    "Piecewise": lambda *pieces: np.select([x[1] for x in pieces], [x[0] for x in pieces], np.nan),
}  # fmt: skip
FOLDS = {
    "Sum": (np.add, 0.0), "Product": (np.multiply, 1.0), "All": (np.logical_and, True),
    "Max": (np.maximum, -np.inf), "Min": (np.minimum, np.inf),
}  # fmt: skip
OPERATORS = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt,
    ast.GtE: operator.ge, ast.NotEq: operator.ne, ast.Eq: lambda a, b: abs(a - b) < ROUNDING,
}  # fmt: skip
CONSTANTS = {"pi": np.pi, "E": np.e, "EulerGamma": np.euler_gamma}
STATISTICS = {"E", "Pr", "Var", "SD", "Cov", "Corr", "Density", "Quantile", "Entropy", "KL"}


def read(text):
    """A Python tree. `Z | A ~ Law` becomes `(Z, GIVEN, A, Law)`, and `E[X]` becomes `E(X)`."""
    for old, new in ("^", "**"), (" = ", " == "), ("|", ", GIVEN,"), ("~", ","):
        text = text.replace(old, new)
    return Calls().visit(ast.parse(text.strip(), mode="eval").body)


class Calls(ast.NodeTransformer):
    def visit_Subscript(self, node):
        self.generic_visit(node)
        if node.value.id not in STATISTICS:
            return node
        return ast.Call(node.value, getattr(node.slice, "elts", [node.slice]), [])


def split_given(nodes):
    """The arguments, and the condition among them or None."""
    if len(nodes) > 2 and getattr(nodes[1], "id", "") == "GIVEN":
        return [nodes[0], *nodes[3:]], nodes[2]
    return nodes, None


def read_assumptions(text):
    """The law of each variable, the conditions, and the names that are declared integers."""
    laws, conditions, integers, waiting = {}, [], set(), []
    parts = []
    for piece in text.split(", "):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            piece = f"{parts.pop()}, {piece}"
        parts.append(piece)
    for part in parts:
        if "~" in part:
            names, law = part.split("~")
            names, waiting = waiting + re.findall(r"[A-Z]", names), []
            laws |= dict.fromkeys(names, (read(law), names))
        elif re.fullmatch(r"[A-Z]", part):
            waiting.append(part)
        elif match := re.fullmatch(r"(.+?) (positive |nonnegative )?integer", part):
            integers.add(match[1].removesuffix("[i]"))
            if match[2]:
                conditions.append(f"{match[1]} >= {int(match[2] == 'positive ')}")
        elif not part.endswith(" real"):
            conditions.append(part)
    return laws, conditions, integers


def is_discrete(z):
    return np.mean(z == np.roll(z, 1, axis=-1)) > 0.004


class Draws:
    """Weighted draws of the variables, each made when first used, at one parameter point."""

    def __init__(self, laws, point, rng, size=DRAWS):
        self.laws, self.point, self.rng, self.shape = laws, point, rng, (BATCHES, size)
        self.drawn, self.weight, self.given = {}, np.ones(self.shape), {}
        self.bias = 0.0  # The relative error that smoothing may add.

    def value(self, node, at):
        """`at` holds the values of the indices that are bound."""
        match node:
            case ast.Constant(x):
                return x if x is True else np.float64(x)
            case ast.Name(name) if name in at:
                return np.float64(at[name])
            case ast.Name(name):
                return self.entry(name, None)
            case ast.Subscript(ast.Name(name), index):
                return self.entry(name, int(self.value(index, at)))
            case ast.UnaryOp(ast.USub(), x):
                return -self.value(x, at)
            case ast.BinOp(a, op, b):
                return OPERATORS[type(op)](self.value(a, at), self.value(b, at))
            case ast.BoolOp(ast.And(), parts):
                return reduce(np.logical_and, [self.value(x, at) for x in parts])
            case ast.Compare(first, ops, rest):
                pairs = pairwise(self.value(x, at) for x in [first, *rest])
                return reduce(np.logical_and, [OPERATORS[type(o)](*x) for o, x in zip(ops, pairs)])
            case ast.Tuple(parts) | ast.List(parts):
                return [self.value(x, at) for x in parts]
            case ast.Call(ast.Name(name), args) if name in STATISTICS:
                args, condition = split_given(args)
                draws = self.conditioned(condition)
                result = draws.statistic(name, args, at)
                self.bias = max(self.bias, draws.bias)
                return result
            case ast.Call(ast.Name("OrderStatistic"), [k, term, limits]):
                terms = [x for x, _ in self.terms(term, limits, at)]
                rank = int(self.value(k, at))
                if not 1 <= rank <= len(terms):
                    return np.nan
                return np.sort(terms, axis=0)[rank - 1]
            case ast.Call(ast.Name(name), [term, ast.Tuple() as limits]) if name in FOLDS:
                fold, unit = FOLDS[name]
                terms = (np.where(used, x, unit) for x, used in self.terms(term, limits, at))
                return reduce(fold, terms, np.array(unit)[()])
            case ast.Call(ast.Name(name), args) if name in FUNCTIONS:
                return FUNCTIONS[name](*[self.value(x, at) for x in args])
        raise Unsure(f"cannot read {ast.unparse(node)}")

    def terms(self, term, limits, at):
        """Each term, and the draws in which a random range includes it."""
        index, low, high = limits.elts
        low, high = self.value(low, at), self.value(high, at)
        if np.max(high) > MAX_TERMS or np.min(high) < low - 1 or np.any(high % 1):
            raise Unsure("a long, reversed or fractional range")
        for i in range(int(low), int(np.max(high)) + 1):
            yield self.value(term, at | {index.id: i}), i <= high

    def entry(self, name, index):
        if name not in self.laws:
            return CONSTANTS.get(name) or np.float64(self.point(name, index))
        if (name, index) not in self.drawn:
            law, names = self.laws[name]
            if law.func.id in ("Multinomial", "Dirichlet"):
                self.drawn |= {(x, None): z for x, z in zip(names, self.jointly(law))}
            else:
                family, *args = self.law(law, {"i": index})
                z = family.rvs(*args, size=self.shape, random_state=self.rng)
                self.drawn[name, index] = z.astype(float)
        return self.drawn[name, index]

    def law(self, node, at):
        named = {x.arg: self.value(x.value, at) for x in node.keywords}
        family, *args = FAMILIES[node.func.id](*[self.value(x, at) for x in node.args], **named)
        if np.any(np.isnan(family.support(*args))) or not all(np.isfinite(x).all() for x in args):
            raise NotAllowed
        return family, *args

    def jointly(self, law):
        *count, shares = [self.value(x, {}) for x in law.args]
        if not count:
            parts = np.array([self.rng.gamma(positive(a), size=self.shape) for a in shares])
            return parts / parts.sum(axis=0)
        shares = np.stack([np.broadcast_to(p, self.shape) for p in shares], axis=-1)
        if shares.min() < 0 or not np.allclose(shares.sum(axis=-1), 1):
            raise NotAllowed
        return np.moveaxis(self.rng.multinomial(whole(count[0]), shares), -1, 0).astype(float)

    def log_density(self, name, index, z):
        family, *args = self.law(self.laws[name][0], {"i": index})
        return (getattr(family, "logpmf", None) or family.logpdf)(z, *args)

    def conditioned(self, condition):
        """An observed variable is fixed and weighted by its density; other events reject draws."""
        if condition is None:
            return self
        if condition not in self.given:
            draws = self.given[condition] = Draws(self.laws, self.point, self.rng, self.shape[1])
            events = [x for x in draws.events(condition, {}) if not draws.observe(*x)]
            for (name, index), z in list(draws.drawn.items()):
                draws.weight *= np.exp(draws.log_density(name, index, z))
            for event in events:
                draws.weight *= draws.selected(*event)
            total = draws.weight.sum()
            if not total**2 / (draws.weight**2).sum() > 500:
                raise Unsure("a rare condition")
        return self.given[condition]

    def events(self, node, at):
        match node:
            case ast.BoolOp(ast.And(), parts):
                return [x for part in parts for x in self.events(part, at)]
            case ast.Call(ast.Name("All"), [event, ast.Tuple([index, low, high])]):
                span = range(int(self.value(low, at)), int(self.value(high, at)) + 1)
                return [(event, at | {index.id: i}) for i in span]
            case ast.Compare():
                return [(node, at)]
        raise Unsure("conditioning on a variable")

    def observe(self, event, at):
        left = event.left
        name = getattr(getattr(left, "value", left), "id", None)
        if not isinstance(event.ops[0], ast.Eq) or name not in self.laws:
            return False
        index = int(self.value(left.slice, at)) if isinstance(left, ast.Subscript) else None
        if self.laws[name][0].func.id not in FAMILIES or (name, index) in self.drawn:
            return False
        self.drawn[name, index] = np.full(self.shape, self.value(event.comparators[0], at))
        return True

    def selected(self, event, at):
        if isinstance(event.ops[0], ast.Eq):
            gap = self.value(event.left, at) - self.value(event.comparators[0], at)
            if np.ndim(gap) and not is_discrete(gap):
                self.bias = 0.05
                return abs(gap) < np.quantile(abs(gap), 0.02)
        return self.value(event, at)

    def mean(self, z):
        """Not a number if the tail is so heavy that the mean diverges, by Hill's estimator."""
        z = np.where(self.weight > 0, z * self.weight, 0)
        if not np.isfinite(z).all():
            return np.full((BATCHES, 1), np.nan)
        top = np.partition(abs(z).ravel(), -150)[-150:]
        heaviness = np.mean(np.log(top / top.min())) if top.min() > 0 else 0
        if heaviness > 1.25:
            return np.full((BATCHES, 1), np.nan)
        if heaviness > 0.55:
            raise Unsure("a heavy tail")
        return z.sum(axis=1, keepdims=True) / self.weight.sum(axis=1, keepdims=True)

    def chance(self, event):
        """Half a draw's weight is added as noise, so that a chance of 0 or 1 has an error too."""
        total = self.weight.sum(axis=1, keepdims=True)
        noise = (-1) ** np.arange(BATCHES)[:, None] * (self.weight**2).sum(axis=1).mean() / 2
        return (self.weight * event).sum(axis=1, keepdims=True) / total + noise / total.mean() ** 2

    def covariance(self, x, y):
        size = self.shape[1]
        return self.mean((x - self.mean(x)) * (y - self.mean(y))) * size / (size - 1)

    def statistic(self, name, args, at):
        if name in ("Entropy", "KL"):
            return self.information(args)
        x, y = (self.value(arg, at) for arg in (args[0], args[-1]))
        x = np.broadcast_to(x, self.shape)
        if name == "Pr":
            return self.chance(x)
        if name == "Density":
            return self.density(x, y)
        if name == "Quantile":
            return np.quantile(x, y, axis=1, keepdims=True) if 0 < y < 1 else np.nan
        if name == "E":
            return self.mean(x)
        if name == "Corr":
            return self.covariance(x, y) / np.sqrt(self.covariance(x, x) * self.covariance(y, y))
        return np.sqrt(self.covariance(x, y)) if name == "SD" else self.covariance(x, y)

    def density(self, z, at):
        if is_discrete(z):
            return self.chance(abs(z - at) < ROUNDING)
        width = min(np.quantile(abs(z - at), 0.03), 0.05, abs(at) / 5 or 1)
        below, above = (self.chance((z > a) & (z <= a + width)) for a in (at - width, at))
        if abs(np.mean(below - above)) > 0.3 * np.mean(below + above) + 1e-4:
            raise Unsure("a density near a jump")
        self.bias = max(self.bias, 0.02)
        return (below + above) / (2 * width)

    def information(self, args):
        names = [getattr(x, "id", None) for x in args]
        if not all(x in self.laws for x in names):
            raise Unsure("the entropy of a function")
        if any(np.ndim(a) for x in names for a in self.law(self.laws[x][0], {})[1:]):
            raise Unsure("the entropy of a mixture")
        logs = [self.log_density(x, None, self.entry(names[0], None)) for x in names]
        if np.isinf(logs[0]).any():
            raise Unsure("a draw was rounded to the edge of the support")
        if np.isinf(logs[-1]).any():
            return np.inf
        return self.mean(logs[0] - logs[1] if len(logs) == 2 else -logs[0])

    def comparisons(self, claim):
        """Triples of a left side, a relation and a right side. A law is compared by its cdf."""
        if isinstance(claim, ast.Compare):
            sides = [self.value(x, {}) for x in (claim.left, *claim.comparators)]
            return [(a, type(op), b) for op, (a, b) in zip(claim.ops, pairwise(sides))]
        (quantity, law), condition = split_given(claim.elts)
        draws = self.conditioned(condition)
        z, self.bias = draws.value(quantity, {}), draws.bias
        try:
            family, *args = draws.law(law, {})
        except NotAllowed:
            return [(np.nan, ast.Eq, np.nan)]
        points = family.ppf([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99], *args)
        steps = points
        if hasattr(family, "pmf"):
            points = np.unique([points - 0.01, points + 0.01])
            steps = np.floor(points)  # scipy's hypergeometric cdf takes only integers
        return [(draws.chance(z <= t), ast.Eq, p) for t, p in zip(points, family.cdf(steps, *args))]

    def holds(self, claim):
        """False if the claim fails by more than 7 standard errors, and otherwise True."""
        return all(self.agrees(*x) for x in self.comparisons(claim))

    def agrees(self, left, relation, right):
        gaps = np.asarray(left - right)
        if gaps.size > BATCHES:
            raise Unsure("a side is random")
        if np.isnan(gaps).any():
            return False
        if not gaps.any():
            return relation not in (ast.Lt, ast.Gt)
        gap, slack = gaps.mean(), 0
        if np.isfinite(gap):
            size = np.mean(abs(right))
            slack = 7 * gaps.std() / np.sqrt(BATCHES - 1) + self.bias * size + ROUNDING * (1 + size)
        above = gap <= slack or relation in (ast.Gt, ast.GtE)
        return above and (gap >= -slack or relation in (ast.Lt, ast.LtE))
