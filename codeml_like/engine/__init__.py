"""The likelihood, its gradient and its maximum. Nothing here knows a model by name."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    # The modules compiled from pyx/. Cython checks their arguments at each call.
    _amino_acid_pairs: Any
    _ancestors: Any
    _counting: Any
    _crew: Any
    _distributions: Any
    _formatting: Any
    _grid: Any
    _misfits: Any
    _mixtures: Any
    _pairs: Any
    _parsimony: Any
    _patterns: Any
    _pruning: Any
    _pruning_single: Any
    _simulation: Any
    _triad: Any
    _yn00: Any
