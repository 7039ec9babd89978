"""What a job finds, as plain data."""

from typing import Any, NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.parameters import Values
from ..engine.patterns import Patterns
from ..models.base import CodonModel
from .job import Job
lazy from .adequacy.results import Adequacy
lazy from .ancestors import Ancestors
lazy from .matrix_fit import MatrixFit
lazy from .pair_results import Pairs
lazy from .site_results import SiteFit
lazy from .tree_search import TreeSearch

type AnyFit = Fit | SiteFit

LEVEL = 0.05  # of significance, wherever a result is put into words
STRONG_SUPPORT = 100.0  # the Bayes factor of Kosakovsky Pond & Muse (2005)


class Divergence(NamedTuple):
    """Substitutions on branches, or between two sequences."""

    lengths: np.ndarray  # per codon
    nonsynonymous_sites: float
    synonymous_sites: float
    omegas: np.ndarray
    dn: np.ndarray
    ds: np.ndarray


class PairDistances(NamedTuple):
    """Between two sequences (Yang 2006, section 2.5)."""

    dn: float
    ds: float
    physical_dn: float  # where sites are counted without regard to the rates of mutation
    physical_ds: float
    third_before_selection: float
    fourfold: float


class HitShares(NamedTuple):
    """Percentages of single, double and triple changes."""

    mutation_matrix: np.ndarray  # of the plain sum of its entries, as Jones et al. tabulate them
    substitutions: np.ndarray


class RateVariation(NamedTuple):
    """Coefficients of variation over sites."""

    synonymous_cv: float
    nonsynonymous_cv: float


class OneRatioSummary(NamedTuple):
    tree_length: float
    synonymous_length: float  # dS, summed over the tree
    omega: float


class SiteRates(NamedTuple):
    """What a site's posterior says of its two rates. The gene's mean synonymous rate is 1."""

    synonymous: np.ndarray  # (n_sites,), posterior means
    nonsynonymous: np.ndarray
    # For positive selection. None if the prior rules it in or out.
    bayes_factors: np.ndarray | None


class SitePosteriors(NamedTuple):
    classes: np.ndarray  # (n_sites, n_classes)
    selected: np.ndarray | None  # (n_sites,), the probability of omega > 1; None in clade models
    mean_omega: np.ndarray | None = None  # in site models
    sd_omega: np.ndarray | None = None  # by BEB
    switching: np.ndarray | None = None  # the probability that omega switches over time
    rates: SiteRates | None = None  # at the estimates, in site models
    # Where every branch has its own omega: the branches on which some class is selected.
    by_branch: dict[int, SitePosteriors] | None = None

    @property
    def bayes_factors(self) -> np.ndarray | None:
        return self.rates.bayes_factors if self.rates else None

    @property
    def is_supported(self) -> np.ndarray:
        """Which sites have a Bayes factor above STRONG_SUPPORT."""
        factors = self.bayes_factors
        return np.zeros(len(self.classes), bool) if factors is None else factors > STRONG_SUPPORT


class GridPosterior(NamedTuple):
    """Bayes empirical Bayes."""

    sites: SitePosteriors
    axes: dict[str, np.ndarray]
    marginals: dict[str, np.ndarray]
    triangle: np.ndarray | None  # (100,), over the proportions of three classes
    is_sampled: bool = False  # and not summed over every point


class Setting(NamedTuple):
    """The tree that a fit was made on."""

    tree: Tree
    number: int  # its place in the tree file, from 1
    foreground: str | None = None  # the branch, when each is tried in turn


