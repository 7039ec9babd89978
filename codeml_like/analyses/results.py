"""What a job finds, as plain data."""

from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.parameters import Values
from ..models.base import CodonModel
from .job import Job


class Divergence(NamedTuple):
    """Substitutions on branches, or between two sequences."""

    lengths: np.ndarray  # per codon
    nonsynonymous_sites: float
    synonymous_sites: float
    omegas: np.ndarray
    dn: np.ndarray
    ds: np.ndarray


class SitePosteriors(NamedTuple):
    classes: np.ndarray  # (n_sites, n_classes)
    selected: np.ndarray | None  # (n_sites,), the probability of omega > 1; None in clade models
    mean_omega: np.ndarray | None = None  # in site models
    sd_omega: np.ndarray | None = None  # by BEB


class GridPosterior(NamedTuple):
    """Bayes empirical Bayes."""

    sites: SitePosteriors
    axes: dict[str, np.ndarray]
    marginals: dict[str, np.ndarray]
    triangle: np.ndarray | None  # (100,), over the proportions of three classes


class Setting(NamedTuple):
    """The tree that a fit was made on."""

    tree: Tree
    number: int  # its place in the tree file, from 1
    foreground: str | None = None  # the branch, when each is tried in turn


class Fit(NamedTuple):
    model: CodonModel
    setting: Setting
    log_likelihood: float
    by_site: np.ndarray  # (n_sites,), log-likelihoods
    values: Values
    estimated: tuple[str, ...]  # the parameters with a free element
    vector: np.ndarray  # the free elements, in codeml's order
    n_lengths: int  # how many of them are branch lengths
    converged: bool
    n_starts: int  # 0 at values that were given
    n_agreeing: int
    at_bounds: tuple[str, ...]
    idle: tuple[str, ...]  # omegas of branches that the data say nothing about
    weights: np.ndarray  # (n_classes,)
    omegas: np.ndarray  # (n_classes, n_branch_types)
    divergence: Divergence | None
    neb: SitePosteriors | None
    beb: GridPosterior | None

    @property
    def n_parameters(self) -> int:
        return len(self.vector)

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - self.log_likelihood)

    @property
    def best_posteriors(self) -> SitePosteriors | None:
        return self.beb.sites if self.beb else self.neb

    @property
    def selected(self) -> np.ndarray | None:
        """Each site's probability of positive selection, if this fit allows any."""
        posteriors = self.best_posteriors
        return posteriors.selected if posteriors and (self.beb or self.omegas.max() > 1) else None


class RatioTest(NamedTuple):
    null: Fit
    alternative: Fit
    statistic: float
    df: int
    distribution: str
    is_asymptotic: bool  # or else a convention
    p_value: float
    prd: float | None
    mixture_p_value: float | None = None  # under chibar2, where chi2 decides by convention
    holm_p_value: float | None = None  # over all branches, when each is tried in turn


class TreeSupport(NamedTuple):
    """One tree against the best; None where a test does not apply."""

    fit: Fit
    difference: float
    standard_error: float
    p_kh: float | None
    p_sh: float | None
    p_rell: float


class PairFit(NamedTuple):
    first: int
    second: int  # the earlier sequence
    log_likelihood: float
    values: Values
    vector: np.ndarray
    converged: bool
    divergence: Divergence


class CountedDistances(NamedTuple):
    """Nei & Gojobori's, from one sequence to each before it. NaN where they are saturated."""

    dn: np.ndarray
    ds: np.ndarray
    synonymous_share: np.ndarray  # of the sites


class DatasetResult(NamedTuple):
    alignment: CodonAlignment
    frequencies: np.ndarray  # of the sense codons, in the model
    saturated_log_likelihood: float
    counted: list[CountedDistances]
    parsimony_scores: dict[int, float]  # by tree number; for complete codons only
    fits: list[Fit]
    tests: list[RatioTest]
    tree_comparisons: list[list[TreeSupport]]  # one per model, with several trees
    pairs: list[PairFit]


class Results(NamedTuple):
    job: Job
    datasets: list[DatasetResult]
    warnings: list[str]
