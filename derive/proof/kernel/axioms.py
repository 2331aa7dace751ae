"""The named rules of inference by which a model's steps follow from proved premises."""

from enum import Enum


class Axiom(Enum):
    """A rule that is taken on trust. Its value is the reason that a proof shows."""

    DEFINITION = "by definition"
    CONJUNCTION = "every part is proved"
