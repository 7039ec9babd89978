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
    trees: tuple[Tree, ...]  # none for pairs, or for a search that needs no start
    number: int = 1  # of the alignment in its file
    # When partitions are analysed apart: which one this is, from 1, and all of them together.
    gene: int | None = None
    whole: CodonAlignment | None = None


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
    tree_lengths: str = "ignore"  # or "start", "fix", "scale", "clock" or "local clock"
    pair_priors: tuple[float, ...] | None = (
        None  # for Bayesian pairs: shape and rate of t and omega
    )
    search: int = 0  # the kind of tree search, by its runmode
    standard_errors: int = 0  # 2 asks for those of dN and dS too, and the curvature in the lengths
    ancestors: int = 0  # 2 keeps their whole distributions
    # Partitions always differ in rate. They may have more of their own.
    own_frequencies: bool = False
    own_parameters: bool = False
    own_shapes: bool = False
    tests: tuple[tuple[ModelChoice, ModelChoice], ...] | None = None  # None: the standard ones
    each_foreground: bool = False
    given: GivenValues | None = None
    simulation: Simulation = Simulation()
    compression: str = "subtree"
    seed: int = DEFAULT_SEED
    threads: int = 1
    scheduler: str | None = None  # the address of a Dask scheduler, for replicates
    warnings: tuple[str, ...] = ()  # from reading the inputs

    def describe(self, dataset: Dataset) -> str:
        """What tells a data set from the others."""
        number = f"data set {dataset.number}" if self.datasets[-1].number > 1 else None
        return ", ".join(filter(None, (number, f"gene {dataset.gene}" if dataset.gene else None)))
