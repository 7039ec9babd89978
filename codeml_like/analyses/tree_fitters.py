"""One model fitted to tree after tree, each from the estimates on a similar one.

A tree with fewer tips than the alignment has sequences is on the first of them. As in PAML, the
frequencies stay those of all sequences.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.errors import InputError
from ..data.rearrangements import star_tree
from ..data.tree import Tree
from ..engine.curvature import Coupling, Curvature
from ..engine.likelihood import is_impossible
from ..engine.optimiser import Climb, Point, Summit
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.patterns import Patterns
from ..engine.workspace import SINGLE, Workspace
from ..models.chains import ChainModel
from ..models.clocks import choose_timing
from .first_guess import first_guess
from .gene import Objective, make_gene
from .job import GivenValues, Job
from .rough_lengths import base_changes, corrected_lengths
from .search import Search
from .site_objective import SiteData, SiteObjective
from .site_search import begin_climb, best_optimum, default_starts
from .vectors import VectorReader, to_vector

_CAUTION = 4.0  # a climb is given up once this many times its estimated headroom falls short
_SHORTEST_START = 0.1  # substitutions in the whole alignment; a branch is slow to leave its bound


class FittedTree(NamedTuple):
    tree: Tree  # with the fitted lengths
    log_likelihood: float
    values: Values
    parameters: np.ndarray  # the free ones beside the lengths, in PAML's order
    n_steps: int = 0  # of the climb from another tree's estimates


def falls_short(point: Point, headroom: float, goal: float) -> bool:
    """Whether a climb has no hope of reaching a lnL of `goal`."""
    return point.log_likelihood + _CAUTION * headroom + point.noise < goal


class TreeFitter(ABC):
    def __init__(self, source: str, n_taxa: int, n_sites: int, has_one_optimum: bool) -> None:
        self.source, self.n_taxa, self._n_sites = source, n_taxa, n_sites
        self._has_one_optimum = has_one_optimum
        self._held: Values | None = None

    def hold(self, given: GivenValues, name: str, in_logs: bool = True) -> None:
        """Fix all parameters but the lengths."""
        space = Space(self._space(star_tree(self.source, 3)).parameters[1:])
        values = VectorReader(given).read(space, name, in_logs) if space.parameters else {}
        self._held = values if given.frozen else space.bounded(values)

    def fit(self, tree: Tree, values: Values, goal: float = -np.inf) -> FittedTree:
        """From the tree's lengths and `values`. A fit that cannot reach `goal` ends early."""
        n_steps = 0

        def pause(point: Point, headroom: float) -> bool:
            nonlocal n_steps
            n_steps += 1
            return falls_short(point, headroom, goal)

        lengths = np.maximum(np.asarray(tree.lengths), _SHORTEST_START / self._n_sites)
        space, summit = self._climb(tree, {**values, LENGTHS: lengths}, pause)
        return self._fitted(tree, space, summit)._replace(n_steps=n_steps)

    def fit_afresh(self, tree: Tree) -> FittedTree:
        """With all the starts of an ordinary fit."""
        if self._held is not None:
            return self.fit(tree._replace(lengths=self.rough_lengths(tree)), self._held)
        return self._fitted(tree, *self._search(tree))

    def confirmed(self, fitted: FittedTree) -> FittedTree:
        """A mixture's best optimum need not be the one carried over from another tree."""
        if self._has_one_optimum or self._held is not None:
            return fitted
        fresh = self.fit_afresh(fitted.tree)._replace(n_steps=fitted.n_steps)
        return max(fitted, fresh, key=lambda own: own.log_likelihood)

    def rough_lengths(self, tree: Tree) -> np.ndarray:
        return corrected_lengths(self.changes(tree), self._n_sites)

    @abstractmethod
    def changes(self, tree: Tree) -> np.ndarray:
        """On each branch, by parsimony."""

    @abstractmethod
    def _space(self, tree: Tree) -> Space:
        """The lengths come first."""

    @abstractmethod
    def _search(self, tree: Tree) -> tuple[Space, Summit]: ...

    @abstractmethod
    def _climb(
        self, tree: Tree, start: Values, pause: Callable[[Point, float], bool]
    ) -> tuple[Space, Summit]:
        """The space is the model's own, whatever is held."""

    def _free_part(self, space: Space, start: Values) -> Space:
        if self._held is None:
            return space
        flat, (lengths, *others) = space.flatten(start), space.parameters
        return Space([lengths, *(p.fixed_at(flat[space.places[p.name]]) for p in others)])

    def _fitted(self, tree: Tree, space: Space, summit: Summit) -> FittedTree:
        if is_impossible(summit.by_pattern).any():
            raise InputError(
                f"{self.source}: some sites cannot arise under this model, because the changes "
                "that they need have a rate of 0. Estimate the rates that are fixed at 0, or "
                "use other frequencies."
            )
        values = summit.values
        parameters = to_vector(space, values)[tree.n_branches :]
        tree = tree._replace(lengths=values[LENGTHS])
        return FittedTree(tree, summit.log_likelihood, values, parameters)


