"""The slope and curvature of lnL in the branch lengths, by which MCMCtree approximates it."""

import numpy as np

from ..data.sites import SiteAlignment
from ..engine.marginals import Marginals
from ..engine.parameters import LENGTHS
from ..engine.workspace import Workspace
from .site_job import SiteOptions
from .site_objective import SiteData, SiteObjective
from .site_results import SiteFit


def length_expansion(
    alignment: SiteAlignment, options: SiteOptions, fit: SiteFit
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient, and for the Hessian minus the outer product of the sites' scores."""
    data, tree = SiteData(alignment, options, Workspace()), fit.setting.tree
    objective = SiteObjective(data, tree, fit.model)
    values = objective.space.bounded(fit.values)
    gradient, hessian = np.zeros(tree.n_branches), np.zeros((tree.n_branches,) * 2)
    for part, process in zip(data.parts, objective.processes(values), strict=True):
        marginals = Marginals(part.patterns, tree, process, data.workspace)
        for block in marginals.blocks:
            scores = marginals.length_scores(marginals.ascend(block)[1]) / values[LENGTHS][:, None]
            weighted = scores * part.patterns.counts[block]
            gradient += weighted.sum(axis=1)
            hessian -= weighted @ scores.T
    return gradient, hessian
