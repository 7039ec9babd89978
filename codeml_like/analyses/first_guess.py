"""Where the first fit of a gene starts."""

from ..engine.parameters import Values
from .gene import Gene


def first_guess(gene: Gene) -> Values:
    """Values of M0."""
    return {**gene.timing.nearest(gene.timing.rough), **gene.matrix.start(2.5), "omega": 0.25}