class CodonFitter(TreeFitter):
    """For a job whose one model treats all branches alike, on one partition."""

    def __init__(self, job: Job, alignment: CodonAlignment, workspace: Workspace) -> None:
        star = star_tree(alignment.source, len(alignment.names))
        self._alignment, (self._choice,) = alignment, job.models
        self._gene = make_gene(alignment, star, job.matrix, workspace, job.compression)
        has_one_optimum = self._choice.on(star).family == "M0"
        super().__init__(alignment.source, star.n_tips, alignment.n_sites, has_one_optimum)

    def changes(self, tree: Tree) -> np.ndarray:
        return base_changes(_on_tips(self._gene.patterns, tree), tree, self._alignment)

    def _objective(self, tree: Tree, rough: np.ndarray) -> Objective:
        patterns, timing = _on_tips(self._gene.patterns, tree), choose_timing(tree, "ignore", rough)
        gene = self._gene._replace(patterns=patterns, tree=tree, timing=timing)
        return Objective(gene, self._choice.on(tree))

    def _space(self, tree: Tree) -> Space:
        return self._objective(tree, self.rough_lengths(tree)).space

    def _search(self, tree: Tree) -> tuple[Space, Summit]:
        objective = self._objective(tree, self.rough_lengths(tree))
        search = Search(objective.gene, [first_guess(objective.gene)], self._has_one_optimum)
        return objective.space, search.fit(objective).summit

    def _climb(
        self, tree: Tree, start: Values, pause: Callable[[Point, float], bool]
    ) -> tuple[Space, Summit]:
        objective = self._objective(tree, start[LENGTHS])
        model, space = objective.model, self._free_part(objective.space, start)
        anchor, coupling = objective.anchor(start), None
        evaluate = partial(objective.evaluate, anchor=anchor)
        if model.n_classes > 1:
            roughly = partial(evaluate, precision=SINGLE)
            coupling = Coupling(model.parameters, objective.branch_types, roughly)
        curvature = Curvature(space, objective.gene.patterns.counts, coupling)
        summit = Climb(evaluate, space, curvature, space.bounded(start)).run(pause=pause)
        values = objective.unanchored(summit.values, anchor)
        return objective.space, summit._replace(values=model.tidy(values))


class SiteFitter(TreeFitter):
    """For a reversible model whose sites share a rate matrix within each partition."""

    def __init__(
        self,
        data: SiteData,
        model: ChainModel,
        starts: Callable[[SiteObjective], list[Values]] = default_starts,
    ) -> None:
        self._data, self._model, self._starts = data, model, starts
        alignment, has_one_optimum = data.alignment, not (model.n_gamma and model.has_invariant)
        super().__init__(alignment.source, len(alignment.names), alignment.n_sites, has_one_optimum)

    def changes(self, tree: Tree) -> np.ndarray:
        return self._data_on(tree).changes(tree).sum(axis=0)

    def _data_on(self, tree: Tree) -> SiteData:
        data = copy(self._data)
        data.frequencies = self._data.frequencies
        data.options = data.options._replace(timing="ignore")
        data.parts = [part._replace(patterns=_on_tips(part.patterns, tree)) for part in data.parts]
        return data

    def _objective(self, tree: Tree) -> SiteObjective:
        return SiteObjective(self._data_on(tree), tree, self._model)

    def _space(self, tree: Tree) -> Space:
        return self._objective(tree).space

    def _search(self, tree: Tree) -> tuple[Space, Summit]:
        objective = self._objective(tree)
        return objective.space, best_optimum(objective, self._starts(objective)).summit

    def _climb(
        self, tree: Tree, start: Values, pause: Callable[[Point, float], bool]
    ) -> tuple[Space, Summit]:
        objective = self._objective(tree)
        whole, objective.space = objective.space, self._free_part(objective.space, start)
        return whole, begin_climb(objective, start).run(pause=pause)


def _on_tips(patterns: Patterns, tree: Tree) -> Patterns:
    """Columns that now agree are left for the engine to merge."""
    return patterns._replace(codes=patterns.codes[: tree.n_tips])
