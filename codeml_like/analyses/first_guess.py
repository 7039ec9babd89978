"""Where the first fit of a gene starts."""

from ..engine.parameters import Values
from ..models.site import OneRatio
from .gene import Gene

_KAPPA, _OMEGA = 2.5, 0.25


def first_guess(gene: Gene) -> Values:
    """Values of M0."""
    by_replacement = gene.matrix.by_replacement(OneRatio())
    own = by_replacement.start(_OMEGA) if by_replacement else {"omega": _OMEGA}
    return {**gene.timing.nearest(gene.timing.rough), **gene.matrix.start(_KAPPA), **own}
