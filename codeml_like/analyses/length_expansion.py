"""The slope and curvature of lnL in the branch lengths, by which MCMCtree approximates it."""

from collections.abc import Iterable

import numpy as np

from ..data.sites import SiteAlignment
from ..data.tree import Tree
from ..engine.marginals import Marginals
from ..engine.parameters import LENGTHS
from ..engine.patterns import Patterns
from ..engine.process import Process
from ..engine.workspace import Workspace
from .site_job import SiteOptions
from .site_objective import SiteData, SiteObjective
from .site_results import SiteFit


def length_expansion(
    alignment: SiteAlignment, options: SiteOptions, fit: SiteFit
) -> tuple[np.ndarray, np.ndarray]:
    data, tree = SiteData(alignment, options, Workspace()), fit.setting.tree
    objective = SiteObjective(data, tree, fit.model)
    values = objective.space.bounded(fit.values)
    parts = zip([part.patterns for part in data.parts], objective.processes(values), strict=True)
    return expand_in_lengths(parts, tree, values[LENGTHS], data.workspace)


def expand_in_lengths(
    parts: Iterable[tuple[Patterns, Process]], tree: Tree, lengths: np.ndarray, workspace: Workspace
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient, and for the Hessian minus the outer product of the sites' scores."""
    gradient, hessian = np.zeros(tree.n_branches), np.zeros((tree.n_branches,) * 2)
    for patterns, process in parts:
        marginals = Marginals(patterns, tree, process, workspace)
        for block in marginals.blocks:
            scores = marginals.length_scores(marginals.ascend(block)[1]) / (
                lengths[:, None] + 1e-300
            )
            weighted = scores * patterns.counts[block]
            gradient += weighted.sum(axis=1)
            hessian -= weighted @ scores.T
    return gradient, hessian
