"""What the tests of a model's adequacy find, as plain data."""

from typing import NamedTuple

import numpy as np

SUBSTITUTION_TYPES = ("AG_CT", "AC_GT", "AT_CG")  # Kimura's three


class Reference(NamedTuple):
    """A statistic's distribution over replicates, and where the real value lies in it."""

    draws: list[float | None]  # None where a replicate gave no value
    n_failed: int  # of those, the ones whose fit failed
    p_value: float | None
    median: float | None
    upper: float | None  # the 95th percentile

    @property
    def n_infeasible(self) -> int:
        return self.draws.count(None) - self.n_failed


class GoldmanCox(NamedTuple):
    statistic: float  # how far lnL lies below the saturated model's
    reference: Reference


class Misfit(NamedTuple):
    """A pattern outside the confidence region."""

    pattern: str  # in the order of the sequences
    observed: int
    expected: float
    n_movable: int  # columns that it must give up, or can take
    columns: np.ndarray  # where it stands in the user's file, from 0
    extra_substitutions: int | None = None  # to turn its surplus into `partners`
    partners: tuple[tuple[str, int], ...] = ()  # under-represented patterns, and how many of each


class BranchExtras(NamedTuple):
    name: str
    by_type: tuple[int, ...]  # in the order of SUBSTITUTION_TYPES
    mean: float | None = None  # of the sum, over replicates
    p_value: float | None = None
    holm_p_value: float | None = None


class Misfits(NamedTuple):
    rooted_by: str  # "tree", "outgroup" or "midpoint"
    outgroup: tuple[str, ...]  # one side of the root
    df: int
    kappa_squared: float
    inside: list[tuple[int, float]]  # the observed and expected counts of those within the region
    over: list[Misfit]
    under: list[Misfit]  # observed or not
    supply: int
    capacity: int
    # The rest stays empty if the supply exceeds the capacity, so that no matching is feasible.
    extra_substitutions: int | None = None
    branches: tuple[BranchExtras, ...] = ()  # of the rooted tree, after a line for the root itself
    overall: Reference | None = None
    fixed_topology: Reference | None = None
    n_rearranged: int = 0  # replicates whose best tree is another
    tree_gain: float = 0.0  # in lnL, by interchanges on the real alignment


class Adequacy(NamedTuple):
    """Of one fit."""

    model: str
    tree_number: int
    foreground: str | None
    n_sites: int  # that were tested
    n_dropped: int  # for their gaps or ambiguities
    log_likelihood: float  # of the sites that were tested
    goldman_cox: GoldmanCox | None
    misfits: Misfits | None = None
