"""The functions that exported NumPy and JAX code calls. `xp` stands for the array module."""

_SHARED = {
    "precisely_where": '''\
def precisely_where(is_lost, precisely, args, broadcasts):
    """The last resort at some elements, and 0 at the others."""
    if not broadcasts:
        return np.float64(precisely(*(np.asarray(x).tolist() for x in args)) if is_lost else 0)
    is_lost, *args = np.broadcast_arrays(is_lost, *args)
    result = np.zeros(is_lost.shape)
    result[is_lost] = [precisely(*point) for point in zip(*(x[is_lost].tolist() for x in args))]
    return result''',
    "accumulated": '''\
def accumulated(terms, first, last, is_product):
    """The sums or products of terms(k), for k from first to last."""

    def step(state):
        k, totals = state
        pairs = zip(totals, terms(xp.minimum(k, xp.maximum(first, last))))
        return k + 1, [xp.where(k <= last, t*x if is_product else t + x, t) for t, x in pairs]

    first = xp.asarray(first, float)
    start = [xp.full(xp.shape(x + first + last), float(is_product)) for x in terms(first)]
    k, totals = repeated(step, (first, start), lambda state: xp.any(state[0] <= last))
    return [xp.where(k > last, total, xp.nan) for total in totals]''',
    "series": '''\
def series(terms, first, last_rise, falls):
    """The sums of terms(k), from the first until eight in a row no longer count."""

    def step(state):
        k, totals, quiet = state
        latest = terms(k)
        totals = [total + x for total, x in zip(totals, latest)]
        is_quiet = k >= last_rise
        for total, x in zip(totals, latest):
            is_quiet = is_quiet & ~(abs(x) > 1e-19*abs(total)) & (falls | (total != 0))
        return k + 1, totals, xp.where(is_quiet, quiet + 1, 0.0)

    def is_running(state):
        return xp.any((state[2] < 8) & (state[0] < first + 100000))

    first = xp.asarray(first, float)
    latest = terms(first)
    zero = xp.zeros(xp.broadcast_shapes(*map(xp.shape, [first, last_rise, *latest])))
    _, totals, quiet = repeated(step, (first, [zero for _ in latest], zero), is_running)
    return [xp.where((quiet >= 8) | (total == 0), total, xp.nan) for total in totals]''',
}

_ASSEMBLED = '''\
def assembled(is_allowed, values, outside, shape=()):
    """The entries of a result as one array, with `outside` where the arguments are not allowed."""
'''
_STACKED = """\
    entries = xp.broadcast_arrays(*(xp.where(is_allowed, x, outside) for x in values))
    return xp.stack(entries).reshape(shape + entries[0].shape)[()]"""

