"""How Python, C and R spell things."""

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

WIDTH = 92
CHOICE, LOGIC, ORDER, SUM, PRODUCT, POWER, ATOM = range(7)  # how tightly some text holds together

_FUNCTIONS = """sqrt exp expm1 log log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh
    atanh erf erfc gamma lgamma floor abs pow min max hypot isnan isfinite""".split()


@dataclass(frozen=True)
class Language:
    """Templates for expressions and statements. A statement's template may be empty."""

    dialect: str
    functions: Mapping[str, str]
    reserved: frozenset[str]
    comment: Callable[[list[str]], list[str]]
    preamble: str
    number: Callable[[int], str]
    constants: Mapping[str, str]
    logic: Mapping[str, str]
    power: str
    choice: str
    define: str
    define_helper: str
    convert: tuple[str, str, str]  # a number, a vector and a table, as given
    lengths: tuple[str, str]  # along each axis
    cell: str  # of a table: its name, the row, the column and the count of columns
    filled: tuple[str, str]  # a vector and a square matrix: the name, the size and each entry
    whole: str  # a number as an index
    rows: str  # a loop down some data
    attempt: tuple[str, str]  # around code that may fail
    declare: str
    let: str
    assign: str
    accumulate: str
    when: str
    otherwise: str
    loop: str
    end: str
    leave: str
    give: str
    refuse: str
    first_index: int = 0
    is_flat: bool = False  # whether a table is one run of numbers
    length_as_number: str = "{}"
    column: str = ""  # of a table, if the language has operations on arrays
    logic_binds: int = ORDER
    is_vectorised: bool = False
    is_differentiated: bool = False
    module: str = ""  # of array functions
    decorator: str = ""  # of a public function
    imports: Mapping[str, str] = field(default_factory=dict)  # by the text that needs each
    refusal: str = "raises an error"
    runtime: Mapping[str, str] = field(default_factory=dict)  # functions that templates call
    called: frozenset[str] = frozenset()  # names that an argument may take, but a function may not
    rough: frozenset[str] = frozenset()  # functions that are good to 1e-12 only
    indent: str = "    "
    gap: int = 1
    comment_is_inside: bool = False

    def remark(self, paragraphs: Iterable[str]) -> list[str]:
        """Any text as a comment, in which it stays text."""
        lines: list[str] = []
        for paragraph in paragraphs:
            text = "".join(c if c.isprintable() else " " for c in paragraph)
            hang = " " * (len(text) - len(text.lstrip()) + 4)
            hang = hang if text.startswith(" ") else ""
            lines += textwrap.wrap(
                text, WIDTH - 8, subsequent_indent=hang, break_on_hyphens=False
            ) or [""]
        return [line.rstrip() for line in self.comment(lines)]


