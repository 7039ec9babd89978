"""A complete, checked description of the work to do."""

from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.parameters import Values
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


class Simulation(NamedTuple):
    """What to simulate: for the analyses of a run, or for `pycodeml simulate`."""

    analyses: tuple[str, ...] = ()  # of "load", "parametric-bootstrap" and "goldman-cox"
    generator: str = "mutsel"  # or "site-omega", or "null" for a codon model
    stringency: str = "fitted"  # or "published", or "published-2019"
    fitnesses: np.ndarray | None = None  # (n_sites, 20), in place of drawn ones
    replicates: int | None = None
    n_sites: int | None = None
    values: Values | None = None  # in place of fitted ones

    @property
    def judges_tests(self) -> bool:
        return "load" in self.analyses or "parametric-bootstrap" in self.analyses


class Job(NamedTuple):
    datasets: tuple[Dataset, ...]
    models: tuple[ModelChoice, ...]
    matrix: MatrixOptions = MatrixOptions()
    pairwise: bool = False
    tree_lengths: str = "ignore"  # or "start" or "fix"
    tests: tuple[tuple[ModelChoice, ModelChoice], ...] | None = None  # None: the standard ones
    each_foreground: bool = False
    given: GivenValues | None = None
    simulation: Simulation = Simulation()
    compression: str = "subtree"
    seed: int = DEFAULT_SEED
    threads: int = 1
    warnings: tuple[str, ...] = ()  # from reading the inputs
