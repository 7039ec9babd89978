"""The general continuous (GN) and discrete (BH) models on any tree."""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import expm

from ...data.errors import InputError
from ...data.sites import SiteAlignment
from ...data.tree import Tree
from ...engine import _triad
from ...engine.autodiff import Number, Traced
from ...engine.likelihood import Likelihood
from ...engine.parameters import LENGTHS
from ...engine.patterns import find_patterns
from ...engine.process import Classes, Process
from ...engine.workspace import Workspace
from ...models.chains import all_changes
from .climbs import Estimate
from .search import staged_fits
from .tables import Problem, count_patterns, pattern_probabilities, table_problem


class GeneralFit(NamedTuple):
    log_likelihood: float
    by_site: np.ndarray
    # By branch: the expected substitutions (GN) or the probability that its ends differ (BH),
    # `transition_matrices` and, for GN, `rate_matrices`. And `root_frequencies`.
    values: dict[str, np.ndarray]
    # By branch, the entries of Q or P off the diagonal; then all root frequencies but the last.
    vector: np.ndarray
    converged: bool
    ends: tuple[float, ...]  # the lnL that each start led to


class TreeLikelihood:
    """The engine's likelihood of transition matrices that are given directly."""

    def __init__(
        self, alignment: SiteAlignment, tree: Tree, workspace: Workspace, compression: str
    ) -> None:
        n = len(alignment.alphabet.states)
        self._patterns = find_patterns(alignment.codes, alignment.compatible, compression)
        self._space = all_changes(n)
        self._branches = np.arange(tree.n_branches)[None]
        like = self._process(np.zeros(n), np.zeros((tree.n_branches, n, n)))
        self._likelihood = Likelihood(self._patterns, tree, like, workspace)

    def _process(self, root: Number, matrices: Number) -> Process:
        branches = self._branches
        classes = Classes(
            self._space, branches, 0 * branches, matrices, np.ones(1), root, is_discrete=True
        )
        return Process(np.ones(1), (classes,), reversible=False)

    def with_slopes(
        self, root: np.ndarray, matrices: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        tape: list[Traced] = []
        traced = Traced(root, tape), Traced(matrices, tape)
        total = self._likelihood.evaluate(self._process(*traced)).log_likelihood
        total.backward()
        return total.value, traced[0].adjoint, traced[1].adjoint

    def by_site(self, root: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        by_pattern = self._likelihood.evaluate(self._process(root, matrices)).by_pattern
        return by_pattern[self._patterns.of_site]


def fit_general(
    alignment: SiteAlignment,
    tree: Tree,
    name: str,
    workspace: Workspace | None = None,
    compression: str = "subtree",
) -> GeneralFit:
    """`name` is GN or BH. The root is the tree's own, on which GN depends."""
    if tree.n_tips < 3:
        raise InputError(
            f"{alignment.source}: {name} needs at least 3 sequences. With two, the changes on one "
            "branch cannot be told from those on the other."
        )
    states, n = alignment.states, len(alignment.alphabet.states)
    engine = None
    if tree.n_branches == 3 and alignment.is_clean:
        states = states[tree.children]
        problem = table_problem(count_patterns(states, n))
    else:
        engine = TreeLikelihood(alignment, tree, workspace or Workspace(), compression)
        pooled = np.bincount(states[states >= 0], minlength=n)
        surface = _triad.Function(n, tree.n_branches, engine.with_slopes)
        problem = Problem(surface, tree, pooled / pooled.sum())
    fits = staged_fits(problem)
    is_continuous = name == "GN"
    fit = fits.continuous if is_continuous and fits.continuous else fits.discrete
    if engine:
        by_site = engine.by_site(fit.root, fit.matrices)
    else:
        by_site = np.log(pattern_probabilities(fit.root, fit.matrices)[tuple(states)])

    values = {
        LENGTHS: _lengths(fit, tree, is_continuous),
        "root_frequencies": fit.root,
        "transition_matrices": fit.matrices,
    }
    if is_continuous:
        values["rate_matrices"] = fit.rates
    free = (fit.rates if is_continuous else fit.matrices)[:, ~np.eye(n, dtype=bool)]
    vector = np.append(free, fit.root[:-1])
    ends = fits.continuous_ends if is_continuous else fits.discrete_ends
    return GeneralFit(float(by_site.sum()), by_site, values, vector, fit.converged, ends)


def _lengths(fit: Estimate, tree: Tree, is_continuous: bool) -> np.ndarray:
    at_nodes = np.empty((tree.n_branches + 1, len(fit.root)))
    at_nodes[tree.root] = fit.root
    for parent, child, matrix in zip(tree.parents, tree.children, fit.matrices, strict=True):
        at_nodes[child] = at_nodes[parent] @ matrix
    if is_continuous:
        changes = _expected_changes(fit.rates)
    else:
        changes = 1 - fit.matrices.diagonal(axis1=1, axis2=2)
    return (at_nodes[tree.parents] * changes).sum(axis=1)


def _expected_changes(rates: np.ndarray) -> np.ndarray:
    """By branch and starting state: the integral of exp(Qt) times the rates of leaving.

    It is the last column of the exponential of Q bordered by those rates (Van Loan 1978).
    """
    bordered = np.pad(rates, ((0, 0), (0, 1), (0, 1)))
    bordered[:, :-1, -1] = -rates.diagonal(axis1=1, axis2=2)
    return expm(bordered)[:, :-1, -1]
