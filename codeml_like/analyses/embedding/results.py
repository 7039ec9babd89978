"""What the embedding analysis finds."""

from typing import NamedTuple

import numpy as np

from .checks import Checks
from .options import EmbeddingOptions


class Bootstrap(NamedTuple):
    n_replicates: int  # that were fitted
    n_failed: int
    p_value: float | None  # None if too many replicates failed
    upper: float | None  # the 95th percentile of the statistic under the mixed model


class EdgeResult(NamedTuple):
    taxon: str
    matrix: np.ndarray  # of the discrete model, with a row for each state of the inner node
    checks: Checks
    is_diagonal_largest: bool
    nearest_rates: np.ndarray | None  # only if a check fails, as is the distance
    nearest_distance: float | None
    mixed_log_likelihood: float
    mixed_rates: np.ndarray
    statistic: float  # lnL of the discrete model less that of the mixed one
    is_stable: bool
    converged: bool
    bootstrap: Bootstrap | None = None

    @property
    def p_value(self) -> float | None:
        return self.bootstrap.p_value if self.bootstrap else None


class TriadResult(NamedTuple):
    taxa: tuple[str, ...]
    n_sites: int
    states: tuple[str, ...]  # those that occur
    root: np.ndarray
    discrete_log_likelihood: float
    continuous_log_likelihood: float
    homogeneous_log_likelihood: float
    has_rare_state: bool  # at the inner node, so that its rows are nearly undetermined
    edges: tuple[EdgeResult, ...]

    @property
    def is_reliable(self) -> bool:
        return not self.has_rare_state and all(edge.is_diagonal_largest for edge in self.edges)


class TetradResult(NamedTuple):
    """Topology k joins the first taxon with taxon k + 1, at the node that is the root."""

    taxa: tuple[str, ...]
    n_sites: int
    discrete: tuple[float, ...]  # lnL by topology
    continuous: tuple[float, ...]
    best_discrete: tuple[int, ...]  # several if they tie
    best_continuous: tuple[int, ...]
    converged: bool

    @property
    def differs(self) -> bool:
        return not set(self.best_discrete) & set(self.best_continuous)


class Skipped(NamedTuple):
    taxa: tuple[str, ...]
    reason: str


class EmbeddingResult(NamedTuple):
    options: EmbeddingOptions
    level: float  # a p-value below this marks a process as not embeddable
    triads: tuple[TriadResult, ...]
    tetrads: tuple[TetradResult, ...]
    skipped: tuple[Skipped, ...]

    def is_significant(self, edge: EdgeResult) -> bool:
        return edge.p_value is not None and edge.p_value < self.level
