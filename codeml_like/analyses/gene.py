"""One alignment on one tree, and the likelihood of a codon model on it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..data.alignment import CodonAlignment
from ..data.tree import Tree
from ..engine.autodiff import Number, join, minimum
from ..engine.likelihood import Evaluation, Likelihood
from ..engine.parameters import LENGTHS, Space, Values
from ..engine.patterns import Patterns, find_patterns
from ..engine.process import Classes, Process
from ..engine.workspace import DOUBLE, Precision, Workspace
from ..models.base import CodonModel
from ..models.clocks import MAX_LENGTH, MIN_LENGTH, Timing, choose_timing
from ..models.codon_matrix import CodonMatrix, MatrixOptions, Rates
from .rough_lengths import rough_lengths

# A blended class may be saturated on every branch. Its changes then say nothing about length.
_LARGEST_COUNTED_OMEGA = 100.0


class Gene(NamedTuple):
    """All that the models fitted to an alignment and a tree have in common."""

    patterns: Patterns
    tree: Tree
    matrix: CodonMatrix
    timing: Timing  # of branch lengths in substitutions per codon
    workspace: Workspace

    def classes(self, rates: Number, matrices: np.ndarray, times: Number, roots: Number) -> Classes:
        """Classes with `rates[matrices[k, b]]` on branch b, all at the same synonymous `times`."""
        return Classes(
            self.matrix.space,
            matrices,
            np.broadcast_to(np.arange(self.tree.n_branches), matrices.shape),
            rates,
            times,
            roots,
        )

    def by_class(self, classes: Classes, precision: Precision) -> np.ndarray:
        """Pattern log-likelihoods in each of some classes that belong to no model."""
        process = Process(None, (classes,))
        likelihood = Likelihood(self.patterns, self.tree, process, self.workspace)
        return likelihood.by_class(process, precision)


def make_gene(
    alignment: CodonAlignment,
    tree: Tree,
    matrix: MatrixOptions,
    workspace: Workspace,
    compression: str = "subtree",
    timing: str = "ignore",
) -> Gene:
    patterns = find_patterns(alignment.codons, alignment.compatible, compression)
    return Gene(
        patterns,
        tree,
        CodonMatrix(matrix, alignment, alignment.codons),
        choose_timing(tree, timing, rough_lengths(patterns, tree, alignment)),
        workspace,
    )


class Mixture(NamedTuple):
    """A model's classes at some values."""

    weights: Number  # (n_classes,)
    omegas: Number  # as the model's layout indexes them
    speeds: Number  # like `omegas`, or None if all are 1
    rates: Rates
    mean_omegas: Number  # (n_branch_types,)
    flux: Number  # (n_branch_types,), substitutions per codon in a unit of synonymous time

    def class_speeds(self, model: CodonModel) -> np.ndarray:
        return np.ones(model.n_classes) if self.speeds is None else self.speeds[model.layout[:, 0]]


