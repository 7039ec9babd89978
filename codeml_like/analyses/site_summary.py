"""Simple descriptions of an alignment that is read site by site, and of a rate matrix."""

from typing import NamedTuple

import numpy as np

from ..data.genetic_code import AMINO_ACIDS, BASES
from ..data.sites import Alphabet, SiteAlignment
from ..engine.patterns import Patterns, distinct_columns
from ..engine.workspace import Workspace
from ..models.frequencies import SiteFrequencies
from .site_job import SiteOptions
from .site_objective import SiteData

_PAML_ORDERS = {BASES: "TCAGYRMKSWHBVD-N?", AMINO_ACIDS: f"{AMINO_ACIDS}-*?XBZJ"}


class SiteSummary(NamedTuple):
    alignment: SiteAlignment
    patterns: Patterns  # those of each partition in turn
    n_patterns: list[int]  # by partition
    frequencies: SiteFrequencies

    @property
    def n_constant(self) -> int:
        """Sites with one character throughout, be it a gap."""
        codes = self.patterns.codes
        return int(self.patterns.counts[(codes == codes[0]).all(axis=0)].sum())


def summarise(alignment: SiteAlignment, frequencies: SiteFrequencies | None = None) -> SiteSummary:
    """The frequencies are counted unless they are given."""
    data = SiteData(alignment, SiteOptions(), Workspace())
    parts = [part.patterns for part in data.parts]
    codes = np.concatenate([part.codes for part in parts], axis=1)
    patterns = Patterns(codes, alignment.compatible, data.counts, data.of_site, False)
    sizes = [part.n_patterns for part in parts]
    return SiteSummary(alignment, patterns, sizes, frequencies or data.frequencies)


def homogeneity(by_sequence: np.ndarray) -> tuple[float, float]:
    """PAML's X2 and G. They compare frequencies, not counts, and so are no test."""
    mean = by_sequence.mean(axis=0)
    ratios = np.divide(by_sequence, mean, out=np.ones_like(by_sequence), where=mean > 0)
    logs = np.log(np.where(ratios > 0, ratios, 1))
    return float((mean * (ratios - 1) ** 2).sum()), max(0.0, 2 * float((by_sequence * logs).sum()))


def merged_by_relabelling(patterns: Patterns, letters: Alphabet) -> Patterns:
    """The patterns that JC or Poisson can tell apart, with states renamed as they first appear.

    A pattern with a partial ambiguity, such as R, stays as it is.
    """
    codes, n_states = patterns.codes, len(letters.states)
    states = letters.code_states[codes]
    firsts = [
        np.where((found := states == state).any(axis=0), found.argmax(axis=0), len(codes))
        for state in range(n_states)
    ]
    renamed = letters.state_codes[np.argsort(np.argsort(firsts, axis=0), axis=0)]
    # The state -1 finds this last row.
    gaps = np.full((1, patterns.n_patterns), letters.symbols.index("-"), dtype=np.uint16)
    plain = np.take_along_axis(np.concatenate([renamed, gaps]), states, axis=0)
    is_partial = (letters.code_states < 0) & ~letters.compatible.all(axis=1)
    codes = np.where(is_partial[codes].any(axis=0), codes, plain)

    order = _PAML_ORDERS[letters.states]
    ranks = np.array([order.index(symbol) for symbol in letters.symbols], dtype=np.uint16)
    kept, merged = distinct_columns(ranks[codes])
    return patterns._replace(
        codes=codes[:, kept],
        counts=np.bincount(merged, patterns.counts),
        of_site=merged[patterns.of_site],
    )


def transition_ratio(matrix: np.ndarray, frequencies: np.ndarray) -> float:
    """Expected transitions per transversion."""
    flux = frequencies[:, None] * matrix
    transversions = flux[:2, 2:].sum() + flux[2:, :2].sum()
    return float(flux[range(4), [1, 0, 3, 2]].sum() / transversions) if transversions else np.inf