class PartitionFit(NamedTuple):
    rate: float  # against the first partition, whose substitutions the branch lengths count
    values: Values  # of its matrix and rates, by their plain names
    matrix: np.ndarray  # Q, with one change in a unit of time
    frequencies: np.ndarray
    class_weights: np.ndarray
    class_rates: np.ndarray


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
    speeds: np.ndarray | None  # (n_classes,), synonymous rates, where they vary
    rate_variation: RateVariation | None
    divergence: Divergence | None
    hit_shares: HitShares | None
    by_category: np.ndarray  # lnL, summed over the sites of each of composition.CATEGORIES
    neb: SitePosteriors | None = None
    beb: GridPosterior | None = None
    partitions: tuple[PartitionFit, ...] = ()  # if there are several
    ages: np.ndarray | None = None  # of all nodes, under a clock
    covariance: np.ndarray | None = None  # of `vector`; NaN where there is none
    expansion: tuple[np.ndarray, np.ndarray] | None = None  # gradient and Hessian in the lengths
    ancestors: "Ancestors | None" = None
    matrix: "MatrixFit | None" = None  # with frequency parameters or aaDist
    divergence_errors: np.ndarray | None = None  # (2, n_branches), of dN and dS; NaN for none
    pair_distances: PairDistances | None = None  # if the tree has only two tips

    @property
    def standard_errors(self) -> np.ndarray | None:
        return None if self.covariance is None else np.sqrt(self.covariance.diagonal())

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
    contrast: tuple[Any, Any]  # the two models, as the job names them
    null: AnyFit
    alternative: AnyFit
    statistic: float
    df: int
    distribution: str
    is_asymptotic: bool  # or else a convention
    p_value: float
    prd: float | None
    processes: tuple[str, ...]  # what the alternative adds
    mixture_p_value: float | None = None  # under chibar2, where chi2 decides by convention
    holm_p_value: float | None = None  # over all branches, when each is tried in turn


class SiteSupport(NamedTuple):
    """The sites whose Bayes factor crosses STRONG_SUPPORT once synonymous rates may vary."""

    test: RatioTest
    lost: np.ndarray
    gained: np.ndarray


class Resemblance(NamedTuple):
    """One row of the realism table."""

    statistic: str
    real: float | None  # None for a comparison with the real alignment
    simulated: float  # the median, or how the pooled replicates compare with the gene
    interval: tuple[float, float] | None  # from 5% to 95% of the replicates
    allowed: tuple[float, float] | None  # where `simulated` must lie for a verdict

    @property
    def passes(self) -> bool:
        return self.allowed is None or self.allowed[0] <= self.simulated <= self.allowed[1]


class SimulatedTest(NamedTuple):
    """A test's PRD against its load, or its statistic against its bootstrap distribution."""

    test: RatioTest
    generator: str  # mutsel, site-omega or the name of the null
    constants: dict[str, float]  # of a mutation-selection generator
    observed: float | None
    draws: list[float | None]  # one per replicate; None where it failed
    median: float | None
    upper: float | None  # the 95th percentile
    p_value: float | None
    n_rejections: int  # by the ordinary test, at 5%
    realism: list[Resemblance]
    no_verdict: str | None = None  # the reason

    @property
    def n_failed(self) -> int:
        return self.draws.count(None)

    @property
    def exceeds(self) -> bool | None:
        """The verdict: whether the real value lies beyond what the generator explains."""
        if self.no_verdict or self.observed is None or self.upper is None:
            return None
        return self.observed > self.upper + 1e-6


class LeftOut(NamedTuple):
    test: RatioTest
    reason: str


class Simulations(NamedTuple):
    load: list[SimulatedTest]
    left_out: list[LeftOut]  # of the load analysis
    bootstrap: list[SimulatedTest]


class TreeSupport(NamedTuple):
    """One tree against the best; None where a test does not apply."""

    fit: AnyFit
    difference: float
    standard_error: float
    p_kh: float | None
    p_sh: float | None
    p_rell: float


class CountedDistances(NamedTuple):
    """Nei & Gojobori's, from one sequence to each before it. NaN where they are saturated."""

    dn: np.ndarray
    ds: np.ndarray
    synonymous_share: np.ndarray  # of the sites


class DatasetResult(NamedTuple):
    alignment: CodonAlignment
    patterns: Patterns  # sorted within each partition, whose own follow one another
    frequencies: np.ndarray  # of the sense codons, in the model
    saturated_log_likelihood: float
    site_categories: np.ndarray  # indices into composition.CATEGORIES
    counted: list[CountedDistances]  # empty if the run left them out
    parsimony_scores: dict[int, float]  # by tree number; for complete codons only
    fits: list[Fit]
    tests: list[RatioTest]
    site_support: list[SiteSupport]
    tree_comparisons: list[list[TreeSupport]]  # one per model, with several trees
    simulations: Simulations
    adequacy: "list[Adequacy]"
    pairs: "Pairs | None" = None
    search: "TreeSearch | None" = None
    part: str | None = None  # such as "gene 2"
    whole: DatasetResult | None = None  # with the first gene, the description of all together


class Results(NamedTuple):
    job: Job
    datasets: list[DatasetResult]
    warnings: list[str]
