"""A complete, checked description of the work to do."""

from typing import NamedTuple

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..models.catalogue import ModelChoice
from ..models.codon_matrix import MatrixOptions

DEFAULT_SEED = 1


class Dataset(NamedTuple):
    alignment: CodonAlignment
    trees: tuple[Tree, ...]  # none in a pairwise job


class GivenValues(NamedTuple):
    """Parameter vectors for one fit after another, to start from or to evaluate."""

    source: str
    numbers: tuple[float, ...]
    frozen: bool


class Job(NamedTuple):
    datasets: tuple[Dataset, ...]
    models: tuple[ModelChoice, ...]
    matrix: MatrixOptions = MatrixOptions()
    pairwise: bool = False
    tree_lengths: str = "ignore"  # or "start" or "fix"
    tests: tuple[tuple[ModelChoice, ModelChoice], ...] | None = None  # None: the standard ones
    each_foreground: bool = False
    given: GivenValues | None = None
    compression: str = "subtree"
    seed: int = DEFAULT_SEED
    threads: int = 1
    warnings: tuple[str, ...] = ()  # from reading the inputs
