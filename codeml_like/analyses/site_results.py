"""What a job on sites that share their rate matrix finds, as plain data."""

from typing import NamedTuple

import numpy as np

from ..engine.parameters import Values
from ..models.chains import ChainModel
from ..models.frequencies import SiteFrequencies
from .results import PartitionFit, RatioTest, Setting, SimulatedTest, TreeSupport
from .site_job import SiteDataset, SiteJob
lazy from .adequacy.results import Adequacy
lazy from .ancestors import Ancestors
lazy from .embedding.results import EmbeddingResult
lazy from .tree_search import TreeSearch


class SiteFit(NamedTuple):
    model: ChainModel
    setting: Setting
    log_likelihood: float
    by_site: np.ndarray  # (n_sites,), log-likelihoods
    values: Values  # LENGTHS holds the lengths in substitutions, also under a clock
    estimated: tuple[str, ...]  # the parameters with a free element
    vector: np.ndarray  # the free elements, as PAML prints them
    n_lengths: int  # how many of them set the branch lengths
    converged: bool
    n_starts: int  # 0 at values that were given
    n_agreeing: int
    at_bounds: tuple[str, ...] = ()
    n_counted: int = 0  # frequencies that are taken from the data, and so are not in `vector`
    partitions: tuple[PartitionFit, ...] = ()  # none if every branch has its own matrix
    ages: np.ndarray | None = None  # of all nodes, under a clock
    covariance: np.ndarray | None = None  # of `vector`; NaN where there is none
    expansion: tuple[np.ndarray, np.ndarray] | None = None  # gradient and Hessian in the lengths
    ancestors: "Ancestors | None" = None

    @property
    def n_parameters(self) -> int:
        return len(self.vector)

    @property
    def standard_errors(self) -> np.ndarray | None:
        return None if self.covariance is None else np.sqrt(self.covariance.diagonal())

    @property
    def aic(self) -> float:
        """Counted frequencies are paid for, or a model would have them for nothing."""
        return 2 * (self.n_parameters + self.n_counted - self.log_likelihood)


class SiteDatasetResult(NamedTuple):
    dataset: SiteDataset
    frequencies: SiteFrequencies
    saturated_log_likelihood: float
    parsimony_scores: dict[int, float]  # by tree number; for clean data only
    fits: list[SiteFit]  # tree by tree, and within a tree model by model
    tests: list[RatioTest]
    tree_comparisons: list[list[TreeSupport]]  # one per model, with several trees
    bootstrap: list[SimulatedTest]
    adequacy: "list[Adequacy]"
    embedding: "EmbeddingResult | None" = None
    distances: list[np.ndarray] | None = None  # from each sequence to those before it
    search: "TreeSearch | None" = None


class SiteResults(NamedTuple):
    job: SiteJob
    datasets: list[SiteDatasetResult]
    warnings: list[str]
