"""The layout of a block: some rows of the data and their weights, which stay in the cache.

A block is a sequence of lines of ROWS doubles: ones, the columns, then the head, error, tail and
low part of each weight. Each weight also has a mark.
"""

from numeric.compiler.ir import LANES, Value

ROWS = 256
# Rows are taken in multiples of this. Those past the end repeat the first, with weights of 0.
STEP = LANES * LANES
# The lines are staggered, so that one row of them all does not fall into one set of the cache.
LINE = ROWS + LANES
PARTS = 4
HEAD, ERROR, TAIL, LOW = range(PARTS)
WANTED, UNWANTED, FAILED = range(3)
# With factors and weights in these ranges no product overflows, and the error bound of a product
# that is not 0 exceeds whatever it loses to underflow.
MAX_FACTOR, MAX_WEIGHT = 2.0**200, 2.0**500


def line(place: Value, number: Value | int) -> Value:
    """The same row, so many lines further on."""
    return place.offset(number * LINE)