NUMPY = _SHARED | {
    "over_ranges": '''\
def over_ranges(*ranges):
    """Give a function float arrays, and give nan outside the ranges of its arguments.

    A range is (low, high, smallest): sizes between 0 and `smallest` are outside it too.
    """

    def decorator(function):
        @functools.wraps(function)
        @np.errstate(all="ignore")
        def guarded(*args, **named):
            if named or len(args) != len(ranges):
                args = inspect.signature(function).bind(*args, **named).args
            arrays = []
            for x, (low, high, smallest) in zip(args, ranges):
                x = np.asarray(x, float)
                if not 0 < x.size <= BLOCK:
                    return in_blocks(guarded, args)
                least = x.item(x.argmin())
                if not (low <= least and x.item(x.argmax()) <= high) or (
                    smallest and least < smallest and not is_inside(x, low, high, smallest).all()
                ):
                    return where_inside(function, args, ranges)
                arrays.append(x)
            return function(*arrays)

        return guarded

    return decorator''',
    "in_blocks": """\
BLOCK = 16000  # elements, so that temporaries stay in the cache


def in_blocks(function, args):
    args = [np.asarray(x, float) for x in args]
    whole = np.broadcast(*args)
    if not whole.size:
        return np.empty(np.shape(function(*[np.nan]*len(args))) + whole.shape)
    args = [np.broadcast_to(x, whole.shape).reshape(-1) if x.ndim else x for x in args]
    for start in range(0, whole.size, BLOCK):
        part = function(*[x[start:start + BLOCK] if x.ndim else x for x in args])
        if not start:
            result = np.empty((*part.shape[:-1], whole.size))
        result[..., start:start + BLOCK] = part
    return result.reshape(result.shape[:-1] + whole.shape)""",
    "is_inside": """\
def is_inside(x, low, high, smallest):
    return (low <= x) & (x <= high) & ((abs(x) >= smallest) | (x == 0))""",
    "where_inside": '''\
def where_inside(function, args, ranges):
    """A function at the elements that are in range, and nan at the others."""
    args = np.broadcast_arrays(*(np.asarray(x, float) for x in args))
    is_allowed = np.all([is_inside(x, *ends) for x, ends in zip(args, ranges)], axis=0)
    part = function(*(x[is_allowed] for x in args))
    result = np.full(part.shape[:-1] + is_allowed.shape, np.nan)
    result[..., is_allowed] = part
    return result[()]''',
    "all_of": '''\
def all_of(*conditions):
    """Where the conditions all hold. As a rule they hold everywhere, which is quick to see."""
    is_allowed = True
    for x in conditions:
        if x is not True and np.count_nonzero(x) < np.size(x):
            is_allowed = np.logical_and(is_allowed, x)
    return is_allowed''',
    "assembled": _ASSEMBLED
    + """\
    if is_allowed is True and not shape:
        return np.float64(values[0])
"""
    + _STACKED,
    "mended": '''\
def mended(value, is_allowed, error, precisely, args, broadcasts):
    """A value, computed again at high precision where its estimated error is too large."""
    is_kept = (error <= 1e5*np.abs(value)) & np.isfinite(value)
    if np.count_nonzero(is_kept) == np.size(is_kept):
        return value
    is_lost = is_allowed & ~is_kept
    return np.where(is_lost, precisely_where(is_lost, precisely, args, broadcasts), value)''',
    "added": '''\
def added(result, places, terms, rows):
    """An array with the term of each row added at its place."""
    *places, terms = (np.broadcast_to(x, rows) for x in (*places, terms))
    if not any(x.strides[0] for x in places):  # one place for all
        result[tuple(x[:1] for x in places)] += terms.sum()
        return result
    flat = np.ravel_multi_index(places, result.shape, mode="clip")
    return result + np.bincount(flat, terms, result.size).reshape(result.shape)''',
    "repeated": """\
def repeated(step, state, is_running):
    while is_running(state):
        state = step(state)
    return state""",
}

IN_DOUBLE_PRECISION = '''\
def in_double_precision(function):
    """Refuse to run where JAX would round every number to single precision."""

    @functools.wraps(function)
    def checked(*args, **named):
        if not jax.config.jax_enable_x64:
            raise RuntimeError(
                f"{function.__name__} needs double precision. Call "
                'jax.config.update("jax_enable_x64", True) at startup, or set JAX_ENABLE_X64=1.'
            )
        return function(*args, **named)

    return checked'''

JAX = _SHARED | {
    "in_double_precision": IN_DOUBLE_PRECISION,
    "all_of": """\
def all_of(*conditions):
    return functools.reduce(jnp.logical_and, conditions, True)""",
    "assembled": _ASSEMBLED + _STACKED,
    "added": '''\
def added(result, places, terms, rows):
    """An array with the term of each row added at its place."""
    *places, terms = (jnp.broadcast_to(x, (rows,)) for x in (*places, terms))
    return result.at[tuple(places)].add(terms)''',
    "greater": "def greater(x, y):\n    return jnp.where(y < x, x, y)",
    "lesser": "def lesser(x, y):\n    return jnp.where(y < x, y, x)",
    "magnitude": "def magnitude(x):\n    return jnp.where(x < 0, -x, x)",
    "mended": '''\
def mended(value, is_allowed, error, precisely, args, broadcasts):
    """A value, computed again on the host where its estimated error is too large."""

    def on_host(is_lost, *args):
        return precisely_where(np.asarray(is_lost), precisely, [*map(np.asarray, args)], broadcasts)

    is_lost = is_allowed & ~((error <= 1e5*jnp.abs(value)) & jnp.isfinite(value))
    shape = jnp.broadcast_shapes(*map(jnp.shape, [is_lost, *(args if broadcasts else [])]))
    args = [jax.lax.stop_gradient(jnp.asarray(x, float)) for x in args]
    result = jax.ShapeDtypeStruct(shape, jnp.float64)
    exact = jax.pure_callback(on_host, result, is_lost, *args, vmap_method="sequential")
    slope = value - jax.lax.stop_gradient(value)
    return jnp.where(is_lost, exact + jnp.where(jnp.isfinite(slope), slope, 0.0), value)''',
    "repeated": '''\
def repeated(step, state, is_running):
    """A while loop of up to 32,768 steps, in a form that grad can reverse."""

    def times(count, step):
        def if_running(state, _):
            return jax.lax.cond(is_running(state), step, lambda state: state, state), None

        return lambda state: jax.lax.scan(jax.checkpoint(if_running), state, length=count)[0]

    return times(256, times(128, step))(state)''',
}