class Names:
    """Gives each wanted name an identifier that is valid, free and as like it as may be."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)

    def new(self, wanted: str, numbered: bool = False) -> str:
        """A free identifier: with underscores added, or with a number if `numbered`."""
        spelt = "".join(c if c.isascii() else _letter(c) for c in wanted)
        name = stem = re.sub(r"\W+", "_", spelt).lstrip("_")
        if not stem[:1].isalpha():
            name = stem = f"x{stem}"
        count = 1
        while name in self.taken:
            count += 1
            name = f"{stem}_{count}" if numbered else f"{name}_"
        self.taken.add(name)
        return name


def called_by(code: str, definitions: Mapping[str, str]) -> list[str]:
    """The definitions of the functions and decorators that some code uses, directly or not."""
    used: set[str] = set()
    while more := (set(re.findall(r"(?<=@)\w+|\w+(?=\()", code)) & definitions.keys()) - used:
        used |= more
        code = "\n".join(definitions[name] for name in more)
    return [text for name, text in definitions.items() if name in used]


def _letter(character: str) -> str:
    """The name of a letter outside ASCII, such as mu."""
    plain = unicodedata.normalize("NFKD", character)[0]
    name = unicodedata.name(plain, "x").split()[-1].replace("LAMDA", "LAMBDA")
    return plain if plain.isascii() else name.title() if plain.isupper() else name.lower()


def _docstring(lines: list[str]) -> list[str]:
    first, *rest = (line.replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return [f'"""{first}', *rest, '"""'] if rest else [f'"""{first}"""']


def _c_comment(lines: list[str]) -> list[str]:
    # A space keeps text from ending the comment, opening another, or making a trigraph.
    first, *rest = (re.sub(r"(\*(?=/)|/(?=\*)|\?(?=\?))", r"\1 ", line) for line in lines)
    return [f"/* {first}", *(f" * {line}" for line in rest), " */"] if rest else [f"/* {first} */"]


_PYTHON_WORDS = """math abs min max float int bool range len map all any entry row divmod isinstance
    ValueError ArithmeticError"""

PYTHON = Language(
    dialect="python",
    functions={
        **{name: f"math.{name}({{}})" for name in _FUNCTIONS},
        **{name: f"{name}({{}})" for name in ("abs", "min", "max")},
    },
    reserved=frozenset([*keyword.kwlist, *_PYTHON_WORDS.split()]),
    comment=_docstring,
    preamble="import math",
    number=str,
    constants={"pi": "math.pi", "oo": "math.inf", "nan": "math.nan"},
    logic={"and": " and ", "or": " or ", "not": "not "},
    power="{}**{}",
    choice="{1} if {0} else {2}",
    define="def {name}({parameters}):",
    define_helper="def {name}({parameters}):",
    convert=(  # NumPy's integers would overflow silently
        "{0} = float({0})",
        "{0} = [*map(float, {0})]",
        "{0} = [[*map(float, entry)] for entry in {0}]",
    ),
    lengths=("len({})", "len({}[0])"),
    cell="{}[{}][{}]",
    filled=("{0} = [{2}]*({1})", "{0} = [[{2}]*({1}) for row in range({1})]"),
    whole="int({})",
    rows="for {index} in range({count}):",
    attempt=("try:", "except (ArithmeticError, ValueError):\n    pass"),
    declare="",
    let="{} = {}",
    assign="{} = {}",
    accumulate="{0} {1}= {2}",
    when="if {}:",
    otherwise="else:",
    loop="for {index} in range(int({first}), int({last}) + 1):",
    end="",
    leave="break",
    give="return {}",
    refuse='raise ValueError("{}")',
    gap=2,
    comment_is_inside=True,
)

_C_WORDS = """
    auto break case char const continue default do double else enum extern float for goto
    if inline int long register restrict return short signed sizeof static struct switch typedef
    union unsigned void volatile while asm typeof bool true false alignas alignof constexpr nullptr
    static_assert thread_local main linux unix NAN INFINITY HUGE_VAL M_PI M_E math_errhandling
    float_t double_t signgam errno result entry entry_index
    class new delete this template typename namespace using operator private protected public
    friend virtual explicit export mutable try catch throw and or not xor compl bitand bitor
    decltype noexcept concept requires std"""
_C_MATHEMATICS = """tgamma fabs fmin fmax fmod fdim fma ceil round trunc rint lrint llrint lround
    llround nearbyint remainder remquo cbrt hypot exp2 exp10 log2 log10 logb ilogb frexp ldexp modf
    scalb scalbn scalbln copysign nan nextafter nexttoward j0 j1 jn y0 y1 yn finite drem
    significand isnan isinf isfinite isnormal signbit fpclassify sincos"""
_C_LIBRARY = """
    exit abort free malloc calloc realloc printf puts index rindex time clock rand random
    div signal read write open close remove rename system link sleep wait conj"""

C = Language(
    dialect="c",
    functions={
        **{name: f"{name}({{}})" for name in _FUNCTIONS},
        **{name: f"f{name}({{}})" for name in ("abs", "min", "max")},
        "gamma": "tgamma({})",
    },
    reserved=frozenset(
        [
            *f"{_C_WORDS} {_C_LIBRARY}".split(),
            *(
                name + size
                for name in [*_FUNCTIONS, *_C_MATHEMATICS.split()]
                for size in ("", "f", "l")
            ),
        ]
    ),
    comment=_c_comment,
    preamble="#include <math.h>",
    number="{}.0".format,
    constants={"pi": "3.141592653589793", "oo": "INFINITY", "nan": "NAN"},
    logic={"and": " && ", "or": " || ", "not": "!"},
    power="",
    choice="{} ? {} : {}",
    define="{kind} {name}({parameters}) {{",
    define_helper="static double {name}({parameters}) {{",
    convert=("", "", ""),
    lengths=("", ""),
    cell="{0}[{1}*{3} + {2}]",
    is_flat=True,
    filled=(
        "for (long entry = 0; entry < {1}; entry++) {0}[entry] = {2};",
        "for (long entry = 0; entry < ({1})*({1}); entry++) {0}[entry] = {2};",
    ),
    whole="(long)({})",
    rows="for (long {index} = 0; {index} < {count}; {index}++) {{",
    attempt=("", ""),
    length_as_number="(double){}",
    declare="double {};",
    let="double {} = {};",
    assign="{} = {};",
    accumulate="{0} {1}= {2};",
    when="if ({}) {{",
    otherwise="} else {",
    loop="for (double {index} = {first}; {index} <= {last}; {index}++) {{",
    end="}",
    leave="break;",
    give="return {};",
    refuse="",
    refusal="gives nan",
)

_R_WORDS = """if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_
    NA_real_ NA_complex_ NA_character_ pi return stop sign ifelse
    pnorm pchisq seq_len elementwise FUN SIMPLIFY sum prod all any anyNA length matrix rep
    NROW NCOL tryCatch Mod complex list numeric log2 lapply mapply Reduce entry"""

R = Language(
    dialect="r",
    functions={
        **{name: f"{name}({{}})" for name in _FUNCTIONS if name != "pow"},
        "min": "pmin({})",
        "max": "pmax({})",
        "sum": "sum({})",
        "product": "prod({})",
        "isnan": "is.na({})",
        "isfinite": "is.finite({})",
        "hypot": "(Mod(complex(real = {1}, imaginary = {2})) + 0*({1}) + 0*({2}))",
        "erf": "ifelse(abs({0}) < 1e-9, 2*({0})/sqrt(pi), sign({0})*pchisq(2*({0})^2, 1))",
        "erfc": "(2*pnorm(-sqrt(2)*({})))",
    },
    reserved=frozenset([*_R_WORDS.split(), *_FUNCTIONS, "pmin", "pmax"]),
    called=frozenset({"c"}),
    comment=lambda lines: [f"# {line}" for line in lines],
    preamble="",
    number=str,
    constants={"pi": "pi", "oo": "Inf", "nan": "NaN"},
    logic={"and": " && ", "or": " || ", "not": "!"},
    power="{}^{}",
    choice="if ({}) {} else {}",
    define="{name} <- function({parameters}) {{",
    define_helper="{name} <- function({parameters}) {{",
    # Integers would overflow. Unlike as.double, adding 0 keeps dim and names.
    convert=("{0} <- {0} + 0", "{0} <- as.double({0} + 0)", "{0} <- as.matrix({0}) + 0"),
    lengths=("NROW({})", "NCOL({})"),
    cell="{}[{}, {}]",
    filled=("{0} <- rep({2}, {1})", "{0} <- matrix({2}, {1}, {1})"),
    whole="{}",
    rows="for ({index} in seq_len({count})) {{",
    attempt=("tryCatch({{", "}, warning = function(w) NULL, error = function(e) NULL)"),
    first_index=1,
    column="{}[, {}]",
    declare="",
    let="{} <- {}",
    assign="{} <- {}",
    accumulate="{0} <- {0} {1} ({2})",
    when="if ({}) {{",
    otherwise="} else {",
    loop="for ({index} in {first} - 1 + seq_len(max(floor({last} - ({first})) + 1, 0))) {{",
    end="}",
    leave="break",
    give="return({})",
    refuse='stop("{}")',
    runtime={
        "elementwise": """\
# A function of single numbers, applied along its arguments. The result keeps their dim and names.
elementwise <- function(FUN, ...) {
  result <- Reduce(`+`, lapply(list(...), is.na), 0)
  if (length(result) > 0) result[] <- mapply(FUN, ...)
  result
}"""
    },
    rough=frozenset({"gamma", "erf", "erfc"}),
    indent="  ",
)

R_ON_VECTORS = replace(R, logic={"and": " & ", "or": " | ", "not": "!"})

BY_SUFFIX = {".py": PYTHON, ".c": C, ".r": R}