class Objective:
    """lnL as a function of the values of one model.

    With an `anchor`, the flux at some earlier values, branch lengths are read as the lengths that
    the same synonymous times had there. In those terms a class can change its weight or its omega
    without changing the other classes, which makes a mixture far easier to climb.
    """

    def __init__(self, gene: Gene, model: CodonModel) -> None:
        if model.has_multiple_hits:
            gene = gene._replace(matrix=gene.matrix.with_multiple_hits)
        self.gene, self.tree, self.counts = gene, gene.tree, gene.patterns.counts
        self.by_replacement = gene.matrix.by_replacement(model)
        self.model = model = self.by_replacement or model
        self.space = Space([*gene.timing.parameters, *gene.matrix.parameters, *model.parameters])
        self.branch_types = model.branch_types(gene.tree)
        self._matrices = model.layout[:, self.branch_types]
        self._likelihood: Likelihood | None = None

    @property
    def lengths_are_free(self) -> bool:
        return self.space.is_all_free(LENGTHS)

    def mixture(self, values: Values) -> Mixture:
        counted = classes = self.model.site_classes(*self.model.own(values))
        rates = self.gene.matrix.rates(values)
        if self.by_replacement:
            by_rate = self.by_replacement.rate_omegas(values)
            rates, means = self.gene.matrix.with_rate_omegas(rates, by_rate)
            counted = classes = classes._replace(omegas=classes.omegas * means)
        if self.model.is_blended:
            counted = classes._replace(omegas=minimum(classes.omegas, _LARGEST_COUNTED_OMEGA))
        speed, mean_omegas = counted.means(self.model.layout)
        flux = rates.flux(mean_omegas)
        return Mixture(
            *classes, rates, mean_omegas, flux if classes.speeds is None else speed * flux
        )

    def anchor(self, values: Values) -> np.ndarray | None:
        """An anchor at `values`, if this fit is helped by one."""
        # A branch's own omega is tied to its synonymous time, but hardly to its length.
        is_helped = self.model.n_classes > 1 and not self.model.has_branch_omegas
        is_helped = is_helped and self.lengths_are_free
        if not is_helped:
            return None
        mixture = self.mixture(values)
        if not self.model.is_blended:
            return mixture.flux
        # Most changes of a fast class are hidden, and tell nothing of a branch's length.
        seen = np.minimum(mixture.omegas, 3.0)[self.model.layout]
        return mixture.rates.flux(mixture.weights @ seen)

    def anchored(self, values: Values, anchor: np.ndarray | None) -> Values:
        if anchor is None:
            return values
        stretch = (anchor / self.mixture(values).flux)[self.branch_types]
        return {**values, LENGTHS: values[LENGTHS] * stretch}

    def unanchored(self, values: Values, anchor: np.ndarray | None) -> Values:
        return {**values, LENGTHS: self._lengths(values, self.mixture(values).flux, anchor)}

    def speeds(self, values: Values, anchor: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """The classes' weights, and their changes in a unit of each branch's length."""
        mixture = self.mixture(values)
        unit = mixture.flux if anchor is None else anchor
        by_type = mixture.rates.flux(mixture.omegas[self.model.layout]) / unit
        return mixture.weights, by_type[:, self.branch_types]

    def process(self, values: Values, anchor: np.ndarray | None = None) -> Process:
        mixture = self.mixture(values)
        weights, omegas, speeds, rates = mixture[:4]
        times = self._lengths(values, mixture.flux, anchor) / mixture.flux[self.branch_types]
        classes_of = partial(self.gene.classes, times=times, roots=rates.frequencies)
        if self.model.is_blended:
            classes = classes_of(rates.at(omegas), self._matrices[:1])
            return Process(np.ones(1), (classes._replace(blend=weights),))
        if not self.model.has_switching:
            return Process(weights, (classes_of(rates.at(omegas, speeds), self._matrices),))
        groups = [self._switching_class(values, mixture, times)]
        if self.model.n_classes > 2:
            groups.insert(0, classes_of(rates.at(omegas[:-2]), self._matrices[:-2]))
        return Process(join(weights[:-2], weights[-2] + weights[-1]), tuple(groups))

    def evaluate(
        self, values: Values, precision: Precision = DOUBLE, anchor: np.ndarray | None = None
    ) -> Evaluation:
        process = self.process(values, anchor)
        return self._planned(process).evaluate(process, precision)

    def by_class(self, values: Values, precision: Precision = DOUBLE) -> np.ndarray:
        process = self.process(values)
        return self._planned(process).by_class(process, precision)

    def at_other_omegas(
        self,
        values: Values,
        omegas: np.ndarray,
        precision: Precision = DOUBLE,
        speeds: np.ndarray | None = None,
    ) -> np.ndarray:
        """Pattern log-likelihoods of classes with `omegas`, (n, n_branch_types), at `values`."""
        mixture = self.mixture(values)
        if speeds is None:
            distinct = np.array(sorted(set(omegas.ravel().tolist())))
            rates, layout = mixture.rates.at(distinct), np.searchsorted(distinct, omegas)
        else:
            rates = mixture.rates.at(omegas.ravel(), speeds.repeat(omegas.shape[1]))
            layout = np.arange(omegas.size).reshape(omegas.shape)
        times = self.gene.timing.lengths(values) / mixture.flux[self.branch_types]
        roots = mixture.rates.frequencies
        classes = self.gene.classes(rates, layout[:, self.branch_types], times, roots)
        return self.gene.by_class(classes, precision)

    def release(self) -> None:
        """Let go of the plan of the likelihood, which is large and quick to make again."""
        self._likelihood = None

    def _lengths(self, values: Values, flux: Number, anchor: np.ndarray | None) -> Number:
        if anchor is None:
            return self.gene.timing.lengths(values)
        stretch = (flux / anchor)[self.branch_types]
        return minimum(MIN_LENGTH + (values[LENGTHS] - MIN_LENGTH) * stretch, MAX_LENGTH)

    def _switching_class(self, values: Values, mixture: Mixture, times: Number) -> Classes:
        """One class whose hidden state says which of the last two omegas is in force."""
        matrix = self.gene.matrix
        shares, delta = self.model.switching(*self.model.own(values))
        # Half of all switches leave each regime. Delta is per branch length, and so per flux.
        exits = (delta * mixture.flux[0] / (2 * shares)).reshape(2, 1)
        changes = mixture.rates.at(mixture.omegas[-2:])
        rates = join(changes.reshape(-1), (exits * np.ones(matrix.space.n_states)).reshape(-1))
        roots = (shares.reshape(2, 1) * mixture.rates.frequencies).reshape(-1)
        branches = np.arange(self.gene.tree.n_branches)[None]
        return Classes(
            matrix.switching_space, 0 * branches, branches, rates.reshape(1, -1), times, roots
        )

    def _planned(self, process: Process) -> Likelihood:
        if self._likelihood is None:
            gene = self.gene
            self._likelihood = Likelihood(gene.patterns, gene.tree, process, gene.workspace)
        return self._likelihood
